// Command finfence-mcp connects an MCP client on this computer to a Finfence server.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/pkg/browser"

	"github.com/finfence/finfence/connector"
)

const description = `Connects an MCP client on this computer to a Finfence server.

Settings come from the environment:

	FF_BASE_URL  the server's URL (default http://localhost:8403)
	FF_API_KEY   a key to use instead of signing in through the browser
	FF_SCOPES    the scopes to ask for at sign-in (default: read the ledger)`

type commands struct {
	Serve   serveCommand   `cmd:"" default:"1" help:"Speak MCP on standard input and output (the default)."`
	Login   loginCommand   `cmd:"" help:"Sign in through the browser, and keep the login in the system keyring."`
	Logout  logoutCommand  `cmd:"" help:"Revoke the login and remove it from the keyring."`
	Status  statusCommand  `cmd:"" help:"Show the connection and what it may do."`
	Install installCommand `cmd:"" help:"Add the connector to a client's configuration."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	command := kong.Parse(&commands{}, kong.Name("finfence-mcp"), kong.Description(description),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.BindToProvider(newConnectorFromEnvironment))
	err := command.Run()
	stop()
	command.FatalIfErrorf(err)
}

func newConnectorFromEnvironment() (*connector.Connector, error) {
	return connector.New(connector.Config{
		BaseURL:     os.Getenv("FF_BASE_URL"),
		APIKey:      os.Getenv("FF_API_KEY"),
		Scopes:      os.Getenv("FF_SCOPES"),
		OpenBrowser: openBrowser,
	})
}

// openBrowser ignores errors, because the URL is always displayed as well.
func openBrowser(link string) {
	// The browser's output must not reach the protocol stream.
	browser.Stdout = nil
	browser.Stderr = nil
	_ = browser.OpenURL(link)
}
