package table

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// column contains the sampled values of one column and statistics about them.
type column struct {
	index       int
	title, name string // as written, and folded
	values      []string
	amounts     []statement.Amount // the values parsed with whichever decimal mark is valid, or zero

	filledCount, distinctCount                      int
	dateCount, serialCount, numberCount, moneyCount int
	nonzeroCount, negativeCount, textCount          int
	pendingCount                                    int // status words that replace the date until the row posts
}

func (p sampleParts) buildColumns() []*column {
	columns := make([]*column, min(p.width, statement.MaxColumns))
	for i := range columns {
		c := &column{index: i, title: p.header.GetCell(i), name: keyword.Fold(p.header.GetCell(i))}
		if i > 0 && c.title == "" && isCurrencyColumn(columns[i-1]) { // one name spans a currency column and its amount column
			c.name = columns[i-1].name
		}
		seen := map[string]bool{}
		for _, r := range p.sampleRows {
			value := r.GetCell(i)
			if isPlaceholder(value) {
				value = ""
			}
			amount, _ := field.ParseWithMarks(value, statement.Point, statement.Comma)
			c.amounts = append(c.amounts, amount)
			c.values = append(c.values, value)
			if value != "" {
				seen[value] = true
				c.countValue(value)
			}
		}
		c.distinctCount = len(seen)
		columns[i] = c
	}
	return columns
}

func (c *column) countValue(value string) {
	c.filledCount++
	if field.IsDate(value) {
		c.dateCount++
	} else if field.IsSerialDate(value) {
		c.serialCount++
	}
	n, ok := field.ParseNumber(value)
	if !ok {
		if strings.ContainsFunc(value, field.IsWordRune) {
			c.textCount++
		}
		if postingWords.Match(c.name) && pendingStatuses.Match(keyword.Fold(value)) {
			c.pendingCount++
		}
		return
	}
	c.numberCount++
	if n.IsMoney() {
		c.moneyCount++
	}
	if field.HasNonzeroDigit(n.Digits) {
		c.nonzeroCount++
		if n.Negative || n.Direction < 0 {
			c.negativeCount++
		}
	}
}

// countRuns returns the number of runs of consecutive equal values.
func (c *column) countRuns() int { return len(slices.Compact(slices.Clone(c.values))) }

// isMajority reports whether count is more than half of the column's non-empty values.
func (c *column) isMajority(count int) bool { return 2*count > c.filledCount }

// allMatch reports whether the column has non-empty values and all of them satisfy match.
func (c *column) allMatch(match func(string) bool) bool {
	return c.filledCount > 0 && !slices.ContainsFunc(c.values, func(value string) bool { return value != "" && !match(value) })
}

// countMatches returns the number of non-empty values that satisfy match.
func (c *column) countMatches(match func(string) bool) (count int) {
	for _, value := range c.values {
		if value != "" && match(value) {
			count++
		}
	}
	return count
}

// isPlaceholder reports whether cell is empty or contains only dashes and a dollar sign.
func isPlaceholder(cell string) bool { return strings.Trim(cell, "-–— $") == "" }

// getAmount returns the sampled value at index row, and whether it is a number. c may be nil.
func (c *column) getAmount(row int) (statement.Amount, bool) {
	if c == nil {
		return 0, false
	}
	return c.amounts[row], c.amounts[row] != 0 || field.IsNumber(c.values[row])
}

// countSharedRows returns the number of rows in which both columns are nonzero.
func (c *column) countSharedRows(other *column) (rows int) {
	for row, amount := range c.amounts {
		if amount != 0 && other.amounts[row] != 0 {
			rows++
		}
	}
	return rows
}

// hasEqualAmount reports whether both columns have the same nonzero absolute value in any row.
func (c *column) hasEqualAmount(other *column) bool {
	for row, amount := range c.amounts {
		if amount != 0 && amount.Abs() == other.amounts[row].Abs() {
			return true
		}
	}
	return false
}
