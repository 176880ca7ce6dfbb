package ucp

import (
	"cmp"
	"context"
	"net/http"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/platform/printable"
	"github.com/finfence/finfence/shared/money"
)

const searchPageSize = 50

type catalogReply struct {
	responseEnvelope
	Products []struct {
		listing
		Variants []struct {
			listing
			Price struct {
				Amount   int64  `json:"amount"`
				Currency string `json:"currency"`
			} `json:"price"`
			Availability struct {
				Available *bool `json:"available"`
			} `json:"availability"`
		} `json:"variants"`
	} `json:"products"`
	Pagination struct {
		Cursor      string `json:"cursor"`
		HasNextPage bool   `json:"has_next_page"`
	} `json:"pagination"`
}

type listing struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description struct {
		Plain    string `json:"plain"`
		Markdown string `json:"markdown"`
	} `json:"description"`
}

// toProducts returns one product per variant, because a checkout takes variant ids.
func (r catalogReply) toProducts() []merchant.Product {
	var products []merchant.Product
	for _, product := range r.Products {
		name := printable.SanitizeLine(product.Title, maxTitleRunes)
		description := printable.SanitizeLine(cmp.Or(product.Description.Plain, product.Description.Markdown), maxTextRunes)
		for _, variant := range product.Variants {
			currency, err := money.ParseCurrency(variant.Price.Currency)
			if err != nil || !isValidID(variant.ID) || !inRange(variant.Price.Amount, 0) {
				continue
			}
			title := name
			if len(product.Variants) > 1 {
				title = printable.SanitizeLine(name+", "+variant.Title, maxTitleRunes)
			}
			products = append(products, merchant.Product{
				ID: variant.ID, Title: title, Description: cmp.Or(printable.SanitizeLine(variant.Description.Plain, maxTextRunes), description),
				PriceMinor: variant.Price.Amount, Currency: currency,
				Available: variant.Availability.Available == nil || *variant.Availability.Available,
			})
		}
	}
	return products
}

func (s shop) Search(ctx context.Context, query, cursor string) ([]merchant.Product, string, error) {
	type pagination struct {
		Cursor string `json:"cursor,omitempty"`
		Limit  int    `json:"limit"`
	}
	body := struct {
		Query      string     `json:"query,omitempty"`
		Pagination pagination `json:"pagination"`
	}{query, pagination{cursor, searchPageSize}}
	var reply catalogReply
	if err := s.call(ctx, request{method: http.MethodPost, path: "/catalog/search", body: body}, &reply); err != nil {
		return nil, "", err
	}
	if reply.isError() {
		return nil, "", newRejectionError("%s", reply.errorText())
	}
	if !reply.Pagination.HasNextPage {
		return reply.toProducts(), "", nil
	}
	if len(reply.Pagination.Cursor) > maxTextRunes {
		return nil, "", newRejectionError("This shop's page cursor is over the limit of %d bytes.", maxTextRunes)
	}
	return reply.toProducts(), reply.Pagination.Cursor, nil
}

func (s shop) Product(ctx context.Context, id string) (merchant.Product, error) {
	if !s.hasCapability(capLookup) {
		return merchant.Product{}, newRejectionError("This shop has no product pages. Use what search_catalog gave.")
	}
	var reply catalogReply
	body := map[string][]string{"ids": {id}}
	if err := s.call(ctx, request{method: http.MethodPost, path: "/catalog/lookup", body: body}, &reply); err != nil {
		return merchant.Product{}, err
	}
	for _, product := range reply.toProducts() {
		if product.ID == id {
			return product, nil
		}
	}
	return merchant.Product{}, merchant.ErrNoProduct
}
