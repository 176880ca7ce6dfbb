package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/shared/money"
)

type userCommand struct {
	Add    userAddCommand    `cmd:"" help:"Add a user. The password comes from a prompt or standard input."`
	List   userListCommand   `cmd:"" help:"List the users."`
	Passwd userPasswdCommand `cmd:"" help:"Set a user's password, remove their passkeys and sign them out."`
	Remove userRemoveCommand `cmd:"" help:"Delete a user and all their data."`
	Agents userAgentsCommand `cmd:"" help:"Give or take a user's right to connect agents."`
}

type userAddCommand struct {
	Email    string `arg:"" help:"What they sign in with."`
	Currency string `default:"USD" placeholder:"CODE" help:"The currency of their totals. Default: ${default}."`
	TimeZone string `default:"UTC" placeholder:"ZONE" help:"Such as Europe/Berlin. Default: ${default}."`
}

func (u userAddCommand) Run(c *console) error {
	currency, err := money.ParseCurrency(u.Currency)
	if err != nil {
		return err
	}
	password, err := c.readPassword()
	if err != nil {
		return err
	}
	return c.withApp(func(a *app.App) error {
		user := identity.User{Email: u.Email, Currency: currency, TimeZone: u.TimeZone, MayConnect: true}
		if err := a.Users.Create(c.ctx, &user, password); err != nil {
			return err
		}
		_, err := fmt.Fprintf(c.out, "Added %s, who can sign in at %s.\n", user.Email, a.BaseURL)
		return err
	})
}

type userListCommand struct{}

func (userListCommand) Run(c *console) error {
	return c.withApp(func(a *app.App) error {
		users, err := a.Users.List(c.ctx)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "EMAIL\tAGENTS\tCURRENCY\tTIME ZONE\tADDED")
		for _, user := range users {
			agents := "off"
			if user.MayConnect {
				agents = "on"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", user.Email, agents, user.Currency, user.TimeZone, money.DateOf(user.CreatedAt))
		}
		return table.Flush()
	})
}

type userPasswdCommand struct {
	Email string `arg:"" help:"Whose password."`
}

func (u userPasswdCommand) Run(c *console) error {
	return c.updateUser(u.Email, "Set the password of %s, removed their passkeys and signed them out.", func(a *app.App, userID string) error {
		password, err := c.readPassword()
		if err != nil {
			return err
		}
		return a.Users.ResetPassword(c.ctx, userID, password)
	})
}

type userRemoveCommand struct {
	Email string `arg:"" help:"Whom to delete."`
	Yes   bool   `short:"y" help:"Do not ask at a terminal."`
}

func (u userRemoveCommand) Run(c *console) error {
	return c.updateUser(u.Email, "Deleted %s and all their data.", func(a *app.App, userID string) error {
		if _, interactive := c.getTerminal(); interactive && !u.Yes {
			if err := c.confirm("This permanently deletes all their data. Type yes to continue: "); err != nil {
				return err
			}
		}
		return a.Users.Remove(c.ctx, userID)
	})
}

type userAgentsCommand struct {
	State string `arg:"" enum:"on,off" help:"on or off. Off stops their connections at once, without revoking them."`
	Email string `arg:"" help:"Whose right."`
}

func (u userAgentsCommand) Run(c *console) error {
	return c.updateUser(u.Email, "Agents are "+u.State+" for %s.", func(a *app.App, userID string) error {
		return a.Users.SetMayConnect(c.ctx, userID, u.State == "on")
	})
}

// updateUser runs change on the user with email, then prints successFormat with that user's email.
func (c *console) updateUser(email, successFormat string, change func(a *app.App, userID string) error) error {
	return c.withUser(email, func(a *app.App, user *identity.User) error {
		err := change(a, user.ID)
		if err == nil {
			_, err = fmt.Fprintf(c.out, successFormat+"\n", user.Email)
		}
		return err
	})
}

func (c *console) getTerminal() (descriptor int, ok bool) {
	file, ok := c.in.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// readLine reads a line from the terminal, without echo if hidden is true. It uses raw mode, so that Ctrl-C cancels the prompt and the
// terminal state is restored.
func (c *console) readLine(prompt string, hidden bool) (answer string, err error) {
	descriptor, _ := c.getTerminal()
	before, err := term.MakeRaw(descriptor)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, term.Restore(descriptor, before)) }()
	screen := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.in, c.err}, prompt)
	if hidden {
		answer, err = screen.ReadPassword(prompt)
	} else {
		answer, err = screen.ReadLine()
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("cancelled, so nothing was changed")
	}
	return answer, err
}

// confirm shows prompt on the terminal, and returns an error unless the reply is "yes".
func (c *console) confirm(prompt string) error {
	answer, err := c.readLine(prompt, false)
	if answer != "yes" {
		return cmp.Or(err, errors.New("nothing was changed"))
	}
	return nil
}

// readPassword prompts twice on a terminal, and otherwise reads the first line of standard input.
func (c *console) readPassword() (string, error) {
	if _, interactive := c.getTerminal(); !interactive {
		lines := bufio.NewScanner(c.in)
		lines.Scan()
		return strings.TrimPrefix(lines.Text(), "\ufeff"), lines.Err() // PowerShell can send a byte order mark
	}
	password, err := c.readLine("Password: ", true)
	if err != nil {
		return "", err
	}
	repeated, err := c.readLine("Password again: ", true)
	if err == nil && repeated != password {
		err = errors.New("the two passwords differ, so nothing was changed")
	}
	return password, err
}
