package demo

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/money"
)

func TestSeed_PairsTransfersAndIncludesEveryRowKind(t *testing.T) {
	options := databasetest.Options(t)
	options.Clock = func() time.Time { return time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC) }
	db := databasetest.OpenWith(t, options)
	keys, err := secret.New(strings.Repeat("s", 32))
	require.NoError(t, err)
	store := ledger.NewStore(db, keys, authorization.WriteAuthorizer{}, ledger.Hooks{})
	user := &identity.User{Email: "demo@example.com", IsDemo: true}
	require.NoError(t, identity.NewStore(db, identity.TestHashCost, ledger.Create).Create(t.Context(), user, "a long enough password"))
	require.NoError(t, Seed(t.Context(), store, user.ID, Months))

	require.NoError(t, store.Read(t.Context(), ledger.Owner(user.ID), func(v *ledger.View) error {
		rows, err := v.ListTransactions(ledger.Filter{}, 0)
		require.NoError(t, err)
		var uncategorized, pending, split int
		for _, row := range rows {
			switch {
			case row.IsUncategorized():
				uncategorized++
			case row.IsSplit():
				split++
			case row.Pending:
				pending++
			}
			acrossCurrencies := strings.Contains(row.Description, "OWN ACCOUNT")
			if row.IsTransfer() && row.Account.Type != ledger.Loan && !acrossCurrencies {
				assert.NotEmpty(t, row.Pair.ID, "%s %s", row.Date, row.Description)
			}
		}
		assert.Equal(t, 5, uncategorized)
		assert.Positive(t, pending)
		assert.Positive(t, split)
		return nil
	}))
}

func TestGenerateHistory_BalancesArePlausibleOnAnyDate(t *testing.T) {
	for today := money.Date("2027-01-01"); today < "2031"; today = today.AddDays(47) {
		running := getOpeningBalances()
		entries, closing := generateHistory(today, Months, getOpeningBalances())
		for _, e := range entries {
			require.LessOrEqual(t, e.date, today)
			running[e.account] += e.amount
			require.Positive(t, running[Checking], "overdrawn on %s of a demo made on %s", e.date, today)
		}
		assert.Less(t, closing[Checking], int64(25_000_00), today)
		assert.Less(t, closing[Quicksilver], int64(-1_000_00), today)
		assert.Positive(t, closing[Euros], today)
	}
}
