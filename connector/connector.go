// Package connector is a local MCP server that forwards each tool call as one request to the REST API of a
// Finfence server. It stores no data and enforces no policy; the server does.
package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/finfence/finfence/connector/internal/signin"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/baseurl"
)

// ErrSignedOut indicates that only a new sign-in can restore access.
var ErrSignedOut = signin.ErrSignedOut

// Config contains the connector's settings. A zero value selects the default.
type Config struct {
	// BaseURL is FF_BASE_URL.
	BaseURL string
	// APIKey is FF_API_KEY. Without it the connector signs in by OAuth.
	APIKey string
	// Scopes is FF_SCOPES.
	Scopes string
	// HTTPClient sends the requests. Its CheckRedirect is overridden, so that no redirect is followed.
	HTTPClient *http.Client
	// Keyring replaces the operating system's keyring.
	Keyring signin.Keyring
	// OpenBrowser opens a sign-in URL. It may block.
	OpenBrowser func(link string)
}

// Connector is a client of one Finfence server for one user.
type Connector struct {
	base        string
	apiKey      string
	scopes      api.Scopes
	client      *http.Client
	session     *signin.Session
	openBrowser func(link string)
}

// New validates config and returns a Connector. It accesses neither the keyring nor the network.
func New(config Config) (*Connector, error) {
	base, err := baseurl.Parse(cmp.Or(config.BaseURL, baseurl.Default))
	if err != nil {
		return nil, err
	}
	scopes, unknown := api.ParseScopes(strings.ReplaceAll(config.Scopes, ",", " "))
	if len(unknown) > 0 {
		return nil, fmt.Errorf("FF_SCOPES has %q, which is not a scope: choose from %s", unknown[0], api.AllScopes)
	}
	if len(scopes) == 0 {
		scopes = api.LedgerReads
	}
	client := *cmp.Or(config.HTTPClient, newDefaultClient())
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if config.OpenBrowser == nil {
		config.OpenBrowser = func(string) {}
	}
	return &Connector{
		base:        base.String(),
		apiKey:      strings.TrimSpace(config.APIKey),
		scopes:      scopes,
		client:      &client,
		session:     signin.New(base, scopes, &client, config.Keyring),
		openBrowser: config.OpenBrowser,
	}, nil
}

func newDefaultClient() *http.Client {
	const connectTimeout = 10 * time.Second
	return &http.Client{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxConcurrentCalls,
		IdleConnTimeout:     50 * time.Second,
		// Pings detect a connection that was lost during system sleep, before a call blocks on it.
		HTTP2: &http.HTTP2Config{SendPingTimeout: connectTimeout, PingTimeout: connectTimeout},
	}}
}

// BaseURL returns the normalized URL of the server.
func (c *Connector) BaseURL() string { return c.base }

// UsesKey reports whether the connector authenticates with FF_API_KEY instead of OAuth.
func (c *Connector) UsesKey() bool { return c.apiKey != "" }

// Login signs in through the browser. It calls show with the sign-in URL, then waits for the user's
// consent.
func (c *Connector) Login(ctx context.Context, show func(link string)) error {
	if c.UsesKey() {
		return errors.New("FF_API_KEY is set, so no login is used: unset it to sign in through the browser")
	}
	attempt, err := c.session.Begin(ctx)
	if err != nil {
		return err
	}
	show(attempt.URL)
	go c.openBrowser(attempt.URL)
	return attempt.Wait(ctx)
}

// Logout revokes the login at the server and removes it from the keyring.
// It returns ErrSignedOut if there was none.
func (c *Connector) Logout(ctx context.Context) error {
	if c.UsesKey() {
		return errors.New("FF_API_KEY is set, so no login is used: revoke the key under Agents in the dashboard")
	}
	return c.session.Logout(ctx)
}
