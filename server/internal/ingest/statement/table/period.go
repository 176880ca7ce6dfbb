package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/shared/money"
)

// readPeriodLine reads into r.period the date range or the balance that rec states. rec is a title or an undated line.
// It reports whether rec states an opening or a closing balance.
func (r *reader) readPeriodLine(rec Record) (isBalance bool) {
	cells := removeEmptyCells(rec.Cells)
	dates := r.extractDates(cells)
	index := slices.IndexFunc(rec.Cells, field.IsMoney)
	if index < 0 || field.IsDate(rec.Cells[index]) {
		if len(dates) == 2 && dates[0] <= dates[1] && r.period.Start == "" && len(r.rows) == 0 {
			r.period.Start, r.period.End = dates[0], dates[1]
		}
		return false
	}
	amount, _ := field.ParseWithMarks(rec.Cells[index], r.mark, statement.Comma)
	label := cells[0]
	if field.IsMoney(label) { // the column's name is the label
		label = r.header.GetCell(index)
	}
	switch _, closing := field.MatchBalanceLabel(label); {
	case openingLabels.Match(keyword.Fold(label)) && r.period.Opening == nil:
		r.period.Opening = &amount
	case closing:
		r.period.Closing = &statement.Balance{Amount: amount}
		if len(dates) == 1 {
			r.period.Closing.Date = dates[0]
		}
	default:
		return false
	}
	r.periodBalance, _ = field.ParseNumber(rec.Cells[index])
	return true
}

// extractDates returns the dates that are cells or words of cells. It omits those that depend on a date order that no row shows.
func (r *reader) extractDates(cells []string) (dates []money.Date) {
	for _, cell := range cells {
		words := []string{cell}
		if !field.IsDate(cell) {
			words = strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(" :[]()", c) })
		}
		for _, word := range words {
			if parsed, ok := field.ParseDate(word); ok && !field.IsAllDigits(word) {
				monthFirst := parsed.ToDayNumber(statement.MDY)
				isAmbiguous := r.order == "" && monthFirst != 0 && monthFirst != parsed.ToDayNumber(statement.DMY)
				if date, valid := r.dateCache.Resolve(parsed, r.order); valid && !isAmbiguous {
					dates = append(dates, date)
				}
			}
		}
	}
	return dates
}

// getClosingBalance returns the closing balance that a summary row of account or a title states, or nil.
func (r *reader) getClosingBalance(account *statement.Account) *statement.Balance {
	if closing, stated := r.closingBalances[account]; stated {
		return &closing
	}
	return r.period.Closing
}

// addInactiveAccount adds the account of a table that has no rows, if it states a closing balance and no different opening
// balance. The closing balance is stored only if it has a date, because the statement may be old.
func (r *reader) addInactiveAccount() error {
	p := r.period
	if len(r.file.Accounts)+len(r.cancelled) > 0 || p.Closing == nil || (p.Opening != nil && *p.Opening != p.Closing.Amount) {
		return nil
	}
	template := statement.Account{Institution: r.wallet.name, Currency: cmp.Or(r.periodBalance.Currency, cmp.Or(r.headerCurrencies[:]...))}
	if template.Currency == "" {
		template.PossibleCurrencies = field.ListCurrenciesWithSign(r.periodBalance.Sign)
	}
	account, err := r.file.FindOrAddAccount(template)
	if err != nil {
		return err
	}
	p.Opening = new(p.Closing.Amount)
	p.Closing.Date = cmp.Or(p.Closing.Date, p.End)
	if p.Closing.Date == "" {
		p.Closing = nil
	}
	if r.mentionsCard() { // a debt may be written with either sign
		account.Type = statement.Credit
		p.Opening, p.Closing = nil, nil
	}
	account.Periods = []statement.Period{p}
	return nil
}

// addPeriod adds r.period to the table's account. Titles do not identify one of several accounts.
func (r *reader) addPeriod() {
	if len(r.file.Accounts) != 1 || len(r.rows) == 0 {
		return
	}
	account := r.file.Accounts[0]
	p := r.period
	first := min(r.rows[0].Date, r.rows[len(r.rows)-1].Date)
	last := max(r.rows[0].Date, r.rows[len(r.rows)-1].Date)
	if p.End < last || p.Start > first { // the dates in the title are not the range of the rows
		p.Start, p.End = "", ""
	}
	p.Closing = r.getClosingBalance(account)
	if p.Closing != nil && p.Closing.Date == "" {
		p.Closing.Date = max(p.End, last)
	}
	if account.Type == statement.Credit || account.Type == statement.Loan { // a debt may be written with either sign
		p.Opening, p.Closing = nil, nil
	}
	account.AddPeriod(p)
}
