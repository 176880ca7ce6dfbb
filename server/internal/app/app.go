// Package app constructs the server: its services, routes and periodic jobs.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"

	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/config"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/jobs"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

// App is a server that is open but not listening. Commands use it without serving.
type App struct {
	*Services
	// Handler serves every route.
	Handler http.Handler
	// PageRoutes lists the route of every dashboard page, so that tests can check their coverage.
	PageRoutes []string
	// Jobs is the periodic work of a listening server.
	Jobs []jobs.Job
}

// Open opens the data directory and the database, and constructs the App. The caller must call Close.
func Open(ctx context.Context, cfg config.Config) (*App, error) {
	db, err := OpenDatabase(ctx, cfg)
	if err != nil {
		return nil, err
	}
	app, err := newApp(ctx, cfg, db)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return app, nil
}

func newApp(ctx context.Context, cfg config.Config, db *database.DB) (*App, error) {
	baseURL, err := url.Parse(cfg.BaseURL)
	if err != nil {
		return nil, err
	}
	keys, err := GetSecretSource(cfg).LoadForDatabase(ctx, db)
	if err != nil {
		return nil, err
	}
	services, err := newServices(cfg, baseURL, db, keys)
	if err != nil {
		return nil, err
	}
	handler, pageRoutes, err := newHandler(services)
	if err != nil {
		return nil, err
	}
	if err := services.Ledgers.RefreshSearch(ctx); err != nil {
		return nil, err
	}
	return &App{Services: services, Handler: handler, PageRoutes: pageRoutes, Jobs: listJobs(services)}, services.Ledgers.RefreshTotals(ctx)
}

// OpenDatabase creates the data directory with mode 0700, removes what a killed restore left in it, and opens the database.
func OpenDatabase(ctx context.Context, cfg config.Config) (*database.DB, error) {
	err := os.MkdirAll(cfg.DataDir, 0o700)
	if err == nil {
		err = os.Chmod(cfg.DataDir, 0o700) //nolint:gosec // a directory needs its execute bit
	}
	if err != nil {
		return nil, fmt.Errorf("use the data directory (FF_DATA_DIR): %w", err)
	}
	if err := backup.RemoveStaleCopies(cfg.DataDir); err != nil {
		slog.WarnContext(ctx, "remove stale temporary files", "error", err)
	}
	return database.Open(ctx, database.Options{URL: cfg.DatabaseURL, Path: cfg.DatabasePath(), Clock: cfg.Clock})
}

// GetSecretSource returns the location of the secret under cfg.
func GetSecretSource(cfg config.Config) secret.Source {
	return secret.Source{Value: cfg.Secret, DataDir: cfg.DataDir}
}

// Close closes the database.
func (a *App) Close() error { return a.DB.Close() }
