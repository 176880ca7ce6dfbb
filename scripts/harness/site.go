// Package harness runs the real programs for tests: on loopback, in a temporary home directory, without
// the developer's settings. Go's test cache does not detect that a program changed, so run such tests with
// -count=1.
package harness

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"
)

// The user that AddUser creates.
const (
	Email    = "owner@example.com"
	Password = "a long test passphrase"
)

var findRepositoryRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

// Path joins parts to the repository root.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	dir, err := findRepositoryRoot()
	require.NoError(t, err)
	return filepath.Join(dir, filepath.Join(parts...))
}

// buildPrograms builds into .cache/harness, so that unchanged programs are not linked again.
var buildPrograms = sync.OnceValues(func() (string, error) {
	checkout, err := findRepositoryRoot()
	dir := filepath.Join(checkout, ".cache", "harness")
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock") // test packages run in parallel
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", dir, "./server/cmd/finfence", "./connector/cmd/finfence-mcp")
	cmd.Dir = checkout
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return dir, nil
})

// Site is one installation: a home directory, a data directory and the two programs.
type Site struct {
	T testing.TB
	// Home is the temporary home directory and the working directory of commands.
	Home string
	// Finfence and Connector are the programs' paths.
	Finfence, Connector string
	// Env is the complete environment of each command. A later entry overrides an earlier one.
	Env []string
}

// New builds the checkout's programs and makes an empty site for them.
// env adds settings, such as FF_DATABASE_URL.
func New(t testing.TB, env ...string) *Site {
	t.Helper()
	dir, err := buildPrograms()
	require.NoError(t, err)
	return NewFrom(t, dir, env...)
}

// NewFrom returns an empty site for the programs in the directory programs.
func NewFrom(t testing.TB, programs string, env ...string) *Site {
	t.Helper()
	home := t.TempDir()
	// Replace xdg-open with a stub that appends each URL to ~/opened, so that no real browser starts.
	opener := filepath.Join(home, "bin", "xdg-open")
	require.NoError(t, os.Mkdir(filepath.Dir(opener), 0o700))
	require.NoError(t, os.WriteFile(opener, []byte("#!/bin/sh\necho \"$1\" >> \"$HOME/opened\"\necho a browser started\n"), 0o700))
	return &Site{
		T: t, Home: home,
		Finfence: filepath.Join(programs, "finfence"), Connector: filepath.Join(programs, "finfence-mcp"),
		Env: append([]string{
			"HOME=" + home, "FF_DATA_DIR=" + filepath.Join(home, "data"),
			"PATH=" + filepath.Dir(opener) + string(os.PathListSeparator) + os.Getenv("PATH"), "BROWSER=" + opener,
			// Without an address, D-Bus would find the developer's own keyring.
			"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"),
		}, env...),
	}
}

// With returns a copy of s with env appended to its environment.
func (s *Site) With(env ...string) *Site {
	changed := *s
	changed.Env = slices.Concat(s.Env, env)
	return &changed
}

// In returns a copy of s that reports to the subtest t.
func (s *Site) In(t testing.TB) *Site {
	changed := *s
	changed.T = t
	return &changed
}

// Command prepares a program to run in the site. It is killed when the test ends.
func (s *Site) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.T.Context(), program, args...)
	cmd.Dir = s.Home
	cmd.Env = s.Env
	cmd.WaitDelay = stopTimeout
	return cmd
}

// Run runs a program that must succeed, and returns its standard output, trimmed.
func (s *Site) Run(program string, args ...string) string {
	s.T.Helper()
	return Output(s.T, s.Command(program, args...))
}

// Output runs a command that must succeed, and returns its standard output, trimmed.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	require.NoError(t, cmd.Run(), "%s\n%s%s", cmd, &stdout, &stderr)
	return strings.TrimSpace(stdout.String())
}

// AddUser creates the user with Email and Password.
func (s *Site) AddUser() {
	s.T.Helper()
	cmd := s.Command(s.Finfence, "user", "add", Email)
	cmd.Stdin = strings.NewReader(Password + "\n")
	Output(s.T, cmd)
}

// Key creates an API key for the user that AddUser created. flags are passed to "finfence key create".
func (s *Site) Key(name string, flags ...string) string {
	s.T.Helper()
	return s.Run(s.Finfence, append([]string{"key", "create", "--user", Email, "--name", name}, flags...)...)
}
