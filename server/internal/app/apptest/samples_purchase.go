package apptest

import (
	"maps"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/shared/api"
)

// QuoteProduct creates a quote and a card decision for one built-in product, and returns the arguments of prepare_purchase.
func QuoteProduct(c *Client, productID string) Args {
	merchantID := Call(c, api.GetProduct, Args{"product_id": productID}).MerchantID
	quote := Call(c, api.CreateQuote, NewCart(merchantID, productID, 1))
	return Args{"quote_id": quote.QuoteID, "decision_id": Call(c, api.RecommendPayment, Args{"quote_id": quote.QuoteID}).DecisionID}
}

// Approve approves intentID as the approval page does, without the slow password check.
func (u *User) Approve(intentID string) {
	t := u.Server.T
	service := u.Server.Purchases
	t.Helper()
	intent, err := service.Get(t.Context(), purchase.Owner(u.ID), intentID)
	require.NoError(t, err)
	require.NoError(t, service.Approve(t.Context(), u.ID, intentID, intent.Digest()))
}

// PrepareAndApprovePurchase prepares and approves a purchase of productID, and returns the arguments of execute_purchase.
func (u *User) PrepareAndApprovePurchase(c *Client, productID string) Args {
	id := Call(c, api.PreparePurchase, QuoteProduct(c, productID)).IntentID
	u.Approve(id)
	return Args{"intent_id": id}
}

// Buy completes the purchase of a product.
func (u *User) Buy(c *Client, productID string) api.ExecutedPurchase {
	return Call(c, api.ExecutePurchase, u.PrepareAndApprovePurchase(c, productID))
}

func init() {
	const cheap = "prod_oats" // so that many samples fit the default limits
	approved := func(u *User, c *Client) Args { return u.PrepareAndApprovePurchase(c, cheap) }
	bought := func(u *User, c *Client) Args { return Args{"intent_id": u.Buy(c, cheap).IntentID} }
	listed := func(u *User, c *Client) Args {
		u.Buy(c, cheap)
		return Args{"page_size": 5}
	}
	maps.Copy(Samples, map[*api.Operation]Sample{
		api.PreparePurchase.Operation:   func(_ *User, c *Client) Args { return QuoteProduct(c, cheap) },
		api.GetPurchaseStatus.Operation: bought,
		api.ExecutePurchase.Operation:   approved,
		api.CancelPurchase.Operation:    approved,
		api.GetReceipt.Operation:        bought,
		api.ListPurchases.Operation:     listed,
		api.ListOpenOrders.Operation:    listed,
		api.RefundPurchase.Operation:    func(u *User, c *Client) Args { return Args{"purchase_id": u.Buy(c, cheap).PurchaseID} },
	})
}
