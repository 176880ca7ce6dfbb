package apptest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
)

// The PKCE example of RFC 7636, appendix B.
const (
	codeVerifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	codeChallenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

// Params overrides the parameters of an OAuth request. An empty value omits the parameter.
type Params map[string]string

func (p Params) merge(changes []Params) url.Values {
	for _, change := range changes {
		maps.Copy(p, change)
	}
	values := url.Values{}
	for name, value := range p {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// OAuthResponse is a response of the authorization server.
type OAuthResponse struct {
	Response
	Error        string `json:"error"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

// PostOAuth posts body to the authorization server's endpoint at path.
func (s *Server) PostOAuth(path, contentType, body string) OAuthResponse {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, s.URL+path, strings.NewReader(body))
	require.NoError(s.T, err)
	request.Header.Set("Content-Type", contentType)
	response := OAuthResponse{Response: (&Client{Server: s}).Do(request)}
	require.NoError(s.T, json.Unmarshal(response.Body, &response), "%s", response.Body)
	return response
}

// OAuthApp is an OAuth client. Nothing listens at its redirect URI, because a pagetest.Visitor does not follow that redirect.
type OAuthApp struct {
	Server       *Server
	ID, Redirect string
}

// RegisterApp registers a client with the URI redirect, or with a loopback URI if redirect is empty.
func (s *Server) RegisterApp(redirect string) OAuthApp {
	s.T.Helper()
	redirect = cmp.Or(redirect, "http://127.0.0.1:33418/callback")
	response := s.PostOAuth(oauth.RegisterPath, "application/json", `{"client_name": "Test app", "redirect_uris": ["`+redirect+`"]}`)
	require.Equal(s.T, http.StatusCreated, response.Status, "%s", response.Body)
	return OAuthApp{Server: s, ID: response.ClientID, Redirect: redirect}
}

// BuildAuthorizeURL returns the URL of the consent page, requesting a token for /v1.
func (a OAuthApp) BuildAuthorizeURL(changes ...Params) string {
	return oauth.AuthorizePath + "?" + Params{
		"response_type": "code", "client_id": a.ID, "redirect_uri": a.Redirect, "state": "some state",
		"code_challenge": codeChallenge, "code_challenge_method": "S256", "resource": a.Server.Config.BaseURL + string(oauth.REST),
	}.merge(changes).Encode()
}

// ParseCallback returns the query parameters of a page's redirect to the client.
func (a OAuthApp) ParseCallback(response *pagetest.Page) url.Values {
	t := a.Server.T
	t.Helper()
	require.Equal(t, http.StatusSeeOther, response.Status, response.Text())
	location, err := url.Parse(response.Header.Get("Location"))
	require.NoError(t, err)
	return location.Query()
}

// Redeem exchanges an authorization code for tokens.
func (a OAuthApp) Redeem(code string, changes ...Params) OAuthResponse {
	a.Server.T.Helper()
	return a.post(oauth.TokenPath, Params{"grant_type": "authorization_code", "code": code, "code_verifier": codeVerifier, "redirect_uri": a.Redirect}, changes)
}

// Refresh exchanges a refresh token for new tokens.
func (a OAuthApp) Refresh(token string, changes ...Params) OAuthResponse {
	a.Server.T.Helper()
	return a.post(oauth.TokenPath, Params{"grant_type": "refresh_token", "refresh_token": token}, changes)
}

// Revoke posts token to the revocation endpoint.
func (a OAuthApp) Revoke(token string) OAuthResponse {
	a.Server.T.Helper()
	return a.post(oauth.RevokePath, Params{"token": token}, nil)
}

func (a OAuthApp) post(path string, params Params, changes []Params) OAuthResponse {
	a.Server.T.Helper()
	params["client_id"] = a.ID
	return a.Server.PostOAuth(path, "application/x-www-form-urlencoded", params.merge(changes).Encode())
}

// OpenConsentPage opens link in a new browser, signs in and returns the consent page.
func (u *User) OpenConsentPage(link string) *pagetest.Page {
	u.Server.T.Helper()
	return pagetest.New(u.Server.T, u.Server.URL).Get(link).OK().Press("Sign in", pagetest.Fields{"email": u.Email, "password": u.Password})
}

// Connect approves the consent form with its defaults, and redeems the code.
func (u *User) Connect(app OAuthApp, changes ...Params) OAuthResponse {
	u.Server.T.Helper()
	response := app.Redeem(app.ParseCallback(u.OpenConsentPage(app.BuildAuthorizeURL(changes...)).OK().Press("Approve")).Get("code"))
	require.Equal(u.Server.T, http.StatusOK, response.Status, "%s", response.Body)
	return response
}

// NewOAuthClient is NewKeyClient for a connection created through the OAuth flow. Its token is valid at /v1 for an hour.
func (u *User) NewOAuthClient(options ...func(*connection.Policy)) *Client {
	t := u.Server.T
	t.Helper()
	app := u.Server.RegisterApp("")
	client := &Client{Server: u.Server, Token: u.Connect(app).AccessToken}
	var err error
	client.Connection, err = u.Server.Connections.GetForClient(t.Context(), u.ID, app.ID)
	require.NoError(t, err)
	client.Connection.Policy = connection.NewFullAccessPolicy(connection.MaxRateLimit)
	client.UpdatePolicy(options...)
	return client
}
