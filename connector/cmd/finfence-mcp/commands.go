package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/finfence/finfence/connector"
	"github.com/finfence/finfence/connector/internal/install"
	"github.com/finfence/finfence/shared/api"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, c *connector.Connector) error {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintln(os.Stderr, "finfence-mcp is waiting for an MCP client on standard input. To set one up, see finfence-mcp --help.")
	}
	return c.Serve(ctx, os.Stdin, os.Stdout)
}

type loginCommand struct{}

func (loginCommand) Run(ctx context.Context, c *connector.Connector) error {
	err := c.Login(ctx, func(link string) {
		fmt.Printf("Approve the connection in your browser. If none opens, use this link on this computer:\n\n%s\n\n", link)
	})
	if err != nil {
		return fmt.Errorf("not signed in: %w", err)
	}
	return statusCommand{}.Run(ctx, c)
}

type logoutCommand struct{}

func (logoutCommand) Run(ctx context.Context, c *connector.Connector) error {
	switch err := c.Logout(ctx); {
	case errors.Is(err, connector.ErrSignedOut):
		fmt.Printf("There is no login to %s with these FF_SCOPES. One made with other scopes needs those, or Agents in the dashboard.\n", c.BaseURL())
	case err != nil:
		return fmt.Errorf("not signed out: %w", err)
	default:
		fmt.Println("Signed out of", c.BaseURL())
	}
	return nil
}

type statusCommand struct{}

func (statusCommand) Run(ctx context.Context, c *connector.Connector) error {
	me, err := c.Me(ctx)
	if errors.Is(err, connector.ErrSignedOut) {
		return fmt.Errorf("not signed in to %s with these FF_SCOPES: run finfence-mcp login", c.BaseURL())
	}
	if err != nil {
		return err
	}
	method := "OAuth, in the system keyring"
	changes := "not allowed"
	if c.UsesKey() {
		method = "the API key in FF_API_KEY"
	}
	if me.ExpiresAt != nil {
		method += ", until " + me.ExpiresAt.Local().Format(time.DateOnly)
	}
	if me.AllowChanges {
		changes = "allowed"
	}
	fmt.Printf("Signed in:  %s\nConnection: %s\nUsing:      %s\nScopes:     %s\nChanges:    %s\nTools:      %d\n",
		c.BaseURL(), me.Name, method, me.Scopes, changes, len(me.Tools))
	return nil
}

type installCommand struct {
	Client string `arg:"" enum:"claude-desktop,claude-code,cursor,vscode" help:"One of ${enum}."`
}

func (i installCommand) Run(c *connector.Connector) error {
	command, err := findStablePath()
	if err != nil {
		return err
	}
	// Clients do not pass on their environment, so the settings are written to the entry.
	env := map[string]string{}
	if os.Getenv("FF_BASE_URL") != "" {
		env["FF_BASE_URL"] = c.BaseURL()
	}
	if scopes := os.Getenv("FF_SCOPES"); scopes != "" {
		env["FF_SCOPES"] = scopes
	}
	path, err := install.WriteEntry(i.Client, install.Entry{Command: command, Env: env})
	if err != nil {
		return err
	}
	fmt.Printf("Added finfence to %s\nRestart the client. Its first call opens the sign-in page.\n", path)
	if c.UsesKey() {
		fmt.Println(`FF_API_KEY was not written to the file. To use the key instead of signing in, add it under the entry's "env".`)
	}
	return nil
}

// findStablePath returns a path of this program that remains valid after upgrades.
func findStablePath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(filepath.ToSlash(self), "/_npx/") {
		return "", errors.New("npx runs this program from a cache that gets cleared: install it with npm install --global, then run this again")
	}
	// A package manager's symlink on the PATH outlives the versioned directory that it points to.
	if link, err := exec.LookPath("finfence-mcp"); err == nil {
		if target, err := filepath.EvalSymlinks(link); err == nil && target == self {
			return link, nil
		}
	}
	return self, nil
}

type versionCommand struct{}

func (versionCommand) Run() error {
	fmt.Println("finfence-mcp", api.Version)
	return nil
}
