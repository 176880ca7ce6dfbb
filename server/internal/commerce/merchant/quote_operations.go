package merchant

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

// Buyer is the connection that requests a quote.
type Buyer struct {
	UserID, ConnectionID string
	// ExternalShopError is the error to return for a checkout at an external shop, or nil if that is allowed.
	ExternalShopError *api.Error
}

// CreateQuote requests a price for the cart of in, and stores it as a quote.
func (s *Service) CreateQuote(ctx context.Context, buyer Buyer, in api.QuoteInput) (api.Quote, error) {
	merchant, err := s.findShop(ctx, buyer.UserID, in.MerchantID)
	if err != nil {
		return api.Quote{}, err
	}
	if merchant.External && buyer.ExternalShopError != nil {
		return api.Quote{}, buyer.ExternalShopError
	}
	cart := Cart{OptionID: in.Delivery.OptionID}
	if cart.Items, err = toCartItems(merchant, in.Items); err != nil {
		return api.Quote{}, err
	}
	if cart.Address, err = findAddress(s.db.Query(ctx), buyer.UserID, in.Delivery.AddressID); err != nil {
		return api.Quote{}, err
	}
	shop, err := s.openShop(ctx, buyer.UserID, merchant)
	if err != nil {
		return api.Quote{}, err
	}

	terms, err := shop.Price(ctx, cart)
	if rejection, ok := errors.AsType[*RejectionError](err); ok && cart.Address == nil {
		rejection.Reason += " The user has no delivery address, and can add one in the dashboard, under Addresses."
	}
	if err != nil {
		return api.Quote{}, toAPIError(merchant, err)
	}
	if cart.OptionID != "" && !slices.ContainsFunc(terms.Options, func(o DeliveryOption) bool { return o.ID == cart.OptionID }) {
		return api.Quote{}, api.Invalid("delivery.option_id", "The shop has no such delivery option. Leave it out, and the quote lists them.")
	}
	terms.ExpiresAt = computeExpiry(s.db.Now(), terms.ExpiresAt)
	quote := Quote{ID: NewID("q_"), UserID: buyer.UserID, ConnectionID: buyer.ConnectionID, Merchant: merchant, Terms: terms}
	return toAPIQuote(quote), s.db.Write(ctx, func(tx *gorm.DB) error { return SaveQuote(tx, quote) })
}

// toCartItems converts requested to the shop's product ids, merging repeated products.
func toCartItems(merchant Merchant, requested []api.CartItem) ([]Item, error) {
	var items []Item
	for _, item := range requested {
		merchantID, productID := decodeProductID(item.ProductID)
		if merchantID != merchant.ID {
			return nil, api.NotFound("product at this merchant")
		}
		i := slices.IndexFunc(items, func(other Item) bool { return other.ProductID == productID })
		if i < 0 {
			i, items = len(items), append(items, Item{ProductID: productID})
		}
		items[i].Quantity += item.Quantity
		if items[i].Quantity > MaxQuantity {
			return nil, api.Invalid("items", "A cart holds at most %d of one product.", MaxQuantity)
		}
	}
	return items, nil
}

// toAPIError converts err from merchant to an API error.
func toAPIError(merchant Merchant, err error) error {
	if errors.Is(err, ErrNoProduct) {
		return api.NotFound("product")
	}
	if rejection, ok := errors.AsType[*RejectionError](err); ok {
		return api.Errorf(api.CodeConflict, "%s cannot do that. %s", merchant.Name, rejection.Reason)
	}
	return api.Errorf(api.CodeUnavailable, "%s could not be reached: %.200v. Nothing was bought. Try again later.", merchant.Name, err)
}

func toAPIQuote(quote Quote) api.Quote {
	out := api.Quote{
		QuoteID: quote.ID, MerchantID: quote.Merchant.ID, Merchant: quote.Merchant.Name,
		TotalMinor: quote.TotalMinor, Currency: quote.Currency, Notices: quote.Notices, CartHash: quote.CartHash(), ExpiresAt: quote.ExpiresAt,
		Delivery: api.QuotedDelivery{DeliveryAddress: quote.Delivery.Address.toAPI(), OptionID: quote.Delivery.Option.ID},
	}
	for _, line := range quote.Lines {
		out.Items = append(out.Items, api.QuotedItem{
			ProductID: quote.Merchant.encodeProductID(line.ProductID), Title: line.Title, Quantity: line.Quantity,
			PriceMinor: line.UnitMinor, TotalMinor: line.TotalMinor,
		})
	}
	for _, charge := range quote.Charges {
		out.Charges = append(out.Charges, api.QuotedCharge(charge))
	}
	for _, option := range quote.Options {
		out.DeliveryOptions = append(out.DeliveryOptions, api.DeliveryOption{OptionID: option.ID, Title: option.Title, PriceMinor: option.PriceMinor})
	}
	return out
}

func (a Address) toAPI() api.DeliveryAddress {
	return api.DeliveryAddress{AddressID: a.ID, Label: a.Label}
}
