package wallet

import (
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// ReplayPurchases records each purchase of c between from and until individually, and returns the resulting card
// and the purchases.
func ReplayPurchases(v *ledger.View, c Card, from, until money.Date) (rewards.Card, []rewards.Purchase, error) {
	card := c.toEngineCard(v)
	history, err := c.listPurchases(v, from, until)
	for _, p := range history {
		card.RecordPurchase(p)
		card.RedeemOffers(p)
	}
	return card, history, err
}
