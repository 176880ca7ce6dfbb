package agents

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/baseurl"
)

var (
	consentPage        = page.ParseFocused[consentView](files, "consent.html", "policy.html")
	authorizeErrorPage = page.ParseFocused[*oauth.AuthorizeError](files, "authorize_error.html")
)

type consentView struct {
	*oauth.Request
	Email string
	// Existing is the user's connection with this client, or nil.
	Existing *connection.Connection
	Mandates []mandate
	Form     *policyForm
}

// Publisher returns the host of the client's metadata document, or "" if it has none.
func (v consentView) Publisher() string { return oauth.MetadataHost(v.ClientID) }

// Site returns the host of the redirect URI, or "" if the redirect stays on the user's device.
func (v consentView) Site() string { return getRemoteHost(v.Redirect) }

func getRemoteHost(redirect *url.URL) string {
	if redirect.Scheme != "https" || baseurl.IsLoopback(redirect.Hostname()) {
		return ""
	}
	return redirect.Host
}

// Destination returns a description of the redirect URI for the user.
func (v consentView) Destination() string {
	if scheme := v.Redirect.Scheme; scheme != "http" && scheme != "https" {
		return "The app that opens " + scheme + ": links"
	}
	return cmp.Or(v.Site(), "A program on this device")
}

// withAuthorizeRequest calls next if the authorization request is valid and the user may connect agents. Otherwise it writes the response
// itself.
func (p Pages) withAuthorizeRequest(r *page.Request, next func(consentView, connection.Policy) error) error {
	r.AllowExternalRedirect()
	// The client controls the query string, so it must not be read as form input.
	r.Request.Form = r.Request.PostForm

	request, err := p.OAuth.ParseRequest(r.Request)
	rejection, rejected := errors.AsType[*oauth.AuthorizeError](err)
	switch {
	case rejected && rejection.Status == http.StatusTooManyRequests:
		return api.Errorf(api.CodeRateLimited, "%s", rejection.Message)
	case rejected && rejection.Location == nil:
		return api.Errorf(api.CodeValidation, "%s", rejection.Message)
	case rejected && getRemoteHost(rejection.Location) != "" && r.User != nil:
		// Anyone can register any redirect URI, so redirecting automatically would be an open redirect.
		return authorizeErrorPage.Render(r, rejection)
	case rejected && (r.User != nil || baseurl.IsLoopback(rejection.Location.Hostname())):
		return redirectToClient(r, rejection.Location)
	case err != nil && !rejected:
		return err
	case r.User == nil:
		return r.RedirectToSignIn()
	}
	if err := requireMayConnect(r); err != nil {
		return err
	}
	view := consentView{Request: request, Email: r.User.Email}
	initial, existing, err := p.Policies.GetConsentDefaults(r.Ctx(), r.User.ID, view.ClientID, view.Offered)
	if err != nil {
		return err
	}
	view.Existing = existing
	return next(view, initial)
}

// redirectToClient redirects to location with status 303, so that the browser does not resend the form to the client.
func redirectToClient(r *page.Request, location *url.URL) error {
	r.Redirect(http.StatusSeeOther, location.String())
	return nil
}

func (p Pages) showConsent(r *page.Request) error {
	return p.withAuthorizeRequest(r, func(view consentView, initial connection.Policy) (err error) {
		if view.Form, err = p.buildPolicyForm(r, initial, view.Offered); err != nil {
			return err
		}
		if view.Existing != nil {
			if view.Mandates, err = p.listMandates(r, view.Existing.ID); err != nil {
				return err
			}
		}
		return consentPage.Render(r, view)
	})
}

func (p Pages) submitConsent(r *page.Request) error {
	if isPreviewRequest(r) {
		return p.showConsent(r)
	}
	return p.withAuthorizeRequest(r, func(view consentView, initial connection.Policy) error {
		if r.Text("decision") == "deny" {
			if err := r.DiscardSignIn(); err != nil {
				return err
			}
			return redirectToClient(r, p.OAuth.Deny(view.Request))
		}
		form, err := p.readPolicyForm(r, initial, view.Offered)
		if err != nil {
			return err
		}
		if err := r.ReauthenticateForURL(); err != nil {
			return err
		}
		return p.approveConsent(r, view, form.Policy)
	})
}

func (p Pages) approveConsent(r *page.Request, view consentView, policy connection.Policy) error {
	name := view.ClientName
	if view.Existing != nil {
		name = view.Existing.Name
		if err := p.OAuth.RevokeNarrowerGrants(r.Ctx(), view.Existing.ID, policy.Scopes); err != nil {
			return err
		}
	}
	granted, err := p.Connections.GrantOAuthClient(r.Ctx(), r.User.ID, view.ClientID, name, policy)
	if err != nil {
		return err
	}
	location, err := p.OAuth.Approve(r.Ctx(), view.Request, granted.ID, policy.Scopes)
	if err != nil {
		return err
	}
	return redirectToClient(r, location)
}
