package httpserver

import (
	"errors"
	"fmt"
	"net"
	"net/url"
)

// Listeners are the listening sockets of a server.
type Listeners []net.Listener

// Listen listens at address. If the host of baseURL is localhost, it also binds the same port on IPv6
// loopback. Clients try that address first, so another program listening there would receive their
// passwords and keys.
func Listen(address, baseURL string) (Listeners, error) {
	base, err := url.Parse(baseURL)
	if err != nil {
		return nil, err
	}
	first, err := net.Listen("tcp", address)
	if err != nil {
		return nil, wrapListenError(err)
	}
	listeners := Listeners{first}
	host, _, _ := net.SplitHostPort(first.Addr().String())
	if host != "127.0.0.1" || base.Hostname() != "localhost" || !hasIPv6() {
		return listeners, nil
	}
	second, err := net.Listen("tcp", "[::1]:"+listeners.Port())
	if err != nil {
		return nil, errors.Join(wrapListenError(err), listeners.Close())
	}
	return append(listeners, second), nil
}

func wrapListenError(err error) error {
	return fmt.Errorf("%w: stop what is using that address, or set FF_LISTEN to another", err)
}

func hasIPv6() bool {
	probe, err := net.Listen("tcp", "[::1]:0")
	return err == nil && probe.Close() == nil
}

// Port returns the port number, which the system assigned if the address specified port 0.
func (p Listeners) Port() string {
	_, port, _ := net.SplitHostPort(p[0].Addr().String())
	return port
}

// Close closes the sockets.
func (p Listeners) Close() (err error) {
	for _, listener := range p {
		err = errors.Join(err, listener.Close())
	}
	return err
}
