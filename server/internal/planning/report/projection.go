package report

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// movement is money into (positive) or out of the accounts in a forecast.
type movement struct {
	date   money.Date
	amount int64
}

// flow is money in and out, both positive.
type flow struct{ in, out int64 }

func (f *flow) add(amount int64) {
	if amount > 0 {
		f.in += amount
	} else {
		f.out -= amount
	}
}

func (f *flow) merge(other flow) { f.in, f.out = f.in+other.in, f.out+other.out }

// The everyday flow is measured over up to maxBlocks blocks of blockDays days, and is expressed per block.
const (
	maxBlocks = 3
	blockDays = 30
)

// splitIntoBlocks returns the last 1 to maxBlocks full blocks of dateRange, newest first.
func splitIntoBlocks(dateRange ledger.Period) []ledger.Period {
	blocks := make([]ledger.Period, min(maxBlocks, max(1, (dateRange.Last.DaysSince(dateRange.First)+1)/blockDays)))
	for i := range blocks {
		last := dateRange.Last.AddDays(-i * blockDays)
		blocks[i] = ledger.Period{Account: dateRange.Account, First: last.AddDays(1 - blockDays), Last: last}
	}
	return blocks
}

// computeMedianFlow returns the median inflow and outflow of flows. Unlike a mean, it ignores a single large amount.
func computeMedianFlow(flows []flow) flow {
	middle := func(part func(flow) int64) int64 {
		values := make([]int64, len(flows))
		for i, f := range flows {
			values[i] = part(f)
		}
		slices.Sort(values)
		return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return flow{middle(func(f flow) int64 { return f.in }), middle(func(f flow) int64 { return f.out })}
}

// projectedDay is one day of a forecast, with the balance at its end.
type projectedDay struct {
	date money.Date
	flow
	balance int64
}

// projectBalance returns the daily balances from today through today+days. A movement dated before today is applied today, and
// everyday is spread evenly from tomorrow.
func projectBalance(balance int64, today money.Date, days int, expected []movement, everyday flow) []projectedDay {
	projection := make([]projectedDay, days+1)
	for _, m := range expected {
		if i := max(0, m.date.DaysSince(today)); i <= days {
			projection[i].add(m.amount)
		}
	}
	for i := range projection {
		if n := int64(i); n > 0 {
			// Differences of running totals lose nothing to rounding.
			projection[i].merge(flow{everyday.in*n/blockDays - everyday.in*(n-1)/blockDays, everyday.out*n/blockDays - everyday.out*(n-1)/blockDays})
		}
		balance += projection[i].in - projection[i].out
		projection[i].date = today.AddDays(i)
		projection[i].balance = balance
	}
	return projection
}

// periodSummary contains the totals of consecutive days of a forecast.
type periodSummary struct {
	flow
	lowest, last projectedDay
}

func summarizeDays(days []projectedDay) periodSummary {
	s := periodSummary{lowest: days[0], last: days[len(days)-1]}
	for _, d := range days {
		s.merge(d.flow)
		if d.balance < s.lowest.balance {
			s.lowest = d
		}
	}
	return s
}
