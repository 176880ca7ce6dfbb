package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_ImportsReportsAndUndoes(t *testing.T) {
	running := apptest.Start(t)
	u := running.NewUser()
	env := apptest.Env{"FF_DATA_DIR": running.Config.DataDir, "FF_DATABASE_URL": running.Config.DatabaseURL}
	finfenceImport := func(args ...string) (string, error) {
		var out strings.Builder
		c := &console{ctx: t.Context(), getenv: func(name string) string { return env[name] }, out: &out, err: os.Stderr}
		err := run(c, append([]string{"import", "--user", u.Email}, args...))
		return out.String(), err
	}
	accounts := func() []api.Account { return apptest.Call(u.NewKeyClient(), api.ListAccounts, nil).Data }
	file := filepath.Join(t.TempDir(), "card.csv")
	require.NoError(t, os.WriteFile(file, []byte("Date,Description,Amount\n2024-03-14,Noodles,12.50\n2024-03-15,Taxi,8.00\n"), 0o600))

	_, err := finfenceImport(file)
	assert.ErrorContains(t, err, "--sign invert if it is money spent")
	_, err = finfenceImport("--sign", "invert", "--opening-balance", "-10", "--closing-balance", "-30", file)
	assert.ErrorContains(t, err, "lead from -10.00 to -30.50")
	out, err := finfenceImport("--sign", "invert", "--opening-balance", "-10", "--closing-balance", "-30.50", "--dry-run", file)
	require.NoError(t, err)
	assert.Regexp(t, `2024-03-14 +-12.50  Noodles`, out)
	assert.Empty(t, accounts())

	out, err = finfenceImport("--sign", "invert", "--account", "Travel", "--currency", "eur", "--balance", "-20.50", "--json", file, file)
	require.NoError(t, err)
	var first, second api.Import
	lines := json.NewDecoder(strings.NewReader(out))
	require.NoError(t, lines.Decode(&first))
	require.NoError(t, lines.Decode(&second))
	assert.Equal(t, []any{2, 0, 0, 2}, []any{first.Added, first.Duplicates, second.Added, second.Duplicates})
	assert.Contains(t, out, `"first_date":"2024-03-14","last_date":"2024-03-15"`)
	assert.Equal(t, api.Money{Amount: "-20.50", Currency: "EUR"}, accounts()[0].Balance, "as the running server sees it")

	other := filepath.Join(t.TempDir(), "card.qif")
	require.NoError(t, os.WriteFile(other, []byte("!Type:Bank\nD2024-03-16\nT-8.00\nPTaxi\n^\n"), 0o600))
	out, err = finfenceImport("--account", "Travel", "--dry-run", other)
	require.NoError(t, err)
	assert.Contains(t, out, "Lines that may count twice: 2\n")

	for _, id := range []string{first.ID, second.ID} {
		_, err = finfenceImport("--undo", id)
		require.NoError(t, err)
	}
	assert.Empty(t, accounts())

	require.NoError(t, os.Truncate(file, statement.MaxBytes+1))
	_, err = finfenceImport(file)
	assert.ErrorContains(t, err, "larger than 256 MiB")
}

func TestImportCommand_ReportsAnExcludedNewAccount(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	restricted := user.NewKeyClient(apptest.WithoutAccounts(user.CreateAccount("Private", "checking").ID))
	file := filepath.Join(t.TempDir(), "next.csv")
	require.NoError(t, os.WriteFile(file, []byte("Date,Description,Debit,Credit\n2024-03-14,Noodles,12.50,\n"), 0o600))
	env := apptest.Env{"FF_DATA_DIR": server.Config.DataDir, "FF_DATABASE_URL": server.Config.DatabaseURL}
	var out strings.Builder
	c := &console{ctx: t.Context(), getenv: func(name string) string { return env[name] }, out: &out, err: os.Stderr}

	require.NoError(t, run(c, []string{"import", "--user", user.Email, file}))
	assert.Contains(t, out.String(), "Checking is hidden from Test key")
	assert.Empty(t, apptest.Call(restricted, api.ListTransactions, nil).Data)
}
