package main

import (
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

type keyCommand struct {
	Create keyCreateCommand `cmd:"" help:"Make a key, and print it alone on standard output."`
	List   keyListCommand   `cmd:"" help:"List a user's keys."`
	Revoke keyRevokeCommand `cmd:"" help:"Revoke a key."`
}

type keyCreateCommand struct {
	User              string      `required:"" placeholder:"EMAIL" help:"Whose key it is."`
	Name              string      `required:"" help:"What will use it."`
	Scopes            string      `placeholder:"\"A B\"" help:"Scopes, separated by spaces. Default: the seven ledger reads."`
	AllowChanges      bool        `help:"Let its write scopes be used."`
	Hide              []api.Field `placeholder:"FIELD" help:"Hide a field, such as transaction.merchant."`
	ExcludeAccount    []string    `placeholder:"NAME" sep:"none" help:"Leave out an account."`
	ExcludeCategory   []string    `placeholder:"NAME" sep:"none" help:"Leave out a category and its children."`
	ShowBalances      bool        `help:"Show balances, although they include amounts that are hidden."`
	ShowUncategorized bool        `help:"Show uncategorized rows, although a category is excluded."`
	RateLimit         int         `default:"30" placeholder:"PER_MINUTE" help:"Calls a minute. Default: ${default}."`
	Days              int         `default:"30" placeholder:"N" help:"Days until it expires, up to 365. Default: ${default}."`
}

func (k keyCreateCommand) Run(c *console) error {
	policy := connection.NewDefaultPolicy(k.RateLimit)
	policy.AllowChanges = k.AllowChanges
	policy.Privacy = privacy.Settings{Hidden: k.Hide, ShowBalances: k.ShowBalances, ShowUncategorized: k.ShowUncategorized}
	if k.Scopes != "" {
		var unknown []string
		if policy.Scopes, unknown = api.ParseScopes(k.Scopes); len(unknown) > 0 {
			return fmt.Errorf("%q is not a scope: choose from %s", unknown[0], api.AllScopes)
		}
	}
	return c.withUser(k.User, func(a *app.App, user *identity.User) error {
		if err := a.Ledgers.Read(c.ctx, ledger.Owner(user.ID), func(v *ledger.View) error { return k.resolveExclusions(v, &policy.Privacy) }); err != nil {
			return err
		}
		_, key, err := a.Connections.CreateKey(c.ctx, user.ID, k.Name, policy, k.Days)
		if err == nil {
			_, err = fmt.Fprintln(c.out, key)
		}
		return err
	})
}

// resolveExclusions adds the named accounts and categories to settings. A name that matches nothing is an error, because the key would
// expose the data that it was meant to exclude.
func (k keyCreateCommand) resolveExclusions(v *ledger.View, settings *privacy.Settings) error {
	for _, name := range k.ExcludeAccount {
		account := v.FindAccountByName(name)
		if account == nil {
			return fmt.Errorf("there is no account named %q, so no key was made: use the name that the dashboard shows", name)
		}
		settings.ExcludedAccounts = append(settings.ExcludedAccounts, account.ID)
	}
	for _, name := range k.ExcludeCategory {
		before := len(settings.ExcludedCategories)
		for _, category := range v.Categories() {
			if category.IsNamed(name) {
				settings.ExcludedCategories = append(settings.ExcludedCategories, category.ID)
			}
		}
		if len(settings.ExcludedCategories) == before {
			return fmt.Errorf("there is no category named %q, so no key was made: use the name that the dashboard shows", name)
		}
	}
	return nil
}

type keyListCommand struct {
	User string `required:"" placeholder:"EMAIL" help:"Whose keys."`
}

func (k keyListCommand) Run(c *console) error {
	return c.withKeys(k.User, func(a *app.App, keys []*connection.Connection) error {
		table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tNAME\tENDS IN\tSTATE\tEXPIRES\tCHANGES\tSCOPES")
		for _, key := range keys {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%t\t%s\n", key.ID, key.Name, key.KeyHint, key.State(a.DB.Now()),
				key.ExpiresAt.Format(time.DateOnly), key.Policy.AllowChanges, key.Policy.Scopes)
		}
		return table.Flush()
	})
}

type keyRevokeCommand struct {
	User string `placeholder:"EMAIL" help:"Whose key it is. Needed only to revoke by name."`
	Key  string `arg:"" help:"The key's id or name, from finfence key list."`
}

func (k keyRevokeCommand) Run(c *console) error {
	if k.User == "" {
		return c.withApp(func(a *app.App) error {
			found, err := a.Connections.GetByID(c.ctx, k.Key)
			if api.CodeOf(err) == api.CodeNotFound {
				return errors.New("no key has that id: see `finfence key list`, or add --user to revoke by name")
			}
			if err != nil {
				return err
			}
			return a.Connections.Revoke(c.ctx, found.UserID, found.ID)
		})
	}
	return c.withKeys(k.User, func(a *app.App, keys []*connection.Connection) error {
		var matches []*connection.Connection
		for _, key := range keys {
			if key.ID == k.Key || key.Name == k.Key && key.RevokedAt == nil {
				matches = append(matches, key)
			}
		}
		if len(matches) != 1 {
			return fmt.Errorf("%d keys match: give one id from `finfence key list`", len(matches))
		}
		return a.Connections.Revoke(c.ctx, matches[0].UserID, matches[0].ID)
	})
}

func (c *console) withKeys(email string, fn func(*app.App, []*connection.Connection) error) error {
	return c.withUser(email, func(a *app.App, user *identity.User) error {
		all, err := a.Connections.List(c.ctx, user.ID)
		if err != nil {
			return err
		}
		return fn(a, slices.DeleteFunc(all, func(found *connection.Connection) bool { return !found.IsKey() }))
	})
}
