package httpserver

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"
)

const letsEncrypt = autocert.DefaultACMEDirectory

// buildTLSConfig returns the TLS configuration, or nil if the server uses plain HTTP.
func (s Settings) buildTLSConfig(base *url.URL, dataDir string, log *slog.Logger) (*tls.Config, error) {
	host := base.Hostname()
	switch {
	case s.CertFile == "" && s.ACMEDirectory == "":
		return nil, nil //nolint:nilnil // as in http.Server, no configuration means no TLS
	case base.Scheme != "https":
		return nil, errors.New("with FF_TLS_CERT or FF_ACME, set FF_BASE_URL to the server's https URL")
	case s.CertFile != "":
		files := &certificateReloader{cert: s.CertFile, key: s.KeyFile, log: log}
		if err := files.load(); err != nil {
			return nil, fmt.Errorf("read FF_TLS_CERT and FF_TLS_KEY: %w", err)
		}
		return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: files.getCertificate}, nil
	case net.ParseIP(host) != nil || !strings.Contains(host, "."):
		return nil, fmt.Errorf("FF_ACME needs a full domain name in FF_BASE_URL, not %s", host)
	}
	manager := &autocert.Manager{
		Prompt:     autocert.AcceptTOS,
		HostPolicy: autocert.HostWhitelist(host),
		Cache:      autocert.DirCache(filepath.Join(dataDir, "acme")),
		Client:     &acme.Client{DirectoryURL: s.ACMEDirectory},
	}
	return manager.TLSConfig(), nil
}

// certificateReloader loads a certificate from disk and reloads it when the file changes.
type certificateReloader struct {
	cert, key string
	log       *slog.Logger

	mu       sync.Mutex
	current  *tls.Certificate
	modified time.Time
}

func (f *certificateReloader) load() error {
	info, err := os.Stat(f.cert)
	if err != nil || info.ModTime().Equal(f.modified) {
		return err
	}
	pair, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return err
	}
	f.current = &pair
	f.modified = info.ModTime()
	return nil
}

func (f *certificateReloader) getCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// During a renewal the two files may not match, so continue to serve the previous certificate.
	if err := f.load(); err != nil {
		f.log.Warn("cannot read the new certificate; keeping the old one", "error", err)
	}
	return f.current, nil
}
