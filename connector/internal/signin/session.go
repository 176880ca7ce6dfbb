// Package signin implements the connector's OAuth login: the browser flow on a loopback port, and tokens
// that all connector processes of one user share through the operating system's keyring.
package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"

	"github.com/finfence/finfence/shared/api"
)

// updateTimeout bounds one update of the login, including the lock and the keyring. It is well below the
// common MCP client timeout of one minute.
const updateTimeout = 20 * time.Second

// ErrSignedOut indicates that the user must sign in through the browser. An outage never causes it.
var ErrSignedOut = errors.New("not signed in")

// KeyringError indicates that the keyring is unavailable, so a login cannot be stored securely.
type KeyringError struct{ cause error }

func (e *KeyringError) Error() string {
	return "the system keyring cannot be used (" + e.cause.Error() +
		"): unlock it and try again, or set FF_API_KEY to a key from the dashboard"
}

// Session manages this process's login for one server and set of scopes.
type Session struct {
	server authServer
	store  *tokenStore
	// token caches the access token, so that most calls need neither the lock nor the keyring.
	token atomic.Pointer[oauth2.Token]
	// unsaved is a refreshed login that could not be written to the keyring.
	unsaved atomic.Pointer[unsavedLogin]
}

type unsavedLogin struct {
	login
	replaces string // the used refresh token that is still in the keyring
}

// New returns a Session without accessing the keyring or the network. A nil ring selects the system
// keyring.
func New(base *url.URL, scopes api.Scopes, client *http.Client, ring Keyring) *Session {
	return &Session{
		server: authServer{base: base, scopes: scopes.Strings(), client: client},
		store:  newTokenStore(ring, base.String(), scopes.String()),
	}
}

// AccessToken returns a valid access token other than rejected, which is empty or a token that the server
// has just rejected. It refreshes the token only if no other process has done so.
func (s *Session) AccessToken(ctx context.Context, rejected string) (string, error) {
	usable := func(t *oauth2.Token) bool { return t.Valid() && t.AccessToken != rejected }
	if token := s.token.Load(); usable(token) {
		return token.AccessToken, nil
	}
	s.token.Store(nil)
	// Read the keyring before taking the lock. The stored token is usually valid, and the timeouts of a
	// blocked keyring do not accumulate across the callers waiting for the lock.
	stored, err := s.store.load(ctx)
	if err != nil {
		return "", err
	}
	token := stored.Token
	if token != nil && (!usable(token) || s.unsaved.Load() != nil) {
		err = s.updateLogin(ctx, func(ctx context.Context, current login) (err error) {
			if token = current.Token; token != nil && !usable(token) {
				token, err = s.refresh(ctx, current)
			}
			return err
		})
	}
	switch {
	case err != nil:
		return "", err
	case token == nil:
		return "", ErrSignedOut
	case s.unsaved.Load() == nil: // otherwise the next call must try the keyring again
		s.token.Store(token)
	}
	return token.AccessToken, nil
}

func (s *Session) refresh(ctx context.Context, current login) (*oauth2.Token, error) {
	token, err := s.server.refresh(ctx, current)
	if errors.Is(err, ErrSignedOut) {
		// If this write fails, the next refresh is rejected again, which is harmless.
		_ = s.store.save(ctx, login{ClientID: current.ClientID})
	}
	if err != nil {
		return nil, err
	}
	next := login{ClientID: current.ClientID, Token: token}
	if s.store.save(ctx, next) != nil {
		// Sending the used token later would be treated as a replay and revoke the grant.
		s.unsaved.Store(&unsavedLogin{next, current.Token.RefreshToken})
	}
	return token, nil
}

// Logout revokes the login and removes it from the keyring. If the revocation fails, the entry is
// retained, so that a valid token is never discarded without being revoked.
func (s *Session) Logout(ctx context.Context) error {
	s.token.Store(nil)
	return s.updateLogin(ctx, func(ctx context.Context, current login) error {
		if current.Token == nil {
			return cmp.Or(s.store.delete(ctx), ErrSignedOut)
		}
		if err := s.server.revoke(ctx, current.ClientID, current.Token.RefreshToken); err != nil && !errors.Is(err, errUnknownClient) {
			return err
		}
		return s.store.delete(ctx)
	})
}

// updateLogin calls fn with the stored login while holding the cross-process lock. Cancelling ctx does not
// cancel fn, because aborting a refresh would lose the only copy of the rotated token.
func (s *Session) updateLogin(ctx context.Context, fn func(context.Context, login) error) error {
	ctx, cancel := context.WithTimeout(ctx, updateTimeout)
	defer cancel()
	unlock, err := s.store.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	current, err := s.loadLogin(ctx)
	if err != nil {
		return err
	}
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), updateTimeout)
	defer cancel()
	return fn(ctx, current)
}

// loadLogin returns the stored login, after retrying the write of an unsaved one.
func (s *Session) loadLogin(ctx context.Context) (login, error) {
	stored, err := s.store.load(ctx)
	if err != nil {
		return login{}, err
	}
	if unsaved := s.unsaved.Load(); unsaved != nil && stored.Token != nil && stored.Token.RefreshToken == unsaved.replaces {
		if err := s.store.save(ctx, unsaved.login); err != nil {
			return login{}, err
		}
		stored = unsaved.login
	}
	s.unsaved.Store(nil)
	return stored, nil
}
