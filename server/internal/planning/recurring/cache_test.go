package recurring_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
)

func TestListStreams_CachedEqualsUncached(t *testing.T) {
	server := apptest.Start(t)
	u := server.NewUser()
	random := mathrand.New(mathrand.NewPCG(3, 3))
	accounts := []*ledger.Account{u.CreateAccount("A", ledger.Checking), u.CreateAccount("B", ledger.Credit)}
	categories := []*ledger.Category{u.GetCategory("streaming"), u.GetCategory("groceries"), u.GetCategory("food"), u.GetCategory("pets"), u.GetCategory("taxes"), nil}
	long := strings.Repeat("A very long name ", 3)
	merchants := []string{"Gym", "GYM", "Café", "CAFÉ", "", long + "one", long + "two"}
	fill := func(row *ledger.Transaction) *ledger.Transaction {
		row.Account = accounts[random.IntN(8)/7]
		row.Category = categories[random.IntN(len(categories))]
		row.Merchant = merchants[random.IntN(len(merchants))]
		row.Date = u.Today().AddMonths(-random.IntN(7))
		row.Amount = -1000
		row.Splits = nil
		if random.IntN(5) == 0 {
			row.Category, row.Splits = nil, []ledger.SplitLine{{Amount: -400, Category: row.Category}, {Amount: -600, Category: categories[random.IntN(2)]}}
		}
		return row
	}
	streamsFor := func(settings privacy.Settings) (streams []recurring.Stream) {
		require.NoError(t, server.Ledgers.Read(t.Context(), ledger.Viewer{UserID: u.ID, Privacy: settings}, func(v *ledger.View) (err error) {
			streams, err = recurring.ListStreams(v)
			return err
		}))
		return streams
	}
	errUndone := errors.New("rolled back")

	var seen int
	for step := range 150 {
		err := server.Ledgers.Write(t.Context(), ledger.Owner(u.ID), func(v *ledger.View) error {
			rows, err := v.ListTransactions(ledger.Filter{}, 0)
			require.NoError(t, err)
			switch choice := random.IntN(10); {
			case len(rows) < 25:
				require.NoError(t, v.Insert(fill(&ledger.Transaction{}), fill(&ledger.Transaction{})))
			case choice < 3:
				require.NoError(t, v.Delete(rows[random.IntN(len(rows))]))
			case choice < 9:
				require.NoError(t, v.Save(fill(rows[random.IntN(len(rows))])))
			default: // more merchants than the change log retains
				manyRows := []*ledger.Transaction{fill(&ledger.Transaction{})}
				for i := range 70 {
					manyRows = append(manyRows, &ledger.Transaction{Account: accounts[0], Date: u.Today(), Merchant: fmt.Sprint("Stall ", i)})
				}
				require.NoError(t, errors.Join(v.Insert(manyRows...), v.Delete(manyRows[1:]...)))
			}
			if step%5 > 0 {
				return nil
			}
			_, err = recurring.ListStreams(v)
			require.NoError(t, err)
			return errUndone
		})
		require.Equal(t, step%5 == 0, errors.Is(err, errUndone), err)
		if step%5 == 0 {
			continue
		}
		for _, settings := range []privacy.Settings{{}, {Hidden: []api.Field{api.FieldMerchant}}, {ExcludedCategories: []string{categories[1].ID}}} {
			uncachedSettings := settings // excluding a nonexistent account produces a cache miss
			uncachedSettings.ExcludedAccounts = []string{rand.Text()}
			fresh := streamsFor(uncachedSettings)
			cached := streamsFor(settings)
			require.Equal(t, fresh, cached, "step %d, %+v", step, settings)
			for _, stream := range cached { // as a page that lists the newest first does
				slices.Reverse(stream.Payments)
			}
			seen += len(fresh)
		}
	}
	require.Greater(t, seen, 100)
}

func TestListRecurring_FindsBillsAmongManyRows(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Card", ledger.Credit)
	today := u.Today()
	row := func(merchant string, daysAgo int, amount int64) *ledger.Transaction {
		return &ledger.Transaction{Account: account, Merchant: merchant, Date: today.AddDays(-daysAgo), Amount: amount}
	}
	rows := []*ledger.Transaction{row("Insurer", 700, -54000), row("Insurer", 335, -54000)}
	for i := range 21_000 {
		rows = append(rows, row("Kiosk", i%20, -100))
	}
	for i := range 200 {
		rows = append(rows, row("Big Shop", i*i%401, int64(-20000-i*7)))
	}
	for month := range 6 {
		rows = append(rows, &ledger.Transaction{Account: account, Merchant: "BIG SHOP", Date: today.AddMonths(-month), Amount: -1499})
	}
	u.Write(func(v *ledger.View) error { return v.Insert(rows...) })

	key := u.NewKeyClient()
	listed := apptest.Call(key, api.ListRecurring, nil).Data
	require.Len(t, listed, 2)
	for frequency, paid := range map[string]*ledger.Transaction{"yearly": rows[0], "monthly": rows[len(rows)-1]} {
		stream := listed[slices.IndexFunc(listed, func(r api.Recurring) bool { return r.Frequency == frequency })]
		require.Equal(t, paid.Merchant, stream.Merchant)
		require.Equal(t, stream.ID, apptest.Call(key, api.GetTransaction, map[string]any{"id": paid.ID}).Data.RecurringRuleID)
	}
}
