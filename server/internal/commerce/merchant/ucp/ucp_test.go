package ucp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp/ucptest"
	"github.com/finfence/finfence/server/internal/platform/safehttp"
)

// The kettle's serial number passes the Luhn check, like a card number.
const kettle = "gid://shop/Variant/40000000000002"

var (
	home = merchant.Address{
		ID: "addr_1", Label: "Home", Recipient: "Demo Account Holder", Street: "1 Example Street",
		City: "Springfield", Region: "IL", PostalCode: "62701", Country: "US",
	}
	payment = merchant.Payment{Token: "tok_1"}
)

// shopClient is a test client connected to one fake shop.
type shopClient struct {
	*testing.T
	merchant.Shop
	fake *ucptest.Shop
}

func newClient(t *testing.T, allow ...string) ucp.Client {
	guard, err := safehttp.NewGuard(allow)
	require.NoError(t, err)
	return ucp.Client{HTTP: guard.Client(time.Minute, ucp.MaxResponseBytes), ProfileURL: "https://finfence.example.com" + ucp.ProfilePath}
}

func connectToFakeShop(t *testing.T) shopClient {
	fake := ucptest.Start(t)
	client := newClient(t, "127.0.0.1")
	fake.Set(func(s *ucptest.Settings) { s.APIKey = "shop-key" })
	link, err := client.Discover(t.Context(), fake.URL)
	require.NoError(t, err)
	link.APIKey = "shop-key"
	link.Email = "buyer@example.com"
	return shopClient{t, client.Open(link), fake}
}

func (v shopClient) priceCart(optionID string) (merchant.Terms, error) {
	items := []merchant.Item{{ProductID: kettle, Quantity: 1}, {ProductID: "mug", Quantity: 2}}
	return v.Price(v.Context(), merchant.Cart{Items: items, Address: &home, OptionID: optionID})
}

func (v shopClient) createQuote() merchant.Quote {
	terms, err := v.priceCart("")
	require.NoError(v, err)
	return merchant.Quote{ID: "q_" + terms.Session, Terms: terms}
}

func (v shopClient) requireState(order merchant.Order, err error) merchant.OrderState {
	require.NoError(v, err)
	return order.State
}

// scenarios run here to check behaviour, and under the reference tag to validate their messages.
var scenarios = map[string]func(v shopClient){
	"search and look up": func(v shopClient) {
		first, next, err := v.Search(v.Context(), "st", "")
		require.NoError(v, err)
		expected := merchant.Product{ID: kettle, Title: "Steel Kettle", Description: "A fine Steel Kettle.", PriceMinor: 4000, Currency: "USD", Available: true}
		assert.Equal(v, []merchant.Product{expected}, first)
		second, next, err := v.Search(v.Context(), "st", next)
		require.NoError(v, err)
		assert.Equal(v, "mug", second[0].ID)
		assert.Empty(v, next)

		actual, err := v.Product(v.Context(), kettle)
		require.NoError(v, err)
		assert.Equal(v, expected, actual)
		_, err = v.Product(v.Context(), "none")
		assert.ErrorIs(v, err, merchant.ErrNoProduct)
	},
	"buy once, then ship": func(v shopClient) {
		quote := v.createQuote()
		assert.EqualValues(v, 4000+2*900+500+580, quote.TotalMinor)
		assert.Equal(v, merchant.Delivery{Address: home, Option: merchant.DeliveryOption{ID: "post", Title: "By post", PriceMinor: 500}}, quote.Delivery)
		require.NoError(v, v.Recheck(v.Context(), quote))
		assert.Equal(v, merchant.NotPlaced, v.requireState(v.Lookup(v.Context(), quote)))
		for range 2 {
			assert.Equal(v, merchant.Accepted, v.requireState(v.Place(v.Context(), quote, payment)))
		}
		assert.Equal(v, []string{"tok_1"}, v.fake.Tokens())
		assert.Equal(v, merchant.Accepted, v.requireState(v.Cancel(v.Context(), quote)), "too late to cancel")
		v.fake.Set(func(s *ucptest.Settings) { s.Shipped = true })
		assert.Equal(v, merchant.Fulfilled, v.requireState(v.Lookup(v.Context(), quote)))
	},
	"choose a delivery": func(v shopClient) {
		terms, err := v.priceCart("courier")
		require.NoError(v, err)
		assert.EqualValues(v, 4000+2*900+1500+580, terms.TotalMinor)
		assert.Len(v, terms.Options, 2)
	},
	"a new price is never paid": func(v shopClient) {
		quote := v.createQuote()
		v.fake.Set(func(s *ucptest.Settings) { s.Items[1].Price++ })
		require.ErrorIs(v, v.Recheck(v.Context(), quote), merchant.ErrQuoteChanged)
		assert.Equal(v, merchant.Rejected, v.requireState(v.Place(v.Context(), quote, payment)))
		assert.Empty(v, v.fake.Tokens())
	},
	"a lost reply is looked up": func(v shopClient) {
		quote := v.createQuote()
		v.fake.Set(func(s *ucptest.Settings) { s.LoseReply = true })
		_, err := v.Place(v.Context(), quote, payment)
		require.Error(v, err)
		assert.Equal(v, merchant.Accepted, v.requireState(v.Lookup(v.Context(), quote)))
		assert.Len(v, v.fake.Tokens(), 1)
	},
	"a lost request is cancelled permanently": func(v shopClient) {
		quote := v.createQuote()
		v.fake.Set(func(s *ucptest.Settings) { s.LoseRequest = true })
		_, err := v.Place(v.Context(), quote, payment)
		require.Error(v, err)
		assert.Equal(v, merchant.Cancelled, v.requireState(v.Cancel(v.Context(), quote)))
		v.fake.Set(func(s *ucptest.Settings) { s.LoseRequest = false })
		assert.Equal(v, merchant.Cancelled, v.requireState(v.Place(v.Context(), quote, payment)))
		assert.Empty(v, v.fake.Tokens())
	},
	"a rejected token closes the checkout": func(v shopClient) {
		quote := v.createQuote()
		v.fake.Set(func(s *ucptest.Settings) { s.Outcome = "incomplete" })
		order, err := v.Place(v.Context(), quote, payment)
		require.NoError(v, err)
		assert.Equal(v, merchant.Order{State: merchant.Rejected, Reason: "The token was refused."}, order)
		assert.Equal(v, merchant.Cancelled, v.requireState(v.Lookup(v.Context(), quote)))
	},
	"a slow order is polled, not sent again": func(v shopClient) {
		quote := v.createQuote()
		v.fake.Set(func(s *ucptest.Settings) { s.Outcome = "complete_in_progress" })
		for range 2 {
			assert.Equal(v, merchant.InProgress, v.requireState(v.Place(v.Context(), quote, payment)))
		}
		assert.Equal(v, merchant.InProgress, v.requireState(v.Cancel(v.Context(), quote)))
		v.fake.Set(func(s *ucptest.Settings) { s.Outcome = "completed" })
		assert.Equal(v, merchant.Accepted, v.requireState(v.Lookup(v.Context(), quote)))
		assert.Len(v, v.fake.Tokens(), 1)
	},
	"the shop requires user action": func(v shopClient) {
		quote := v.createQuote()
		v.fake.Set(func(s *ucptest.Settings) { s.Outcome = "requires_escalation" })
		order, err := v.Place(v.Context(), quote, payment)
		require.NoError(v, err)
		assert.Equal(v, merchant.Order{State: merchant.RequiresAction, Reason: "Confirm your age.", ContinueURL: "https://shop.example.com/continue"}, order)
	},
	"carts that cannot be quoted": func(v shopClient) {
		_, err := v.Price(v.Context(), merchant.Cart{Items: []merchant.Item{{ProductID: "mug", Quantity: 1}}})
		assert.Equal(v, &merchant.RejectionError{Reason: "Choose a delivery."}, err)
		v.fake.Set(func(s *ucptest.Settings) { s.Overcharge = 1 })
		_, err = v.priceCart("")
		require.ErrorContains(v, err, "do not add up")
		v.fake.Set(func(s *ucptest.Settings) { s.Items[0].SoldOut = true })
		_, err = v.priceCart("")
		assert.Equal(v, &merchant.RejectionError{Reason: "That item is not in stock."}, err)
	},
	"a shop's text is bounded and masked": func(v shopClient) {
		v.fake.Set(func(s *ucptest.Settings) {
			s.Items[0].Title = "Kettle\n\u202e4242 4242\u200b 4242 4242\x00"
			s.Warning = strings.Repeat("é", 5000)
		})
		quote := v.createQuote()
		assert.Equal(v, "Kettle ****4242", quote.Lines[0].Title)
		assert.Len(v, []rune(quote.Notices[0]), 1000)
	},
}

func TestClient_Scenarios(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) { scenario(connectToFakeShop(t)) })
	}
}

func TestDiscover_ReportsMissingRequirement(t *testing.T) {
	for expected, change := range map[string]func(*ucptest.Settings){
		"does not speak UCP 2026-08-25":       func(s *ucptest.Settings) { s.Version = "2026-01-11" },
		"does not accept the payment handler": func(s *ucptest.Settings) { s.Handler = "com.example.pay" },
		"HTTP 503":                            func(s *ucptest.Settings) { s.Down = true },
	} {
		fake := ucptest.Start(t)
		fake.Set(change)
		_, err := newClient(t, "127.0.0.1").Discover(t.Context(), fake.URL)
		assert.ErrorContains(t, err, expected)
	}
}

func TestDiscover_RejectsPrivateAddressByDefault(t *testing.T) {
	fake := ucptest.Start(t)
	_, err := newClient(t).Discover(t.Context(), fake.URL)
	require.ErrorContains(t, err, "FF_OUTBOUND_ALLOW")
	assert.Empty(t, fake.Exchanges())
}
