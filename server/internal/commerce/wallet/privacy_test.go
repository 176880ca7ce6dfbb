package wallet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// collectResponses returns every wallet response that c can obtain, without the random ids.
func collectResponses(c *apptest.Client) []any {
	var all []any
	for _, cart := range []args{newFuelCart(), apptest.NewStudioBudsCart()} {
		explained := apptest.Call(c, api.ExplainDecision, args{"decision_id": recommend(c, cart).DecisionID})
		explained.DecisionID = ""
		all = append(all, explained)
	}
	missed := c.Send(api.GetMissedRewards.Operation, args{"start_date": "2026-01-01", "end_date": "2026-08-10"})
	if missed.Err == nil { // an error body contains the request id
		all = append(all, string(missed.Body))
	}
	return append(all, missed.Err, apptest.Call(c, api.WalletSummary, nil), apptest.Call(c, api.BestCardFor, args{"category": "gas", "amount_minor": 100_00}))
}

func TestWallet_HiddenDataDoesNotAffectResponses(t *testing.T) {
	s := startServer(t)
	for name, test := range map[string]struct {
		restrict func(cardholder) func(*connection.Policy)
		change   func(h cardholder, gas, retail *ledger.Transaction)
	}{
		"an excluded account": {
			func(h cardholder) func(*connection.Policy) { return apptest.WithoutAccounts(h.chrome.ID) },
			func(h cardholder, _, _ *ledger.Transaction) {
				h.AddTransaction(h.chrome, "2026-08-01", -990_00, "Shell", "gas")
				h.Write(func(v *ledger.View) error { return wallet.SetStatus(v, "card_chrome", wallet.Paused) })
			},
		},
		"an excluded category": {
			func(h cardholder) func(*connection.Policy) { return apptest.WithoutCategories(h.GetCategory("gas").ID) },
			func(h cardholder, gas, _ *ledger.Transaction) {
				gas.Amount = -10_00
				h.edit("card_chrome", func(c *wallet.Card) error { return c.SetPrefill("gas_dining", h.Today(), 990_00) })
			},
		},
		"amounts": {hideField(api.FieldAmount), func(_ cardholder, gas, _ *ledger.Transaction) { gas.Amount = -10_00 }},
		"merchants": {hideField(api.FieldMerchant), func(_ cardholder, gas, retail *ledger.Transaction) {
			gas.Merchant, retail.Merchant = "Costco", "Amazon"
		}},
		"bank text": {hideField(api.FieldDescription), func(_ cardholder, _, retail *ledger.Transaction) { retail.Description = "SHOP.COM" }},
		"locations": {hideField(api.FieldLocation), func(_ cardholder, gas, _ *ledger.Transaction) { gas.Location.Country = "CA" }},
	} {
		h := newCardholder(s)
		ids := []string{h.AddTransaction(h.bce, "2026-02-01", -5980_00, "Shell", "gas").ID, h.AddTransaction(h.bce, "2026-02-01", -5980_00, "Corner Shop", "shopping").ID}
		restricted, unrestricted := h.NewKeyClient(test.restrict(h)), h.NewKeyClient()
		before, seen := collectResponses(restricted), collectResponses(unrestricted)

		var rows map[string]*ledger.Transaction
		h.Read(func(v *ledger.View) (err error) {
			rows, err = v.TransactionsByID(ids...)
			return err
		})
		test.change(h, rows[ids[0]], rows[ids[1]])
		h.Write(func(v *ledger.View) error { return v.Save(rows[ids[0]], rows[ids[1]]) })
		assert.Equal(t, before, collectResponses(restricted), name)
		assert.NotEqual(t, seen, collectResponses(unrestricted), name+": the change must affect an unrestricted key")
	}
}

func hideField(field api.Field) func(cardholder) func(*connection.Policy) {
	return func(cardholder) func(*connection.Policy) { return apptest.WithHiddenFields(field) }
}

func TestWallet_OmitsCardOfExcludedAccount(t *testing.T) {
	h := newCardholder(startServer(t))
	unrestricted, restricted := h.NewKeyClient(), h.NewKeyClient(apptest.WithoutAccounts(h.bce.ID))
	assert.Len(t, apptest.Call(restricted, api.WalletSummary, nil).Cards, 2)
	assert.Equal(t,
		apptest.CallExpectingError(restricted, api.FreezeCard, args{"card_ref": "card_none"}, api.CodeNotFound),
		apptest.CallExpectingError(restricted, api.FreezeCard, args{"card_ref": "card_bce"}, api.CodeNotFound))
	apptest.CallExpectingError(restricted, api.RecommendPayment, args{"quote_id": apptest.Call(unrestricted, api.CreateQuote, newFuelCart()).QuoteID}, api.CodeNotFound)

	theirs := args{"decision_id": recommend(unrestricted, apptest.NewStudioBudsCart()).DecisionID}
	apptest.CallExpectingError(restricted, api.ExplainDecision, theirs, api.CodeNotFound)
	unrestricted.UpdatePolicy(apptest.WithHiddenFields(api.FieldGoalName))
	apptest.Call(unrestricted, api.ExplainDecision, theirs)
	unrestricted.UpdatePolicy(apptest.WithoutAccounts(h.bce.ID))
	apptest.CallExpectingError(unrestricted, api.ExplainDecision, theirs, api.CodeNotFound)

	own := args{"decision_id": recommend(restricted, apptest.NewStudioBudsCart()).DecisionID}
	h.edit("card_bce", func(c *wallet.Card) error { c.AccountID = ""; return nil })
	h.edit("card_chrome", func(c *wallet.Card) error { c.AccountID = h.bce.ID; return nil })
	apptest.CallExpectingError(restricted, api.ExplainDecision, own, api.CodeNotFound)

	h.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(h.bce.ID) })
	apptest.CallExpectingError(restricted, api.FreezeCard, args{"card_ref": "card_chrome"}, api.CodeNotFound)
}
