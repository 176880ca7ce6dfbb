// Package booking reserves tables at the built-in restaurants. It makes no payment: a deposit is a quote, which is
// approved and paid like any other.
package booking

import (
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The statuses of a booking.
const (
	Confirmed       = "CONFIRMED"
	AwaitingDeposit = "AWAITING_DEPOSIT"
	Expired         = "EXPIRED"
	Cancelled       = "CANCELLED"
)

// booking is a stored booking. Its status is derived from the deposit's order, so the two cannot disagree.
type booking struct {
	ID             string
	UserID         string
	ConnectionID   string
	AttemptID      string
	RestaurantID   string
	RestaurantName string
	Date           money.Date
	Time           string
	PartySize      int
	QuoteID        string
	DepositMinor   int64
	Currency       money.Currency
	HeldUntil      time.Time
	Cancelled      bool
}

// queryVisible returns a query for the bookings that v may see.
func queryVisible(v *ledger.View) *gorm.DB {
	if v.Privacy.ShowsAllSpending() {
		return v.DB.UserQuery()
	}
	return v.DB.UserQuery().Where("connection_id = ?", v.ConnectionID)
}

func loadBookings(v *ledger.View, query *gorm.DB) ([]api.Booking, error) {
	var rows []booking
	if err := query.Find(&rows).Error; err != nil || len(rows) == 0 {
		return nil, err
	}
	quoteIDs := make([]string, len(rows))
	for i, row := range rows {
		quoteIDs[i] = row.QuoteID
	}
	outcomes, err := merchant.GetPaidByQuote(v.DB.Tx(), quoteIDs)
	bookings := make([]api.Booking, len(rows))
	for i, row := range rows {
		paid, settled := outcomes[row.QuoteID]
		bookings[i] = row.toAPI(paid, settled, v.Now())
	}
	return bookings, err
}

func (b booking) toAPI(paid, settled bool, now time.Time) api.Booking {
	out := api.Booking{
		BookingID: b.ID, RestaurantID: b.RestaurantID, Restaurant: b.RestaurantName, Slot: newSlot(b.RestaurantID, b.Date, b.Time),
		PartySize: b.PartySize, DepositMinor: b.DepositMinor, Currency: b.Currency, DepositPaid: paid, QuoteID: b.QuoteID,
	}
	switch {
	case b.Cancelled || settled && !paid:
		out.Status = Cancelled
	case b.QuoteID == "" || paid:
		out.Status = Confirmed
	case now.Before(b.HeldUntil):
		out.Status = AwaitingDeposit
		out.ExpiresAt = b.HeldUntil.UTC()
	default:
		out.Status = Expired
	}
	return out
}

// IsActive reports whether b still reserves its slot.
func IsActive(b api.Booking) bool { return b.Status == Confirmed || b.Status == AwaitingDeposit }

func findBooking(v *ledger.View, column, value string) (api.Booking, error) {
	found, err := loadBookings(v, queryVisible(v).Where(column+" = ?", value))
	if err != nil {
		return api.Booking{}, err
	}
	if len(found) == 0 {
		return api.Booking{}, api.NotFound("booking")
	}
	return found[0], nil
}

// Book reserves the slot in.SlotID. A retry with the same attemptID returns the existing booking in its current
// state.
func Book(v *ledger.View, attemptID string, in api.BookTableInput) (api.Booking, error) {
	if existing, err := findBooking(v, "attempt_id", attemptID); api.CodeOf(err) != api.CodeNotFound {
		return existing, err
	}
	restaurant, slot, found := findSlot(v, in.SlotID)
	if !found {
		return api.Booking{}, api.NotFound("slot")
	}
	if in.PartySize > restaurant.MaxPartySize {
		return api.Booking{}, api.Invalid("party_size", "%s seats parties of at most %d.", restaurant.Name, restaurant.MaxPartySize)
	}
	reserved, err := listReservedSlots(v, slot.Date)
	if err != nil {
		return api.Booking{}, err
	}
	if slices.Contains(reserved, slot) {
		return api.Booking{}, api.Errorf(api.CodeConflict, "The user has this table already. See list_bookings.")
	}

	row := booking{
		ID: merchant.NewID("bk_"), UserID: v.UserID, ConnectionID: v.ConnectionID, AttemptID: attemptID,
		RestaurantID: restaurant.ID, RestaurantName: restaurant.Name, Date: slot.Date, Time: slot.Time,
		PartySize: in.PartySize, Currency: restaurant.Currency, HeldUntil: v.DB.Tx().NowFunc(),
	}
	if restaurant.DepositMinor > 0 {
		guests := merchant.Item{ProductID: slot.SlotID, Quantity: in.PartySize}
		quote, err := restaurant.CreateDepositQuote(v.DB.Tx(), v.UserID, v.ConnectionID, guests, parseSlotTime(v, slot))
		if err != nil {
			return api.Booking{}, err
		}
		row.QuoteID = quote.ID
		row.DepositMinor = quote.TotalMinor
		row.HeldUntil = quote.ExpiresAt
	}
	return row.toAPI(false, false, v.Now()), v.DB.Tx().Create(&row).Error
}

// Cancel cancels the booking in.BookingID. An unpaid deposit can then no longer be paid.
func Cancel(v *ledger.View, in api.BookingInput) (api.Booking, error) {
	found, err := findBooking(v, "id", in.BookingID)
	if err != nil || !IsActive(found) {
		return found, err
	}
	if !IsFuture(v, found.Slot) {
		return found, api.Errorf(api.CodeConflict, "The time of this booking has passed, so it cannot be cancelled.")
	}
	if found.QuoteID != "" {
		if err := merchant.WithdrawQuote(v.DB.Tx(), found.QuoteID); err != nil {
			return found, err
		}
	}
	if err := v.DB.Tx().Model(&booking{ID: found.BookingID}).Update("cancelled", true).Error; err != nil {
		return found, err
	}
	return findBooking(v, "id", in.BookingID)
}

// List returns a page of the bookings visible to v, latest date first.
func List(v *ledger.View, in api.Paged) (page api.BookingPage, err error) {
	query := queryVisible(v).Order("date DESC, time DESC, id DESC").Limit(in.Size() + 1)
	if in.Cursor != "" {
		after := strings.Split(in.Cursor, "~")
		if len(after) != 3 {
			return page, api.InvalidCursor()
		}
		query = query.Where("(date, time, id) < (?, ?, ?)", after[0], after[1], after[2])
	}
	bookings, err := loadBookings(v, query)
	page.Bookings, page.Pagination = api.Paginate(bookings, in.Size(), func(b api.Booking) string {
		return string(b.Date) + "~" + b.Time + "~" + b.BookingID
	})
	return page, err
}
