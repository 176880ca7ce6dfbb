package table

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// numericDateColumns describes dates that look like ordinary numbers: 240314, or year, month and day in separate
// columns. They are detected only in a table with no other dates.
type numericDateColumns struct {
	sixDigits        []int
	year, month, day int // month is noColumn if the day's cell includes it
}

// detectNumericDates returns nil if sample has no such dates.
func detectNumericDates(sample []Record) *numericDateColumns {
	for _, r := range sample {
		named := func(words keyword.List) int {
			return slices.IndexFunc(r.Cells, func(cell string) bool { return len(cell) <= maxHeaderCellBytes && words.Match(keyword.Fold(cell)) })
		}
		if b := (numericDateColumns{year: named(yearWords), month: named(monthWords), day: named(dayWords)}); b.year != noColumn && b.day != noColumn {
			return b.validateAgainstSample(sample)
		}
		if r.scoreAsHeader() > 0 {
			return findSixDigitColumns(sample, func(column int) bool {
				name := keyword.Fold(r.GetCell(column))
				return dateWords.Match(name) && !strings.Contains(name, "time")
			})
		}
	}
	if slices.ContainsFunc(sample, func(r Record) bool { return slices.ContainsFunc(r.Cells, field.LacksOnlyYear) }) {
		return nil // those cells are the dates, and the six digits are an id
	}
	b := findSixDigitColumns(sample, func(column int) bool {
		return !slices.ContainsFunc(sample, func(r Record) bool { return !isSixDigitDate(r.GetCell(column)) })
	})
	if b != nil && len(b.sixDigits) > 1 { // with no names, one may be a sort code or a time
		return nil
	}
	return b
}

func findSixDigitColumns(sample []Record, accepts func(column int) bool) *numericDateColumns {
	b := numericDateColumns{year: noColumn}
	for column := range statement.MaxColumns {
		if accepts(column) && slices.ContainsFunc(sample, func(r Record) bool { return isSixDigitDate(r.GetCell(column)) }) {
			b.sixDigits = append(b.sixDigits, column)
		}
	}
	return b.validateAgainstSample(sample)
}

// trimZeroFraction removes the ".0" that some programs append to every number.
func trimZeroFraction(cell string) string { return strings.TrimSuffix(cell, ".0") }

func isSixDigitDate(cell string) bool {
	return len(trimZeroFraction(cell)) == 6 && field.IsDate(splitSixDigits(cell))
}

// splitSixDigits inserts hyphens into a six-digit date, and restores a leading zero that a spreadsheet removed.
func splitSixDigits(cell string) string {
	digits := trimZeroFraction(cell)
	if !field.IsAllDigits(digits) || len(digits) < 5 || len(digits) > 6 {
		return cell
	}
	digits = ("0" + digits)[len(digits)-5:]
	return digits[:2] + "-" + digits[2:4] + "-" + digits[4:]
}

// validateAgainstSample returns b if normalizing gives a date to more records of sample than already have one, and
// otherwise nil.
func (b numericDateColumns) validateAgainstSample(sample []Record) *numericDateColumns {
	gained := 0
	for _, r := range sample {
		cells := slices.Clone(r.Cells)
		b.normalizeDates(cells)
		switch {
		case slices.Equal(cells, r.Cells):
		case slices.ContainsFunc(r.Cells, field.IsDate) || slices.ContainsFunc(cells, field.IsSerialDate):
			gained--
		case slices.ContainsFunc(cells, field.IsDate):
			gained++
		}
	}
	if gained <= 0 {
		return nil
	}
	return &b
}

// normalizeDates rewrites the dates in cells in a format that field.ParseDate accepts.
func (b numericDateColumns) normalizeDates(cells []string) {
	for _, column := range b.sixDigits {
		if column < len(cells) {
			cells[column] = splitSixDigits(cells[column])
		}
	}
	switch year := trimZeroFraction(Record{Cells: cells}.GetCell(b.year)); {
	case year == "" || max(b.month, b.day) >= len(cells):
	case yearWords.Match(keyword.Fold(year)):
		cells[b.day] = "Date"
	case b.month == noColumn:
		cells[b.day], cells[b.year] = cells[b.day]+" "+year, ""
	case len(year) == 4: // a shorter year may be relative to an era
		cells[b.day] = year + "-" + trimZeroFraction(cells[b.month]) + "-" + trimZeroFraction(cells[b.day])
		cells[b.year] = ""
		cells[b.month] = ""
	}
}
