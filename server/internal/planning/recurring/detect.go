package recurring

import (
	"cmp"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

const secondsPerDay = 24 * 60 * 60

// Payment is a transaction with its hidden fields removed.
type Payment struct {
	ID         string
	AccountID  string
	CategoryID string
	Merchant   string // empty when there is none or it is hidden
	Date       money.Date
	Amount     int64
	Type       Type
	// OtherAccountID is the counterpart account of a transfer.
	OtherAccountID string

	categoryName    string
	prior           billPrior
	day, dayOfMonth int // Date as integers, for fast comparison
}

func (p *Payment) setDayNumbers() {
	midnight := p.Date.Time()
	p.day = int(midnight.Unix() / secondsPerDay)
	p.dayOfMonth = midnight.Day()
}

// payeeKey groups the payments that can form one stream. categoryID is set only if merchant is empty.
type payeeKey struct {
	accountID, merchant, categoryID string
	inflow                          bool
}

func getPayeeKey(p Payment) payeeKey {
	key := payeeKey{accountID: p.AccountID, merchant: ledger.MerchantKey(p.Merchant), inflow: p.Amount > 0}
	if key.merchant == "" {
		key.categoryID = p.CategoryID
	}
	return key
}

// detectStreams returns the streams among payments, which may be in any order. It does not assign due dates.
func detectStreams(payments []Payment) []Stream {
	// Most payees have too few payments to be worth copying.
	byPayee := map[payeeKey][]int{}
	for i, p := range payments {
		if p.Amount != 0 {
			key := getPayeeKey(p)
			byPayee[key] = append(byPayee[key], i)
		}
	}
	var streams []Stream
	var group []Payment
	for key, indexes := range byPayee {
		if len(indexes) < 2 {
			continue
		}
		group = group[:0]
		for _, i := range indexes {
			p := payments[i]
			p.setDayNumbers()
			group = append(group, p)
		}
		slices.SortFunc(group, func(a, b Payment) int {
			return cmp.Or(a.day-b.day, cmp.Compare(a.Amount, b.Amount), cmp.Compare(a.ID, b.ID))
		})
		for i, r := range findRuns(group) {
			streams = append(streams, r.buildStream(deriveStreamID(key, i)))
		}
	}
	return streams
}

// findRuns partitions one payee's payments, sorted by date, into runs. It omits payments that follow no schedule.
func findRuns(remaining []Payment) []paymentRun {
	var runs []paymentRun
	addRun := func(r paymentRun) {
		runs = append(runs, r)
		taken := make(map[string]bool, len(r.payments))
		for _, p := range r.payments {
			taken[p.ID] = true
		}
		remaining = slices.DeleteFunc(slices.Clone(remaining), func(p Payment) bool { return taken[p.ID] })
	}
	isOnlyPair := len(remaining) == 2 && remaining[0].Merchant != ""
	if r := findDominantRun(remaining); r.meetsThreshold() || isOnlyPair && r.isPlausiblePair() {
		addRun(r)
	}
	// One payee can bill several subscriptions, or one among ordinary purchases. Group them by price.
	prices := groupByAmount(remaining)
	for _, amount := range slices.Sorted(maps.Keys(prices)) {
		if len(prices[amount]) < minPayments {
			continue
		}
		if r := findDominantRun(prices[amount]); r.meetsThreshold() {
			r = extendRun(remaining, r.payments[len(r.payments)-1], r.frequency, newPriceFilter(remaining, prices, r.frequency))
			addRun(r)
			prices = groupByAmount(remaining)
		}
	}
	switch r := findDominantRun(remaining); {
	case r.meetsThreshold():
		return append(runs, r)
	case r.frequency == Weekly || r.frequency == Biweekly:
		return runs // routine spending, which would also match several monthly schedules
	default:
		return append(runs, findInterleavedRuns(remaining)...)
	}
}

// findInterleavedRuns separates payments of varying amounts that follow several schedules of one frequency, such as monthly
// payments to two cards of one bank, or a tax due each December and April.
func findInterleavedRuns(payments []Payment) []paymentRun {
	if runs := splitByPhase(payments, Monthly, monthEnd, 3, func(p Payment) int { return p.dayOfMonth }); runs != nil {
		return runs
	}
	return splitByPhase(payments, Yearly, 365, 12, func(p Payment) int { return p.Date.Time().YearDay() })
}

// splitByPhase groups payments whose getPhase, a day within a cycle of cycleDays, differs by at most toleranceDays, and returns
// the groups that are runs of frequency. It returns nil unless those runs cover 80% of payments.
func splitByPhase(payments []Payment, frequency Frequency, cycleDays, toleranceDays int, getPhase func(Payment) int) (runs []paymentRun) {
	const maxRuns = 4
	if len(payments) < minPayments || len(payments) > maxRuns*(windowMonths/cadences[frequency].months+1) {
		return nil
	}
	matchedCount := 0
	for remaining, tried := payments, 0; len(remaining) > 0 && tried < maxRuns; tried++ {
		phase := getPhase(remaining[len(remaining)-1])
		var inPhase, others []Payment
		for _, p := range remaining {
			if distance := abs(getPhase(p) - phase); min(distance, cycleDays-distance) <= toleranceDays {
				inPhase = append(inPhase, p)
			} else {
				others = append(others, p)
			}
		}
		if r := findDominantRun(inPhase); r.frequency == frequency && (r.meetsThreshold() || frequency == Yearly && r.isPlausiblePair()) {
			runs = append(runs, r)
			matchedCount += len(r.payments)
		}
		remaining = others
	}
	if matchedCount*5 < len(payments)*4 {
		return nil
	}
	return runs
}

func groupByAmount(payments []Payment) map[int64][]Payment {
	groups := map[int64][]Payment{}
	for _, p := range payments {
		groups[p.Amount] = append(groups[p.Amount], p)
	}
	return groups
}

// findDominantRun returns the longest run that contains at least 80% of payments, or an empty run. The threshold is needed
// because, among many payments, some are a month apart by chance.
func findDominantRun(payments []Payment) paymentRun {
	const startCount = 3 // the newest payments may be outliers
	var best paymentRun
	possible := listPossibleFrequencies(payments)
	for _, start := range payments[max(0, len(payments)-startCount):] {
		for _, frequency := range possible {
			if maxPayments := (start.day-payments[0].day)/cadences[frequency].minGap + startCount; maxPayments*5 < len(payments)*4 {
				continue // too many payments for this frequency
			}
			if frequency == FourWeekly && len(payments) < 4 {
				continue // February makes a short monthly run look four-weekly
			}
			r := extendRun(payments, start, frequency, func(_, _ Payment) bool { return true })
			count := len(r.payments)
			if count < 2 || count*5 < len(payments)*4 || r.countSkips()*4 > count-1 {
				continue
			}
			if count > len(best.payments) || count == len(best.payments) && r.computeDrift() < best.computeDrift() {
				best = r
			}
		}
	}
	return best
}

// listPossibleFrequencies returns, in one pass, the frequencies that a run of 80% of payments could have. Each payment outside
// such a run separates at most two adjacent pairs, and every other adjacent pair is one period apart.
func listPossibleFrequencies(payments []Payment) (possible []Frequency) {
	if len(payments) < 2 {
		return nil
	}
	inRun := (len(payments)*4 + 4) / 5
	needed := 2*inRun - len(payments) - 1
	for _, frequency := range Frequencies {
		c := cadences[frequency]
		steps := 0
		for i := 1; i < len(payments); i++ {
			gap := payments[i].day - payments[i-1].day
			if skipping := gap - c.getPeriodDays(); c.minGap <= gap && gap <= c.maxGap || c.minGap <= skipping && skipping <= c.maxGap {
				steps++
			}
		}
		if steps >= needed {
			possible = append(possible, frequency)
		}
	}
	return possible
}

// newPriceFilter returns the accept function of extendRun. It accepts a price change only if the payment is on time, the new price
// is similar to the old one, and the new price either repeats or is too recent to have repeated.
func newPriceFilter(payments []Payment, prices map[int64][]Payment, frequency Frequency) func(from, to Payment) bool {
	const toleranceDays = 3
	c := cadences[frequency]
	newest := payments[len(payments)-1].day
	return func(from, to Payment) bool {
		if from.Amount == to.Amount {
			return true
		}
		onTime := abs(abs(to.day-from.day)-c.getPeriodDays()) <= toleranceDays
		return onTime && isSimilarAmount(from.Amount, to.Amount) && (len(prices[to.Amount]) > 1 || newest-to.day < c.maxGap)
	}
}

// isSimilarAmount reports whether b is within 40% of a.
func isSimilarAmount(a, b int64) bool { return abs(a-b)*5 <= abs(a)*2 }

// extendRun builds a run from start in both directions, stepping one period, or two if a payment was skipped. Among the candidates
// that accept allows, it selects the closest amount.
func extendRun(payments []Payment, start Payment, frequency Frequency, accept func(from, to Payment) bool) paymentRun {
	c := cadences[frequency]
	step := func(from Payment, direction, skipped int) (best Payment, found bool) {
		shift := skipped * c.getPeriodDays()
		a, b := from.day+direction*(c.minGap+shift), from.day+direction*(c.maxGap+shift)
		first, _ := slices.BinarySearchFunc(payments, min(a, b), func(p Payment, day int) int { return p.day - day })
		for _, p := range payments[first:] {
			if p.day > max(a, b) {
				break
			}
			if accept(from, p) && (!found || abs(p.Amount-from.Amount) < abs(best.Amount-from.Amount)) {
				best = p
				found = true
			}
		}
		return best, found
	}
	walk := func(direction int) (path []Payment) {
		for from := start; ; path = append(path, from) {
			next, found := step(from, direction, 0)
			if !found {
				if next, found = step(from, direction, 1); !found {
					return path
				}
			}
			from = next
		}
	}
	earlier := walk(-1)
	slices.Reverse(earlier)
	return paymentRun{frequency, slices.Concat(earlier, []Payment{start}, walk(1))}
}
