package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/platform/config"
	"github.com/finfence/finfence/server/internal/platform/jobs"
	"github.com/finfence/finfence/server/internal/transport/httpserver"
)

// gcPercent is above Go's 100 because the live heap is only a few megabytes, and would be collected every few dozen calls.
const gcPercent = 200

type serveCommand struct{}

func (serveCommand) Run(c *console) error {
	return c.serve("finfence", func(a *app.App) error {
		link, err := a.Auth.CreateSetupLink(c.ctx)
		if err != nil {
			return err
		}
		fmt.Fprintln(c.out, "URL:", a.Config.BaseURL)
		if link != "" {
			fmt.Fprintf(c.out, "\nCreate the first user within %.0f minutes at\n\n    %s\n\nor run `finfence user add EMAIL`.\n",
				identity.SetupLinkLifetime.Minutes(), link)
		}
		return nil
	})
}

// serve runs the server until c.ctx is cancelled. It binds the port before calling prepare, so that a URL that prepare prints is
// usable immediately.
func (c *console) serve(dataDirName string, prepare func(*app.App) error) error {
	if c.getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	cfg, err := config.Load(c.getenv, dataDirName)
	if err != nil {
		return err
	}
	settings, err := httpserver.ReadSettings(c.getenv)
	if err != nil {
		return err
	}
	listeners, err := httpserver.Listen(cfg.Listen, cfg.BaseURL)
	if err != nil {
		return err
	}
	defer listeners.Close()
	if base, isEphemeralPort := strings.CutSuffix(cfg.BaseURL, ":0"); isEphemeralPort {
		cfg.BaseURL = base + ":" + listeners.Port()
	}

	return c.withAppConfig(cfg, func(a *app.App) error {
		server, err := httpserver.New(settings, a.BaseURL, cfg.DataDir, a.Handler, slog.Default())
		if err != nil {
			return err
		}
		if err := prepare(a); err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(c.ctx)
		group.Go(func() error { return server.Serve(ctx, listeners...) })
		group.Go(func() error { jobs.Run(ctx, a.Jobs); return nil })
		if address := c.getenv("FF_METRICS_LISTEN"); address != "" {
			group.Go(func() error { return serveMetrics(ctx, address, a.Monitor.Handler()) })
		}
		return group.Wait()
	})
}

func serveMetrics(ctx context.Context, address string, metrics http.Handler) error {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", metrics)
	server := &http.Server{Addr: address, Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return fmt.Errorf("FF_METRICS_LISTEN: %w", err)
	}
	return nil
}
