package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const flashCookie = "finfence_flash"

// Request is one page request or form submission.
type Request struct {
	*gin.Context
	// User and Session are nil only on a public route.
	User    *identity.User
	Session *identity.Session

	site        *Site
	browserKey  string
	status      int
	fieldErrors []*api.Error
	upload      *uploadedFile
	// releaseClaim releases the claim on the submission. It is nil if there is none.
	releaseClaim func() error
	// renderedPage is the response body, if it is a page.
	renderedPage              []byte
	isReauthenticated         bool
	hasFailedReauthentication bool
}

// Ctx returns the request's context, which is canceled when the client disconnects.
func (r *Request) Ctx() context.Context { return r.Request.Context() }

// Now returns the current time in the user's time zone.
func (r *Request) Now() time.Time {
	if r.User == nil {
		return r.site.now().UTC()
	}
	return r.site.now().In(r.User.Location())
}

// Today returns the current date in the user's time zone.
func (r *Request) Today() money.Date { return money.DateOf(r.Now()) }

// RedirectWithFlash redirects to the local URL target, whose page displays message once.
func (r *Request) RedirectWithFlash(target, message string) error {
	if message != "" {
		r.setCookie(flashCookie, url.QueryEscape(fmt.Sprintf("%.300s", message)), time.Minute)
	}
	r.Redirect(http.StatusSeeOther, cmp.Or(SanitizeLocalURL(target), "/"))
	return nil
}

// RedirectToSignIn redirects to the sign-in page, which redirects back after sign-in.
func (r *Request) RedirectToSignIn() error {
	next := r.Request.URL.RequestURI()
	if r.Request.Method != http.MethodGet {
		next = r.GetRefererURL()
	}
	if next == "/" {
		return r.RedirectWithFlash("/signin", "")
	}
	return r.RedirectWithFlash("/signin?"+url.Values{"next": {next}}.Encode(), "")
}

// GetRefererURL returns the local URL of the page that submitted the form, or "/".
func (r *Request) GetRefererURL() string {
	referer, err := url.Parse(r.Request.Referer())
	if err != nil {
		return "/"
	}
	return cmp.Or(SanitizeLocalURL(referer.RequestURI()), "/")
}

// SanitizeLocalURL returns target if it is a URL on this site, and "" otherwise. Browsers treat a backslash as a slash and ignore
// control characters, and a redirect resolves ".." even in a fragment, so either could turn the leading slash into "//".
func SanitizeLocalURL(target string) string {
	path, _, _ := strings.Cut(target, "?")
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) ||
		strings.ContainsFunc(target, unicode.IsControl) {
		return ""
	}
	return target
}

// AllowExternalRedirect lets this page's forms redirect to another site.
func (r *Request) AllowExternalRedirect() {
	r.Header("Content-Security-Policy", externalRedirectPolicy)
}

func (r *Request) takeFlash() string {
	message, _ := r.Cookie(r.cookieName(flashCookie))
	if message != "" {
		r.setCookie(flashCookie, "", 0)
	}
	return message
}

// setError sets the response status from apiErr and records it for display in the form.
func (r *Request) setError(apiErr *api.Error) {
	r.status = apiErr.Code.Info().Status
	if wait, ok := apiErr.Details["retry_after_seconds"]; ok {
		r.Header("Retry-After", fmt.Sprint(wait))
	}
	r.addError(apiErr)
}

type errorView struct{ Title, Message string }

var errorPage = Parse[errorView](files, "error.html")

func (r *Request) showError(err error) {
	if r.Ctx().Err() != nil { // the client disconnected
		r.Status(http.StatusRequestTimeout)
		return
	}
	apiErr, ok := errors.AsType[*api.Error](err)
	if !ok {
		r.logError(err)
		apiErr = cmp.Or(database.ToUserError(err),
			api.Errorf(api.CodeInternal, "The server ran into a fault. Try again; if it keeps happening, the server's log says why."))
	}
	if r.Writer.Written() {
		panic(http.ErrAbortHandler) // so that a truncated download does not appear complete
	}
	r.Header("Content-Type", "")
	r.Header("Content-Disposition", "")
	r.setError(apiErr)
	r.fieldErrors = nil
	if r.GetHeader("Accept") == gin.MIMEJSON {
		r.JSON(r.status, apiErr)
		return
	}
	view := errorView{Title: "That did not work", Message: FormatSentence(apiErr.Message)}
	if apiErr.Code == api.CodeNotFound {
		view = errorView{Title: "Not found", Message: "There is nothing at this address. It may have been removed."}
	}
	if err := errorPage.Render(r, view); err != nil {
		r.logError(err)
	}
}

// logError logs err with the route pattern. It omits the URL, which may contain a search query or a token.
func (r *Request) logError(err error) {
	if r.Ctx().Err() == nil {
		slog.ErrorContext(r.Ctx(), "page failed", "route", r.FullPath(), "error", err)
	}
}
