package settings

import (
	"net/http"
	"strings"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

const securityPath = "/settings/security"

var securityPage = page.Parse[securityView](files, "security.html")

type securityView struct {
	Passkeys  []identity.Passkey
	Removable []page.Option
	Browsers  []sessionView
}

type sessionView struct {
	identity.Session
	Name    string
	Current bool
}

func (p pages) showSecurity(r *page.Request) (err error) {
	var view securityView
	if view.Passkeys, err = p.auth.ListPasskeys(r.Ctx(), r.User.ID); err != nil {
		return err
	}
	for _, passkey := range view.Passkeys {
		view.Removable = append(view.Removable, page.Option{Value: passkey.ID, Label: passkey.Name})
	}
	sessions, err := p.auth.ListSessions(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	for _, session := range sessions {
		view.Browsers = append(view.Browsers, sessionView{session, describeUserAgent(session.UserAgent), session.ID == r.Session.ID})
	}
	return securityPage.Render(r, view)
}

// describeUserAgent returns the browser and operating system named in userAgent. Patterns are tried in order, because a user agent
// also names the browsers that it derives from.
func describeUserAgent(userAgent string) string {
	matchFirst := func(fallback string, patterns ...[2]string) string {
		for _, pattern := range patterns {
			if strings.Contains(userAgent, pattern[0]) {
				return pattern[1]
			}
		}
		return fallback
	}
	return matchFirst("Unknown browser", [][2]string{{"Edg", "Edge"}, {"Firefox", "Firefox"}, {"Chrome", "Chrome"}, {"Safari", "Safari"}}...) +
		matchFirst("", [][2]string{
			{"Android", " on Android"}, {"iPhone", " on iPhone"}, {"iPad", " on iPad"},
			{"Mac", " on macOS"}, {"Windows", " on Windows"}, {"Linux", " on Linux"},
		}...)
}

// changeCredentials reauthenticates the user, calls change and redirects with message.
func changeCredentials(r *page.Request, message string, change func() error) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	return r.RedirectWithFlash(securityPath, message)
}

func (p pages) changePassword(r *page.Request) error {
	return changeCredentials(r, "Changed your password and signed out your other browsers.", func() error {
		return p.auth.ChangePassword(r.Ctx(), r.Session, r.Request.PostForm.Get("new_password"))
	})
}

func (p pages) createRegistrationChallenge(r *page.Request) error {
	options, err := p.auth.BeginPasskeyRegistration(r.Ctx(), r.Session)
	if err == nil {
		r.JSON(http.StatusOK, options)
	}
	return err
}

func (p pages) addPasskey(r *page.Request) error {
	return changeCredentials(r, "Added the passkey. From now on it confirms in place of your password.", func() error {
		return p.auth.AddPasskey(r.Ctx(), r.Session, r.Text("name"), r.Text("new_passkey"))
	})
}

func (p pages) removePasskey(r *page.Request) error {
	return changeCredentials(r, "Removed the passkey.", func() error { return p.auth.RemovePasskey(r.Ctx(), r.User.ID, r.Text("id")) })
}

func (p pages) signOut(r *page.Request) error {
	if err := p.auth.SignOut(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash(securityPath, "Signed that browser out.")
}
