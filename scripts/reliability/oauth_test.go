//go:build reliability

package reliability

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
)

// The PKCE example of RFC 7636, appendix B.
const (
	codeVerifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	codeChallenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

// grant is a registered OAuth client and its tokens.
type grant struct {
	ClientID     string `json:"client_id"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
}

// connect registers a client, approves it in a browser that is signed in, and redeems the code.
func connect(t *testing.T, base string, browser *harness.Browser) grant {
	callback := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer callback.Close()
	anonymous := newClient(t, base, "")
	app, err := decode[grant](anonymous.post("/oauth/register", "application/json", strings.NewReader(`{"redirect_uris": ["`+callback.URL+`"]}`)))
	require.NoError(t, err)
	browser.Open(base + "/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {app.ClientID}, "redirect_uri": {callback.URL}, "resource": {base + "/v1"},
		"code_challenge": {codeChallenge}, "code_challenge_method": {"S256"},
	}.Encode())
	browser.Press("Approve", nil)
	granted, err := decode[grant](app.post(anonymous, "/oauth/token", url.Values{
		"grant_type": {"authorization_code"}, "code": {browser.Page.URL.Query().Get("code")}, "code_verifier": {codeVerifier}, "redirect_uri": {callback.URL},
	}))
	require.NoError(t, err)
	granted.ClientID = app.ClientID
	return granted
}

// post sends form to path, and retries after a server error, as OAuth permits.
func (g grant) post(anonymous client, path string, form url.Values) httpResult {
	form.Set("client_id", g.ClientID)
	return anonymous.retryWhile(
		func() httpResult {
			return anonymous.post(path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
		},
		func(r httpResult) bool { return r.isOutage() || r.status == http.StatusInternalServerError })
}

func (g grant) refresh(anonymous client) (grant, error) {
	next, err := decode[grant](g.post(anonymous, "/oauth/token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}}))
	next.ClientID = g.ClientID
	return next, err
}
