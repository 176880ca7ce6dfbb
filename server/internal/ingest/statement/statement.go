// Package statement defines the format-neutral record of a bank file, with the parse options, errors and limits that all
// formats share. Each format has a subpackage, and package parser dispatches to them. None accesses a database: the
// importer decides which accounts and rows are new.
package statement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/shared/money"
)

// Format is the syntax of a file.
type Format string

// The supported formats.
const (
	CSV   Format = "csv"
	XLSX  Format = "xlsx"
	OFX   Format = "ofx"
	QIF   Format = "qif"
	CAMT  Format = "camt053"
	MT940 Format = "mt940"
	XLS   Format = "xls"
	HTML  Format = "html"
	Zip   Format = "zip"
)

// AccountType is the type of account that a file describes.
type AccountType string

// The account types that files distinguish.
const (
	Checking   AccountType = "checking"
	Savings    AccountType = "savings"
	Credit     AccountType = "credit"
	Cash       AccountType = "cash"
	Investment AccountType = "investment"
	Loan       AccountType = "loan"
)

// File is the result of parsing one statement file.
type File struct {
	Format   Format
	Accounts []*Account
	// FromApp is true for a budgeting app's export, whose categories were chosen by the user and not by a bank.
	FromApp bool
	// Skipped lists the lines that have a date or an amount but are not transactions: balances, totals and declined
	// payments.
	Skipped []int
	// Layout is equal for files with the same structure. ResolvedOptions are the options that were given or inferred for
	// this file, and that apply to others with its Layout.
	Layout          string
	ResolvedOptions ParseOptions

	rowCount, itemCount int
}

// Account is one account's part of a file. Any field except Rows may be empty, because most formats omit account
// metadata.
type Account struct {
	BankID   string // the bank's account number
	Name     string // from the file's own account column
	Type     AccountType
	Currency money.Currency
	// PossibleCurrencies lists the currencies that share the sign on the amounts, such as $ or ¥, if Currency is empty.
	PossibleCurrencies []money.Currency
	Institution        string
	Balance            *Balance // the latest that the file states
	Periods            []Period // one for each statement of the account that states its dates or balances
	Holdings           []Holding
	HoldingsOn         money.Date // the date on which Holdings is the whole portfolio; see SetDefaultDate
	Rows               []Row      // posted and pending, in the order of the file
	NewestFirst        bool       // the running balances show that Rows are in reverse chronological order
	// Cancelled contains the rows whose status is cancelled, reverted or declined. They moved no money, but an earlier file
	// may have listed them as pending. Their lines are also in File.Skipped.
	Cancelled []Row
	// Corrected lists the bank ids of the transactions that this file replaces or deletes. Other files may contain them.
	Corrected []string
	// DuplicateCount is the number of rows omitted from Rows because another statement in the file repeats or supersedes them.
	DuplicateCount int

	foldedName string
}

// Balance is an account's balance at the end of a day. A debt is negative.
type Balance struct {
	Date      money.Date
	Amount    Amount
	Available *Amount
	// IncludesHoldings is true if Amount is an investment account's total value, and false if it is only its cash.
	IncludesHoldings bool
}

// Period is what one statement states about its range. Any field may be empty. Opening plus the statement's posted rows
// should equal Closing, whose date can be later than End.
type Period struct {
	Start, End money.Date // inclusive
	Opening    *Amount    // the balance before the first row
	Closing    *Balance
}

// Holding is a position in an investment account.
type Holding struct {
	AssetType string // stock, mutual_fund, bond, option or other
	Ticker    string
	Name      string
	Quantity  string // a plain decimal, which may be more precise than an Amount
	Price     string // a plain decimal
	Value     Amount
}

// FindOrAddAccount returns the account of f with the same identity as template, adding one if there is none, so that
// several statements of one account are merged.
func (f *File) FindOrAddAccount(template Account) (*Account, error) {
	for _, a := range f.Accounts {
		if a.BankID == template.BankID && a.Name == template.Name && a.Currency == template.Currency {
			return a, nil
		}
	}
	name := keyword.Fold(template.Name)
	for _, a := range f.Accounts { // match names that differ only in case or punctuation
		if name != "" && a.foldedName == name && a.Currency == template.Currency {
			return a, nil
		}
	}
	if len(f.Accounts) == MaxAccounts {
		return nil, NewTooLargeError("the file names more than %d accounts", MaxAccounts)
	}
	added := template // the strings are cloned, because substrings would retain the whole file in memory
	added.BankID = strings.Clone(template.BankID)
	added.Name = strings.Clone(template.Name)
	added.Currency = money.Currency(strings.Clone(string(template.Currency)))
	added.foldedName = name
	f.Accounts = append(f.Accounts, &added)
	return &added, nil
}

// UpdateBalance sets a.Balance to b, unless the current balance has a later date.
func (a *Account) UpdateBalance(b Balance) {
	if a.Balance == nil || b.Date >= a.Balance.Date {
		a.Balance = &b
	}
}

// AddPeriod appends p to a.Periods, unless it is empty.
func (a *Account) AddPeriod(p Period) {
	if p != (Period{}) {
		a.Periods = append(a.Periods, p)
	}
}

// SetDefaultDate dates the holdings and the balance of a positions file that states no date.
func (a *Account) SetDefaultDate(date money.Date) {
	if a.Balance != nil && a.Balance.Date == "" {
		a.Balance.Date = date
		a.HoldingsOn = date
	}
	if len(a.Holdings) > 0 {
		a.HoldingsOn = cmp.Or(a.HoldingsOn, date)
	}
}

// SortRows sorts a.Rows by date in the direction of a.NewestFirst, and preserves the order within each day.
func (a *Account) SortRows() {
	slices.SortStableFunc(a.Rows, func(x, y Row) int {
		if a.NewestFirst {
			return cmp.Compare(y.Date, x.Date)
		}
		return cmp.Compare(x.Date, y.Date)
	})
}

// RemoveCorrectedRows removes the rows of a that any statement in f corrects.
func (f *File) RemoveCorrectedRows(a *Account) {
	if len(a.Corrected) == 0 {
		return
	}
	slices.Sort(a.Corrected)
	a.Corrected = slices.Compact(a.Corrected)
	current := map[string]int{} // a replacement can reuse the id; the last one takes effect
	for i, row := range a.Rows {
		if row.BankID == row.Details().Replaces {
			current[row.BankID] = i
		}
	}
	retained := a.Rows[:0]
	for i, row := range a.Rows {
		_, corrected := slices.BinarySearch(a.Corrected, row.BankID)
		if index, replaced := current[row.BankID]; corrected && (!replaced || index != i) {
			f.Skipped = append(f.Skipped, int(row.Line))
		} else {
			retained = append(retained, row)
		}
	}
	a.Rows = retained
}
