package httpserver_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/transport/httpserver"
	"github.com/finfence/finfence/server/internal/transport/httpserver/listentest"
)

const publicName = "money.example.com"

type env map[string]string

func newServer(settings env, base, dataDir string, handler http.HandlerFunc) (*httpserver.Server, error) {
	parsed, err := httpserver.ReadSettings(func(name string) string { return settings[name] })
	if err != nil {
		return nil, err
	}
	baseURL, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	return httpserver.New(parsed, baseURL, dataDir, handler, slog.Default())
}

// startServer serves a handler that returns the client's IP address in a header, and returns the listen
// address.
func startServer(t *testing.T, settings env, dataDir string) string {
	t.Helper()
	server, err := newServer(settings, "https://"+publicName, dataDir, func(w http.ResponseWriter, r *http.Request) {
		host, _, _ := net.SplitHostPort(r.RemoteAddr)
		w.Header().Set("Client-IP", host)
	})
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	return listener.Addr().String()
}

func getHeaders(client *http.Client, address string, forwardedFor ...string) (http.Header, error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header["X-Forwarded-For"] = forwardedFor
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	return response.Header, response.Body.Close()
}

func TestNew_RejectsInvalidSettings(t *testing.T) {
	https := "https://" + publicName
	for _, c := range []struct {
		settings       env
		base, expected string
	}{
		{env{"FF_TLS_CERT": "a"}, https, "both FF_TLS_CERT and FF_TLS_KEY"},
		{env{"FF_TLS_CERT": "a", "FF_TLS_KEY": "b"}, https, "read FF_TLS_CERT"},
		{env{"FF_TLS_CERT": "a", "FF_TLS_KEY": "b"}, "http://localhost:8403", "set FF_BASE_URL"},
		{env{"FF_TLS_CERT": "a", "FF_TLS_KEY": "b", "FF_ACME": "letsencrypt"}, https, "not both"},
		{env{"FF_ACME": "yes"}, https, "must be letsencrypt"},
		{env{"FF_ACME": "letsencrypt"}, "https://localhost", "full domain name"},
		{env{"FF_ACME": "letsencrypt"}, "https://192.0.2.1", "full domain name"},
		{env{"FF_TRUSTED_PROXIES": "nginx"}, https, "not an IP address"},
	} {
		_, err := newServer(c.settings, c.base, t.TempDir(), nil)
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestTLS_ReloadsRenewedCertificate(t *testing.T) {
	dir := t.TempDir()
	first := listentest.NewCertificate(t, dir, publicName)
	address := "https://" + startServer(t, env{"FF_TLS_CERT": first.CertFile, "FF_TLS_KEY": first.KeyFile}, dir)
	header, err := getHeaders(first.Client, address)
	require.NoError(t, err)
	assert.Equal(t, "max-age=31536000", header.Get("Strict-Transport-Security"))

	require.NoError(t, os.WriteFile(first.CertFile, []byte("half written"), 0o600))
	_, err = getHeaders(first.Client, address)
	require.NoError(t, err)

	second := listentest.NewCertificate(t, dir, publicName)
	require.NoError(t, os.Chtimes(second.CertFile, time.Time{}, time.Now().Add(time.Minute)))
	_, err = getHeaders(second.Client, address)
	require.NoError(t, err)
}

func TestACME_ServesCachedCertificateOnlyForOwnHost(t *testing.T) {
	dir := t.TempDir()
	stored := listentest.NewCertificate(t, dir, publicName)
	var bundle []byte
	for _, file := range []string{stored.KeyFile, stored.CertFile} {
		part, err := os.ReadFile(file)
		require.NoError(t, err)
		bundle = append(bundle, part...)
	}
	require.NoError(t, os.Mkdir(filepath.Join(dir, "acme"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "acme", publicName), bundle, 0o600))

	authority, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer authority.Close()
	go func() {
		if conn, err := authority.Accept(); err == nil {
			t.Error("the certificate authority was contacted")
			_ = conn.Close()
		}
	}()

	address := "https://" + startServer(t, env{"FF_ACME": "https://" + authority.Addr().String()}, dir)
	_, err = getHeaders(stored.Client, address)
	require.NoError(t, err)
	_, err = getHeaders(listentest.NewCertificate(t, t.TempDir(), "other.example.com").Client, address)
	require.ErrorContains(t, err, "remote error: tls")
}

func TestForwardedFor_IsReadOnlyFromTrustedProxies(t *testing.T) {
	for _, c := range []struct {
		trusted   string
		forwarded []string
		expected  string
	}{
		{"", []string{"192.0.2.1"}, "127.0.0.1"},
		{"10.0.0.0/8", []string{"192.0.2.1"}, "127.0.0.1"},
		{"127.0.0.1", nil, "127.0.0.1"},
		{"127.0.0.1", []string{"192.0.2.1"}, "192.0.2.1"},
		{"127.0.0.1", []string{"192.0.2.1:5000"}, "192.0.2.1"},
		{"127.0.0.1", []string{"192.0.2.66, 2001:db8::1"}, "2001:db8::1"},
		{"127.0.0.1", []string{"192.0.2.66", "192.0.2.1"}, "192.0.2.1"},
		{"127.0.0.1", []string{"192.0.2.66, unknown"}, "127.0.0.1"},
		{"127.0.0.1, 10.0.0.0/8", []string{"10.9.9.9, 192.0.2.1, 10.0.0.2"}, "192.0.2.1"},
	} {
		header, err := getHeaders(http.DefaultClient, "http://"+startServer(t, env{"FF_TRUSTED_PROXIES": c.trusted}, ""), c.forwarded...)
		require.NoError(t, err)
		assert.Equal(t, c.expected, header.Get("Client-IP"), "%+v", c)
	}
}

func TestServe_FinishesActiveRequestOnShutdown(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server, err := newServer(nil, "http://localhost", "", func(w http.ResponseWriter, r *http.Request) {
		stop()
		time.Sleep(50 * time.Millisecond)
		if r.Context().Err() == nil {
			_, _ = io.WriteString(w, "finished")
		}
	})
	require.NoError(t, err)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(ctx, listener) }()

	response, err := http.Get("http://" + listener.Addr().String())
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "finished", string(body))
	require.NoError(t, <-stopped)
}

func TestListen_BindsBothLoopbackAddresses(t *testing.T) {
	other, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback, so localhost has one address")
	}
	port := httpserver.Listeners{other}.Port()
	_, err = httpserver.Listen("127.0.0.1:"+port, "http://localhost:"+port)
	require.ErrorContains(t, err, "stop what is using that address")

	proxied, err := httpserver.Listen("127.0.0.1:"+port, "https://"+publicName)
	require.NoError(t, err)
	require.NoError(t, errors.Join(proxied.Close(), other.Close()))

	listeners, err := httpserver.Listen("127.0.0.1:"+port, "http://localhost:"+port)
	require.NoError(t, err)
	server, err := newServer(nil, "http://localhost:"+port, "", func(http.ResponseWriter, *http.Request) {})
	require.NoError(t, err)
	go func() { _ = server.Serve(t.Context(), listeners...) }()
	for _, host := range []string{"127.0.0.1", "[::1]"} {
		_, err := getHeaders(http.DefaultClient, "http://"+host+":"+port)
		assert.NoError(t, err, host)
	}
}
