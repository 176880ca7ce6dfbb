package apptest

import (
	"crypto/rand"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app/demo"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// User is a user of a Server.
type User struct {
	*identity.User
	Password string
	Server   *Server
}

// NewUser adds a user with an empty ledger.
func (s *Server) NewUser() *User { return s.addUser(false) }

// NewDemoUser adds a user with the sample household and wallet.
func (s *Server) NewDemoUser() *User {
	s.T.Helper()
	u := s.addUser(true)
	require.NoError(s.T, demo.Seed(s.T.Context(), s.Ledgers, u.ID, demo.Months))
	return u
}

func (s *Server) addUser(isDemo bool) *User {
	s.T.Helper()
	email := strings.ToLower(rand.Text()[:8]) + "@example.com"
	u := &User{User: &identity.User{Email: email, MayConnect: true, IsDemo: isDemo}, Password: rand.Text(), Server: s}
	require.NoError(s.T, s.Users.Create(s.T.Context(), u.User, u.Password))
	return u
}

// SignIn returns a browser that is signed in to the dashboard as the user.
func (u *User) SignIn() *pagetest.Visitor {
	return pagetest.SignIn(u.Server.T, u.Server.URL, u.Email, u.Password)
}

// NewKeyClient returns a client with a new API key. Its policy has full access and the highest rate limit, modified by options.
func (u *User) NewKeyClient(options ...func(*connection.Policy)) *Client {
	t := u.Server.T
	t.Helper()
	policy := connection.NewFullAccessPolicy(connection.MaxRateLimit)
	for _, option := range options {
		option(&policy)
	}
	created, key, err := u.Server.Connections.CreateKey(t.Context(), u.ID, "Test key", policy, connection.MaxKeyDays)
	require.NoError(t, err)
	return &Client{Server: u.Server, Token: key, Connection: created}
}

// WithHiddenFields is a policy option that hides fields.
func WithHiddenFields(fields ...api.Field) func(*connection.Policy) {
	return func(f *connection.Policy) { f.Privacy.Hidden = fields }
}

// WithScopes is a policy option that grants only scopes.
func WithScopes(scopes ...api.Scope) func(*connection.Policy) {
	return func(f *connection.Policy) { f.Scopes = scopes }
}

// WithoutAccounts is a policy option that excludes the accounts ids.
func WithoutAccounts(ids ...string) func(*connection.Policy) {
	return func(f *connection.Policy) { f.Privacy.ExcludedAccounts = ids }
}

// WithoutCategories is a policy option that excludes the categories ids.
func WithoutCategories(ids ...string) func(*connection.Policy) {
	return func(f *connection.Policy) { f.Privacy.ExcludedCategories = ids }
}

// Write runs fn in a write transaction on the owner's view.
func (u *User) Write(fn func(*ledger.View) error) {
	u.Server.T.Helper()
	require.NoError(u.Server.T, u.Server.Ledgers.Write(u.Server.T.Context(), ledger.Owner(u.ID), fn))
}

// Read runs fn on the owner's view.
func (u *User) Read(fn func(*ledger.View) error) {
	u.Server.T.Helper()
	require.NoError(u.Server.T, u.Server.Ledgers.Read(u.Server.T.Context(), ledger.Owner(u.ID), fn))
}

// CreateAccount creates an account. currency defaults to USD.
func (u *User) CreateAccount(name string, kind ledger.AccountType, currency ...money.Currency) (account *ledger.Account) {
	u.Server.T.Helper()
	u.Write(func(v *ledger.View) (err error) {
		account, err = v.Metadata.CreateAccount(ledger.Account{Name: name, Type: kind, Currency: append(currency, "USD")[0]})
		return err
	})
	return account
}

// GetCategory returns the system category with key, or nil if key is empty.
func (u *User) GetCategory(key string) (category *ledger.Category) {
	u.Server.T.Helper()
	u.Read(func(v *ledger.View) error {
		category = v.SystemCategory(key)
		return nil
	})
	require.Equal(u.Server.T, key == "", category == nil, "category %q", key)
	return category
}

// AddTransaction inserts an imported transaction in the system category categoryKey, or uncategorized if that is empty.
func (u *User) AddTransaction(account *ledger.Account, date money.Date, minor int64, merchant, categoryKey string) *ledger.Transaction {
	u.Server.T.Helper()
	t := &ledger.Transaction{Account: account, Date: date, Amount: minor, Merchant: merchant, Category: u.GetCategory(categoryKey), Source: ledger.FromImport}
	u.Write(func(v *ledger.View) error { return v.Insert(t) })
	return t
}

// SetBalance records account's balance at the end of date.
func (u *User) SetBalance(account *ledger.Account, date money.Date, minor int64) {
	u.Server.T.Helper()
	u.Write(func(v *ledger.View) error {
		return v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: date, Amount: minor})
	})
}

// MergeAccounts merges from into into as the owner, with any disclosure confirmed.
func (u *User) MergeAccounts(from, into *ledger.Account) importer.MergePreview {
	t := u.Server.T
	t.Helper()
	request := importer.MergeRequest{FromID: from.ID, IntoID: into.ID}
	merged, err := u.Server.AccountMerger.Merge(t.Context(), u.ID, request)
	require.NoError(t, err)
	return merged
}
