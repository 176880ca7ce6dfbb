package table

import (
	"iter"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// balanceStats counts how a table's running balances agree with its amounts.
type balanceStats struct {
	intervalCount  int // pairs of consecutive balances
	agreeCount     int // intervals in which the balance changes by the sum of the amounts
	opposeCount    int // intervals in which it changes by the negated sum
	magnitudeCount int // single-row intervals in which it changes by the absolute amount
	newestFirst    bool
}

// isReliable reports whether at least half of the intervals reconcile, which allows for the gaps in a filtered export.
func (c balanceStats) isReliable() bool {
	return c.intervalCount > 0 && 2*max(c.agreeCount, c.opposeCount, c.magnitudeCount) >= c.intervalCount
}

// balanceInterval covers the rows from one running balance of an account to the next.
type balanceInterval struct {
	lastRow           int // the index of the last row
	delta             statement.Amount
	sum, fees         statement.Amount
	isSingleRow       bool
	rowsWithoutAmount []int // row indexes
}

// scanPostedRows yields the indexes of the posted rows in chronological order.
func (r *reader) scanPostedRows(newestFirst bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range r.rows {
			if newestFirst {
				i = len(r.rows) - 1 - i
			}
			if !r.rows[i].Pending && !yield(i) {
				return
			}
		}
	}
}

func (r *reader) scanIntervals(newestFirst bool) iter.Seq[balanceInterval] {
	type progress struct {
		balanceInterval
		balance statement.Amount
		rows    int
	}
	return func(yield func(balanceInterval) bool) {
		inProgress := map[*statement.Account]*progress{}
		for i := range r.scanPostedRows(newestFirst) {
			meta := r.metadata[i]
			p := inProgress[meta.account]
			if p != nil {
				p.sum = p.sum + r.rows[i].Amount
				p.fees = p.fees + meta.fee
				p.rows = p.rows + 1
				if meta.noAmount {
					p.rowsWithoutAmount = append(p.rowsWithoutAmount, i)
				}
			}
			switch {
			case !meta.hasBalance:
			case p == nil:
				inProgress[meta.account] = &progress{balance: meta.balance}
			case !yield(balanceInterval{i, meta.balance - p.balance, p.sum, p.fees, p.rows == 1, p.rowsWithoutAmount}):
				return
			default:
				*p = progress{balance: meta.balance}
			}
		}
	}
}

// analyzeBalances determines the sort direction of the file and how well its running balances reconcile.
func (r *reader) analyzeBalances() balanceStats {
	if r.balance == noColumn || len(r.rows) == 0 {
		return balanceStats{}
	}
	measure := func(newestFirst bool) balanceStats {
		c := balanceStats{newestFirst: newestFirst}
		for interval := range r.scanIntervals(newestFirst) {
			if interval.delta == 0 && interval.sum == 0 {
				continue
			}
			c.intervalCount++
			switch interval.delta {
			case interval.sum, interval.sum - interval.fees:
				c.agreeCount++
			case -interval.sum:
				c.opposeCount++
			}
			if interval.isSingleRow && interval.delta.Abs() == interval.sum.Abs() {
				c.magnitudeCount++
			}
		}
		return c
	}
	first, last := r.rows[0].Date, r.rows[len(r.rows)-1].Date
	c := measure(first > last)
	if first == last {
		if other := measure(true); other.agreeCount+other.magnitudeCount > c.agreeCount+c.magnitudeCount {
			return other
		}
	}
	return c
}

// applyFees subtracts the fee column from the amounts if the header, the running balance or the prices show that they exclude it.
func (r *reader) applyFees(c balanceStats) error {
	if r.fee == noColumn {
		return nil
	}
	feeExcluded, feeIncluded := false, false
	for interval := range r.scanIntervals(c.newestFirst) {
		feeExcluded = feeExcluded || (interval.fees != 0 && interval.delta == interval.sum-interval.fees)
		feeIncluded = feeIncluded || (interval.fees != 0 && interval.delta.Abs() == interval.sum.Abs())
	}
	undecided := !feeExcluded && !feeIncluded && !billedAmountWords.Match(r.foldColumnName(r.amount))
	feeExcluded = feeExcluded || (undecided && (r.wallet.amountExcludesFee || r.grossTradeVotes > 0))
	undecided = undecided && !feeExcluded && !r.amountExcludesFee && !r.hasTrades
	for i := range r.rows {
		row := &r.rows[i]
		meta := &r.metadata[i]
		if undecided && meta.fee != 0 && meta.hasBalance {
			return statement.NewParseError(int(row.Line),
				"the balance does not show whether the amount includes the row's fee; download a period that starts earlier")
		}
		if feeExcluded || (r.amountExcludesFee && row.Amount < 0) {
			row.Amount -= meta.fee
			meta.noAmount = meta.noAmount && row.Amount == 0
		}
	}
	return nil
}

// setBalances sets the running balance of each row, and the closing balance of each account.
func (r *reader) setBalances(c balanceStats) {
	for account, balance := range r.closingBalances {
		if account.Type != statement.Credit { // a card's statement may write a debt with either sign
			account.UpdateBalance(balance)
		}
	}
	if r.balance == noColumn || (c.intervalCount > 0 && !c.isReliable()) {
		return
	}
	running := map[*statement.Account]*statement.Balance{}
	for i := range r.scanPostedRows(c.newestFirst) {
		row := &r.rows[i]
		meta := r.metadata[i]
		balance := running[meta.account]
		if balance == nil && meta.hasBalance && (c.intervalCount > 0 || meta.account.Type != statement.Credit) {
			balance = &statement.Balance{}
			running[meta.account] = balance
		}
		if balance == nil {
			continue
		}
		isFirstRow := balance.Date == ""
		balance.Date = max(balance.Date, row.Date)
		switch {
		case !meta.hasBalance:
			balance.Amount += row.Amount
		case c.opposeCount > c.agreeCount: // the file reports a debt as a positive balance
			balance.Amount = -meta.balance
		default:
			balance.Amount = meta.balance
		}
		if meta.hasBalance {
			row.Balance = balance.Amount
			row.HasBalance = true
		}
		if isFirstRow && meta.noAmount { // a balance brought forward
			r.period.Opening = new(balance.Amount)
		}
	}
	for account, balance := range running {
		account.UpdateBalance(*balance)
		account.NewestFirst = c.newestFirst
	}
}
