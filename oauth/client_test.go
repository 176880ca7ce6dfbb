package oauth_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/shared/api"
)

const claudeCallback = "https://claude.ai/api/mcp/auth_callback"

// Each case is the registration and the authorization request of a real client.
func TestRegister_AcceptsRequestsOfRealClients(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		const cursor = `"cursor://anysphere.cursor-mcp/oauth/callback", "https://www.cursor.com/agents/mcp/oauth/callback", "http://localhost:8787/callback"`
		for name, c := range map[string]struct {
			registered, extraMetadata, redirect string
			overrides                           params
		}{
			"a grant type that is not offered is dropped": {
				registered: `"` + claudeCallback + `"`, redirect: claudeCallback,
				extraMetadata: `, "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"]`,
			},
			"the device grant beside the code grant": {
				registered: `"https://vscode.dev/redirect"`, redirect: "https://vscode.dev/redirect",
				extraMetadata: `, "grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"]`,
			},
			"OpenID scopes get the defaults": {
				registered: `"http://localhost:3334/oauth/callback"`, redirect: "http://localhost:3334/oauth/callback",
				extraMetadata: `, "scope": "openid email profile"`, overrides: params{"scope": "openid email profile"},
			},
			"localhost on a port that was not registered": {registered: `"http://localhost/callback"`, redirect: "http://localhost:58135/callback"},
			"another port and a final slash":              {registered: `"http://127.0.0.1:33418"`, redirect: "http://127.0.0.1:59656/"},
			"IPv6 loopback":                               {registered: `"http://[::1]/cb"`, redirect: "http://[::1]:5000/cb"},
			"an app's own scheme among others":            {registered: cursor, redirect: "cursor://anysphere.cursor-mcp/oauth/callback"},
			"an unsafe URI beside a valid one":            {registered: `"http://example.com/cb", "com.example.app:/cb"`, redirect: "com.example.app:/cb"},
			"a redirect URI with a query":                 {registered: `"https://example.com/cb?b=1&a=%20"`, redirect: "https://example.com/cb?b=1&a=%20"},
			"signed assertions fall back to none": {
				registered: `"https://example.com/cb"`, redirect: "https://example.com/cb",
				extraMetadata: `, "token_endpoint_auth_method": "private_key_jwt", "client_id": "chosen", "contacts": null, "logo_uri": ""`,
			},
			"an explicit response mode and a short state": {
				registered: `"https://example.com/cb"`, redirect: "https://example.com/cb", overrides: params{"response_mode": "query", "state": "1", "prompt": "consent"},
			},
		} {
			registration := s.register(`{"redirect_uris": [` + c.registered + `]` + c.extraMetadata + `}`)
			require.Equal(t, http.StatusCreated, registration.Status, name)
			assert.Subset(t, decodeObject(t, registration.Body), map[string]any{
				"token_endpoint_auth_method": "none", "grant_types": []any{"authorization_code", "refresh_token"}, "response_types": []any{"code"},
			}, name)
			assert.NotRegexp(t, `null|""|client_secret|chosen`, string(registration.Body), name)

			client := testClient{s, registration.ClientID, c.redirect}
			location := client.authorize(c.overrides)
			assert.True(t, strings.HasPrefix(location.String(), c.redirect), "%s: %s", name, location)
			tokens := client.redeem(location.Query().Get("code"))
			assert.Equal(t, api.LedgerReads.String(), tokens.Scope, name)
			assert.True(t, s.isValid(client.refresh(tokens.RefreshToken).AccessToken, oauth.REST), name)
		}
	})
}

func TestRegister_ConfidentialClientMustSendItsSecret(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		result := s.register(`{"redirect_uris": ["` + claudeCallback + `"], "token_endpoint_auth_method": "client_secret_post"}`)
		assert.Subset(t, decodeObject(t, result.Body), map[string]any{"token_endpoint_auth_method": "client_secret_post", "client_secret_expires_at": 0.0})
		s.client = testClient{s, result.ClientID, claudeCallback}

		code := s.client.getCode()
		for _, secret := range []string{"", "wrong"} {
			rejected := s.client.redeem(code, params{"client_secret": secret})
			assert.Equal(t, http.StatusUnauthorized, rejected.Status)
			assert.Equal(t, "invalid_client", rejected.Error)
		}
		tokens := s.client.redeem(code, params{"client_secret": result.ClientSecret})
		require.Equal(t, http.StatusOK, tokens.Status)

		request := newPostRequest(oauth.TokenPath, formType, "grant_type=refresh_token&refresh_token="+tokens.RefreshToken)
		request.SetBasicAuth(result.ClientID, result.ClientSecret)
		assert.Equal(t, http.StatusOK, s.serve(request).Status)
	})
}

func TestRegister_InvalidMetadataStoresNothing(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		for _, redirectURI := range []string{
			"javascript://example.com/%0Aalert(1)", "JavaScript:alert(1)", "data:text/html,x", "file:///tmp/x", "http://example.com/cb",
			"http://localhost.example.com/cb", "https://example.com/cb#x", "https://claude.ai@example.com/", `https://claude.ai\\.example.com/`,
			"https://clаude.ai/cb", "https://cl%D0%B0ude.ai/cb", "https:///cb", "https:example.com", "microsoft-edge:https://example.com/", "web+app://cb", "/cb", "", "https://example.com/" + strings.Repeat("a", 1000),
		} {
			assert.Equal(t, "invalid_redirect_uri", s.register(`{"redirect_uris": ["`+redirectURI+`"]}`).Error, redirectURI)
		}
		for _, body := range []string{"", "[]", "{", `{"redirect_uris": "https://example.com/"}`, `{"client_name": "` + strings.Repeat("a", 17<<10) + `"}`} {
			assert.Equal(t, "invalid_client_metadata", s.register(body).Error)
		}
		assert.EqualValues(t, 1, s.countRows("oauth_clients"))
	})
}

const loopbackDocument = `{"client_id": "SELF", "client_name": "Coder", "redirect_uris": ["http://localhost/callback"]`

func TestMetadataDocument_RejectsInvalidDocuments(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		s.documents = map[string]string{
			"/good":     loopbackDocument + "}",
			"/moved":    "/good",
			"/another":  strings.Replace(loopbackDocument, "SELF", "https://example.com/client", 1) + "}",
			"/nameless": strings.Replace(loopbackDocument, "Coder", "", 1) + "}",
			"/unsafe":   strings.Replace(loopbackDocument, "localhost", "example.com", 1) + "}",
			"/huge":     loopbackDocument + `, "x": "` + strings.Repeat("x", 17<<10) + `"}`,
			"/page":     "<html>",
		}
		for path, expected := range map[string]string{
			"/moved": "status 302", "/missing": "status 404", "/another": "its own address", "/nameless": "client_name", "/unsafe": "redirect_uris",
			"/huge": "16 KiB", "/page": "JSON", "": "does not know", "/": "does not know", "/x/../good": "does not know", "/good#x": "does not know",
		} {
			rejection := s.requireRejected(testClient{s, metadataOrigin + path, "http://localhost:58135/callback"}.buildQuery())
			assert.Equal(t, http.StatusBadRequest, rejection.Status, path)
			assert.Contains(t, rejection.Message, expected, path)
		}
		assert.EqualValues(t, 1, s.countRows("oauth_clients"))
	})
}

func TestMetadataDocument_IsCachedForItsMaxAge(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		s.documents = map[string]string{"/client.json": loopbackDocument + "}"}
		client := testClient{s, metadataOrigin + "/client.json", "http://localhost:58135/callback"}
		client.connect()
		time.Sleep(time.Hour)
		client.connect()
		assert.Equal(t, 1, s.fetchCount)
		time.Sleep(time.Second)
		client.connect()
		assert.Equal(t, 2, s.fetchCount)
	})
}
