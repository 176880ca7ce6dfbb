package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/shared/money"
)

func (l *layout) assignCurrencyColumns() {
	for i, index := range l.listAmountColumns() {
		l.headerCurrencies[i] = field.ParseTitleCurrency(l.header.GetCell(index))
	}
	// Each currency column belongs to the nearest amount column.
	distance := func(c *column, to int) int { return max(2*(c.index-to)-1, 2*(to-c.index)) }
	amountColumn := max(l.amount, l.debit, l.credit)
	var best *column
	currencyColumns := map[int]bool{}
	l.receivedCurrency = noColumn
	for _, c := range slices.Clone(l.unassigned) {
		if !isCurrencyColumn(c) {
			continue
		}
		l.assignColumn(c)
		currencyColumns[c.index] = true
		if l.isTargetAmount(c.index - 1) {
			l.received, l.receivedCurrency = c.index-1, c.index
		}
		foreign := auxiliaryNumberWords.Match(strings.TrimSuffix(c.name, " code")) ||
			(c.distinctCount > 1 && slices.ContainsFunc(l.otherAmounts, func(other int) bool {
				return distance(c, other) < distance(c, amountColumn)
			}))
		if !foreign && 2*c.filledCount > len(l.sampleRows) && (best == nil || distance(c, amountColumn) < distance(best, amountColumn)) {
			best = c
		}
	}
	l.currency = noColumn
	if best != nil && cmp.Or(l.headerCurrencies[:]...) == "" {
		l.currency = best.index
	}
	if l.debitCreditNamed && l.credit != noColumn && currencyColumns[l.debit+1] && currencyColumns[l.credit+1] {
		l.currency, l.receivedCurrency = l.debit+1, l.credit+1
	}
}

// isTargetAmount reports whether the amount column is a transfer's source amount and column is its target amount.
func (l *layout) isTargetAmount(column int) bool {
	source, isSource := strings.CutPrefix(l.foldColumnName(l.amount), "source ")
	return isSource && l.foldColumnName(column) == "target "+source
}

// splitExchange splits a record that debits one currency and credits another into two. It returns nil for any other
// record.
func (r *reader) splitExchange(rec Record) []Record {
	// withCells returns a copy of rec in which the cells of some columns are replaced.
	withCells := func(cells map[int]string) Record {
		leg := Record{rec.Line, slices.Clone(rec.Cells)}
		for column, cell := range cells {
			if column != noColumn && column < len(leg.Cells) {
				leg.Cells[column] = cell
			}
		}
		return leg
	}
	received := field.ParseCurrencyCell(rec.GetCell(r.receivedCurrency))
	switch {
	case received == "":
	case r.classifyCell(rec.GetCell(r.flag)).neutral:
		return []Record{withCells(map[int]string{r.flag: "out"}), withCells(map[int]string{r.flag: "in", r.fee: ""})}
	case received != field.ParseCurrencyCell(rec.GetCell(r.currency)) && field.HasNonzeroDigit(rec.GetCell(r.debit)) && field.HasNonzeroDigit(rec.GetCell(r.credit)):
		return []Record{withCells(map[int]string{r.credit: ""}), withCells(map[int]string{r.debit: ""})}
	}
	return nil
}

// readExchange reads the legs that splitExchange returned, and links each to the amount of the other.
func (r *reader) readExchange(legs []Record, date money.Date) error {
	first := len(r.rows)
	if err := r.readRow(legs[0], date); err != nil || len(r.rows) == first { // a cancelled exchange is skipped once
		return err
	}
	if err := r.readRow(legs[1], date); err != nil || len(r.rows) < first+2 {
		return err
	}
	for i := range 2 {
		row := &r.rows[first+i]
		other := first + 1 - i
		if !r.hasTrades {
			row.Type = statement.TypeConversion
		}
		detail := row.Details()
		detail.OriginalAmount = r.rows[other].Amount.Abs()
		if r.amountExcludesFee {
			detail.OriginalAmount += r.metadata[other].fee
		}
		detail.OriginalCurrency = r.metadata[other].account.Currency
		row.SetDetail(detail)
	}
	return nil
}

// rankForeignCurrency returns 1 if amount is adjacent to a column such as "Foreign currency", and otherwise 0.
func (l *layout) rankForeignCurrency(amount *column) int {
	if slices.ContainsFunc(l.unassigned, func(c *column) bool {
		return (c.index == amount.index-1 || c.index == amount.index+1) && auxiliaryNumberWords.Match(c.name) && isCurrencyColumn(c)
	}) {
		return 1
	}
	return 0
}

// hasColumnPerCurrency reports whether the two complementary columns are signed amounts in two currencies, and not
// debits and credits.
func (l *layout) hasColumnPerCurrency() bool {
	first, second := l.headerCurrencies[1], l.headerCurrencies[2]
	return !l.debitCreditNamed && first != "" && second != "" && first != second
}

// checkConversions rejects a table in which only their names distinguish "Amount" from "Amount in USD". The second is
// either what a dollar card was charged for a foreign purchase, or the dollar value of a euro account's transaction. A
// domestic purchase, where the two are equal, or the running balance proves the first case.
func (l *layout) checkConversions(amount *column, numeric []*column) error {
	currency := field.ParseTitleCurrency(amount.title)
	if currency == "" || billedAmountWords.Match(amount.name) {
		return nil
	}
	balance := findColumn(numeric, l.balance)
	for _, c := range numeric {
		competing := c != balance && amountWords.Match(c.name) && !auxiliaryNumberWords.Match(c.name) &&
			!feeWords.Match(c.name) && field.ParseTitleCurrency(c.title) != currency &&
			c.nonzeroCount >= amount.nonzeroCount && scoreAgainstBalance(c, balance) >= scoreAgainstBalance(amount, balance)
		if competing && areOverlapping(amount, c) && !amount.hasEqualAmount(c) {
			return statement.NewParseError(l.header.Line, "columns %.40q and %.40q differ on every row, and nothing shows which is in the account's currency; delete the other", c.title, amount.title)
		}
	}
	return nil
}

// isCurrencyColumn reports whether most values of c are currency codes. It tolerates a few invalid cells, so that their
// rows are rejected instead of the file being read in the default currency.
func isCurrencyColumn(c *column) bool {
	return c.isMajority(c.countMatches(func(cell string) bool {
		return field.ParseCurrencyCode(cell) != "" || (strings.Contains(c.name, "currency") && field.ParseCurrencyCell(cell) != "")
	}))
}
