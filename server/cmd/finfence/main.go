// Command finfence is the Finfence server and its administration.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/platform/config"
	"github.com/finfence/finfence/shared/api"
)

type commands struct {
	Serve         serveCommand         `cmd:"" help:"Run the server."`
	Demo          demoCommand          `cmd:"" help:"Run the server with a sample household and wallet."`
	User          userCommand          `cmd:"" help:"Manage users."`
	Key           keyCommand           `cmd:"" help:"Manage API keys."`
	Import        importCommand        `cmd:"" help:"Import bank statements."`
	Export        exportCommand        `cmd:"" help:"Write out one user's data."`
	Backup        backupCommand        `cmd:"" help:"Write a backup of the whole server."`
	Restore       restoreCommand       `cmd:"" help:"Load a backup into an empty database."`
	RebuildTotals rebuildTotalsCommand `cmd:"" help:"Check stored totals and balances against the transactions, and rebuild any that differ."`
	Secret        secretCommand        `cmd:"" help:"Manage the server's secret."`
	Version       versionCommand       `cmd:"" help:"Print the version."`
}

// console is a command's context, environment and standard streams.
type console struct {
	ctx      context.Context
	getenv   func(string) string
	in       io.Reader
	out, err io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal terminates the process immediately
	if err := run(&console{ctx: ctx, getenv: os.Getenv, in: os.Stdin, out: os.Stdout, err: os.Stderr}, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "finfence:", err)
		os.Exit(1)
	}
}

func run(c *console, args []string) error {
	var level slog.Level
	if name := c.getenv("FF_LOG_LEVEL"); name != "" && level.UnmarshalText([]byte(name)) != nil {
		return errors.New("FF_LOG_LEVEL must be debug, info, warn or error")
	}
	slog.SetDefault(slog.New(slog.NewJSONHandler(c.err, &slog.HandlerOptions{Level: level})))

	parser, err := kong.New(&commands{}, kong.Name("finfence"), kong.Writers(c.out, c.err), kong.WithHyphenPrefixedParameters(true),
		kong.Description("Give an AI assistant limited access to your finances. Settings are FF_ variables: see docs/configuration.md."))
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w (see finfence --help)", err)
	}
	return command.Run(c)
}

// loadConfig loads the configuration of the real server, not of the demo.
func (c *console) loadConfig() (config.Config, error) { return config.Load(c.getenv, "finfence") }

// withUser is withApp for a command on the user with email.
func (c *console) withUser(email string, fn func(*app.App, *identity.User) error) error {
	return c.withApp(func(a *app.App) error {
		user, err := a.Users.FindByEmail(c.ctx, email)
		if err != nil {
			return err
		}
		return fn(a, user)
	})
}

// withApp opens the app and runs fn. A running server sees fn's changes immediately.
func (c *console) withApp(fn func(*app.App) error) error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	return c.withAppConfig(cfg, fn)
}

func (c *console) withAppConfig(cfg config.Config, fn func(*app.App) error) error {
	cfg.ObserveImportBytes = newHeapLimiter()
	opened, err := app.Open(c.ctx, cfg)
	if err != nil {
		return err
	}
	defer deferSuspension(opened.DB)()
	return errors.Join(fn(opened), opened.Close())
}

type versionCommand struct{}

func (versionCommand) Run(c *console) error {
	_, err := fmt.Fprintln(c.out, "finfence", api.Version)
	return err
}
