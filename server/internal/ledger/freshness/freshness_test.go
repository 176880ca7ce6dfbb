package freshness_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

func getDataThrough(c *apptest.Client, accountID string) money.Date {
	return apptest.Call(c, api.GetAccount, apptest.Args{"id": accountID}).Data.DataThrough
}

// newStaleHousehold returns a household on 20 June whose checking data ends on 16 May and whose card data is 7 days old. Its cash
// account is kept by hand.
func newStaleHousehold(t *testing.T) (planningtest.Household, []api.StaleAccount) {
	h := planningtest.NewHousehold(t)
	h.AddTransaction(h.Checking, "2026-05-16", -10_00, "Grocer", "groceries")
	h.AddTransaction(h.Card, "2026-06-13", -20_00, "Cafe", "groceries")
	cash := h.CreateAccount("Cash", ledger.Cash)
	h.SetBalance(cash, "2026-01-01", 50_00)
	for _, account := range []*ledger.Account{cash, h.Checking} {
		apptest.Call(h.Client, api.CreateTransaction, apptest.Args{"account_id": account.ID, "amount": "-5", "date": "2026-06-01", "merchant": "Kiosk"})
	}
	return h, []api.StaleAccount{{AccountID: h.Checking.ID, AccountName: "Checking", DataThrough: "2026-05-16"}}
}

func TestReports_ListStaleAccounts(t *testing.T) {
	h, expected := newStaleHousehold(t)
	c := h.Client
	june := apptest.Args{"start_date": "2026-06-01", "end_date": "2026-06-30"}
	budget := apptest.Args{"id": planningtest.SwitchBudget(c, "envelope").ID}
	for name, actual := range map[string][]api.StaleAccount{
		"spending":          apptest.Call(c, api.GetSpendingByCategory, june).StaleAccounts,
		"income":            apptest.Call(c, api.GetIncomeVsExpenses, june).StaleAccounts,
		"month":             apptest.Call(c, api.GetMonthSummary, apptest.Args{"month": "2026-06"}).Data.StaleAccounts,
		"forecast":          apptest.Call(c, api.GetCashFlowForecast, nil).Data.StaleAccounts,
		"bills":             apptest.Call(c, api.ListUpcomingBills, nil).StaleAccounts,
		"budget":            apptest.Call(c, api.GetBudget, budget).Data.StaleAccounts,
		"budget progress":   apptest.Call(c, api.GetBudgetProgress, budget).Data.StaleAccounts,
		"net worth":         apptest.Call(c, api.GetNetWorth, nil).Data.StaleAccounts,
		"net worth history": apptest.Call(c, api.GetNetWorthHistory, nil).StaleAccounts,
	} {
		assert.Equal(t, expected, actual, name)
	}
	assert.Empty(t, apptest.Call(c, api.GetIncomeVsExpenses, apptest.Args{"start_date": "2026-05-01", "end_date": "2026-05-23"}).StaleAccounts)
	assert.Equal(t, expected, apptest.Call(c, api.GetIncomeVsExpenses, apptest.Args{"start_date": "2026-05-01", "end_date": "2026-05-24"}).StaleAccounts)
	assert.Empty(t, apptest.Call(c, api.GetCashFlowForecast, apptest.Args{"account_id": h.Card.ID}).Data.StaleAccounts)
	assert.Empty(t, apptest.Call(h.NewKeyClient(apptest.WithoutAccounts(h.Checking.ID)), api.GetIncomeVsExpenses, june).StaleAccounts)

	assert.Equal(t, []api.AccountFreshness{
		{AccountID: h.Card.ID, AccountName: "Card", DataThrough: "2026-06-13"},
		{AccountID: h.Checking.ID, AccountName: "Checking", DataThrough: "2026-05-16", IsStale: true},
	}, apptest.Call(c, api.GetSyncStatus, nil).Data.Accounts)

	visitor := h.SignIn()
	for _, path := range []string{"/", "/accounts", "/budgets", "/budgets/recurring"} {
		assert.Contains(t, visitor.Get(path).OK().Find("#stale-accounts").Text(), "ends on May 16, 2026 for Checking.", path)
	}
}

func TestReviewItems_ListStaleAccountUntilDismissed(t *testing.T) {
	h, _ := newStaleHousehold(t)
	kind := apptest.Args{"kind": "stale_account"}
	items := apptest.Call(h.Client, api.ListReviewItems, kind).Data
	require.Len(t, items, 1)
	assert.Equal(t, []string{h.Checking.ID}, items[0].AccountIDs)
	assert.Empty(t, apptest.Call(h.NewKeyClient(apptest.WithScopes(api.TransactionsRead)), api.ListReviewItems, kind).Data)

	apptest.Call(h.Client, api.ResolveReviewItem, apptest.Args{"id": items[0].ID, "resolution": "dismiss"})
	assert.Empty(t, apptest.Call(h.Client, api.ListReviewItems, kind).Data)
	h.AddTransaction(h.Checking, "2026-06-02", -10_00, "Grocer", "groceries")
	assert.Len(t, apptest.Call(h.Client, api.ListReviewItems, kind).Data, 1)
}

func TestDataThrough_IsEndOfLatestStatement(t *testing.T) {
	h := planningtest.NewHousehold(t)
	const statement = `<OFX><BANKMSGSRSV1><STMTTRNRS><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>12345678<ACCTTYPE>CHECKING</BANKACCTFROM>
<BANKTRANLIST><DTSTART>20260601<DTEND>20260615
<STMTTRN><TRNTYPE>DEBIT<DTPOSTED>20260602<TRNAMT>-5.00<FITID>1<NAME>Kiosk</STMTTRN>
</BANKTRANLIST></STMTRS></STMTTRNRS></BANKMSGSRSV1></OFX>`
	assert.Empty(t, getDataThrough(h.Client, h.Checking.ID))
	apptest.Call(h.Client, api.ImportStatement, apptest.Args{"content": statement, "account": "Checking", "balance": "100"})
	assert.Equal(t, money.Date("2026-06-15"), getDataThrough(h.Client, h.Checking.ID), "a balance that the user states is not bank data")
	h.UndoAll(h.Client)
	assert.Empty(t, getDataThrough(h.Client, h.Checking.ID))
}

func TestDataThrough_DoesNotRevealExcludedRow(t *testing.T) {
	h := planningtest.NewHousehold(t)
	const statement = "Date,Description,Amount,Balance,Category\n2026-06-01,Cafe,-5.00,95.00,Groceries\n2026-06-18,Club,-40.00,55.00,Fitness\n"
	apptest.Call(h.Client, api.ImportStatement, apptest.Args{"content": statement, "account": "Checking"})
	newest := apptest.Call(h.Client, api.ListTransactions, nil).Data[0]
	require.NotEmpty(t, newest.CategoryID)
	assert.Equal(t, money.Date("2026-06-18"), getDataThrough(h.Client, h.Checking.ID))
	assert.Equal(t, money.Date("2026-06-01"), getDataThrough(h.NewKeyClient(apptest.WithoutCategories(newest.CategoryID)), h.Checking.ID))
}
