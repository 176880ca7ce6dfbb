package agents_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// These OAuth tests need the consent page, the API routes, replicas or PostgreSQL. Package oauth tests the rest of the protocol.

type (
	params = apptest.Params
	fields = pagetest.Fields
)

const ledgerReads = "accounts:read transactions:read categories:read budgets:read goals:read assets:read insights:read"

// fixture is a server with one user and one registered OAuth client.
type fixture struct {
	*apptest.Server
	user *apptest.User
	app  apptest.OAuthApp
}

func newFixture(t *testing.T, env ...apptest.Env) fixture {
	t.Helper()
	s := apptest.Start(t, env...)
	return fixture{Server: s, user: s.NewUser(), app: s.RegisterApp("")}
}

// send sends a request. headers alternates names and values.
func (w fixture) send(method, path, body string, headers ...string) apptest.Response {
	w.T.Helper()
	request, err := http.NewRequestWithContext(w.T.Context(), method, w.URL+path, strings.NewReader(body))
	require.NoError(w.T, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return w.newClient("").Do(request)
}

func (w fixture) newClient(token string) *apptest.Client {
	return &apptest.Client{Server: w.Server, Token: token}
}

// getRESTStatus returns the status of a /v1 request with token.
func (w fixture) getRESTStatus(token string) int {
	w.T.Helper()
	return w.send(http.MethodGet, "/v1/me", "", "Authorization", "Bearer "+token).Status
}

// callMCP sends one JSON-RPC request to /mcp.
func (w fixture) callMCP(token, method, arguments string) apptest.Response {
	w.T.Helper()
	return w.send(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "`+method+`", "params": `+arguments+`}`,
		"Authorization", "Bearer "+token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
}

// obtainCode approves the consent form with its defaults, and returns the authorization code.
func (w fixture) obtainCode(changes ...params) string {
	w.T.Helper()
	return w.app.ParseCallback(w.user.OpenConsentPage(w.app.BuildAuthorizeURL(changes...)).OK().Press("Approve")).Get("code")
}

func (w fixture) getConnection() *connection.Connection {
	w.T.Helper()
	found, err := w.Connections.GetForClient(w.T.Context(), w.user.ID, w.app.ID)
	require.NoError(w.T, err)
	return found
}

func (w fixture) countRows(table string) (count int64) {
	w.T.Helper()
	require.NoError(w.T, w.DB.Query(w.T.Context()).Table(table).Count(&count).Error)
	return count
}

func (w fixture) exec(statement string) {
	w.T.Helper()
	require.NoError(w.T, w.DB.Write(w.T.Context(), func(tx *gorm.DB) error { return tx.Exec(statement).Error }))
}

func decodeObject(t *testing.T, body []byte) (members map[string]any) {
	t.Helper()
	require.NoError(t, json.Unmarshal(body, &members), "%s", body)
	return members
}

func TestOAuthFlow_FromChallengeToToolCall(t *testing.T) {
	w := newFixture(t)
	w.user.AddTransaction(w.user.CreateAccount("Checking", ledger.Checking), "2026-03-04", -1250, "Corner Cafe", "")

	challenge := w.send(http.MethodPost, "/mcp", "{}").Header.Get("WWW-Authenticate")
	assert.Equal(t, `Bearer resource_metadata="`+w.URL+`/.well-known/oauth-protected-resource/mcp", scope="`+api.AllScopes.String()+`"`, challenge)
	resource := decodeObject(t, w.send(http.MethodGet, "/.well-known/oauth-protected-resource/mcp", "").Body)
	assert.Equal(t, []any{w.URL}, resource["authorization_servers"])
	assert.Len(t, resource["scopes_supported"], 24)

	metadata := decodeObject(t, w.send(http.MethodGet, "/.well-known/oauth-authorization-server", "").Body)
	assert.Subset(t, metadata, map[string]any{
		"issuer": w.URL, "authorization_endpoint": w.URL + "/oauth/authorize", "token_endpoint": w.URL + "/oauth/token",
		"registration_endpoint": w.URL + "/oauth/register", "revocation_endpoint": w.URL + "/oauth/revoke",
		"code_challenge_methods_supported":      []any{"S256"},
		"client_id_metadata_document_supported": true, "authorization_response_iss_parameter_supported": true,
	})
	assert.Contains(t, metadata["token_endpoint_auth_methods_supported"], "none")

	link := w.app.BuildAuthorizeURL(params{"resource": resource["resource"].(string), "scope": api.AllScopes.String()})
	callback := w.app.ParseCallback(w.user.OpenConsentPage(link).OK().Press("Approve"))
	assert.Equal(t, "some state", callback.Get("state"))
	assert.Equal(t, w.URL, callback.Get("iss"))

	tokens := w.app.Redeem(callback.Get("code"))
	assert.Subset(t, decodeObject(t, tokens.Body), map[string]any{"token_type": "Bearer", "scope": ledgerReads})
	assert.InDelta(t, 3600, decodeObject(t, tokens.Body)["expires_in"], 30)
	assert.Equal(t, "no-store", tokens.Header.Get("Cache-Control"))
	assert.Regexp(t, "^ff_at_", tokens.AccessToken)
	assert.Regexp(t, "^ff_rt_", tokens.RefreshToken)
	assert.Contains(t, string(w.callMCP(tokens.AccessToken, "tools/call", `{"name": "list_transactions"}`).Body), "Corner Cafe")
	assert.False(t, w.getConnection().Policy.AllowChanges)
	assert.Equal(t, 120, w.getConnection().Policy.RateLimit)
}
