package connector

import (
	"context"
	"sync"
	"time"

	"github.com/finfence/finfence/connector/internal/signin"
	"github.com/finfence/finfence/shared/api"
)

// signInURLTimeout bounds the wait of each call that is queued behind an unresponsive server.
const signInURLTimeout = 15 * time.Second

// pendingSignIn is the sign-in attempt that all calls of an mcpSession share.
type pendingSignIn struct {
	mu      sync.Mutex
	attempt *signin.Attempt
	started time.Time
	// browserOpened prevents a retrying agent from opening a browser tab for each call.
	browserOpened bool
}

// newSignInError returns the error for a call made while signed out, which contains the sign-in URL. It
// does not wait for the user, because that would exceed the client's timeout.
func (s *mcpSession) newSignInError(ctx context.Context) *api.Error {
	ctx, cancel := context.WithTimeout(ctx, signInURLTimeout)
	defer cancel()
	link, err := s.getSignInURL(ctx)
	if err != nil {
		return s.toAPIError(err)
	}
	return api.Errorf(api.CodeInvalidCredential,
		"The user is not signed in to Finfence. Ask them to open this link on this computer and approve, then repeat the call: %s", link).
		With("sign_in_url", link)
}

func (s *mcpSession) getSignInURL(ctx context.Context) (string, error) {
	pending := &s.signIn
	pending.mu.Lock()
	defer pending.mu.Unlock()
	// Reuse a URL only while at least half of its lifetime remains.
	if pending.attempt != nil && time.Since(pending.started) < signin.AttemptLifetime/2 {
		return pending.attempt.URL, nil
	}
	attempt, err := s.session.Begin(ctx)
	if err != nil {
		return "", err
	}
	pending.attempt = attempt
	pending.started = time.Now()
	if !pending.browserOpened {
		pending.browserOpened = true
		go s.openBrowser(attempt.URL)
	}
	s.background.Go(func() { s.awaitSignIn(attempt) })
	return attempt.URL, nil
}

func (s *mcpSession) awaitSignIn(attempt *signin.Attempt) {
	err := attempt.Wait(s.ctx)
	pending := &s.signIn
	pending.mu.Lock()
	if pending.attempt == attempt {
		pending.attempt = nil
		pending.browserOpened = err != nil
	}
	pending.mu.Unlock()
	if err == nil {
		// The granted scopes may differ from those that the fallback tool list assumed.
		_, hash, _ := s.fetchMe(s.ctx)
		s.notifier.notifyIfChanged(hash)
	}
}
