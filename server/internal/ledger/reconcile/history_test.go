package reconcile_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/money"
)

type balances = []reconcile.StatedBalance

func formatDay(day int) money.Date { return money.Date(fmt.Sprintf("2024-03-%02d", day)) }

func newBalance(day int, amount int64) reconcile.StatedBalance {
	return reconcile.StatedBalance{Date: formatDay(day), Amount: amount}
}

func TestCheck_ComparesBalancesWithRows(t *testing.T) {
	// From a balance of 100, the rows lead to 90 on the 5th and to 70 on the 10th.
	sums := map[money.Date]int64{formatDay(5): -10, formatDay(10): -20}
	newMismatches := func(from, to int, amount int64) []reconcile.Mismatch {
		return []reconcile.Mismatch{{From: formatDay(from), To: formatDay(to), Amount: amount}}
	}
	for name, c := range map[string]struct {
		later    balances
		shifts   []reconcile.DateShift
		expected reconcile.Result
	}{
		"one balance":   {},
		"complete rows": {later: balances{newBalance(5, 90), newBalance(10, 70)}, expected: reconcile.Result{ReconciledThrough: formatDay(10)}},
		"missing row": {
			later:    balances{newBalance(5, 90), newBalance(10, 63), newBalance(20, 63)},
			expected: reconcile.Result{ReconciledThrough: formatDay(5), Mismatches: newMismatches(5, 10, -7)},
		},
		"difference that ends within ten days": {
			later: balances{newBalance(10, 90), newBalance(20, 70)}, expected: reconcile.Result{ReconciledThrough: formatDay(20)},
		},
		"difference that lasts longer": {
			later:    balances{newBalance(10, 90), newBalance(21, 70)},
			expected: reconcile.Result{Mismatches: append(newMismatches(1, 10, 20), newMismatches(10, 21, -20)...)},
		},
		"row that the source dates later": {
			later: balances{newBalance(10, 90)}, shifts: []reconcile.DateShift{{Amount: -20, LedgerDate: formatDay(10), SourceDate: formatDay(11)}},
			expected: reconcile.Result{ReconciledThrough: formatDay(10)},
		},
		"balance that includes pending rows": {
			later: balances{{Date: formatDay(10), Amount: 65, PendingAmount: -5}}, expected: reconcile.Result{ReconciledThrough: formatDay(10)},
		},
		"feed that is ahead of its rows": {later: balances{{Date: formatDay(12), Amount: 1, IsFromFeed: true}}},
		"feed that stays off": {
			later:    balances{{Date: formatDay(12), Amount: 1, IsFromFeed: true}, {Date: formatDay(15), Amount: 1, IsFromFeed: true}},
			expected: reconcile.Result{Mismatches: newMismatches(1, 12, -69)},
		},
	} {
		history := reconcile.History{Balances: append(balances{newBalance(1, 100)}, c.later...), DailySums: sums, Shifts: c.shifts}
		assert.Equal(t, c.expected, history.Check(), name)
	}
}

func TestCountDuplicates_NeedsExactlyOneAnswer(t *testing.T) {
	var pairs []reconcile.Pair
	for _, amount := range []int64{-10, -20, -30} {
		pairs = append(pairs, reconcile.Pair{Amount: amount, ExistingDate: formatDay(4), IncomingDate: formatDay(5)})
	}
	// With all six rows, a balance of 200 falls to 80.
	for closing, expected := range map[int64]map[int64]int{80: {}, 100: {-20: 1}, 140: {-10: 1, -20: 1, -30: 1}, 110: nil, 81: nil} {
		history := reconcile.History{
			Balances: balances{newBalance(4, 140), newBalance(9, closing)}, DailySums: map[money.Date]int64{formatDay(4): -60, formatDay(5): -60},
		}
		counts, isSettled := history.CountDuplicates(pairs)
		assert.Equal(t, expected, counts, closing)
		assert.Equal(t, expected != nil, isSettled, closing)

		history.Balances[0].IsIncoming = true
		_, isSettled = history.CountDuplicates(pairs)
		assert.False(t, isSettled, "the incoming file's own opening balance is no evidence")
	}
}
