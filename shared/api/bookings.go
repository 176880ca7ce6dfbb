package api

import (
	"net/http"
	"time"

	"github.com/finfence/finfence/shared/money"
)

// RestaurantsInput is a search for a table.
type RestaurantsInput struct {
	Query     string     `json:"q,omitempty" max:"200" jsonschema:"A name or a cuisine."`
	Date      money.Date `json:"date,omitempty" jsonschema:"By default today or, if no table is left, tomorrow."`
	PartySize int        `json:"party_size,omitempty" min:"1" max:"20" jsonschema:"2 by default."`
}

// Restaurants lists the restaurants that have an available table.
type Restaurants struct {
	Restaurants []Restaurant `json:"restaurants" privacy:"open"`
}

// Restaurant is a restaurant with its available slots.
type Restaurant struct {
	RestaurantID string         `json:"restaurant_id" privacy:"open"`
	Name         string         `json:"name" privacy:"open"`
	Cuisine      string         `json:"cuisine" privacy:"open"`
	MaxPartySize int            `json:"max_party_size" privacy:"open"`
	DepositMinor int64          `json:"deposit_minor" privacy:"open" jsonschema:"For the whole party."`
	Currency     money.Currency `json:"currency" privacy:"open"`
	Slots        []Slot         `json:"slots" privacy:"open"`
}

// Slot is an available table at a time in the user's time zone.
type Slot struct {
	SlotID string     `json:"slot_id" privacy:"open"`
	Date   money.Date `json:"date" privacy:"open"`
	Time   string     `json:"time" privacy:"open"`
}

// BookTableInput requests a slot.
type BookTableInput struct {
	SlotID    string `json:"slot_id" max:"100"`
	PartySize int    `json:"party_size" min:"1" max:"20"`
	Keyed
}

// BookingInput identifies a booking.
type BookingInput struct {
	BookingID string `json:"booking_id" max:"64"`
}

// Booking is a table, held or confirmed.
type Booking struct {
	BookingID    string `json:"booking_id" privacy:"open"`
	Status       string `json:"status" enum:"CONFIRMED,AWAITING_DEPOSIT,EXPIRED,CANCELLED" privacy:"open"`
	RestaurantID string `json:"restaurant_id" privacy:"open"`
	Restaurant   string `json:"restaurant" privacy:"open"`
	Slot
	PartySize    int            `json:"party_size" privacy:"open"`
	DepositMinor int64          `json:"deposit_minor" privacy:"open"`
	Currency     money.Currency `json:"currency" privacy:"open"`
	DepositPaid  bool           `json:"deposit_paid,omitempty" privacy:"open"`
	QuoteID      string         `json:"quote_id,omitempty" privacy:"open" jsonschema:"The deposit's quote."`
	ExpiresAt    time.Time      `json:"expires_at,omitzero" privacy:"open" jsonschema:"When an unpaid deposit loses the table."`
}

// BookingPage is a page of the user's bookings, latest date first.
type BookingPage struct {
	Bookings   []Booking  `json:"bookings" privacy:"open"`
	Pagination Pagination `json:"pagination" privacy:"open"`
}

// The operations on restaurant tables.
var (
	SearchRestaurants = declare[RestaurantsInput, Restaurants](Operation{
		Name: "search_restaurants", Title: "Find a table", Method: http.MethodGet, Path: "/restaurants", Scope: CatalogRead,
		Description: "The built-in, fictional restaurants with their free slots on a date, up to 60 days ahead. Pass a slot_id to book_table.",
	})
	BookTable = declare[BookTableInput, Booking](Operation{
		Name: "book_table", Title: "Book a table", Method: http.MethodPost, Path: "/bookings", Scope: BookingsWrite, Kind: Staged,
		Description: "Books a slot, and charges nothing. If the status is AWAITING_DEPOSIT, the table is only held: " +
			"pay quote_id before expires_at, through recommend_payment, prepare_purchase and execute_purchase.",
	})
	ListBookings = declare[Paged, BookingPage](Operation{
		Name: "list_bookings", Title: "List bookings", Method: http.MethodGet, Path: "/bookings", Scope: PurchasesRead,
		Description: "Restaurant bookings with their status, the latest date first.",
	})
	CancelBooking = declare[BookingInput, Booking](Operation{
		Name: "cancel_booking", Title: "Cancel a booking", Method: http.MethodPost, Path: "/bookings/{booking_id}/cancel",
		Scope: BookingsWrite, Kind: Atomic, Destructive: true,
		Description: "Gives up a table. Safe to repeat. It moves no money: if deposit_paid is true, refund_purchase returns the deposit.",
	})
)
