package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/tempfile"
)

type exportCommand struct {
	User   string `required:"" placeholder:"EMAIL" help:"Whose data to write."`
	Format string `enum:",json,csv" default:"" placeholder:"json|csv" help:"json for everything, csv for transactions. The default is json, unless FILE ends in .csv."`
	File   string `arg:"" optional:"" default:"-" help:"A new file to write. The default is standard output."`
}

func (cmd exportCommand) Run(c *console) error {
	export := backup.ExportJSON
	if cmd.Format == "csv" || cmd.Format == "" && strings.EqualFold(filepath.Ext(cmd.File), ".csv") {
		export = backup.ExportCSV
	}
	return c.withUser(cmd.User, func(a *app.App, user *identity.User) error {
		return c.writePrivateFile(cmd.File, func(w io.Writer) error {
			return a.Ledgers.Read(c.ctx, ledger.Owner(user.ID), func(v *ledger.View) error { return export(v, w) })
		})
	})
}

// writePrivateFile creates a file at path that only its owner can read, and that
// exists only once it is complete. The path "-" is standard output.
func (c *console) writePrivateFile(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(c.out)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already: remove it or choose another name", path)
	}
	if err := tempfile.RemoveStale(filepath.Dir(path)); err != nil {
		slog.Warn("remove stale temporary files", "error", err)
	}
	return tempfile.WriteFile(path, write)
}
