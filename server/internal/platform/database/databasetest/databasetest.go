// Package databasetest creates a real, empty database for each test: SQLite, or PostgreSQL if FF_TEST_DATABASE_URL names a server
// that may create databases.
package databasetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// URL creates an empty PostgreSQL database that is dropped when t ends, and returns its URL. It returns "" when tests run on
// SQLite.
func URL(t testing.TB) string {
	t.Helper()
	if os.Getenv(serverVariable) == "" {
		return ""
	}
	return createDatabase(t, "template1")
}

const serverVariable = "FF_TEST_DATABASE_URL"

func createDatabase(t testing.TB, template string) string {
	t.Helper()
	name := "finfence_test_" + strings.ToLower(rand.Text())
	execAsAdministrator(t, "CREATE DATABASE "+name+" TEMPLATE "+template)
	t.Cleanup(func() { execAsAdministrator(t, "DROP DATABASE "+name+" WITH (FORCE)") })

	databaseURL, err := url.Parse(os.Getenv(serverVariable))
	require.NoError(t, err)
	databaseURL.Path = "/" + name
	return databaseURL.String()
}

func execAsAdministrator(t testing.TB, statement string) {
	t.Helper()
	ctx := context.Background() // t.Context is cancelled before cleanup functions run
	conn, err := pgx.Connect(ctx, os.Getenv(serverVariable))
	require.NoError(t, err)
	_, err = conn.Exec(ctx, statement)
	require.NoError(t, errors.Join(err, conn.Close(ctx)))
}

// Options returns the options of a new database. Opening them twice simulates two replicas.
func Options(t testing.TB) database.Options {
	t.Helper()
	return database.Options{URL: URL(t), Path: filepath.Join(t.TempDir(), "finfence.db")}
}

// Open opens a new database until the test ends.
func Open(t testing.TB) *database.DB {
	t.Helper()
	return OpenWith(t, Options(t))
}

// OpenWith opens the given database until the test ends.
func OpenWith(t testing.TB, options database.Options) *database.DB {
	t.Helper()
	db, err := database.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Copy creates a second database with the same contents as from, ids included. Nothing may be writing to from.
func Copy(t testing.TB, from database.Options) database.Options {
	t.Helper()
	to := database.Options{Path: filepath.Join(t.TempDir(), filepath.Base(from.Path))}
	if from.URL == "" {
		source, err := sql.Open("sqlite", from.Path)
		require.NoError(t, err)
		_, err = source.ExecContext(t.Context(), "VACUUM INTO ?", to.Path)
		require.NoError(t, errors.Join(err, source.Close()))
		return to
	}
	config, err := pgx.ParseConfig(from.URL)
	require.NoError(t, err)
	// A template may have no other sessions. Its server's pool reconnects by itself.
	execAsAdministrator(t, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '"+config.Database+"'")
	to.URL = createDatabase(t, config.Database)
	return to
}
