package signin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

const (
	callbackPath = "/callback"
	// AttemptLifetime is how long a sign-in URL is valid.
	AttemptLifetime = 10 * time.Minute
)

// Attempt is one sign-in, waiting on a loopback port for the user's browser.
type Attempt struct {
	// URL is the URL of the consent page. It is not a secret: the code is sent to this host, and only this
	// process has the PKCE verifier.
	URL string

	session  *Session
	config   *oauth2.Config
	issuer   string
	state    string
	verifier string

	once       sync.Once
	outcome    error
	finished   chan struct{}
	httpServer *http.Server
}

// Begin starts a sign-in. The caller must call Wait on the result. Begin writes to the keyring first, so
// that the user is never asked for a consent that cannot be stored.
func (s *Session) Begin(ctx context.Context) (*Attempt, error) {
	a := &Attempt{session: s, state: rand.Text(), verifier: oauth2.GenerateVerifier(), finished: make(chan struct{})}
	err := s.updateLogin(ctx, func(ctx context.Context, current login) (err error) {
		if a.issuer, err = s.server.fetchIssuer(ctx); err != nil {
			return err
		}
		if err = s.server.checkClient(ctx, current.ClientID); errors.Is(err, errUnknownClient) {
			current = login{}
			current.ClientID, err = s.server.register(ctx)
		}
		if err != nil {
			return err
		}
		a.config = s.server.newConfig(current.ClientID)
		return s.store.save(ctx, current)
	})
	if err != nil {
		return nil, err
	}

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening a port for the browser to return to: %w", err)
	}
	a.config.RedirectURL = "http://" + listener.Addr().String() + callbackPath
	a.config.Endpoint.AuthURL = a.issuer + "/oauth/authorize"
	a.URL = a.config.AuthCodeURL(a.state, oauth2.S256ChallengeOption(a.verifier), a.newResourceOption())

	routes := http.NewServeMux()
	routes.HandleFunc("GET "+callbackPath, a.handleCallback)
	a.httpServer = &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = a.httpServer.Serve(listener) }()
	return a, nil
}

// Wait returns nil once the user has approved and the login is in the keyring.
// It closes the port however the attempt ends.
func (a *Attempt) Wait(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, AttemptLifetime, errors.New("the sign-in link expired before it was approved"))
	defer cancel()
	select {
	case <-a.finished:
	case <-ctx.Done():
		a.finish(func() error { return context.Cause(ctx) })
	}
	// Let the callback response finish, but do not wait for the browser's unused connections.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	if a.httpServer.Shutdown(ctx) != nil {
		_ = a.httpServer.Close()
	}
	return a.outcome
}

// finish sets the outcome to the result of getOutcome, once. A page reload shows the first outcome,
// because redeeming the code again would make the server revoke the tokens.
func (a *Attempt) finish(getOutcome func() error) {
	a.once.Do(func() {
		a.outcome = getOutcome()
		close(a.finished)
	})
}

func (a *Attempt) newResourceOption() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("resource", a.issuer+resourcePath)
}

func (a *Attempt) handleCallback(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	// Any web page can send a request to this port, so a request with the wrong state must not end the
	// attempt.
	if subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(a.state)) != 1 {
		writeOutcomePage(w, errors.New("this page does not belong to the sign-in that is waiting"))
		return
	}
	a.finish(func() error { return a.redeemCode(context.WithoutCancel(r.Context()), query) })
	writeOutcomePage(w, a.outcome)
}

func (a *Attempt) redeemCode(ctx context.Context, query url.Values) error {
	switch {
	case query.Get("iss") != a.issuer:
		return fmt.Errorf("the answer did not come from %s", a.issuer)
	case query.Get("error") == "access_denied":
		return errors.New("the request was denied")
	case query.Has("error"):
		return fmt.Errorf("the server refused the request (%s): %s", query.Get("error"), query.Get("error_description"))
	}
	s := a.session
	return s.updateLogin(ctx, func(ctx context.Context, _ login) error {
		token, err := a.config.Exchange(s.server.withClient(ctx), query.Get("code"), oauth2.VerifierOption(a.verifier), a.newResourceOption())
		if err != nil {
			return removeResponseBody(err)
		}
		s.token.Store(nil)
		return s.store.save(ctx, login{ClientID: a.config.ClientID, Token: token})
	})
}

const outcomePage = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Finfence</title>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 32rem; margin: 20vh auto; padding: 0 1rem">
<main>
<h1>%s</h1>
<p>%s</p>
</main>
`

func writeOutcomePage(w http.ResponseWriter, outcome error) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	title := "Connected"
	text := "You can close this tab and go back to your assistant."
	if outcome != nil {
		title = "Not connected"
		text = "Sign-in failed: " + outcome.Error() + ". Start again for a new link."
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = fmt.Fprintf(w, outcomePage, title, html.EscapeString(text))
}
