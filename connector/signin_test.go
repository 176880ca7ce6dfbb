package connector_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/connector"
	"github.com/finfence/finfence/shared/api"
)

func setUpSignedOut(t *testing.T) (*fakeServer, *fakeKeyring, connector.Config) {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	server := newFakeServer(t)
	ring := &fakeKeyring{}
	return server, ring, connector.Config{BaseURL: server.URL, Keyring: ring}
}

func setUpSignedIn(t *testing.T) (*fakeServer, *fakeKeyring, connector.Config) {
	t.Helper()
	server, ring, config := setUpSignedOut(t)
	require.NoError(t, newConnector(t, config).Login(t.Context(), func(link string) { fetchPage(t, link) }))
	return server, ring, config
}

func (s *fakeServer) expireAccess() { s.withLock(func() { s.access = "expired" }) }

func (c *client) requireSignInURL() *url.URL {
	apiErr := c.callForError("list_accounts", nil)
	require.NotNil(c.t, apiErr)
	require.Equal(c.t, api.CodeInvalidCredential, apiErr.Code, apiErr.Message)
	link, err := url.Parse(fmt.Sprint(apiErr.Details["sign_in_url"]))
	require.NoError(c.t, err)
	require.Contains(c.t, apiErr.Message, link.String())
	return link
}

func TestCall_ReturnsSignInURLWhenSignedOut(t *testing.T) {
	server, _, config := setUpSignedOut(t)
	opened := make(chan string, 10)
	config.OpenBrowser = func(link string) { opened <- link }
	c := startInitializedClient(t, config)
	assert.Contains(t, c.listTools(), "list_transactions")
	assert.Empty(t, server.listRequestPaths(), "listing starts no sign-in")

	link := c.requireSignInURL()
	assert.Equal(t, link, c.requireSignInURL())
	assert.Equal(t, link.String(), <-opened)
	assert.Equal(t, server.URL+"/v1", link.Query().Get("resource"))
	assert.Equal(t, "accounts:read transactions:read categories:read budgets:read goals:read assets:read insights:read", link.Query().Get("scope"))

	assert.Contains(t, fetchPage(t, link.Query().Get("redirect_uri")+"?state=guess&code=x"), "Not connected")
	assert.Contains(t, fetchPage(t, link.String()), "<h1>Connected")
	assert.Equal(t, listChanged, c.readNotification().Method)
	assert.Nil(t, c.callForError("list_accounts", nil))
	assert.Empty(t, opened)
}

func TestLogin_FailsOnInvalidCallback(t *testing.T) {
	for expected, answer := range map[string]func(issuer string) url.Values{
		"was denied":        func(iss string) url.Values { return url.Values{"iss": {iss}, "error": {"access_denied"}} },
		"did not come from": func(string) url.Values { return url.Values{"iss": {"https://example.com"}, "code": {"code"}} },
		"<script>":          func(iss string) url.Values { return url.Values{"iss": {iss}, "error": {"<script>"}} },
	} {
		server, ring, config := setUpSignedOut(t)
		err := newConnector(t, config).Login(t.Context(), func(text string) {
			link, err := url.Parse(text)
			require.NoError(t, err)
			page := fetchPage(t, link.Query().Get("redirect_uri")+"?state="+link.Query().Get("state")+"&"+answer(server.URL).Encode())
			assert.Contains(t, page, "Not connected")
			assert.NotContains(t, page, "<script>")
		})
		require.ErrorContains(t, err, expected)
		assert.Zero(t, server.countRequests("/oauth/token"))
		assert.NotContains(t, ring.dumpEntries(), "token")
	}
}

func TestLogin_RequiresIssuerToMatchBaseURL(t *testing.T) {
	server, _, config := setUpSignedOut(t)
	config.BaseURL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	require.NoError(t, newConnector(t, config).Login(t.Context(), func(link string) { fetchPage(t, link) }), "another name for loopback")

	server.override("/.well-known/oauth-protected-resource/v1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"resource":"https://money.example.com/v1"}`)
	})
	err := newConnector(t, config).Login(t.Context(), func(string) { t.Error("a link was shown") })
	require.ErrorContains(t, err, "calls itself https://money.example.com")
}

func TestRefresh_IsSharedBetweenConnectors(t *testing.T) {
	server, _, config := setUpSignedIn(t)
	var connectors []*connector.Connector
	for range 6 {
		connectors = append(connectors, newConnector(t, config))
	}
	const rounds = 3
	for range rounds {
		server.expireAccess()
		var calls sync.WaitGroup
		for i := range 2 * len(connectors) {
			calls.Go(func() {
				_, err := connectors[i/2].Me(t.Context())
				assert.NoError(t, err)
			})
		}
		calls.Wait()
	}
	assert.Equal(t, 1+rounds, server.countRequests("/oauth/token"))
}

func TestRefresh_RetainsLoginDuringOutage(t *testing.T) {
	server, ring, config := setUpSignedIn(t)
	c := startInitializedClient(t, config)
	stored := ring.dumpEntries()
	server.expireAccess()
	for _, status := range []int{http.StatusBadGateway, http.StatusTooManyRequests, http.StatusUnauthorized, http.StatusTemporaryRedirect} {
		server.override("/oauth/token", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, "cannot serve "+r.FormValue("refresh_token"), status)
		})
		apiErr := c.callForError("list_accounts", nil)
		assert.Equal(t, api.CodeUnavailable, apiErr.Code)
		assert.NotContains(t, apiErr.Message, "ff_rt_")
	}
	assert.Equal(t, stored, ring.dumpEntries())
	assert.Zero(t, server.countRequests("/elsewhere"))

	server.override("/oauth/token", nil)
	assert.Nil(t, c.callForError("list_accounts", nil))
}

func TestLogin_ReusesClientAfterRevocation(t *testing.T) {
	server, ring, config := setUpSignedIn(t)
	server.withLock(func() { server.access, server.refresh = "", "" })
	c := startInitializedClient(t, config)
	link := c.requireSignInURL()
	assert.NotContains(t, ring.dumpEntries(), "ff_rt_")
	assert.Equal(t, 1, server.countRequests("/oauth/register"))
	fetchPage(t, link.String())
	assert.Nil(t, c.callForError("list_accounts", nil))
}

func TestLogin_RegistersAgainIfClientIsUnknown(t *testing.T) {
	server, _, config := setUpSignedIn(t)
	server.withLock(func() { server.access, server.clients = "", map[string]bool{} })
	c := startInitializedClient(t, config)
	fetchPage(t, c.requireSignInURL().String())
	assert.Nil(t, c.callForError("list_accounts", nil))
}

func TestLogin_IsStoredPerScopeSet(t *testing.T) {
	_, _, config := setUpSignedIn(t)
	config.Scopes = "insights:read assets:read goals:read budgets:read categories:read transactions:read accounts:read"
	_, err := newConnector(t, config).Me(t.Context())
	require.NoError(t, err, "the same scopes in another order")
	config.Scopes += " goals:write"
	_, err = newConnector(t, config).Me(t.Context())
	require.ErrorIs(t, err, connector.ErrSignedOut)
}

func TestRefresh_RetriesFailedKeyringWrite(t *testing.T) {
	server, ring, config := setUpSignedIn(t)
	var locked atomic.Bool
	ring.before = func(call string) error {
		if call == "set" && locked.Load() {
			return errors.New("locked")
		}
		return nil
	}
	c := startInitializedClient(t, config)
	locked.Store(true)
	server.expireAccess()
	require.Nil(t, c.callForError("list_accounts", nil))
	assert.Contains(t, c.callForError("list_accounts", nil).Message, "unlock it")

	locked.Store(false)
	require.Nil(t, c.callForError("list_accounts", nil))
	server.expireAccess()
	assert.Nil(t, startInitializedClient(t, config).callForError("list_accounts", nil), "another process finds the rotated token")
}

func TestCall_SuggestsAPIKeyIfKeyringIsUnavailable(t *testing.T) {
	for name, fault := range map[string]func(t *testing.T) error{
		"absent": func(*testing.T) error { return errors.New("no bus") },
		"stuck":  func(t *testing.T) error { t.Helper(); <-t.Context().Done(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			server, ring, config := setUpSignedOut(t)
			ring.before = func(string) error { return fault(t) }
			c := startInitializedClient(t, config)
			call := c.startCall("list_accounts", nil)
			assert.Contains(t, c.awaitResponse(call).Result.Content[0].Text, "FF_API_KEY")
			assert.Contains(t, c.listTools(), "list_accounts")
			assert.Empty(t, server.listRequestPaths())
		})
	}
}

func TestLogout_RevokesBeforeDeletingEntry(t *testing.T) {
	server, ring, config := setUpSignedIn(t)
	other := startInitializedClient(t, config)
	require.Nil(t, other.callForError("list_accounts", nil))

	server.override("/oauth/revoke", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	require.ErrorContains(t, newConnector(t, config).Logout(t.Context()), "502")
	assert.Contains(t, ring.dumpEntries(), "ff_rt_")

	server.override("/oauth/revoke", nil)
	require.NoError(t, newConnector(t, config).Logout(t.Context()))
	assert.Empty(t, ring.dumpEntries())
	assert.Empty(t, server.refresh)
	require.ErrorIs(t, newConnector(t, config).Logout(t.Context()), connector.ErrSignedOut)
	other.requireSignInURL()
}
