package page

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/shared/api"
)

const (
	sessionCookie = "finfence"
	// browserKeySuffix ends the cookie of a session that also requires the browser key.
	browserKeySuffix = ".keyed"
)

// browserKeyPattern matches the browser key in a URL. Over plain HTTP, which is allowed only on loopback, the browser sends the
// session cookie to every other local web server. Such a session therefore also requires a key that key.js stores in localStorage
// and appends to each page's URL, so that the next request has it in its Referer header. A browser with no key sends an empty
// value.
var browserKeyPattern = regexp.MustCompile(`[?&]browser=([0-9a-f]{32})?$`)

var errNoKey = api.Errorf(api.CodeForbidden, "Nothing was done, because the browser did not send its key. Open the page again by a "+
	"shorter address, and allow this site its storage and the Referer header.")

func (s *Site) usesBrowserKeys() bool { return s.baseURL.Scheme == "http" }

// extractBrowserKey moves the key from the URL and Referer header to r.browserKey. It reports whether the parameter was present,
// even if empty.
func (r *Request) extractBrowserKey() (hasKeyParameter bool) {
	stripKey := func(rawURL string) string {
		match := browserKeyPattern.FindStringSubmatch(rawURL)
		if match == nil {
			return rawURL
		}
		r.browserKey = cmp.Or(r.browserKey, match[1])
		hasKeyParameter = true
		return strings.TrimSuffix(rawURL, match[0])
	}
	r.Request.Header.Set("Referer", stripKey(r.Request.Referer()))
	r.Request.URL.RawQuery = strings.TrimPrefix(stripKey("?"+r.Request.URL.RawQuery), "?")
	return hasKeyParameter
}

// resumeSession sets r.User and r.Session from the cookie. needsKey is true if the session requires a browser key that has not
// been requested yet.
func (r *Request) resumeSession() (needsKey bool, err error) {
	hasKeyParameter := r.site.usesBrowserKeys() && r.extractBrowserKey()
	cookie, _ := r.Cookie(r.cookieName(sessionCookie))
	token, keyed := strings.CutSuffix(cookie, browserKeySuffix)
	if token == "" {
		return false, nil
	}
	var key string
	if keyed {
		key = r.browserKey
		if !hasKeyParameter && r.site.usesBrowserKeys() {
			return true, nil
		}
	}
	session, err := r.site.auth.ResumeSession(r.Ctx(), token, key)
	if err == nil {
		r.Session = session
		r.User = session.User
	} else if errors.Is(err, identity.ErrSignedOut) {
		err = nil
	}
	return false, err
}

// requestBrowserKey responds to a navigation from a bookmark or another site with a page that reloads itself with the key.
func (r *Request) requestBrowserKey() error {
	if r.Request.Method != http.MethodGet {
		return errNoKey
	}
	return errorPage.render(r, "requestBrowserKey", r.Request.URL.RequestURI())
}

// CheckBrowserKey rejects a sign-in from a browser that runs scripts and sent no key. Another page could cause that, for example
// with a URL too long for the Referer header.
func (r *Request) CheckBrowserKey() error {
	if r.site.usesBrowserKeys() && r.GetHeader("Sec-Fetch-Dest") == "document" && r.browserKey == "" && r.PostForm("scripts") != "off" {
		return errNoKey
	}
	return nil
}

// Browser returns the IP address, user agent and browser key of the request.
func (r *Request) Browser() identity.Browser {
	return identity.Browser{Address: r.RemoteIP(), UserAgent: r.Request.UserAgent(), Key: r.browserKey}
}

// SetSessionCookie sets the session cookie to token, or deletes it if token is "".
func (r *Request) SetSessionCookie(token string) {
	if token != "" && r.browserKey != "" {
		token += browserKeySuffix
	}
	r.setCookie(sessionCookie, token, identity.SessionLifetime)
}

// cookieName appends the port to name, so that two servers on one host use separate cookies. Over HTTPS it adds the __Host-
// prefix, so that a sibling domain cannot set the cookie.
func (r *Request) cookieName(name string) string {
	name += r.site.baseURL.Port()
	if r.site.baseURL.Scheme == "https" {
		return "__Host-" + name
	}
	return name
}

func (r *Request) setCookie(name, value string, lifetime time.Duration) {
	if value == "" {
		lifetime = -time.Second
	}
	http.SetCookie(r.Writer, &http.Cookie{ //nolint:gosec // plain HTTP is allowed on loopback alone
		Name: r.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: r.site.baseURL.Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}
