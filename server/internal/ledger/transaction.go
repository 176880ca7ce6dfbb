package ledger

import (
	"iter"
	"slices"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Source identifies how a transaction entered the ledger.
type Source string

// The sources.
const (
	FromBankSync Source = "bank_sync"
	FromManual   Source = "manual"
	FromImport   Source = "import"
	FromPurchase Source = "purchase"
)

// Transaction is one movement of money, as visible to a view. To change one, set its fields and pass it to Save in the database
// transaction that read it.
type Transaction struct {
	ID      string
	Account *Account
	Date    money.Date
	// Amount is in minor units of the account's currency, and negative for an outflow. It omits split lines that the view
	// excludes.
	Amount int64
	// Category is nil for a row that is uncategorized or split.
	Category *Category
	Splits   []SplitLine

	Merchant string
	// Description is the bank's text. Memo is written by the user or a connection.
	Description string
	Memo        string
	Tags        []string
	Location    api.Location
	CheckNumber string

	Pending bool
	Source  Source
	// ExternalID is the bank's id for the row, or the purchase's.
	ExternalID string
	Pair       Pair
	Evidence   Evidence
	// Bank contains the bank's values if they differ from the row's, and is otherwise nil.
	Bank *BankValues
	// EditLevel is set by SaveEdited.
	EditLevel EditLevel

	Version  int
	BatchNum int64

	stored record
	// voidedAmounts are the amounts of the row's lines before Void.
	voidedAmounts []int64
	// mergedCategory is the deleted category that the row was stored under, if any.
	mergedCategory *Category
	// hasHiddenLines indicates that the view excludes some of the split lines.
	hasHiddenLines bool
}

// SplitLine is the part of a transaction that counts in one category.
type SplitLine struct {
	Amount   int64
	Category *Category
	Memo     string

	// mergedCategory is the deleted category that the line was stored under, if any.
	mergedCategory *Category
}

// Pair points to the other side of a transfer.
type Pair struct {
	ID        string `json:"id"`
	AccountID string `json:"account_id"`
	// IsCategoryInferred indicates that the pairing gave the row its category, in place of PreviousCategoryID or of none.
	IsCategoryInferred bool   `json:"is_category_inferred,omitempty"`
	PreviousCategoryID string `json:"previous_category_id,omitempty"`
	// IsAutomatic indicates that an import made the pair, and so that a later one may revise it.
	IsAutomatic bool `json:"is_automatic,omitempty"`
	// IsCounted indicates a wallet's payment, which remains spending. Its other side is the bank's row that funded it.
	IsCounted bool `json:"is_counted,omitempty"`
}

// BankValues are the fields that a bank supplies and the user may edit.
type BankValues struct {
	Date        money.Date `json:"date"`
	Amount      int64      `json:"amount"`
	Merchant    string     `json:"merchant"`
	Description string     `json:"description"`
}

// IsSplit reports whether t has split lines.
func (t *Transaction) IsSplit() bool { return len(t.Splits) > 0 }

// IsUncategorized reports whether the row still needs a category.
func (t *Transaction) IsUncategorized() bool { return t.Category == nil && !t.IsSplit() }

// IsTransfer reports whether the row moves money between the user's own accounts.
func (t *Transaction) IsTransfer() bool { return t.Category.IsTransfer() }

// IsTest reports whether no real money moved. Every purchase runs in test mode.
func (t *Transaction) IsTest() bool { return t.Source == FromPurchase }

// IsFromBank reports whether t came from a statement or a bank feed.
func (t *Transaction) IsFromBank() bool { return t.Source == FromImport || t.Source == FromBankSync }

// Lines returns t's split lines or, if it is not split, one line with its amount and category.
func (t *Transaction) Lines() iter.Seq[SplitLine] {
	if t.IsSplit() {
		return slices.Values(t.Splits)
	}
	return func(yield func(SplitLine) bool) { yield(t.toLine()) }
}

// toLine returns the amount and category of t as a whole.
func (t *Transaction) toLine() SplitLine {
	return SplitLine{Amount: t.Amount, Category: t.Category, mergedCategory: t.mergedCategory}
}

// ComputeIncomeAndExpense returns what s, a line in account, adds to income and to expenses. All totals use this rule. A refund is
// a negative expense.
func (s SplitLine) ComputeIncomeAndExpense(account *Account) (income, expenses int64) {
	kind := Expense
	switch {
	case s.Category != nil:
		kind = s.Category.Type
	case s.Amount > 0 && account.Type != Credit:
		kind = Income
	}
	switch kind {
	case Income:
		return s.Amount, 0
	case Expense:
		return 0, -s.Amount
	default:
		return 0, 0
	}
}

func (t *Transaction) getCurrentValues() BankValues {
	return BankValues{Date: t.Date, Amount: t.Amount, Merchant: t.Merchant, Description: t.Description}
}

// GetBankValues returns the values that the bank stated for t, regardless of later edits.
func (t *Transaction) GetBankValues() BankValues {
	if t.Bank != nil {
		return *t.Bank
	}
	return t.getCurrentValues()
}

// ApplyBankValues updates t with latest, as when a pending row posts. Edited fields are unchanged, and the last split line absorbs
// any difference in the amount.
func (t *Transaction) ApplyBankValues(latest BankValues) {
	t.Unvoid()
	latest.Merchant, latest.Description = cleanText(latest.Merchant), cleanText(latest.Description)
	previous := t.GetBankValues()
	amount := t.Amount
	updateIfUnedited(&t.Date, previous.Date, latest.Date)
	updateIfUnedited(&t.Amount, previous.Amount, latest.Amount)
	updateIfUnedited(&t.Merchant, previous.Merchant, latest.Merchant)
	updateIfUnedited(&t.Description, previous.Description, latest.Description)
	if t.IsSplit() {
		t.Splits[len(t.Splits)-1].Amount += t.Amount - amount
	}
	t.Bank = &latest
}

func updateIfUnedited[T comparable](field *T, previous, latest T) {
	if *field == previous {
		*field = latest
	}
}

// PairWith links t and other as the two sides of a transfer in category. The caller saves both.
func (t *Transaction) PairWith(other *Transaction, category *Category) {
	t.Category, other.Category = category, category
	t.Pair = Pair{ID: other.ID, AccountID: other.Account.ID}
	other.Pair = Pair{ID: t.ID, AccountID: t.Account.ID}
}
