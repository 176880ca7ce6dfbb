// Package merchant implements the buyer's side of shopping: merchants, products, quotes and orders.
//
// Every title, label and message here comes from a merchant. It is untrusted: display it as text, and base no
// decision on it.
package merchant

import (
	"context"
	"errors"

	"github.com/finfence/finfence/shared/money"
)

// Provenance identifies the source of a merchant's category code.
type Provenance string

// A shop never supplies its own category, because that would let it choose the card.
const (
	FixtureConfirmed Provenance = "fixture_confirmed" // a built-in merchant
	UserDeclared     Provenance = "user_declared"     // chosen by the user when adding the shop
)

// Merchant is a seller in the server's registry.
type Merchant struct {
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	MCC        string         `json:"mcc"` // ISO 18245 merchant category code
	Provenance Provenance     `json:"provenance"`
	Country    string         `json:"country"`  // ISO 3166-1 alpha-2
	Currency   money.Currency `json:"currency"` // empty for an external shop, whose prices each have their own
	// External is set for an external shop, which the user added and which is reached over the network. A mandate
	// cannot replace approval there, because UCP requires the user to place the order.
	External bool `json:"outside"`
}

// Product is one item in a shop's catalog.
type Product struct {
	ID          string
	Title       string
	Description string
	PriceMinor  int64
	Currency    money.Currency
	Available   bool
}

// Shop is the API of one seller, built-in or external.
type Shop interface {
	// Search returns one page of the products that match the words of query, and the next cursor or "" at the end.
	Search(ctx context.Context, query, cursor string) (products []Product, next string, err error)
	// Product returns the product with id, or ErrNoProduct.
	Product(ctx context.Context, id string) (Product, error)
	// Price opens a checkout for cart and returns its terms. It returns a *RejectionError if the shop declines the
	// cart.
	Price(ctx context.Context, cart Cart) (Terms, error)
	Checkout
}

// Checkout contains the shop calls that paying for a quote needs. Each may use the network, so none may run inside
// a transaction. A quote has at most one order, so it is the idempotency key of every call.
type Checkout interface {
	// Recheck returns ErrQuoteChanged unless the shop still offers exactly the terms of quote.
	Recheck(ctx context.Context, quote Quote) error
	// Place submits the order, and is idempotent for the same payment. A definite rejection is returned as a
	// Rejected order. Any error means that the outcome is unknown until Lookup or Cancel resolves it.
	Place(ctx context.Context, quote Quote, payment Payment) (Order, error)
	// Lookup returns the order's current state. After NotPlaced, an in-flight Place can still succeed; only Cancel
	// prevents that.
	Lookup(ctx context.Context, quote Quote) (Order, error)
	// Cancel requests cancellation of the order, placed or not, and returns the resulting state. The cancellation
	// is effective and permanent only if that state is Cancelled or Rejected.
	Cancel(ctx context.Context, quote Quote) (Order, error)
}

// Payment represents an amount that a rail has authorized. It contains no card number.
type Payment struct {
	// Token is opaque and valid for one quote. It must be identical in every retry of Place, because a shop
	// compares the request bodies.
	Token string
}

// OrderState is the state of an order as the shop reports it.
type OrderState string

// The states of an order.
const (
	NotPlaced      OrderState = "NOT_PLACED"
	InProgress     OrderState = "IN_PROGRESS"     // received but undecided: poll again later
	RequiresAction OrderState = "REQUIRES_ACTION" // the user must open ContinueURL
	Accepted       OrderState = "ACCEPTED"
	Fulfilled      OrderState = "FULFILLED"
	Rejected       OrderState = "REJECTED"
	Cancelled      OrderState = "CANCELLED"
)

// Order is a shop's response about the order for one quote.
type Order struct {
	State       OrderState
	Reference   string // the shop's own order number, once accepted
	Reason      string // the shop's reason for a rejection
	ContinueURL string // an https URL, set with RequiresAction
}

// Errors that a Shop returns.
var (
	ErrNoProduct    = errors.New("the shop has no such product")
	ErrQuoteChanged = errors.New("the shop no longer offers the quoted terms")
)

// RejectionError is a definite rejection by a shop, such as for an item out of stock. Reason is safe to display.
type RejectionError struct{ Reason string }

func (r *RejectionError) Error() string { return r.Reason }

// Protocol connects to external shops.
type Protocol interface {
	// Discover returns the connection settings of the shop at origin, or a *RejectionError if it is unusable.
	Discover(ctx context.Context, origin string) (ShopConfig, error)
	Open(link ShopConfig) Shop
}

// ShopConfig contains the connection settings of one external shop.
type ShopConfig struct {
	Endpoint     string   `json:"endpoint"`
	HandlerID    string   `json:"handler_id"` // the shop's name for our payment handler
	Capabilities []string `json:"capabilities"`
	APIKey       string   `json:"api_key"` // empty unless the shop requires one
	Email        string   `json:"email"`   // where the shop may send its confirmation
}
