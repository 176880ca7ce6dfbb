package table

import (
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// continuationState describes the last row with an amount, because the lines below it may continue its description or
// itemize it.
type continuationState struct {
	textLine  int // the line on which its description may continue, or zero
	batchRow  int // the index of that row
	itemTotal statement.Amount
}

// appendContinuationLine appends rec to the description of the row directly above if it contains only description cells,
// and reports whether it did.
func (r *reader) appendContinuationLine(rec Record) bool {
	if rec.Line != r.textLine || rec.Cells[0] != "" { // headings and footers start at the left
		return false
	}
	for column, cell := range rec.Cells {
		if cell != "" && !slices.Contains(r.description, column) {
			return false
		}
	}
	row := &r.rows[len(r.rows)-1]
	text := r.buildDescription(rec)
	if field.IsBalanceLabel(text) || totalWords.Match(keyword.Fold(text)) {
		return false
	}
	row.Description = strings.Clone(statement.JoinText(row.Description, text))
	r.textLine++
	return true
}

// trackBatchItems updates the continuation state for the last row. Rows without an amount are items of a batch if their
// values in another amount column sum to the row above them.
func (r *reader) trackBatchItems(rec Record) {
	last := len(r.rows) - 1
	if !r.metadata[last].noAmount {
		r.continuationState = continuationState{textLine: rec.Line + 1, batchRow: last}
		return
	}
	r.textLine = 0
	var part statement.Amount
	for _, column := range r.otherAmounts {
		if amount, ok := field.ParseWithMarks(rec.GetCell(column), r.mark, statement.Comma); ok {
			part = amount
		}
	}
	if part == 0 {
		r.batchRow = last // it has no amount, so no batch can match
	}
	r.itemTotal += part
	if last > r.batchRow+1 && r.itemTotal != 0 && r.itemTotal.Abs() == r.rows[r.batchRow].Amount.Abs() {
		for ; r.batchRow < last; r.batchRow++ {
			r.metadata[r.batchRow+1].amountMissing = false
		}
	}
}
