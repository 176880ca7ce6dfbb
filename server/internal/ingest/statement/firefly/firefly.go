// Package firefly parses the transactions export of Firefly III. Each record moves an amount from a source account to a
// destination account, either or both of which belong to the user. The sign of the amount differs between versions.
package firefly

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
	"github.com/finfence/finfence/shared/money"
)

var requiredColumns = []string{"type", "amount", "currency code", "date", "source name", "source type", "destination name", "destination type"}

// ownAccountTypes contains the account types that belong to the user. An asset account's type is inferred from its name.
var ownAccountTypes = map[string]statement.AccountType{
	"asset account": "", "default account": "", "loan": statement.Loan, "debt": statement.Loan, "mortgage": statement.Loan,
}

// Matches reports whether header is that of a Firefly III export.
func Matches(header table.Record) bool {
	names := foldCells(header)
	return !slices.ContainsFunc(requiredColumns, func(name string) bool { return !slices.Contains(names, name) })
}

func foldCells(record table.Record) []string {
	names := make([]string, len(record.Cells))
	for i, cell := range record.Cells {
		names[i] = keyword.Fold(cell)
	}
	return names
}

type reader struct {
	file      *statement.File
	source    table.Source
	header    []string // folded
	order     statement.DateOrder
	record    table.Record
	dateCache field.DateCache
}

// Parse parses the records of source below header.
func Parse(source table.Source, header table.Record, options statement.ParseOptions) (file *statement.File, err error) {
	r := reader{file: &statement.File{Format: source.Format, FromApp: true, Layout: "firefly"}, source: source, header: foldCells(header), dateCache: field.DateCache{}}
	body := source.Filter(func(line int) bool { return line > header.Line })
	var orders field.OrderEvidence // a spreadsheet may have rewritten the dates
	for r.record = range body.Records {
		if date, ok := field.ParseCellDate(r.getCell("date"), source.Epoch); ok {
			orders.Observe(date, r.getCell("date"), r.record.Line, true)
		}
	}
	if r.order, err = orders.Resolve(options.DateOrder); err != nil {
		return nil, err
	}
	for r.record = range body.Records {
		if slices.Equal(r.record.Cells, header.Cells) {
			continue
		}
		if err := r.readRecord(); err != nil {
			return nil, statement.MarkSkippable(err)
		}
	}
	for _, account := range r.file.Accounts {
		setBalance(account)
	}
	return r.file, nil
}

// getCell returns a copy of the cell of the current record in the column called name.
func (r *reader) getCell(name string) string {
	return strings.Clone(statement.CleanText(r.record.GetCell(slices.Index(r.header, name))))
}

// leg is one side of a record.
type leg struct {
	prefix   string // of its column names
	amount   statement.Amount
	currency money.Currency
}

func (r *reader) isOwn(side leg) bool {
	_, own := ownAccountTypes[strings.ToLower(r.getCell(side.prefix+"type"))]
	return own
}

func (r *reader) readRecord() error {
	line := r.record.Line
	if r.getCell("date")+r.getCell("source type")+r.getCell("destination type") == "" {
		return r.file.SkipLine(line)
	}
	parsed, isDate := field.ParseCellDate(r.getCell("date"), r.source.Epoch)
	date, isValid := r.dateCache.Resolve(parsed, r.order)
	if !isDate || !isValid {
		return field.NewDateError(r.getCell("date"), r.order, line)
	}
	amount, isAmount := field.ParseDecimal(r.getCell("amount"))
	currency := field.ParseCurrencyCell(r.getCell("currency code"))
	if !isAmount || currency == "" {
		return statement.NewParseError(line, "%.40q %.10q is not an amount and a currency code", r.getCell("amount"), r.getCell("currency code"))
	}
	from := leg{"source ", -amount.Abs(), currency}
	to := leg{"destination ", amount.Abs(), currency}
	var foreign leg
	if amount, ok := field.ParseDecimal(r.getCell("foreign amount")); ok && amount != 0 {
		if code := field.ParseCurrencyCell(r.getCell("foreign currency code")); code != "" && code != currency {
			foreign = leg{to.prefix, amount.Abs(), code}
		}
	}
	switch {
	case r.isOwn(from) && r.isOwn(to):
		to = cmp.Or(foreign, to)
		return cmp.Or(r.addRow(date, from, to, to), r.addRow(date, to, from, from))
	case r.isOwn(from):
		return r.addRow(date, from, to, foreign)
	case r.isOwn(to):
		return r.addRow(date, to, from, foreign)
	}
	return statement.NewParseError(line, "neither the source nor the destination is an asset account or a liability")
}

// addRow adds the current record to the account of own. original is the same amount in another currency, if any.
func (r *reader) addRow(date money.Date, own, other, original leg) error {
	name := r.getCell(own.prefix + "name")
	account, err := r.file.FindOrAddAccount(statement.Account{
		Name: name, BankID: r.getCell(own.prefix + "iban"), Currency: own.currency,
		Type: cmp.Or(ownAccountTypes[strings.ToLower(r.getCell(own.prefix+"type"))], table.InferAccountType(name)),
	})
	if err != nil {
		return err
	}
	kind := strings.ToLower(r.getCell("type"))
	if kind == "opening balance" {
		account.AddPeriod(statement.Period{Start: date, Opening: &own.amount})
		return r.file.SkipLine(r.record.Line)
	}
	row := statement.Row{
		Line: int32(r.record.Line), Date: date, Amount: own.amount, // bounded by MaxBytes
		Description: r.getCell("description"), BankID: r.getCell("journal id"),
	}
	detail := statement.Detail{
		Merchant: r.getCell(other.prefix + "name"), CounterpartyAccount: r.getCell(other.prefix + "iban"),
		Category: field.ParseCategory("", r.getCell("category")), Notes: r.getCell("notes"), Tags: field.ParseTags(r.getCell("tags")),
	}
	if original.currency != "" && original.currency != own.currency {
		detail.OriginalAmount = original.amount.Abs()
		detail.OriginalCurrency = original.currency
	}
	isLoanPayment := kind == "withdrawal" && own.amount < 0 // it is spending in the account that paid it
	if r.isOwn(other) && !isLoanPayment {
		row.Type = statement.TypeInternalTransfer
	}
	if row.Type.IsInternal() || kind == "reconciliation" || kind == "liability credit" {
		detail.Category = statement.Category{Transfer: true}
	}
	row.SetDetail(detail)
	account.Rows = append(account.Rows, row)
	return cmp.Or(r.file.CountRow(), r.file.CountItems(len(detail.Tags)))
}

// setBalance sets the balance of an account whose opening balance is in the export, which then has all of its rows.
func setBalance(account *statement.Account) {
	if len(account.Periods) != 1 {
		return
	}
	balance := statement.Balance{Date: account.Periods[0].Start, Amount: *account.Periods[0].Opening}
	for _, row := range account.Rows {
		balance.Date = max(balance.Date, row.Date)
		balance.Amount += row.Amount
	}
	account.UpdateBalance(balance)
}
