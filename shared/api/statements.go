package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// MaxStatementBytes bounds a file sent through the API.
const MaxStatementBytes = 16 << 20

// ImportStatementInput is a bank file, with answers to what it may leave open.
type ImportStatementInput struct {
	Content       string `json:"content,omitempty" audit:"-" jsonschema:"The file's text, unchanged."`
	ContentBase64 string `json:"content_base64,omitempty" audit:"-" jsonschema:"The file's bytes, instead of content."`
	FileName      string `json:"file_name,omitempty" max:"200" audit:"-"`
	Account       string `json:"account,omitempty" max:"100" jsonschema:"An account's name or id. A new name creates one."`
	Type          string `json:"type,omitempty" enum:"checking,savings,cash,credit,loan,investment,other" jsonschema:"Of a new account."`
	Currency      string `json:"currency,omitempty" jsonschema:"Of a new account, if the file names none."`
	Balance       string `json:"balance,omitempty" privacy:"account.balance" jsonschema:"The account's balance. A debt is negative."`
	// AsOf dates Balance.
	AsOf           money.Date `json:"as_of,omitempty" jsonschema:"The balance's date. Default: today."`
	OpeningBalance string     `json:"opening_balance,omitempty" privacy:"account.balance" jsonschema:"With closing_balance: reject the file unless its posted rows lead from one to the other."`
	ClosingBalance string     `json:"closing_balance,omitempty" privacy:"account.balance"`
	DateOrder      string     `json:"date_order,omitempty" enum:"dmy,mdy,ymd"`
	Sign           string     `json:"sign,omitempty" enum:"keep,invert" jsonschema:"invert if the file writes spending as positive."`
	DecimalMark    string     `json:"decimal_mark,omitempty" enum:"point,comma"`
	SkipLines      string     `json:"skip_lines,omitempty" max:"2000" jsonschema:"Line numbers to leave out, as 4,17."`
	DryRun         bool       `json:"dry_run,omitempty" jsonschema:"Report what would happen, and change nothing."`
	Keyed
}

// ImportCounts says what became of a file's rows.
type ImportCounts struct {
	Added      int `json:"added" privacy:"open"`
	Duplicates int `json:"duplicates" privacy:"open"`
	// Updated counts pending rows that the file posted or changed.
	Updated int `json:"updated" privacy:"open"`
	// PreviouslyDeleted counts rows that were skipped because they had been deleted from the ledger.
	PreviouslyDeleted int `json:"previously_deleted,omitempty" privacy:"open"`
}

// Import is the outcome of importing one file.
type Import struct {
	ID     string `json:"id,omitempty" privacy:"open"`
	Format string `json:"format" privacy:"open"`
	DryRun bool   `json:"dry_run,omitempty" privacy:"open"`
	Undone bool   `json:"undone,omitempty" privacy:"open"`
	ImportCounts
	FirstDate money.Date        `json:"first_date,omitempty" privacy:"open"`
	LastDate  money.Date        `json:"last_date,omitempty" privacy:"open"`
	Accounts  []ImportedAccount `json:"accounts" privacy:"open"`
	// Skipped counts balance, total and declined lines. SkippedLines lists the first few.
	Skipped      int   `json:"skipped,omitempty" privacy:"open"`
	SkippedLines []int `json:"skipped_lines,omitempty" privacy:"open"`
	// PossibleDuplicates counts added rows that the account may already contain. They are in possible_duplicate review items.
	// PossibleDuplicateLines lists the first few.
	PossibleDuplicates     int   `json:"possible_duplicates,omitempty" privacy:"open"`
	PossibleDuplicateLines []int `json:"possible_duplicate_lines,omitempty" privacy:"open"`
	// PossibleExcludedPostings counts added rows that were not categorized as usual, because each may be the posting
	// of a pending row in an excluded category.
	PossibleExcludedPostings int `json:"possible_excluded_postings,omitempty" privacy:"open"`
}

// ImportedAccount is one account's share of an Import.
type ImportedAccount struct {
	AccountID string `json:"account_id,omitempty" privacy:"open"`
	Name      string `json:"name" privacy:"open"`
	Type      string `json:"type" privacy:"open"`
	IsNew     bool   `json:"is_new,omitempty" privacy:"open"`
	ImportCounts
	// Net sums the file's rows, new or not.
	Net Money `json:"net,omitzero" privacy:"transaction.amount"`
}

// ImportStatement imports a bank file.
var ImportStatement = declare[ImportStatementInput, Result[Import]](Operation{
	Name: "import_statement", Title: "Import a statement", Method: http.MethodPost, Path: "/statements",
	Scope: StatementsWrite, Kind: Staged, RequiredFields: TransactionFields, RequiresUnfilteredLedger: true,
	MaxBody: MaxStatementBytes*4/3 + MaxBodyBytes, // room for Base64
	Description: "Import a bank file of up to 16 MiB: CSV, xlsx, xls, HTML, OFX, QFX, QIF, CAMT.053, MT940 or a zip of them. " +
		"A table may be a broker's positions or a Firefly III export. Rows already there are not added again. " +
		"If the file leaves something open, the error names the argument and its choices: ask the user, and never guess.",
})
