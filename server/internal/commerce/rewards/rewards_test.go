package rewards_test

import (
	"encoding/json"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/shared/money"
)

const today money.Date = "2026-08-10"

func newCard(product string) rewards.Card {
	terms := rewards.BuiltInCatalog().Cards[product]
	return rewards.Card{Ref: "card_" + product, Nickname: terms.Name, Terms: terms, Default: product == "quicksilver"}
}

func newPurchase(date money.Date, category rewards.Category, amount int64) rewards.Purchase {
	return rewards.Purchase{Date: date, AmountMinor: amount, Currency: "USD", Category: category}
}

func rankCards(p rewards.Purchase, cards ...rewards.Card) rewards.Ranking {
	return rewards.Rank(rewards.Input{Purchase: p, Cards: cards})
}

func estimateNet(c rewards.Card, p rewards.Purchase) int64 {
	return rankCards(p, c).Ranked[0].NetMinor()
}

func newDemoWallet() []rewards.Card {
	savor, bce := newCard("savor"), newCard("bce")
	savor.Unavailable = "CARD_PAUSED"
	bce.Offers = []rewards.Offer{{ID: "ten", Merchant: "Demo Electronics", CreditMinor: 1000, Activated: true}}
	bce.RecordPurchase(newPurchase("2026-03-01", "gas", 598000))
	return []rewards.Card{newCard("amex_gold"), savor, bce, newCard("quicksilver"), newCard("chrome")}
}

func TestRank_OnlineRetailWithOffer(t *testing.T) {
	buds := newPurchase(today, rewards.CategoryFromMCC("5732"), 16499)
	buds.Merchant = "Demo Electronics"
	buds.Channel = rewards.Online
	buds.Country = "US"
	actual := rankCards(buds, newDemoWallet()...)

	assert.Equal(t, "card_bce", actual.Ranked[0].Ref)
	assert.EqualValues(t, 1495, actual.Ranked[0].NetMinor())
	assert.Equal(t, "card_quicksilver", actual.Ranked[1].Ref)
	assert.EqualValues(t, 247, actual.Ranked[1].NetMinor())
	assert.Equal(t, []string{"CATEGORY_BONUS", "OFFER_APPLIED"}, actual.Reasons)
	assert.Equal(t, []rewards.Rejection{{Ref: "card_savor", Reason: "CARD_PAUSED"}}, actual.Rejected)
	assert.Equal(t, "Amex Blue Cash Everyday earns 3% on U.S. online retail, and your activated offer adds $10.00: $14.95 in all. "+
		"Capital One Quicksilver would earn $2.47.", rewards.Explain(actual, "USD"))
}

func TestRank_SplitsAcrossNearlyExhaustedCap(t *testing.T) {
	actual := rankCards(newPurchase(today, rewards.CategoryFromMCC("5541"), 6000), newDemoWallet()...)

	assert.Equal(t, "card_chrome", actual.Ranked[0].Ref)
	assert.EqualValues(t, 120, actual.Ranked[0].NetMinor())
	assert.Equal(t, "card_bce", actual.Ranked[1].Ref)
	assert.EqualValues(t, 100, actual.Ranked[1].NetMinor())
	assert.Equal(t, []string{"CATEGORY_CAP_NEAR_EXHAUSTION"}, actual.Reasons)
	assert.Contains(t, rewards.Explain(actual, "USD"), "Amex Blue Cash Everyday would have come first, but a spending cap costs it $0.80.")

	assert.Equal(t, "card_bce", rankCards(newPurchase("2027-01-01", "gas", 6000), newDemoWallet()...).Ranked[0].Ref, "a new year resets the cap")
}

func TestRank_SharedCapAndRefunds(t *testing.T) {
	chrome := newCard("chrome")
	chrome.RecordPurchase(newPurchase("2026-06-30", "gas", 100000))
	chrome.RecordPurchase(newPurchase("2026-07-01", "dining", 95000))
	assert.EqualValues(t, 5000*0.02+5000*0.01, estimateNet(chrome, newPurchase(today, "gas", 10000)), "dining spends the cap that gas shares")

	chrome.RecordPurchase(newPurchase("2026-07-02", "gas", 15000))
	chrome.RecordPurchase(newPurchase("2026-07-03", "gas", -10000))
	assert.EqualValues(t, 100, estimateNet(chrome, newPurchase(today, "gas", 10000)), "the refund only undoes the excess")
	assert.Contains(t, rankCards(newPurchase(today, "gas", 10000), chrome).Reasons, rewards.CapExhausted)

	chrome.RecordPurchase(newPurchase("2026-10-01", "gas", -50000))
	assert.EqualValues(t, 100000*0.02+20000*0.01, estimateNet(chrome, newPurchase("2026-10-02", "gas", 120000)), "a refund never enlarges a cap")
}

func TestRank_RotatingCategoryRequiresDatesAndActivation(t *testing.T) {
	flex := newCard("freedom_flex")
	actual := rankCards(newPurchase(today, "gas", 10000), flex)
	assert.EqualValues(t, 100, actual.Ranked[0].NetMinor())
	assert.Contains(t, actual.Uncertainty, rewards.BonusNotActivated)

	flex.Activated = []string{"2026_q3"}
	for date, expected := range map[money.Date]int64{"2026-06-30": 100, "2026-07-01": 500, "2026-09-30": 500, "2026-10-01": 100} {
		assert.Equal(t, expected, estimateNet(flex, newPurchase(date, "gas", 10000)), date)
	}
}

func TestRank_ChosenCategoriesShareCap(t *testing.T) {
	c := rewards.Card{Terms: rewards.Terms{
		Currency: "USD", Country: "US", BaseRate: 100,
		Caps: []rewards.Cap{{ID: "both", LimitMinor: 250000, Period: rewards.Quarter}},
		Rules: []rewards.Rule{
			{ID: "pick", Rate: 300, Categories: []rewards.Category{"gas", "dining", "grocery"}, Choose: 1, Cap: "both"},
			{ID: "grocery", Rate: 200, Categories: []rewards.Category{"grocery"}, Cap: "both"},
		},
	}}
	require.NoError(t, c.Terms.Validate())
	c.Chosen = map[string][]rewards.Category{"pick": {"dining"}}
	assert.EqualValues(t, 300, estimateNet(c, newPurchase(today, "dining", 10000)))
	assert.EqualValues(t, 100, estimateNet(c, newPurchase(today, "gas", 10000)))
	assert.EqualValues(t, 200, estimateNet(c, newPurchase(today, "grocery", 10000)))

	c.Chosen["pick"] = []rewards.Category{"grocery"}
	c.RecordPurchase(newPurchase(today, "grocery", 200000))
	assert.EqualValues(t, 50000*0.03+50000*0.01, estimateNet(c, newPurchase(today, "grocery", 100000)), "two matching rules spend one cap once")
}

func TestRank_TopCategoryPerBillingCycle(t *testing.T) {
	citi := newCard("custom_cash")
	citi.CycleDay = 15
	citi.RecordPurchase(newPurchase("2026-07-14", "gas", 90000))
	citi.RecordPurchase(newPurchase("2026-07-15", "dining", 30000))

	assert.EqualValues(t, 500, estimateNet(citi, newPurchase(today, "dining", 10000)))
	assert.EqualValues(t, 100, estimateNet(citi, newPurchase(today, "gas", 10000)))
	// The cycle earns 1500 before, and 40000 at 5% plus 30000 at 1% after.
	assert.EqualValues(t, 2300-1500, estimateNet(citi, newPurchase(today, "gas", 40000)))
	assert.EqualValues(t, 20000*0.05+10000*0.01, estimateNet(citi, newPurchase(today, "dining", 30000)))
	assert.EqualValues(t, 500, estimateNet(citi, newPurchase("2026-08-15", "gas", 10000)))
	assert.Contains(t, rankCards(newPurchase(today, "gas", 1), citi).Uncertainty, rewards.TopCategoryUnsettled)
}

func TestRank_ChannelCountryMerchantAndPoints(t *testing.T) {
	gold := newCard("amex_gold")
	gold.Terms.PointValue = 180
	for name, test := range map[string]struct {
		card     rewards.Card
		purchase rewards.Purchase
		expected int64
	}{
		"online":              {newCard("bce"), rewards.Purchase{Category: "retail", Channel: rewards.Online}, 300},
		"in a store":          {newCard("bce"), rewards.Purchase{Category: "retail", Channel: rewards.InStore}, 100},
		"abroad, with a fee":  {newCard("bce"), rewards.Purchase{Category: "grocery", Country: "FR"}, 100 - 270},
		"dining anywhere":     {newCard("amex_gold"), rewards.Purchase{Category: "dining", Country: "FR"}, 400},
		"points at 1.8 cents": {gold, rewards.Purchase{Category: "dining"}, 720},
		"a superstore":        {newCard("savor"), rewards.Purchase{Category: "grocery", Merchant: "SAMS CLUB #12"}, 100},
		"a longer word":       {newCard("savor"), rewards.Purchase{Category: "grocery", Merchant: "Targeted Foods"}, 300},
		"the portal":          {newCard("quicksilver"), rewards.Purchase{Category: "hotels", Merchant: "Capital One Travel"}, 500},
		"another portal":      {newCard("quicksilver"), rewards.Purchase{Category: "hotels", Merchant: "Amex Travel"}, 150},
		"a cash advance":      {newCard("quicksilver"), rewards.Purchase{Category: rewards.CategoryFromMCC("6011")}, 0},
	} {
		p := test.purchase
		p.Date = today
		p.AmountMinor = 10000
		p.Currency = "USD"
		assert.Equal(t, test.expected, estimateNet(test.card, p), name)
	}
	assert.Contains(t, rankCards(newPurchase(today, "retail", 100), newCard("bce")).Uncertainty, rewards.ChannelUnknown)
}

func TestRank_ConvertsForeignCurrencyForCaps(t *testing.T) {
	chrome := newCard("chrome")
	chrome.RecordPurchase(newPurchase(today, "dining", 90000))
	dinner := rewards.Purchase{Date: today, AmountMinor: 30000, Currency: "JPY", Category: "dining", Country: "JP"}
	in := rewards.Input{Purchase: dinner, Cards: []rewards.Card{chrome, newCard("bce")}}

	actual := rewards.Rank(in)
	assert.EqualValues(t, 300, actual.Ranked[0].NetMinor())
	assert.Contains(t, actual.Uncertainty, rewards.NoExchangeRate)

	in.Rates = map[money.Currency]*big.Rat{"USD": big.NewRat(1, 150)}
	actual = rewards.Rank(in)
	assert.EqualValues(t, 15000*0.02+15000*0.01, actual.Ranked[0].NetMinor(), "$100 of cap is 15,000 yen")
	assert.EqualValues(t, 300-810, actual.Ranked[1].NetMinor())
	assert.Contains(t, actual.Reasons, rewards.ForeignFeeAvoided)
}

func TestRank_AppliesOffers(t *testing.T) {
	p := newPurchase(today, "retail", 5000)
	p.Merchant = "Demo Books"
	for name, test := range map[string]struct {
		offer    rewards.Offer
		expected int64
	}{
		"fixed":                       {rewards.Offer{CreditMinor: 1000, MinSpendMinor: 5000, Activated: true}, 1000},
		"not activated":               {rewards.Offer{CreditMinor: 1000}, 0},
		"under the minimum":           {rewards.Offer{CreditMinor: 1000, MinSpendMinor: 5001, Activated: true}, 0},
		"expired":                     {rewards.Offer{CreditMinor: 1000, Activated: true, Window: rewards.Window{Until: "2026-08-09"}}, 0},
		"a percentage":                {rewards.Offer{Rate: 1000, Activated: true}, 500},
		"a percentage with a maximum": {rewards.Offer{Rate: 1000, CreditMinor: 300, Activated: true}, 300},
		"more than the price":         {rewards.Offer{CreditMinor: 9000, Activated: true}, 5000},
	} {
		c := newCard("quicksilver")
		test.offer.Merchant = "demo books"
		c.Offers = []rewards.Offer{test.offer}
		assert.Equal(t, 75+test.expected, estimateNet(c, p), name)
		c.RedeemOffers(p)
		assert.Equal(t, 75+test.expected, estimateNet(c, p), name+", again")
		c.Offers[0].Once = true
		c.RedeemOffers(p)
		assert.EqualValues(t, 75, estimateNet(c, p), name+", used up")
	}
}

func TestRank_TieGoesToDefaultCard(t *testing.T) {
	plain := newCard("quicksilver")
	plain.Ref = "card_a"
	plain.Default = false
	actual := rankCards(newPurchase(today, rewards.Other, 100), plain, newCard("quicksilver"))
	assert.Equal(t, "card_quicksilver", actual.Ranked[0].Ref)
	assert.EqualValues(t, 2, actual.Ranked[0].NetMinor(), "half a cent rounds up")
	assert.Equal(t, []string{rewards.BaseRate, rewards.TieDefaultCard}, actual.Reasons)
}

func TestPeriodRange_ContainsDate(t *testing.T) {
	c := rewards.Card{Choices: rewards.Choices{CycleDay: 31, Opened: "2024-02-29"}}
	for _, test := range []struct {
		period            rewards.Period
		date, from, until money.Date
	}{
		{rewards.Quarter, "2026-12-31", "2026-10-01", "2026-12-31"},
		{rewards.Year, "2026-01-01", "2026-01-01", "2026-12-31"},
		{rewards.Cycle, "2026-02-27", "2026-01-31", "2026-02-27"},
		{rewards.Cycle, "2026-03-30", "2026-02-28", "2026-03-30"},
		{rewards.AccountYear, "2026-02-27", "2025-02-28", "2026-02-27"},
		{rewards.AccountYear, "2023-01-05", "2022-02-28", "2023-02-27"},
	} {
		assert.Equal(t, rewards.Window{From: test.from, Until: test.until}, c.PeriodRange(test.period, test.date), test)
	}
}

func TestComputeMissed_RespectsCapsAndRefunds(t *testing.T) {
	on := func(date money.Date, merchant string, amount int64) rewards.Spend {
		p := newPurchase(date, "dining", amount)
		p.Merchant = merchant
		return rewards.Spend{Ref: "card_quicksilver", Purchase: p}
	}
	actual := rewards.ComputeMissed([]rewards.Card{newCard("quicksilver"), newCard("chrome")}, []rewards.Spend{
		on("2026-07-01", "A", 100000), // fills the quarter's 2%
		on("2026-07-02", "B", 40000),  // so 1.5% is the best left
		on("2026-10-01", "C", 20000),
		on("2026-10-02", "C", -20000),
	})
	assert.Equal(t, rewards.MissedReport{
		Count: 4, SpentMinor: 140000, EarnedMinor: 2100, BestMinor: 2600,
		Switches: []rewards.CardSwitch{{Category: "dining", UsedRef: "card_quicksilver", BetterRef: "card_chrome", Count: 3, SpentMinor: 100000, MissedMinor: 500}},
	}, actual)
}

func TestBuiltInCatalog_IsValid(t *testing.T) {
	require.NotEmpty(t, rewards.BuiltInCatalog().Cards)
	for id, terms := range rewards.BuiltInCatalog().Cards {
		require.NoError(t, terms.Validate(), id)
		assert.NotEmpty(t, terms.Source, id)
		assert.Regexp(t, `^20\d\d`, terms.AsOf, id)
		currency, _ := money.ParseCurrency(string(terms.Currency))
		assert.Regexp(t, `^[A-Z]{3} [A-Z]{2} .`, string(currency)+" "+terms.Country+" "+terms.Name, id)
		assert.Equal(t, currency, terms.Currency, id)
		// Wallets store activations and prefills under these ids.
		ids := map[string]bool{}
		for _, rule := range terms.Rules {
			ids["rule "+rule.ID] = true
			assert.Regexp(t, `^(\d{4}-\d\d-\d\d){0,2}$`, string(rule.From+rule.Until), id)
		}
		for _, limit := range terms.Caps {
			ids["cap "+limit.ID] = true
		}
		assert.Len(t, ids, len(terms.Rules)+len(terms.Caps), "%s repeats an id", id)
	}
	for _, category := range rewards.ListCategories() {
		assert.Equal(t, category, rewards.CategoryFromMCC(category.MCC()))
	}
}

// A quarter's estimates must add up to what the issuer would pay on its total.
func TestRank_EstimatesSumToStatementTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		chrome, citi := newCard("chrome"), newCard("custom_cash")
		var chromeEarned, citiEarned, total int64
		spent := map[rewards.Category]int64{}
		for range rapid.IntRange(1, 12).Draw(t, "purchases") {
			category := rapid.SampledFrom([]rewards.Category{"gas", "dining", "retail"}).Draw(t, "category")
			p := newPurchase(today, category, 100*rapid.Int64Range(1, 400).Draw(t, "dollars"))
			chromeEarned += estimateNet(chrome, p)
			citiEarned += estimateNet(citi, p)
			chrome.RecordPurchase(p)
			citi.RecordPurchase(p)
			spent[category] += p.AmountMinor
			total += p.AmountMinor
		}
		require.Equal(t, (total+min(spent["gas"]+spent["dining"], 100000))/100, chromeEarned)
		require.Equal(t, (total+4*min(max(spent["gas"], spent["dining"]), 50000))/100, citiEarned)
	})
}

func TestRank_IgnoresSerializationAndCardOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPurchase(today, rapid.SampledFrom(rewards.ListCategories()).Draw(t, "category"), rapid.Int64Range(1, money.MaxMinor).Draw(t, "amount"))
		p.Currency = rapid.SampledFrom([]money.Currency{"USD", "EUR"}).Draw(t, "currency")
		in := rewards.Input{Purchase: p, Cards: newDemoWallet(), Rates: map[money.Currency]*big.Rat{"USD": big.NewRat(108, 100)}}
		expected := rewards.Rank(in)

		in.Cards = rapid.Permutation(in.Cards).Draw(t, "order")
		stored, err := json.Marshal(in)
		require.NoError(t, err)
		var again rewards.Input
		require.NoError(t, json.Unmarshal(stored, &again))
		require.Equal(t, expected, rewards.Rank(again))
	})
}

func TestRank_RoundingMatchesExactArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := func(name string) int64 { return rapid.Int64Range(1, int64(rewards.MaxRate)).Draw(t, name) }
		base, point, fee := rate("base"), rate("point"), rate("fee")
		amount := rapid.Int64Range(-money.MaxMinor, money.MaxMinor).Draw(t, "amount")
		c := rewards.Card{Terms: rewards.Terms{Currency: "USD", BaseRate: rewards.Rate(base), PointValue: point, ForeignFee: rewards.Rate(fee)}}
		p := newPurchase(today, rewards.Other, amount)
		p.Country = "FR"
		exact := func(by, per int64) int64 {
			return money.Round(new(big.Rat).Mul(big.NewRat(amount, 1), big.NewRat(by, per)))
		}
		require.Equal(t, exact(base*point, 1_000_000)-exact(fee, 10_000), estimateNet(c, p))
	})
}
