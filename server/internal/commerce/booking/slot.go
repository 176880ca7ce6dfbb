package booking

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const (
	maxDaysAhead     = 60
	defaultPartySize = 2
)

func newSlot(restaurantID string, date money.Date, timeOfDay string) api.Slot {
	id := "slot_" + strings.TrimPrefix(restaurantID, "mer_") + "_" + strings.Replace(timeOfDay, ":", "", 1) + "_" + string(date)
	return api.Slot{SlotID: id, Date: date, Time: timeOfDay}
}

// IsFuture reports whether slot is in the future, in the user's time zone.
func IsFuture(v *ledger.View, slot api.Slot) bool { return parseSlotTime(v, slot).After(v.Now()) }

func parseSlotTime(v *ledger.View, slot api.Slot) time.Time {
	at, _ := time.ParseInLocation("2006-01-02 15:04", string(slot.Date)+" "+slot.Time, v.Now().Location()) // newSlot's inputs are always valid
	return at
}

// listSlots returns the bookable slots of restaurant on date. The restaurants are simulated, so one user's bookings
// do not affect another's slots.
func listSlots(v *ledger.View, restaurant merchant.Restaurant, date money.Date) []api.Slot {
	var offered []api.Slot
	for _, timeOfDay := range restaurant.Times {
		if slot := newSlot(restaurant.ID, date, timeOfDay); IsFuture(v, slot) && date <= v.Today().AddDays(maxDaysAhead) {
			offered = append(offered, slot)
		}
	}
	return offered
}

func findSlot(v *ledger.View, id string) (merchant.Restaurant, api.Slot, bool) {
	if date, err := money.ParseDate(id[strings.LastIndex(id, "_")+1:]); err == nil {
		for _, restaurant := range merchant.Restaurants {
			for _, slot := range listSlots(v, restaurant, date) {
				if slot.SlotID == id {
					return restaurant, slot, true
				}
			}
		}
	}
	return merchant.Restaurant{}, api.Slot{}, false
}

func listReservedSlots(v *ledger.View, date money.Date) ([]api.Slot, error) {
	bookings, err := loadBookings(v, queryVisible(v).Where("date = ? AND NOT cancelled", date))
	var reserved []api.Slot
	for _, b := range bookings {
		if IsActive(b) {
			reserved = append(reserved, b.Slot)
		}
	}
	return reserved, err
}

// Search returns the restaurants with a free slot on in.Date. If in.Date is empty, it tries today and then
// tomorrow.
func Search(v *ledger.View, in api.RestaurantsInput) (api.Restaurants, error) {
	if in.Date == "" {
		in.Date = v.Today()
		if found, err := Search(v, in); err != nil || len(found.Restaurants) > 0 {
			return found, err
		}
		in.Date = in.Date.AddDays(1)
	}
	if last := v.Today().AddDays(maxDaysAhead); in.Date < v.Today() || in.Date > last {
		return api.Restaurants{}, api.Invalid("date", "Tables can be booked from %s to %s.", v.Today(), last)
	}
	reserved, err := listReservedSlots(v, in.Date)
	party := cmp.Or(in.PartySize, defaultPartySize)
	var found api.Restaurants
	for _, r := range merchant.Restaurants {
		free := slices.DeleteFunc(listSlots(v, r, in.Date), func(slot api.Slot) bool { return slices.Contains(reserved, slot) })
		if len(free) > 0 && party <= r.MaxPartySize && merchant.MatchesQuery(in.Query, r.Name, r.Cuisine, "restaurant") {
			found.Restaurants = append(found.Restaurants, api.Restaurant{
				RestaurantID: r.ID, Name: r.Name, Cuisine: r.Cuisine, MaxPartySize: r.MaxPartySize,
				DepositMinor: r.DepositMinor * int64(party), Currency: r.Currency, Slots: free,
			})
		}
	}
	return found, err
}
