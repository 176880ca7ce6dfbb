package signin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/zalando/go-keyring"
	"golang.org/x/oauth2"
)

const (
	keyringService = "finfence-mcp"
	// keyringTimeout is needed because a locked keyring blocks indefinitely on its unlock prompt.
	keyringTimeout   = 4 * time.Second
	lockPollInterval = 10 * time.Millisecond
)

// Keyring is the part of the operating system's keyring that a login needs.
type Keyring interface {
	Get(service, user string) (string, error)
	Set(service, user, secret string) error
	Delete(service, user string) error
}

type systemKeyring struct{}

func (systemKeyring) Get(service, user string) (string, error) { return keyring.Get(service, user) }
func (systemKeyring) Set(service, user, secret string) error {
	return keyring.Set(service, user, secret)
}
func (systemKeyring) Delete(service, user string) error { return keyring.Delete(service, user) }

// login is one keyring entry, well below the Windows limit of 2,560 bytes. ClientID outlives the token,
// because the server retains a connection's policy and counters for a client that signs in again.
type login struct {
	ClientID string        `json:"client_id"`
	Token    *oauth2.Token `json:"token,omitempty"`
}

// tokenStore accesses the keyring entry for one server and set of scopes.
type tokenStore struct {
	keyring Keyring
	entry   string
	lockID  string
	// semaphore is held until a keyring call returns, even after its timeout, so that unlock prompts do
	// not accumulate and a delayed write cannot overwrite a newer one.
	semaphore chan struct{}
}

func newTokenStore(ring Keyring, base, scopes string) *tokenStore {
	if ring == nil {
		ring = systemKeyring{}
	}
	// The scopes are hashed because Windows limits the length of an entry's name.
	id := fmt.Sprintf("%.8x", sha256.Sum256([]byte(base+" "+scopes)))
	return &tokenStore{keyring: ring, entry: base + " " + id, lockID: id, semaphore: make(chan struct{}, 1)}
}

// load returns the stored login, or an empty login if the entry is missing or malformed.
func (s *tokenStore) load(ctx context.Context) (login, error) {
	var secret string
	err := s.callKeyring(ctx, func() (err error) {
		secret, err = s.keyring.Get(keyringService, s.entry)
		return err
	})
	var stored login
	if err != nil || json.Unmarshal([]byte(secret), &stored) != nil {
		return login{}, err
	}
	return stored, nil
}

func (s *tokenStore) save(ctx context.Context, l login) error {
	secret, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return s.callKeyring(ctx, func() error { return s.keyring.Set(keyringService, s.entry, string(secret)) })
}

func (s *tokenStore) delete(ctx context.Context) error {
	return s.callKeyring(ctx, func() error { return s.keyring.Delete(keyringService, s.entry) })
}

// callKeyring runs call with keyringTimeout, because the keyring API accepts no context.
func (s *tokenStore) callKeyring(ctx context.Context, call func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, keyringTimeout, &KeyringError{errors.New("it did not answer, so it may be locked")})
	defer cancel()
	select {
	case s.semaphore <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	result := make(chan error, 1)
	go func() {
		result <- call()
		<-s.semaphore
	}()
	select {
	case err := <-result:
		if err == nil || errors.Is(err, keyring.ErrNotFound) {
			return nil
		}
		return &KeyringError{err}
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// lock acquires a cross-process lock on the entry, because a keyring has no compare-and-swap. The path of
// the lock file depends only on the home directory: clients start connectors without XDG_CACHE_HOME, and
// all processes must use the same file.
func (s *tokenStore) lock(ctx context.Context) (unlock func(), err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, &KeyringError{err}
	}
	dir := filepath.Join(home, ".cache", keyringService)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, &KeyringError{err}
	}
	file := flock.New(filepath.Join(dir, s.lockID+".lock"))
	if _, err := file.TryLockContext(ctx, lockPollInterval); err != nil {
		return nil, fmt.Errorf("waiting for another finfence-mcp to finish with the login: %w", err)
	}
	return func() { _ = file.Close() }, nil
}
