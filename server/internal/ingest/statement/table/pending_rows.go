package table

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// maxHoldSpanDays limits the date range of the rows that markHolds marks. A longer range means that the balance column is
// incomplete.
const maxHoldSpanDays = 14

// markHolds marks the newest rows of an account as pending if they have no running balance and no status, and every older
// transaction has a running balance. A table that states one balance per day has older rows without one.
func (r *reader) markHolds(stats balanceStats) {
	if !stats.isReliable() || r.fromApp || r.hasTrades {
		return
	}
	candidates := map[*statement.Account][]int{} // indexes of the rows after the account's last running balance
	lastBalances := map[*statement.Account]statement.Amount{}
	hasGaps := map[*statement.Account]bool{}
	for i := range r.scanPostedRows(stats.newestFirst) {
		switch meta := &r.metadata[i]; {
		case meta.hasBalance:
			hasGaps[meta.account] = hasGaps[meta.account] || len(candidates[meta.account]) > 0
			lastBalances[meta.account] = meta.balance
			delete(candidates, meta.account)
		case !meta.noAmount:
			candidates[meta.account] = append(candidates[meta.account], i)
		}
	}
	for account, indexes := range candidates {
		lastBalance, hasBalance := lastBalances[account]
		closing := r.getClosingBalance(account)
		isInClosingBalance := closing != nil && closing.Amount.Abs() != lastBalance.Abs()
		hasStatus := slices.ContainsFunc(indexes, func(i int) bool { return r.metadata[i].hasStatus })
		isTooLong := r.rows[indexes[0]].Date.AddDays(maxHoldSpanDays) < r.rows[indexes[len(indexes)-1]].Date
		if !hasBalance || hasGaps[account] || isInClosingBalance || hasStatus || isTooLong {
			continue
		}
		for _, i := range indexes {
			r.rows[i].Pending = true
		}
	}
}

// restorePendingStatus marks a row with isPresumedPosted as pending again if the running balance excludes its amount.
func (r *reader) restorePendingStatus(stats balanceStats) {
	if !r.wallet.postsInternalRows {
		return
	}
	for interval := range r.scanIntervals(stats.newestFirst) {
		if interval.isSingleRow && interval.delta == 0 && r.metadata[interval.lastRow].isPresumedPosted {
			r.rows[interval.lastRow].Pending = true
		}
	}
}
