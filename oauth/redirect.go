package oauth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/finfence/finfence/shared/baseurl"
)

const maxURLLength = 1000

// browserSchemes are handled by the browser or the operating system. Any other scheme, such as cursor://,
// belongs to an installed application.
var browserSchemes = []string{
	"about", "blob", "chrome", "content", "data", "file", "filesystem", "ftp", "intent",
	"jar", "javascript", "mailto", "smb", "vbscript", "view-source", "ws", "wss",
}

func isLoopback(u *url.URL) bool { return baseurl.IsLoopback(u.Hostname()) }

// parseStrictURL parses text as an absolute URL that users, browsers and net/url interpret identically:
// printable ASCII without user information, backslash or fragment.
func parseStrictURL(text string) (*url.URL, bool) {
	isAmbiguous := func(r rune) bool { return r <= ' ' || r > '~' || r == '#' || r == '\\' }
	if len(text) > maxURLLength || strings.ContainsFunc(text, isAmbiguous) {
		return nil, false
	}
	u, err := url.Parse(text)
	if err != nil || !u.IsAbs() || u.User != nil || strings.ContainsFunc(u.Host, isAmbiguous) {
		return nil, false
	}
	return u, true
}

// parseRedirect parses text and reports whether it may receive an authorization code.
func parseRedirect(text string) (*url.URL, bool) {
	u, ok := parseStrictURL(text)
	switch {
	case !ok:
		return nil, false
	case u.Scheme == "https":
		return u, u.Hostname() != ""
	case u.Scheme == "http":
		return u, isLoopback(u)
	}
	// Schemes such as microsoft-edge:https://… and web+app: forward the code to a website.
	return u, u.Opaque == "" && !strings.HasPrefix(u.Scheme, "web+") && !slices.Contains(browserSchemes, u.Scheme)
}

// matchRedirect parses requested and reports whether it is in registered. The match is exact except for
// the port of a loopback URI, because a native client listens on any free port.
func matchRedirect(registered []string, requested string) (*url.URL, bool) {
	if requested == "" && len(registered) == 1 {
		requested = registered[0]
	}
	u, ok := parseRedirect(requested)
	return u, ok && slices.ContainsFunc(registered, func(text string) bool {
		registeredURL, ok := parseRedirect(text)
		return text == requested || ok && u.Scheme == "http" && formatWithoutPort(registeredURL) == formatWithoutPort(u)
	})
}

func formatWithoutPort(u *url.URL) string {
	return u.Scheme + "://" + u.Hostname() + u.RequestURI() // an empty path becomes "/"
}
