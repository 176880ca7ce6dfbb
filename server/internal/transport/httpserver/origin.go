package httpserver

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/baseurl"
)

// assistantOrigins are the origins of hosted assistants, which their desktop apps also send.
var assistantOrigins = []string{"https://claude.ai", "https://claude.com", "https://chatgpt.com", "https://chat.openai.com"}

var exposedHeaders = strings.Join([]string{
	"WWW-Authenticate", "Retry-After", api.HeaderReplayed, api.HeaderRequestID, api.HeaderTools,
}, ", ")

// OriginPolicy checks the Host and Origin headers and sets CORS headers. Paths that are neither public nor
// API paths, such as the dashboard's, receive no CORS headers.
type OriginPolicy struct {
	base           *url.URL
	publicPaths    []string
	allowedOrigins []string
}

// NewOriginPolicy returns a policy that allows any origin to call publicPaths. It allows /mcp and /v1 to
// be called from base, loopback origins, the hosted assistants, and allowedOrigins (FF_ALLOWED_ORIGINS).
func NewOriginPolicy(base *url.URL, publicPaths, allowedOrigins []string) (*OriginPolicy, error) {
	p := &OriginPolicy{base: base, publicPaths: publicPaths, allowedOrigins: append([]string{base.String()}, assistantOrigins...)}
	for _, entry := range allowedOrigins {
		u, err := url.Parse(strings.TrimSuffix(strings.ToLower(entry), "/"))
		if err != nil || u.Host == "" || u.String() != u.Scheme+"://"+u.Host || strings.Contains(entry, "*") {
			return nil, fmt.Errorf("FF_ALLOWED_ORIGINS: %q is not an origin such as https://chat.example.com", entry)
		}
		p.allowedOrigins = append(p.allowedOrigins, u.String())
	}
	return p, nil
}

// Wrap returns a handler that applies the policy before next.
func (p *OriginPolicy) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		origin := r.Header.Get("Origin")
		switch {
		case !p.allowsHost(r.Host) && path != "/healthz" && path != "/livez":
			http.Error(w, "This server answers at "+p.base.String()+". To reach it by another name, set FF_BASE_URL.", http.StatusForbidden)
			return
		case slices.Contains(p.publicPaths, path):
			origin = "*"
		case origin == "" || !isAPIPath(path):
			next.ServeHTTP(w, r)
			return
		case !p.allowsOrigin(origin):
			http.Error(w, "Pages from this origin may not call the server. The operator can list it in FF_ALLOWED_ORIGINS.", http.StatusForbidden)
			return
		}

		// Access-Control-Allow-Credentials is never set, so a page must send its own token.
		header := w.Header()
		header.Add("Vary", "Origin")
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", exposedHeaders)
		if r.Method != http.MethodOptions {
			next.ServeHTTP(w, r)
			return
		}
		// Allow all requested headers: each MCP revision adds some, and none grants access.
		header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		header.Set("Access-Control-Allow-Methods", "GET, POST, PATCH, DELETE")
		header.Set("Access-Control-Max-Age", "7200")
		w.WriteHeader(http.StatusNoContent)
	})
}

// allowsHost protects a loopback server from DNS rebinding. A public server accepts any host, because
// proxies rewrite the Host header.
func (p *OriginPolicy) allowsHost(host string) bool {
	return !baseurl.IsLoopback(p.base.Hostname()) || baseurl.IsLoopback((&url.URL{Host: host}).Hostname())
}

func (p *OriginPolicy) allowsOrigin(origin string) bool {
	u, err := url.Parse(origin)
	return slices.Contains(p.allowedOrigins, origin) || err == nil && baseurl.IsLoopback(u.Hostname())
}

func isAPIPath(path string) bool {
	return strings.HasPrefix(path+"/", "/mcp/") || strings.HasPrefix(path+"/", "/v1/")
}
