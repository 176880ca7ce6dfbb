package backup_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/go-webauthn/webauthn/webauthn"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/app/demo"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/merchant/ucp/ucptest"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
)

// createPopulatedUser fills every table: a household, an import, a bank link, a mandate,
// outside services, a passkey, and a call to every operation.
func createPopulatedUser(s *apptest.Server) (*apptest.User, *apptest.Client) {
	t := s.T
	u := s.NewUser()
	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Model(u.User).Update("is_demo", true).Error }))
	require.NoError(t, demo.Seed(t.Context(), s.Ledgers, u.ID, 1))
	u.SignIn()
	key := u.NewKeyClient()
	callEveryOperation(u, key)
	for range 2 { // the second time leaves a listing
		apptest.Call(key, api.ImportStatement, apptest.Args{"account": "Wallet", "date_order": "dmy", "content": "Date,Description,Amount\n03/04/2026,Café,-4.50\n"})
	}
	// These leave stated balances, a date shift, a possible duplicate and a cancellation.
	for _, content := range []string{
		"Date,Description,Amount,Balance\n2026-05-01,Rent,-9.00,91.00\n2026-05-04,Books,-2.00,89.00\n2026-05-08,Taxi,-7.00,82.00\n",
		"Date,Payee,Debit,Credit\n2026-05-05,Books,2.00,\n2026-05-09,Taxi,7.00,\n2026-05-12,Bus,1.00,\n",
		"Date,Text,Debit,Credit,Status\n2026-05-13,Bus,1.00,,Posted\n2026-05-13,Hotel,5.00,,Reverted\n",
	} {
		apptest.Call(key, api.ImportStatement, apptest.Args{"account": "Wallet", "content": content})
	}
	u.Write(func(v *ledger.View) error {
		return categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByText, Pattern: "Zürich", CategoryID: v.SystemCategory("travel").ID})
	})
	u.Write(func(v *ledger.View) error {
		return recurring.SaveRule(v, recurring.Rule{
			AccountID: v.FindAccountByName(demo.Checking).ID, Merchant: "Piano lessons", Amount: -80_00, Frequency: recurring.Monthly, FirstDue: v.Today(),
		})
	})
	linkBank(u)
	grantMandate(u)
	addExternalServices(u)
	addPasskey(u)
	// Every import clears merchant_changes, so a row edit comes last.
	apptest.Call(key, api.CreateTransaction, apptest.Samples[api.CreateTransaction.Operation](u, key))
	return u, key
}

func callEveryOperation(u *apptest.User, key *apptest.Client) {
	for _, op := range api.Catalog() {
		require.Nil(u.Server.T, key.Send(op, apptest.Samples[op](u, key)).Err, op.Name)
	}
}

func linkBank(u *apptest.User) {
	s := u.Server
	t := u.Server.T
	bank := simplefintest.Start(t, s.Clock.Now, simplefintest.State{Version: 2, Accounts: []simplefintest.Account{
		{Bank: "Example", ID: "1", Name: "Saver", Currency: "USD", Balance: "5", Rows: []simplefintest.Row{{ID: "a", Amount: "5", At: s.Clock.Now()}}},
	}})
	id, err := s.BankSync.Connect(t.Context(), u.ID, "", bank.SetupToken())
	require.NoError(t, err)
	u.Write(func(v *ledger.View) error {
		link, err := banksync.GetLink(v, id)
		require.NoError(t, err)
		return banksync.Assign(v, id, map[string]banksync.Assignment{link.Feeds[0].ID: {NewType: ledger.Savings}})
	})
	require.NoError(t, s.BankSync.SyncNow(t.Context(), u.ID, id))
}

func grantMandate(u *apptest.User) {
	s := u.Server
	t := u.Server.T
	require.NoError(t, s.Purchases.CreateMandate(t.Context(), &purchase.Mandate{
		UserID: u.ID, ConnectionID: u.NewOAuthClient().Connection.ID, Currency: "USD", PerPurchaseMinor: 50_00, TotalMinor: 100_00, MaxCount: 2, PeriodDays: 7,
		Allowed: purchase.MandateAllowlist{Categories: []string{"gas"}, Cards: []string{"card_bce"}}, StartsAt: s.DB.Now(), EndsAt: s.DB.Now().Add(time.Hour),
	}))
	limits, _, err := s.Purchases.GetLimits(t.Context(), u.ID)
	require.NoError(t, err)
	limits.PerPurchase--
	require.NoError(t, s.Purchases.SetLimits(t.Context(), u.ID, limits, true))
}

func addExternalServices(u *apptest.User) {
	s := u.Server
	t := u.Server.T
	require.NoError(t, s.Shops.AddShop(t.Context(), u.ID, merchant.ShopInput{Name: "Kettle Shop", URL: ucptest.Start(t).URL, Country: "US", Category: "electronics"}))

	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	notifier := purchase.Notifier{DB: s.DB, Keys: s.Keys, Client: hook.Client()}
	require.NoError(t, notifier.SetTarget(t.Context(), u.ID, purchase.Webhook, hook.URL))

	// A server pays on one rail, and this one's purchases went to the simulator.
	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error {
		return tx.Exec("INSERT INTO issuing_cards (id, user_id, card_ref, currency) VALUES (?, ?, 'card_bce', 'USD')", "ic_"+rand.Text(), u.ID).Error
	}))
}

// addPasskey stores a passkey credential, and leaves an unanswered sign-in challenge.
func addPasskey(u *apptest.User) {
	s := u.Server
	t := u.Server.T
	passkey := identity.Passkey{ID: rand.Text(), UserID: u.ID, Name: "Phone", Credential: webauthn.Credential{ID: []byte{1, 2, 3}, PublicKey: []byte{4, 5, 6}}}
	require.NoError(t, s.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Create(&passkey).Error }))
	_, err := s.Auth.BeginPasskeySignIn(t.Context(), identity.Browser{Address: "127.0.0.1"})
	require.NoError(t, err)
}
