package transfer

import (
	"cmp"
	"math"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/shared/money"
)

const (
	// maxDaysApart is the maximum difference between the dates of a pair: three business days across a long weekend.
	maxDaysApart = 6
	// maxLinksPerRow bounds the links tried per row, which avoids quadratic time for thousands of equal amounts.
	maxLinksPerRow = 64
	// maxRateDeviation is how far the rate that a pair implies may be from a stored rate, or from that of similar pairs.
	maxRateDeviation = 0.15
)

// link is a possible pair. The in row is an inflow, or a wallet's payment that the out row may have funded.
type link struct {
	out, in *row
	// isAmountExact is false for two currencies, unless a row states the other's amount.
	isAmountExact bool
	// isRateConfirmed indicates two currencies whose amounts agree with a stored exchange rate.
	isRateConfirmed bool
	score           int
}

// getDistance returns the days between the rows of l. Money rarely arrives before it leaves, so those days count triple.
func (l *link) getDistance() int {
	days := l.in.day - l.out.day
	if l.in.evidence.Wallet != "" && l.in.isStatedTransfer() { // a wallet lists its funding before the bank does
		days = -days
	}
	return max(days, -3*days)
}

// getRate returns the minor units that arrived for each that left.
func (l *link) getRate() float64 {
	return math.Abs(float64(l.in.getPrincipal()) / float64(l.out.getPrincipal()))
}

func (r *row) hasType(types ...statement.RowType) bool {
	return r.evidence.Type != "" && slices.ContainsFunc(types, func(rowType statement.RowType) bool { return rowType.String() == r.evidence.Type })
}

// isStatedTransfer reports whether the source of r states that another of the user's accounts has a row for it.
func (r *row) isStatedTransfer() bool {
	return r.evidence.IsExternallyFunded || r.hasType(statement.TypeInternalTransfer, statement.TypeFunding, statement.TypeCashOut, statement.TypeConversion)
}

// isOpen reports whether nothing identifies r as income or spending.
func (r *row) isOpen() bool {
	return r.category == nil || r.category.IsTransfer() || r.evidence.IsExternallyFunded
}

// statesEveryTransfer contains each payment service, and whether its files mark every transfer with the holder's other accounts.
// Those that have account numbers cannot tell the holder's bank transfers from anyone else's.
var statesEveryTransfer = map[string]bool{"Venmo": true, "PayPal": true, "Cash App": true, "Wise": false, "Revolut": false}

// IsWallet reports whether institution, from a statement.Account, is a payment service.
func IsWallet(institution string) bool {
	_, exists := statesEveryTransfer[institution]
	return exists
}

// canBePaired reports whether r can be one side of a pair.
func (r *row) canBePaired() bool {
	if r.account.Type == ledger.Loan || r.hasType(statement.TypeTrade) || r.getPrincipal() == 0 {
		return false
	}
	return r.isStatedTransfer() || r.category.IsTransfer() || !statesEveryTransfer[r.evidence.Wallet]
}

type amountKey struct {
	amount   int64
	currency money.Currency
}

// listLinks returns the possible pairs among rows, which are in date order, with no score.
func listLinks(rows []*row, converter *exchangerate.Converter) (links []*link) {
	outflowsByAmount := map[amountKey][]*row{}
	outflowsByCurrency := map[money.Currency][]*row{}
	openOutflowsByCurrency := map[money.Currency][]*row{}
	var inflows []*row
	for _, r := range rows {
		switch {
		case !r.canBePaired():
		case r.amount > 0 || r.evidence.IsExternallyFunded:
			inflows = append(inflows, r)
		default:
			for _, key := range listAmountKeys(r) {
				outflowsByAmount[key] = append(outflowsByAmount[key], r)
			}
			outflowsByCurrency[r.account.Currency] = append(outflowsByCurrency[r.account.Currency], r)
			if r.isOpen() && !r.hasType(statement.TypePurchase) && r.account.Type != ledger.Credit {
				openOutflowsByCurrency[r.account.Currency] = append(openOutflowsByCurrency[r.account.Currency], r)
			}
		}
	}
	for _, in := range inflows {
		start := len(links)
		isNew := func(out *row) bool {
			return out.account != in.account && !slices.ContainsFunc(links[start:], func(l *link) bool { return l.out == out })
		}
		for _, key := range listAmountKeys(in) {
			for _, out := range selectNearby(outflowsByAmount[key], in.day) {
				// Two purchases can have the same original amount, so the key must be one row's own.
				isOwnAmount := key.currency == in.account.Currency || key.currency == out.account.Currency
				if isNew(out) && isOwnAmount && (in.isOpen() || out.isOpen()) {
					links = append(links, &link{out: out, in: in, isAmountExact: true})
				}
			}
		}
		convertible := openOutflowsByCurrency
		if in.isStatedTransfer() { // the bank may list a wallet's funding as a card purchase
			convertible = outflowsByCurrency
		}
		for currency, outflows := range convertible {
			if currency == in.account.Currency || !in.isOpen() {
				continue
			}
			for _, out := range selectNearby(outflows, in.day) {
				if l := newConversionLink(out, in, converter); l != nil && isNew(out) {
					links = append(links, l)
				}
			}
		}
	}
	return links
}

// listAmountKeys returns the absolute amounts that the other side of r may have. A fee can be deducted before or after it.
func listAmountKeys(r *row) []amountKey {
	keys := []amountKey{{max(r.amount, -r.amount), r.account.Currency}}
	if principal := r.getPrincipal(); principal != r.amount {
		keys = append(keys, amountKey{max(principal, -principal), r.account.Currency})
	}
	if r.evidence.OriginalAmount != 0 {
		keys = append(keys, amountKey{r.evidence.OriginalAmount, r.evidence.OriginalCurrency})
	}
	return keys
}

// selectNearby returns at most maxLinksPerRow of rows, which are in date order, that are within maxDaysApart of day and nearest to it.
func selectNearby(rows []*row, day int) []*row {
	search := func(day int) int {
		index, _ := slices.BinarySearchFunc(rows, day, func(r *row, day int) int { return cmp.Compare(r.day, day) })
		return index
	}
	first := max(search(day-maxDaysApart), search(day)-maxLinksPerRow/2)
	return rows[first:min(search(day+maxDaysApart+1), first+maxLinksPerRow)]
}

// newConversionLink returns the link between two rows in different currencies, or nil if a stated amount or a stored rate
// contradicts it.
func newConversionLink(out, in *row, converter *exchangerate.Converter) *link {
	if out.evidence.OriginalCurrency == in.account.Currency || in.evidence.OriginalCurrency == out.account.Currency {
		return nil
	}
	month := money.MinDate.AddDays(out.day).Month()
	expected, hasRate := converter.Convert(-out.getPrincipal(), out.account.Currency, in.account.Currency, month)
	if hasRate && !isNear(math.Abs(float64(in.getPrincipal())), float64(expected), maxRateDeviation) {
		return nil
	}
	return &link{out: out, in: in, isRateConfirmed: hasRate}
}

func isNear(value, expected, tolerance float64) bool { return math.Abs(value/expected-1) <= tolerance }

// chooseLinks returns the best of links that have at least minScore, such that no row is in two. A link is ambiguous if one of
// its rows has an equally good link to a different kind of row, for which no other partner remains.
func chooseLinks(links []*link, minScore int) (unambiguous, ambiguous []*link) {
	links = slices.DeleteFunc(slices.Clone(links), func(l *link) bool { return l.score < minScore })
	// Among links of the usual distance, the oldest outflow chooses first, so that a series of equal amounts pairs in order.
	const usualDistance = 4
	slices.SortFunc(links, func(a, b *link) int {
		return cmp.Or(b.score-a.score, max(a.getDistance(), usualDistance)-max(b.getDistance(), usualDistance),
			a.out.day-b.out.day, a.getDistance()-b.getDistance(), cmp.Compare(a.out.id, b.out.id), cmp.Compare(a.in.id, b.in.id))
	})
	chosenByRow := map[*row]*link{}
	var chosen []*link
	for _, l := range links {
		if chosenByRow[l.out] == nil && chosenByRow[l.in] == nil {
			chosenByRow[l.out] = l
			chosenByRow[l.in] = l
			chosen = append(chosen, l)
		}
	}
	isAmbiguous := map[*link]bool{}
	for _, rival := range links {
		if winner := chosenByRow[rival.out]; chosenByRow[rival.in] == nil && winner.score == rival.score {
			isAmbiguous[winner] = isAmbiguous[winner] || winner.in.series != rival.in.series
		}
		if winner := chosenByRow[rival.in]; chosenByRow[rival.out] == nil && winner.score == rival.score {
			isAmbiguous[winner] = isAmbiguous[winner] || winner.out.series != rival.out.series
		}
	}
	for _, l := range chosen {
		if isAmbiguous[l] {
			ambiguous = append(ambiguous, l)
		} else {
			unambiguous = append(unambiguous, l)
		}
	}
	return unambiguous, ambiguous
}
