package oauth_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json/v2"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	_ "modernc.org/sqlite"

	"github.com/finfence/finfence/migrations"
	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/shared/api"
)

const (
	baseURL        = "http://localhost:8403"
	metadataOrigin = "https://app.example.com"
	connectionID   = "connection-1"
	formType       = "application/x-www-form-urlencoded"

	// The PKCE example of RFC 7636, appendix B.
	codeVerifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	codeChallenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

// testDatabase implements oauth.Database.
type testDatabase struct{ *gorm.DB }

func (db testDatabase) Query(ctx context.Context) *gorm.DB { return db.WithContext(ctx) }
func (db testDatabase) Now() time.Time                     { return db.NowFunc() }
func (db testDatabase) Write(ctx context.Context, fn func(*gorm.DB) error) error {
	return db.WithContext(ctx).Transaction(fn)
}

// openDatabase returns a migrated SQLite database that contains one user and one connection.
func openDatabase(t *testing.T) testDatabase {
	t.Helper()
	pool, err := sql.Open("sqlite", "file:"+filepath.Join(t.TempDir(), "test.db")+
		"?_pragma=foreign_keys(on)&_pragma=synchronous(off)&_time_integer_format=unix_micro&_inttotime=true")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	list, err := migrations.For("sqlite")
	require.NoError(t, err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, pool, nil, goose.WithGoMigrations(list...), goose.WithDisableGlobalRegistry(true))
	require.NoError(t, err)
	_, err = provider.Up(t.Context())
	require.NoError(t, err)
	_, err = pool.ExecContext(t.Context(), `
		INSERT INTO users (id, email, password_hash, time_zone, currency, may_connect, is_demo, created_at)
		VALUES ('user-1', 'user@example.com', '', 'UTC', 'USD', TRUE, FALSE, 0);
		INSERT INTO connections (id, user_id, name, client_id, key_hint, fence, created_at, changed_at)
		VALUES ('`+connectionID+`', 'user-1', 'Test', 'client', '', '{}', 0, 0)`)
	require.NoError(t, err)
	db, err := gorm.Open(sqlite.New(sqlite.Config{Conn: pool}), &gorm.Config{Logger: logger.Discard})
	require.NoError(t, err)
	return testDatabase{db}
}

// testServer is an authorization server on its own router, with one registered client.
type testServer struct {
	*oauth.Server
	t      *testing.T
	db     testDatabase
	router *http.ServeMux
	client testClient
	// scopes are the current scopes of the connection.
	scopes api.Scopes
	// documents maps a path at metadataOrigin to a metadata document, in which SELF is replaced by the
	// document's URL, or to the path that it redirects to.
	documents  map[string]string
	fetchCount int
}

// runWithServer runs test in a synctest bubble, where time.Sleep advances the server's clock.
func runWithServer(t *testing.T, test func(t *testing.T, s *testServer)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		base, err := url.Parse(baseURL)
		require.NoError(t, err)
		s := &testServer{t: t, db: openDatabase(t), router: http.NewServeMux(), scopes: api.LedgerReads}
		s.Server = oauth.New(oauth.Config{
			BaseURL: base, DB: s.db, MetadataClient: &http.Client{Transport: s},
			ConnectionScopes: func(context.Context, string) (api.Scopes, error) { return s.scopes, nil },
		})
		for _, route := range s.Routes() {
			s.router.Handle(route.Method+" "+route.Path, route.Handler)
		}
		s.client = s.registerClient("")
		test(t, s)
	})
}

// RoundTrip serves s.documents without using the network.
func (s *testServer) RoundTrip(r *http.Request) (*http.Response, error) {
	s.fetchCount++
	w := httptest.NewRecorder()
	switch document, ok := s.documents[r.URL.Path]; {
	case !ok:
		http.NotFound(w, r)
	case strings.HasPrefix(document, "/"):
		http.Redirect(w, r, document, http.StatusFound)
	default:
		w.Header().Set("Cache-Control", "public, max-age=3600")
		_, _ = fmt.Fprint(w, strings.ReplaceAll(document, "SELF", metadataOrigin+r.URL.Path))
	}
	return w.Result(), nil
}

// response is a decoded response of any endpoint.
type response struct {
	Status       int    `json:"-"`
	Body         []byte `json:"-"`
	Error        string `json:"error"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

func (s *testServer) serve(r *http.Request) response {
	s.t.Helper()
	w := httptest.NewRecorder()
	s.router.ServeHTTP(w, r)
	result := response{Status: w.Code, Body: w.Body.Bytes()}
	require.NoError(s.t, json.Unmarshal(result.Body, &result), "%s", result.Body)
	return result
}

func newPostRequest(path, contentType, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, baseURL+path, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	return r
}

func (s *testServer) register(metadata string) response {
	s.t.Helper()
	return s.serve(newPostRequest(oauth.RegisterPath, "application/json", metadata))
}

// registerClient registers a client with redirectURI, or with a loopback URI if it is empty.
func (s *testServer) registerClient(redirectURI string) testClient {
	s.t.Helper()
	redirectURI = cmp.Or(redirectURI, "http://127.0.0.1:33418/callback")
	registration := s.register(`{"redirect_uris": ["` + redirectURI + `"]}`)
	require.Equal(s.t, http.StatusCreated, registration.Status)
	return testClient{s, registration.ClientID, redirectURI}
}

func (s *testServer) isValid(accessToken string, resource oauth.Resource) bool {
	s.t.Helper()
	id, err := s.VerifyAccessToken(s.t.Context(), accessToken, resource)
	require.NoError(s.t, err)
	return id == connectionID
}

func (s *testServer) countRows(table string) (count int64) {
	s.t.Helper()
	require.NoError(s.t, s.db.Table(table).Count(&count).Error)
	return count
}

func (s *testServer) parseQuery(query string) (*oauth.Request, error) {
	return s.ParseRequest(httptest.NewRequest(http.MethodGet, baseURL+oauth.AuthorizePath+"?"+query, nil))
}

// requireRejected returns the error of an authorization request that must be invalid.
func (s *testServer) requireRejected(query string) (rejection *oauth.AuthorizeError) {
	s.t.Helper()
	_, err := s.parseQuery(query)
	require.ErrorAs(s.t, err, &rejection, query)
	return rejection
}

func decodeObject(t *testing.T, body []byte) (members map[string]any) {
	t.Helper()
	require.NoError(t, json.Unmarshal(body, &members), "%s", body)
	return members
}

// params are request parameters. An empty value omits the parameter.
type params map[string]string

func (p params) encode(overrides []params) string {
	for _, override := range overrides {
		maps.Copy(p, override)
	}
	values := url.Values{}
	for name, value := range p {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values.Encode()
}

type testClient struct {
	server          *testServer
	id, redirectURI string
}

// buildQuery returns the query of an authorization request for the REST resource.
func (c testClient) buildQuery(overrides ...params) string {
	return params{
		"response_type": "code", "client_id": c.id, "redirect_uri": c.redirectURI, "state": "some state",
		"code_challenge": codeChallenge, "code_challenge_method": "S256", "resource": baseURL + "/v1",
	}.encode(overrides)
}

// authorize approves an authorization request, as the consent page does, and returns the redirect URL.
func (c testClient) authorize(overrides ...params) *url.URL {
	s := c.server
	s.t.Helper()
	request, err := s.parseQuery(c.buildQuery(overrides...))
	require.NoError(s.t, err)
	location, err := s.Approve(s.t.Context(), request, connectionID, s.scopes)
	require.NoError(s.t, err)
	return location
}

func (c testClient) getCode(overrides ...params) string {
	return c.authorize(overrides...).Query().Get("code")
}

// connect completes the authorization code flow and returns the tokens.
func (c testClient) connect(overrides ...params) response {
	tokens := c.redeem(c.getCode(overrides...))
	require.Equal(c.server.t, http.StatusOK, tokens.Status, "%s", tokens.Body)
	return tokens
}

func (c testClient) redeem(code string, overrides ...params) response {
	return c.post(oauth.TokenPath, params{"grant_type": "authorization_code", "code": code, "code_verifier": codeVerifier, "redirect_uri": c.redirectURI}, overrides)
}

func (c testClient) refresh(token string, overrides ...params) response {
	return c.post(oauth.TokenPath, params{"grant_type": "refresh_token", "refresh_token": token}, overrides)
}

func (c testClient) revoke(token string) response {
	return c.post(oauth.RevokePath, params{"token": token}, nil)
}

func (c testClient) post(path string, form params, overrides []params) response {
	form["client_id"] = c.id
	return c.server.serve(newPostRequest(path, formType, form.encode(overrides)))
}
