package ledger

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"sort"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// ListOnDates is ListHistory for ascending dates, except that today has the balance that List returns. holdingsValues contains, by
// account id, an amount to add to each balance whose snapshot does not include holdings.
func (s BalanceService) ListOnDates(dates []money.Date, holdingsValues map[string]int64, accounts ...*Account) (history map[string][]int64, err error) {
	past := dates
	if dates[len(dates)-1] >= s.view.Today() {
		past = dates[:len(dates)-1]
	}
	history = map[string][]int64{}
	if len(past) > 0 {
		if history, err = s.computeHistory(past, holdingsValues, accounts); err != nil || len(past) == len(dates) {
			return history, err
		}
	}
	balances, err := s.List()
	for id, balance := range balances {
		if len(past) == 0 || history[id] != nil {
			history[id] = append(history[id], balance.AddHoldings(holdingsValues[id]))
		}
	}
	return history, err
}

// ListHistory returns, by account id, the balance at the end of each of dates, for accounts or else for all visible accounts. An
// account with no snapshot is omitted. If balances include hidden amounts, each date is rounded down to the end of a month, so that
// no single amount can be derived.
func (s BalanceService) ListHistory(dates []money.Date, accounts ...*Account) (map[string][]int64, error) {
	return s.computeHistory(dates, nil, accounts)
}

func (s BalanceService) computeHistory(dates []money.Date, holdingsValues map[string]int64, accounts []*Account) (map[string][]int64, error) {
	selected := slices.DeleteFunc(s.view.Accounts(), func(a *Account) bool { return len(accounts) > 0 && !slices.Contains(accounts, a) })
	if s.view.Privacy.BalancesLeakHiddenAmounts() {
		dates = slices.Clone(dates)
		for i, date := range dates {
			dates[i] = date.AddDays(1).Month().Add(-1).Last()
		}
	}
	snapshotsByNum, err := s.loadSnapshots(selected, dates, holdingsValues)
	if err != nil || len(snapshotsByNum) == 0 {
		return map[string][]int64{}, err
	}
	needed := map[int64][]money.Date{}
	for num, snapshots := range snapshotsByNum {
		for _, date := range dates {
			needed[num] = append(needed[num], date, findSnapshot(snapshots, date).date)
		}
	}
	running, err := s.computeRunningSums(needed)
	if err != nil {
		return nil, err
	}
	history := map[string][]int64{}
	for num, snapshots := range snapshotsByNum {
		id := s.view.snapshot.accountByNum[num].ID
		for _, date := range dates {
			snapshot := findSnapshot(snapshots, date)
			history[id] = append(history[id], snapshot.sum+running[num].through(date)-running[num].through(snapshot.date))
		}
	}
	return history, nil
}

type datedSum struct {
	date money.Date
	sum  int64
}

// runningSum contains an account's cumulative amounts, in ascending order of date.
type runningSum []datedSum

func (r runningSum) after(date money.Date) int {
	return sort.Search(len(r), func(i int) bool { return r[i].date > date })
}

func (r runningSum) through(date money.Date) int64 {
	if after := r.after(date); after > 0 {
		return r[after-1].sum
	}
	return 0
}

// findSnapshot returns the latest of snapshots on or before date, or the first if there is none.
func findSnapshot(snapshots runningSum, date money.Date) datedSum {
	return snapshots[snapshots.after(max(date, snapshots[0].date))-1]
}

// loadSnapshots returns, by account number, the end-of-day value of each snapshot that applies to one of dates.
func (s BalanceService) loadSnapshots(accounts []*Account, dates []money.Date, holdingsValues map[string]int64) (map[int64]runningSum, error) {
	rowsByAccount := map[*Account][]balanceSnapshotRow{}
	query := s.view.tx.Raw("SELECT account_num, date, amount, includes_holdings, last_row_id FROM balance_anchors WHERE account_num" +
		buildInClause(listStoredAccountNums(accounts)) + " ORDER BY date, stated_at")
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var row balanceSnapshotRow
		if err := rows.Scan(&row.AccountNum, &row.Date, &row.Amount, &row.IncludesHoldings, &row.LastRowID); err != nil {
			return err
		}
		account := s.view.snapshot.accountByNum[row.AccountNum]
		rowsByAccount[account] = append(rowsByAccount[account], row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	snapshots := map[int64]runningSum{}
	for account, rows := range rowsByAccount {
		isUsed := map[int]bool{}
		for _, date := range dates {
			// A date before the first snapshot uses that snapshot.
			isUsed[sort.Search(len(rows), func(i int) bool { return rows[i].Date > max(date, rows[0].Date) })-1] = true
		}
		for _, index := range slices.Sorted(maps.Keys(isUsed)) {
			row := rows[index]
			value := Balance{Amount: row.Amount, IncludesHoldings: row.IncludesHoldings}.AddHoldings(holdingsValues[account.ID])
			if row.LastRowID != nil {
				sameDaySum, err := s.sumRowsAfterSnapshot(account, row.Date, *row.LastRowID)
				if err != nil {
					return nil, err
				}
				value += sameDaySum
			}
			snapshots[account.Num] = append(snapshots[account.Num], datedSum{row.Date, value})
		}
	}
	return snapshots, nil
}

// computeRunningSums sums each account's posted rows, so that the difference between any two of its dates is exact.
func (s BalanceService) computeRunningSums(dates map[int64][]money.Date) (map[int64]runningSum, error) {
	if err := s.view.requireTotals(); err != nil {
		return nil, err
	}
	divisions, sums := map[int64]monthPartition{}, map[int64]runningSum{}
	var spans []string
	first, last := money.MaxDate, money.MinDate
	for num, own := range dates {
		divisions[num] = partitionMonths(own, s.view.Today())
		for _, storedNum := range s.view.listAccountNums(s.view.snapshot.accountByNum[num]) {
			spans = append(spans, s.view.buildSpanValues(storedNum, divisions[num].rangesToRead)...)
		}
		first, last = min(first, slices.Min(own)), max(last, slices.Max(own))
	}

	query := s.view.tx.Raw("SELECT account_num, month, posted FROM monthly_flows WHERE ledger_num = ? AND month BETWEEN ? AND ? AND "+
		disableIndex("account_num")+buildInClause(slices.Collect(maps.Keys(dates))), s.view.num, string(first.Month()), string(last.Month()))
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var num, posted int64
		var month money.Month
		err := rows.Scan(&num, &month, &posted)
		sums[num] = append(sums[num], datedSum{divisions[num].getRemainderDate(month), posted})
		return err
	})
	if err == nil && len(spans) > 0 {
		query := s.view.tx.Raw(buildSpansClause(spans) + "SELECT span_key, span_low, (SELECT CAST(COALESCE(SUM(amount), 0) AS BIGINT) FROM transactions " +
			"WHERE account_num = span_key AND position BETWEEN span_low AND span_high" + s.buildPostedCondition() + ") FROM spans")
		err = database.EachRow(query, func(rows *sql.Rows) error {
			var num, position, posted int64
			if err := rows.Scan(&num, &position, &posted); err != nil {
				return err
			}
			num = s.view.snapshot.accountByNum[num].Num
			date := decodeDate(position)
			sums[num] = append(sums[num], datedSum{date, posted}, datedSum{divisions[num].getRemainderDate(date.Month()), -posted})
			return nil
		})
	}

	for _, running := range sums {
		slices.SortFunc(running, func(a, b datedSum) int { return cmp.Compare(a.date, b.date) })
		for i := 1; i < len(running); i++ {
			running[i].sum += running[i-1].sum
		}
	}
	return sums, err
}
