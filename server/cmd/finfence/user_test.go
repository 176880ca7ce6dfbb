package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

func TestUser_CommandsApplyToRunningServer(t *testing.T) {
	const email = "you@example.com"
	s := apptest.Start(t)
	user := func(input string, args ...string) (string, error) {
		var out strings.Builder
		c := &console{ctx: t.Context(), getenv: s.Config.Getenv, in: strings.NewReader(input), out: &out, err: io.Discard}
		err := run(c, append([]string{"user"}, args...))
		return out.String(), err
	}
	must := func(out string, err error) string {
		t.Helper()
		require.NoError(t, err)
		return out
	}

	_, err := user("", "add", email)
	require.ErrorContains(t, err, "at least 8 characters")
	must(user("\ufeff spaces count \r\n", "add", "You@Example.com", "--currency", "eur"))
	added, err := s.Users.FindByEmail(t.Context(), email)
	require.NoError(t, err)
	u := &apptest.User{User: added, Password: " spaces count ", Server: s}
	browser := u.SignIn()
	agent := u.NewKeyClient()

	must(user("", "agents", "off", email))
	apptest.CallExpectingError(agent, api.ListAccounts, nil, api.CodeTierRequired)
	assert.Regexp(t, email+` +off +EUR +UTC`, must(user("", "list")))
	must(user("", "agents", "on", email))
	apptest.Call(agent, api.ListAccounts, nil)

	u.Password = "another password"
	must(user(u.Password, "passwd", email))
	assert.Equal(t, "/signin", browser.Get("/").URL.Path)
	u.SignIn()

	must(user("", "remove", email))
	apptest.CallExpectingError(agent, api.ListAccounts, nil, api.CodeInvalidCredential)
	_, err = user("", "remove", email)
	assert.ErrorContains(t, err, "There is no user")
}
