package agents_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
)

const claudeCallback = "https://claude.ai/api/mcp/auth_callback"

func (w fixture) register(metadata string) apptest.OAuthResponse {
	w.T.Helper()
	return w.PostOAuth("/oauth/register", "application/json", metadata)
}

func TestConsent_GrantsRequestedScopes(t *testing.T) {
	w := newFixture(t)
	assert.Equal(t, "accounts:read", w.user.Connect(w.app, params{"scope": "accounts:read offline_access"}).Scope)
}

func TestRegister_IsThrottledAcrossReplicas(t *testing.T) {
	w := newFixture(t)
	replica := w.StartReplica()
	for range 59 {
		replica.RegisterApp("")
	}
	rejected := w.register(`{"redirect_uris": ["https://example.com/cb"]}`)
	assert.Equal(t, http.StatusTooManyRequests, rejected.Status)
	assert.NotEmpty(t, rejected.Header.Get("Retry-After"))
	assert.EqualValues(t, 60, w.countRows("oauth_clients"))

	w.Clock.Advance(time.Hour)
	w.RegisterApp("")
	w.RegisterApp("")
}

func TestJobs_DeleteUnusedClientsAndExpiredTokens(t *testing.T) {
	w := newFixture(t)
	tokens := w.user.Connect(w.app)
	unused := w.RegisterApp("")

	w.Clock.Advance(8 * 24 * time.Hour)
	w.RunJobs()
	assert.Equal(t, "invalid_client", unused.Refresh("any").Error)
	assert.Contains(t, w.user.SignIn().Get(unused.BuildAuthorizeURL()).Text(), "add it again")
	assert.EqualValues(t, 1, w.countRows("oauth_tokens"))
	assert.Zero(t, w.countRows("oauth_throttles"))
	require.Equal(t, http.StatusOK, w.app.Refresh(tokens.RefreshToken).Status)

	w.Clock.Advance(91 * 24 * time.Hour)
	w.RunJobs()
	assert.Zero(t, w.countRows("oauth_tokens")+w.countRows("oauth_grants"))
	w.user.Connect(w.app)
}

// publisher serves metadata documents, replacing SELF in each with its own URL.
type publisher struct {
	*httptest.Server
	documents   map[string]string
	connections atomic.Int32
	fetches     atomic.Int32
}

func newPublisher(t *testing.T, documents map[string]string) *publisher {
	p := &publisher{documents: documents}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.fetches.Add(1)
		switch document, ok := p.documents[r.URL.Path]; {
		case !ok:
			http.NotFound(w, r)
		case strings.HasPrefix(document, "/"):
			http.Redirect(w, r, document, http.StatusFound)
		default:
			w.Header().Set("Cache-Control", "public, max-age=3600")
			_, _ = fmt.Fprint(w, strings.ReplaceAll(document, "SELF", p.URL+r.URL.Path))
		}
	}))
	p.Config.ConnState = func(net.Conn, http.ConnState) { p.connections.Add(1) }
	p.StartTLS()
	t.Cleanup(p.Close)
	return p
}

const localDocument = `{"client_id": "SELF", "client_name": "Coder", "redirect_uris": ["http://localhost/callback"]`

func (p *publisher) newApp(w fixture, path string) apptest.OAuthApp {
	return apptest.OAuthApp{Server: w.Server, ID: p.URL + path, Redirect: "http://localhost:58135/callback"}
}

func TestMetadataDocument_ReplacesRegistration(t *testing.T) {
	p := newPublisher(t, map[string]string{"/client.json": localDocument + `,
		"grant_types": ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
		"token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"]}`})
	w := newFixture(t)
	w.MetadataClient.Transport = p.Client().Transport
	w.app = p.newApp(w, "/client.json")

	consent := w.user.OpenConsentPage(w.app.BuildAuthorizeURL()).OK()
	assert.Contains(t, consent.Text(), "Published by "+p.Listener.Addr().String())
	assert.Contains(t, consent.Text(), "Any program on this device can use this name")
	tokens := w.app.Redeem(w.app.ParseCallback(consent.Press("Approve")).Get("code"))
	assert.Equal(t, http.StatusOK, w.getRESTStatus(tokens.AccessToken))

	browser := w.user.SignIn()
	w.Clock.Advance(50 * time.Minute)
	browser.Get(w.app.BuildAuthorizeURL()).OK()
	assert.EqualValues(t, 1, p.fetches.Load())

	w.Clock.Advance(20 * time.Minute)
	p.documents["/client.json"] = strings.Replace(localDocument, "callback", "moved", 1) + "}"
	assert.Equal(t, http.StatusOK, w.app.Refresh(tokens.RefreshToken).Status)
	assert.EqualValues(t, 1, p.fetches.Load(), "a refresh must not depend on the publisher")
	assert.Contains(t, browser.Get(w.app.BuildAuthorizeURL()).Text(), "did not register")
}

func TestMetadataDocument_IsNotFetchedFromLoopback(t *testing.T) {
	p := newPublisher(t, map[string]string{"/client.json": localDocument + "}"})
	w := newFixture(t)
	assert.Contains(t, pagetest.New(t, w.URL).Get(p.newApp(w, "/client.json").BuildAuthorizeURL()).Text(), "must be on a public address")
	assert.Zero(t, p.connections.Load())
}

func TestAuthorize_IsNotAnOpenRedirect(t *testing.T) {
	w := newFixture(t)
	site := w.RegisterApp("https://example.com/cb")
	for _, link := range []string{
		site.BuildAuthorizeURL(params{"redirect_uri": "https://example.com/cb/more"}), site.BuildAuthorizeURL(params{"redirect_uri": "https://example.com:8443/cb"}),
		site.BuildAuthorizeURL(params{"redirect_uri": "https://example.com/cb?x=1"}), site.BuildAuthorizeURL(params{"client_id": "unknown"}), site.BuildAuthorizeURL(params{"client_id": ""}),
		w.app.BuildAuthorizeURL(params{"redirect_uri": "http://127.0.0.1:33418/other"}), w.app.BuildAuthorizeURL(params{"redirect_uri": "http://example.com:33418/callback"}),
	} {
		assert.Equal(t, http.StatusBadRequest, w.user.SignIn().Get(link).Status, link)
	}

	invalidURL := site.BuildAuthorizeURL(params{"response_type": "token"})
	assert.Equal(t, "/signin", pagetest.New(t, w.URL).Get(invalidURL).URL.Path)
	for _, errorPage := range []*pagetest.Page{w.user.OpenConsentPage(invalidURL), w.user.SignIn().Get(invalidURL)} {
		assert.Empty(t, errorPage.Header.Get("Location"))
		assert.Contains(t, errorPage.Text(), "The response_type must be code.")
		assert.Regexp(t, `href="https://example.com/cb\?error=unsupported_response_type&amp;[^"]*state=`, errorPage.Body)
	}
}
