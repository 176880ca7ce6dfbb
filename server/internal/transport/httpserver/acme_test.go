//go:build clients

package httpserver_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/server/internal/transport/httpserver/listentest"
)

// Pebble is Let's Encrypt's test certificate authority. Its DNS server resolves every name to 127.0.0.1.
func TestClientsACME_ObtainsCertificateFromPebble(t *testing.T) {
	dir := t.TempDir()
	own := listentest.NewCertificate(t, dir, "localhost")
	t.Setenv("SSL_CERT_FILE", own.CertFile)
	t.Setenv("PEBBLE_VA_NOSLEEP", "1")
	t.Setenv("PEBBLE_WFE_NONCEREJECT", "0")

	dns := harness.FreeAddress(t)
	authority := harness.FreeAddress(t)
	management := harness.FreeAddress(t)
	address := startServer(t, env{"FF_ACME": "https://" + authority + "/dir"}, dir)
	_, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	config := filepath.Join(dir, "pebble.json")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		`{"pebble": {"listenAddress": %q, "managementListenAddress": %q, "certificate": %q, "privateKey": %q, "tlsPort": %s}}`,
		authority, management, own.CertFile, own.KeyFile, port), 0o600))
	listentest.Run(t, dns, "pebble-challtestsrv", "-dns01", dns, "-management", harness.FreeAddress(t),
		"-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6=")
	listentest.Run(t, authority, "pebble", "-config", config, "-dnsserver", dns)

	response, err := own.Client.Get("https://" + management + "/roots/0")
	require.NoError(t, err)
	defer response.Body.Close()
	root, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(root))

	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: publicName}, DisableKeepAlives: true,
	}}
	_, err = getHeaders(client, "https://"+address)
	require.NoError(t, err)
	require.FileExists(t, filepath.Join(dir, "acme", publicName))
}
