package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// runCommand runs a command on the database of a running server.
func runCommand(server *apptest.Server, more apptest.Env, args ...string) (string, error) {
	getenv := func(name string) string {
		if value, ok := more[name]; ok {
			return value
		}
		return server.Config.Getenv(name)
	}
	var out, log bytes.Buffer
	err := run(&console{ctx: server.T.Context(), getenv: getenv, in: strings.NewReader(""), out: &out, err: &log}, args)
	return out.String(), err
}

func TestKey_CreateAndRevokeApplyImmediately(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	user.AddTransaction(user.CreateAccount("Checking", ledger.Checking), "2026-01-02", -100, "Cafe", "coffee")
	user.AddTransaction(user.CreateAccount("Savings, joint", ledger.Savings), "2026-01-02", -100, "Elsewhere", "coffee")
	create := []string{"key", "create", "--user", strings.ToUpper(user.Email), "--name", "reports"}

	printed, err := runCommand(server, nil, append(create, "--hide", "transaction.amount", "--exclude-account", "savings, JOINT", "--exclude-category", "health")...)
	require.NoError(t, err)
	require.Regexp(t, `^ff_ak_\w{52}\n$`, printed)
	client := &apptest.Client{Server: server, Token: strings.TrimSpace(printed)}
	page := apptest.Call(client, api.ListTransactions, nil)
	require.Len(t, page.Data, 1)
	assert.Equal(t, []any{"Cafe", api.Money{}}, []any{page.Data[0].Merchant, page.Data[0].Amount})
	apptest.CallExpectingError(client, api.CreateCategory, apptest.Args{"name": "Boats"}, api.CodeScopeDenied)

	for expected, flags := range map[string][]string{
		"no account named": {"--exclude-account", "Chequing"}, "no category named": {"--exclude-category", "Helth"},
		"not a field": {"--hide", "merchant"}, "not a scope": {"--scopes", "accounts:read everything"},
		"365 days": {"--days", "366"}, "rate limit": {"--rate-limit", "0"},
	} {
		_, err := runCommand(server, nil, append(create, flags...)...)
		assert.ErrorContains(t, err, expected)
	}

	_, err = runCommand(server, nil, "key", "revoke", "--user", user.Email, "reports")
	require.NoError(t, err)
	apptest.CallExpectingError(client, api.ListTransactions, nil, api.CodeInvalidCredential)
	listed, err := runCommand(server, nil, "key", "list", "--user", user.Email)
	require.NoError(t, err)
	assert.Regexp(t, `^ID .*\n\S+ +reports +\w{4} +revoked .*\n$`, listed)
}

func TestConfig_RejectsUnsafeSettings(t *testing.T) {
	server := apptest.Start(t)
	server.NewUser()
	for expected, env := range map[string]apptest.Env{
		"another secret":   {"FF_SECRET": strings.Repeat("x", 32)},
		"at least 32":      {"FF_SECRET": "short"},
		"must use https":   {"FF_BASE_URL": "http://money.example.com"},
		"holds real users": {},
	} {
		env["FF_LISTEN"] = "127.0.0.1:0"
		_, err := runCommand(server, env, "demo")
		assert.ErrorContains(t, err, expected)
	}
}
