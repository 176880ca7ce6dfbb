package wallet

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// CardStatus is a card with its linked account and current cap usage.
type CardStatus struct {
	Card
	Account *ledger.Account // nil if it is not linked
	// Today is the engine's form of the card, with cap usage loaded from the ledger.
	Today rewards.Card
}

func (c Card) loadStatus(v *ledger.View) (CardStatus, error) {
	status := CardStatus{Card: c, Account: c.findAccount(v), Today: c.toEngineCard(v)}
	err := c.loadCapUsage(v, &status.Today, status.Today.Terms.Caps, v.Today(), v.Today())
	return status, err
}

// ListCardStatuses returns the status of every card visible to v.
func ListCardStatuses(v *ledger.View) ([]CardStatus, error) {
	cards, err := listVisibleCards(v)
	statuses := make([]CardStatus, len(cards))
	for i := 0; i < len(cards) && err == nil; i++ {
		statuses[i], err = cards[i].loadStatus(v)
	}
	return statuses, err
}

// GetCardStatus returns the status of the card with ref, with its redeemed offers marked as Used.
func GetCardStatus(v *ledger.View, ref string) (CardStatus, error) {
	card, err := findVisibleCard(v, ref)
	if err != nil {
		return CardStatus{}, err
	}
	status, err := card.loadStatus(v)
	if err == nil {
		err = card.redeemOffers(v, &status.Today, func(rewards.Offer) bool { return true })
	}
	return status, err
}

// toEngineCard converts c to a rewards.Card whose only usage is its prefills. A prefill is an amount in a category,
// so prefills are omitted if v may hide amounts or categories.
func (c Card) toEngineCard(v *ledger.View) rewards.Card {
	hidesSpending := v.Privacy.BalancesLeakHiddenAmounts()
	card := rewards.Card{
		Ref: c.Ref, Nickname: c.Nickname, Default: c.IsDefault, Terms: c.Terms(), Choices: c.Choices, Offers: slices.Clone(c.Offers),
		UsageUnknown: hidesSpending || v.Privacy.Hides(api.FieldMerchant) || c.findAccount(v) == nil,
	}
	if c.Status != Active {
		card.Unavailable = "CARD_" + string(c.Status)
	}
	for _, limit := range card.Terms.Caps {
		if prefill, found := c.Prefills[limit.ID]; found && !hidesSpending {
			card.AddCapUsage(limit, prefill.Date, prefill.AmountMinor)
		}
	}
	return card
}

// loadCapUsage records on card the spending toward caps, from the start of their periods that contain date through
// until. The usage of the card's other caps may be left incomplete.
func (c Card) loadCapUsage(v *ledger.View, card *rewards.Card, caps []rewards.Cap, date, until money.Date) error {
	var history []rewards.Purchase
	var err error
	switch {
	case len(caps) == 0:
	case card.HasOverlappingCaps():
		history, err = c.listPurchases(v, card.EarliestPeriodStart(card.Terms.Caps, date), until)
	default:
		history, err = c.listAggregatePurchases(v, *card, caps, card.PartitionDates(caps, date, until))
	}
	for _, p := range history {
		card.RecordPurchase(p)
	}
	// Whether a zero sum was read at all can depend on hidden fields, and a decision's snapshot id is a hash that
	// includes the usage.
	maps.DeleteFunc(card.Usage, func(_ string, used int64) bool { return used == 0 })
	return err
}

// redeemOffers marks the redeemed offers of card as Used. It reads the history needed for the active single-use
// offers for which include returns true.
func (c Card) redeemOffers(v *ledger.View, card *rewards.Card, include func(rewards.Offer) bool) error {
	var starts []money.Date
	for _, offer := range card.Offers {
		if offer.Once && offer.Activated && offer.Contains(v.Today()) && include(offer) {
			starts = append(starts, offer.From)
		}
	}
	if len(starts) == 0 {
		return nil
	}
	history, err := c.listPurchases(v, slices.Min(starts), v.Today())
	for _, p := range history {
		card.RedeemOffers(p)
	}
	return err
}
