//go:build browser

package wallet_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp/ucptest"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
	"github.com/finfence/finfence/shared/api"
)

// The pages here are in states that a fresh demo does not show.
func TestBrowserWalletPages_RenderFrozenStateBookingsAndShops(t *testing.T) {
	s := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	u := s.NewDemoUser()
	c := u.NewKeyClient()
	apptest.Call(c, api.FreezeCard, nil)
	apptest.Call(c, api.FreezeCard, args{"card_ref": "card_bce"})
	for _, restaurant := range apptest.Call(c, api.SearchRestaurants, args{"date": u.Today().AddDays(2)}).Restaurants {
		apptest.Call(c, api.BookTable, args{"slot_id": restaurant.Slots[0].SlotID, "party_size": 2})
	}
	require.NoError(t, s.Shops.AddShop(t.Context(), u.ID, merchant.ShopInput{Name: "Kettles", URL: ucptest.Start(t).URL, Country: "US", Category: "retail"}))
	u.Write(func(v *ledger.View) error {
		return wallet.EditCard(v, "card_bce", func(card *wallet.Card) error {
			pick := rewards.Rule{Label: "my pick", Rate: 500, Categories: []rewards.Category{"dining", "fitness"}, Choose: 1, NeedsActivation: true}
			require.NoError(t, card.AddRule(pick, rewards.Cap{}))
			return card.AddOffer(rewards.Offer{Merchant: "Demo Books", Rate: 1000, CreditMinor: 500, Once: true}, v.Today())
		})
	})

	b := browsertest.New(t, s.URL)
	b.Open("/signin")
	b.SignIn(u.Email, u.Password)
	for name, address := range map[string]string{
		"frozen-card": "/wallet/cards/card_bce", "new-card": "/wallet/new", "missed": "/wallet/missed",
		"bookings": "/bookings", "shops": "/shops", "addresses": "/addresses",
	} {
		b.Open(address)
		browsertest.Run(b, chromedp.Evaluate[bool](`document.querySelectorAll("details").forEach((d) => (d.open = true)), true`))
		b.Check(name)
	}

	b.Open("/wallet")
	b.Check("frozen-wallet")
	b.Fill("password", u.Password)
	b.Press("Unfreeze")
	assert.False(t, apptest.Call(c, api.WalletSummary, nil).Frozen)
	b.Check("wallet")
}
