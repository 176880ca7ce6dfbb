package ledger_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

func requireTotalsEqualRows(t *testing.T, user *apptest.User) {
	t.Helper()
	user.Read(func(v *ledger.View) error {
		differences, err := v.Totals.Compare()
		require.Empty(t, differences)
		return err
	})
}

func buildLargeAmountImport(accountName string, rowCount int) apptest.Args {
	var content strings.Builder
	content.WriteString("Date,Description,Amount\n")
	for i := range rowCount {
		fmt.Fprintf(&content, "2026-03-14,Shop %d,-999999999999.99\n", i)
	}
	return apptest.Args{"content": content.String(), "account": accountName, "sign": "keep"}
}

func TestAmountVolume_RejectsWritesPastTheLimit(t *testing.T) {
	user := apptest.Start(t).NewUser()
	client := user.NewKeyClient()
	account := user.CreateAccount("Checking", ledger.Checking)
	smallRow := user.AddTransaction(account, "2026-03-01", -100, "Cafe", "coffee")

	apptest.CallExpectingError(client, api.ImportStatement, buildLargeAmountImport("Checking", 50_000), api.CodeTooLarge)
	apptest.Call(client, api.ImportStatement, buildLargeAmountImport("Checking", 1000))
	apptest.CallExpectingError(client, api.ImportStatement, buildLargeAmountImport("Checking", 1001), api.CodeTooLarge)
	apptest.CallExpectingError(client, api.CreateTransaction, apptest.Args{"account_id": account.ID, "date": "2026-03-02", "amount": "999999999999.99"}, api.CodeTooLarge)
	apptest.CallExpectingError(client, api.UpdateTransaction, apptest.Args{"id": smallRow.ID, "expected_version": 1, "amount": "-999999999999.99"}, api.CodeTooLarge)
	apptest.Call(client, api.CreateTransaction, apptest.Args{"account_id": account.ID, "date": "2026-03-02", "amount": "-9.00"})

	summary := apptest.Call(client, api.GetMonthSummary, apptest.Args{"month": "2026-03"}).Data
	assert.Equal(t, "1000000000000000.00", summary.TotalExpenses)
	requireTotalsEqualRows(t, user)
	user.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(account.ID) })
	requireTotalsEqualRows(t, user)
}

func TestAmountVolume_StoredLedgerOverTheLimitRecovers(t *testing.T) {
	for _, remedy := range []string{"undo the import", "delete the account"} {
		t.Run(remedy, func(t *testing.T) {
			server := apptest.Start(t)
			user := server.NewUser()
			client := user.NewKeyClient()
			checking := user.CreateAccount("Checking", ledger.Checking)
			damaged := user.CreateAccount("Damaged", ledger.Checking)
			user.SetBalance(checking, "2026-02-01", 1000)
			user.AddTransaction(checking, "2026-03-01", -100, "Cafe", "coffee")
			imported := apptest.Call(client, api.ImportStatement, buildLargeAmountImport("Damaged", 100)).Data
			// These 100 rows have the same sum as two imports of 50,000 rows at the largest amount.
			database := server.DB.Query(t.Context())
			require.NoError(t, database.Exec("UPDATE transactions SET amount = amount * 1000 WHERE account_num = ?", damaged.Num).Error)
			require.NoError(t, database.Exec("INSERT INTO server_settings (name, value) VALUES ('totals_are_stale', '')").Error)
			server.StartReplica()

			rejection := apptest.CallExpectingError(client, api.GetMonthSummary, apptest.Args{"month": "2026-03"}, api.CodeConflict)
			assert.Contains(t, rejection.Message, "Undo the import")
			user.AddTransaction(checking, "2026-03-02", -200, "Cafe", "coffee")
			user.SetBalance(damaged, "2026-02-01", 0)
			if remedy == "undo the import" {
				_, err := server.Importer.Undo(t.Context(), user.ID, imported.ID)
				require.NoError(t, err)
			} else {
				user.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(damaged.ID) })
			}

			assert.Equal(t, "3.00", apptest.Call(client, api.GetMonthSummary, apptest.Args{"month": "2026-03"}).Data.TotalExpenses)
			assert.Equal(t, "7.00", apptest.Call(client, api.GetAccount, apptest.Args{"id": checking.ID}).Data.Balance.Amount)
			requireTotalsEqualRows(t, user)
		})
	}
}

func TestSum_ReportsAnOverflowingConversionAsUnconverted(t *testing.T) {
	user := apptest.Start(t).NewUser()
	user.CreateAccount("Checking", ledger.Checking)
	user.AddTransaction(user.CreateAccount("Euros", ledger.Checking, "EUR"), "2026-03-01", -money.MaxMinor, "Shop", "shopping")
	user.Write(func(v *ledger.View) error {
		return v.Rates.Set(exchangerate.ExchangeRate{Currency: "EUR", Base: "USD", Date: "2026-01-01", Rate: "100000"})
	})
	summary := apptest.Call(user.NewKeyClient(), api.GetMonthSummary, apptest.Args{"month": "2026-03"}).Data
	assert.Equal(t, "0.00", summary.TotalExpenses)
	assert.NotEmpty(t, summary.Unconverted)
}
