// Package signin serves first-run setup, sign-up with an access code, sign-in and sign-out.
package signin

import (
	"cmp"
	"crypto/rand"
	"embed"
	"net/http"
	"net/url"
	"strings"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

//go:embed *.html
var files embed.FS

var (
	signInPage  = page.ParseFocused[signInView](files, "signin.html")
	newUserPage = page.ParseFocused[newUserView](files, "newuser.html")
)

type pages struct{ auth *identity.Auth }

// Mount registers the pages on site.
func Mount(site *page.Site, auth *identity.Auth) {
	p := pages{auth}
	public := site.Public()
	public.GET("/signin", p.showSignIn)
	public.POST("/signin", p.signIn, p.showSignIn)
	public.POST("/signin/challenge", p.createChallenge, nil)
	public.POST("/signin/passkey", p.signIn, p.showSignIn)
	public.GET("/setup", p.showSetUp)
	public.POST("/setup", p.setUp, p.showSetUp)
	public.GET("/signup", p.showSignUp)
	public.POST("/signup", p.signUp, p.showSignUp)
	public.POST("/signout", p.signOut, nil)
}

type signInView struct {
	Next       string
	SignUpOpen bool
	HasUsers   bool
}

// IsForConsent reports whether an OAuth authorization request redirected to the sign-in page.
func (v signInView) IsForConsent() bool { return v.hasNextPrefix("/oauth/") }

// IsForApproval reports whether a purchase approval redirected to the sign-in page.
func (v signInView) IsForApproval() bool { return v.hasNextPrefix("/approve/") }

// hasNextPrefix reports whether the path of v.Next starts with prefix. It decodes the URL as the router does, so that no encoding
// avoids the page's warning.
func (v signInView) hasNextPrefix(prefix string) bool {
	next, err := url.Parse(v.Next)
	return err == nil && strings.HasPrefix(next.Path, prefix)
}

func (p pages) showSignIn(r *page.Request) (err error) {
	view := signInView{Next: page.SanitizeLocalURL(r.Text("next")), SignUpOpen: p.auth.SignUpOpen()}
	if r.User != nil && r.Err() == nil {
		return r.RedirectWithFlash(view.Next, "")
	}
	if view.HasUsers, err = p.auth.HasUsers(r.Ctx()); err != nil {
		return err
	}
	if view.IsForConsent() {
		r.AllowExternalRedirect()
	}
	return signInPage.Render(r, view)
}

func (p pages) signIn(r *page.Request) error {
	if err := r.CheckBrowserKey(); err != nil {
		return err
	}
	return p.signInAndRedirect(r, r.Text("next"))
}

// signInAndRedirect signs in with the form's credentials, replaces any existing session and redirects to next.
func (p pages) signInAndRedirect(r *page.Request, next string) error {
	credentials := r.ReadCredentials()
	credentials.Purpose = ""
	if view := (signInView{Next: next}); view.IsForConsent() || view.IsForApproval() {
		next = appendNonce(next)
		credentials.Purpose = page.ComputePurpose(next)
	}
	token, err := p.auth.SignIn(r.Ctx(), r.Text("email"), credentials, r.Browser())
	if err != nil {
		return err
	}
	return p.replaceSession(r, token, next)
}

// appendNonce adds a random parameter to target. The sign-in authorizes the request at that exact URL, so a program that has only
// the cookie cannot use it. Any local web server can obtain the cookie of a browser that has no key.
func appendNonce(target string) string {
	separator := "?"
	if strings.Contains(target, "?") {
		separator = "&"
	}
	return target + separator + "signed_in=" + rand.Text()
}

func (p pages) signOut(r *page.Request) error { return p.replaceSession(r, "", "/signin") }

func (p pages) replaceSession(r *page.Request, token, next string) error {
	if r.Session != nil {
		if err := p.auth.SignOut(r.Ctx(), r.User.ID, r.Session.ID); err != nil {
			return err
		}
	}
	r.SetSessionCookie(token)
	return r.RedirectWithFlash(next, "")
}

func (p pages) createChallenge(r *page.Request) error {
	options, err := p.auth.BeginPasskeySignIn(r.Ctx(), r.Browser())
	if err == nil {
		r.JSON(http.StatusOK, options)
	}
	return err
}

type newUserView struct{ First bool }

func (p pages) showSetUp(r *page.Request) error {
	if err := p.auth.CheckSetupLink(r.Ctx(), r.Text("token")); err != nil {
		return err
	}
	return newUserPage.Render(r, newUserView{First: true})
}

func (p pages) showSignUp(r *page.Request) error {
	if !p.auth.SignUpOpen() {
		return api.Errorf(api.CodeForbidden, "Sign-up is closed here. Ask whoever runs this server to add you.")
	}
	return newUserPage.Render(r, newUserView{})
}

func (p pages) setUp(r *page.Request) error {
	return p.createUserAndSignIn(r, func(user *identity.User, password string) error {
		return p.auth.CreateFirstUser(r.Ctx(), r.Text("token"), user, password)
	})
}

func (p pages) signUp(r *page.Request) error {
	return p.createUserAndSignIn(r, func(user *identity.User, password string) error {
		return p.auth.SignUp(r.Ctx(), r.Text("access_code"), user, password, r.Browser())
	})
}

// createUserAndSignIn creates the user described by the form and signs them in.
func (p pages) createUserAndSignIn(r *page.Request, create func(user *identity.User, password string) error) error {
	user := identity.User{Email: r.Text("email"), TimeZone: r.Text("time_zone")}
	if r.Has("currency") {
		user.Currency = r.Currency("currency")
	}
	if err := cmp.Or(r.CheckBrowserKey(), r.Err()); err != nil {
		return err
	}
	if err := create(&user, r.ReadCredentials().Password); err != nil {
		return err
	}
	return p.signInAndRedirect(r, "/welcome")
}
