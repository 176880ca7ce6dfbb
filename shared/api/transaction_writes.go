package api

import (
	"net/http"
	"reflect"

	"github.com/finfence/finfence/shared/money"
)

// Annotations are the parts of a transaction that describe it without changing any amount.
type Annotations struct {
	CategoryID    *string   `json:"category_id,omitempty" jsonschema:"From list_categories. Empty text makes the row uncategorized."`
	Tags          *[]string `json:"tags,omitempty" max:"20" privacy:"transaction.tags" jsonschema:"Replaces all tags."`
	Memo          *string   `json:"memo,omitempty" max:"1000" privacy:"transaction.memo" jsonschema:"Empty text clears it."`
	Location      *Location `json:"location,omitempty" privacy:"transaction.location"`
	ClearLocation bool      `json:"clear_location,omitempty" privacy:"transaction.location"`
}

func (in Annotations) validate() *Error {
	if in.ClearLocation && in.Location != nil {
		return Invalid("clear_location", "Give location or clear_location, not both.")
	}
	return nil
}

func newEmptyUpdateError() *Error {
	return Errorf(CodeValidation, "The call changes nothing. Give at least one field to change.")
}

// AnnotateTransactionInput contains the annotations to set.
type AnnotateTransactionInput struct {
	ByID
	Keyed
	Annotations
}

// Validate rejects conflicting arguments and an empty update.
func (in AnnotateTransactionInput) Validate() *Error {
	if in.Annotations == (Annotations{}) {
		return newEmptyUpdateError()
	}
	return in.validate()
}

// CategorizeTransactionsInput assigns categories in bulk.
type CategorizeTransactionsInput struct {
	Keyed
	Items []CategorizeItem `json:"items" min:"1" max:"100"`
}

// CategorizeItem assigns one category.
type CategorizeItem struct {
	TransactionID   string `json:"transaction_id" max:"64"`
	CategoryID      string `json:"category_id" max:"64"`
	ExpectedVersion int    `json:"expected_version,omitempty" min:"1"`
}

// Categorized reports a bulk assignment, row by row.
type Categorized struct {
	AppliedCount int                `json:"applied_count" privacy:"open"`
	Results      []CategorizeResult `json:"results" privacy:"open"`
}

// CategorizeResult is the outcome of one item.
type CategorizeResult struct {
	TransactionID string `json:"transaction_id" privacy:"open"`
	Status        string `json:"status" privacy:"open" enum:"applied,not_found,invalid_category,version_conflict,split"`
	Version       int    `json:"version,omitempty" privacy:"open"`
}

// CreateTransactionInput describes a manually entered transaction.
type CreateTransactionInput struct {
	Keyed
	AccountID    string     `json:"account_id"`
	Amount       string     `json:"amount" privacy:"transaction.amount" jsonschema:"Decimal. Money out is negative."`
	Date         money.Date `json:"date"`
	CurrencyCode string     `json:"currency_code,omitempty" jsonschema:"Must be the account's currency."`
	Merchant     string     `json:"merchant,omitempty" max:"200" privacy:"transaction.merchant"`
	Description  string     `json:"description,omitempty" max:"1000" privacy:"transaction.description"`
	CategoryID   string     `json:"category_id,omitempty"`
	Tags         []string   `json:"tags,omitempty" max:"20" privacy:"transaction.tags"`
	Memo         string     `json:"memo,omitempty" max:"1000" privacy:"transaction.memo"`
	Location     Location   `json:"location,omitzero" privacy:"transaction.location"`
}

// UpdateTransactionInput contains the transaction fields to change.
type UpdateTransactionInput struct {
	ByID
	Keyed
	ExpectedVersion int        `json:"expected_version" min:"1" jsonschema:"The version that you last read."`
	Amount          *string    `json:"amount,omitempty" privacy:"transaction.amount" jsonschema:"Decimal. Money out is negative."`
	Date            money.Date `json:"date,omitempty"`
	Merchant        *string    `json:"merchant,omitempty" max:"200" privacy:"transaction.merchant"`
	Description     *string    `json:"description,omitempty" max:"1000" privacy:"transaction.description"`
	Annotations
	RevertToProvider []string `json:"revert_to_provider,omitempty" max:"4" enum:"amount,date,merchant,description" jsonschema:"Fields to put back to the bank's values."`
}

// Validate rejects conflicting arguments and an empty update.
func (in UpdateTransactionInput) Validate() *Error {
	if len(in.RevertToProvider) == 0 {
		in.RevertToProvider = nil
	}
	if reflect.DeepEqual(in, UpdateTransactionInput{ByID: in.ByID, Keyed: in.Keyed, ExpectedVersion: in.ExpectedVersion}) {
		return newEmptyUpdateError()
	}
	set := map[string]bool{"amount": in.Amount != nil, "date": in.Date != "", "merchant": in.Merchant != nil, "description": in.Description != nil}
	for _, name := range in.RevertToProvider {
		if set[name] {
			return Invalid("revert_to_provider", "%s is both set and reverted. Choose one.", name)
		}
	}
	return in.validate()
}

// DeleteInput identifies the entity to delete.
type DeleteInput struct {
	ByID
	Keyed
}

// Deleted confirms a deletion.
type Deleted struct {
	ID      string `json:"id" privacy:"open"`
	Deleted bool   `json:"deleted" privacy:"open"`
}

// SplitTransactionInput divides a transaction between categories.
type SplitTransactionInput struct {
	ByID
	Keyed
	ExpectedVersion int              `json:"expected_version" min:"1" jsonschema:"The version that you last read."`
	Slices          []SplitLineInput `json:"slices" min:"2" max:"50"`
}

// SplitLineInput is one line of a split.
type SplitLineInput struct {
	Amount     string `json:"amount" jsonschema:"Decimal, signed as the transaction is."`
	CategoryID string `json:"category_id"`
	Memo       string `json:"memo,omitempty" max:"200" privacy:"transaction.memo"`
}

// The operations that change transactions.
var (
	AnnotateTransaction = declare[AnnotateTransactionInput, Result[Transaction]](Operation{
		Name: "annotate_transaction", Title: "Annotate a transaction", Method: http.MethodPost, Path: "/transactions/{id}/annotate",
		Scope: AnnotateWrite, Kind: Atomic,
		Description: "Set one transaction's category, tags, memo or location. Fields left out stay as they are. " +
			"For many rows use categorize_transactions.",
	})
	CategorizeTransactions = declare[CategorizeTransactionsInput, Result[Categorized]](Operation{
		Name: "categorize_transactions", Title: "Categorize transactions", Method: http.MethodPost, Path: "/transactions/categorize",
		Scope: AnnotateWrite, Kind: Atomic,
		Description: "Set the category of up to 100 transactions. Each row succeeds or fails alone: read its status. " +
			"Find rows with list_transactions uncategorized=true, and ids with list_categories.",
	})
	CreateTransaction = declare[CreateTransactionInput, Result[Transaction]](Operation{
		Name: "create_transaction", Title: "Add a transaction", Method: http.MethodPost, Path: "/transactions",
		Scope: TransactionsWrite, Kind: Atomic, RequiredFields: []Field{FieldAmount},
		Description: "Record a transaction that no statement or bank feed will bring, such as a cash payment. " +
			"Money out is negative. To correct an existing row use update_transaction.",
	})
	UpdateTransaction = declare[UpdateTransactionInput, Result[Transaction]](Operation{
		Name: "update_transaction", Title: "Change a transaction", Method: http.MethodPatch, Path: "/transactions/{id}",
		Scope: TransactionsWrite, Kind: Atomic,
		Description: "Change a transaction, given its current version. A row from the bank keeps the bank's values, " +
			"which revert_to_provider restores. Money out is negative.",
	})
	DeleteTransaction = declare[DeleteInput, Result[Deleted]](Operation{
		Name: "delete_transaction", Title: "Delete a transaction", Method: http.MethodDelete, Path: "/transactions/{id}",
		Scope: TransactionsWrite, Kind: Atomic, Destructive: true,
		Description: "Delete a manual or imported transaction. Rows from a bank feed or a purchase cannot be deleted.",
	})
	SplitTransaction = declare[SplitTransactionInput, Result[Transaction]](Operation{
		Name: "split_transaction", Title: "Split a transaction", Method: http.MethodPost, Path: "/transactions/{id}/split",
		Scope: SplitsWrite, Kind: Atomic, RequiredFields: []Field{FieldAmount},
		Description: "Divide a transaction that is not yet split between categories. The slices must add up to its amount, " +
			"so slices of spending are negative.",
	})
)
