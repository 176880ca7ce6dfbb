// Package apptest runs the real server on a real database, for tests.
package apptest

import (
	"cmp"
	"maps"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/platform/config"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

// Server is a listening server. Its jobs run only in RunJobs.
type Server struct {
	*app.App
	// URL is this replica's URL, on localhost.
	URL   string
	Clock *Clock
	T     testing.TB

	env Env
}

// Env contains FF_ environment variables.
type Env map[string]string

// Start serves a new, empty database until the test ends.
func Start(t testing.TB, settings ...Env) *Server {
	t.Helper()
	env := Env{"FF_DATA_DIR": t.TempDir(), "FF_DATABASE_URL": databasetest.URL(t)}
	for _, overrides := range settings {
		maps.Copy(env, overrides)
	}
	return startServer(t, env, &Clock{})
}

// StartReplica starts a second server that shares only the database, the base URL and the clock with s.
func (s *Server) StartReplica() *Server { return startServer(s.T, s.env, s.Clock) }

// StartCopy starts a server on a copy of s's database, until t ends.
func (s *Server) StartCopy(t testing.TB) *Server {
	t.Helper()
	copied := databasetest.Copy(t, database.Options{URL: s.Config.DatabaseURL, Path: s.Config.DatabasePath()})
	env := maps.Clone(s.env)
	env["FF_DATA_DIR"], env["FF_DATABASE_URL"] = filepath.Dir(copied.Path), copied.URL
	var err error
	env["FF_SECRET"], err = app.GetSecretSource(s.Config).Read()
	require.NoError(t, err)
	return startServer(t, env, s.Clock)
}

func startServer(t testing.TB, env Env, clock *Clock) *Server {
	t.Helper()
	listener := httptest.NewUnstartedServer(nil)
	env = maps.Clone(env)
	env["FF_LISTEN"] = listener.Listener.Addr().String()
	serverURL := strings.Replace("http://"+env["FF_LISTEN"], "127.0.0.1", "localhost", 1)
	env["FF_BASE_URL"] = cmp.Or(env["FF_BASE_URL"], serverURL)
	cfg, err := config.Load(func(name string) string { return env[name] }, "")
	require.NoError(t, err)
	cfg.Clock = clock.Now
	cfg.InsecurePasswordHashing = true

	opened, err := app.Open(t.Context(), cfg)
	require.NoError(t, err)
	listener.Config.Handler = opened.Handler
	listener.Start()
	t.Cleanup(func() {
		listener.Close()
		require.NoError(t, opened.Close())
	})
	return &Server{App: opened, URL: serverURL, Clock: clock, T: t, env: env}
}

// RunJobs runs every periodic job once.
func (s *Server) RunJobs() {
	s.T.Helper()
	for _, job := range s.Jobs {
		require.NoError(s.T, job.Run(s.T.Context()), job.Name)
	}
}

// Clock follows real time until Set or Advance is called.
type Clock struct {
	mutex     sync.Mutex
	offset    time.Duration
	stoppedAt time.Time
}

// Now returns the server's time.
func (c *Clock) Now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.stoppedAt.IsZero() {
		return time.Now().Add(c.offset)
	}
	return c.stoppedAt.Add(c.offset)
}

// Set stops the clock at now.
func (c *Clock) Set(now time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.stoppedAt = now
	c.offset = 0
}

// Advance adds duration to the clock.
func (c *Clock) Advance(duration time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.offset += duration
}
