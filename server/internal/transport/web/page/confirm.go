package page

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

// An agent may control the browser, so a session cookie alone never widens an agent's access. A form that does must also contain
// the user's credentials.

const reauthenticationChallengePath = "/passkeys/confirm"

// Reauthenticate returns r.Err() if it is not nil. Otherwise it verifies the passkey in the form, or the password if the user has
// no passkey. The form must contain {{confirm}}. Call it outside any database transaction.
func (r *Request) Reauthenticate() error {
	if err := r.Err(); err != nil || r.isReauthenticated { // a passkey assertion can be verified only once
		return err
	}
	err := r.site.auth.Reauthenticate(r.Ctx(), r.Session, r.ReadCredentials())
	r.isReauthenticated = err == nil
	r.hasFailedReauthentication = err != nil
	return err
}

// ReauthenticateForURL is Reauthenticate for a consent or approval form that posts to the URL that identifies the request. A
// sign-in that redirected to that URL is accepted once in place of credentials. The form must contain {{confirm "request"}}.
func (r *Request) ReauthenticateForURL() error {
	if err := r.Err(); err != nil {
		return err
	}
	isConsumed, err := r.site.auth.ConsumeSignIn(r.Ctx(), r.Session, ComputePurpose(r.Request.URL.RequestURI()))
	if isConsumed || err != nil {
		return err
	}
	return r.Reauthenticate()
}

// DiscardSignIn prevents a sign-in that redirected to this URL from authorizing it. Call it when the user denies the request.
func (r *Request) DiscardSignIn() error {
	_, err := r.site.auth.ConsumeSignIn(r.Ctx(), r.Session, ComputePurpose(r.Request.URL.RequestURI()))
	return err
}

// ReadCredentials returns the password and passkey assertion in the form.
func (r *Request) ReadCredentials() identity.Credentials {
	return identity.Credentials{
		Password: r.Request.PostForm.Get("password"),
		Passkey:  r.Request.PostForm.Get("passkey"),
		Purpose:  hashForm(r.Request.URL.RequestURI(), r.Request.PostForm),
	}
}

// ComputePurpose returns the purpose that binds a sign-in to the request at requestURL.
func ComputePurpose(requestURL string) string { return hashForm(requestURL, nil) }

// hashForm returns a hash of requestURL and fields. A passkey challenge is bound to it, so that the assertion authorizes no other
// submission.
func hashForm(requestURL string, fields url.Values) string {
	path, query, _ := strings.Cut(requestURL, "?")
	if parameters, err := url.ParseQuery(query); err == nil { // a partly parsed query could equal another query
		query = parameters.Encode()
	}
	bound := url.Values{}
	for name, values := range fields {
		if name != "passkey" {
			bound[name] = values
		}
	}
	// Browsers encode line breaks as CR LF in a form submission and as LF in a script's request.
	body := strings.ReplaceAll(bound.Encode(), "%0D%0A", "%0A")
	return secret.Hash(path + "?" + query + " " + body)
}

// createReauthenticationChallenge responds with a passkey challenge bound to the posted copy of a form.
func createReauthenticationChallenge(r *Request) error {
	options, err := r.site.auth.BeginPasskeyReauthentication(r.Ctx(), r.Session, hashForm(r.Query("action"), r.Request.PostForm))
	if err != nil {
		return err
	}
	r.JSON(http.StatusOK, options)
	return nil
}

type passkeyView struct{ Name, Challenge, Error string }

type credentialsView struct {
	SignedIn bool
	Passkey  *passkeyView
	Password *field
}

// renderCredentialFields renders the fields that Reauthenticate reads. With the mode "optional", they are not required until
// reauthentication has failed once.
func (d *renderer) renderCredentialFields(modes ...string) (HTML, error) {
	r := d.request
	optional := slices.Contains(modes, "optional")
	var view credentialsView
	switch {
	case slices.Contains(modes, "request") && r.Session.CanAuthorize(ComputePurpose(r.Request.URL.RequestURI()), r.Now()):
		view.SignedIn = true
	case r.Session.HasPasskey:
		view.Passkey = &passkeyView{Name: "passkey", Error: d.takeFieldError("passkey")}
		if !optional || view.Passkey.Error != "" {
			view.Passkey.Challenge = reauthenticationChallengePath
		}
	default:
		settings := []string{"type=password", "autocomplete=current-password", "hint=Needed only if you are allowing more than before."}
		if !optional {
			settings = append(settings[:2], "required", "hint=It shows that this is you, and not an assistant using your browser.")
		}
		view.Password = d.newField("password", "Your password", nil, settings)
	}
	return d.renderPartial("confirm", view)
}

// renderPasskeyField renders a hidden field name, which passkey.js fills with an assertion for the challenge at challengeURL.
func (d *renderer) renderPasskeyField(name, challengeURL string) (HTML, error) {
	return d.renderPartial("passkey", passkeyView{Name: name, Challenge: challengeURL, Error: d.takeFieldError(name)})
}
