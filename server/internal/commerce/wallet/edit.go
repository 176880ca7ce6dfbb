package wallet

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Limits on a wallet.
const (
	maxCards          = 50
	maxOffers         = 50
	maxRuleListLength = 30 // merchants or countries in one rule
)

// AddCard validates and stores card, and returns its reference. The first card becomes the default.
func AddCard(v *ledger.View, card Card) (string, error) {
	existing, err := ListCards(v.DB.Tx(), v.UserID)
	if err != nil {
		return "", err
	}
	if len(existing) >= maxCards {
		return "", api.Errorf(api.CodeTooLarge, "A wallet holds at most %d cards.", maxCards)
	}
	if _, known := rewards.BuiltInCatalog().Cards[card.Product]; card.Product != "" && !known {
		return "", api.Invalid("product", "Choose a card from the list.")
	}
	// A random reference leaks nothing about cards that a connection cannot see.
	card.UserID = v.UserID
	card.Ref = cmp.Or(card.Ref, merchant.NewID("card_")[:len("card_")+12])
	card.Status = cmp.Or(card.Status, Active)
	card.IsDefault = len(existing) == 0
	card.Nickname = cmp.Or(card.Nickname, card.Terms().Name)
	return card.Ref, saveCard(v, &card, "")
}

// EditCard applies change to the card with ref, then validates and stores it.
func EditCard(v *ledger.View, ref string, change func(*Card) error) error {
	card, err := findVisibleCard(v, ref)
	if err != nil {
		return err
	}
	previousAccountID := card.AccountID
	if err := change(&card); err != nil {
		return err
	}
	return saveCard(v, &card, previousAccountID)
}

func saveCard(v *ledger.View, card *Card, previousAccountID string) error {
	if err := card.validate(); err != nil {
		return err
	}
	if card.AccountID != "" && card.AccountID != previousAccountID {
		account, err := v.Account(card.AccountID)
		if err != nil {
			return api.Invalid("account_id", "Choose an account from the list.")
		}
		if currency := card.Terms().Currency; account.Currency != currency {
			return api.Invalid("account_id", "That account is in %s, and this card is billed in %s.", account.Currency, currency)
		}
	}
	err := v.DB.Tx().Save(card).Error
	if database.IsDuplicate(err) {
		return api.Invalid("account_id", "Another card is linked to that account.")
	}
	return err
}

func (c *Card) validate() (err error) {
	if err := merchant.ValidateText("nickname", &c.Nickname, true); err != nil {
		return err
	}
	if c.Product == "" {
		if c.OwnTerms.Country, err = merchant.ParseCountry("country", c.OwnTerms.Country); err != nil {
			return err
		}
	}
	if err := c.Terms().Validate(); err != nil {
		return api.Errorf(api.CodeValidation, "That cannot be saved: %v.", err)
	}
	return nil
}

// RemoveCard deletes the card with ref. Stored decisions contain their own copy of it.
func RemoveCard(v *ledger.View, ref string) error {
	return v.DB.UserQuery().Where("ref = ?", ref).Delete(&Card{}).Error
}

// MakeDefault makes the card with ref the default, which wins ties.
func MakeDefault(v *ledger.View, ref string) error {
	if _, err := findVisibleCard(v, ref); err != nil {
		return err
	}
	return v.DB.Tx().Exec("UPDATE cards SET is_default = (ref = ?) WHERE user_id = ?", ref, v.UserID).Error
}

// AddRule adds a custom rule. If limit has an amount, it becomes the rule's cap, which later rules can share.
func (c *Card) AddRule(rule rewards.Rule, limit rewards.Cap) error {
	if err := merchant.ValidateText("label", &rule.Label, true); err != nil {
		return err
	}
	for field, list := range map[string][]string{"merchants": rule.Merchants, "except_merchants": rule.ExceptMerchants, "countries": rule.Countries} {
		if err := validateList(field, list); err != nil {
			return err
		}
	}
	rule.ID = merchant.NewID("rule_")
	if limit.LimitMinor != 0 {
		if rule.Cap != "" {
			return api.Invalid("limit", "Give the rule a new cap or share one, but not both.")
		}
		limit.ID = rule.ID
		limit.Label = rule.Label
		rule.Cap = limit.ID
		c.OwnTerms.Caps = append(c.OwnTerms.Caps, limit)
	}
	c.OwnTerms.Rules = append(c.OwnTerms.Rules, rule)
	return nil
}

func validateList(field string, list []string) (err error) {
	if len(list) > maxRuleListLength {
		return api.Invalid(field, "List at most %d.", maxRuleListLength)
	}
	for i := 0; i < len(list) && err == nil; i++ {
		if field == "countries" {
			list[i], err = merchant.ParseCountry(field, list[i])
		} else {
			err = merchant.ValidateText(field, &list[i], true)
		}
	}
	return err
}

// RemoveRule removes the custom rule with id, and any custom cap that is left unused.
func (c *Card) RemoveRule(id string) {
	own := &c.OwnTerms
	own.Rules = slices.DeleteFunc(own.Rules, func(r rewards.Rule) bool { return r.ID == id })
	own.Caps = slices.DeleteFunc(own.Caps, func(limit rewards.Cap) bool {
		unused := !slices.ContainsFunc(own.Rules, func(r rewards.Rule) bool { return r.Cap == limit.ID })
		if unused {
			delete(c.Prefills, limit.ID)
		}
		return unused
	})
	c.Choices.Activated = slices.DeleteFunc(c.Choices.Activated, func(rule string) bool { return rule == id })
	delete(c.Choices.Chosen, id)
}

// SetRuleChoices stores whether the rule with id is activated, and which of its categories the user chose.
func (c *Card) SetRuleChoices(id string, activated bool, chosen []rewards.Category) error {
	rules := c.Terms().Rules
	i := slices.IndexFunc(rules, func(r rewards.Rule) bool { return r.ID == id })
	if i < 0 {
		return api.NotFound("rule")
	}
	if len(chosen) > rules[i].Choose || slices.ContainsFunc(chosen, func(pick rewards.Category) bool { return !slices.Contains(rules[i].Categories, pick) }) {
		return api.Invalid("chosen", "Choose at most %d of the rule's categories.", rules[i].Choose)
	}
	c.Choices.Activated = slices.DeleteFunc(c.Choices.Activated, func(rule string) bool { return rule == id })
	if activated {
		c.Choices.Activated = append(c.Choices.Activated, id)
	}
	if c.Choices.Chosen == nil {
		c.Choices.Chosen = map[string][]rewards.Category{}
	}
	c.Choices.Chosen[id] = chosen
	return nil
}

// SetPrefill sets amountMinor as the spending toward capID that is missing from the ledger, for the period that
// contains today.
func (c *Card) SetPrefill(capID string, today money.Date, amountMinor int64) error {
	if _, known := c.Terms().FindCap(capID); !known {
		return api.Invalid("cap", "Choose a cap from the list.")
	}
	if amountMinor < 0 {
		return api.Invalid("spent", "Enter an amount of zero or more.")
	}
	if c.Prefills == nil {
		c.Prefills = map[string]Prefill{}
	}
	c.Prefills[capID] = Prefill{Date: today, AmountMinor: amountMinor}
	return nil
}

// AddOffer validates offer and adds it, starting on today.
func (c *Card) AddOffer(offer rewards.Offer, today money.Date) error {
	if err := merchant.ValidateText("merchant", &offer.Merchant, true); err != nil {
		return err
	}
	switch {
	case len(c.Offers) >= maxOffers:
		return api.Errorf(api.CodeTooLarge, "A card holds at most %d offers. Remove some that have ended.", maxOffers)
	case offer.CreditMinor < 0 || offer.CreditMinor == 0 && offer.Rate == 0:
		return api.Invalid("credit", "Enter a credit, a percentage or both.")
	case offer.Rate < 0 || offer.Rate > rewards.MaxRate:
		return api.Invalid("percent", "Enter a percentage from 0 to 100.")
	case offer.MinSpendMinor < 0:
		return api.Invalid("min_spend", "Enter an amount of zero or more.")
	case offer.Until != "" && offer.Until < today:
		return api.Invalid("until", "That offer has ended already.")
	}
	offer.ID = merchant.NewID("offer_")
	offer.From = today
	c.Offers = append(c.Offers, offer)
	return nil
}

// ActivateOffer activates the offer with id from today. Earlier purchases neither earn nor redeem it.
func (c *Card) ActivateOffer(id string, today money.Date) {
	for i, offer := range c.Offers {
		if offer.ID == id && !offer.Activated {
			c.Offers[i].Activated = true
			c.Offers[i].From = today
		}
	}
}

// RemoveOffer removes the offer with id.
func (c *Card) RemoveOffer(id string) {
	c.Offers = slices.DeleteFunc(c.Offers, func(o rewards.Offer) bool { return o.ID == id })
}
