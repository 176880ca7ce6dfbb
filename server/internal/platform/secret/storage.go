package secret

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

const (
	lockTimeout      = 5 * time.Second
	lockPollInterval = 10 * time.Millisecond
)

// ErrMissing reports that FF_SECRET is not set and the secret file is absent or empty.
var ErrMissing = errors.New("the secret is missing")

// Source locates the server's secret.
type Source struct {
	// Value is FF_SECRET. If it is empty, the secret is in a file in DataDir.
	Value   string
	DataDir string
}

func (s Source) getPath() string { return filepath.Join(s.DataDir, "secret") }

// Location returns "FF_SECRET" or the path of the secret file, for messages.
func (s Source) Location() string {
	if s.Value != "" {
		return "FF_SECRET"
	}
	return s.getPath()
}

// Read returns the secret, or ErrMissing. It writes nothing.
func (s Source) Read() (string, error) {
	if s.Value != "" {
		return s.Value, nil
	}
	content, err := os.ReadFile(s.getPath())
	value := strings.TrimSpace(string(content))
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && value == "":
		return "", ErrMissing
	case err == nil && len(value) < minLength:
		return "", fmt.Errorf("%s is damaged: restore it from your copy, or delete it and run `finfence secret reset`", s.getPath())
	}
	return value, err
}

// Load returns the keys of the secret, or ErrMissing.
func (s Source) Load() (Keys, error) {
	value, err := s.Read()
	if err != nil {
		return Keys{}, err
	}
	return New(value)
}

// LoadOrCreate is Load, but writes a new secret file if the secret is missing.
func (s Source) LoadOrCreate(ctx context.Context) (keys Keys, err error) {
	if keys, err := s.Load(); !errors.Is(err, ErrMissing) {
		return keys, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(s.getPath() + "-lock")
	if _, err := lock.TryLockContext(ctx, lockPollInterval); err != nil {
		return Keys{}, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	// Another process may have written the file before the lock was acquired.
	if keys, err := s.Load(); !errors.Is(err, ErrMissing) {
		return keys, err
	}
	value := Token("")
	if err := atomic.WriteFile(s.getPath(), strings.NewReader(value+"\n")); err != nil {
		return Keys{}, err
	}
	return New(value)
}
