package apptest

import (
	"maps"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
)

// NewCart returns the arguments of create_quote for one product.
func NewCart(merchantID, productID string, quantity int) Args {
	return Args{"merchant_id": merchantID, "items": []Args{{"product_id": productID, "quantity": quantity}}}
}

// NewStudioBudsCart returns the create_quote arguments of a demo product whose total is 164.99.
func NewStudioBudsCart() Args { return NewCart("mer_demo_electronics", "prod_studio_buds", 1) }

// findFreeTable returns the arguments of book_table for a slot with no deposit, at least daysAhead days from today.
func findFreeTable(u *User, c *Client, daysAhead int) Args {
	for days := daysAhead; days <= 60; days++ {
		if found := Call(c, api.SearchRestaurants, Args{"q": "trattoria", "date": u.Today().AddDays(days)}).Restaurants; len(found) > 0 {
			return Args{"slot_id": found[0].Slots[0].SlotID, "party_size": 2}
		}
	}
	require.FailNow(u.Server.T, "every table is booked")
	return nil
}

func init() {
	quote := func(_ *User, c *Client) Args {
		return Args{"quote_id": Call(c, api.CreateQuote, NewStudioBudsCart()).QuoteID}
	}
	maps.Copy(Samples, map[*api.Operation]Sample{
		api.WalletSummary.Operation:    newFixedSample(nil),
		api.RecommendPayment.Operation: quote,
		api.ExplainDecision.Operation: func(u *User, c *Client) Args {
			return Args{"decision_id": Call(c, api.RecommendPayment, quote(u, c)).DecisionID}
		},
		// The demo's paused card, which no other sample could pay with anyway.
		api.FreezeCard.Operation:  newFixedSample(Args{"card_ref": "card_savor"}),
		api.BestCardFor.Operation: newFixedSample(Args{"category": "gas", "amount_minor": 6000}),
		api.GetMissedRewards.Operation: func(u *User, _ *Client) Args {
			return Args{"start_date": u.Today().AddDays(-100), "end_date": u.Today()}
		},

		api.ListMerchants.Operation: newFixedSample(nil),
		api.SearchCatalog.Operation: newFixedSample(Args{"q": "demo", "page_size": 8}),
		api.GetProduct.Operation:    newFixedSample(Args{"product_id": "prod_studio_buds"}),
		api.CreateQuote.Operation:   func(*User, *Client) Args { return NewStudioBudsCart() },

		api.SearchRestaurants.Operation: func(u *User, _ *Client) Args { return Args{"date": u.Today().AddDays(7), "party_size": 4} },
		api.BookTable.Operation:         func(u *User, c *Client) Args { return findFreeTable(u, c, 1) },
		api.ListBookings.Operation:      newFixedSample(nil),
		api.CancelBooking.Operation: func(u *User, c *Client) Args {
			return Args{"booking_id": Call(c, api.BookTable, findFreeTable(u, c, 20)).BookingID}
		},
	})
}
