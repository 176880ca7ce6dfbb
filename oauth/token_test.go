package oauth_test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/shared/api"
)

func TestToken_IsValidOnlyForItsResource(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		loopbackURL := strings.Replace(baseURL, "localhost", "127.0.0.1", 1)
		for resource, forMCP := range map[string]bool{
			"": true, baseURL: true, baseURL + "/": true, baseURL + "/mcp": true, baseURL + "/mcp/": true, strings.ToUpper(baseURL) + "/mcp": true,
			loopbackURL + "/mcp": true, baseURL + "/v1": false, baseURL + "/v1/": false,
		} {
			first := s.client.redeem(s.client.getCode(params{"resource": resource}), params{"resource": resource})
			// A refresh without a resource parameter retains the resource of the grant.
			for _, token := range []string{first.AccessToken, s.client.refresh(first.RefreshToken).AccessToken} {
				assert.Equal(t, forMCP, s.isValid(token, oauth.MCP), resource)
				assert.Equal(t, !forMCP, s.isValid(token, oauth.REST), resource)
			}
		}

		tokens := s.client.connect()
		assert.Equal(t, "invalid_target", s.client.refresh(tokens.RefreshToken, params{"resource": baseURL + "/mcp"}).Error)
		assert.Equal(t, "invalid_target", s.client.redeem(s.client.getCode(), params{"resource": "https://example.com/v1"}).Error)
	})
}

func TestStore_ContainsNoPlaintextCredential(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		s.client.connect()
		s.register(`{"redirect_uris": ["https://example.com/cb"], "token_endpoint_auth_method": "client_secret_basic"}`)
		for _, table := range []string{"oauth_clients", "oauth_grants", "oauth_tokens"} {
			var rows []map[string]any
			require.NoError(t, s.db.Table(table).Find(&rows).Error)
			require.NotEmpty(t, rows)
			assert.NotRegexp(t, "ff_[a-z]{2}_", rows)
		}
	})
}

func TestCode_IsSingleUseAndBoundToItsRequest(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		for name, override := range map[string]params{
			"another verifier": {"code_verifier": strings.Repeat("a", 43)},
			"no verifier":      {"code_verifier": ""},
			"another redirect": {"redirect_uri": "http://127.0.0.1:1/callback"},
			"another client":   {"client_id": s.registerClient("").id},
			"another code":     {"code": "ff_ac_unknown"},
		} {
			assert.Equal(t, "invalid_grant", s.client.redeem(s.client.getCode(), override).Error, name)
		}

		misverified := s.client.getCode()
		s.client.redeem(misverified, params{"code_verifier": strings.Repeat("a", 43)})
		assert.Empty(t, s.client.redeem(misverified, params{"code_verifier": ""}).AccessToken)
		assert.Empty(t, s.client.redeem(misverified).AccessToken)

		replayed := s.client.getCode()
		tokens := s.client.redeem(replayed)
		assert.Equal(t, "invalid_grant", s.client.redeem(replayed).Error)
		assert.False(t, s.isValid(tokens.AccessToken, oauth.REST))
		assert.Equal(t, "invalid_grant", s.client.refresh(tokens.RefreshToken).Error)

		expired := s.client.getCode()
		time.Sleep(5 * time.Minute)
		assert.Equal(t, "invalid_grant", s.client.redeem(expired).Error)
	})
}

func TestRefresh_IsThrottledPerGrant(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		tokens := s.client.connect()
		other := s.client.connect()
		require.NoError(t, s.db.Exec("UPDATE oauth_throttles SET attempts = 599").Error)
		tokens = s.client.refresh(tokens.RefreshToken)
		require.Equal(t, http.StatusOK, tokens.Status)
		rowCount := s.countRows("oauth_tokens")
		assert.Equal(t, http.StatusTooManyRequests, s.client.refresh(tokens.RefreshToken).Status)
		assert.Equal(t, rowCount, s.countRows("oauth_tokens"))
		assert.True(t, s.isValid(tokens.AccessToken, oauth.REST))
		assert.Equal(t, http.StatusOK, s.client.refresh(other.RefreshToken).Status)

		time.Sleep(time.Hour)
		assert.Equal(t, http.StatusOK, s.client.refresh(tokens.RefreshToken).Status, "the rejected request must not consume the token")
	})
}

// In the model, a refresh token is valid for 90 days after it is issued and for 60 seconds after its
// first use. A later reuse revokes its own grant and no other.
func TestRefresh_MatchesModel(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		type issuedToken struct {
			response
			issued, used time.Time
			revoked      *bool
		}
		random := rand.New(rand.NewPCG(3, 7))
		var tokens []*issuedToken
		outcomes := map[string]int{}
		for step := range 300 {
			if step%15 == 0 {
				tokens = append(tokens, &issuedToken{response: s.client.connect(), issued: time.Now(), revoked: new(bool)})
			}
			delays := []time.Duration{0, 0, 0, time.Second, time.Second, 30 * time.Second, 30 * time.Second, time.Hour, 46 * 24 * time.Hour}
			time.Sleep(delays[random.IntN(len(delays))])
			now := time.Now()
			token := tokens[len(tokens)-1-random.IntN(min(len(tokens), 3))]
			require.Equal(t, !*token.revoked && now.Sub(token.issued) < time.Hour, s.isValid(token.AccessToken, oauth.REST), "step %d", step)

			outcome := "refreshed"
			switch {
			case *token.revoked:
				outcome = "ended"
			case now.Sub(token.issued) >= 90*24*time.Hour:
				outcome = "expired"
			case token.used.IsZero():
				token.used = now
			case now.Sub(token.used) > time.Minute:
				outcome = "replayed"
				*token.revoked = true
			default:
				outcome = "in grace"
			}
			outcomes[outcome]++
			if result := s.client.refresh(token.RefreshToken); outcome == "refreshed" || outcome == "in grace" {
				require.Equal(t, http.StatusOK, result.Status, "step %d", step)
				tokens = append(tokens, &issuedToken{response: result, issued: now, revoked: token.revoked})
			} else {
				require.Equal(t, "invalid_grant", result.Error, "step %d", step)
			}
		}
		assert.Len(t, outcomes, 5, "the run must reach every outcome")
	})
}

func TestRevoke_RevokesOnlyTheGrantOfTheToken(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		laptop := s.client.connect()
		desktop := s.client.connect()
		phone := s.client.connect()

		// A rotated refresh token still identifies its grant.
		rotated := s.client.refresh(desktop.RefreshToken)
		time.Sleep(2 * time.Minute)

		other := s.registerClient("")
		assert.Equal(t, "unauthorized_client", other.revoke(phone.AccessToken).Error)
		assert.Equal(t, "invalid_grant", other.refresh(phone.RefreshToken).Error)
		for _, token := range []string{laptop.AccessToken, desktop.RefreshToken, "unknown"} {
			assert.Equal(t, http.StatusOK, s.client.revoke(token).Status)
		}
		for _, revoked := range []response{laptop, rotated} {
			assert.False(t, s.isValid(revoked.AccessToken, oauth.REST))
			assert.Equal(t, "invalid_grant", s.client.refresh(revoked.RefreshToken).Error)
		}
		assert.True(t, s.isValid(phone.AccessToken, oauth.REST))
	})
}

func TestTokenEndpoint_ReturnsSpecificErrorCodes(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		assert.Equal(t, "unsupported_grant_type", s.client.refresh("x", params{"grant_type": "password"}).Error)
		assert.Equal(t, "invalid_request", s.client.refresh("x", params{"grant_type": ""}).Error)
		assert.Equal(t, "invalid_request", s.client.refresh(strings.Repeat("x", 17<<10)).Error)
		assert.Equal(t, "invalid_request", s.client.revoke("").Error)
		assert.Equal(t, "invalid_request", s.serve(newPostRequest(oauth.TokenPath, "application/json", `{"grant_type": "refresh_token"}`)).Error)
		for _, id := range []string{"", "unknown", "\x00", "\xff"} {
			assert.Equal(t, "invalid_client", s.client.refresh("x", params{"client_id": id}).Error)
		}
	})
}

func TestRefresh_FailsWhenConnectionHasNoScopes(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		tokens := s.client.connect()
		s.scopes = nil
		assert.Equal(t, "invalid_grant", s.client.refresh(tokens.RefreshToken).Error)
	})
}

func TestRevokeNarrowerGrants_RetainsGrantsThatRequestedTheScopes(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		s.scopes = api.Scopes{api.AccountsRead}
		narrow := s.client.connect(params{"scope": "accounts:read"})
		wide := s.client.connect(params{"scope": "accounts:read goals:write"})
		offered, err := s.ListOfferedScopes(t.Context(), connectionID, "unknown")
		require.NoError(t, err)
		assert.Equal(t, map[string]api.Scopes{connectionID: {api.AccountsRead}}, offered)

		require.NoError(t, s.RevokeNarrowerGrants(t.Context(), connectionID, api.Scopes{api.AccountsRead, api.GoalsRead}))
		assert.False(t, s.isValid(narrow.AccessToken, oauth.REST))
		assert.True(t, s.isValid(wide.AccessToken, oauth.REST))
	})
}
