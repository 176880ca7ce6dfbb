package wallet_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/shared/api"
)

type args = apptest.Args

var august = time.Date(2026, 8, 10, 12, 0, 0, 0, time.UTC)

// cardholder is a user with three linked cards, an address and an empty ledger.
type cardholder struct {
	*apptest.User
	bce, quicksilver, chrome *ledger.Account
}

func startServer(t testing.TB) *apptest.Server {
	s := apptest.Start(t)
	s.Clock.Set(august)
	return s
}

func newCardholder(s *apptest.Server) cardholder {
	u := s.NewUser()
	link := func(product string) *ledger.Account {
		account := u.CreateAccount(product, ledger.Credit)
		u.Write(func(v *ledger.View) error {
			_, err := wallet.AddCard(v, wallet.Card{Ref: "card_" + product, Product: product, AccountID: account.ID})
			return err
		})
		return account
	}
	u.Write(func(v *ledger.View) error {
		return merchant.AddAddress(v.DB.Tx(), u.ID, merchant.Address{Label: "Home", Recipient: "A", Street: "B", City: "C", Country: "US"})
	})
	return cardholder{User: u, quicksilver: link("quicksilver"), bce: link("bce"), chrome: link("chrome")}
}

func (h cardholder) edit(ref string, change func(*wallet.Card) error) {
	h.Write(func(v *ledger.View) error { return wallet.EditCard(v, ref, change) })
}

func newFuelCart() args { return apptest.NewCart("mer_demo_fuel", "prod_fuel_60", 1) }

func recommend(c *apptest.Client, cart args) api.Decision {
	return apptest.Call(c, api.RecommendPayment, args{"quote_id": apptest.Call(c, api.CreateQuote, cart).QuoteID})
}

// getNetValues returns each card's net value for purchase, by card reference.
func getNetValues(c *apptest.Client, purchase args) map[string]int64 {
	byRef := map[string]int64{}
	for _, card := range apptest.Call(c, api.BestCardFor, purchase).RankedCards {
		byRef[card.CardRef] = card.EstimatedNetValueMinor
	}
	return byRef
}

func TestSeedDemo_SameRecommendationsOnAnyDate(t *testing.T) {
	s := apptest.Start(t)
	for _, day := range []string{"2027-01-01", "2027-03-31", "2027-09-30", "2028-12-31"} {
		now, _ := time.Parse(time.DateOnly, day)
		s.Clock.Set(now)
		c := s.NewDemoUser().NewKeyClient()

		found := apptest.Call(c, api.SearchCatalog, args{"q": "Studio Buds"}).Products
		require.Len(t, found, 1)
		quote := apptest.Call(c, api.CreateQuote, apptest.NewCart(found[0].MerchantID, found[0].ProductID, 1))
		answer := c.Send(api.RecommendPayment.Operation, args{"quote_id": quote.QuoteID})
		var actual map[string]any
		require.NoError(t, json.Unmarshal(answer.Body, &actual))
		assert.Regexp(t, "^dec_", actual["decision_id"])
		assert.Regexp(t, "^snapshot_", actual["wallet_snapshot_id"])
		delete(actual, "decision_id")
		delete(actual, "wallet_snapshot_id")
		rest, _ := json.Marshal(actual)
		assert.JSONEq(t, `{
			"mode": "simulator", "selected_card_ref": "card_bce", "amount_minor": 16499, "currency": "USD",
			"estimated_reward_minor": 1495, "estimated_fee_minor": 0, "estimated_net_value_minor": 1495,
			"alternative": {"card_ref": "card_quicksilver", "estimated_net_value_minor": 247},
			"reason_codes": ["CATEGORY_BONUS", "OFFER_APPLIED"], "category_provenance": "fixture_confirmed",
			"catalog_version": "`+rewards.BuiltInCatalog().Version+`", "policy_version": 1, "engine_version": "1.0.0", "is_payment_authorization": false
		}`, string(rest), day)

		gas := recommend(c, newFuelCart())
		assert.Equal(t, "card_chrome", gas.SelectedCardRef, day)
		assert.EqualValues(t, 120, gas.EstimatedNetValueMinor, day)
		assert.Equal(t, &api.Alternative{CardRef: "card_bce", EstimatedNetValueMinor: 100}, gas.Alternative, day)
		assert.Equal(t, []string{"CATEGORY_CAP_NEAR_EXHAUSTION"}, gas.ReasonCodes, day)

		assert.JSONEq(t, `{"policy_version": 1, "cards": [
			{"card_ref": "card_amex_gold", "nickname": "Amex Gold", "is_default": false, "status": "ACTIVE"},
			{"card_ref": "card_savor", "nickname": "Capital One Savor", "is_default": false, "status": "PAUSED"},
			{"card_ref": "card_bce", "nickname": "Amex Blue Cash Everyday", "is_default": false, "status": "ACTIVE"},
			{"card_ref": "card_quicksilver", "nickname": "Capital One Quicksilver", "is_default": true, "status": "ACTIVE"},
			{"card_ref": "card_chrome", "nickname": "Discover it Chrome", "is_default": false, "status": "ACTIVE"}
		]}`, string(c.Send(api.WalletSummary.Operation, nil).Body))
	}
}

func TestCapUsage_CountsLedgerSpending(t *testing.T) {
	h := newCardholder(startServer(t))
	c := h.NewKeyClient()
	assert.EqualValues(t, 180, recommend(c, newFuelCart()).EstimatedRewardMinor)

	h.AddTransaction(h.bce, "2026-02-01", -5000_00, "Shell", "gas")
	h.AddTransaction(h.bce, "2026-02-02", 20_00, "Shell", "gas")
	h.AddTransaction(h.bce, "2026-08-10", -500_00, "Chevron", "") // known by its name
	h.Write(func(v *ledger.View) error {
		own, err := v.Metadata.CreateCategory(ledger.Category{Name: "Boat fuel"})
		if err != nil {
			return err
		}
		split := []ledger.SplitLine{{Amount: -300_00, Category: v.SystemCategory("gas")}, {Amount: -50_00, Category: v.SystemCategory("groceries")}}
		return v.Insert(
			&ledger.Transaction{Account: h.bce, Date: "2026-03-01", Amount: -350_00, Splits: split, Source: ledger.FromImport},
			&ledger.Transaction{Account: h.bce, Date: "2026-03-01", Amount: -200_00, Merchant: "Exxon", Category: own, Pending: true, Source: ledger.FromImport},
			// None of the rest counts.
			&ledger.Transaction{Account: h.bce, Date: "2026-03-01", Amount: -900_00, Category: v.SystemCategory("gas"), Source: ledger.FromPurchase},
		)
	})
	h.AddTransaction(h.bce, "2025-12-31", -900_00, "Shell", "gas")
	h.AddTransaction(h.bce, "2026-04-01", -900_00, "Costco", "gas")
	h.AddTransaction(h.bce, "2026-04-01", 900_00, "Shell", "card_payment")
	h.AddTransaction(h.quicksilver, "2026-04-01", -900_00, "Shell", "gas")

	actual := recommend(c, newFuelCart())
	assert.Equal(t, "card_chrome", actual.SelectedCardRef)
	assert.Equal(t, &api.Alternative{CardRef: "card_bce", EstimatedNetValueMinor: 100}, actual.Alternative, "5,980 of 6,000 is spent")

	h.AddTransaction(h.bce, "2026-05-01", -6000_00, "Corner Hardware", "home")
	online := args{"category": "retail", "channel": "online", "amount_minor": 100_00}
	assert.EqualValues(t, 300, getNetValues(c, online)["card_bce"])
	h.AddTransaction(h.bce, "2026-05-01", -6000_00, "Amazon", "shopping")
	assert.EqualValues(t, 100, getNetValues(c, online)["card_bce"])
}

func TestOffer_SingleUseIsRedeemed(t *testing.T) {
	h := newCardholder(startServer(t))
	c := h.NewKeyClient()
	books := args{"merchant": "demo books", "amount_minor": 100_00}
	h.AddTransaction(h.quicksilver, "2026-08-09", -60_00, "Demo Books", "shopping")
	h.edit("card_quicksilver", func(card *wallet.Card) error {
		return card.AddOffer(rewards.Offer{Merchant: "Demo Books", CreditMinor: 5_00, MinSpendMinor: 50_00, Once: true, Activated: true}, h.Today())
	})
	h.AddTransaction(h.quicksilver, "2026-08-10", -20_00, "Demo Books", "shopping")
	assert.EqualValues(t, 650, getNetValues(c, books)["card_quicksilver"])
	h.AddTransaction(h.quicksilver, "2026-08-10", -60_00, "Demo Books", "shopping")
	assert.EqualValues(t, 150, getNetValues(c, books)["card_quicksilver"])
}

func TestExplainDecision_SurvivesCatalogAndWalletChanges(t *testing.T) {
	s := startServer(t)
	h := newCardholder(s)
	c := h.NewKeyClient()
	made := recommend(c, apptest.NewStudioBudsCart())
	id := args{"decision_id": made.DecisionID}
	before := apptest.Call(c, api.ExplainDecision, id)
	assert.Equal(t, made, before.Decision)
	assert.True(t, before.Reproduced)
	assert.Len(t, before.RankedCards, 3)

	shipped := rewards.BuiltInCatalog().Cards
	original := shipped["quicksilver"]
	t.Cleanup(func() { shipped["quicksilver"] = original })
	shipped["quicksilver"] = rewards.Terms{Name: "Changed", Currency: "USD", Country: "US", BaseRate: 10_00}
	h.Write(func(v *ledger.View) error { return wallet.RemoveCard(v, "card_bce") })
	s.Clock.Advance(24 * time.Hour)

	assert.EqualValues(t, 1650, recommend(c, apptest.NewStudioBudsCart()).EstimatedRewardMinor)
	assert.Equal(t, before, apptest.Call(c, api.ExplainDecision, id))
	assert.Equal(t, before, apptest.Call(h.NewKeyClient(), api.ExplainDecision, id))
	apptest.CallExpectingError(newCardholder(s).NewKeyClient(), api.ExplainDecision, id, api.CodeNotFound)
}

func TestRecommend_RejectsInvalidQuoteAndEmptyWallet(t *testing.T) {
	s := startServer(t)
	c := newCardholder(s).NewKeyClient()
	quote := args{"quote_id": apptest.Call(c, api.CreateQuote, newFuelCart()).QuoteID}

	otherUser := s.NewUser().NewKeyClient()
	apptest.CallExpectingError(otherUser, api.RecommendPayment, quote, api.CodeNotFound)
	own := args{"quote_id": apptest.Call(otherUser, api.CreateQuote, newFuelCart()).QuoteID}
	apptest.CallExpectingError(otherUser, api.RecommendPayment, own, api.CodeNoEligibleCard)
	s.Clock.Advance(15 * time.Minute)
	apptest.CallExpectingError(c, api.RecommendPayment, quote, api.CodeQuoteExpired)
}

func TestPurge_DeletesUnusedQuotesAndDecisions(t *testing.T) {
	s := startServer(t)
	h := newCardholder(s)
	c := h.NewKeyClient()
	busy := h.NewKeyClient()
	quote := args{"quote_id": apptest.Call(c, api.CreateQuote, newFuelCart()).QuoteID}
	unreferenced := recommend(c, newFuelCart())
	kept := recommend(c, newFuelCart())
	overLimit := recommend(busy, newFuelCart())
	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error {
		for range 1000 {
			require.NoError(t, wallet.SaveDecision(tx, wallet.Decision{ID: merchant.NewID("dec_"), UserID: h.ID, ConnectionID: busy.Connection.ID}))
		}
		return wallet.RetainDecision(tx, kept.DecisionID)
	}))
	explain := func(d api.Decision) api.Code {
		return c.Send(api.ExplainDecision.Operation, args{"decision_id": d.DecisionID}).Code()
	}

	s.RunJobs()
	assert.Empty(t, explain(overLimit), "its quote can still be paid")
	s.Clock.Advance(25 * time.Hour)
	s.RunJobs()
	apptest.CallExpectingError(c, api.RecommendPayment, quote, api.CodeNotFound)
	assert.Equal(t, api.CodeNotFound, explain(overLimit))
	assert.Empty(t, explain(unreferenced))
	s.Clock.Advance(30 * 24 * time.Hour)
	s.RunJobs()
	assert.Equal(t, api.CodeNotFound, explain(unreferenced))
	assert.Empty(t, explain(kept))
}

func TestFreeze_IsIdempotentForCardAndWallet(t *testing.T) {
	h := newCardholder(startServer(t))
	c := h.NewKeyClient()
	for range 2 {
		assert.Equal(t, api.Frozen{CardRef: "card_bce", Status: "FROZEN", PolicyVersion: 1}, apptest.Call(c, api.FreezeCard, args{"card_ref": "card_bce"}))
	}
	explained := apptest.Call(c, api.ExplainDecision, args{"decision_id": recommend(c, apptest.NewStudioBudsCart()).DecisionID})
	assert.Equal(t, "card_quicksilver", explained.SelectedCardRef)
	assert.Equal(t, []api.RejectedCard{{CardRef: "card_bce", Reason: "CARD_FROZEN"}}, explained.RejectedCards)

	for range 2 {
		assert.Equal(t, api.Frozen{Status: "FROZEN", PolicyVersion: 2}, apptest.Call(c, api.FreezeCard, nil))
	}
	assert.True(t, apptest.Call(c, api.WalletSummary, nil).Frozen)
	assert.False(t, apptest.Call(newCardholder(h.Server).NewKeyClient(), api.WalletSummary, nil).Frozen)
}

func TestBestCardFor_InfersCategoryAndValidatesInput(t *testing.T) {
	h := newCardholder(startServer(t))
	c := h.NewKeyClient()
	for _, test := range []struct {
		purchase         args
		card, provenance string
		value            int64
	}{
		{args{"category": "Groceries"}, "card_bce", "caller_declared", 300},
		{args{"category": "5812"}, "card_chrome", "caller_declared", 200},
		{args{"merchant": "WHOLEFDS MKT 10234"}, "card_bce", "inferred_from_name", 300},
		{args{"merchant": "Costco"}, "card_quicksilver", "inferred_from_name", 150},
		{args{"merchant": "Amazon"}, "card_bce", "inferred_from_name", 300},
		{args{"merchant": "mer_demo_books"}, "card_bce", "fixture_confirmed", 300},
		{args{"merchant": "Zzyzx"}, "card_quicksilver", "unknown", 150},
		{args{"category": "grocery", "country": "uk"}, "card_quicksilver", "caller_declared", 150},
		{args{"category": "dining", "currency": "eur", "country": "FRA"}, "card_quicksilver", "caller_declared", 150},
	} {
		test.purchase["amount_minor"] = 100_00
		actual := apptest.Call(c, api.BestCardFor, test.purchase)
		assert.Equal(t, []any{test.card, test.provenance, test.value}, []any{actual.SelectedCardRef, actual.CategoryProvenance, actual.EstimatedNetValueMinor}, test.purchase)
	}

	h.Write(func(v *ledger.View) error {
		return v.Rates.Set(exchangerate.ExchangeRate{Currency: "EUR", Base: "USD", Date: "2026-01-01", Rate: "1.25"})
	})
	// 1,000 euros are 1,250 dollars, of which Chrome's cap takes 1,000.
	assert.Equal(t, map[string]int64{"card_chrome": 1800, "card_quicksilver": 1500, "card_bce": 1000 - 2700},
		getNetValues(c, args{"category": "dining", "currency": "EUR", "amount_minor": 1000_00}))

	for field, purchase := range map[string]args{
		"category": {"category": "yachts"}, "country": {"category": "gas", "country": "ZZ"},
		"currency": {"category": "gas", "currency": "$"}, "merchant": {"merchant": "4242 4242 4242 4242"},
	} {
		purchase["amount_minor"] = 1
		apiErr := apptest.CallExpectingError(c, api.BestCardFor, purchase, api.CodeValidation)
		assert.Equal(t, field, apiErr.Field())
		assert.NotContains(t, apiErr.Message, "4242")
	}
}

func TestGetMissedRewards_ComparesLinkedCards(t *testing.T) {
	h := newCardholder(startServer(t))
	h.AddTransaction(h.bce, "2026-01-15", -5900_00, "Kroger", "groceries") // before the period, but it leaves 100 of the cap
	h.AddTransaction(h.quicksilver, "2026-07-01", -100_00, "Kroger", "groceries")
	h.AddTransaction(h.quicksilver, "2026-07-02", -100_00, "Kroger", "groceries")
	h.AddTransaction(h.bce, "2026-07-03", -200_00, "Chipotle", "restaurants")
	h.AddTransaction(h.chrome, "2026-07-04", -35_00, "Late fee", "fees")
	h.AddTransaction(h.chrome, "2026-07-05", 500_00, "Payment", "card_payment")
	period := args{"start_date": "2026-07-01", "end_date": "2026-07-31"}

	actual := apptest.Call(h.NewKeyClient(), api.GetMissedRewards, period)
	assert.Equal(t, []int64{400_00, 150 + 150 + 200, 300 + 150 + 400, 350}, []int64{actual.SpentMinor, actual.EarnedMinor, actual.BestMinor, actual.MissedMinor})
	require.Len(t, actual.Switches, 2)
	assert.Equal(t, api.CardSwitch{
		Category: "dining", UsedCardRef: "card_bce", UsedNickname: "Amex Blue Cash Everyday",
		BetterCardRef: "card_chrome", BetterNickname: "Discover it Chrome", TransactionCount: 1, SpentMinor: 200_00, MissedMinor: 200,
	}, actual.Switches[0])

	apptest.CallExpectingError(h.NewKeyClient(), api.GetMissedRewards, args{"start_date": "2025-01-01", "end_date": "2026-01-02"}, api.CodeRangeTooLarge)
	apptest.CallExpectingError(h.NewKeyClient(apptest.WithHiddenFields(api.FieldAmount)), api.GetMissedRewards, period, api.CodeDataExcluded)
}

func TestCard_FollowsMergedAccount(t *testing.T) {
	h := newCardholder(startServer(t))
	into := h.CreateAccount("Same card, from the bank", ledger.Credit)
	h.AddTransaction(into, "2026-02-01", -6000_00, "Shell", "gas")
	h.MergeAccounts(h.bce, into)
	assert.EqualValues(t, 100, getNetValues(h.NewKeyClient(), args{"category": "gas", "amount_minor": 100_00})["card_bce"])
}

// BenchmarkAdvice uses the demo user on the last day of a year, when cap periods are longest.
func BenchmarkAdvice(b *testing.B) {
	s := apptest.Start(b)
	s.Clock.Set(time.Date(2026, 12, 31, 12, 0, 0, 0, time.UTC))
	c := s.NewDemoUser().NewKeyClient()
	quote := args{"quote_id": apptest.Call(c, api.CreateQuote, apptest.NewStudioBudsCart()).QuoteID}
	for op, in := range map[*api.Operation]args{
		api.RecommendPayment.Operation: quote,
		api.BestCardFor.Operation:      {"category": "grocery", "amount_minor": 100_00},
		api.GetMissedRewards.Operation: {"start_date": "2026-01-01", "end_date": "2026-12-31"},
	} {
		b.Run(op.Name, func(b *testing.B) {
			for b.Loop() {
				require.Nil(b, c.Send(op, in).Err)
			}
		})
	}
}
