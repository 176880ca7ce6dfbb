package table

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/shared/money"
)

// readMoney sets the amount of row, with the file's sign, and the balance and fee of meta. It returns the row's
// currency.
func (r *reader) readMoney(rec Record, row *statement.Row, meta *rowMetadata) (money.Currency, error) {
	if err := r.checkWidth(rec); err != nil {
		return "", err
	}
	mark := r.mark
	amountColumn := r.amount
	code := rec.GetCell(r.currency)
	if meta.direction > 0 && rec.GetCell(r.received) != "" {
		amountColumn = r.received
	}
	if r.receivedCurrency != noColumn && (amountColumn != r.amount || field.HasNonzeroDigit(rec.GetCell(r.credit))) {
		code = rec.GetCell(r.receivedCurrency)
	}
	currency := field.ParseCurrencyCell(code)
	if currency == "" && !isPlaceholder(code) {
		return "", statement.NewParseError(rec.Line, "%.40q is not a currency code", code)
	}
	meta.noAmount = true
	sign := ""
	for i, column := range [3]int{amountColumn, r.debit, r.credit} {
		cell := rec.GetCell(column)
		if isPlaceholder(cell) {
			continue
		}
		n, amount, err := field.ParseAmount(cell, mark, rec.Line)
		if err != nil {
			return "", err
		}
		switch {
		case column == amountColumn:
			meta.direction = cmp.Or(meta.direction, n.Direction)
			r.signs.observeNumber(n)
			if n.HasPlus {
				meta.plusDirection = 1
			}
		case !r.debitCreditNamed && (r.debitsSigned || r.creditsSigned): // the signs determine the direction
		case column == r.debit && !r.debitsSigned && n.Direction == 0, column == r.credit && r.creditsSigned:
			amount = -amount
		}
		row.Amount += amount
		sign = cmp.Or(sign, n.Sign)
		meta.noAmount = false
		currency = cmp.Or(currency, n.Currency)
		if amount != 0 { // some tables have a column for each currency
			currency = cmp.Or(r.headerCurrencies[i], currency)
		}
	}
	// If the file writes zero in the unused column, an empty cell is a missing amount.
	if row.Amount == 0 && 2*r.bothFilledCount >= r.recordCount && (isPlaceholder(rec.GetCell(r.debit)) || isPlaceholder(rec.GetCell(r.credit))) {
		meta.noAmount = true
	}
	currency = cmp.Or(currency, cmp.Or(r.headerCurrencies[:]...))
	if n, ok := field.ParseNumber(rec.GetCell(r.balance)); ok {
		if meta.balance, meta.hasBalance = n.ToAmount(mark); !meta.hasBalance {
			meta.balance, meta.hasBalance = field.ParseWithMarks(rec.GetCell(r.balance), statement.Point, statement.Comma)
		}
		if r.classifyCell(rec.GetCell(r.balanceFlag)).flagDirection < 0 {
			meta.balance = -meta.balance.Abs()
		}
		currency = cmp.Or(currency, n.Currency)
	}
	meta.fee = r.parseCharge(rec, r.fee)
	if r.hasTrades {
		meta.fee += r.parseCharge(rec, r.tax)
	}
	if meta.noAmount && meta.fee != 0 && r.debitCreditNamed { // a bank fee with no other amount in its row
		row.Amount = -meta.fee
		meta.fee = 0
		meta.noAmount = false
	}
	return r.resolveCurrency(currency, sign, rec.Line)
}

// resolveCurrency returns the currency of a row. stated is empty if the row has at most a sign that several currencies
// share. Such rows are in the currency of the others, unless the sign contradicts it.
func (r *reader) resolveCurrency(stated money.Currency, sign string, line int) (money.Currency, error) {
	r.currencySign = cmp.Or(r.currencySign, sign)
	switch accounts := r.file.Accounts; {
	case stated == "" && len(accounts) > 0:
		stated = accounts[len(accounts)-1].Currency
	case len(accounts) == 1 && accounts[0].Currency == "": // the preceding rows had no currency
		accounts[0].Currency = stated
		sign = r.currencySign
	default:
		return stated, nil
	}
	if possible := field.ListCurrenciesWithSign(sign); stated != "" && possible != nil && !slices.Contains(possible, stated) {
		return "", statement.NewParseError(line, "the table has amounts in %s and amounts with the sign %s, which several other currencies use", stated, sign)
	}
	return stated, nil
}

// integerPart matches the text before the comma in 1,234.50 or 1.234,50.
var integerPart = regexp.MustCompile(`^[-+$£€]*\d+(\.\d{3})*$`)

// checkWidth rejects a record whose cells were shifted by an unquoted delimiter, because 1,234.50 would be parsed as 1.
// Extra text cells at the end of a record are accepted.
func (r *reader) checkWidth(rec Record) error {
	width := r.width
	if len(r.header.Cells) > 0 {
		width = len(r.header.Cells)
	}
	if len(rec.Cells) <= width {
		return nil
	}
	for _, column := range r.listAmountColumns() {
		cents, _ := field.CutDigits(rec.GetCell(column + 1))
		cut := r.source.Delimiter == ',' && integerPart.MatchString(rec.GetCell(column)) && (len(cents) == 2 || len(cents) == 3)
		shifted := field.IsNumber(rec.GetCell(max(r.amount, r.debit, r.credit, r.balance) + 1))
		if cut || (shifted && len(rec.Cells) > r.width) {
			return statement.NewParseError(rec.Line, "the row has %d cells where the table has %d; a value that contains %q must be in quotes",
				len(rec.Cells), width, r.source.Delimiter)
		}
	}
	return nil
}
