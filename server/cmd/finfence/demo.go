package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/app/demo"
	"github.com/finfence/finfence/server/internal/transport/clientconfig"
)

const (
	demoEmail = "demo@example.com"
	// demoRateLimit is high enough to try every tool in quick succession.
	demoRateLimit = 600
)

type demoCommand struct{}

// Run recreates the household on each start, so that its history ends today and earlier credentials are invalid.
func (demoCommand) Run(c *console) error {
	return c.serve("finfence-demo", func(a *app.App) error {
		users, err := a.Users.List(c.ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(users, func(u identity.User) bool { return !u.IsDemo }) {
			return errors.New("this database holds real users, so the demo will not run in it: unset FF_DATA_DIR and FF_DATABASE_URL, or point them somewhere empty")
		}
		for _, existing := range users {
			if err := a.Users.Remove(c.ctx, existing.ID); err != nil {
				return err
			}
		}

		user := &identity.User{Email: demoEmail, MayConnect: true, IsDemo: true}
		password := strings.ToLower(rand.Text())
		if err := a.Users.Create(c.ctx, user, password); err != nil {
			return err
		}
		if err := demo.Seed(c.ctx, a.Ledgers, user.ID, demo.Months); err != nil {
			return err
		}
		_, key, err := a.Connections.CreateKey(c.ctx, user.ID, "Demo key", connection.NewFullAccessPolicy(demoRateLimit), connection.DefaultKeyDays)
		if err != nil {
			return err
		}

		var text strings.Builder
		fmt.Fprintf(&text, "URL: %s\nEmail: %s\nPassword: %s\nAPI key: %s\n", a.Config.BaseURL, user.Email, password, key)
		for _, s := range clientconfig.BuildSnippets(a.Config.BaseURL, key, findConnectorCommand()) {
			fmt.Fprintf(&text, "\n%s. %s:\n\n    %s\n", s.Client, s.Where, strings.ReplaceAll(s.Text, "\n", "\n    "))
		}
		_, err = fmt.Fprintf(c.out, "%s\nThe household is made up, and starts afresh each time. Press Ctrl-C to stop.\n", &text)
		return err
	})
}

// findConnectorCommand returns the path of the connector in this executable's directory, or its bare name if there is none.
func findConnectorCommand() string {
	const name = "finfence-mcp"
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path
		}
	}
	return name
}
