package safehttp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	maxRedirects   = 3
	maxHeaderBytes = 64 << 10
)

// Client returns an HTTP client that connects only to addresses that g allows.
//
// A request, including reading its response body, must finish within timeout. Reading more than maxBytes
// of a body, counted after decompression, fails with an *http.MaxBytesError. Only GET and HEAD follow
// redirects; for other methods the redirect itself is the response.
func (g *Guard) Client(timeout time.Duration, maxBytes int64) *http.Client {
	return &http.Client{
		Timeout:       timeout,
		CheckRedirect: checkRedirect,
		Transport:     &transport{secure: g.newTransport(true), plain: g.newTransport(false), maxBytes: maxBytes},
	}
}

// newTransport returns a transport that dials through g. It sets no Proxy, because a proxy would connect
// to the target without the guard's checks.
func (g *Guard) newTransport(encrypted bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return g.connect(ctx, address, encrypted)
		},
		ForceAttemptHTTP2:      true,
		MaxResponseHeaderBytes: maxHeaderBytes,
		MaxIdleConns:           16,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    10 * time.Second,
	}
}

type transport struct {
	secure, plain *http.Transport
	maxBytes      int64
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	pool := t.plain
	if request.URL.Scheme == "https" {
		pool = t.secure
	}
	response, err := pool.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, t.maxBytes)
	return response, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	last := via[len(via)-1]
	switch {
	case first.Method != http.MethodGet && first.Method != http.MethodHead:
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return fmt.Errorf("%w: it redirects more than %d times", ErrBlocked, maxRedirects)
	case last.URL.Scheme == "https" && next.URL.Scheme != "https":
		return fmt.Errorf("%w: it redirects from https to plain http", ErrBlocked)
	}
	// Drop headers on a cross-host redirect: any header may be a credential, and Referer contains a URL
	// that may be one.
	if next.URL.Host != first.URL.Host {
		next.Header = http.Header{"Accept": first.Header.Values("Accept")} //nolint:gosec // this drops headers
	}
	return nil
}

// WithoutURL removes the URL that net/http adds to err. Use it before logging or displaying err if the URL
// is a secret.
func WithoutURL(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
