package reconcile

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// maxCombinations limits the combinations of pairs that are tested. With more, an equal sum could be a coincidence.
const maxCombinations = 256

// Pair is an existing row and an incoming row with the same amount, which may be one transaction.
type Pair struct {
	Amount                     int64
	ExistingDate, IncomingDate money.Date
	// First and Last, if set, are a range in which the dates of rows are unreliable. Balances within it are not used.
	First, Last money.Date
}

// CountDuplicates uses the stated balances before and after pairs to determine how many pairs of each amount are one transaction.
// h.DailySums must count both rows of every pair. isSettled is false unless exactly one answer fits the balances.
func (h *History) CountDuplicates(pairs []Pair) (countsByAmount map[int64]int, isSettled bool) {
	var before, after *checkpoint
	for _, c := range h.listCheckpoints() {
		if !slices.ContainsFunc(pairs, func(p Pair) bool { return !c.precedes(p) }) {
			before = &c
		} else if after == nil && !slices.ContainsFunc(pairs, func(p Pair) bool { return c.Date < max(p.ExistingDate, p.IncomingDate, p.Last) }) {
			after = &c
		}
	}
	if before == nil || after == nil {
		return nil, false
	}
	isExcess := map[int64]bool{}
	for _, start := range before.offsets {
		for _, end := range after.offsets {
			isExcess[start-end] = true
		}
	}
	for _, counts := range listCombinations(pairs) {
		var sum int64
		for amount, count := range counts {
			sum += amount * int64(count)
		}
		if !isExcess[sum] {
			continue
		}
		if isSettled {
			return nil, false
		}
		countsByAmount = counts
		isSettled = true
	}
	return countsByAmount, isSettled
}

// precedes reports whether c is a valid starting balance for p. A balance between the two dates must come from the source of the
// earlier row. One from the other source agrees with that source's later balances whether or not p is one transaction.
func (c checkpoint) precedes(p Pair) bool {
	if p.First != "" {
		return c.Date < min(p.First, p.ExistingDate, p.IncomingDate)
	}
	if c.IsIncoming {
		return c.Date < p.ExistingDate
	}
	return c.Date < p.IncomingDate
}

// listCombinations returns each choice of a number of pairs for each amount or, if there are more than maxCombinations, only
// the choices of none and of all.
func listCombinations(pairs []Pair) []map[int64]int {
	totals := map[int64]int{}
	for _, p := range pairs {
		totals[p.Amount]++
	}
	combinations := []map[int64]int{{}}
	for amount, total := range totals {
		if len(combinations)*(total+1) > maxCombinations {
			return []map[int64]int{{}, totals}
		}
		for _, base := range combinations {
			for count := 1; count <= total; count++ {
				combination := maps.Clone(base)
				combination[amount] = count
				combinations = append(combinations, combination)
			}
		}
	}
	return combinations
}
