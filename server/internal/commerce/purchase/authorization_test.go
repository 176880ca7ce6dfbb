package purchase_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestLimits_EnforcedPerPurchaseDayAndMonth(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	refused := func(c *apptest.Client, product string) string {
		t.Helper()
		return encodeJSON(t, apptest.CallExpectingError(c, api.PreparePurchase, apptest.QuoteProduct(c, product), api.CodeBudgetExceeded))
	}
	assert.JSONEq(t, `{"code": "BUDGET_EXCEEDED", "message": "This purchase is over the $200.00 per-purchase limit set for this agent.",
		"limit_minor": 20000, "requested_minor": 24900}`, refused(u.key, monitor))

	first := u.Buy(u.key, buds)
	u.Buy(u.key, buds)
	reserved := u.PrepareAndApprovePurchase(u.key, buds) // 494.97 of 500.00
	assert.Contains(t, refused(u.key, cable), "$500.00 24-hour limit set for this agent")
	assert.Contains(t, refused(u.NewKeyClient(), cable), "$500.00 24-hour limit set for all agents together")
	apptest.Call(u.key, api.RefundPurchase, args{"purchase_id": first.PurchaseID})
	refused(u.key, cable) // a refund restores nothing
	u.Buy(u.key, oats)    // 499.96
	apptest.Call(u.key, api.ExecutePurchase, reserved)

	for range 3 { // 1,984.87 of 2,000.00
		s.Clock.Advance(day)
		u.Buy(u.key, buds)
		u.Buy(u.key, buds)
		u.Buy(u.key, buds)
	}
	s.Clock.Advance(day)
	assert.Contains(t, refused(u.key, keyboard), "$2,000.00 30-day limit")
	s.Clock.Advance(26 * day)
	u.Buy(u.key, keyboard)

	euros := u.NewKeyClient(func(f *connection.Policy) { f.Spending.Currency = "EUR" })
	assert.Contains(t, refused(euros, oats), "are in EUR")
}

func TestPrepare_ConcurrentCallsShareLimit(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	replica := s.StartReplica()
	clients := []*apptest.Client{u.key, u.NewKeyClient().WithServer(replica), u.NewKeyClient(), u.key.WithServer(replica)}
	var group sync.WaitGroup
	var prepared atomic.Int64
	start := make(chan struct{})
	for i := range 16 {
		c := clients[i%len(clients)]
		offer := apptest.QuoteProduct(c, keyboard)
		group.Go(func() {
			<-start
			if code := c.Send(api.PreparePurchase.Operation, offer).Code(); code != "" {
				assert.Equal(t, api.CodeBudgetExceeded, code)
				return
			}
			prepared.Add(1)
		})
	}
	close(start)
	group.Wait()
	assert.EqualValues(t, 5, prepared.Load(), "five at 89.00 fit in 500.00")
}

func TestExecute_RechecksAuthorization(t *testing.T) {
	s := apptest.Start(t)
	wallets := func(change func(*ledger.View) error) func(shopper) { return func(u shopper) { u.Write(change) } }
	for name, test := range map[string]struct {
		change   func(shopper)
		expected api.Code
	}{
		"freeze":       {func(u shopper) { apptest.Call(u.key, api.FreezeCard, nil) }, api.CodeCardUnavailable},
		"card paused":  {wallets(func(v *ledger.View) error { return wallet.SetStatus(v, cardRef, wallet.Paused) }), api.CodeCardUnavailable},
		"card removed": {wallets(func(v *ledger.View) error { return wallet.RemoveCard(v, cardRef) }), api.CodeCardUnavailable},
		"policy":       {wallets(func(v *ledger.View) error { return wallet.IncrementPolicyVersion(v.DB.Tx(), v.UserID) }), api.CodePolicyChanged},
		"agent's limit": {func(u shopper) {
			u.key.UpdatePolicy(func(f *connection.Policy) { f.Spending.PerDay = 164_98 })
		}, api.CodeBudgetExceeded},
		"user's limit": {func(u shopper) {
			require.NoError(t, s.Purchases.SetLimits(t.Context(), u.ID, connection.SpendingLimits{Currency: "USD"}, false))
		}, api.CodePolicyChanged},
		"address removed": {wallets(func(v *ledger.View) error {
			addresses, err := merchant.ListAddresses(v.DB.Tx(), v.UserID)
			require.NoError(t, err)
			return merchant.RemoveAddress(v.DB.Tx(), v.UserID, addresses[0].ID)
		}), api.CodeQuoteChanged},
	} {
		u := newShopper(s)
		intent := u.PrepareAndApprovePurchase(u.key, buds)
		test.change(u)
		for range 2 {
			apptest.CallExpectingError(u.key, api.ExecutePurchase, intent, test.expected)
		}
		assert.Equal(t, [3]string{"CANCELLED", "none", "QUOTED"}, getStatuses(u.key, intent), name)
		u.assertCharges(0)
	}
}

func TestPrepare_RequiresDecisionForQuote(t *testing.T) {
	u := newShopper(apptest.Start(t))
	expensive := apptest.QuoteProduct(u.key, buds)
	cheap := apptest.QuoteProduct(u.key, oats)
	apptest.CallExpectingError(u.key, api.PreparePurchase, args{"quote_id": expensive["quote_id"], "decision_id": cheap["decision_id"]}, api.CodeValidation)
	apptest.CallExpectingError(u.key, api.PreparePurchase, args{"quote_id": expensive["quote_id"], "decision_id": expensive["decision_id"], "approved": true}, api.CodeValidation)

	stale := apptest.Call(u.key, api.PreparePurchase, expensive).IntentID
	u.Write(func(v *ledger.View) error { return wallet.IncrementPolicyVersion(v.DB.Tx(), v.UserID) })
	apptest.CallExpectingError(u.key, api.PreparePurchase, expensive, api.CodePolicyChanged)
	expensive["decision_id"] = apptest.Call(u.key, api.RecommendPayment, args{"quote_id": expensive["quote_id"]}).DecisionID
	assert.NotEqual(t, stale, apptest.Call(u.key, api.PreparePurchase, expensive).IntentID)
}

// createMandate creates a mandate for c: two electronics purchases a week, up to 100.00 each and 120.00 in total.
func (u shopper) createMandate(c *apptest.Client, changes ...func(*purchase.Mandate)) *purchase.Mandate {
	t := u.Server.T
	now := u.Server.DB.Now()
	options, err := u.Server.Purchases.ListMandateOptions(t.Context(), u.ID)
	require.NoError(t, err)
	mandate := &purchase.Mandate{
		UserID: u.ID, ConnectionID: c.Connection.ID, Currency: "USD", PerPurchaseMinor: 100_00, TotalMinor: 120_00, MaxCount: 2, PeriodDays: 7,
		Allowed:  purchase.MandateAllowlist{Categories: []string{"electronics"}, Cards: []string{cardRef}, Addresses: []string{options.Addresses[0].ID}},
		StartsAt: now.Add(-time.Hour), EndsAt: now.Add(30 * day),
	}
	for _, change := range changes {
		change(mandate)
	}
	require.NoError(t, u.Server.Purchases.CreateMandate(t.Context(), mandate))
	return mandate
}

// isCoveredByMandate reports whether a mandate approves a purchase of product, by preparing and cancelling one.
func isCoveredByMandate(c *apptest.Client, product string) bool {
	prepared := apptest.Call(c, api.PreparePurchase, apptest.QuoteProduct(c, product))
	apptest.Call(c, api.CancelPurchase, args{"intent_id": prepared.IntentID})
	return prepared.Status == "APPROVED"
}

func TestMandate_CoversOnlyMatchingPurchases(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	agent := u.NewOAuthClient()
	for name, change := range map[string]func(*purchase.Mandate){
		"too expensive":  func(m *purchase.Mandate) { m.PerPurchaseMinor = 88_99 },
		"other currency": func(m *purchase.Mandate) { m.Currency = "EUR" },
		"other merchant": func(m *purchase.Mandate) {
			m.Allowed.Categories = nil
			m.Allowed.Merchants = []string{"mer_demo_grocer"}
		},
		"other card":    func(m *purchase.Mandate) { m.Allowed.Cards = []string{"card_chrome"} },
		"other address": func(m *purchase.Mandate) { m.Allowed.Addresses = nil },
		"not begun":     func(m *purchase.Mandate) { m.StartsAt = m.StartsAt.Add(day) },
		"other agent":   func(m *purchase.Mandate) { m.ConnectionID = u.NewOAuthClient().Connection.ID },
	} {
		u.createMandate(agent, change)
		assert.False(t, isCoveredByMandate(agent, keyboard), name)
	}
	u.createMandate(agent, func(m *purchase.Mandate) {
		m.PerPurchaseMinor = 89_00
		m.Allowed.Categories = nil
		m.Allowed.Merchants = []string{"mer_demo_electronics"}
	})
	assert.True(t, isCoveredByMandate(agent, keyboard))

	for _, c := range []*apptest.Client{u.key, newShopper(s).NewOAuthClient()} {
		err := s.Purchases.CreateMandate(t.Context(), &purchase.Mandate{
			UserID: u.ID, ConnectionID: c.Connection.ID, PerPurchaseMinor: 1, TotalMinor: 1, MaxCount: 1, PeriodDays: 1,
			Allowed: purchase.MandateAllowlist{Categories: []string{"gas"}, Cards: []string{cardRef}}, EndsAt: s.DB.Now().Add(day),
		})
		assert.ErrorContains(t, err, "Choose an agent")
	}
}

func TestMandate_UsageFollowsItsOwnPeriod(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	daily := u.NewOAuthClient()
	weekly := u.NewOAuthClient()
	ids := []string{u.createMandate(daily, func(m *purchase.Mandate) { m.PeriodDays = 1 }).ID, u.createMandate(weekly).ID}
	for c, product := range map[*apptest.Client]string{daily: cable, weekly: keyboard} {
		apptest.Call(c, api.ExecutePurchase, args{"intent_id": apptest.Call(c, api.PreparePurchase, apptest.QuoteProduct(c, product)).IntentID})
	}
	s.Clock.Advance(2 * day)
	mandates, err := s.Purchases.ListMandates(t.Context(), u.ID)
	require.NoError(t, err)
	used := map[string]purchase.MandateUsage{}
	for _, m := range mandates {
		used[m.ID] = m.Used
	}
	assert.Equal(t, map[string]purchase.MandateUsage{ids[0]: {}, ids[1]: {TotalMinor: 89_00, PurchaseCount: 1}}, used)
}

func TestMandate_RecheckedAtExecution(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	agent := u.NewOAuthClient()
	mandate := u.createMandate(agent)
	prepare := func(product string) args {
		t.Helper()
		prepared := apptest.Call(agent, api.PreparePurchase, apptest.QuoteProduct(agent, product))
		require.Equal(t, "APPROVED", prepared.Status)
		return args{"intent_id": prepared.IntentID}
	}

	intent := prepare(keyboard)
	assert.False(t, isCoveredByMandate(agent, "prod_travel_charger"), "128.99 is over the total, with what is reserved")
	apptest.Call(agent, api.ExecutePurchase, intent)
	assert.Equal(t, "mandate", apptest.Call(agent, api.GetReceipt, intent).ApprovedBy)

	intent = prepare(cable)
	u.Buy(u.key, cable) // the user approves the same cart elsewhere, and it is paid first
	apptest.CallExpectingError(agent, api.ExecutePurchase, intent, api.CodeApprovalRequired)
	assert.False(t, isCoveredByMandate(agent, cable), "a duplicate")

	require.NoError(t, s.Purchases.RevokeMandate(t.Context(), u.ID, mandate.ID))
	mandate = u.createMandate(agent)
	intent = prepare("prod_travel_charger")
	assert.False(t, isCoveredByMandate(agent, "prod_travel_charger"), "the cart is unsettled")
	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("UPDATE mandates SET suspended_at = ?", tx.NowFunc()).Error }))
	apptest.CallExpectingError(agent, api.ExecutePurchase, intent, api.CodeMandateRevoked)
	assert.False(t, isCoveredByMandate(agent, "prod_travel_charger"), "suspended")
	require.NoError(t, s.Purchases.ResumeMandate(t.Context(), u.ID, mandate.ID))

	_, err := s.Purchases.Cancel(t.Context(), purchase.Owner(u.ID), prepare("prod_travel_charger")["intent_id"].(string))
	require.NoError(t, err)
	assert.False(t, isCoveredByMandate(agent, "prod_travel_charger"), "the user has just denied this cart")
	u.assertCharges(2)
}
