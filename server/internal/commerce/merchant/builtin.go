package merchant

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// quoteLifetime is how long a built-in merchant's quote is valid, and the maximum for any shop's.
const quoteLifetime = 15 * time.Minute

// builtInShop is a simulated merchant. It stores its own orders, so that Lookup returns a real outcome.
type builtInShop struct {
	Merchant
	products []Product
	options  []DeliveryOption // the cheapest first; none where nothing is shipped
	db       *database.DB
}

// MatchesQuery reports whether every word of query occurs in texts, ignoring case.
func MatchesQuery(query string, texts ...string) bool {
	text := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

func (b builtInShop) Search(_ context.Context, query, _ string) ([]Product, string, error) {
	misses := func(p Product) bool { return !MatchesQuery(query, p.Title, p.Description, b.Name) }
	return slices.DeleteFunc(slices.Clone(b.products), misses), "", nil
}

func (b builtInShop) Product(_ context.Context, id string) (Product, error) {
	if i := slices.IndexFunc(b.products, func(p Product) bool { return p.ID == id }); i >= 0 {
		return b.products[i], nil
	}
	return Product{}, ErrNoProduct
}

func (b builtInShop) Price(ctx context.Context, cart Cart) (Terms, error) {
	terms := Terms{Currency: b.Currency, Options: b.options}
	for _, item := range cart.Items {
		product, err := b.Product(ctx, item.ProductID)
		if err != nil {
			return Terms{}, err
		}
		if !product.Available {
			return Terms{}, &RejectionError{Reason: product.Title + " is out of stock."}
		}
		line := Line{Item: item, Title: product.Title, UnitMinor: product.PriceMinor, TotalMinor: product.PriceMinor * int64(item.Quantity)}
		terms.Lines = append(terms.Lines, line)
		terms.TotalMinor += line.TotalMinor
	}
	if len(b.options) == 0 {
		return terms, nil
	}
	if cart.Address == nil {
		return Terms{}, &RejectionError{Reason: "It needs a delivery address."}
	}
	option := b.options[max(0, slices.IndexFunc(b.options, func(o DeliveryOption) bool { return o.ID == cart.OptionID }))]
	terms.Delivery = Delivery{Address: *cart.Address, Option: option}
	terms.Charges = []Charge{{Label: "Delivery", AmountMinor: option.PriceMinor}}
	terms.TotalMinor += option.PriceMinor
	return terms, nil
}

// Recheck compares no prices, because a built-in merchant honours a quote until it expires.
func (b builtInShop) Recheck(ctx context.Context, quote Quote) error {
	order, err := b.Lookup(ctx, quote)
	if order.State == Cancelled || order.State == Rejected {
		return ErrQuoteChanged
	}
	return err
}

type shopOrder struct {
	QuoteID   string
	State     OrderState
	CreatedAt time.Time
}

// insertOrderState stores state as the outcome of quoteID, unless it already has one.
func insertOrderState(tx *gorm.DB, quoteID string, state OrderState) error {
	return tx.Exec("INSERT INTO shop_orders (quote_id, state, created_at) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", quoteID, state, tx.NowFunc()).Error
}

// WithdrawQuote prevents a built-in merchant's quote from being ordered. It has no effect on an existing order.
func WithdrawQuote(tx *gorm.DB, quoteID string) error {
	return insertOrderState(tx, quoteID, Cancelled)
}

// GetPaidByQuote maps each of quoteIDs that has an outcome at a built-in merchant to whether its order is accepted.
func GetPaidByQuote(tx *gorm.DB, quoteIDs []string) (map[string]bool, error) {
	var orders []shopOrder
	err := tx.Where("quote_id IN ?", quoteIDs).Find(&orders).Error
	paid := make(map[string]bool, len(orders))
	for _, order := range orders {
		paid[order.QuoteID] = order.State == Accepted
	}
	return paid, err
}

func (b builtInShop) Place(ctx context.Context, quote Quote, _ Payment) (Order, error) {
	// A booking takes the same user lock before it treats the slot of an expired deposit as free.
	err := b.db.WriteForUser(ctx, quote.UserID, func(tx *gorm.DB) error {
		if !tx.NowFunc().Before(quote.ExpiresAt) {
			return insertOrderState(tx, quote.ID, Rejected)
		}
		return insertOrderState(tx, quote.ID, Accepted)
	})
	if err != nil {
		return Order{}, err
	}
	return b.Lookup(ctx, quote)
}

func (b builtInShop) Lookup(ctx context.Context, quote Quote) (Order, error) {
	var stored shopOrder
	if err := b.db.Query(ctx).Where("quote_id = ?", quote.ID).Limit(1).Find(&stored).Error; err != nil {
		return Order{}, err
	}
	order := Order{State: cmp.Or(stored.State, NotPlaced)}
	if stored.State == Rejected {
		order.Reason = "The quote had expired."
	}
	if stored.State == Accepted {
		order.Reference = "DEMO-" + strings.ToUpper(HashJSON([]any{quote.ID})[:8])
		due := stored.CreatedAt.Add(cmp.Or(deliveryTimes[quote.Delivery.Option.ID], time.Hour))
		if now := b.db.Now(); !now.Before(due) && !now.Before(quote.ServedAt) {
			order.State = Fulfilled
		}
	}
	return order, nil
}

// Cancel always succeeds at a built-in merchant.
func (b builtInShop) Cancel(ctx context.Context, quote Quote) (Order, error) {
	err := b.db.Write(ctx, func(tx *gorm.DB) error {
		if err := WithdrawQuote(tx, quote.ID); err != nil {
			return err
		}
		return tx.Exec("UPDATE shop_orders SET state = ? WHERE quote_id = ? AND state = ?", Cancelled, quote.ID, Accepted).Error
	})
	if err != nil {
		return Order{}, err
	}
	return b.Lookup(ctx, quote)
}
