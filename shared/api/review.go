package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// ReviewItem is a question about the ledger that the evidence leaves open. An item that needs a hidden field is absent, so no
// field of a listed item is redacted.
type ReviewItem struct {
	ID     string     `json:"id" privacy:"open"`
	Kind   string     `json:"kind" privacy:"open"`
	Date   money.Date `json:"date,omitempty" privacy:"open"`
	Amount Money      `json:"amount,omitzero" privacy:"transaction.amount"`
	Reason string     `json:"reason" privacy:"open"`
	// Merchant is set on an item about one merchant.
	Merchant   string   `json:"merchant,omitempty" privacy:"transaction.merchant"`
	AccountIDs []string `json:"account_ids,omitempty" privacy:"open"`
	// TransactionIDs lists the first rows involved, and TransactionCount counts all of them.
	TransactionIDs   []string `json:"transaction_ids,omitempty" privacy:"open"`
	TransactionCount int      `json:"transaction_count,omitempty" privacy:"open"`
	CategoryID       string   `json:"category_id,omitempty" privacy:"open"`
	Resolutions      []string `json:"resolutions" privacy:"open"`
}

// ListReviewItemsInput selects review items.
type ListReviewItemsInput struct {
	Paged
	Kind string `json:"kind,omitempty" enum:"balance_mismatch,possible_duplicate,possible_transfer,stale_pending,sync_error,stale_account,category_suggestion,uncategorized"`
}

// ResolveReviewItemInput answers a review item.
type ResolveReviewItemInput struct {
	ByID
	Keyed
	Resolution string `json:"resolution" max:"100" jsonschema:"One of the item's resolutions. For an uncategorized item, also a category id."`
}

// ResolvedReviewItem confirms a resolution.
type ResolvedReviewItem struct {
	ID         string `json:"id" privacy:"open"`
	Resolution string `json:"resolution" privacy:"open"`
}

// The review operations.
var (
	ListReviewItems = declare[ListReviewItemsInput, Page[ReviewItem]](Operation{
		Name: "list_review_items", Title: "List what needs review", Method: http.MethodGet, Path: "/review-items", Scope: TransactionsRead,
		Description: "Open questions that can make a total wrong, most important first. Mention them when you report a total.",
	})
	ResolveReviewItem = declare[ResolveReviewItemInput, Result[ResolvedReviewItem]](Operation{
		Name: "resolve_review_item", Title: "Answer a review item", Method: http.MethodPost, Path: "/review-items/{id}/resolve",
		Scope: BulkWrite, Kind: Atomic,
		Description: "Answer an item from list_review_items with one of its resolutions. Ask the user unless the rows leave no doubt. " +
			"dismiss closes it and changes nothing.",
	})
)
