//go:build browser

package web_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
	"github.com/finfence/finfence/shared/api"
)

func TestBrowserExportForm_ClearsThePassword(t *testing.T) {
	user := apptest.Start(t).NewUser()
	b := openSignedIn(t, user, "/settings/data")
	directory := t.TempDir()
	_, err := chromedp.Call(b.Ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: directory})
	require.NoError(t, err)
	b.Fill("password", user.Password)
	b.Click(`[action="/settings/data/export"] button`)
	require.Eventually(t, func() bool {
		files, _ := filepath.Glob(filepath.Join(directory, "*.csv"))
		return len(files) == 1
	}, time.Minute, 50*time.Millisecond)
	assert.Empty(t, browsertest.Run(b, chromedp.Evaluate[string](`document.querySelector("[name=password]").value`)))

	b.Press("Sign out")
	b.DisableScripts()
	b.Open("/settings/data")
	b.SignIn(user.Email, user.Password)
	b.Fill("password", user.Password)
	b.Press("Download")
	assert.Contains(t, b.Text(), "Your download is ready")
}

func TestBrowserPolicyForm_FirstSaveWithPasskeyShowsNotSaved(t *testing.T) {
	user := apptest.Start(t).NewUser()
	key := user.NewKeyClient(apptest.WithScopes(api.AccountsRead, api.SplitsWrite))
	b := openSignedIn(t, user, "/settings/security")
	b.AddAuthenticator()
	openDetails := chromedp.Evaluate[bool](`document.querySelectorAll("details").forEach((d) => (d.open = true)); true`)
	browsertest.Run(b, openDetails)
	b.Fill("name", "Laptop")
	b.Fill("password", user.Password)
	b.Press("Add passkey")

	b.Open("/agents/" + key.Connection.ID)
	browsertest.Run(b, openDetails)
	b.Click(`[value="goals:read"]`)
	b.Click(`[value="transaction.merchant"]`)
	b.Press("Save")
	assert.Contains(t, b.Text(), "Not saved.")
	assert.True(t, browsertest.Run(b, chromedp.Evaluate[bool](
		`(({ top, bottom }) => top >= 0 && bottom <= innerHeight)(document.querySelector(".unsaved").getBoundingClientRect())`)))
	b.Check("not-saved")
	b.Press("Save")
	assert.Contains(t, b.Text(), "Saved.")
	apptest.Call(key, api.ListGoals, nil)
	assert.Contains(t, apptest.Call(key, api.ListTransactions, nil).RedactedFields, api.FieldMerchant)
}
