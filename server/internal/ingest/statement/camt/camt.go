// Package camt parses ISO 20022 CAMT.052, CAMT.053 and CAMT.054 messages.
package camt

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/overlap"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/safexml"
	"github.com/finfence/finfence/shared/money"
)

var accountTypes = map[string]statement.AccountType{
	"CACC": statement.Checking, "SVGS": statement.Savings, "CARD": statement.Credit, "LOAN": statement.Loan,
}

// accountStatement is one account's statement during parsing.
type accountStatement struct {
	accountElement
	balanceDate  money.Date // set if all its balances have the same date
	balanceCount int

	account     *statement.Account // that of its first balance or entry
	period      statement.Period
	closing     *statement.Amount
	bookedTotal statement.Amount // the sum of its entries
	reversals   []reversal
}

type reversal struct {
	account  *statement.Account
	rowIndex int
}

// correctReversalSigns inverts the reversals if the balances reconcile only that way. In ISO 20022 a reversal has its
// own direction, but some banks use that of the reversed entry.
func (s *accountStatement) correctReversalSigns() {
	var reversed statement.Amount
	for _, r := range s.reversals {
		reversed += r.account.Rows[r.rowIndex].Amount
	}
	if s.period.Opening == nil || s.closing == nil || reversed == 0 || *s.period.Opening+s.bookedTotal-2*reversed != *s.closing {
		return
	}
	for _, r := range s.reversals {
		r.account.Rows[r.rowIndex].Invert()
	}
}

type reader struct {
	file       *statement.File
	current    accountStatement
	nextPeriod periodElement // FrToDt precedes the Acct element, which starts a statement
	skipLines  map[int]bool
	dateCache  field.DateCache
	segments   overlap.Segments
}

// Parse parses text as CAMT.053, or as a 052 report or 054 notification, which have the same entries.
func Parse(text string, options statement.ParseOptions) (*statement.File, error) {
	source := safexml.NewReader(strings.NewReader(text))
	decoder := xml.NewTokenDecoder(source)
	r := reader{file: &statement.File{Format: statement.CAMT, Layout: string(statement.CAMT)},
		skipLines: options.ParseSkipLines(), dateCache: field.DateCache{}, segments: overlap.Segments{}}
	isStatement := false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if start, ok := token.(xml.StartElement); ok {
			isStatement = isStatement || strings.HasPrefix(start.Name.Local, "BkToCstmr")
			if isStatement {
				err = r.handleElement(decoder, start, source.Line())
			}
		}
		if err != nil {
			return nil, source.ToParseError(err)
		}
	}
	if !isStatement {
		return nil, statement.NewParseError(0, "the file is XML, but neither CAMT.053 nor OFX")
	}
	r.endStatement()
	if err := r.segments.RemoveDuplicates(r.file); err != nil {
		return nil, err
	}
	slices.Sort(r.file.Skipped)
	return r.file, nil
}

func (r *reader) endStatement() {
	r.current.correctReversalSigns()
	for _, account := range r.file.Accounts { // its entries can be in several currencies
		r.segments.EndStatement(account, r.current.period.Opening, r.current.closing)
	}
	if r.current.account != nil {
		r.current.account.AddPeriod(r.current.period)
	}
	r.current = accountStatement{}
	r.current.period.Start, _ = r.dateCache.ParseISO(strings.TrimSpace(r.nextPeriod.Start))
	r.current.period.End, _ = r.dateCache.ParseISO(strings.TrimSpace(r.nextPeriod.End))
	r.nextPeriod = periodElement{}
}

func (r *reader) handleElement(decoder *xml.Decoder, start xml.StartElement, line int) error {
	switch start.Name.Local {
	case "FrToDt":
		return decoder.DecodeElement(&r.nextPeriod, &start)
	case "Acct":
		r.endStatement()
		return decoder.DecodeElement(&r.current.accountElement, &start)
	case "Intrst": // it has a FrToDt of its own
		return decoder.Skip()
	case "Bal":
		var balance balanceElement
		if err := decoder.DecodeElement(&balance, &start); err != nil {
			return err
		}
		return r.addBalance(balance, line)
	case "Ntry":
		var entry entryElement
		if err := decoder.DecodeElement(&entry, &start); err != nil {
			return err
		}
		return statement.MarkSkippable(r.addEntry(entry, line))
	}
	return nil
}

// resolveAmount returns the account for the currency of m, and its signed amount.
func (r *reader) resolveAmount(m amountElement, line int) (*statement.Account, statement.Amount, error) {
	amount, ok := field.ParseDecimal(strings.TrimSpace(m.Amount.Value))
	direction := strings.TrimSpace(m.Direction)
	if !ok || (direction != "CRDT" && direction != "DBIT") {
		return nil, 0, statement.NewParseError(line, "%.40q %.10s is not an amount with a credit or debit mark", m.Amount.Value, direction)
	}
	amount = amount.Abs()
	if direction == "DBIT" {
		amount = -amount
	}
	code := cmp.Or(m.Amount.Currency, r.current.Currency)
	currency, err := money.ParseCurrency(code)
	if code == "XXX" { // ISO 4217 for "no currency"
		currency = field.ParseCurrencyCode(r.current.Currency)
	} else if err != nil {
		return nil, 0, statement.NewParseError(line, "%v", err)
	}
	account, err := r.file.FindOrAddAccount(statement.Account{
		BankID:      statement.CleanText(cmp.Or(r.current.IBAN, r.current.OtherID)),
		Type:        accountTypes[r.current.Type],
		Currency:    currency,
		Institution: statement.CleanText(r.current.Bank),
	})
	r.current.account = cmp.Or(r.current.account, account)
	return account, amount, err
}

func (r *reader) addBalance(b balanceElement, line int) error {
	date, dated := r.dateCache.ParseISO(b.Date.getText())
	s := &r.current
	kind := strings.TrimSpace(b.Type)
	if !dated || (kind != "CLBD" && kind != "OPBD" && kind != "PRCD") {
		return nil
	}
	s.balanceCount++
	if s.balanceCount == 1 {
		s.balanceDate = date
	} else if date != s.balanceDate {
		s.balanceDate = ""
	}
	if b.Direction == "" { // the sign is unknown, and the entries do not need the balance
		return nil
	}
	account, amount, err := r.resolveAmount(b.amountElement, line)
	if err != nil {
		return err
	}
	if kind == "CLBD" {
		account.UpdateBalance(statement.Balance{Date: date, Amount: amount})
	}
	if account != s.account { // the balance is in a second currency
		return nil
	}
	if kind != "CLBD" {
		s.period.Opening = &amount
		return nil
	}
	s.closing = &amount
	s.period.Closing = &statement.Balance{Date: date, Amount: amount}
	return nil
}

func (r *reader) addEntry(e entryElement, line int) error {
	status := strings.TrimSpace(cmp.Or(e.Status.Code, e.Status.Text))
	if status == "INFO" || status == "FUTR" || r.skipLines[line] {
		return r.file.SkipLine(line)
	}
	account, amount, err := r.resolveAmount(e.amountElement, line)
	if err != nil {
		return err
	}
	dateText := cmp.Or(e.Booked.getText(), e.Valued.getText())
	if dateText == "" && r.current.balanceCount > 1 { // both dates are optional, and a one-day statement needs neither
		dateText = string(r.current.balanceDate)
	}
	date, ok := r.dateCache.ParseISO(dateText)
	if !ok {
		return statement.NewParseError(line, "%.40q is not a booking date", dateText)
	}
	row := statement.Row{Line: int32(line), Date: date, Amount: amount, BankID: statement.CleanText(e.BankID), Pending: status == "PDNG"}
	row.Type = e.getRowType()
	var d detailsElement
	if e.Details.count == 1 || (e.Details.count > 1 && statement.CleanText(e.Text) == "") { // a batch is one row, as the bank booked it
		d = e.Details.first
	}
	detail := e.buildDetail(&d, account.Currency, amount > 0)
	row.SetDetail(detail)
	row.Description = cmp.Or(statement.JoinText(detail.Merchant, string(d.Remittance.joined), d.Text, e.Text), statement.CleanText(d.Reference))
	row.Description = cmp.Or(row.Description, statement.CleanText(e.Reference))
	if !row.Pending {
		r.current.bookedTotal += amount
		if e.isReversal() {
			r.current.reversals = append(r.current.reversals, reversal{account, len(account.Rows)})
		}
	}
	account.Rows = append(account.Rows, row)
	return r.file.CountRow()
}
