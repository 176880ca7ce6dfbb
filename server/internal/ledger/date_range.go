package ledger

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// dateRange is an inclusive range of days within one month.
type dateRange struct{ first, last money.Date }

// countElapsedDays returns the number of days of s up to today. It estimates the cost of reading s, since few rows have future
// dates.
func (s dateRange) countElapsedDays(today money.Date) int {
	return max(0, min(s.last, today).DaysSince(s.first)+1)
}

// splitIntoMonths divides start to end into the complete months first to last and at most two partial months.
// first is after last if the range contains no complete month.
func splitIntoMonths(start, end money.Date) (first, last money.Month, partialMonths []dateRange) {
	first = start.Month()
	last = end.Month()
	if start != first.First() {
		partialMonths = append(partialMonths, dateRange{start, min(end, first.Last())})
		first = first.Add(1)
	}
	if first <= last && end != last.Last() {
		partialMonths = append(partialMonths, dateRange{last.First(), end})
		last = last.Add(-1)
	}
	return first, last, partialMonths
}

// monthPartition partitions months at given dates, to compute sums up to those dates from the stored monthly sums. The longest range of
// a month is not read: its sum is the monthly sum minus the sums of the ranges in read.
type monthPartition struct {
	rangesToRead []dateRange
	// remainderStarts contains the first day of the longest range of each partitioned month.
	remainderStarts map[money.Month]money.Date
}

// partitionMonths partitions the months of dates, ending a range at each date.
func partitionMonths(dates []money.Date, today money.Date) monthPartition {
	datesByMonth := map[money.Month][]money.Date{}
	for _, date := range dates {
		if date >= money.MinDate && date != date.Month().Last() {
			datesByMonth[date.Month()] = append(datesByMonth[date.Month()], date)
		}
	}
	d := monthPartition{remainderStarts: map[money.Month]money.Date{}}
	for month, ends := range datesByMonth {
		slices.Sort(ends)
		var ranges []dateRange
		first := month.First()
		for _, last := range append(slices.Compact(ends), month.Last()) {
			ranges = append(ranges, dateRange{first, last})
			first = last.AddDays(1)
		}
		longest := slices.MaxFunc(ranges, func(a, b dateRange) int { return cmp.Compare(a.countElapsedDays(today), b.countElapsedDays(today)) })
		d.remainderStarts[month] = longest.first
		d.rangesToRead = append(d.rangesToRead, slices.DeleteFunc(ranges, func(s dateRange) bool { return s == longest })...)
	}
	return d
}

// getRemainderDate returns the date to which the remainder of month is attributed: its stored sum minus the ranges that were read.
func (d monthPartition) getRemainderDate(month money.Month) money.Date {
	return cmp.Or(d.remainderStarts[month], month.First())
}

// buildSpanValues returns one row of a VALUES list for each of ranges: key, first position and last position.
func (v *View) buildSpanValues(key int64, ranges []dateRange) (values []string) {
	for _, s := range ranges {
		low, high := v.getPositionRange(s.first, s.last)
		values = append(values, fmt.Sprintf("(%d, %d, %d)", key, low, high))
	}
	return values
}

// buildSpansClause returns a WITH clause that defines the table spans from values, so that one statement reads any number of ranges.
func buildSpansClause(values []string) string {
	return "WITH spans (span_key, span_low, span_high) AS (VALUES " + strings.Join(values, ", ") + ") "
}
