// Package baseurl validates FF_BASE_URL, the URL to which credentials are sent.
package baseurl

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Default is the URL of a server with the default configuration.
const Default = "http://localhost:8403"

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

// Parse returns raw as a normalized origin: in lower case, without a default port or trailing slash. It
// rejects plain HTTP unless the host is loopback.
func Parse(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil || u.Hostname() == "" || defaultPorts[u.Scheme] == "":
		return nil, errors.New("FF_BASE_URL must be a URL such as https://money.example.com")
	case u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return nil, fmt.Errorf("FF_BASE_URL must contain only a scheme, a host and a port: use %s://%s", u.Scheme, u.Host)
	case u.Scheme == "http" && !IsLoopback(u.Hostname()):
		return nil, fmt.Errorf("FF_BASE_URL must use https: plain HTTP would expose credentials on the way to %s", u.Hostname())
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(strings.ToLower(u.Host), defaultPorts[u.Scheme])}, nil
}

// IsLoopback reports whether host, which has no port, is localhost or a loopback IP address.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
