package ledger

import (
	"math/big"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger/search"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Filter selects transactions. A row must match every field that is set.
type Filter struct {
	Account *Account
	// Category matches its children too, and a split with a line in any of them.
	Category      *Category
	Start, End    money.Date
	Pending       *bool
	Uncategorized *bool
	// Source must be FromPurchase to find predicate purchases outside the demo.
	Source Source
	// Words must each appear in the merchant, description, memo or tags, as far as those are visible.
	Words string
	// Merchant is words that must each appear in the merchant.
	Merchant string
	// WholeMerchant matches the rows whose merchant has the same MerchantKey. It may point to an empty string.
	WholeMerchant *string
	Tag           string
	// MinAmount and MaxAmount are signed, in whole units of each row's own currency.
	MinAmount, MaxAmount *big.Rat
	// BatchNum matches the rows of one import.
	BatchNum int64
	// Edited matches the rows that differ from the values that their bank reported.
	Edited bool
	// Cursor, from View.Cursor, starts the list after that row.
	Cursor string
	// SummaryColumnsOnly omits each row's description, memo, source, version and bank values, for faster bulk reads. Such a row
	// cannot be saved, and Words cannot be used.
	SummaryColumnsOnly bool

	withTests bool
	// isSumming requires that the stored amount of every row in exactScans is its visible amount.
	isSumming bool
	// expectedRowCount is the size of the first chunk, or 0 for the default.
	expectedRowCount int
}

// queryPlan evaluates a Filter in two steps: index scans select candidate rows, and matchesFilter checks each decoded row.
type queryPlan struct {
	Filter
	view            *View
	words, merchant []string
	low, high       int64
	periodsSQL      string

	// If isSumming is set, exactScans are disjoint and return only rows that match (but for text), whose stored amounts SQL can sum. The rows of
	// candidateScans need matchesFilter, and a split can occur in several of them.
	exactScans, candidateScans []indexScan
}

func (v *View) newQueryPlan(filter Filter) (*queryPlan, error) {
	hides := v.Privacy.Hides
	if (filter.Merchant != "" || filter.WholeMerchant != nil) && hides(api.FieldMerchant) ||
		filter.Tag != "" && hides(api.FieldTags) || filter.hasAmountFilter() && hides(api.FieldAmount) {
		return nil, api.HiddenDataError()
	}
	p := &queryPlan{Filter: filter, view: v, words: search.ParseTerms(filter.Words), merchant: search.ParseTerms(filter.Merchant)}
	if filter.Words != "" && len(p.words) == 0 {
		return nil, api.Invalid("q", "Search for at least one letter or digit.")
	}
	if filter.Merchant != "" && len(p.merchant) == 0 {
		return nil, api.Invalid("merchant", "merchant needs at least one letter or digit.")
	}
	p.low, p.high = v.getPositionRange(filter.Start, filter.End)
	if filter.Cursor != "" {
		position, err := v.decodeCursor(filter.Cursor)
		if err != nil {
			return nil, err
		}
		p.high = min(p.high, position-1)
	}
	return p, p.chooseScans()
}

func (f Filter) hasAmountFilter() bool { return f.MinAmount != nil || f.MaxAmount != nil }

func (f Filter) hasTextFilter() bool {
	return f.Words != "" || f.Merchant != "" || f.WholeMerchant != nil || f.Tag != ""
}

// computeMinorBounds returns the inclusive bounds of the amount filter in minor units of currency, rounded inward.
func (f Filter) computeMinorBounds(currency money.Currency) (low, high int64) {
	toMinor := func(bound *big.Rat, direction int) int64 {
		if bound == nil {
			return int64(-direction) * money.MaxMinor
		}
		minor := min(max(money.Round(new(big.Rat).Quo(bound, currency.Units(1))), -money.MaxMinor), money.MaxMinor)
		if bound.Cmp(currency.Units(minor)) == direction {
			minor += int64(direction)
		}
		return minor
	}
	return toMinor(f.MinAmount, +1), toMinor(f.MaxAmount, -1)
}

// matchesFilter applies the parts of the filter that SQL cannot decide to the decoded row t.
func (p *queryPlan) matchesFilter(t *Transaction) bool {
	if p.Category != nil && t.IsSplit() && !slices.ContainsFunc(t.Splits, func(s SplitLine) bool { return s.Category.IsWithin(p.Category) }) {
		return false
	}
	if p.MinAmount != nil && t.Account.Currency.Units(t.Amount).Cmp(p.MinAmount) < 0 ||
		p.MaxAmount != nil && t.Account.Currency.Units(t.Amount).Cmp(p.MaxAmount) > 0 {
		return false
	}
	return (p.WholeMerchant == nil || MerchantKey(t.Merchant) == MerchantKey(*p.WholeMerchant)) &&
		(p.Tag == "" || hasTag(t.Tags, p.Tag)) &&
		(len(p.merchant) == 0 || search.ContainsAll(search.Fold(t.Merchant), p.merchant)) &&
		(len(p.words) == 0 || search.ContainsAll(buildSearchText(t, p.view.Privacy), p.words))
}
