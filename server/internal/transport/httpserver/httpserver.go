// Package httpserver serves HTTP: with TLS from certificate files or ACME, or without TLS for loopback or
// a reverse proxy.
package httpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/finfence/finfence/shared/baseurl"
)

// shutdownTimeout exceeds the longest wait that a call can request.
const shutdownTimeout = 30 * time.Second

// Settings configure TLS and trusted proxies.
type Settings struct {
	CertFile, KeyFile string
	// ACMEDirectory is the directory URL of the certificate authority. Empty disables ACME.
	ACMEDirectory  string
	TrustedProxies []netip.Prefix
}

// ReadSettings reads FF_TLS_CERT, FF_TLS_KEY, FF_ACME and FF_TRUSTED_PROXIES.
func ReadSettings(getenv func(string) string) (Settings, error) {
	s := Settings{CertFile: getenv("FF_TLS_CERT"), KeyFile: getenv("FF_TLS_KEY"), ACMEDirectory: getenv("FF_ACME")}
	if s.ACMEDirectory == "letsencrypt" {
		s.ACMEDirectory = letsEncrypt
	}
	switch {
	case (s.CertFile == "") != (s.KeyFile == ""):
		return s, errors.New("set both FF_TLS_CERT and FF_TLS_KEY, or neither")
	case s.ACMEDirectory != "" && s.CertFile != "":
		return s, errors.New("set either FF_ACME or FF_TLS_CERT, not both")
	case s.ACMEDirectory != "" && !strings.HasPrefix(s.ACMEDirectory, "https://"):
		return s, errors.New("FF_ACME must be letsencrypt, or the https URL of an ACME directory")
	}
	separator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	for _, entry := range strings.FieldsFunc(getenv("FF_TRUSTED_PROXIES"), separator) {
		network, err := netip.ParsePrefix(entry)
		if addr, addrErr := netip.ParseAddr(entry); addrErr == nil {
			network = netip.PrefixFrom(addr, addr.BitLen())
		} else if err != nil {
			return s, fmt.Errorf("FF_TRUSTED_PROXIES: %q is not an IP address or a network such as 10.0.0.0/24", entry)
		}
		s.TrustedProxies = append(s.TrustedProxies, network)
	}
	return s, nil
}

// Server serves one handler.
type Server struct{ http *http.Server }

// New validates settings against the public URL base, loads the certificate and returns a Server for
// handler. ACME certificates are stored in dataDir.
func New(settings Settings, base *url.URL, dataDir string, handler http.Handler, log *slog.Logger) (*Server, error) {
	tlsConfig, err := settings.buildTLSConfig(base, dataDir, log)
	if err != nil {
		return nil, err
	}
	if base.Scheme == "https" && tlsConfig == nil && len(settings.TrustedProxies) == 0 {
		log.Warn("serving plain HTTP for a reverse proxy; set FF_TRUSTED_PROXIES, or all clients share one sign-in throttle")
	}
	// On localhost, HSTS would also apply to the ports of every other program.
	if base.Scheme == "https" && !baseurl.IsLoopback(base.Hostname()) {
		handler = withHSTS(handler)
	}
	// ReadTimeout is not set, because uploading a large statement can take minutes.
	return &Server{&http.Server{
		Handler:           limitSlowClients(withForwardedClientIP(settings.TrustedProxies, handler)),
		TLSConfig:         tlsConfig,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}, nil
}

// Serve accepts connections on listeners until ctx is done, then waits for active requests to finish.
func (s *Server) Serve(ctx context.Context, listeners ...net.Listener) error {
	serveErrors := make(chan error, len(listeners))
	useTLS := s.http.TLSConfig != nil // read first, because http.Server.Serve sets TLSConfig
	for _, listener := range listeners {
		go func() {
			if useTLS {
				serveErrors <- s.http.ServeTLS(listener, "", "")
			} else {
				serveErrors <- s.http.Serve(listener)
			}
		}()
	}
	select {
	case err := <-serveErrors:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return s.http.Shutdown(ctx)
}

func withHSTS(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		next.ServeHTTP(w, r)
	})
}
