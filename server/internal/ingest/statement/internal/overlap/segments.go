// Package overlap removes the transactions that several statements in one file have in common.
package overlap

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/money"
)

// IsPlaceholderID reports whether id is a value that banks use for a transaction with no id.
func IsPlaceholderID(id string) bool {
	return slices.Contains([]string{"", "0", "NONREF", "NOTPROVIDED"}, id)
}

// rowKey is equal for a transaction in every statement that lists it on one day. The id alone is not enough, because
// banks reuse ids.
type rowKey struct {
	id, description string
	amount          statement.Amount
	balanceBefore   statement.Amount // set only if it is needed to distinguish equal rows
}

func newRowKey(row *statement.Row) rowKey {
	key := rowKey{description: row.Description, amount: row.Amount}
	if !IsPlaceholderID(row.BankID) {
		key.id = row.BankID
	}
	return key
}

// segment is the range of an account's rows that came from one statement, with that statement's balances.
type segment struct {
	start, end       int
	opening, closing *statement.Amount
}

// Segments records which rows of each account came from which statement.
type Segments map[*statement.Account][]segment

// EndStatement records that the rows of a added since the previous call came from one statement. opening and closing are
// its balances, and may be nil.
func (all Segments) EndStatement(a *statement.Account, opening, closing *statement.Amount) {
	from := 0
	if earlier := all[a]; len(earlier) > 0 {
		from = earlier[len(earlier)-1].end
	}
	if from < len(a.Rows) {
		all[a] = append(all[a], segment{from, len(a.Rows), opening, closing})
	}
}

// RemoveDuplicates removes the rows of f that an earlier statement lists. It returns an error if it cannot decide
// whether a row is a duplicate.
func (all Segments) RemoveDuplicates(f *statement.File) error {
	return all.removeRows(f, dayGroup.findDuplicates)
}

// RemoveExportDuplicates is RemoveDuplicates for separate downloads, each of which lists whole days. Equal rows are then
// duplicates unless ids or balances show otherwise.
func (all Segments) RemoveExportDuplicates(f *statement.File) {
	_ = all.removeRows(f, func(day dayGroup) ([]duplicate, error) { // it returns only this function's errors
		if duplicates, err := day.findDuplicates(); err == nil {
			return duplicates, nil
		}
		return day.matchRows(nil), nil
	})
}

func (all Segments) removeRows(f *statement.File, findDuplicates func(dayGroup) ([]duplicate, error)) error {
	for _, a := range f.Accounts {
		if len(all[a]) < 2 {
			continue
		}
		days := map[money.Date]dayGroup{}
		for _, s := range all[a] {
			for date, part := range s.splitByDay(a.Rows) {
				days[date] = append(days[date], part)
			}
		}
		dropped := map[*statement.Row]bool{}
		for _, date := range slices.Sorted(maps.Keys(days)) {
			duplicates, err := findDuplicates(days[date])
			if err != nil {
				return err
			}
			for _, r := range duplicates {
				r.original.Pending = r.original.Pending && r.later.Pending
				dropped[r.later] = true
				a.DuplicateCount++
			}
		}
		retained := a.Rows[:0]
		for i := range a.Rows {
			if !dropped[&a.Rows[i]] {
				retained = append(retained, a.Rows[i])
			}
		}
		a.Rows = retained
	}
	return nil
}

// splitByDay groups the segment's rows by date, and derives each day's opening and closing balance.
func (s segment) splitByDay(rows []statement.Row) map[money.Date]*daySegment {
	parts := map[money.Date]*daySegment{}
	sums := map[money.Date]statement.Amount{} // only for the days with a posted row
	var total, balance statement.Amount
	for i := s.start; i < s.end; i++ {
		row := &rows[i]
		if parts[row.Date] == nil {
			parts[row.Date] = &daySegment{}
		}
		parts[row.Date].rows = append(parts[row.Date].rows, row)
		if !row.Pending {
			sums[row.Date] += row.Amount
			total += row.Amount
		}
	}
	switch {
	case s.opening != nil && (s.closing == nil || *s.opening+total == *s.closing):
		balance = *s.opening
	case s.opening == nil && s.closing != nil:
		balance = *s.closing - total
	default: // the balances are absent or do not reconcile
		return parts
	}
	postedDayCount := 0
	for _, date := range slices.Sorted(maps.Keys(parts)) {
		p := parts[date]
		p.hasBalances = true
		p.opening.balance = balance
		p.opening.atMidnight = postedDayCount > 0
		if sum, booked := sums[date]; booked {
			balance = balance + sum
			postedDayCount = postedDayCount + 1
		}
		p.closing = boundary{balance, postedDayCount < len(sums)}
	}
	return parts
}

// duplicate is a row that a later statement lists again.
type duplicate struct{ original, later *statement.Row }

// matchRows matches each earlier row with at most one row of each later statement, so two identical fares are both
// retained.
func (d dayGroup) matchRows(balancesBefore map[*statement.Row]statement.Amount) (found []duplicate) {
	listed := map[rowKey][]*statement.Row{}
	for _, part := range d {
		seen := map[rowKey]int{}
		for _, row := range part.rows {
			key := newRowKey(row)
			if key.id == "" {
				key.balanceBefore = balancesBefore[row]
			}
			seen[key]++
			if seen[key] > len(listed[key]) {
				listed[key] = append(listed[key], row)
			} else {
				found = append(found, duplicate{listed[key][seen[key]-1], row})
			}
		}
	}
	return found
}
