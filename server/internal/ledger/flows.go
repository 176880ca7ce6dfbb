package ledger

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// maxCompoundSelects is SQLite's limit on the terms of a compound SELECT.
const maxCompoundSelects = 500

// Period is an inclusive date range of one account.
type Period struct {
	Account     *Account
	First, Last money.Date
}

// Contains reports whether a row is in the period.
func (p Period) Contains(accountID string, date money.Date) bool {
	return p.Account.ID == accountID && p.First <= date && date <= p.Last
}

// Flow is an inflow and an outflow, both positive.
type Flow struct{ In, Out int64 }

// ListActiveDateRanges returns, for each of accounts that has visible rows up to today, the period from the oldest to the newest
// of them.
func (v *View) ListActiveDateRanges(accounts []*Account) (periods []Period, err error) {
	rows := "(SELECT position FROM transactions WHERE account_num = accounts.num AND position <= ?" + v.buildVisibilitySQL(false)
	if len(v.Privacy.ExcludedCategories) > 0 {
		rows += " AND (category_num <> -1 OR " + buildHasSplitLineSQL(v.listVisibleCategoryNums()) + ")"
	}
	_, today := v.getPositionRange("", v.Today())
	query := v.tx.Raw("SELECT num, "+rows+" ORDER BY position LIMIT 1), "+rows+" ORDER BY position DESC LIMIT 1) FROM accounts WHERE num"+
		buildInClause(listStoredAccountNums(accounts)), today, today)
	err = database.EachRow(query, func(rows *sql.Rows) error {
		var num int64
		var first, last sql.NullInt64
		err := rows.Scan(&num, &first, &last)
		if !first.Valid {
			return err
		}
		period := Period{v.snapshot.accountByNum[num], decodeDate(first.Int64), decodeDate(last.Int64)}
		// An account has one result row for each of its aliases.
		if index := slices.IndexFunc(periods, func(p Period) bool { return p.Account == period.Account }); index >= 0 {
			periods[index].First = min(periods[index].First, period.First)
			periods[index].Last = max(periods[index].Last, period.Last)
		} else {
			periods = append(periods, period)
		}
		return err
	})
	return periods, err
}

// SumFlows returns the flow of the visible rows, pending ones included, in each of periods, which must not overlap and must belong
// to groupAccounts. Transfers between groupAccounts are omitted.
func (s TotalsService) SumFlows(periods []Period, groupAccounts []*Account) ([]Flow, error) {
	if err := s.view.requireTotals(); err != nil {
		return nil, err
	}
	// The visible amount of a split and the other account of a transfer require decoding the details column.
	categoryNums := s.view.listCategoryNumsOfType(Transfer)
	if len(s.view.Privacy.ExcludedCategories) > 0 {
		categoryNums = append(categoryNums, splitNum)
	}
	needsDecodingSQL := "(category_num" + buildInClause(categoryNums) + " AND details <> '')"
	var sums []string
	first, last := money.MaxDate, money.MinDate
	for i, p := range periods {
		low, high := s.view.getPositionRange(p.First, p.Last)
		sums = append(sums, fmt.Sprintf("SELECT %d, CAST(COALESCE(SUM(amount), 0) AS BIGINT), CAST(COALESCE(SUM(ABS(amount)), 0) AS BIGINT) "+
			"FROM transactions WHERE account_num%s AND position BETWEEN %d AND %d AND %s IS NOT TRUE%s",
			i, buildInClause(s.view.listAccountNums(p.Account)), low, high, needsDecodingSQL, s.view.buildVisibilitySQL(false)))
		first, last = min(first, p.First), max(last, p.Last)
	}
	flows := make([]Flow, len(periods))
	for chunk := range slices.Chunk(sums, maxCompoundSelects) {
		err := database.EachRow(s.view.tx.Raw(strings.Join(chunk, " UNION ALL ")), func(rows *sql.Rows) error {
			var i, net, gross int64
			err := rows.Scan(&i, &net, &gross)
			flows[i] = Flow{(gross + net) / 2, (gross - net) / 2}
			return err
		})
		if err != nil {
			return nil, err
		}
	}

	low, high := s.view.getPositionRange(first, last)
	rows, _, err := s.view.fetchVisibleRows(summaryColumns, "SELECT "+summaryColumns.names+" FROM transactions WHERE position BETWEEN ? AND ? AND "+needsDecodingSQL+
		" AND "+disableIndex("account_num")+buildInClause(listStoredAccountNums(groupAccounts))+s.view.buildVisibilitySQL(false), low, high)
	for _, t := range rows {
		i := slices.IndexFunc(periods, func(p Period) bool { return p.Contains(t.Account.ID, t.Date) })
		if i >= 0 && !slices.Contains(groupAccounts, s.view.snapshot.resolveAccount(t.Pair.AccountID)) {
			flows[i].In += max(0, t.Amount)
			flows[i].Out += max(0, -t.Amount)
		}
	}
	return flows, err
}
