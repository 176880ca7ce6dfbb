package ledger

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// IncomeEntry is income of Account on Date or on later days of the same month.
type IncomeEntry struct {
	Account *Account
	Date    money.Date
	Amount  int64
}

// ListIncomeEntries returns the visible income in the months that dates span, oldest first. The sum of the entries after one of
// dates, up to and including another, is exact.
func (s TotalsService) ListIncomeEntries(dates []money.Date) ([]IncomeEntry, error) {
	if err := s.view.requireTotals(); err != nil {
		return nil, err
	}
	partition := partitionMonths(dates, s.view.Today())
	table, conditions := "monthly_flows", ""
	if len(s.view.Privacy.ExcludedCategories) > 0 {
		table, conditions = "monthly_totals", " AND "+disableIndex("category_num")+buildInClause(s.view.listVisibleCategoryNums())
	}
	var entries []IncomeEntry
	query := s.view.tx.Raw("SELECT account_num, month, income FROM "+table+" WHERE ledger_num = ? AND month BETWEEN ? AND ? AND income <> 0 AND "+
		disableIndex("account_num")+buildInClause(listStoredAccountNums(s.view.Accounts()))+conditions, s.view.num, string(slices.Min(dates).Month()), string(slices.Max(dates).Month()))
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var num, income int64
		var month money.Month
		err := rows.Scan(&num, &month, &income)
		entries = append(entries, IncomeEntry{s.view.snapshot.accountByNum[num], partition.getRemainderDate(month), income})
		return err
	})
	if err != nil {
		return nil, err
	}

	if len(partition.rangesToRead) > 0 {
		nums := append(s.view.listCategoryNumsOfType(Income), s.view.listStoredCategoryNums(nil)...)
		rows, _, err := s.view.fetchVisibleRows(summaryColumns, buildSpansClause(s.view.buildSpanValues(0, partition.rangesToRead))+"SELECT "+summaryColumns.names+`
			FROM spans CROSS JOIN transactions WHERE position BETWEEN span_low AND span_high AND category_num`+buildInClause(append(nums, splitNum))+`
			AND (category_num <> 0 OR amount > 0)
			AND (category_num <> -1 OR `+buildHasSplitLineSQL(nums)+`)`+
			s.view.buildVisibilitySQL(false))
		if err != nil {
			return nil, err
		}
		for _, t := range rows {
			for line := range t.Lines() {
				if income, _ := line.ComputeIncomeAndExpense(t.Account); income != 0 {
					entries = append(entries, IncomeEntry{t.Account, t.Date, income}, IncomeEntry{t.Account, partition.getRemainderDate(t.Date.Month()), -income})
				}
			}
		}
	}
	slices.SortFunc(entries, func(a, b IncomeEntry) int { return cmp.Compare(a.Date, b.Date) })
	return entries, nil
}
