package wallet_test

import (
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

type fields = pagetest.Fields

func TestWalletPage_UnfreezeRequiresPassword(t *testing.T) {
	h := newCardholder(startServer(t))
	c := h.NewKeyClient()
	browser := h.SignIn()
	status := func() string { return apptest.Call(c, api.WalletSummary, nil).Cards[1].Status }

	frozen := browser.Get("/wallet").OK().Press("Freeze all").OK()
	assert.NotEmpty(t, frozen.Press("Unfreeze").Problems())
	assert.True(t, apptest.Call(c, api.WalletSummary, nil).Frozen)
	frozen.Press("Unfreeze", fields{"password": h.Password}).OK()
	summary := apptest.Call(c, api.WalletSummary, nil)
	assert.False(t, summary.Frozen)
	assert.EqualValues(t, 3, summary.PolicyVersion)

	browser.Get("/wallet").Within("section", "Blue Cash").Press("Pause").OK()
	assert.Equal(t, "PAUSED", status())
	apptest.Call(c, api.FreezeCard, args{"card_ref": "card_bce"})
	card := browser.Get("/wallet/cards/card_bce").OK()
	assert.NotEmpty(t, card.Press("Unfreeze", fields{"password": "wrong password"}).Problems())
	assert.Equal(t, "FROZEN", status())
	card.Press("Unfreeze", fields{"password": h.Password}).OK()
	assert.Equal(t, "ACTIVE", status())

	assert.NotEmpty(t, card.Press("Save link", fields{"account_id": ""}).Problems(), "unlinking could reveal the card")
	assert.NotEmpty(t, browser.Get("/wallet/new").Press("Add card", fields{"product": "savor"}).Problems())
	assert.Equal(t, http.StatusNotFound, h.Server.NewUser().SignIn().Post("/wallet/cards/card_bce/pause", nil).Status)
}

func TestCardPage_CreatesCustomCard(t *testing.T) {
	u := startServer(t).NewUser()
	account := u.CreateAccount("Visa", ledger.Credit)
	c := u.NewKeyClient()
	browser := u.SignIn()
	card := browser.Get("/wallet").OK().Follow("Add a card").Press("Add and set its bonuses", fields{
		"nickname": "<b>Mine</b>", "account_id": "Visa", "country": "us", "base_rate": "1x", "point_value": "1,5", "foreign_fee": "3%", "password": u.Password,
	}).OK()
	assert.Contains(t, card.Text(), "<b>Mine</b>")
	ref := path.Base(card.URL.Path)
	value := func(category string) int64 {
		return getNetValues(c, args{"category": category, "amount_minor": 100_00})[ref]
	}
	assert.EqualValues(t, 150, value("gas"))

	rule := card.Form("Add rule").Fill(fields{"label": "my pick", "rate": "3", "limit": "$2,500", "choose": "1", "needs_activation": "on"})
	rule.Values["categories"] = []string{"gas", "dining"}
	card = rule.Send().OK()
	assert.EqualValues(t, 150, value("gas"))
	card = card.Press("Save rule", fields{"chosen": "gas", "activated": "on"}).OK()
	assert.Equal(t, []int64{450, 150}, []int64{value("gas"), value("dining")})

	card = card.Press("Add rule", fields{"label": "groceries", "rate": "2", "categories": "grocery", "cap": "my pick"}).OK()
	u.AddTransaction(account, "2026-07-01", -2000_00, "Shell", "gas")
	card = card.Press("Update cap", fields{"spent": "450"}).OK()
	assert.Contains(t, card.Text(), "$50.00 left of $2,500.00, until Sep 30, 2026")
	assert.EqualValues(t, (50_00*0.02+50_00*0.01)*1.5, value("grocery"))

	card = card.Within("li", "3x").Press("Remove").OK()
	assert.Equal(t, []int64{150, 300}, []int64{value("gas"), value("grocery")}, "the cap stays for the rule that shares it")

	card = card.Press("Add offer", fields{"merchant": "Shell", "percent": "10", "credit": "5", "activated": ""}).OK()
	shell := args{"merchant": "Shell", "amount_minor": 100_00}
	assert.Contains(t, apptest.Call(c, api.BestCardFor, shell).UncertaintyFlags, "OFFER_NOT_ACTIVATED")
	card = card.Press("Mark activated").OK()
	assert.EqualValues(t, 650, getNetValues(c, shell)[ref])

	card = card.Press("Save", fields{"nickname": "Travel card", "point_value": ""}).OK()
	assert.EqualValues(t, 100, value("gas"))
	assert.Contains(t, card.Press("Remove card").OK().Text(), "No cards yet")
}

func TestCardPage_AddsRuleToCatalogCard(t *testing.T) {
	u := startServer(t).NewUser()
	card := u.SignIn().Get("/wallet/new").Press("Add card", fields{"product": "Chase Freedom Flex", "password": u.Password}).OK()
	card.Press("Add rule", fields{"label": "groceries", "rate": "5", "categories": "grocery", "cap": "Rotating categories", "from": "2026-08-01"}).OK()
	best := apptest.Call(u.NewKeyClient(), api.BestCardFor, args{"category": "grocery", "amount_minor": 2000_00})
	assert.EqualValues(t, 1500*5+500, best.EstimatedRewardMinor)
	assert.Equal(t, []string{"CAP_USAGE_UNKNOWN"}, best.UncertaintyFlags)
}

func TestCardPage_ReportsInvalidInput(t *testing.T) {
	h := newCardholder(startServer(t))
	h.CreateAccount("Euros", ledger.Checking, "EUR")
	browser := h.SignIn()
	card := browser.Get("/wallet/cards/card_bce").OK()
	for _, test := range []struct {
		button, expected string
		input            fields
	}{
		{"Save", "card number", fields{"nickname": "Amex 3782 822463 10005"}},
		{"Save", "from 1 to 31", fields{"cycle_day": "32"}},
		{"Save link", "Another card is linked", fields{"account_id": "chrome", "password": h.Password}},
		{"Save link", "That account is in EUR", fields{"account_id": "Euros", "password": h.Password}},
		{"Add rule", "at most two decimals", fields{"label": "x", "rate": "1.234"}},
		{"Add rule", "above the card's base rate", fields{"label": "x", "rate": "0.5"}},
		{"Add rule", "needs a cap", fields{"label": "x", "rate": "5", "top": "on"}},
		{"Add rule", "two-letter code", fields{"label": "x", "rate": "5", "countries": "US, Narnia"}},
		{"Add rule", "above zero", fields{"label": "x", "rate": "5", "limit": "-1"}},
		{"Add offer", "a credit, a percentage or both", fields{"merchant": "x"}},
		{"Add offer", "ended already", fields{"merchant": "x", "credit": "1", "until": "2026-01-01"}},
	} {
		assert.Contains(t, card.Press(test.button, test.input).Problems(), test.expected)
	}
	require.Equal(t, card.Text(), browser.Get("/wallet/cards/card_bce").Text(), "nothing was saved")
}

func TestMissedRewardsPage_FiltersByDate(t *testing.T) {
	h := newCardholder(startServer(t))
	h.AddTransaction(h.quicksilver, "2026-07-01", -100_00, "Kroger", "groceries")
	missed := h.SignIn().Get("/wallet").Follow("Missed rewards").OK()
	assert.Contains(t, missed.Within("tbody tr", "Grocery").Text(), "$1.50")
	assert.Contains(t, missed.Press("Show", fields{"start_date": "2026-08-01"}).Text(), "No card spending")
	assert.Contains(t, missed.Press("Show", fields{"start_date": "2020-08-01"}).Problems(), "at most a year")
}
