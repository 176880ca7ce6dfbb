// Package shopping serves the pages for delivery addresses, external shops and restaurant bookings.
package shopping

import (
	"embed"

	"github.com/finfence/finfence/server/internal/commerce/booking"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

//go:embed *.html
var files embed.FS

var (
	addressesPage = page.Parse[[]merchant.Address](files, "addresses.html")
	shopsPage     = page.Parse[shopsView](files, "shops.html")
	bookingsPage  = page.Parse[bookingsView](files, "bookings.html")
)

// Pages contains the handlers' dependencies.
type Pages struct {
	Ledgers *ledger.Store
	Shops   *merchant.Service
}

// Mount registers the pages on site. Adding an address or shop requires reauthentication, because it is a new destination for
// goods or money.
func (p Pages) Mount(site *page.Site) {
	site.GET("/addresses", p.showAddresses)
	site.POST("/addresses", p.addAddress, p.showAddresses)
	site.POST("/addresses/:id/default", p.setDefaultAddress, p.showAddresses)
	site.POST("/addresses/:id/remove", p.removeAddress, p.showAddresses)

	site.GET("/shops", p.showShops)
	site.POST("/shops", p.addShop, p.showShops)
	site.POST("/shops/:id/remove", p.removeShop, p.showShops)

	site.GET("/bookings", p.showBookings)
	site.POST("/bookings/:id/cancel", p.cancelBooking, p.showBookings)
}

func (p Pages) showAddresses(r *page.Request) error {
	return page.Show(r, p.Ledgers, addressesPage, func(v *ledger.View, addresses *[]merchant.Address) (err error) {
		*addresses, err = merchant.ListAddresses(v.DB.Tx(), v.UserID)
		return err
	})
}

func (p Pages) addAddress(r *page.Request) error {
	address := merchant.Address{
		Label: r.Required("label"), Recipient: r.Required("recipient"), Street: r.Required("street"), City: r.Required("city"),
		Region: r.Text("region"), PostalCode: r.Text("postal_code"), Country: r.Required("country"),
	}
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	return page.WriteAndRedirect(r, p.Ledgers, "/addresses", func(v *ledger.View) (string, error) {
		return "Address added.", merchant.AddAddress(v.DB.Tx(), v.UserID, address)
	})
}

func (p Pages) setDefaultAddress(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, "/addresses", func(v *ledger.View) (string, error) {
		return "Default address changed.", merchant.SetDefaultAddress(v.DB.Tx(), v.UserID, r.Param("id"))
	})
}

func (p Pages) removeAddress(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, "/addresses", func(v *ledger.View) (string, error) {
		return "Address removed.", merchant.RemoveAddress(v.DB.Tx(), v.UserID, r.Param("id"))
	})
}

type shopsView struct {
	ExternalShops []merchant.ExternalShop
	Merchants     []api.Merchant
	Categories    []page.Option
}

func (p Pages) showShops(r *page.Request) error {
	return page.Show(r, p.Ledgers, shopsPage, func(v *ledger.View, view *shopsView) error {
		listed, err := merchant.ListMerchants(v.DB.Tx(), v.UserID)
		if err != nil {
			return err
		}
		view.Merchants = listed.Merchants
		view.Categories = page.EnumOptions(append(rewards.ListRewardableCategories(), rewards.Other))
		view.ExternalShops, err = merchant.ListExternalShops(v.DB.Tx(), v.UserID)
		return err
	})
}

func (p Pages) addShop(r *page.Request) error {
	shop := merchant.ShopInput{
		Name: r.Required("name"), URL: r.Required("address"), Country: r.Required("country"),
		Category: rewards.Category(r.Required("category")), APIKey: r.Text("api_key"), Email: r.Text("email"),
	}
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := p.Shops.AddShop(r.Ctx(), r.User.ID, shop); err != nil {
		return err
	}
	return r.RedirectWithFlash("/shops", "Shop added.")
}

func (p Pages) removeShop(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, "/shops", func(v *ledger.View) (string, error) {
		return "Shop removed.", merchant.RemoveShop(v.DB.Tx(), v.UserID, r.Param("id"))
	})
}

type bookingsView struct {
	Bookings []bookingView
	Next     string
}

type bookingView struct {
	api.Booking
	CanCancel bool
}

func (p Pages) showBookings(r *page.Request) error {
	return page.Show(r, p.Ledgers, bookingsPage, func(v *ledger.View, view *bookingsView) error {
		listed, err := booking.List(v, api.Paged{Cursor: r.Text("cursor")})
		for _, b := range listed.Bookings {
			view.Bookings = append(view.Bookings, bookingView{b, booking.IsActive(b) && booking.IsFuture(v, b.Slot)})
		}
		view.Next = listed.Pagination.NextCursor
		return err
	})
}

func (p Pages) cancelBooking(r *page.Request) error {
	return page.WriteAndRedirect(r, p.Ledgers, "/bookings", func(v *ledger.View) (string, error) {
		_, err := booking.Cancel(v, api.BookingInput{BookingID: r.Param("id")})
		return "Booking cancelled.", err
	})
}
