package ledger

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// Total is one month's income and spending in one currency. Spending is
// positive, with refunds netted. Pending rows count, and transfers do not.
type Total struct {
	Month    money.Month
	Currency money.Currency
	// Category is nil for uncategorized rows, and in every result of ListByMonth.
	Category         *Category
	Income, Expenses int64
}

// ListByCategory sums the visible rows from start to end, both included, by
// month, category and currency. With no accounts given it covers all the visible ones.
func (s TotalsService) ListByCategory(start, end money.Date, accounts ...*Account) ([]Total, error) {
	return s.list(start, end, accounts, true)
}

// ListByMonth is like ListByCategory, but does not group by category, and is faster over many years.
func (s TotalsService) ListByMonth(start, end money.Date, accounts ...*Account) ([]Total, error) {
	return s.list(start, end, accounts, false)
}

// list reads complete months from the stored totals, and sums the rows of the partial months at start and end.
func (s TotalsService) list(start, end money.Date, accounts []*Account, byCategory bool) ([]Total, error) {
	if err := s.view.requireTotals(); err != nil {
		return nil, err
	}
	if len(accounts) == 0 {
		accounts = s.view.Accounts()
	}
	start = max(start, money.MinDate)
	end = min(cmp.Or(end, money.MaxDate), money.MaxDate)
	if start > end {
		return nil, nil
	}
	first, last, partialMonths := splitIntoMonths(start, end)
	delta := newTotalsDelta()
	for _, days := range partialMonths {
		if err := s.addRows(delta, days, accounts); err != nil {
			return nil, err
		}
	}
	partialTotals := map[Total]totalAmounts{}
	for key, amounts := range delta.amountsByKey {
		group := Total{Month: key.month, Currency: s.view.snapshot.accountByNum[key.accountNum].Currency}
		if byCategory {
			group.Category = s.view.snapshot.categoryByNum[key.categoryNum]
		}
		partialTotals[group] = partialTotals[group].plus(amounts)
	}

	var totals []Total
	for _, group := range s.view.groupByCurrency(accounts) {
		stored, err := s.readStored(first, last, group, byCategory)
		if err != nil {
			return nil, err
		}
		totals = append(totals, stored...)
	}
	for group, amounts := range partialTotals {
		totals = append(totals, Total{group.Month, group.Currency, group.Category, amounts.income, amounts.expenses})
	}
	// Zero totals are omitted, because they would disclose that rows once existed.
	totals = slices.DeleteFunc(totals, func(t Total) bool { return t.Income == 0 && t.Expenses == 0 })
	slices.SortFunc(totals, func(a, b Total) int {
		return cmp.Or(cmp.Compare(a.Month, b.Month), cmp.Compare(a.Currency, b.Currency), cmp.Compare(getCategoryNum(a.Category), getCategoryNum(b.Category)))
	})
	return totals, nil
}

// groupByCurrency returns the visible elements of accounts, grouped by currency.
func (v *View) groupByCurrency(accounts []*Account) map[money.Currency][]*Account {
	groups := map[money.Currency][]*Account{}
	for _, account := range accounts {
		if v.isAccountVisible(account) {
			groups[account.Currency] = append(groups[account.Currency], account)
		}
	}
	return groups
}

func (s TotalsService) readStored(first, last money.Month, accounts []*Account, byCategory bool) ([]Total, error) {
	currency := accounts[0].Currency
	args := []any{s.view.num, string(first), string(last)}
	omitsAccounts := slices.ContainsFunc(s.view.snapshot.accounts, func(a *Account) bool { return a.Currency == currency && !slices.Contains(accounts, a) })
	omitsCategories := len(s.view.Privacy.ExcludedCategories) > 0

	// The more aggregated tables are faster than monthly_totals, if they have the columns that the query needs.
	table := "monthly_totals"
	conditions := ""
	if len(accounts) < len(s.view.snapshot.accounts) {
		conditions = " AND " + disableIndex("account_num") + buildInClause(listStoredAccountNums(accounts))
	}
	switch {
	case !byCategory && !omitsCategories:
		table = "monthly_flows"
	case !omitsAccounts:
		table = "monthly_categories"
		conditions = " AND currency = ?"
		args = append(args, string(currency))
	}
	if omitsCategories {
		conditions += " AND " + disableIndex("category_num") + buildInClause(s.view.listVisibleCategoryNums())
	}
	category := "0"
	groups := "month"
	if byCategory {
		category = "category_num"
		groups = "month, category_num"
	}
	query := s.view.tx.Raw("SELECT month, "+category+", CAST(SUM(income) AS BIGINT), CAST(SUM(expenses) AS BIGINT) FROM "+table+
		" WHERE ledger_num = ? AND month BETWEEN ? AND ?"+conditions+" GROUP BY "+groups+" ORDER BY "+groups, args...)

	var totals []Total
	var month string
	var categoryNum, income, expenses int64
	err := database.EachRow(query, func(rows *sql.Rows) error {
		err := rows.Scan(&month, &categoryNum, &income, &expenses)
		totals = append(totals, Total{money.Month(month), currency, s.view.snapshot.categoryByNum[categoryNum], income, expenses})
		return err
	})
	return totals, err
}

// addRows adds the visible rows of accounts within days to sums.
func (s TotalsService) addRows(sums *totalsDelta, days dateRange, accounts []*Account) error {
	low, high := s.view.getPositionRange(days.first, days.last)
	query := s.view.tx.Raw("SELECT position, account_num, category_num, amount, CASE WHEN category_num = -1 THEN details ELSE '' END "+
		"FROM transactions WHERE position BETWEEN ? AND ? AND "+disableIndex("account_num")+buildInClause(listStoredAccountNums(accounts))+s.view.buildVisibilitySQL(false), low, high)
	var r record
	return database.EachRow(query, func(rows *sql.Rows) error {
		if err := rows.Scan(&r.position, &r.accountNum, &r.categoryNum, &r.amount, &r.details); err != nil {
			return err
		}
		t, err := s.view.decodeVisible(r)
		if t != nil {
			s.addRow(sums, t, +1)
		}
		return err
	})
}
