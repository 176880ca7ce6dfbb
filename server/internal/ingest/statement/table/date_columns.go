package table

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
)

// assignDateColumns sets l.dates to the posting date column followed by the fallback date columns. They are ranked by
// name and then by values, never by position.
func (l *layout) assignDateColumns() {
	ranks := map[*column]int{}
	for _, c := range l.unassigned {
		ranks[c] = l.rankDateColumn(c)
	}
	if !slices.ContainsFunc(l.unassigned, func(c *column) bool { return ranks[c] > 0 }) {
		for _, c := range l.unassigned { // serial dates without a column name
			if c.filledCount > 0 && c.serialCount == c.filledCount && c.moneyCount == 0 && !isMoneyName(c.name) {
				ranks[c] = 1
			}
		}
	}
	found := slices.DeleteFunc(slices.Clone(l.unassigned), func(c *column) bool { return ranks[c] == 0 })
	slices.SortStableFunc(found, func(a, b *column) int {
		if ranks[a] != ranks[b] {
			return ranks[b] - ranks[a]
		}
		return cmp.Or(l.compareDateColumns(a, b), strings.Compare(a.name, b.name))
	})
	for i, c := range found {
		if i == 0 || ranks[c] > 1 {
			l.dates = append(l.dates, l.assignColumn(c))
		}
	}
	if len(found) > 0 {
		l.pendingIfUndated = postingWords.Match(found[0].name) && 2*found[0].filledCount >= len(l.sampleRows)
	}
}

// rankDateColumn returns a rank that increases with the likelihood that c is the posting date, or 0 if c contains no
// dates.
func (l *layout) rankDateColumn(c *column) int {
	named := dateWords.Match(c.name)
	switch {
	case !named && (!c.isMajority(c.dateCount) || isMoneyName(c.name)):
		return 0
	case named && !c.isMajority(c.dateCount+c.serialCount+c.pendingCount) && (l.hasRows || amountWords.Match(c.name)):
		return 0
	case !named && (c.isMajority(c.numberCount) || c.name != "" || c.distinctCount == 1): // an id or a sort code can look like a date
		return 1
	case !named:
		return 2
	case l.hasTrades && settlementWords.Match(c.name): // only trades have one
		return 3
	case postingWords.Match(c.name):
		return 5
	case valueDateWords.Match(c.name):
		return 3
	}
	return 4
}

// compareDateColumns returns a negative number if the values make a the more likely posting date, and a positive one for
// b. A purchase posts some days after it is made. A value date usually equals the posting date, but the file is sorted
// by the posting date, which avoids weekends. A statement date is shared by many rows. A trade is dated by its execution
// and not by its settlement.
func (l *layout) compareDateColumns(a, b *column) int {
	switch first, second := a.countDistinctDays(), b.countDistinctDays(); {
	case first > 2*second:
		return -1
	case second > 2*first:
		return 1
	}
	var best dateComparison
	for i, order := range field.DateOrders { // the order is unresolved; the correct one minimizes the distance between a row's dates
		if pair := compareDates(a, b, order); i == 0 || cmp.Or(best.rowCount-pair.rowCount, cmp.Compare(pair.distanceHours, best.distanceHours)) < 0 {
			best = pair
		}
	}
	if l.hasTrades && best.laterCount != 0 {
		return best.laterCount
	}
	if 3*max(best.laterCount, -best.laterCount) >= best.rowCount && best.laterCount != 0 {
		return -best.laterCount
	}
	return cmp.Or(min(best.increases[0], best.decreases[0])-min(best.increases[1], best.decreases[1]),
		best.weekends[0]-best.weekends[1], best.laterCount)
}

// countDistinctDays returns the number of distinct dates in c, ignoring times of day.
func (c *column) countDistinctDays() int {
	days := map[[3]int]bool{}
	for _, value := range c.values {
		if parsed, ok := field.ParseCellDate(value, field.SpreadsheetEpoch); ok {
			days[parsed.Parts] = true
		}
	}
	return len(days)
}

// dateComparison compares two columns in the rows where both have a date.
type dateComparison struct {
	rowCount                       int
	distanceHours                  float64 // summed over the rows
	laterCount                     int     // rows in which the first date is later, minus those in which it is earlier
	increases, decreases, weekends [2]int
}

func compareDates(a, b *column, order statement.DateOrder) (p dateComparison) {
	var above [2]time.Time
	for row := range a.values {
		days := [2]time.Time{a.getDate(row, order), b.getDate(row, order)}
		if days[0].IsZero() || days[1].IsZero() {
			continue
		}
		p.distanceHours += days[0].Sub(days[1]).Abs().Hours()
		p.laterCount += days[0].Compare(days[1])
		for i, day := range days {
			if day.Weekday() == time.Saturday || day.Weekday() == time.Sunday {
				p.weekends[i]++
			}
			if p.rowCount > 0 && day.After(above[i]) {
				p.increases[i]++
			} else if day.Before(above[i]) {
				p.decreases[i]++
			}
		}
		above = days
		p.rowCount++
	}
	return p
}

// getDate returns the sampled value at index row as a date in the given order, or the zero time.
func (c *column) getDate(row int, order statement.DateOrder) time.Time {
	parsed, ok := field.ParseCellDate(c.values[row], field.SpreadsheetEpoch)
	number := parsed.ToDayNumber(order)
	if !ok || number == 0 {
		return time.Time{}
	}
	return time.Date(number/10_000, time.Month(number/100%100), number%100, 0, 0, 0, 0, time.UTC)
}
