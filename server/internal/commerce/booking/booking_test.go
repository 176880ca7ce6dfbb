package booking_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

type args = apptest.Args

var noon = time.Date(2026, 8, 10, 12, 0, 0, 0, time.UTC)

// shopper is a user with the demo's cards and address, and an unrestricted API key.
type shopper struct {
	*apptest.User
	key *apptest.Client
}

func newShopper(t *testing.T) shopper {
	s := apptest.Start(t)
	s.Clock.Set(noon)
	u := s.NewUser()
	u.Write(func(v *ledger.View) error { return wallet.SeedDemo(v, nil) })
	return shopper{u, u.NewKeyClient()}
}

func (s shopper) loadQuote(quoteID string) (quote merchant.Quote) {
	s.Read(func(v *ledger.View) (err error) {
		quote, err = merchant.FindQuote(v.DB.Tx(), s.ID, quoteID)
		return err
	})
	return quote
}

func listFreeSlots(c *apptest.Client, cuisine string) (slots []api.Slot) {
	for _, restaurant := range apptest.Call(c, api.SearchRestaurants, args{"q": cuisine, "date": "2026-08-11"}).Restaurants {
		slots = append(slots, restaurant.Slots...)
	}
	return slots
}

func bookFirstSlot(c *apptest.Client, cuisine string) api.Booking {
	return apptest.Call(c, api.BookTable, args{"slot_id": listFreeSlots(c, cuisine)[0].SlotID, "party_size": 2})
}

func (s shopper) getBooking(id string) api.Booking {
	for _, b := range apptest.Call(s.key, api.ListBookings, nil).Bookings {
		if b.BookingID == id {
			return b
		}
	}
	require.FailNow(s.Server.T, "no such booking")
	return api.Booking{}
}

func TestBookTable_ConcurrentCallsBookOnce(t *testing.T) {
	s := newShopper(t)
	slot := listFreeSlots(s.key, "italian")[0]
	var racing sync.WaitGroup
	codes := make([]api.Code, 8)
	for i := range codes {
		racing.Go(func() {
			codes[i] = s.key.Send(api.BookTable.Operation, args{"slot_id": slot.SlotID, "party_size": 2, "idempotency_key": i % 2}).Code()
		})
	}
	racing.Wait()
	assert.ElementsMatch(t, []api.Code{"", "", "", "", "CONFLICT", "CONFLICT", "CONFLICT", "CONFLICT"}, codes, "one idempotency key succeeds, in all its retries")
	booked := apptest.Call(s.key, api.ListBookings, nil).Bookings
	require.Len(t, booked, 1)
	assert.Equal(t, "CONFIRMED", booked[0].Status)
	assert.NotContains(t, listFreeSlots(s.key, "italian"), slot)

	id := args{"booking_id": booked[0].BookingID}
	apptest.CallExpectingError(s.Server.NewUser().NewKeyClient(), api.CancelBooking, id, api.CodeNotFound)
	for range 2 {
		assert.Equal(t, "CANCELLED", apptest.Call(s.key, api.CancelBooking, id).Status)
	}
	assert.Contains(t, listFreeSlots(s.key, "italian"), slot)
}

func TestBookTable_RejectsInvalidSlots(t *testing.T) {
	s := newShopper(t)
	sushi := listFreeSlots(s.key, "sushi")[0].SlotID
	apptest.CallExpectingError(s.key, api.BookTable, args{"slot_id": sushi, "party_size": 5}, api.CodeValidation)
	apptest.CallExpectingError(s.key, api.BookTable, args{"slot_id": "nonsense", "party_size": 2}, api.CodeNotFound)
	apptest.CallExpectingError(s.key, api.SearchRestaurants, args{"date": "2026-08-09"}, api.CodeValidation)
	assert.Len(t, apptest.Call(s.key, api.SearchRestaurants, args{"party_size": 13}).Restaurants, 1)

	past := bookFirstSlot(s.key, "tacos")
	s.Server.Clock.Set(noon.Add(34 * time.Hour))
	apptest.CallExpectingError(s.key, api.BookTable, args{"slot_id": sushi, "party_size": 2}, api.CodeNotFound)
	apptest.CallExpectingError(s.key, api.CancelBooking, args{"booking_id": past.BookingID}, api.CodeConflict)
	assert.EqualValues(t, "2026-08-12", apptest.Call(s.key, api.SearchRestaurants, nil).Restaurants[0].Slots[0].Date, "today's slots have passed")
}

func TestDeposit_UnpaidReleasesSlot(t *testing.T) {
	s := newShopper(t)
	expired, cancelled := bookFirstSlot(s.key, "sushi"), bookFirstSlot(s.key, "sushi")
	assert.Equal(t, "AWAITING_DEPOSIT", expired.Status)
	assert.EqualValues(t, 2*2500, expired.DepositMinor)
	assert.Empty(t, listFreeSlots(s.key, "sushi"))
	place := func(b api.Booking) merchant.OrderState {
		order, err := s.Server.Shops.Place(t.Context(), s.loadQuote(b.QuoteID), merchant.Payment{})
		require.NoError(t, err)
		return order.State
	}

	s.SignIn().Get("/bookings").OK().Within("li", "20:30").Press("Cancel").OK()
	assert.Equal(t, merchant.Cancelled, place(cancelled))
	s.Server.Clock.Advance(15 * time.Minute)
	assert.Equal(t, "EXPIRED", s.getBooking(expired.BookingID).Status)
	assert.Len(t, listFreeSlots(s.key, "sushi"), 2)
	assert.Equal(t, merchant.Rejected, place(expired))
}

func TestDeposit_IsPaidAsPurchase(t *testing.T) {
	s := newShopper(t)
	prepare := func(b api.Booking) args {
		decision := apptest.Call(s.key, api.RecommendPayment, args{"quote_id": b.QuoteID})
		assert.Equal(t, "card_amex_gold", decision.SelectedCardRef, "a deposit earns as dining")
		return args{"intent_id": apptest.Call(s.key, api.PreparePurchase, args{"quote_id": b.QuoteID, "decision_id": decision.DecisionID}).IntentID}
	}
	pay := func(b api.Booking) args {
		intent := prepare(b)
		apptest.CallExpectingError(s.key, api.ExecutePurchase, intent, api.CodeApprovalRequired)
		s.Approve(intent["intent_id"].(string))
		assert.EqualValues(t, 2000, apptest.Call(s.key, api.ExecutePurchase, intent).TotalMinor)
		return args{"purchase_id": apptest.Call(s.key, api.ListPurchases, nil).Purchases[0].PurchaseID}
	}

	kept := bookFirstSlot(s.key, "french")
	purchase := pay(kept)
	s.Server.Clock.Advance(2 * time.Hour)
	s.Server.RunJobs()
	assert.Equal(t, "CONFIRMED", s.getBooking(kept.BookingID).Status)
	apptest.Call(s.key, api.RefundPurchase, purchase)
	assert.Equal(t, "CANCELLED", s.getBooking(kept.BookingID).Status, "a refunded deposit cancels the booking")

	cancelled := bookFirstSlot(s.key, "french")
	purchase = pay(cancelled)
	assert.True(t, apptest.Call(s.key, api.CancelBooking, args{"booking_id": cancelled.BookingID}).DepositPaid, "cancelling moves no money")
	apptest.Call(s.key, api.RefundPurchase, purchase)
	assert.False(t, s.getBooking(cancelled.BookingID).DepositPaid)

	withdrawn := bookFirstSlot(s.key, "french")
	intent := prepare(withdrawn)
	s.Approve(intent["intent_id"].(string))
	apptest.Call(s.key, api.CancelBooking, args{"booking_id": withdrawn.BookingID})
	apptest.CallExpectingError(s.key, api.ExecutePurchase, intent, api.CodeQuoteChanged)
}

func TestListBookings_PaginatesAndRespectsPrivacy(t *testing.T) {
	s := newShopper(t)
	restricted := s.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant))
	before := listFreeSlots(restricted, "italian")
	first, second, third := bookFirstSlot(s.key, "italian"), bookFirstSlot(s.key, "italian"), bookFirstSlot(s.key, "italian")

	page := apptest.Call(s.key, api.ListBookings, args{"page_size": 2})
	assert.Equal(t, []api.Booking{third, second}, page.Bookings)
	assert.Equal(t, []api.Booking{first}, apptest.Call(s.key, api.ListBookings, args{"cursor": page.Pagination.NextCursor}).Bookings)

	assert.Empty(t, apptest.Call(restricted, api.ListBookings, nil).Bookings)
	assert.Equal(t, before, listFreeSlots(restricted, "italian"))
	apptest.CallExpectingError(restricted, api.CancelBooking, args{"booking_id": first.BookingID}, api.CodeNotFound)
}
