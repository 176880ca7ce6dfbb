package oauth_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
)

func TestParseRequest_ReportsInvalidParametersToTheClient(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		for _, c := range []struct {
			query, expected string
		}{
			{s.client.buildQuery(params{"code_challenge": ""}), "invalid_request"},
			{s.client.buildQuery(params{"code_challenge": "x"}), "invalid_request"},
			{s.client.buildQuery(params{"code_challenge_method": "plain"}), "invalid_request"},
			{s.client.buildQuery(params{"code_challenge_method": ""}), "invalid_request"},
			{s.client.buildQuery(params{"response_mode": "fragment"}), "invalid_request"},
			{s.client.buildQuery() + "&scope=a&scope=b", "invalid_request"},
			{s.client.buildQuery(params{"response_type": "token"}), "unsupported_response_type"},
			{s.client.buildQuery(params{"resource": "https://example.com/mcp"}), "invalid_target"},
			{s.client.buildQuery(params{"resource": "http://localhost:1/mcp"}), "invalid_target"},
			{s.client.buildQuery(params{"resource": baseURL + "/mcp/other"}), "invalid_target"},
			{s.client.buildQuery() + "&resource=" + url.QueryEscape(baseURL+"/mcp"), "invalid_target"},
		} {
			callback := s.requireRejected(c.query).Location.Query()
			assert.Subset(t, callback, url.Values{"error": {c.expected}, "state": {"some state"}, "iss": {baseURL}}, c.query)
			assert.NotContains(t, callback, "code")
		}
	})
}

func TestApprove_OmitsStateIfRequestHasNone(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		callback := s.client.authorize(params{"state": "", "redirect_uri": ""}).Query()
		assert.NotContains(t, callback, "state")
		assert.Equal(t, http.StatusOK, s.client.redeem(callback.Get("code"), params{"redirect_uri": ""}).Status)
	})
}

func TestApprove_RejectsScopesThatWereNotRequested(t *testing.T) {
	runWithServer(t, func(t *testing.T, s *testServer) {
		request, err := s.parseQuery(s.client.buildQuery(params{"scope": "goals:write offline_access"}))
		require.NoError(t, err)
		assert.Equal(t, api.Scopes{api.GoalsRead, api.GoalsWrite}, request.Offered)
		_, err = s.Approve(t.Context(), request, connectionID, api.Scopes{api.GoalsRead, api.AccountsRead})
		require.ErrorContains(t, err, "exceeds the request")
		assert.Zero(t, s.countRows("oauth_grants"))
	})
}
