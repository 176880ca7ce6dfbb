package merchant

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/shared/api"
)

// searchTimeout bounds one search across all external shops.
const searchTimeout = 25 * time.Second

// ListMerchants returns the shops of userID, and the ids and labels of the delivery addresses.
func ListMerchants(tx *gorm.DB, userID string) (out api.Merchants, err error) {
	all, err := ListShops(tx, userID)
	if err != nil {
		return out, err
	}
	for _, m := range all {
		out.Merchants = append(out.Merchants, api.Merchant{
			MerchantID: m.ID, Name: m.Name, Category: string(rewards.CategoryFromMCC(m.MCC)), Country: m.Country, IsOutside: m.External,
		})
	}
	addresses, err := ListAddresses(tx, userID)
	for _, address := range addresses {
		out.Addresses = append(out.Addresses, address.toAPI())
	}
	return out, err
}

// GetProduct fetches the product with publicID from its shop.
func (s *Service) GetProduct(ctx context.Context, userID, publicID string) (api.Product, error) {
	merchantID, productID := decodeProductID(publicID)
	merchant, err := s.findShop(ctx, userID, merchantID)
	if api.CodeOf(err) == api.CodeNotFound {
		err = api.NotFound("product")
	}
	if err != nil {
		return api.Product{}, err
	}
	shop, err := s.openShop(ctx, userID, merchant)
	if err != nil {
		return api.Product{}, err
	}
	product, err := shop.Product(ctx, productID)
	if err != nil {
		return api.Product{}, toAPIError(merchant, err)
	}
	return merchant.toAPIProduct(product), nil
}

func (m Merchant) toAPIProduct(p Product) api.Product {
	return api.Product{
		ProductID: m.encodeProductID(p.ID), MerchantID: m.ID, Merchant: m.Name, Title: p.Title, Description: p.Description,
		PriceMinor: p.PriceMinor, Currency: p.Currency, InStock: p.Available,
	}
}

// searchPosition is a decoded search cursor: a shop, one of its pages, and an offset in that page.
type searchPosition struct {
	Merchant string `json:"m"`
	Page     string `json:"p,omitempty"`
	Offset   uint   `json:"n"`
}

type searchResult struct {
	product api.Product
	after   searchPosition
}

func (h searchResult) encodeCursor() string {
	encoded, _ := json.Marshal(h.after) // this type cannot fail to encode
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// decodeCursor decodes cursor, and returns the merchants that remain to be searched and the position in the first.
func decodeCursor(merchants []Merchant, cursor string) ([]Merchant, searchPosition, error) {
	var from searchPosition
	if cursor == "" {
		return merchants, from, nil
	}
	encoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err == nil {
		err = json.Unmarshal(encoded, &from)
	}
	i := slices.IndexFunc(merchants, func(m Merchant) bool { return m.ID == from.Merchant })
	if err != nil || i < 0 {
		return nil, from, api.InvalidCursor()
	}
	return merchants[i:], from, nil
}

// SearchCatalog queries the shops in order until a page is full. Unless in.MerchantID is set, a shop that fails is
// skipped and listed in UnavailableMerchants.
func (s *Service) SearchCatalog(ctx context.Context, userID string, in api.CatalogInput) (out api.ProductPage, err error) {
	merchants, err := ListShops(s.db.Query(ctx), userID)
	if err != nil {
		return out, err
	}
	merchants = slices.DeleteFunc(merchants, func(m Merchant) bool { return in.MerchantID != "" && m.ID != in.MerchantID })
	if len(merchants) == 0 {
		return out, api.NotFound("merchant")
	}
	merchants, from, err := decodeCursor(merchants, in.Cursor)
	if err != nil {
		return out, err
	}

	searchCtx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var results []searchResult
	for _, merchant := range merchants {
		shop, err := s.openShop(ctx, userID, merchant)
		if err != nil {
			return out, err
		}
		found, err := searchShop(searchCtx, merchant, shop, in.Query, from, in.Size()+1-len(results))
		if err != nil && in.MerchantID != "" {
			return out, toAPIError(merchant, err)
		}
		if err != nil {
			out.UnavailableMerchants = append(out.UnavailableMerchants, merchant.ID)
		}
		results = append(results, found...)
		from = searchPosition{}
		if len(results) > in.Size() {
			break
		}
	}
	results, out.Pagination = api.Paginate(results, in.Size(), searchResult.encodeCursor)
	for _, found := range results {
		out.Products = append(out.Products, found.product)
	}
	return out, nil
}

func searchShop(ctx context.Context, merchant Merchant, shop Shop, query string, position searchPosition, limit int) ([]searchResult, error) {
	var results []searchResult
	for len(results) < limit {
		products, next, err := shop.Search(ctx, query, position.Page)
		if err != nil {
			return results, err
		}
		for i := position.Offset; i < uint(len(products)); i++ {
			results = append(results, searchResult{merchant.toAPIProduct(products[i]), searchPosition{merchant.ID, position.Page, i + 1}})
		}
		// An empty page also ends the search, so that a shop cannot cause an infinite loop.
		if next == "" || len(products) == 0 {
			break
		}
		position = searchPosition{Page: next}
	}
	return results, nil
}
