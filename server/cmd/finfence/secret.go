package main

import (
	"errors"
	"fmt"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

//nolint:gosec // a message about the secret, not a credential
const secretResetEffects = `Ledgers, users, passwords, passkeys, API keys and OAuth connections do not depend on the secret. These do:
  - Bank links need a new setup token. Their accounts and rows stay.
  - Notification addresses and outside shops must be entered again. An order in progress at an outside shop cannot be followed or cancelled from here.
  - Statements that were uploaded but not yet imported are discarded, and page cursors expire.
  - The next statement finds its account by the last four digits of the number. Where two accounts share those, choose the account once.
`

type secretCommand struct {
	Reset secretResetCommand `cmd:"" help:"Replace a lost secret, keeping everything that does not depend on it. Stop the server first."`
}

type secretResetCommand struct {
	Yes bool `short:"y" help:"Do not ask for confirmation."`
}

// Run adopts the secret in FF_SECRET or the secret file, and creates the file if there is neither.
func (cmd secretResetCommand) Run(c *console) error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	db, err := app.OpenDatabase(c.ctx, cfg)
	if err != nil {
		return err
	}
	defer db.Close()
	stored, err := secret.GetStoredFingerprint(db.Query(c.ctx))
	if err != nil {
		return err
	}
	if stored == "" {
		return errors.New("the database is new and has no secret to reset: check FF_DATA_DIR and FF_DATABASE_URL")
	}
	source := app.GetSecretSource(cfg)
	// A wrong FF_SECRET can override a correct file.
	for _, candidate := range []secret.Source{source, {DataDir: cfg.DataDir}} {
		if keys, err := candidate.Load(); err == nil && keys.Fingerprint() == stored {
			return fmt.Errorf("the database's secret is not lost: it is in %s, so nothing was changed", candidate.Location())
		}
	}

	fmt.Fprint(c.out, secretResetEffects)
	if err := cmd.confirm(c); err != nil {
		return err
	}
	// The file is written first, so a reset that is interrupted can be run again.
	keys, err := source.LoadOrCreate(c.ctx)
	if err != nil {
		return err
	}
	if err := db.Write(c.ctx, func(tx *gorm.DB) error { return backup.ResetSecret(tx, keys) }); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "The database now uses the secret in %s. Keep a copy of it, and restart every server with it.\n"+
		"To restore a backup made before now, add --new-secret.\n", source.Location())
	return err
}

func (cmd secretResetCommand) confirm(c *console) error {
	if cmd.Yes {
		return nil
	}
	if _, interactive := c.getTerminal(); !interactive {
		return errors.New("nothing was changed: add --yes to reset the secret")
	}
	return c.confirm("This cannot be undone. Type yes to reset the secret: ")
}
