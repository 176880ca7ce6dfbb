package table

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// Tables contain lines that are not transactions: balances, totals, notices and footers. A line is skipped only on
// evidence, because it could be a transaction.

// readUndated skips footers and totals, and rejects a record that may be a transaction.
func (r *reader) readUndated(rec Record) error {
	dateText := rec.GetCell(r.dates[0])
	_, isDate := field.ParseCellDate(dateText, r.source.Epoch)
	hasAmount := slices.ContainsFunc(r.listAmountColumns(), func(column int) bool { return field.IsNumber(rec.GetCell(column)) })
	text := rec.foldCells()
	isBalance := r.readPeriodLine(rec)
	if !hasAmount && !isDate {
		if mentionsTotals(text) && len(r.rows) > 0 && !dateWords.Match(text) {
			r.totalsLine = rec.Line + 1
		}
		return r.checkMisalignedRecord(rec, isBalance || mentionsTotals(text))
	}
	status := r.classifyCell(rec.GetCell(r.status))
	switch {
	case isDate:
	case (mentionsTotals(text) || rec.Line == r.totalsLine || (dateText == "" && r.buildDescription(rec) == "")) && !r.continuesBalance(rec),
		pendingStatuses.Match(text) || r.classifyCell(dateText).pending || status.pending || status.void:
		return r.file.SkipLine(rec.Line)
	case dateText == "" && field.IsNumber(rec.GetCell(r.balance)) && len(r.rows) > 0: // the date is printed once for each day
		return r.readRow(rec, r.rows[len(r.rows)-1].Date)
	}
	return field.NewDateError(dateText, r.order, rec.Line)
}

// continuesBalance reports whether the amount of rec equals the change from the previous row's balance to its own. It is
// then a transaction, even if the merchant is called Total.
func (r *reader) continuesBalance(rec Record) bool {
	if len(r.rows) == 0 || !r.metadata[len(r.rows)-1].hasBalance {
		return false
	}
	balance, hasBalance := field.ParseWithMarks(rec.GetCell(r.balance), r.mark, statement.Comma)
	delta := (balance - r.metadata[len(r.rows)-1].balance).Abs()
	return hasBalance && delta != 0 && slices.ContainsFunc(r.listAmountColumns(), func(column int) bool {
		amount, _ := field.ParseWithMarks(rec.GetCell(column), r.mark, statement.Comma)
		return amount.Abs() == delta
	})
}

func mentionsTotals(folded string) bool {
	return totalWords.Match(folded) || balanceWords.Match(folded)
}

// checkMisalignedRecord examines a record with no date or amount in the expected columns for signs that rows would be
// misread or lost: a second table, or shifted cells.
func (r *reader) checkMisalignedRecord(rec Record, isSummary bool) error {
	moved := 0 // header names in other columns
	for i, cell := range rec.Cells {
		if cell != "" && cell != r.header.GetCell(i) && slices.Contains(r.header.Cells, cell) {
			moved++
		}
	}
	switch {
	case len(rec.Cells) < 2:
	case len(r.rows) > 0 && len(rec.Cells) > 2 && (rec.scoreAsHeader() > 0 || (moved > 1 && !isSummary)):
		r.secondTableErr = statement.NewParseError(rec.Line, "a second table with other columns starts here; save each table as a file of its own")
	case len(rec.Cells) >= r.width && !isSummary && rec.looksLikeTransaction():
		return statement.NewParseError(rec.Line, "the row's date and amount are not in the columns where other rows have theirs")
	case !r.hasRows && len(rec.Cells) > 2 && !isSummary && rec.hasDateOrMoney(): // otherwise the file would appear to be empty
		return statement.NewParseError(rec.Line, "the row has no date or amount under the header's names for them")
	case len(r.header.Cells) == 0 && len(rec.Cells) == r.width && !isSummary && rec.hasDateOrMoney():
		return statement.NewParseError(rec.Line, "the row has no date") // so its amount column may not have been detected
	}
	return nil
}

// readSummary reports whether row only states a balance or a total and is to be skipped. One with a running balance is
// retained without an amount, for reconciliation.
func (r *reader) readSummary(rec Record, row *statement.Row, meta *rowMetadata) (drop bool) {
	summary, closing := field.MatchBalanceLabel(row.Description)
	if !summary && !r.classifyCell(rec.GetCell(r.transactionType)).isBalance {
		return r.isTotal(row) || (row.Description == "" && r.isAccountBalanceLine(rec))
	}
	if !meta.noAmount && !meta.hasBalance {
		balance := statement.Balance{Date: row.Date, Amount: row.Amount}
		if meta.direction < 0 {
			balance.Amount = -balance.Amount.Abs()
		}
		if closing && balance.Date >= r.closingBalances[meta.account].Date {
			r.closingBalances[meta.account] = balance
		}
		isEarliest := len(r.rows) == 0 || row.Date < r.rows[0].Date
		if isEarliest && openingLabels.Match(keyword.Fold(row.Description+" "+rec.GetCell(r.transactionType))) {
			r.period.Opening = &balance.Amount
		}
	}
	row.Amount = 0
	meta.noAmount = true
	return !meta.hasBalance
}

// isTotal distinguishes a dated total from a merchant of that name by its amount.
func (r *reader) isTotal(row *statement.Row) bool {
	return row.Amount == r.sum && len(r.rows) > 1 && totalWords.Match(keyword.Fold(row.Description))
}

// isAccountBalanceLine recognizes the balance line of a table without a header: a short record that ends in the account
// number, where other rows have none.
func (r *reader) isAccountBalanceLine(rec Record) bool {
	last := len(rec.Cells) - 1
	return len(r.header.Cells) == 0 && len(rec.Cells) < r.width && len(rec.Cells[last]) >= 10 && !field.IsNumber(rec.Cells[last]) &&
		isAccountNumber(rec.Cells[last]) && !isAccountNumber(r.sampleRows[len(r.sampleRows)/2].GetCell(last))
}

// explainsNoAmount reports whether the text of a row shows that it is not meant to have an amount.
func explainsNoAmount(rec Record, description string, hasBalance bool) bool {
	return slices.ContainsFunc(rec.Cells, field.IsNotice) || (hasBalance && (description == "" || balanceWords.Match(keyword.Fold(description))))
}

// checkMissingAmounts rejects a row without an amount, unless its text or the running balance shows that it moved no
// money.
func (r *reader) checkMissingAmounts(c balanceStats) error {
	if !slices.ContainsFunc(r.metadata, func(meta rowMetadata) bool { return meta.noAmount }) {
		return nil
	}
	for interval := range r.scanIntervals(c.newestFirst) {
		for _, i := range interval.rowsWithoutAmount {
			switch {
			case interval.delta.Abs() == interval.sum.Abs() || interval.delta == interval.sum-interval.fees:
				r.metadata[i].amountMissing = false
			case c.isReliable() && interval.isSingleRow && !field.IsBalanceLabel(r.rows[i].Description):
				return statement.NewParseError(int(r.rows[i].Line), "the row has no amount, though the balance changes by %s", interval.delta)
			}
		}
	}
	if i := slices.IndexFunc(r.metadata, func(meta rowMetadata) bool { return meta.amountMissing }); i >= 0 {
		return statement.NewParseError(int(r.rows[i].Line), "the row has no amount; fill it in, or delete the row if it moved no money")
	}
	return nil
}
