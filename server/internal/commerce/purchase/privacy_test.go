package purchase_test

import (
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestPurchases_RespectEachConnectionsPolicy(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	account := u.linkCard()
	done := u.Buy(u.key, buds)
	intent := args{"intent_id": done.IntentID}
	refund := args{"purchase_id": done.PurchaseID}

	noMerchants := u.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant))
	u.Buy(noMerchants, oats)
	rows := apptest.Call(noMerchants, api.ListPurchases, nil).Purchases
	require.Len(t, rows, 2)
	assert.Equal(t, []string{"Demo Grocer", "Rolled Oats", "", ""}, []string{rows[0].Merchant, rows[0].Items, rows[1].Merchant, rows[1].Items})
	apptest.CallExpectingError(noMerchants, api.ExecutePurchase, intent, api.CodeForbidden)
	apptest.CallExpectingError(noMerchants, api.CancelPurchase, intent, api.CodeForbidden)
	apptest.CallExpectingError(noMerchants, api.PreparePurchase, apptest.QuoteProduct(u.key, cable), api.CodeNotFound)

	for name, c := range map[string]*apptest.Client{
		"another user":      newShopper(s).key,
		"excluded account":  u.NewKeyClient(apptest.WithoutAccounts(account.ID)),
		"excluded category": u.NewKeyClient(apptest.WithoutCategories(u.GetCategory("shopping").ID)),
		"hidden amounts":    u.NewKeyClient(apptest.WithHiddenFields(api.FieldAmount)),
	} {
		unknown := apptest.CallExpectingError(c, api.GetPurchaseStatus, args{"intent_id": "pi_unknown"}, api.CodeNotFound)
		for _, op := range []*api.Operation{api.GetPurchaseStatus.Operation, api.GetReceipt.Operation, api.ExecutePurchase.Operation, api.CancelPurchase.Operation} {
			assert.Equal(t, unknown, c.Send(op, intent).Err, "%s, %s", name, op.Name)
		}
		apptest.CallExpectingError(c, api.RefundPurchase, refund, api.CodeNotFound)
		apptest.CallExpectingError(c, api.ListPurchases, args{"cursor": done.PurchaseID}, api.CodeValidation)
		assert.NotContains(t, string(c.Send(api.ListPurchases.Operation, nil).Body), done.IntentID, name)
		assert.NotContains(t, string(c.Send(api.ListOpenOrders.Operation, nil).Body), done.IntentID, name)
	}
}

var randomID = regexp.MustCompile(`\b(pi|pur|ord)_\w+`)

// collectResponses returns every purchase response that c can obtain without paying, with random ids masked.
func collectResponses(t *testing.T, c *apptest.Client) (responses []string) {
	note := func(op *api.Operation, arguments args) {
		response := c.Send(op, arguments)
		if response.Err != nil { // an error body contains the request id
			response.Body = []byte(encodeJSON(t, response.Err))
		}
		responses = append(responses, randomID.ReplaceAllString(string(response.Body), "id"))
	}
	note(api.ListOpenOrders.Operation, nil)
	note(api.ListPurchases.Operation, nil)
	for _, row := range apptest.Call(c, api.ListPurchases, nil).Purchases {
		note(api.GetPurchaseStatus.Operation, args{"intent_id": row.IntentID})
		note(api.GetReceipt.Operation, args{"intent_id": row.IntentID})
	}
	for _, product := range []string{oats, cable, keyboard, buds, monitor} {
		offer := apptest.QuoteProduct(c, product)
		note(api.PreparePurchase.Operation, offer)
		if c.Send(api.PreparePurchase.Operation, offer).Err == nil {
			note(api.CancelPurchase.Operation, args{"intent_id": apptest.Call(c, api.PreparePurchase, offer).IntentID})
		}
	}
	return responses
}

func TestPurchases_HiddenOnesDoNotAffectResponses(t *testing.T) {
	s := apptest.Start(t)
	s.Clock.Set(time.Now())
	for name, narrow := range map[string]func(shopper) func(*connection.Policy){
		"hidden amounts":    func(shopper) func(*connection.Policy) { return apptest.WithHiddenFields(api.FieldAmount) },
		"excluded category": func(u shopper) func(*connection.Policy) { return apptest.WithoutCategories(u.GetCategory("health").ID) },
		"excluded account":  func(u shopper) func(*connection.Policy) { return apptest.WithoutAccounts(u.linkCard().ID) },
	} {
		u := newShopper(s)
		restricted := u.NewOAuthClient()
		open := u.NewOAuthClient()
		restricted.UpdatePolicy(narrow(u))
		for _, c := range []*apptest.Client{restricted, open} {
			u.createMandate(c, func(m *purchase.Mandate) { m.Allowed.Cards = []string{cardRef, "card_quicksilver"} })
		}
		before := collectResponses(t, restricted)
		seen := collectResponses(t, open)
		assert.Contains(t, encodeJSON(t, before), `\"APPROVED`, name)

		u.Buy(u.key, cable)
		u.Buy(u.key, buds)
		apptest.Call(u.key, api.RefundPurchase, args{"purchase_id": u.Buy(u.key, buds).PurchaseID})
		u.prepare(keyboard) // 431.97 of 500.00
		assert.Equal(t, before, collectResponses(t, restricted), name)
		assert.NotEqual(t, seen, collectResponses(t, open), name)
	}
}

func TestGetReceipt_RewardDoesNotLeakHiddenMerchant(t *testing.T) {
	s := apptest.Start(t)
	s.Clock.Set(time.Now())
	var answers [][]string
	for _, shop := range []string{"Demo Electronics", "Demo Books"} {
		u := newShopper(s)
		u.Write(func(v *ledger.View) error {
			return wallet.EditCard(v, cardRef, func(card *wallet.Card) error { card.Offers[0].Merchant = shop; return nil })
		})
		noMerchants := u.NewOAuthClient()
		noMerchants.UpdatePolicy(apptest.WithHiddenFields(api.FieldMerchant))
		u.Buy(u.key, buds)
		answers = append(answers, collectResponses(t, noMerchants))
	}
	assert.Equal(t, answers[0], answers[1], "only one of them earned the offer")
}

func TestLimits_CountHiddenPurchases(t *testing.T) {
	s := apptest.Start(t)
	u := newShopper(s)
	restricted := u.NewOAuthClient()
	restricted.UpdatePolicy(apptest.WithHiddenFields(api.FieldAmount))
	u.createMandate(restricted)
	u.Buy(u.key, buds)
	u.Buy(u.key, buds)
	reserved := u.PrepareAndApprovePurchase(u.key, buds) // 494.97 of 500.00
	s.Clock.Advance(time.Second)

	mandated := apptest.Call(restricted, api.PreparePurchase, apptest.QuoteProduct(restricted, cable))
	apptest.CallExpectingError(restricted, api.ExecutePurchase, args{"intent_id": mandated.IntentID}, api.CodeBudgetExceeded)
	waiting := apptest.Call(restricted, api.PreparePurchase, apptest.QuoteProduct(restricted, "prod_olive_oil"))
	apptest.Call(u.key, api.ExecutePurchase, reserved) // a later reservation takes nothing from it

	page := u.SignIn().Get(purchase.ApprovalPath(waiting.IntentID)).Press("Approve", pagetest.Fields{"password": u.Password})
	assert.Contains(t, page.Text(), "It no longer fitted the spending limits. Nothing was charged.")
	apptest.CallExpectingError(restricted, api.ExecutePurchase, args{"intent_id": waiting.IntentID}, api.CodeBudgetExceeded)
	u.assertCharges(3)
}

func TestExecute_DetectsHiddenDuplicate(t *testing.T) {
	s := apptest.Start(t)
	for name, duplicate := range map[string]func(shopper){
		"bought":  func(u shopper) { u.Buy(u.key, cable) },
		"waiting": func(u shopper) { u.prepare(cable) },
	} {
		for _, field := range []api.Field{api.FieldMerchant, api.FieldDescription, api.FieldAmount} {
			u := newShopper(s)
			restricted := u.NewOAuthClient()
			restricted.UpdatePolicy(apptest.WithHiddenFields(field))
			u.createMandate(restricted)
			duplicate(u)

			offer := apptest.QuoteProduct(restricted, cable)
			prepared := apptest.Call(restricted, api.PreparePurchase, offer)
			assert.Equal(t, "APPROVED", prepared.Status, "%s, %s: as if there were no duplicate", name, field)
			apptest.CallExpectingError(restricted, api.ExecutePurchase, args{"intent_id": prepared.IntentID}, api.CodeApprovalRequired)
			prepared = apptest.Call(restricted, api.PreparePurchase, offer)
			require.Equal(t, "AWAITING_APPROVAL", prepared.Status)
			intent, err := s.Purchases.Get(t.Context(), purchase.Owner(u.ID), prepared.IntentID)
			require.NoError(t, err)
			duplicates, err := s.Purchases.ListDuplicates(t.Context(), intent)
			require.NoError(t, err)
			assert.Len(t, duplicates, 1, "the user sees the duplicate")
		}
	}
}

func TestPurchase_StaysVisibleToItsConnection(t *testing.T) {
	u := newShopper(apptest.Start(t))
	u.Buy(u.key, oats)
	unlinked := apptest.Call(u.key, api.ListTransactions, args{"source": "purchase"}).Data[0].AccountID
	restricted := u.NewKeyClient(apptest.WithoutAccounts(unlinked))
	intent := args{"intent_id": u.Buy(restricted, cable).IntentID}
	assert.Equal(t, "COMPLETED", getStatuses(restricted, intent)[0])
	assert.Len(t, apptest.Call(restricted, api.ListPurchases, nil).Purchases, 1)
}
