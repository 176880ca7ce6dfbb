//go:build clients || keyring

package outside

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
)

// startProxy starts a reverse proxy to address that calls onRequest with each request, and returns its
// URL.
func startProxy(t *testing.T, address string, onRequest func(*http.Request)) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxyURL := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Buffer the body: an early response would close it during forwarding, which truncates that
		// response.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		onRequest(r)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(proxyURL.Close)
	return proxyURL.URL
}
