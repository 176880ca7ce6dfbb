// Package reconcile stores the balances and periods that statements and feeds state, and checks the balances against the ledger's rows.
package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

const (
	// maxTimingDays is how long a difference can last and still be a matter of timing, such as a row that is reported late.
	maxTimingDays = 10
	// feedDelayDays is how long a feed can state a balance before it lists the rows that the balance includes.
	feedDelayDays = 3
)

// StatedBalance is an account's balance at the end of Date, according to a statement or a feed. A debt is negative.
type StatedBalance struct {
	Date   money.Date
	Amount int64
	// PendingAmount is the sum of the source's pending rows up to Date. Some banks include them in the balance.
	PendingAmount int64
	IsFromFeed    bool
	// IsIncoming indicates a balance of the import in progress.
	IsIncoming bool
}

// DateShift is a row that the ledger has on LedgerDate and another source lists on SourceDate.
type DateShift struct {
	TransactionID          string
	Amount                 int64
	LedgerDate, SourceDate money.Date
}

// History contains the inputs of one account's reconciliation.
type History struct {
	Balances []StatedBalance
	// DailySums contains the sum of the posted rows of each date.
	DailySums map[money.Date]int64
	Shifts    []DateShift
}

// Mismatch indicates that the stated balance changed by Amount more than the rows dated after From and up to To add up to.
type Mismatch struct {
	From, To money.Date
	Amount   int64
}

// Result is the outcome of reconciling one account. It is zero for an account with fewer than two stated balances.
type Result struct {
	// ReconciledThrough is the date of the last balance that the rows lead to before the first mismatch.
	ReconciledThrough money.Date
	Mismatches        []Mismatch // oldest first
}

// checkpoint is a stated balance with its offsets. An offset is the balance minus the sum of the rows up to its date, so the rows
// between two balances are complete if their offsets are equal. There is one offset for each way in which the source may have
// counted, and the first takes the ledger's dates and no pending rows.
type checkpoint struct {
	StatedBalance
	offsets []int64
}

// listCheckpoints returns a checkpoint for each of h.Balances, oldest first.
func (h *History) listCheckpoints() []checkpoint {
	shiftSums := map[money.Date]int64{}
	isShifted := map[string]bool{}
	for _, shift := range h.Shifts {
		if !isShifted[shift.TransactionID] {
			isShifted[shift.TransactionID] = true
			shiftSums[shift.LedgerDate] -= shift.Amount
			shiftSums[shift.SourceDate] += shift.Amount
		}
	}
	sumRowsThrough := newRunningSum(h.DailySums)
	sumShiftsThrough := newRunningSum(shiftSums)
	var checkpoints []checkpoint
	for _, balance := range slices.SortedStableFunc(slices.Values(h.Balances), func(a, b StatedBalance) int { return cmp.Compare(a.Date, b.Date) }) {
		offset := balance.Amount - sumRowsThrough(balance.Date)
		offsets := []int64{offset}
		if shift := sumShiftsThrough(balance.Date); shift != 0 {
			offsets = append(offsets, offset-shift)
		}
		if balance.PendingAmount != 0 {
			for _, posted := range offsets {
				offsets = append(offsets, posted-balance.PendingAmount)
			}
		}
		checkpoints = append(checkpoints, checkpoint{balance, offsets})
	}
	return checkpoints
}

// newRunningSum returns a function that sums the amounts up to a date. Its argument must not decrease between calls.
func newRunningSum(amounts map[money.Date]int64) func(money.Date) int64 {
	dates := slices.Sorted(maps.Keys(amounts))
	var sum int64
	return func(through money.Date) int64 {
		for ; len(dates) > 0 && dates[0] <= through; dates = dates[1:] {
			sum += amounts[dates[0]]
		}
		return sum
	}
}

// Check compares each stated balance with the previous one and the rows between them.
func (h *History) Check() (result Result) {
	checkpoints := h.listCheckpoints()
	if len(checkpoints) == 0 {
		return result
	}
	lastDate := checkpoints[len(checkpoints)-1].Date
	previous := checkpoints[0]
	for i := 1; i < len(checkpoints); i++ {
		current := checkpoints[i]
		if count, offsets := findAgreement(previous.offsets, checkpoints[i:]); offsets != nil {
			i += count
			current = checkpoint{checkpoints[i].StatedBalance, offsets}
			if len(result.Mismatches) == 0 && current.Date > checkpoints[0].Date {
				result.ReconciledThrough = current.Date
			}
		} else if current.IsFromFeed && current.Date.AddDays(feedDelayDays) > lastDate {
			continue
		} else {
			result.Mismatches = append(result.Mismatches, Mismatch{previous.Date, current.Date, computeDifference(previous, checkpoints[i:])})
		}
		previous = current
	}
	return result
}

// findAgreement returns the index of the first of checkpoints that has one of offsets, and the offsets in common. It searches
// maxTimingDays from the first checkpoint, and returns nil offsets if there is none.
func findAgreement(offsets []int64, checkpoints []checkpoint) (index int, common []int64) {
	limit := checkpoints[0].Date.AddDays(maxTimingDays)
	for i := 0; i < len(checkpoints) && checkpoints[i].Date <= limit; i++ {
		for _, offset := range checkpoints[i].offsets {
			if slices.Contains(offsets, offset) {
				common = append(common, offset)
			}
		}
		if common != nil {
			return i, common
		}
	}
	return 0, nil
}

// computeDifference returns the change in offset from previous to the first of checkpoints. Of that checkpoint's offsets, it
// prefers one that a later checkpoint confirms.
func computeDifference(previous checkpoint, checkpoints []checkpoint) int64 {
	offsets := checkpoints[0].offsets
	if len(checkpoints) > 1 {
		if _, confirmed := findAgreement(offsets, checkpoints[1:]); confirmed != nil {
			offsets = confirmed
		}
	}
	return offsets[0] - previous.offsets[0]
}
