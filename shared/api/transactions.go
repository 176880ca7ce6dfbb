package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Transaction is one movement of money in one account. No field is required, because a list request can
// select any subset of them.
type Transaction struct {
	ID              string      `json:"id,omitempty" privacy:"open"`
	Date            money.Date  `json:"date,omitempty" privacy:"open"`
	Amount          Money       `json:"amount,omitzero" privacy:"transaction.amount"`
	Merchant        string      `json:"merchant,omitempty" privacy:"transaction.merchant"`
	DisplayName     string      `json:"display_name,omitempty" privacy:"transaction.merchant"`
	Description     string      `json:"description,omitempty" privacy:"transaction.description"`
	AccountID       string      `json:"account_id,omitempty" privacy:"open"`
	AccountName     string      `json:"account_name,omitempty" privacy:"open"`
	CategoryID      string      `json:"category_id,omitempty" privacy:"open"`
	CategoryName    string      `json:"category_name,omitempty" privacy:"open"`
	IsPending       bool        `json:"is_pending,omitempty" privacy:"open"`
	IsTransfer      bool        `json:"is_transfer,omitempty" privacy:"open"`
	IsTest          bool        `json:"is_test,omitempty" privacy:"open"`
	Source          string      `json:"source,omitempty" privacy:"open"`
	TransferPairID  string      `json:"transfer_pair_id,omitempty" privacy:"open"`
	RecurringRuleID string      `json:"recurring_rule_id,omitempty" privacy:"open"`
	Splits          []SplitLine `json:"splits,omitempty" privacy:"open"`
	Tags            []string    `json:"tags,omitempty" privacy:"transaction.tags"`
	Memo            string      `json:"memo,omitempty" privacy:"transaction.memo"`
	Location        Location    `json:"location,omitzero" privacy:"transaction.location"`
	CheckNumber     string      `json:"check_number,omitempty" privacy:"open"`
	Version         int         `json:"version,omitempty" privacy:"open"`
}

// SplitLine is the part of a split transaction that belongs to one category.
type SplitLine struct {
	Amount       Money  `json:"amount,omitzero" privacy:"transaction.amount"`
	CategoryID   string `json:"category_id,omitempty" privacy:"open"`
	CategoryName string `json:"category_name,omitempty" privacy:"open"`
	Memo         string `json:"memo,omitempty" privacy:"transaction.memo"`
}

// Location is where a transaction happened.
type Location struct {
	Street     string `json:"street,omitempty" max:"120" privacy:"open"`
	City       string `json:"city,omitempty" max:"120" privacy:"open"`
	State      string `json:"state,omitempty" max:"120" privacy:"open"`
	PostalCode string `json:"postal_code,omitempty" max:"120" privacy:"open"`
	Country    string `json:"country,omitempty" max:"120" privacy:"open"`
}

// ListTransactionsInput filters transactions. A row must match every filter.
type ListTransactionsInput struct {
	Paged
	AccountID     string     `json:"account_id,omitempty"`
	CategoryID    string     `json:"category_id,omitempty" jsonschema:"Includes its children."`
	StartDate     money.Date `json:"start_date,omitempty"`
	EndDate       money.Date `json:"end_date,omitempty"`
	Pending       *bool      `json:"pending,omitempty"`
	Source        string     `json:"source,omitempty" enum:"bank_sync,manual,import,purchase"`
	Uncategorized *bool      `json:"uncategorized,omitempty"`
	Merchant      string     `json:"merchant,omitempty" max:"200" privacy:"transaction.merchant"`
	Tag           string     `json:"tag,omitempty" max:"50" privacy:"transaction.tags"`
	MinAmount     string     `json:"min_amount,omitempty" max:"32" privacy:"transaction.amount" jsonschema:"Signed decimal."`
	MaxAmount     string     `json:"max_amount,omitempty" max:"32" privacy:"transaction.amount" jsonschema:"-100 finds spending of 100 or more."`
	Fields        []string   `json:"fields,omitempty" max:"32" jsonschema:"Return only these, such as date, amount, merchant."`
	IncludeTotals bool       `json:"include_totals,omitempty" jsonschema:"Add the count and sum of all matches."`
}

// Validate checks the date range.
func (in ListTransactionsInput) Validate() *Error { return CheckRange(in.StartDate, in.EndDate) }

// SearchTransactionsInput adds a text query to the filters.
type SearchTransactionsInput struct {
	Query string `json:"q" min:"1" max:"200"`
	ListTransactionsInput
}

// TransactionPage is a page of transactions, newest first.
type TransactionPage struct {
	Page[Transaction]
	Totals *Totals `json:"totals,omitempty" privacy:"open"`
}

// Totals covers the matching rows of all pages. With a category filter, a split contributes only its lines
// in that category.
type Totals struct {
	Count int `json:"count" privacy:"open"`
	// Sum is in the user's currency, or in the rows' own if they all share one.
	Sum         Money   `json:"sum,omitzero" privacy:"transaction.amount"`
	Unconverted []Money `json:"unconverted,omitempty" privacy:"transaction.amount"`
}

// The operations that read transactions.
var (
	ListTransactions = declare[ListTransactionsInput, TransactionPage](Operation{
		Name: "list_transactions", Title: "List transactions", Method: http.MethodGet, Path: "/transactions", Scope: TransactionsRead,
		Description: "Transactions, newest first. Money out is negative. While has_more is true, pass next_cursor as cursor. " +
			"Never add up pages: use include_totals or get_spending_by_category.",
	})
	SearchTransactions = declare[SearchTransactionsInput, TransactionPage](Operation{
		Name: "search_transactions", Title: "Search transactions", Method: http.MethodGet, Path: "/transactions/search", Scope: TransactionsRead,
		RequiredAnyField: []Field{FieldMerchant, FieldDescription, FieldMemo, FieldTags},
		Description: "Transactions with every word of q in their merchant, description, memo or tags, newest first. " +
			"Money out is negative. Filters and paging are those of list_transactions.",
	})
	GetTransaction = declare[ByID, Result[Transaction]](Operation{
		Name: "get_transaction", Title: "Read a transaction", Method: http.MethodGet, Path: "/transactions/{id}", Scope: TransactionsRead,
		Description: "One transaction with its splits, its current version and any recurring_rule_id. Money out is negative.",
	})
)
