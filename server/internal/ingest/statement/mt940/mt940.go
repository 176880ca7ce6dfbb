// Package mt940 parses SWIFT MT940 statements, and MT942 interim reports, which have the same entries.
package mt940

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/overlap"
	"github.com/finfence/finfence/shared/money"
)

const maxReferenceBytes = 16

var (
	ibanPattern = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z0-9]{11,30}$`)
	// balancePattern captures the debit or credit mark, the date, the currency and the amount.
	balancePattern = regexp.MustCompile(`^([CD])(\d{6})([A-Z]{3}) *(\d[\d,.]*)$`)
	// entryPattern captures the value date, the entry date, the mark, the amount, the type code and the references.
	entryPattern = regexp.MustCompile(`^(\d{6})(\d{4})? *(R?[CD])[A-Z]? *(\d[\d,.]*) *(?:[NFS]([A-Z0-9 ]{3})(.*))?$`)

	rowTypes = map[string]statement.RowType{
		"CHG": statement.TypeFee, "COM": statement.TypeFee, "INT": statement.TypeInterest, "DIV": statement.TypeDividend,
		"TAX": statement.TypeTax, "SEC": statement.TypeTrade, "TRF": statement.TypeTransfer, "RTI": statement.TypeReversal,
	}
)

type reader struct {
	file      *statement.File
	skipLines map[int]bool
	segments  overlap.Segments

	// The state of the current statement.
	accountID string
	account   *statement.Account // set by the opening balance, which states the currency
	period    statement.Period
	entry     *taggedField // the last :61: field, until its :86: fields have been read
	narrative []string
}

// Parse parses text as MT940 or MT942.
func Parse(text string, options statement.ParseOptions) (*statement.File, error) {
	r := reader{
		file:      &statement.File{Format: statement.MT940, Layout: string(statement.MT940)},
		skipLines: options.ParseSkipLines(), segments: overlap.Segments{},
	}
	for f := range scanFields(text) {
		if err := r.handleField(f); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(r.endEntry(), r.endStatement()); err != nil {
		return nil, err
	}
	if len(r.file.Accounts) == 0 {
		return nil, statement.NewParseError(0, "the MT940 file holds no statement")
	}
	if err := r.segments.RemoveDuplicates(r.file); err != nil {
		return nil, err
	}
	slices.Sort(r.file.Skipped)
	return r.file, nil
}

func (r *reader) handleField(f taggedField) (err error) {
	if f.tag == "86" || f.tag == "NS" {
		if r.entry != nil && len(r.narrative) < maxFieldLines {
			r.narrative = append(r.narrative, f.lines...)
		}
		return nil
	}
	if err := r.endEntry(); err != nil {
		return err
	}
	switch value := strings.TrimSpace(f.lines[0]); f.tag {
	case "20":
		return r.endStatement()
	case "25":
		r.accountID = statement.CleanText(value)
	case "34": // MT942 states the currency only in its floor limit
		return r.openAccount(value[:min(len(value), 3)], f.line)
	case "60":
		return r.readOpeningBalance(value, f.line)
	case "61":
		r.entry = &f
	case "62":
		r.period.Closing, _, err = parseBalance(value, f.line)
	case "64":
		if available, _, invalid := parseBalance(value, f.line); invalid == nil && r.period.Closing != nil {
			r.period.Closing.Available = &available.Amount
		}
	}
	return err
}

func (r *reader) readOpeningBalance(value string, line int) error {
	opening, code, err := parseBalance(value, line)
	if err := cmp.Or(err, r.endStatement()); err != nil {
		return err
	}
	r.period.Opening = &opening.Amount
	return cmp.Or(r.openAccount(code, line), r.file.CountItems(1))
}

func (r *reader) openAccount(code string, line int) (err error) {
	currency := field.ParseCurrencyCode(code)
	if currency == "" {
		return statement.NewParseError(line, "%q is not a currency code", code)
	}
	id := strings.TrimSpace(strings.TrimSuffix(r.accountID, code)) // some banks append the currency
	r.account, err = r.file.FindOrAddAccount(statement.Account{BankID: strings.TrimPrefix(id, "/"), Currency: currency})
	return err
}

func (r *reader) endStatement() error {
	if r.period.Opening != nil && r.period.Closing == nil {
		return statement.NewParseError(0, "the MT940 file is cut short: a statement has no closing balance; download it again")
	}
	if r.account != nil {
		var closing *statement.Amount
		if r.period.Closing != nil {
			closing = &r.period.Closing.Amount
			r.period.End = r.period.Closing.Date
			r.account.UpdateBalance(*r.period.Closing)
		}
		r.account.AddPeriod(r.period)
		r.segments.EndStatement(r.account, r.period.Opening, closing)
	}
	r.account = nil
	r.period = statement.Period{}
	return nil
}

// endEntry adds r.entry, if any, to the current account.
func (r *reader) endEntry() error {
	entry := r.entry
	narrative := r.narrative
	r.entry = nil
	r.narrative = r.narrative[:0]
	switch {
	case entry == nil:
		return nil
	case r.skipLines[entry.line]:
		return r.file.SkipLine(entry.line)
	case r.account == nil:
		return statement.NewParseError(entry.line, "the transaction is outside any account's statement")
	}
	row, err := parseEntry(*entry, narrative, r.account.Currency)
	if err != nil {
		return statement.MarkSkippable(err)
	}
	r.account.Rows = append(r.account.Rows, row)
	return r.file.CountRow()
}

func parseEntry(entry taggedField, narrative []string, currency money.Currency) (statement.Row, error) {
	value := strings.TrimSpace(entry.lines[0])
	parts := entryPattern.FindStringSubmatch(value)
	if parts == nil {
		return statement.Row{}, statement.NewParseError(entry.line, "%.40q is not a date, a debit or credit mark and an amount", value)
	}
	mark := parts[3]
	row := statement.Row{Line: int32(entry.line), Date: parsePostingDate(parts[1], parts[2]), Type: rowTypes[parts[5]]} // bounded by MaxBytes
	var ok bool
	if row.Amount, ok = parseAmount(parts[4], mark == "D" || mark == "RC"); !ok || row.Date == "" {
		return row, statement.NewParseError(entry.line, "%.40q has an invalid date or amount", value)
	}
	if mark[0] == 'R' {
		row.Type = statement.TypeReversal
	}
	reference, bankID, _ := strings.Cut(parts[6], "//")
	if bankID = statement.CleanText(bankID); !overlap.IsPlaceholderID(bankID) {
		row.BankID = strings.Clone(bankID)
	}
	supplement := strings.Join(entry.lines[1:], " ")
	description, detail := parseNarrative(narrative)
	detail.OriginalAmount, detail.OriginalCurrency = findOriginalAmount(supplement+strings.Join(narrative, ""), currency)
	if len(reference) > maxReferenceBytes && reference[maxReferenceBytes-1] == ' ' && detail.Merchant == "" { // Rabobank pads the reference and appends the name
		detail.Merchant = strings.Clone(statement.CleanText(reference[maxReferenceBytes:]))
		description = statement.JoinText(detail.Merchant, description)
	}
	if account := strings.TrimSpace(supplement); detail.CounterpartyAccount == "" && ibanPattern.MatchString(account) {
		detail.CounterpartyAccount = strings.Clone(account)
	}
	row.Description = strings.Clone(cmp.Or(description, statement.CleanText(supplement), statement.CleanText(reference)))
	row.SetDetail(detail)
	return row, nil
}

func parseBalance(value string, line int) (balance *statement.Balance, currencyCode string, err error) {
	if parts := balancePattern.FindStringSubmatch(value); parts != nil {
		amount, ok := parseAmount(parts[4], parts[1] == "D")
		if date := parsePostingDate(parts[2], ""); ok && date != "" {
			return &statement.Balance{Date: date, Amount: amount}, parts[3], nil
		}
	}
	return nil, "", statement.NewParseError(line, "%.40q is not a balance with its date and currency", value)
}

// parseAmount parses an amount, in which the decimal comma is mandatory even with no digit after it.
func parseAmount(text string, isDebit bool) (statement.Amount, bool) {
	amount, ok := field.ParseDecimal(strings.TrimSuffix(text, ","))
	if isDebit {
		amount = -amount
	}
	return amount, ok
}

// parsePostingDate returns entryDate (MMDD) in the year that is nearest to valueDate (YYMMDD), or valueDate if entryDate
// is empty. It returns "" for an invalid date.
func parsePostingDate(valueDate, entryDate string) money.Date {
	value, _ := strconv.Atoi(valueDate)
	monthAndDay, _ := strconv.Atoi(cmp.Or(entryDate, valueDate[2:]))
	year := 1980 + (value/10_000+20)%100
	month := time.Month(monthAndDay / 100)
	day := monthAndDay % 100
	if distance := int(month) - value/100%100; distance > 6 {
		year--
	} else if distance < -6 {
		year++
	}
	if month == time.February && day <= 30 { // interest is valued on 30 February under the 30/360 convention
		day = min(day, time.Date(year, time.March, 0, 0, 0, 0, 0, time.UTC).Day())
	}
	date := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if date.Month() != month || date.Day() != day {
		return ""
	}
	return money.DateOf(date)
}
