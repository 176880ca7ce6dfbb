package wallet

import (
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
)

// demoGasCapRemaining is small enough that the demo's fuel purchase exceeds the rest of the cap.
const demoGasCapRemaining = 20_00

// SeedDemo adds the demo user's five cards and a delivery address. accounts maps catalog product ids to ledger
// account ids. Call it after inserting the demo's transactions.
func SeedDemo(v *ledger.View, accounts map[string]string) error {
	for _, card := range []Card{
		{Product: "amex_gold"},
		{Product: "savor", Status: Paused},
		// The offer never expires and is reusable, so the demo behaves the same on any date.
		{Product: "bce", Offers: []rewards.Offer{{ID: "offer_demo", Merchant: "Demo Electronics", CreditMinor: 10_00, MinSpendMinor: 100_00, Activated: true}}},
		{Product: "quicksilver"},
		{Product: "chrome"},
	} {
		card.Ref = "card_" + card.Product
		card.AccountID = accounts[card.Product]
		if _, err := AddCard(v, card); err != nil {
			return err
		}
	}
	if err := MakeDefault(v, "card_quicksilver"); err != nil {
		return err
	}
	err := EditCard(v, "card_bce", func(card *Card) error {
		status, err := card.loadStatus(v)
		if err != nil {
			return err
		}
		gas, _ := card.Terms().FindCap("gas")
		return card.SetPrefill(gas.ID, v.Today(), max(0, gas.LimitMinor-demoGasCapRemaining-status.Today.CapUsage(gas, v.Today())))
	})
	if err != nil {
		return err
	}
	return merchant.AddAddress(v.DB.Tx(), v.UserID, merchant.Address{
		Label: "Home", Recipient: "Demo Household", Street: "1 Example Street", City: "Springfield", Region: "IL", PostalCode: "62701", Country: "US",
	})
}
