//go:build browser

package agents_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
	"github.com/finfence/finfence/shared/api"
)

// startClient serves a callback that, like a hosted assistant's, redirects again to a third origin.
func startClient(t *testing.T) (callback string) {
	last := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "<!doctype html><title>Client</title>Back at the client")
	}))
	t.Cleanup(last.Close)
	first := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		assert.Empty(t, r.Referer())
		http.Redirect(w, r, last.URL+"/?"+r.URL.RawQuery, http.StatusFound)
	}))
	t.Cleanup(first.Close)
	return first.URL + "/callback"
}

func parseCallback(t *testing.T, b *browsertest.Browser) url.Values {
	t.Helper()
	require.Equal(t, "Back at the client", b.Text())
	address, err := url.Parse(b.URL())
	require.NoError(t, err)
	return address.Query()
}

func expandSections(b *browsertest.Browser) {
	browsertest.Run(b, chromedp.Evaluate[bool](`document.querySelectorAll("details").forEach((d) => (d.open = true)); true`))
}

func TestBrowserAgents_ConsentAndCreateKey(t *testing.T) {
	s := apptest.Start(t)
	w := fixture{Server: s, user: s.NewUser(), app: s.RegisterApp(startClient(t))}
	w.user.AddTransaction(w.user.CreateAccount("Checking", ledger.Checking), "2026-03-04", -1250, "Corner Cafe", "groceries")
	b := browsertest.New(t, s.URL)
	preview := func() string {
		return browsertest.Run(b, chromedp.Evaluate[string](`document.getElementById("preview").innerText`))
	}

	b.Open(w.app.BuildAuthorizeURL())
	b.SignIn(w.user.Email, w.user.Password)
	b.Check("consent")
	assert.Contains(t, preview(), "Corner Cafe")
	expandSections(b)
	b.Click(`[value="transaction.merchant"]`)
	require.Eventually(t, func() bool { return strings.Contains(preview(), "Hidden") }, time.Minute, 50*time.Millisecond)
	b.Press("Approve")
	tokens := w.app.Redeem(parseCallback(t, b).Get("code"))
	rows := apptest.Call(w.newClient(tokens.AccessToken), api.ListTransactions, nil)
	assert.Contains(t, rows.RedactedFields, api.FieldMerchant)

	b.Open("/agents/new")
	b.Fill("name", "Laptop")
	b.Fill("password", w.user.Password)
	b.Press("Create key")
	assert.Equal(t, http.StatusOK, w.getRESTStatus(keyPattern.FindString(b.Text())))
	b.Check("key")

	b.Press("Sign out")
	b.DisableScripts()
	b.Open(w.app.BuildAuthorizeURL())
	b.SignIn(w.user.Email, w.user.Password)
	b.Press("Deny")
	assert.Equal(t, "access_denied", parseCallback(t, b).Get("error"))

	b.Open(w.app.BuildAuthorizeURL())
	b.Press("Update preview")
	assert.Contains(t, b.Text(), "Merchant Hidden")
	b.Fill("password", w.user.Password)
	b.Press("Approve")
	assert.Equal(t, ledgerReads, w.app.Redeem(parseCallback(t, b).Get("code")).Scope)
}

func TestBrowserAgents_PasskeyConfirmsConsentAndWidening(t *testing.T) {
	s := apptest.Start(t)
	w := fixture{Server: s, user: s.NewUser(), app: s.RegisterApp(startClient(t))}
	b := browsertest.New(t, s.URL)
	b.AddAuthenticator()
	b.Open("/settings/security")
	b.SignIn(w.user.Email, w.user.Password)
	expandSections(b)
	b.Fill("name", "Laptop")
	b.Fill("password", w.user.Password)
	b.Press("Add passkey")

	b.Open(w.app.BuildAuthorizeURL())
	require.Contains(t, b.Text(), "You will be asked for your passkey")
	b.Press("Approve")
	assert.Equal(t, ledgerReads, w.app.Redeem(parseCallback(t, b).Get("code")).Scope)

	b.Open("/agents/" + w.getConnection().ID)
	b.Click("[name=allow_changes]")
	b.Press("Save")
	assert.False(t, w.getConnection().Policy.AllowChanges, "the first submission only prompts for the passkey")
	b.Press("Save")
	assert.True(t, w.getConnection().Policy.AllowChanges)
}
