package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"

	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

type backupCommand struct {
	EncryptTo []string `placeholder:"RECIPIENT" sep:"none" help:"Encrypt to an age recipient (age1...), as age-keygen prints. Repeat it for several."`
	File      string   `arg:"" optional:"" help:"A new file to write, or - for standard output. The default is named for the time."`
}

func (cmd backupCommand) Run(c *console) error {
	recipients, err := cmd.parseRecipients()
	if err != nil {
		return err
	}
	return c.withApp(func(a *app.App) error {
		// A scheduled backup with the wrong settings must fail instead of saving an empty database.
		if users, err := a.Users.List(c.ctx); err != nil {
			return err
		} else if len(users) == 0 {
			return errors.New("the database has no users, so there is nothing to back up: check FF_DATA_DIR and FF_DATABASE_URL")
		}
		defaultName := a.DB.Now().Format("finfence-20060102-150405.backup")
		encryption := "It is not encrypted: --encrypt-to does that."
		write := func(w io.Writer) error { return backup.Write(c.ctx, a.DB, w) }
		if len(recipients) > 0 {
			defaultName += ".age"
			encryption = "It is encrypted: a restore needs --identity."
			write = func(w io.Writer) error { return backup.WriteEncrypted(c.ctx, a.DB, w, recipients) }
		}
		cmd.File = cmp.Or(cmd.File, defaultName)
		if err := c.writePrivateFile(cmd.File, write); err != nil {
			return err
		}
		report := c.out
		if cmd.File == "-" {
			report = c.err
			cmd.File = "the backup"
		}
		_, err := fmt.Fprintf(report, "Wrote %s. %s\nA restore also needs the server's secret, which is not in the backup. "+
			"It is in %s: keep a copy apart from the backup.\n", cmd.File, encryption, app.GetSecretSource(a.Config).Location())
		return err
	})
}

func (cmd backupCommand) parseRecipients() (recipients []age.Recipient, err error) {
	for _, value := range cmd.EncryptTo {
		parsed, err := age.ParseRecipients(strings.NewReader(value)) //nolint:staticcheck // its replacement rejects the X25519 keys that most age users have
		if err != nil {
			// The parser's message can repeat the value, which may be a private key.
			return nil, errors.New("--encrypt-to must be an age recipient, which starts with age1: `age-keygen -y FILE` prints that of an identity file")
		}
		recipients = append(recipients, parsed...)
	}
	return recipients, nil
}

type restoreCommand struct {
	File      string `arg:"" help:"The backup, or - for standard input."`
	Identity  string `placeholder:"FILE" help:"The age identity file that decrypts a backup made with --encrypt-to."`
	NewSecret bool   `help:"Go on without the backup's secret, if that is lost. Bank links, notification addresses and outside shops must then be set up again."`
}

// Run opens only the database: app.Open would bind the empty database to a secret before the backup's secret is known.
func (cmd restoreCommand) Run(c *console) error {
	cfg, err := c.loadConfig()
	if err != nil {
		return err
	}
	identities, err := cmd.readIdentities()
	if err != nil {
		return err
	}
	input := c.in
	if cmd.File != "-" {
		opened, err := os.Open(cmd.File)
		if err != nil {
			return err
		}
		defer opened.Close()
		input = opened
	}
	file, err := backup.Open(input, identities...)
	if err != nil {
		return err
	}
	db, err := app.OpenDatabase(c.ctx, cfg)
	if err != nil {
		return err
	}
	defer db.Close()
	// This check is first, so that the operator is never told to replace the secret of a server in use.
	if err := backup.RequireEmpty(db.Query(c.ctx)); err != nil {
		return err
	}
	keys, err := cmd.loadKeys(c, app.GetSecretSource(cfg), file)
	if err != nil {
		return err
	}
	if err := file.Restore(c.ctx, db, keys, cfg.DataDir); err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.out, "Restored the backup of %s. Everyone is signed out.\n"+
		"Connections, mandates and bank links are suspended until their user resumes them in the dashboard.\n", file.CreatedAt.Format("2006-01-02 15:04 UTC"))
	if !file.MadeWith(keys) {
		fmt.Fprint(c.out, secretResetEffects)
	}
	return err
}

func (cmd restoreCommand) readIdentities() ([]age.Identity, error) {
	if cmd.Identity == "" {
		return nil, nil
	}
	file, err := os.Open(cmd.Identity)
	if err != nil {
		return nil, fmt.Errorf("--identity: %w", err)
	}
	defer file.Close()
	identities, err := age.ParseIdentities(file)
	if err != nil {
		return nil, fmt.Errorf("--identity must be a file that age-keygen wrote: %w", err)
	}
	return identities, nil
}

// loadKeys returns the keys to restore file under. It creates a secret only with --new-secret.
func (cmd restoreCommand) loadKeys(c *console, source secret.Source, file *backup.File) (secret.Keys, error) {
	if cmd.NewSecret {
		return source.LoadOrCreate(c.ctx)
	}
	keys, err := source.Load()
	if errors.Is(err, secret.ErrMissing) || err == nil && !file.MadeWith(keys) {
		return keys, fmt.Errorf("the backup was made with another secret. Put that one in %s: it is the first server's FF_SECRET, "+
			"or the file `secret` in its data directory. If it is lost, add --new-secret", source.Location())
	}
	return keys, err
}
