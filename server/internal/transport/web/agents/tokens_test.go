package agents_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
)

// callConcurrently runs five concurrent calls, alternating between two replicas.
func (w fixture) callConcurrently(call func(apptest.OAuthApp) apptest.OAuthResponse) []apptest.OAuthResponse {
	servers := []*apptest.Server{w.Server, w.StartReplica()}
	replies := make([]apptest.OAuthResponse, 5)
	var calls sync.WaitGroup
	for i := range replies {
		app := w.app
		app.Server = servers[i%2]
		calls.Go(func() { replies[i] = call(app) })
	}
	calls.Wait()
	return replies
}

func TestBearer_AcceptsOnlyUnexpiredAccessTokenInHeader(t *testing.T) {
	w := newFixture(t)
	tokens := w.user.Connect(w.app)
	code := w.obtainCode()
	for _, token := range []string{tokens.RefreshToken, code, strings.TrimPrefix(tokens.AccessToken, "ff_at_"), strings.Replace(tokens.RefreshToken, "rt", "at", 1)} {
		assert.Equal(t, http.StatusUnauthorized, w.getRESTStatus(token))
	}
	assert.Equal(t, http.StatusUnauthorized, w.send(http.MethodGet, "/v1/me?access_token="+tokens.AccessToken, "").Status)
	assert.Equal(t, "invalid_grant", w.app.Refresh(tokens.AccessToken).Error)

	w.Clock.Advance(59 * time.Minute)
	assert.Equal(t, http.StatusOK, w.getRESTStatus(tokens.AccessToken))
	w.Clock.Advance(time.Minute)
	expired := w.send(http.MethodGet, "/v1/me", "", "Authorization", "Bearer "+tokens.AccessToken)
	assert.Contains(t, expired.Header.Get("WWW-Authenticate"), `error="invalid_token", resource_metadata="`+w.URL+`/.well-known/oauth-protected-resource/v1"`)
}

func TestCode_ConcurrentRedemptionsIssueOneToken(t *testing.T) {
	w := newFixture(t)
	code := w.obtainCode()
	issued := 0
	for _, reply := range w.callConcurrently(func(app apptest.OAuthApp) apptest.OAuthResponse { return app.Redeem(code) }) {
		if reply.Status == http.StatusOK {
			issued++
		} else {
			assert.Equal(t, "invalid_grant", reply.Error)
		}
	}
	assert.Equal(t, 1, issued)
}

func TestRefresh_ConcurrentRequestsAllSucceed(t *testing.T) {
	w := newFixture(t)
	first := w.user.Connect(w.app)
	replies := w.callConcurrently(func(app apptest.OAuthApp) apptest.OAuthResponse { return app.Refresh(first.RefreshToken) })
	w.Clock.Advance(10 * time.Minute)
	for _, reply := range replies {
		assert.NotEqual(t, first.RefreshToken, reply.RefreshToken)
		assert.Equal(t, http.StatusOK, w.getRESTStatus(reply.AccessToken))
		assert.Equal(t, http.StatusOK, w.app.Refresh(reply.RefreshToken).Status)
	}
	assert.Equal(t, http.StatusOK, w.getRESTStatus(first.AccessToken))
}

func TestRevoke_DeletesTokensOfConcurrentRefreshes(t *testing.T) {
	w := newFixture(t)
	first := w.user.Connect(w.app)
	var revoking sync.WaitGroup
	var once sync.Once
	replies := w.callConcurrently(func(app apptest.OAuthApp) apptest.OAuthResponse {
		once.Do(func() { revoking.Go(func() { assert.Equal(t, http.StatusOK, app.Revoke(first.AccessToken).Status) }) })
		return app.Refresh(first.RefreshToken)
	})
	revoking.Wait()
	for _, reply := range replies {
		assert.Contains(t, []string{"", "invalid_grant"}, reply.Error)
	}
	assert.Zero(t, w.countRows("oauth_tokens"))
}

func TestTokenEndpoint_ReportsOutageAsServerError(t *testing.T) {
	w := newFixture(t)
	tokens := w.user.Connect(w.app)
	for _, table := range []string{"oauth_clients", "oauth_tokens", "connection_usage"} {
		w.exec("ALTER TABLE " + table + " RENAME TO away")
		assert.Equal(t, "server_error", w.app.Refresh(tokens.RefreshToken).Error, table)
		if table != "connection_usage" {
			assert.Equal(t, http.StatusInternalServerError, w.app.Revoke(tokens.RefreshToken).Status, table)
		}
		if table != "oauth_clients" {
			assert.GreaterOrEqual(t, w.getRESTStatus(tokens.AccessToken), http.StatusInternalServerError, table)
		}
		w.exec("ALTER TABLE away RENAME TO " + table)
	}
	w.Clock.Advance(time.Hour)
	assert.Equal(t, http.StatusOK, w.app.Refresh(tokens.RefreshToken).Status)
}

func TestToken_IsRejectedAtTheOtherResource(t *testing.T) {
	w := newFixture(t)
	restToken := w.user.Connect(w.app).AccessToken
	mcpToken := w.user.Connect(w.app, params{"resource": w.URL + "/mcp"}).AccessToken
	assert.Equal(t, http.StatusOK, w.getRESTStatus(restToken))
	assert.Equal(t, http.StatusUnauthorized, w.getRESTStatus(mcpToken))
	assert.Equal(t, http.StatusOK, w.callMCP(mcpToken, "tools/list", "{}").Status)
	assert.Equal(t, http.StatusUnauthorized, w.callMCP(restToken, "tools/list", "{}").Status)
}

// PostgreSQL rejects these bytes in a query parameter, which must not be reported as an outage.
func TestTokenEndpoint_RejectsBinaryClientID(t *testing.T) {
	w := newFixture(t)
	for _, id := range []string{"\x00", "\xff"} {
		assert.Equal(t, "invalid_client", w.app.Refresh("x", params{"client_id": id}).Error)
	}
}
