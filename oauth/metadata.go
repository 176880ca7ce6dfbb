package oauth

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/finfence/finfence/shared/api"
)

const (
	serverMetadataPath   = "/.well-known/oauth-authorization-server"
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
)

// Resource is the path of a protected resource, which is a token's audience. A token for one resource is
// rejected at the other.
type Resource string

// The protected resources.
const (
	MCP  Resource = "/mcp"
	REST Resource = "/v1"
)

var (
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
	authMethods   = []string{authNone, authPost, authBasic}
)

// serveMetadata responds with the authorization server metadata (RFC 8414).
func (s *Server) serveMetadata(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                 s.issuer,
		"authorization_endpoint": s.issuer + AuthorizePath,
		"token_endpoint":         s.issuer + TokenPath,
		"registration_endpoint":  s.issuer + RegisterPath,
		"revocation_endpoint":    s.issuer + RevokePath,

		"scopes_supported":                               api.AllScopes,
		"response_types_supported":                       responseTypes,
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          authMethods,
		"revocation_endpoint_auth_methods_supported":     authMethods,
		"client_id_metadata_document_supported":          true,
		"authorization_response_iss_parameter_supported": true,
	})
}

// newResourceMetadataHandler returns the handler for the metadata of resource (RFC 9728). It lists every
// scope, because hosted clients request the listed scopes and cannot request more later.
func (s *Server) newResourceMetadataHandler(resource Resource) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, http.StatusOK, map[string]any{
			"resource":                 s.getRequestOrigin(r) + string(resource),
			"resource_name":            "Finfence",
			"authorization_servers":    []string{s.issuer},
			"scopes_supported":         api.AllScopes,
			"bearer_methods_supported": []string{"header"},
		})
	}
}

// BuildChallenge returns the WWW-Authenticate header for a 401 response to r from resource.
func (s *Server) BuildChallenge(r *http.Request, resource Resource) string {
	errorParameter := ""
	if r.Header.Get("Authorization") != "" {
		errorParameter = `error="invalid_token", `
	}
	return fmt.Sprintf("Bearer %sresource_metadata=%q, scope=%q",
		errorParameter, s.getRequestOrigin(r)+resourceMetadataPath+string(resource), api.AllScopes.String())
}

// getRequestOrigin returns the server's origin, using the loopback host name in r if it has one. Clients
// require the advertised resource to equal their configured URL, and users enter 127.0.0.1 for localhost.
func (s *Server) getRequestOrigin(r *http.Request) string {
	requestOrigin := &url.URL{Scheme: s.config.BaseURL.Scheme, Host: r.Host}
	if isLoopback(requestOrigin) && s.isOwnOrigin(requestOrigin) {
		return requestOrigin.String()
	}
	return s.issuer
}

func (s *Server) isOwnOrigin(u *url.URL) bool {
	base := s.config.BaseURL
	sameHost := strings.EqualFold(u.Hostname(), base.Hostname()) || isLoopback(u) && isLoopback(base)
	return sameHost && u.Scheme == base.Scheme && getEffectivePort(u) == getEffectivePort(base)
}

func getEffectivePort(u *url.URL) string {
	switch {
	case u.Port() != "":
		return u.Port()
	case u.Scheme == "https":
		return "443"
	}
	return "80"
}

// parseResource parses the resource indicators in values (RFC 8707), which must all identify the same
// resource. It returns fallback if there are none.
func (s *Server) parseResource(values []string, fallback Resource) (Resource, error) {
	var chosen Resource
	for _, value := range values {
		if value == "" {
			continue
		}
		resource := s.matchResource(value)
		if resource == "" || chosen != "" && chosen != resource {
			return "", newBadRequestError("invalid_target", fmt.Sprintf("The resource must be either %s%s or %[1]s%[3]s.", s.issuer, MCP, REST))
		}
		chosen = resource
	}
	return cmp.Or(chosen, fallback), nil
}

// matchResource returns the resource that rawURL identifies, or "" if it identifies none.
func (s *Server) matchResource(rawURL string) Resource {
	u, err := url.Parse(rawURL)
	if err != nil || !s.isOwnOrigin(u) || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return ""
	}
	switch path := Resource(strings.TrimSuffix(u.Path, "/")); path {
	case MCP, REST:
		return path
	case "":
		return MCP
	}
	return ""
}
