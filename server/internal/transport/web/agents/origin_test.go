package agents_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
)

const allowOrigin = "Access-Control-Allow-Origin"

func TestResourceMetadata_UsesRequestedLoopbackHost(t *testing.T) {
	w := newFixture(t)
	ipURL := strings.Replace(w.URL, "localhost", "127.0.0.1", 1)
	for suffix, resource := range map[string]string{"": "/mcp", "/mcp": "/mcp", "/mcp/": "/mcp", "/v1": "/v1"} {
		for _, base := range []string{w.URL, ipURL} {
			response := w.send(http.MethodGet, "/.well-known/oauth-protected-resource"+suffix, "", "Host", strings.TrimPrefix(base, "http://"))
			assert.Equal(t, base+resource, decodeObject(t, response.Body)["resource"])
		}
	}
}

func TestHostHeader_IsIgnoredByPublicServer(t *testing.T) {
	const public = "https://money.example.com"
	w := newFixture(t, apptest.Env{"FF_BASE_URL": public})
	for _, host := range []string{"", "money.example.com", "finfence:8403", "other.example.com"} {
		response := w.send(http.MethodPost, "/mcp", "{}", "Host", host, "X-Forwarded-Host", "other.example.com", "User-Agent", "Claude-User")
		assert.Equal(t, http.StatusUnauthorized, response.Status)
		assert.Contains(t, response.Header.Get("WWW-Authenticate"), `"`+public+`/.well-known/`)
	}
}

func TestHostHeader_LoopbackServerRejectsOtherHosts(t *testing.T) {
	w := newFixture(t)
	for _, path := range []string{"/mcp", "/v1/me", "/signin", "/.well-known/oauth-authorization-server"} {
		response := w.send(http.MethodGet, path, "", "Host", "rebound.example.com")
		assert.Equal(t, http.StatusForbidden, response.Status, path)
		assert.Contains(t, string(response.Body), "FF_BASE_URL")
	}
	assert.Equal(t, http.StatusOK, w.send(http.MethodGet, "/healthz", "", "Host", "10.0.0.7:8403").Status)
}

func TestOrigin_APIAcceptsOnlyAllowedOrigins(t *testing.T) {
	w := newFixture(t, apptest.Env{"FF_ALLOWED_ORIGINS": "https://Chat.example.com/"})
	key := "Bearer " + w.user.NewKeyClient().Token
	for _, path := range []string{"/mcp", "/mcp/", "/v1/categories"} {
		for _, origin := range []string{"https://example.com", "https://claude.ai.example.com", "http://claude.ai", "http://localhost.example.com", "null"} {
			response := w.send(http.MethodPost, path, "{}", "Origin", origin, "Authorization", key)
			assert.Equal(t, http.StatusForbidden, response.Status, origin)
			assert.Empty(t, response.Header.Get(allowOrigin))
		}
	}
	for _, origin := range []string{w.URL, "https://claude.ai", "https://chatgpt.com", "http://localhost:6274", "https://chat.example.com"} {
		response := w.send(http.MethodPost, "/mcp", "{}", "Origin", origin)
		assert.Equal(t, http.StatusUnauthorized, response.Status, origin)
		assert.Equal(t, origin, response.Header.Get(allowOrigin))
		assert.Contains(t, response.Header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate")
	}
}

func TestPreflight_SucceedsWithoutTokenExceptOnPages(t *testing.T) {
	w := newFixture(t)
	const headers = "authorization,mcp-protocol-version,mcp-method"
	preflight := func(path, origin string) apptest.Response {
		return w.send(http.MethodOptions, path, "", "Origin", origin, "Access-Control-Request-Method", "POST", "Access-Control-Request-Headers", headers)
	}
	for path, origin := range map[string]string{
		"/mcp": "http://localhost:6274", "/v1/accounts": "https://claude.ai",
		"/oauth/token": "https://example.com", "/oauth/register": "https://example.com", "/oauth/revoke": "https://example.com",
		"/.well-known/oauth-authorization-server": "https://example.com", "/.well-known/oauth-protected-resource/mcp": "https://example.com",
	} {
		response := preflight(path, origin)
		assert.Equal(t, http.StatusNoContent, response.Status, path)
		assert.Contains(t, []string{origin, "*"}, response.Header.Get(allowOrigin))
		assert.Equal(t, headers, response.Header.Get("Access-Control-Allow-Headers"))
		assert.Empty(t, response.Header.Get("Access-Control-Allow-Credentials"))
	}
	for _, path := range []string{"/oauth/authorize", "/agents", "/signin"} {
		assert.Empty(t, preflight(path, "https://claude.ai").Header.Get(allowOrigin), path)
	}
}
