package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

// buildOFX returns a statement of accountNumber with one row on each of days in March 2026.
func buildOFX(accountNumber string, days ...int) string {
	file := "<OFX><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>" + accountNumber + "<ACCTTYPE>CHECKING</BANKACCTFROM>\n"
	for _, day := range days {
		file += fmt.Sprintf("<STMTTRN><DTPOSTED>202603%02d<TRNAMT>-%d.00<FITID>%d<NAME>Shop %d</STMTTRN>\n", day, day, day, day)
	}
	return file + "</STMTRS></OFX>"
}

func TestSecretReset_KeepsAccessAndAccountMatching(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	key := user.NewKeyClient()
	importFile := func(content string) api.Import {
		return apptest.Call(key, api.ImportStatement, apptest.Args{"content": content}).Data
	}
	first := importFile(buildOFX("00001111", 1, 2)).Accounts[0].AccountID
	second := importFile(buildOFX("00002222", 10)).Accounts[0].AccountID

	otherSecret := apptest.Env{"FF_SECRET": strings.Repeat("x", 32)}
	for _, env := range []apptest.Env{nil, otherSecret} {
		_, err := runCommand(server, env, "secret", "reset", "--yes")
		require.ErrorContains(t, err, "is not lost")
	}
	_, err := runCommand(server, otherSecret, "user", "list")
	require.ErrorContains(t, err, "finfence secret reset")

	secretPath := filepath.Join(server.Config.DataDir, "secret")
	require.NoError(t, os.Remove(secretPath))
	for _, command := range [][]string{{"user", "list"}, {"backup", "-"}, {"key", "list", "--user", user.Email}} {
		_, err := runCommand(server, nil, command...)
		require.ErrorContains(t, err, "finfence secret reset")
	}
	output, err := runCommand(server, nil, "secret", "reset")
	require.ErrorContains(t, err, "add --yes")
	assert.Contains(t, output, "Bank links need a new setup token")
	require.NoFileExists(t, secretPath)

	output, err = runCommand(server, nil, "secret", "reset", "--yes")
	require.NoError(t, err)
	assert.Contains(t, output, secretPath)
	user.Server = server.StartReplica()
	key = key.WithServer(user.Server)

	overlapping := importFile(buildOFX("00001111", 2, 3))
	assert.Equal(t, first, overlapping.Accounts[0].AccountID)
	assert.Equal(t, 1, overlapping.Added)
	assert.Equal(t, second, importFile(buildOFX("00002222", 20)).Accounts[0].AccountID)
	assert.Len(t, apptest.Call(key, api.ListTransactions, nil).Data, 5)
	assert.True(t, importFile(buildOFX("99991111", 28)).Accounts[0].IsNew, "the whole number identifies the account again")
}
