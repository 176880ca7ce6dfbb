package httpserver

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// withForwardedClientIP sets RemoteAddr to the client's IP address if the request came through the proxies
// in trusted. It reads only X-Forwarded-For: URLs and cookies are derived from FF_BASE_URL.
func withForwardedClientIP(trusted []netip.Prefix, next http.Handler) http.Handler {
	if len(trusted) == 0 {
		return next
	}
	isProxy := func(addr netip.Addr) bool {
		return slices.ContainsFunc(trusted, func(network netip.Prefix) bool { return network.Contains(addr.Unmap()) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peer, err := netip.ParseAddrPort(r.RemoteAddr)
		if err != nil || !isProxy(peer.Addr()) {
			next.ServeHTTP(w, r)
			return
		}
		// Each proxy appends the address of its peer. Entries to the left of the last untrusted address
		// were supplied by the client.
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		clientIP := peer.Addr()
		for _, hop := range slices.Backward(hops) {
			addr, ok := parseHop(strings.TrimSpace(hop))
			if !ok || !isProxy(clientIP) {
				break
			}
			clientIP = addr
		}
		forwarded := *r
		forwarded.RemoteAddr = netip.AddrPortFrom(clientIP, 0).String()
		next.ServeHTTP(w, &forwarded)
	})
}

// parseHop parses an X-Forwarded-For entry. It accepts a port, which some load balancers add.
func parseHop(text string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr(), true
	}
	addr, err := netip.ParseAddr(text)
	return addr, err == nil
}
