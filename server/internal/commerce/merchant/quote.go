package merchant

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/money"
)

// Limits on a cart.
const (
	MaxLines    = 20
	MaxQuantity = 99
)

// Cart is a request for a price.
type Cart struct {
	Items    []Item
	Address  *Address // nil when the user has none
	OptionID string   // the delivery option; "" selects the cheapest
}

// Item is a quantity of one product.
type Item struct {
	ProductID string `json:"product_id"`
	Quantity  int    `json:"quantity"`
}

// Address is a delivery address. An agent sees only its ID and Label.
type Address struct {
	ID         string `json:"id"`
	Label      string `json:"label"`
	Recipient  string `json:"recipient"`
	Street     string `json:"street"`
	City       string `json:"city"`
	Region     string `json:"region"`
	PostalCode string `json:"postal_code"`
	Country    string `json:"country"`
}

// Terms is a shop's price for a cart. Lines and Charges sum to TotalMinor.
type Terms struct {
	Lines      []Line         `json:"lines"`
	Charges    []Charge       `json:"charges"`
	TotalMinor int64          `json:"total_minor"`
	Currency   money.Currency `json:"currency"`
	Delivery   Delivery       `json:"delivery"`
	// Options lists every delivery option for the cart.
	Options []DeliveryOption `json:"options"`
	// Notices are the shop's warnings, which must be displayed to the user.
	Notices []string `json:"notices"`
	// Session is the shop's id for this checkout.
	Session   string    `json:"session"`
	ExpiresAt time.Time `json:"expires_at"`
	// ServedAt is the time of the booking that a deposit is for. Its order stays open until then.
	ServedAt time.Time `json:"served_at,omitzero"`
}

// Line is a priced item.
type Line struct {
	Item
	Title      string `json:"title"`
	UnitMinor  int64  `json:"unit_minor"`
	TotalMinor int64  `json:"total_minor"`
}

// Charge is an amount in addition to the lines, such as tax or delivery. A discount is negative.
type Charge struct {
	Label       string `json:"label"`
	AmountMinor int64  `json:"amount_minor"`
}

// Delivery is the selected address and delivery option. Address is zero if nothing is shipped.
type Delivery struct {
	Address Address        `json:"address"`
	Option  DeliveryOption `json:"option"`
}

// DeliveryOption is one delivery method and its price.
type DeliveryOption struct {
	ID         string `json:"id"`
	Title      string `json:"title"`
	PriceMinor int64  `json:"price_minor"`
}

// Quote is an immutable set of terms that the server obtained from a merchant.
type Quote struct {
	ID           string   `json:"id"`
	UserID       string   `json:"user_id"`
	ConnectionID string   `json:"connection_id"`
	Merchant     Merchant `json:"merchant"`
	Terms
}

// CartHash returns a hash of the merchant and the product quantities. It ignores prices, delivery and line order,
// so it identifies duplicate purchases.
func (q Quote) CartHash() string {
	quantities := map[string]int{}
	for _, line := range q.Lines {
		quantities[line.ProductID] += line.Quantity
	}
	return HashJSON([]any{q.Merchant.ID, quantities})
}

// Hash returns a hash of what an approval binds: each line's product, quantity and price, the total, the currency
// and the delivery.
func (t Terms) Hash() string {
	lines := slices.Clone(t.Lines)
	for i := range lines {
		lines[i].Title = ""
	}
	slices.SortFunc(lines, func(a, b Line) int { return cmp.Compare(a.ProductID, b.ProductID) })
	option := t.Delivery.Option
	return HashJSON([]any{lines, t.TotalMinor, t.Currency, t.Delivery.Address, option.ID, option.PriceMinor})
}

// HashJSON returns the hex SHA-256 of the JSON encoding of value.
func HashJSON(value any) string {
	encoded, _ := json.Marshal(value) // these types cannot fail to encode, and map keys are sorted
	return secret.Hash(string(encoded))
}
