// Package review lists the questions about a ledger that the evidence leaves open, and applies their answers.
//
// Each kind of item is a Source. A source either computes its items from the caller's view on every read, or stores them with
// Add when an import finds them. In both cases the resolution is stored, so that an answered item is not asked again.
package review

import (
	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Kind is the public name of a kind of item.
type Kind string

// The kinds of item.
const (
	BalanceMismatch    Kind = "balance_mismatch"
	PossibleDuplicate  Kind = "possible_duplicate"
	PossibleTransfer   Kind = "possible_transfer"
	StalePending       Kind = "stale_pending"
	SyncError          Kind = "sync_error"
	StaleAccount       Kind = "stale_account"
	CategorySuggestion Kind = "category_suggestion"
	Uncategorized      Kind = "uncategorized"
)

// kindsByImportance lists first the kinds that make a total wrong, and last those that only affect its breakdown.
var kindsByImportance = []Kind{
	BalanceMismatch, PossibleDuplicate, PossibleTransfer, StalePending, SyncError, StaleAccount, CategorySuggestion, Uncategorized,
}

// Resolution is one answer to an item.
type Resolution struct {
	// Name is the value that the API accepts.
	Name string
	// Label is the text of the dashboard's button.
	Label string
}

// Dismiss closes any item without changing the ledger.
var Dismiss = Resolution{Name: "dismiss", Label: "Dismiss"}

// Item is one question. The fields with JSON names are stored by Add.
type Item struct {
	// Key identifies the question among those of its kind. An item whose Key has been resolved is not listed again.
	Key string `json:"-"`
	// ID and Kind are set by this package.
	ID   string `json:"-"`
	Kind Kind   `json:"-"`

	Date money.Date `json:"date,omitempty"`
	// Amount is the amount in question, in minor units of Currency. Currency is empty if the item has no amount.
	Amount   int64          `json:"amount,omitempty"`
	Currency money.Currency `json:"currency,omitempty"`
	// Reason is one sentence for the user. A stored Reason must not quote a row's text, which may later be deleted.
	Reason         string   `json:"reason"`
	Merchant       string   `json:"-"`
	AccountIDs     []string `json:"account_ids,omitempty"`
	TransactionIDs []string `json:"transaction_ids,omitempty"`
	// CategoryID is the category that a resolution would assign.
	CategoryID string `json:"category_id,omitempty"`
}

// Source defines one kind of item.
type Source struct {
	Kind Kind
	// Resolutions lists the answers other than Dismiss.
	Resolutions []Resolution
	// AcceptsCategory makes a category id a valid resolution. Such a resolution is not stored, so the item can recur.
	AcceptsCategory bool
	// Scope, unless empty, is required in addition to transactions:read.
	Scope api.Scope
	// RequiredFields lists the fields that the existence or the text of an item depends on. If one is hidden, no item is listed.
	RequiredFields []api.Field
	// IsVisible, unless nil, further restricts the views that see this kind. It must depend only on the view's privacy settings.
	IsVisible func(v *ledger.View) bool

	// Compute returns the items of a computed kind, from the rows that v can see. It is nil for a stored kind.
	Compute func(v *ledger.View) ([]Item, error)
	// IsOpen, unless nil, reports whether a stored item still applies. rows contains the item's transactions, in order. A stored
	// item is never listed if one of its transactions or accounts is gone.
	IsOpen func(item Item, rows []*ledger.Transaction) bool
	// Resolve applies resolution, which is not Dismiss, to item. rows contains the item's transactions, in order.
	Resolve func(v *ledger.View, item Item, rows []*ledger.Transaction, resolution string) error
}

// deriveID returns the public id of the item of kind with key.
func deriveID(userID string, kind Kind, key string) string {
	return uuid.NewSHA1(uuid.NameSpaceOID, []byte(userID+" "+string(kind)+" "+key)).String()
}
