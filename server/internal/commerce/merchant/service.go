package merchant

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// Service provides access to all of a user's shops. It implements Checkout by dispatching to the quote's shop.
type Service struct {
	db       *database.DB
	keys     secret.Keys
	protocol Protocol
}

// NewService returns a Service that reaches external shops through protocol and encrypts their settings with keys.
func NewService(db *database.DB, keys secret.Keys, protocol Protocol) *Service {
	return &Service{db: db, keys: keys, protocol: protocol}
}

// ListShops returns the merchants that have a catalog: the built-in shops, then the external shops of userID.
func ListShops(tx *gorm.DB, userID string) ([]Merchant, error) {
	var all []Merchant
	for _, shop := range builtInShops {
		all = append(all, shop.Merchant)
	}
	external, err := ListExternalShops(tx, userID)
	for _, shop := range external {
		all = append(all, shop.toMerchant())
	}
	return all, err
}

// ListAll returns every merchant that userID can pay: the shops, then the restaurants.
func ListAll(tx *gorm.DB, userID string) ([]Merchant, error) {
	all, err := ListShops(tx, userID)
	for _, restaurant := range Restaurants {
		all = append(all, restaurant.Merchant)
	}
	return all, err
}

func (s *Service) findShop(ctx context.Context, userID, id string) (Merchant, error) {
	all, err := ListShops(s.db.Query(ctx), userID)
	if err != nil {
		return Merchant{}, err
	}
	if i := slices.IndexFunc(all, func(m Merchant) bool { return m.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Merchant{}, api.NotFound("merchant")
}

// openShop returns the Shop for merchant, even if the user has removed it, because its orders must still be
// settled.
func (s *Service) openShop(ctx context.Context, userID string, merchant Merchant) (Shop, error) {
	if merchant.External {
		return s.openExternalShop(ctx, userID, merchant.ID)
	}
	shop := builtInShop{Merchant: merchant}
	if i := slices.IndexFunc(builtInShops, func(b builtInShop) bool { return b.ID == merchant.ID }); i >= 0 {
		shop = builtInShops[i]
	}
	shop.db = s.db
	return shop, nil
}

// Recheck implements Checkout. It also returns ErrQuoteChanged if the user has removed the quote's address or
// shop.
func (s *Service) Recheck(ctx context.Context, quote Quote) error {
	var err error
	if id := quote.Delivery.Address.ID; id != "" {
		_, err = findAddress(s.db.Query(ctx), quote.UserID, id)
	}
	if err == nil && quote.Merchant.External {
		_, err = s.findShop(ctx, quote.UserID, quote.Merchant.ID)
	}
	if api.CodeOf(err) == api.CodeNotFound {
		return ErrQuoteChanged
	}
	if err != nil {
		return err
	}
	_, err = s.callShop(ctx, quote, func(shop Shop) (Order, error) { return Order{}, shop.Recheck(ctx, quote) })
	return err
}

// Place implements Checkout.
func (s *Service) Place(ctx context.Context, quote Quote, payment Payment) (Order, error) {
	return s.callShop(ctx, quote, func(shop Shop) (Order, error) { return shop.Place(ctx, quote, payment) })
}

// Lookup implements Checkout.
func (s *Service) Lookup(ctx context.Context, quote Quote) (Order, error) {
	return s.callShop(ctx, quote, func(shop Shop) (Order, error) { return shop.Lookup(ctx, quote) })
}

// Cancel implements Checkout.
func (s *Service) Cancel(ctx context.Context, quote Quote) (Order, error) {
	return s.callShop(ctx, quote, func(shop Shop) (Order, error) { return shop.Cancel(ctx, quote) })
}

func (s *Service) callShop(ctx context.Context, quote Quote, call func(Shop) (Order, error)) (Order, error) {
	shop, err := s.openShop(ctx, quote.UserID, quote.Merchant)
	if err != nil {
		return Order{}, err
	}
	return call(shop)
}
