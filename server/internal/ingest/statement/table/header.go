package table

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

const maxHeaderCellBytes = 120

// looksLikeTransaction reports whether r has a date and, in another cell, a number.
func (r Record) looksLikeTransaction() bool {
	dates, numbers, either := 0, 0, 0
	for _, cell := range r.Cells {
		date := field.IsDate(cell)
		number := field.IsNumber(cell)
		if date || field.IsSerialDate(cell) {
			dates++
		}
		if number {
			numbers++
		}
		if date || number {
			either++
		}
	}
	return dates > 0 && numbers > 0 && either > 1
}

// scoreAsHeader returns the number of known column names in r. It returns 0 unless r names both a date and an amount and
// contains neither.
func (r Record) scoreAsHeader() int {
	names := make([]string, len(r.Cells))
	for i, cell := range r.Cells {
		if len(cell) <= maxHeaderCellBytes {
			names[i] = keyword.Fold(cell)
		}
	}
	date := slices.IndexFunc(names, dateWords.Match)
	if date < 0 || r.hasDateOrMoney() {
		return 0
	}
	score := 1
	hasMoney := false
	for i, name := range names {
		isMoney := i != date && isMoneyName(name)
		hasMoney = hasMoney || isMoney
		if isMoney || balanceWords.Match(name) || descriptionWords.Match(name) || payeeWords.Match(name) {
			score++
		}
	}
	if !hasMoney {
		return 0
	}
	return score
}

// IsHeader reports whether r is the header of a table of transactions.
func (r Record) IsHeader() bool { return r.scoreAsHeader() > 0 }

// namesQuantity reports whether r may be the header of a table of positions, which has no dates.
func (r Record) namesQuantity() bool {
	return len(r.Cells) > 2 && slices.ContainsFunc(r.Cells, func(cell string) bool { return quantityWords.Match(keyword.Fold(cell)) })
}

func isMoneyName(name string) bool {
	return amountWords.Match(name) || weakAmountWords.Match(name) || debitWords.Match(name) || creditWords.Match(name)
}

func isDescriptionName(title string) bool { return descriptionWords.Match(keyword.Fold(title)) }

func (r Record) hasDateOrMoney() bool {
	return slices.ContainsFunc(r.Cells, field.IsDate) || slices.ContainsFunc(r.Cells, field.IsMoney)
}

// sampleParts is the sample of a table, split into title lines, header and rows.
type sampleParts struct {
	titles     []Record
	header     Record   // has no cells when the table has no header
	sampleRows []Record // the sampled records that look like transactions
	bodyLine   int      // the first line below the titles and the header
	width      int      // the maximum cell count of a typical row
}

// splitSample separates the title lines, the header and the body. A title can contain a date and an amount, so known
// column names take precedence over position.
func splitSample(sample []Record) sampleParts {
	headerIndex := -1
	best := 0
	isRow := make([]bool, len(sample))
	rowsBelow := 0
	for i, r := range sample {
		if isRow[i] = r.looksLikeTransaction(); isRow[i] {
			rowsBelow++
		} else if score := r.scoreAsHeader(); score > 0 && (headerIndex < 0 || (rowsBelow == 0 && score >= best) ||
			(rowsBelow == 1 && score > best && !slices.ContainsFunc(sample[headerIndex].Cells, isDescriptionName))) {
			headerIndex, best = i, score
			rowsBelow = 0 // a later header replaces one that was followed only by a summary
		}
	}
	first := headerIndex + 1
	if headerIndex < 0 {
		first = findFirstRow(sample, isRow)
		if first > 0 && len(sample[first-1].Cells) > 2 && !sample[first-1].hasDateOrMoney() {
			headerIndex = first - 1 // a header in an unknown language
		}
	}
	parts := sampleParts{titles: sample[:first]}
	if headerIndex >= 0 {
		parts.titles = sample[:headerIndex]
		parts.header = sample[headerIndex]
		parts.bodyLine = sample[headerIndex].Line + 1
	} else if first > 0 {
		parts.bodyLine = sample[first].Line
	}
	widths := map[int]int{}
	for i := first; i < len(sample); i++ {
		if isRow[i] {
			parts.sampleRows = append(parts.sampleRows, sample[i])
			widths[len(sample[i].Cells)]++
		}
	}
	parts.width = len(parts.header.Cells)
	for width, count := range widths {
		if headerIndex < 0 || 2*count > len(parts.sampleRows) {
			parts.width = max(parts.width, width)
		}
	}
	return parts
}

// findFirstRow returns the index of the first record with a date in the most common date column. Records directly above
// it that differ only by an invalid cell are included, so that they are not skipped as titles.
func findFirstRow(sample []Record, isRow []bool) int {
	counts := map[int]int{}
	common := -1
	for i, r := range sample {
		if isRow[i] {
			column := slices.IndexFunc(r.Cells, field.IsDate)
			counts[column]++
			if counts[column] >= counts[common] {
				common = column
			}
		}
	}
	for i, r := range sample {
		if isRow[i] && (common < 0 || field.IsDate(r.GetCell(common))) {
			for i > 0 && sample[i-1].resemblesRow(r, common) {
				i--
			}
			return i
		}
	}
	return 0
}

// resemblesRow reports whether r has a date in dateColumn, or the same width and amount columns as row.
func (r Record) resemblesRow(row Record, dateColumn int) bool {
	if mentionsTotals(r.foldCells()) {
		return false
	}
	if field.IsDate(r.GetCell(dateColumn)) {
		return len(r.Cells) > dateColumn+1 && 2*len(r.Cells) >= len(row.Cells) && len(row.Cells) > 2
	}
	return len(r.Cells) > 2 && slices.ContainsFunc(r.Cells, field.IsMoney) &&
		slices.EqualFunc(r.Cells, row.Cells, func(a, b string) bool { return field.IsMoney(a) == field.IsMoney(b) })
}
