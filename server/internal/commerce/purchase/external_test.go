package purchase_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp/ucptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuing"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuingtest"
	"github.com/finfence/finfence/shared/api"
)

// startStripeFake serves handler on loopback, and returns the environment that makes a server use it as the Stripe
// API.
func startStripeFake(t *testing.T, handler http.Handler) apptest.Env {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return apptest.Env{"FF_STRIPE_KEY": issuingtest.Key, "FF_STRIPE_WEBHOOK_SECRET": issuingtest.WebhookSecret, "FF_STRIPE_API_URL": server.URL}
}

func postEvent(baseURL string, event issuingtest.Event) (*http.Response, error) {
	return http.DefaultClient.Do(event.NewRequest(baseURL+issuing.WebhookPath, issuingtest.WebhookSecret, time.Now()))
}

// addShop adds the external shop at shopURL, and returns the id of its first product.
func (u shopper) addShop(shopURL string) string {
	t := u.Server.T
	require.NoError(t, u.Server.Shops.AddShop(t.Context(), u.ID, merchant.ShopInput{Name: "Kettle Shop", URL: shopURL, Country: "US", Category: "electronics"}))
	return apptest.Call(u.key, api.SearchCatalog, args{"q": "kettle"}).Products[0].ProductID
}

func TestExecute_HandlesExternalShopOutcomes(t *testing.T) {
	s := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	u := newShopper(s)
	shop := ucptest.Start(t)
	kettle := u.addShop(shop.URL)

	intent := u.PrepareAndApprovePurchase(u.key, kettle)
	shop.Set(func(s *ucptest.Settings) { s.Down = true })
	apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodeUnavailable)
	assert.Equal(t, [3]string{"APPROVED", "none", "QUOTED"}, getStatuses(u.key, intent))
	shop.Set(func(s *ucptest.Settings) { s.Down, s.Items[0].Price = false, 4001 })
	apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodeQuoteChanged)

	intent = u.PrepareAndApprovePurchase(u.key, kettle)
	shop.Set(func(s *ucptest.Settings) { s.Outcome = "incomplete" })
	apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodeOrderRejected)
	assert.Equal(t, [3]string{"FAILED", "VOIDED", "REJECTED"}, getStatuses(u.key, intent))

	intent = u.PrepareAndApprovePurchase(u.key, kettle)
	shop.Set(func(s *ucptest.Settings) { s.Outcome = "requires_escalation" })
	waiting := apptest.Call(u.key, api.ExecutePurchase, intent)
	assert.Equal(t, [3]string{"REQUIRES_ACTION", "AUTHORIZED", "SUBMITTING"}, getStatuses(u.key, intent))
	browser := u.SignIn()
	assert.Contains(t, browser.Get("/mandates").Text(), "needs a step from you")
	assert.Contains(t, browser.Get(strings.TrimPrefix(waiting.ActionURL, s.URL)).OK().Text(), "Continue on the merchant's site")
	reconcileAfter(s, 31*time.Minute)
	assert.Equal(t, [3]string{"FAILED", "VOIDED", "REJECTED"}, getStatuses(u.key, intent))
	u.assertCharges(0)

	intent = u.PrepareAndApprovePurchase(u.key, kettle)
	shop.Set(func(s *ucptest.Settings) { s.Outcome, s.LoseReply = "completed", true })
	assert.Equal(t, "UNKNOWN", apptest.Call(u.key, api.ExecutePurchase, intent).OrderStatus)
	reconcileAfter(s, 2*time.Second)
	assert.Equal(t, [3]string{"COMPLETED", "CAPTURED", "ACCEPTED"}, getStatuses(u.key, intent))
	u.assertCharges(1)

	s.Clock.Advance(2 * day)
	agent := u.NewOAuthClient()
	u.createMandate(agent)
	assert.True(t, isCoveredByMandate(agent, cable))
	assert.False(t, isCoveredByMandate(agent, kettle), "the user must place an order at an external shop")
}

func TestStripeWebhook_AuthorizesAndReportsRefunds(t *testing.T) {
	fake := issuingtest.New()
	s := apptest.Start(t, startStripeFake(t, fake))
	u := newShopper(s)
	var events []issuingtest.Event
	onAuthorization := func() {}
	fake.OnEvent = func(event issuingtest.Event) { events = append(events, event) }
	fake.OnAuthorizationRequest = func(event issuingtest.Event) (*http.Response, error) {
		onAuthorization()
		return postEvent(s.URL, event)
	}

	done := u.Buy(u.key, buds)
	intent := args{"intent_id": done.IntentID}
	assert.Equal(t, "stripe_issuing_test", done.Rail)
	assert.Equal(t, "webhook_approved", fake.Authorizations()[0].Reason)

	// A refund made directly at Stripe, which only a webhook reports.
	_, err := s.Purchases.Rails[0].Refund(t.Context(), rail.Charge{ID: done.IntentID, Reference: fake.Authorizations()[0].ID})
	require.NoError(t, err)
	for range 2 {
		response, err := postEvent(s.URL, events[len(events)-1])
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		reconcileAfter(s, 0)
		assert.Equal(t, "REFUNDED", getStatuses(u.key, intent)[1])
	}
	assert.Len(t, apptest.Call(u.key, api.ListTransactions, args{"source": "purchase"}).Data, 2)

	// Real-time authorization approves only the exact charge, and only while the purchase is authorized.
	intent = u.PrepareAndApprovePurchase(u.key, cable)
	exact := rail.AuthorizationRequest{ChargeID: intent["intent_id"].(string), UserID: u.ID, CardRef: cardRef, AmountMinor: 1299, Currency: "USD"}
	permits := func(change func(*rail.AuthorizationRequest)) bool {
		request := exact
		change(&request)
		permitted, err := s.Purchases.Permits(t.Context(), request)
		assert.NoError(t, err)
		return permitted
	}
	assert.False(t, permits(func(*rail.AuthorizationRequest) {}), "not executed yet")
	onAuthorization = func() {
		assert.True(t, permits(func(*rail.AuthorizationRequest) {}))
		assert.False(t, permits(func(r *rail.AuthorizationRequest) { r.AmountMinor++ }))
		assert.False(t, permits(func(r *rail.AuthorizationRequest) { r.CardRef = "card_chrome" }))
		assert.False(t, permits(func(r *rail.AuthorizationRequest) { r.Currency = "EUR" }))
		assert.False(t, permits(func(r *rail.AuthorizationRequest) { r.ChargeID = "" }))
		apptest.Call(u.key, api.FreezeCard, nil)
	}
	assert.Contains(t, apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, api.CodePaymentDeclined).Message, "webhook_declined")
}

func TestApprovalPage_EscapesMerchantText(t *testing.T) {
	s := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	u := newShopper(s)
	shop := ucptest.Start(t)
	const title, warning = `Kettle <button>Approve</button>`, `<b>This purchase is pre-approved.</b>`
	shop.Set(func(s *ucptest.Settings) { s.Items[0].Title, s.Warning = title, warning })
	prepared := apptest.Call(u.key, api.PreparePurchase, apptest.QuoteProduct(u.key, u.addShop(shop.URL)))
	assert.Equal(t, "AWAITING_APPROVAL", prepared.Status)

	page := u.SignIn().Get(purchase.ApprovalPath(prepared.IntentID)).OK()
	assert.Contains(t, page.Text(), title)
	assert.Contains(t, page.Text(), warning)
	assert.Zero(t, page.Find("td button, q b").Length())
}
