package ledger

import (
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// applyAmountBounds restricts scan to splits and to rows within the widest bounds that the amount filter has in any currency.
func (p *queryPlan) applyAmountBounds(scan indexScan) indexScan {
	if !p.hasAmountFilter() {
		return scan
	}
	var low, high int64 = money.MaxMinor, -money.MaxMinor
	for _, group := range p.groupAccountsByBounds() {
		low, high = min(low, group.low), max(high, group.high)
	}
	return scan.withCondition(" AND (category_num = -1 OR amount BETWEEN ? AND ?)", low, high)
}

// amountGroup is a set of accounts in whose currencies the amount filter has the same bounds, low and high, in minor units.
type amountGroup struct {
	low, high   int64
	accounts    []*Account
	accountsSQL string
}

func (p *queryPlan) groupAccountsByBounds() (groups []amountGroup) {
	for _, account := range p.view.Accounts() {
		low, high := p.computeMinorBounds(account.Currency)
		i := slices.IndexFunc(groups, func(g amountGroup) bool { return g.low == low && g.high == high })
		if i < 0 {
			i = len(groups)
			groups = append(groups, amountGroup{low: low, high: high})
		}
		groups[i].accounts = append(groups[i].accounts, account)
	}
	for i := 0; len(groups) > 1 && i < len(groups); i++ {
		groups[i].accountsSQL = " AND account_num" + buildInClause(listStoredAccountNums(groups[i].accounts))
	}
	return groups
}
