package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

func TestBackup_RestoreAndExportRoundTrip(t *testing.T) {
	running := apptest.Start(t, apptest.Env{"FF_DATABASE_URL": ""})
	u := running.NewUser()
	u.AddTransaction(u.CreateAccount("Cash", ledger.Cash), "2026-05-01", -450, "Corner Market", "groceries")
	first := apptest.Env{"FF_DATA_DIR": running.Config.DataDir}
	elsewhere := func() apptest.Env {
		return apptest.Env{"FF_DATA_DIR": t.TempDir(), "FF_DATABASE_URL": databasetest.URL(t)}
	}
	finfence := func(env apptest.Env, args ...string) string {
		var out strings.Builder
		if err := run(&console{ctx: t.Context(), getenv: func(name string) string { return env[name] }, out: &out, err: os.Stderr}, args); err != nil {
			return "failed: " + err.Error()
		}
		return out.String()
	}
	file := filepath.Join(t.TempDir(), "one.backup")
	secretFile := filepath.Join(running.Config.DataDir, "secret")

	assert.Contains(t, finfence(first, "backup", file), secretFile)
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	assert.Regexp(t, "failed: .* exists already", finfence(first, "backup", file))
	assert.Regexp(t, "failed: .* already has users", finfence(first, "restore", file))

	second := elsewhere()
	assert.Regexp(t, "failed: .* nothing to back up", finfence(second, "backup", file+"2"))
	assert.Regexp(t, "failed: .* another secret", finfence(second, "restore", file))
	secret, err := os.ReadFile(secretFile)
	require.NoError(t, err)
	second["FF_SECRET"] = strings.TrimSpace(string(secret))
	assert.Contains(t, finfence(second, "restore", file), "Restored")
	assert.Contains(t, finfence(second, "export", "--user", u.Email, "--format", "csv"), "2026-05-01,Cash,Corner Market,,Groceries,-4.50,USD")

	third := elsewhere()
	assert.Contains(t, finfence(third, "restore", "--new-secret", file), "Restored")
	assert.Contains(t, finfence(third, "export", "--user", u.Email), `"merchant":"Corner Market"`)
}

func TestBackup_EncryptedRoundTrip(t *testing.T) {
	source := apptest.Start(t)
	user := source.NewUser()
	user.AddTransaction(user.CreateAccount("Cash", ledger.Cash), "2026-05-01", -450, "Corner Market", "groceries")
	directory := t.TempDir()
	writeFile := func(name, content string) string {
		require.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(content), 0o600))
		return filepath.Join(directory, name)
	}
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // most age users have such a key
	require.NoError(t, err)
	otherIdentity, err := age.GenerateHybridIdentity()
	require.NoError(t, err)
	identityPath := writeFile("identity", "# comment\n"+identity.String()+"\n")

	for _, invalid := range []string{"", identity.String()} {
		_, err = runCommand(source, nil, "backup", "--encrypt-to", invalid, "-")
		require.ErrorContains(t, err, "must be an age recipient")
		assert.NotContains(t, err.Error(), identity.String())
	}
	encrypted, err := runCommand(source, nil, "backup", "--encrypt-to", identity.Recipient().String(), "-")
	require.NoError(t, err)
	_, err = age.Decrypt(strings.NewReader(encrypted), identity)
	require.NoError(t, err)
	backupPath := writeFile("backup.age", encrypted)

	target := apptest.Env{"FF_DATA_DIR": t.TempDir(), "FF_DATABASE_URL": databasetest.URL(t)}
	staleCopy := filepath.Join(target["FF_DATA_DIR"], "restore-123")
	require.NoError(t, os.Mkdir(staleCopy, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(staleCopy, "upgrade.db"), nil, 0o600))
	for expected, args := range map[string][]string{
		"add --identity":     {backupPath},
		"decrypt the backup": {backupPath, "--identity", writeFile("other", otherIdentity.String())},
		"another secret":     {backupPath, "--identity", identityPath},
	} {
		_, err := runCommand(source, target, append([]string{"restore"}, args...)...)
		assert.ErrorContains(t, err, expected)
	}
	assert.NoFileExists(t, filepath.Join(target["FF_DATA_DIR"], "secret"))
	assert.NoDirExists(t, staleCopy)

	_, err = runCommand(source, target, "restore", "--new-secret", "--identity", identityPath, writeFile("truncated", encrypted[:len(encrypted)-1]))
	require.Error(t, err)
	_, err = runCommand(source, target, "restore", "--new-secret", "--identity", identityPath, backupPath)
	require.NoError(t, err)
	exported, err := runCommand(source, target, "export", "--user", user.Email)
	require.NoError(t, err)
	assert.Contains(t, exported, "Corner Market")
}
