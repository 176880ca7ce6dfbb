// Package oauth is the OAuth 2.1 authorization server: discovery, client
// registration, the code flow with PKCE, refresh and revocation.
//
// It has no model of users or permissions. The consent page creates a connection from a Request, and a
// token only references that connection. All state is in the database, so any replica can serve any step.
package oauth

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/ory/fosite"
	"github.com/ory/fosite/compose"
	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

// The endpoints. AuthorizePath is served by the consent page, through ParseRequest.
const (
	AuthorizePath = "/oauth/authorize"
	TokenPath     = "/oauth/token" //nolint:gosec // a path, not a token
	RegisterPath  = "/oauth/register"
	RevokePath    = "/oauth/revoke"
)

const (
	codeLifetime    = 5 * time.Minute
	accessLifetime  = time.Hour
	refreshLifetime = 90 * 24 * time.Hour // restarts with each refresh

	// refreshGracePeriod is how long a refresh token remains valid after its first use, because the
	// processes of one client share it and may refresh concurrently.
	refreshGracePeriod = time.Minute

	// MaxBodyBytes limits the size of a request body and of a metadata document.
	MaxBodyBytes = 16 << 10
)

// Database provides the server's storage and clock.
type Database interface {
	Query(ctx context.Context) *gorm.DB
	Write(ctx context.Context, fn func(tx *gorm.DB) error) error
	Now() time.Time
}

// Config contains the dependencies of a Server.
type Config struct {
	// BaseURL is the public URL, without a path. It is also the issuer.
	BaseURL *url.URL
	DB      Database
	// MetadataClient fetches client metadata documents. Their URLs are untrusted, so it must have a
	// timeout and reject non-public hosts.
	MetadataClient *http.Client
	// ConnectionScopes returns the current scopes of connectionID, or none if it is revoked or expired.
	ConnectionScopes func(ctx context.Context, connectionID string) (api.Scopes, error)
}

// Server is the authorization server.
type Server struct {
	config   Config
	issuer   string
	store    *store
	provider fosite.OAuth2Provider
}

// New returns a Server for config.
func New(config Config) *Server {
	s := &Server{config: config, issuer: config.BaseURL.String(), store: &store{db: config.DB}}
	s.provider = compose.Compose(&fosite.Config{
		AccessTokenLifespan:          accessLifetime,
		EnforcePKCE:                  true,
		RefreshTokenScopes:           []string{}, // nil would require offline_access
		ClientAuthenticationStrategy: s.authenticateClient,
		// If these two fields are nil, fosite assigns them on first use without a lock.
		ScopeStrategy:            fosite.ExactScopeStrategy,
		AudienceMatchingStrategy: fosite.ExactAudienceMatchingStrategy,
	}, s.store, tokenStrategy{},
		compose.OAuth2AuthorizeExplicitFactory,
		compose.OAuth2PKCEFactory, // reads the code that the preceding handler creates
		compose.OAuth2RefreshTokenGrantFactory,
		compose.OAuth2TokenRevocationFactory,
	)
	return s
}

// Route is one endpoint that clients call directly.
type Route struct {
	Method, Path string
	Handler      http.Handler
}

// Routes returns every endpoint except AuthorizePath.
func (s *Server) Routes() []Route {
	post := func(path string, handler http.HandlerFunc) Route {
		return Route{http.MethodPost, path, http.MaxBytesHandler(handler, MaxBodyBytes)}
	}
	return []Route{
		{http.MethodGet, serverMetadataPath, http.HandlerFunc(s.serveMetadata)},
		{http.MethodGet, resourceMetadataPath, s.newResourceMetadataHandler(MCP)},
		{http.MethodGet, resourceMetadataPath + string(MCP), s.newResourceMetadataHandler(MCP)},
		{http.MethodGet, resourceMetadataPath + string(MCP) + "/", s.newResourceMetadataHandler(MCP)},
		{http.MethodGet, resourceMetadataPath + string(REST), s.newResourceMetadataHandler(REST)},
		post(RegisterPath, s.serveRegister),
		post(TokenPath, s.serveToken),
		post(RevokePath, s.serveRevoke),
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has disconnected
}
