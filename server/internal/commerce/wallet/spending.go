package wallet

import (
	"slices"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// findAccount returns the card's ledger account, or nil if it is unlinked or the account was deleted.
func (c Card) findAccount(v *ledger.View) *ledger.Account {
	account, _ := v.Account(c.AccountID)
	return account
}

// listPurchases returns the card's individual purchases and refunds between from and until, oldest first.
func (c Card) listPurchases(v *ledger.View, from, until money.Date) (found []rewards.Purchase, err error) {
	account := c.findAccount(v)
	if account == nil || v.Privacy.Hides(api.FieldAmount) {
		return nil, nil
	}
	for t, err := range v.Transactions(ledger.Filter{Account: account, Start: from, End: until}) {
		if err != nil {
			return nil, err
		}
		for line := range t.Lines() {
			found = appendPurchase(found, v, t, line)
		}
	}
	slices.Reverse(found)
	return found, nil
}

// listAggregatePurchases returns aggregate purchases, per date range, that have the same effect on caps as the
// individual ones. It uses the ledger's stored totals if the rules depend only on the category, and otherwise sums
// by merchant in SQL.
func (c Card) listAggregatePurchases(v *ledger.View, card rewards.Card, caps []rewards.Cap, ranges []rewards.Window) (found []rewards.Purchase, err error) {
	account := c.findAccount(v)
	if account == nil || v.Privacy.Hides(api.FieldAmount) {
		return nil, nil
	}
	categoriesByDetail := map[rewards.DetailLevel][]*ledger.Category{}
	for _, category := range append([]*ledger.Category{nil}, v.Categories()...) {
		need := getRequiredDetail(v, card, caps, category)
		categoriesByDetail[need] = append(categoriesByDetail[need], category)
	}
	totalled, detailed := categoriesByDetail[rewards.NeedsTotal], categoriesByDetail[rewards.NeedsDetails]

	for _, days := range ranges {
		merchantSums, err := v.Totals.SumByMerchant(account, detailed, days.From, days.Until, onlineMarker)
		if err != nil {
			return nil, err
		}
		for _, t := range merchantSums {
			for line := range t.Lines() {
				if slices.Contains(detailed, line.Category) {
					found = appendPurchase(found, v, t, line)
				}
			}
		}
		if len(totalled) == 0 {
			continue
		}
		totals, err := v.Totals.ListByCategory(days.From, days.Until, account)
		if err != nil {
			return nil, err
		}
		for _, total := range totals {
			if slices.Contains(totalled, total.Category) {
				category := toIssuerCategory(getSystemKey(v, total.Category), "")
				found = append(found, rewards.Purchase{Date: days.From, AmountMinor: total.Expenses, Currency: account.Currency, Category: category})
			}
		}
	}
	return found, nil
}

// getRequiredDetail returns the level of detail that caps require for ledgerCategory, where nil means
// uncategorized.
func getRequiredDetail(v *ledger.View, card rewards.Card, caps []rewards.Cap, ledgerCategory *ledger.Category) rewards.DetailLevel {
	category := toIssuerCategory(getSystemKey(v, ledgerCategory), "")
	need := card.RequiredDetail(caps, category)
	switch {
	case ledgerCategory != nil && ledgerCategory.Type != ledger.Expense:
		return rewards.NeedsNothing
	case category == "", mayBeSuperstore(category) && max(need, card.RequiredDetail(caps, superstore)) != rewards.NeedsNothing:
		return rewards.NeedsDetails // the merchant decides the category
	default:
		return need
	}
}

// appendPurchase appends line of t to found, unless it earns nothing. It reads no field that v hides.
func appendPurchase(found []rewards.Purchase, v *ledger.View, t *ledger.Transaction, line ledger.SplitLine) []rewards.Purchase {
	visibleText := func(field api.Field, text string) string {
		if v.Privacy.Hides(field) {
			return ""
		}
		return text
	}
	p := rewards.Purchase{Date: t.Date, Currency: t.Account.Currency, Merchant: visibleText(api.FieldMerchant, t.Merchant)}
	_, p.AmountMinor = line.ComputeIncomeAndExpense(t.Account)
	if p.AmountMinor == 0 {
		return found
	}
	if p.Category = toIssuerCategory(getSystemKey(v, line.Category), p.Merchant); p.Category == "" {
		p.Category = inferCategory(p.Merchant)
	}
	if p.Category == rewards.CashLike {
		return found
	}
	p.Channel = inferChannel(p.Merchant, visibleText(api.FieldDescription, t.Description))
	if t.IsTest() {
		p.Channel = rewards.Online
	}
	if country := visibleText(api.FieldLocation, t.Location.Country); country != "" {
		p.Country, _ = merchant.ParseCountry("", country) // an invalid code counts as the card's country
	}
	return append(found, p)
}
