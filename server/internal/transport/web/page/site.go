// Package page is the dashboard's framework: routing and middleware, sessions, forms, reauthentication, the layout and static
// assets. A page is a Template and a Handler. A form's action reads its fields from the Request, calls domain code and returns
// Request.RedirectWithFlash. If the action fails, the form is rendered again with the submitted values and each error beside its
// field.
package page

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/access/submission"
	"github.com/finfence/finfence/shared/api"
)

const maxFormBytes = 1 << 20

// Content security policies. Browsers apply form-action to every redirect that follows a form submission, so pages that redirect
// to an OAuth client omit it.
const (
	externalRedirectPolicy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; frame-ancestors 'none'"
	strictPolicy = externalRedirectPolicy + "; form-action 'self'"
)

// Handler handles one request. A returned *api.Error is shown to the user; any other error is logged and masked.
type Handler func(*Request) error

// Notice is a pending action for the user. It is displayed above every page and refreshed by polling.
type Notice struct {
	Text   string
	Link   string
	Action string    // the link's label
	Until  time.Time // the expiry time, or zero
}

// Site is the dashboard. Routes registered directly on it require a signed-in user.
type Site struct {
	Routes
	router        gin.IRoutes
	auth          *identity.Auth
	submissions   *submission.Store
	baseURL       *url.URL
	now           func() time.Time
	crossOrigin   *http.CrossOriginProtection
	pageRoutes    []string
	noticeSources []func(*Request) ([]Notice, error)
}

// New registers the framework's routes on router and returns the Site on which pages are registered.
func New(router gin.IRoutes, auth *identity.Auth, submissions *submission.Store, base *url.URL, now func() time.Time) (*Site, error) {
	site := &Site{router: router, auth: auth, submissions: submissions, baseURL: base, now: now, crossOrigin: http.NewCrossOriginProtection()}
	site.Routes = Routes{site: site}
	router.GET("/static/:name", serveAsset)
	site.GET("/notices", showNotices)
	site.POST(reauthenticationChallengePath, createReauthenticationChallenge, nil)
	// Behind a proxy, the Host header may differ from the browser's Origin.
	return site, site.crossOrigin.AddTrustedOrigin(base.Scheme + "://" + base.Host)
}

// Public returns Routes that do not require sign-in. Request.User may be nil in their handlers.
func (s *Site) Public() Routes { return Routes{site: s, public: true} }

// AddNoticeSource registers source, which is called for every page and every few seconds while a page is open.
func (s *Site) AddNoticeSource(source func(*Request) ([]Notice, error)) {
	s.noticeSources = append(s.noticeSources, source)
}

// ListPageRoutes returns the route pattern of every page, such as "/accounts/:id".
func (s *Site) ListPageRoutes() []string { return s.pageRoutes }

// NotFound handles a URL that matches no route.
func (s *Site) NotFound(c *gin.Context) {
	s.Public().serve(0, func(*Request) error {
		return api.Errorf(api.CodeNotFound, "There is no page at this address.")
	})(c)
}

// Routes registers handlers on a Site.
type Routes struct {
	site   *Site
	public bool
}

// GET registers the page handler show at path.
func (rs Routes) GET(path string, show Handler) {
	rs.site.pageRoutes = append(rs.site.pageRoutes, path)
	rs.site.router.GET(path, rs.serve(0, show))
}

// POST registers a form's action at path. If action returns a client error, renderForm renders the form's page with it. If
// renderForm is nil, an error page is rendered.
func (rs Routes) POST(path string, action, renderForm Handler) {
	rs.site.router.POST(path, rs.serve(maxFormBytes, withFormRerender(rs.wrapAction(action), renderForm)))
}

// Upload is POST for a multipart form of up to maxBytes, whose file the action reads with Request.OpenUpload.
func (rs Routes) Upload(path string, maxBytes int64, action, renderForm Handler) {
	rs.site.router.POST(path, rs.serve(maxBytes, withFormRerender(withUpload(rs.wrapAction(action)), renderForm)))
}

func (rs Routes) wrapAction(action Handler) Handler {
	return withIdempotency(withDisclosureConfirmation(action), rs.public)
}

func withFormRerender(action, renderForm Handler) Handler {
	return func(r *Request) error {
		err := action(r)
		apiErr, ok := errors.AsType[*api.Error](err)
		if !ok || renderForm == nil || apiErr.Code.Info().Status >= http.StatusInternalServerError {
			return err
		}
		r.setError(apiErr)
		return renderForm(r)
	}
}

func (rs Routes) serve(maxBytes int64, handle Handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		header := c.Writer.Header()
		header.Set("Content-Security-Policy", strictPolicy)
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if rs.site.usesBrowserKeys() { // a sandboxed page could otherwise open this one with scripts disabled
			header.Set("Cross-Origin-Opener-Policy", "same-origin")
		}
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, maxBytes)

		r := &Request{Context: c, site: rs.site, status: http.StatusOK}
		if err := rs.runMiddleware(r, handle); err != nil {
			r.showError(err)
		}
	}
}

// runMiddleware checks the origin, session and form encoding of r, then calls handle.
func (rs Routes) runMiddleware(r *Request, handle Handler) error {
	// Unlike a SameSite cookie, this also rejects another port of the same host.
	if rs.site.crossOrigin.Check(r.Request) != nil {
		return api.Errorf(api.CodeForbidden, "This form was sent from another site, so nothing was done.")
	}
	needsKey, err := r.resumeSession()
	if err != nil {
		return err
	}
	if needsKey {
		return r.requestBrowserKey()
	}
	if r.User == nil && !rs.public {
		return r.RedirectToSignIn()
	}
	if err := parseForm(r.Request); err != nil {
		return err
	}
	return handle(r)
}

// parseForm parses the form of request. It rejects invalid UTF-8 and NUL characters, which PostgreSQL cannot store.
func parseForm(request *http.Request) error {
	err := request.ParseForm()
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return api.Errorf(api.CodeTooLarge, "This form can hold at most %d MiB.", tooLarge.Limit>>20)
	}
	isInvalidText := func(text string) bool { return !utf8.ValidString(text) || strings.ContainsRune(text, 0) }
	isInvalid := err != nil || isInvalidText(request.URL.Path)
	for _, values := range request.Form {
		isInvalid = isInvalid || slices.ContainsFunc(values, isInvalidText)
	}
	if isInvalid {
		return api.Errorf(api.CodeValidation, "The address or form holds something that is not text. Go back and try again.")
	}
	return nil
}
