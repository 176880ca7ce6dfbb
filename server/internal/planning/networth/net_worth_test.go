package networth_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type args = apptest.Args

func replaceHoldings(h planningtest.Household, account *ledger.Account, asOf money.Date, holdings ...networth.Holding) {
	h.Write(func(v *ledger.View) error { return networth.ReplaceHoldings(v, account, asOf, holdings) })
}

func TestGetNetWorth_SumsAccounts(t *testing.T) {
	h := planningtest.NewHousehold(t)
	broker, pension := h.CreateAccount("Broker", ledger.Investment), h.CreateAccount("Pension", ledger.Investment)
	h.SetBalance(h.Checking, "2026-06-19", 3000_00)
	h.SetBalance(h.Card, "2026-06-19", -700_00)
	h.Write(func(v *ledger.View) error {
		return v.AccountBalances.SetSnapshot(broker, ledger.BalanceSnapshot{Date: "2026-06-19", Amount: 1100_00, IncludesHoldings: true})
	})
	replaceHoldings(h, broker, "2026-06-19", networth.Holding{Ticker: "AAA", Quantity: "10", Price: "100"})
	replaceHoldings(h, pension, "2026-06-19", networth.Holding{Name: "Fund", Quantity: "12.345", Price: "40.5"})
	h.AddTransaction(h.Card, "2026-06-10", -200_00, "Shop", "shopping")
	h.AddTransfer(h.Checking, h.Card, "2026-06-12", 500_00)

	// The broker's balance has its holdings in it. The pension has only holdings, worth 499.9725.
	worth := apptest.Call(h.Client, api.GetNetWorth, nil).Data
	require.Equal(t, api.Worth{NetWorth: "3899.97", TotalAssets: "4599.97", TotalLiabilities: "700.00", LiquidNetWorth: "2300.00", BaseCurrency: "USD"}, worth.Worth)
	past := apptest.Call(h.Client, api.GetNetWorthHistory, args{"period": "30d"})
	require.Equal(t, []any{"4099.97", worth.Worth, "-200.00"}, []any{past.Data[0].NetWorth, past.Data[30].Worth, past.Change.Amount})

	require.Equal(t, "3400.00", apptest.Call(h.NewKeyClient(apptest.WithoutAccounts(pension.ID)), api.GetNetWorth, nil).Data.NetWorth)
	valueless := apptest.Call(h.NewKeyClient(apptest.WithHiddenFields(api.FieldHoldingValue)), api.GetNetWorth, nil).Data
	require.Equal(t, []string{"3400.00", "Pension"}, []string{valueless.NetWorth, valueless.Incomplete[0].AccountName})
}

func TestGetNetWorth_OmitsTestPurchaseAccount(t *testing.T) {
	h := planningtest.NewHousehold(t)
	before := apptest.Call(h.Client, api.GetNetWorth, nil)
	h.Write(func(v *ledger.View) error {
		account, err := v.Metadata.CreateAccount(ledger.Account{Name: "Test purchases", Type: ledger.Other, Currency: "USD", Provider: ledger.TestPurchasesProvider})
		require.NoError(t, err)
		return v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: v.Today()})
	})
	require.Equal(t, before, apptest.Call(h.Client, api.GetNetWorth, nil))
}

func TestReplaceHoldings_NewestStatementWins(t *testing.T) {
	h := planningtest.NewHousehold(t)
	broker, twin := h.CreateAccount("Broker", ledger.Investment), h.CreateAccount("Broker again", ledger.Investment)
	replaceHoldings(h, broker, "2026-04-30", networth.Holding{Ticker: "AAA", Quantity: "10", Price: "90", CostBasis: new(int64(800_00))}, networth.Holding{Ticker: "SOLD", Quantity: "1", Price: "1"})
	replaceHoldings(h, broker, "2026-05-31", networth.Holding{Ticker: "AAA", Quantity: "10", Price: "100"})
	replaceHoldings(h, broker, "2026-03-31", networth.Holding{Ticker: "OLD", Quantity: "1", Price: "1"})
	h.MergeAccounts(broker, twin)
	holdings := apptest.Call(h.Client, api.ListHoldings, args{"account_id": twin.ID})
	require.Len(t, holdings.Data, 1)
	require.Equal(t, []string{"AAA", "200.00", "1000.00"}, []string{holdings.Data[0].Ticker, holdings.Data[0].Gain.Amount, holdings.Totals[0].Amount})
}

func TestDebts_ListSummaryAndPayoffPlan(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.SetBalance(h.Card, "2026-06-19", -1000_00)
	h.Write(func(v *ledger.View) error {
		return networth.AddLiability(v, "House", "USD", 200_000_00, networth.Terms{Kind: "mortgage", Principal: 200_000_00, Rate: new(networth.Rate(6000)), TermMonths: 360})
	})
	require.Equal(t, []api.DebtTotal{{
		Currency: "USD", TotalDebt: "201000.00", DebtCount: 2, EstimatedMonthlyInterest: "1000.00", TotalMonthlyPayment: "1199.11", DebtsWithoutRate: 1,
	}}, apptest.Call(h.Client, api.GetDebtSummary, nil).Data.Summaries)

	// By the annuity formula, 1,399.11 a month clears it in 251.5 months, with 151,873 of interest against 231,671.
	plan := apptest.Call(h.Client, api.ComputeDebtPayoffPlan, args{"extra_monthly_payment": 200}).Data
	require.Equal(t, []any{252, 360, money.Date("2047-06-20")}, []any{plan.Months, plan.WithoutExtra.Months, plan.DebtFreeDate})
	require.InDelta(t, 79_798_00, planningtest.ParseCents(t, plan.InterestSavedByExtra), 3_00)
	require.Equal(t, "Card", plan.Excluded[0].Name, "a rate is never guessed")

	require.False(t, apptest.Call(h.Client, api.ComputeDebtPayoffPlan, args{"total_monthly_budget": "1000"}).Data.PlanFeasible)
	for _, invalid := range []args{{"extra_monthly_payment": "-1"}, {"strategy": "custom"}, {"strategy": "snowball", "custom_order": []string{h.Card.ID}}} {
		apptest.CallExpectingError(h.Client, api.ComputeDebtPayoffPlan, invalid, api.CodeValidation)
	}
	apptest.CallExpectingError(h.NewKeyClient(apptest.WithoutAccounts(h.Card.ID)), api.ComputeDebtPayoffPlan, args{"liability_ids": []string{h.Card.ID}}, api.CodeNotFound)
}

func TestComputeDebtPayoffPlan_DebtWithoutRateIsNotReportedAsNoDebt(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.SetBalance(h.Card, "2026-06-19", 0)
	require.Equal(t, []string{"There is no debt to plan."}, apptest.Call(h.Client, api.ComputeDebtPayoffPlan, nil).Data.Assumptions)

	h.SetBalance(h.Card, "2026-06-20", -4200_00)
	plan := apptest.Call(h.Client, api.ComputeDebtPayoffPlan, nil).Data
	require.Contains(t, plan.Assumptions[0], "No plan could be made")
	require.Equal(t, "Its interest rate is not known.", plan.Excluded[0].Reason)
}
