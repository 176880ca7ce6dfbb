package transfer

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
)

const (
	// maxRefundDays is the maximum time from a purchase to its refund.
	maxRefundDays = 120
	// maxMerchantsPerWord is the number of an account's merchants that can share a word before it is taken for a bank's prefix or a town.
	maxMerchantsPerWord = 3
	// keyRefundFallback is the category that nets a refund whose purchase has none.
	keyRefundFallback = "shopping"
)

// refund is an inflow and the purchase in the same account that it reverses. purchase is nil if only the source states the refund.
type refund struct{ credit, purchase *row }

// findRefunds returns the refunds among rows, which are in date order.
func findRefunds(v *ledger.View, rows []*row) (refunds []refund, err error) {
	var credits []*row
	outflowsByAccount := map[*ledger.Account][]*row{}
	for _, r := range rows {
		switch {
		case r.category != nil && r.category.Type != ledger.Expense:
		case r.amount < 0:
			outflowsByAccount[r.account] = append(outflowsByAccount[r.account], r)
		default:
			credits = append(credits, r)
		}
	}
	if err := loadFullRows(v, credits); err != nil {
		return nil, err
	}
	indexes := map[*ledger.Account]purchaseIndex{}
	refunded := map[*row]int64{}
	for _, credit := range credits {
		if !credit.canBeRefund() {
			continue
		}
		if indexes[credit.account] == nil {
			indexes[credit.account] = newPurchaseIndex(outflowsByAccount[credit.account])
		}
		purchase := indexes[credit.account].findPurchase(credit, refunded)
		refunded[purchase] += credit.amount
		if purchase != nil || credit.hasType(statement.TypeRefund) {
			refunds = append(refunds, refund{credit, purchase})
		}
	}
	return refunds, nil
}

// canBeRefund reports whether the inflow r can be from a merchant. A payment from a person, an employer or a marketplace is income
// even if the user has also paid them.
func (r *row) canBeRefund() bool {
	if r.hasType(statement.TypeRefund, statement.TypeReversal) || r.text.cues.Has(categorize.CueRefund) {
		return true
	}
	return r.evidence.Wallet == "" && r.evidence.CounterpartyID == "" && !r.hasType(statement.TypeTransfer) && !r.text.isAnonymous &&
		!r.text.cues.Has(categorize.CuePerson|categorize.CueTransfer|categorize.CueOwnTransfer|categorize.CueClearing)
}

// merchantPurchases contains one merchant's purchases in date order, and the words of its name that few other merchants have.
type merchantPurchases struct {
	words     []string
	purchases []*row
}

// purchaseIndex contains an account's merchants by the first of their words.
type purchaseIndex map[string][]*merchantPurchases

func newPurchaseIndex(outflows []*row) purchaseIndex {
	byName := map[string]*merchantPurchases{}
	var merchants []*merchantPurchases
	merchantCounts := map[string]int{}
	for _, r := range outflows {
		if byName[r.merchant] == nil {
			byName[r.merchant] = &merchantPurchases{words: splitWords(r.merchant)}
			merchants = append(merchants, byName[r.merchant])
			for _, word := range byName[r.merchant].words {
				merchantCounts[word]++
			}
		}
		byName[r.merchant].purchases = append(byName[r.merchant].purchases, r)
	}
	index := purchaseIndex{}
	for _, merchant := range merchants {
		rareWords := slices.DeleteFunc(slices.Clone(merchant.words), func(word string) bool { return merchantCounts[word] > maxMerchantsPerWord })
		if slices.ContainsFunc(rareWords, func(word string) bool { return len(word) >= minNameLength }) {
			merchant.words = rareWords
		}
		if len(merchant.words) > 0 {
			index[merchant.words[0]] = append(index[merchant.words[0]], merchant)
		}
	}
	return index
}

// findPurchase returns the purchase that credit refunds, or nil: the latest of the same amount at a merchant that credit names, or
// else the latest larger one. refunded contains the amount that has been refunded for each purchase.
func (index purchaseIndex) findPurchase(credit *row, refunded map[*row]int64) (best *row) {
	rank := func(purchase *row) int {
		if -purchase.amount == credit.amount {
			return purchase.day + maxRefundDays + 1
		}
		return purchase.day
	}
	for _, word := range credit.text.words {
		for _, merchant := range index[word] {
			if slices.ContainsFunc(merchant.words, func(word string) bool { return !slices.Contains(credit.text.words, word) }) {
				continue
			}
			first, _ := slices.BinarySearchFunc(merchant.purchases, credit.day-maxRefundDays, func(r *row, day int) int { return r.day - day })
			for _, purchase := range merchant.purchases[first:] {
				if purchase.day > credit.day {
					break
				}
				if -purchase.amount-refunded[purchase] >= credit.amount && (best == nil || rank(purchase) >= rank(best)) {
					best = purchase
				}
			}
		}
	}
	return best
}
