package networth_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
)

// assertValue checks that every tool reports expected for account, which must be the only account with a value.
func assertValue(t *testing.T, h planningtest.Household, account *ledger.Account, expected string) {
	t.Helper()
	id := apptest.Args{"id": account.ID}
	history := apptest.Call(h.Client, api.GetNetWorthHistory, apptest.Args{"period": "30d"}).Data
	assert.Equal(t, expected, apptest.Call(h.Client, api.GetAccount, id).Data.Balance.Amount, "get_account")
	assert.Equal(t, expected, apptest.Call(h.Client, api.GetAccountBalances, id).Data.Balance.Amount, "get_account_balances")
	assert.Equal(t, expected, apptest.Call(h.Client, api.GetNetWorth, nil).Data.NetWorth, "get_net_worth")
	assert.Equal(t, expected, history[len(history)-1].NetWorth, "get_net_worth_history")
}

func TestAccountValue_IsCashPlusHoldingsUnlessTotalIsStated(t *testing.T) {
	h := planningtest.NewHousehold(t)
	account := h.CreateAccount("Brokerage", ledger.Investment)
	h.Write(func(v *ledger.View) error {
		return networth.SaveHolding(v, networth.Holding{AccountID: account.ID, Ticker: "AAA", Quantity: "1000", Price: "97.73"})
	})
	visitor := h.SignIn()
	path := "/accounts/" + account.ID
	assertValue(t, h, account, "97730.00")
	assert.NotContains(t, visitor.Get(path).OK().Text(), "leaves this account out")

	page := visitor.Get(path).Press("Set the balance", pagetest.Fields{"balance": "2270", "as_of": "2026-06-10"}).OK()
	assertValue(t, h, account, "100000.00")
	assert.Contains(t, page.Text(), "$100,000.00")
	assert.Contains(t, visitor.Get("/accounts").OK().Within("tr", "Brokerage").Text(), "$100,000.00")
	goal := apptest.Call(h.Client, api.CreateGoal, apptest.Args{"name": "Retire", "target_amount": "200000", "tracking_mode": "balance_mirror", "account_id": account.ID}).Data
	assert.Contains(t, visitor.Get("/goals/"+goal.ID).OK().Text(), "$100,000.00")

	restricted := apptest.Call(h.NewKeyClient(apptest.WithHiddenFields(api.FieldHoldingValue)), api.GetAccountBalances, apptest.Args{"id": account.ID}).Data
	assert.True(t, restricted.Incomplete)
	assert.Empty(t, restricted.Balance)
	assert.Equal(t, "2270.00", restricted.CashBalance.Amount)

	page.Press("Set the balance", pagetest.Fields{"balance": "101000", "includes_holdings": "on"}).OK()
	assertValue(t, h, account, "101000.00")
	history := apptest.Call(h.Client, api.GetNetWorthHistory, apptest.Args{"period": "30d"}).Data
	assert.Equal(t, "100000.00", history[len(history)-2].NetWorth)
}

func TestAccountValue_ImportedPositionsCountOnce(t *testing.T) {
	h := planningtest.NewHousehold(t)
	account := h.CreateAccount("Brokerage", ledger.Investment)
	const statement = `<OFX><INVSTMTMSGSRSV1><INVSTMTTRNRS><INVSTMTRS><DTASOF>20260619<CURDEF>USD<INVACCTFROM><BROKERID>b<ACCTID>777</INVACCTFROM>
<INVPOSLIST><POSSTOCK><INVPOS><SECID><UNIQUEID>1<UNIQUEIDTYPE>CUSIP</SECID><UNITS>10<UNITPRICE>90<MKTVAL>900</INVPOS></POSSTOCK></INVPOSLIST>
<INVBAL><AVAILCASH>100</INVBAL></INVSTMTRS></INVSTMTTRNRS></INVSTMTMSGSRSV1></OFX>`
	apptest.Call(h.Client, api.ImportStatement, apptest.Args{"content": statement, "account": "Brokerage"})
	require.Len(t, apptest.Call(h.Client, api.ListHoldings, nil).Data, 1)
	assertValue(t, h, account, "1000.00")
}

func TestBalance_CountsRowsAfterSnapshotThroughToday(t *testing.T) {
	h := planningtest.NewHousehold(t)
	cash := h.CreateAccount("Cash", ledger.Cash)
	enter := func(date, amount string) {
		apptest.Call(h.Client, api.CreateTransaction, apptest.Args{"account_id": cash.ID, "amount": amount, "date": date, "merchant": "Shop " + amount})
	}
	enter("2026-06-20", "-1")
	h.SetBalance(cash, "2026-06-20", 100_00)
	assertValue(t, h, cash, "100.00")
	enter("2026-06-20", "-8")
	assertValue(t, h, cash, "92.00")
	enter("2026-06-22", "-30")
	assertValue(t, h, cash, "92.00")
	forecast := apptest.Call(h.Client, api.GetCashFlowForecast, nil).Data
	assert.Equal(t, "92.00", forecast.StartingBalance)
	assert.Equal(t, "92.00", forecast.Points[0].ProjectedBalance)

	h.Server.Clock.Advance(48 * time.Hour)
	assertValue(t, h, cash, "62.00")
	var lastDays []string
	for _, point := range apptest.Call(h.Client, api.GetNetWorthHistory, apptest.Args{"period": "30d"}).Data[27:] {
		lastDays = append(lastDays, point.NetWorth)
	}
	assert.Equal(t, []string{"101.00", "92.00", "92.00", "62.00"}, lastDays)

	h.SetBalance(cash, "2026-06-21", 90_00)
	enter("2026-06-21", "-2")
	assertValue(t, h, cash, "60.00") // a balance for a day that had ended already includes that day's rows
}
