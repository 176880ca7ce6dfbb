package table

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// maxCandidateColumns limits the search for the amount among columns with unknown names.
const maxCandidateColumns = 8

// amountCandidate is one possible source of the amounts: a single column or a debit and credit pair.
type amountCandidate struct{ first, second *column }

// inferMoneyFromValues chooses the amount and balance among numeric by their values, and reports whether it succeeded. A
// running balance confirms a candidate. Otherwise an amount is formatted as money and, unlike a balance, changes sign.
func (l *layout) inferMoneyFromValues(numeric []*column) bool {
	numeric = slices.DeleteFunc(slices.Clone(numeric), func(c *column) bool {
		return c.nonzeroCount == 0 || c.index == l.fee || auxiliaryNumberWords.Match(c.name) || checkWords.Match(c.name) || accountWords.Match(c.name)
	})
	slices.SortStableFunc(numeric, func(a, b *column) int { return min(b.moneyCount, 1) - min(a.moneyCount, 1) })
	numeric = numeric[:min(len(numeric), maxCandidateColumns)]
	var candidates []amountCandidate
	for i, a := range numeric {
		// A balance column is not a candidate, unless a later column has the same name.
		if balanceWords.Match(a.name) && !slices.ContainsFunc(numeric, func(b *column) bool { return b.name == a.name && b.index > a.index }) {
			continue
		}
		for _, b := range numeric[i+1:] {
			if areComplementary(a, b) {
				candidates = append(candidates, amountCandidate{a, b})
			}
		}
		if 10*a.filledCount >= 8*len(l.sampleRows) {
			candidates = append(candidates, amountCandidate{first: a})
		}
	}
	var best amountCandidate
	bestScore, bestBalance := -1, l.balance
	for _, c := range candidates {
		score, balance := c.scoreFormat(), l.balance
		for _, other := range numeric {
			matchCount := c.countBalanceMatches(other)
			confirmed := other != c.first && other != c.second && matchCount > 0 && 2*matchCount >= len(l.sampleRows)-1
			if confirmedScore := 100*matchCount + c.scoreFormat(); confirmed && confirmedScore >= score { // of two balances, the later is the closing one
				score, balance = confirmedScore, other.index
			}
		}
		if score > bestScore {
			best = c
			bestScore = score
			bestBalance = balance
		}
	}
	if l.balance = bestBalance; l.balance == getColumnIndex(best.first) {
		l.balance = noColumn
	}
	if best.second == nil {
		l.amount = getColumnIndex(best.first)
	} else {
		l.debit = min(best.first.index, best.second.index)
		l.credit = max(best.first.index, best.second.index)
	}
	// A column of plain integers may be check numbers.
	return bestScore > 0 || len(candidates) == 1
}

func (c amountCandidate) scoreFormat() int {
	score := 0
	if c.first.moneyCount > 0 && (c.second == nil || c.second.moneyCount > 0) {
		score += 4 + 8*c.first.moneyCount/c.first.filledCount
		if c.second != nil {
			score += 4
		}
	}
	if c.first.negativeCount > 0 {
		score += 2
	}
	if score > 0 && c.first.distinctCount > 1 {
		score++
	}
	return score
}

// countBalanceMatches estimates the number of adjacent rows whose balances differ by the candidate's amount.
func (c amountCandidate) countBalanceMatches(balance *column) int {
	if balance == nil {
		return 0
	}
	size := func(row int) statement.Amount {
		first, _ := c.first.getAmount(row)
		second, _ := c.second.getAmount(row)
		return first.Abs() + second.Abs()
	}
	oldestFirst, newestFirst := 0, 0
	for row := 1; row < min(len(balance.values), 50); row++ {
		above, known := balance.getAmount(row - 1)
		below, alsoKnown := balance.getAmount(row)
		if delta := (below - above).Abs(); known && alsoKnown && delta != 0 {
			if delta == size(row) {
				oldestFirst++
			}
			if delta == size(row-1) {
				newestFirst++
			}
		}
	}
	return max(oldestFirst, newestFirst) * max(len(balance.values)/50, 1)
}
