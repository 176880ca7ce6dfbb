//go:build browser

package purchase_test

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuingtest"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
	"github.com/finfence/finfence/shared/api"
)

// TestBrowserPurchase_CompletesOnDemoServer runs the real program, an agent on the TypeScript
// SDK, and a user in Chromium with JavaScript off.
func TestBrowserPurchase_CompletesOnDemoServer(t *testing.T) {
	node, err := exec.LookPath("node")
	require.NoError(t, err)
	for _, railName := range []string{"simulator", "stripe_issuing_test"} {
		t.Run(railName, func(t *testing.T) {
			site := harness.New(t)
			fake := issuingtest.New()
			address := harness.FreeAddress(t)
			if railName != "simulator" {
				fake.OnAuthorizationRequest = func(event issuingtest.Event) (*http.Response, error) { return postEvent("http://"+address, event) }
				for name, value := range startStripeFake(t, fake) {
					site = site.With(name + "=" + value)
				}
			}
			demo := site.ServeAt(address, "demo")
			b := browsertest.New(t, demo.URL)
			b.DisableScripts()
			password := demo.Await(`Password: (\S+)\n`)
			agent := harness.Start(t, site.With("FF_BASE_URL="+demo.URL, "FF_API_KEY="+demo.Await(`API key: (\S+)\n`)).
				Command(node, harness.Path(t, "scripts", "outside", "buy.js")))

			b.Open(agent.Await(`Approve at (\S+)\n`))
			b.SignIn(demo.Await(`Email: (\S+)\n`), password)
			for _, shown := range []string{"Demo Electronics", "Studio Buds", "$164.99", "Blue Cash Everyday", "$14.95", "left this month"} {
				assert.Contains(t, b.Text(), shown)
			}
			require.Equal(t, http.StatusOK, b.Press("Approve")) // the sign-in was made for this very approval

			var observed struct {
				Executed api.ExecutedPurchase
				Receipt  api.Receipt
				Row      api.Transaction
				Refund   api.Refund
			}
			require.NoError(t, json.Unmarshal([]byte(agent.Await(`Done (.*)\n`)), &observed))
			assert.Equal(t, []string{"COMPLETED", "CAPTURED", railName}, []string{observed.Executed.Status, observed.Executed.PaymentStatus, observed.Executed.Rail})
			assert.Equal(t, []any{cardRef, int64(16499), int64(1495)}, []any{observed.Receipt.SelectedCardRef, observed.Receipt.TotalMinor, *observed.Receipt.EstimatedRewardMinor})
			assert.Equal(t, []any{"-164.99", "purchase", true}, []any{observed.Row.Amount.Amount, observed.Row.Source, observed.Row.IsTest})
			assert.Equal(t, "REFUNDED", observed.Refund.Status)
			if railName != "simulator" {
				record := fake.Authorizations()
				require.Len(t, record, 1)
				assert.Equal(t, []any{"webhook_approved", 1, 1}, []any{record[0].Reason, len(record[0].Captures), len(record[0].Refunds)})
			}
		})
	}
}

func TestBrowserPurchasePages_RenderAndApproveWithPasskey(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewDemoUser()
	u := shopper{user, user.NewKeyClient()}
	u.createMandate(u.NewOAuthClient())
	receipt := purchase.DetailPath(u.Buy(u.key, buds).IntentID)
	apptest.Call(u.key, api.RefundPurchase, args{"purchase_id": u.Buy(u.key, oats).PurchaseID})

	b := browsertest.New(t, s.URL)
	b.AddAuthenticator()
	b.Open("/settings/security")
	b.SignIn(u.Email, u.Password)
	b.Click("main summary")
	b.Fill("name", "Laptop")
	b.Fill("password", u.Password)
	b.Press("Add passkey")
	for name, path := range map[string]string{"purchases": "/purchases", "receipt": receipt, "mandates": "/mandates", "notifications": "/settings/notifications"} {
		require.Equal(t, http.StatusOK, b.Open(path))
		b.Check(name)
	}

	intent, _ := u.prepare(buds)
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(b.Text(), "wants to spend $164.99"); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the waiting approval did not appear without a reload")
	}
	b.Press("Review")
	b.Check("approval")
	assert.NotContains(t, b.Text(), "Your password")
	require.Equal(t, http.StatusOK, b.Press("Approve"))
	assert.Equal(t, "APPROVED", getStatuses(u.key, intent)[0])

	intent, path := u.prepare(cable)
	b.Open(path)
	b.Press("Deny")
	assert.Equal(t, "CANCELLED", getStatuses(u.key, intent)[0])
}
