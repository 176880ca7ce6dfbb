// Package safehttp fetches URLs that a user or client supplied, and prevents server-side request forgery
// against the server's own host or network.
package safehttp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// ErrBlocked indicates that the guard does not allow an address. The message of an error that wraps it is
// safe to display and includes the remedy.
var ErrBlocked = errors.New("address refused")

// dialTimeout applies to each IP address of a host, so that an unreachable address leaves time for the
// next.
const dialTimeout = 5 * time.Second

// Guard restricts outbound connections to public addresses over HTTPS and to the operator's allowlist.
type Guard struct {
	hosts    []string // "name" or "name:port"
	networks []netip.Prefix

	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// NewGuard returns a Guard for allow, the entries of FF_OUTBOUND_ALLOW. Each is a host name or IP address,
// with or without a port, or a network such as 10.0.0.0/24.
func NewGuard(allow []string) (*Guard, error) {
	g := &Guard{
		resolve: net.DefaultResolver.LookupNetIP,
		dial:    (&net.Dialer{Timeout: dialTimeout}).DialContext,
	}
	for _, entry := range allow {
		if network, err := netip.ParsePrefix(entry); err == nil {
			g.networks = append(g.networks, network)
		} else if addr, err := netip.ParseAddr(entry); err == nil {
			g.networks = append(g.networks, netip.PrefixFrom(addr, addr.BitLen()))
		} else if u, err := url.Parse("//" + entry); err == nil && u.Host == entry && entry != "" {
			g.hosts = append(g.hosts, strings.ToLower(entry))
		} else {
			return nil, fmt.Errorf("FF_OUTBOUND_ALLOW: %q is not a host, a host:port or a network such as 10.0.0.0/24", entry)
		}
	}
	return g, nil
}

// connect resolves the host of address once and dials the IP addresses that it checked, which prevents DNS
// rebinding between the check and the connection.
func (g *Guard) connect(ctx context.Context, address string, encrypted bool) (net.Conn, error) {
	host, port, err := net.SplitHostPort(strings.ToLower(address))
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	isHostAllowed := slices.Contains(g.hosts, host) || slices.Contains(g.hosts, net.JoinHostPort(host, port))

	err = newBlockedError(host, encrypted)
	for _, addr := range addrs {
		addr = addr.Unmap()
		isAllowed := isHostAllowed || containsAddr(g.networks, addr)
		if !isAllowed && (!encrypted || !isPublic(addr)) {
			continue
		}
		var conn net.Conn
		if conn, err = g.dial(ctx, "tcp", net.JoinHostPort(addr.String(), port)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

func newBlockedError(host string, encrypted bool) error {
	if encrypted {
		return fmt.Errorf("%w: %s is not a public address; the operator can list it in FF_OUTBOUND_ALLOW", ErrBlocked, host)
	}
	return fmt.Errorf("%w: use https for %s, or have the operator list it in FF_OUTBOUND_ALLOW", ErrBlocked, host)
}

var (
	// globalIPv6 is the only IPv6 block allocated for public use. Translation prefixes, which can embed a
	// private IPv4 address, are outside it or in specialPurpose.
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	// specialPurpose lists the blocks that netip classifies as global unicast but that are not routed on
	// the public internet.
	specialPurpose = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // "this network"
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT, also used by VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host services
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // reserved
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

func isPublic(addr netip.Addr) bool {
	if addr.Is6() && !globalIPv6.Contains(addr) {
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !containsAddr(specialPurpose, addr)
}

func containsAddr(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(addr) })
}
