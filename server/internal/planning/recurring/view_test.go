package recurring_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/recurring"
)

// A payment has been missed only if the account has a visible row from after it was due.
func TestListStreams_LaterVisibleRowEndsStream(t *testing.T) {
	server := apptest.Start(t)
	for name, c := range map[string]struct {
		daysAhead  int
		categories [2]string
		expected   recurring.Status
	}{
		"a split":               {0, [2]string{"groceries", "coffee"}, recurring.Ended},
		"a partly hidden split": {0, [2]string{"groceries", "pets"}, recurring.Ended},
		"a wholly hidden split": {0, [2]string{"pets", "pets"}, recurring.Active},
		"a postdated row":       {5, [2]string{"groceries", "coffee"}, recurring.Active},
	} {
		u := server.NewUser()
		account := u.CreateAccount("Checking", ledger.Checking)
		for month := range 6 {
			u.AddTransaction(account, u.Today().AddDays(-55).AddMonths(-month), -999, "Streamer", "streaming")
		}
		later := &ledger.Transaction{Account: account, Date: u.Today().AddDays(c.daysAhead), Merchant: "Market", Amount: -300, Source: ledger.FromImport, Splits: []ledger.SplitLine{
			{Amount: -100, Category: u.GetCategory(c.categories[0])}, {Amount: -200, Category: u.GetCategory(c.categories[1])},
		}}
		u.Write(func(v *ledger.View) error { return v.Insert(later) })

		viewer := ledger.Viewer{UserID: u.ID, Privacy: privacy.Settings{ExcludedCategories: []string{u.GetCategory("pets").ID}}}
		require.NoError(t, server.Ledgers.Read(t.Context(), viewer, func(v *ledger.View) error {
			streams, err := recurring.ListStreams(v)
			require.Len(t, streams, 1, name)
			assert.Equal(t, c.expected, streams[0].Status, name)
			return err
		}))
	}
}
