//go:build clients

package agents_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/httpserver"
	"github.com/finfence/finfence/server/internal/transport/httpserver/listentest"
)

// startNginx runs nginx with the server block of docs/https.md, and returns its listen address.
func startNginx(t *testing.T, dir, upstream string) string {
	manual, err := os.ReadFile(harness.Path(t, "docs", "https.md"))
	require.NoError(t, err)
	_, block, _ := strings.Cut(string(manual), "```nginx")
	block, _, _ = strings.Cut(block, "```")
	address := harness.FreeAddress(t)
	block = strings.NewReplacer("443", address, "/etc/ssl/finfence", dir, "127.0.0.1:8403", upstream).Replace(block)
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		block += kind + "_temp_path " + dir + ";\n"
	}
	config := filepath.Join(dir, "nginx.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"daemon off; master_process off; pid %s/pid; events {} http { access_log off; %s }", dir, block), 0o600))
	listentest.Run(t, address, "nginx", "-e", "stderr", "-c", config)
	return address
}

func TestClientsOAuth_WorksBehindNginxWithTLS(t *testing.T) {
	const public = "https://money.example.com"
	s := apptest.Start(t, apptest.Env{"FF_BASE_URL": public, "FF_TRUSTED_PROXIES": "127.0.0.1"})
	settings, err := httpserver.ReadSettings(s.Config.Getenv)
	require.NoError(t, err)
	server, err := httpserver.New(settings, s.BaseURL, "", s.Handler, slog.Default())
	require.NoError(t, err)
	upstream, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = server.Serve(t.Context(), upstream) }()

	// From here on every request goes to nginx, from an address other than nginx's own.
	dir := t.TempDir()
	transport := listentest.NewCertificate(t, dir, "money.example.com").Client.Transport.(*http.Transport)
	proxy := startNginx(t, dir, upstream.Addr().String())
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).DialContext(ctx, network, proxy)
	}
	direct := http.DefaultTransport
	t.Cleanup(func() { http.DefaultTransport = direct })
	http.DefaultTransport = transport
	s.URL = public

	w := fixture{Server: s, user: s.NewUser(), app: s.RegisterApp(claudeCallback)}
	w.user.CreateAccount("Household checking", ledger.Checking)
	rejected := w.send(http.MethodPost, "/mcp", "{}", "User-Agent", "Claude-User")
	assert.Contains(t, rejected.Header.Get("Server"), "nginx")
	assert.Contains(t, rejected.Header.Get("WWW-Authenticate"), public+"/.well-known/oauth-protected-resource/mcp")
	assert.NotEmpty(t, rejected.Header.Get("Strict-Transport-Security"))

	tokens := w.user.Connect(w.app, params{"resource": public + "/mcp"})
	response := w.callMCP(w.app.Refresh(tokens.RefreshToken).AccessToken, "tools/call", `{"name": "list_accounts"}`)
	assert.Contains(t, string(response.Body), "Household checking")

	w.send(http.MethodPost, "/oauth/register", `{"redirect_uris": ["`+claudeCallback+`"]}`, "X-Forwarded-For", "192.0.2.1")
	var counted []string
	require.NoError(t, s.DB.Query(t.Context()).Raw("SELECT address || ' ' || attempts FROM oauth_throttles WHERE address NOT LIKE 'grant %'").Scan(&counted).Error)
	assert.Equal(t, []string{"127.0.0.2 2"}, counted)
}
