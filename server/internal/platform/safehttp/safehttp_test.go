package safehttp

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const publicAddr = "93.184.215.14"

var errNoNetwork = errors.New("this test has no network")

// fakeNetwork replaces DNS and the dialer, so that no test connects to the address that it names. Each
// dial is recorded and redirected to the test's own server.
type fakeNetwork struct {
	names  map[string][]string
	server *httptest.Server
	dialed []string
}

func (n *fakeNetwork) newClient(t *testing.T, allow ...string) *http.Client {
	t.Helper()
	guard, err := NewGuard(allow)
	require.NoError(t, err)
	guard.resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		texts, known := n.names[host]
		if !known {
			texts = []string{host}
		}
		var addrs []netip.Addr
		for _, text := range texts {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		return addrs, nil
	}
	guard.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		n.dialed = append(n.dialed, address)
		if n.server == nil {
			return nil, errNoNetwork
		}
		return new(net.Dialer).DialContext(ctx, network, n.server.Listener.Addr().String())
	}
	client := guard.Client(time.Minute, 1000)
	if n.server != nil {
		client.Transport.(*transport).secure.TLSClientConfig = n.server.Client().Transport.(*http.Transport).TLSClientConfig
	}
	return client
}

// startFakeNetwork serves handler for the names in httptest's certificate.
func startFakeNetwork(t *testing.T, handler http.HandlerFunc) *fakeNetwork {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return &fakeNetwork{server: server, names: map[string][]string{
		"example.com": {publicAddr}, "other.example.com": {publicAddr}, "inside.example.com": {"10.0.0.7"},
	}}
}

func getBody(client *http.Client, address string) (string, error) {
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestGuard_NeverDialsNonPublicAddresses(t *testing.T) {
	for _, addr := range []string{
		"127.0.0.1", "127.8.9.1", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "172.31.255.255", "192.168.1.1",
		"169.254.10.10", "100.64.0.1", "100.127.255.254", "192.0.0.8", "198.19.0.1", "203.0.113.5", "224.0.0.1",
		"240.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "2001:db8::1",
		"::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "2001:0:a00:1::",
	} {
		network := &fakeNetwork{names: map[string][]string{"example.com": {addr}}}
		for _, host := range []string{"example.com", net.JoinHostPort(addr, "443")} {
			_, err := getBody(network.newClient(t), "https://"+host)
			require.ErrorIs(t, err, ErrBlocked, "%s as %s", addr, host)
			require.ErrorContains(t, err, "FF_OUTBOUND_ALLOW")
		}
		assert.Empty(t, network.dialed, addr)
	}
}

func TestGuard_DialsOnlyPublicAddressesOfHost(t *testing.T) {
	network := &fakeNetwork{names: map[string][]string{"example.com": {"10.0.0.1", "172.32.0.1", "::1", "2606:2800::1"}}}
	_, err := getBody(network.newClient(t), "https://example.com")
	require.ErrorIs(t, err, errNoNetwork)
	assert.Equal(t, []string{"172.32.0.1:443", "[2606:2800::1]:443"}, network.dialed)
}

func TestGuard_AllowlistMatchesOnlyItsEntries(t *testing.T) {
	for _, c := range []struct {
		allow, address string
		dialed         bool
	}{
		{"NAS.lan", "https://nas.LAN", true},
		{"nas.lan", "http://nas.lan:8080", true},
		{"nas.lan:8080", "http://nas.lan:8080", true},
		{"nas.lan:8080", "http://nas.lan:9090", false},
		{"10.0.0.7", "http://nas.lan", true},
		{"10.0.0.7:80", "http://10.0.0.7", true},
		{"10.0.0.0/24", "http://nas.lan", true},
		{"10.0.1.0/24", "https://nas.lan", false},
		{"fd00::7", "http://[fd00::7]", true},
		{"lan", "https://nas.lan", false},
		{"nas.lan", "http://" + publicAddr, false},
	} {
		network := &fakeNetwork{names: map[string][]string{"nas.lan": {"10.0.0.7"}}}
		_, err := getBody(network.newClient(t, c.allow), c.address)
		assert.Equal(t, c.dialed, len(network.dialed) == 1, "%+v", c)
		assert.Equal(t, !c.dialed, errors.Is(err, ErrBlocked), "%+v", c)
	}

	_, err := NewGuard([]string{"http://nas.lan/feed"})
	require.ErrorContains(t, err, "is not a host")
}

func TestClient_RestrictsRedirects(t *testing.T) {
	network := startFakeNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		switch to := r.URL.Query().Get("to"); {
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case to != "":
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		default:
			_, _ = io.WriteString(w, "key="+r.Header.Get("X-Key")+" referer="+r.Referer())
		}
	})
	client := network.newClient(t, "other.example.com:80")

	for _, path := range []string{"/?to=https://inside.example.com/", "/?to=http://other.example.com/", "/loop"} {
		_, err := getBody(client, "https://example.com"+path)
		require.ErrorIs(t, err, ErrBlocked, path)
		assert.NotContains(t, WithoutURL(err).Error(), "https://")
	}
	assert.Equal(t, []string{publicAddr + ":443"}, network.dialed)

	send := func(method, to string) (int, string) {
		request, err := http.NewRequestWithContext(t.Context(), method, "https://example.com/?to="+to, nil)
		require.NoError(t, err)
		request.Header.Set("X-Key", "secret")
		response, err := client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return response.StatusCode, string(body)
	}
	_, body := send(http.MethodGet, "/moved")
	assert.Contains(t, body, "key=secret")
	_, body = send(http.MethodGet, "https://other.example.com/")
	assert.Equal(t, "key= referer=", body)
	status, _ := send(http.MethodPost, "https://other.example.com/")
	assert.Equal(t, http.StatusTemporaryRedirect, status)
}

func TestClient_LimitsDecompressedBodySize(t *testing.T) {
	client := startFakeNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = packed.Write(make([]byte, 1000+len(r.URL.RawQuery)))
		_ = packed.Close()
	}).newClient(t)

	body, err := getBody(client, "https://example.com/")
	require.NoError(t, err)
	assert.Len(t, body, 1000)

	_, err = getBody(client, "https://example.com/?1")
	require.ErrorAs(t, err, new(*http.MaxBytesError))
}

func TestClient_TimesOutOnStalledBody(t *testing.T) {
	client := startFakeNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}).newClient(t)
	client.Timeout = 100 * time.Millisecond

	_, err := getBody(client, "https://example.com/")
	require.ErrorIs(t, err, context.DeadlineExceeded)
}
