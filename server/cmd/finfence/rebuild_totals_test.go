package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

func TestRebuildTotals_CommandAndRestoreRepairOverflowedTotals(t *testing.T) {
	server := apptest.Start(t, apptest.Env{"FF_DATABASE_URL": ""})
	server.NewUser()
	user := server.NewUser()
	account := user.CreateAccount("Cash", ledger.Cash)
	user.SetBalance(account, "2026-04-01", 1000)
	user.AddTransaction(account, "2026-05-01", -450, "Corner Market", "groceries")
	// SQLite converts an overflowed sum to a float.
	require.NoError(t, server.DB.Query(t.Context()).Exec("UPDATE monthly_flows SET expenses = expenses + 9223372036854775807").Error)
	runCommand := func(env apptest.Env, args ...string) string {
		var out strings.Builder
		require.NoError(t, run(&console{ctx: t.Context(), getenv: func(name string) string { return env[name] }, out: &out, err: os.Stderr}, args))
		return out.String()
	}
	source := apptest.Env{"FF_DATA_DIR": server.Config.DataDir}
	destination := apptest.Env{"FF_DATA_DIR": t.TempDir(), "FF_DATABASE_URL": databasetest.URL(t)}
	backupPath := filepath.Join(t.TempDir(), "damaged.backup")
	secretText, err := os.ReadFile(filepath.Join(server.Config.DataDir, "secret"))
	require.NoError(t, err)
	destination["FF_SECRET"] = strings.TrimSpace(string(secretText))

	runCommand(source, "backup", backupPath)
	runCommand(destination, "restore", backupPath)
	assert.Equal(t, "Ledgers checked: 2. Rebuilt: 0.\n", runCommand(destination, "rebuild-totals"))
	assert.Equal(t, "Ledgers checked: 2. Rebuilt: 1.\n", runCommand(source, "rebuild-totals"))
	assert.Equal(t, "Ledgers checked: 2. Rebuilt: 0.\n", runCommand(source, "rebuild-totals"))
}
