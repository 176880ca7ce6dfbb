package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type args = apptest.Args

func TestReports_CountEachAmountOnce(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddTransaction(h.Checking, "2026-05-01", 4000_00, "Employer", "paycheck")
	h.AddTransaction(h.Card, "2026-05-03", -200_00, "Shoe shop", "clothing")
	h.AddTransaction(h.Card, "2026-05-09", 80_00, "Shoe shop", "clothing") // a refund
	h.AddTransaction(h.Card, "2026-05-10", 15_00, "Unknown", "")           // into a card, so never income
	h.AddTransfer(h.Checking, h.Card, "2026-05-20", 120_00)
	h.AddTransaction(h.Checking, "2026-05-21", -300_00, "Another bank's card", "card_payment")
	rent := h.AddTransaction(h.Checking, "2026-05-31", -1000_00, "Landlord", "rent")
	apptest.Call(h.Client, api.SplitTransaction, args{"id": rent.ID, "expected_version": 1, "slices": []args{
		{"amount": "-900", "category_id": h.GetCategory("rent").ID}, {"amount": "-100", "category_id": h.GetCategory("water").ID},
	}})
	h.AddTransaction(h.Checking, "2026-06-01", -7_00, "Cafe", "coffee")

	may := apptest.Call(h.Client, api.GetMonthSummary, args{"month": "2026-05"}).Data
	require.Equal(t, []any{"4000.00", "1105.00", "2895.00", "72.4", 8}, []any{may.TotalIncome, may.TotalExpenses, may.NetSavings, may.SavingsRate, may.TransactionCount})

	period := apptest.Call(h.Client, api.GetIncomeVsExpenses, args{"start_date": "2026-04-15", "end_date": "2026-05-30"})
	require.Equal(t, []string{"0.00", "105.00"}, []string{period.Data[0].Expenses, period.Data[1].Expenses})
	require.Len(t, apptest.Call(h.Client, api.GetIncomeVsExpenses, args{"start_date": "1970-01-01", "end_date": "2099-01-01"}).Data, 2)

	may = apptest.Call(h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("housing").ID)), api.GetMonthSummary, args{"month": "2026-05"}).Data
	require.Equal(t, []any{"220.00", 7}, []any{may.TotalExpenses, may.TransactionCount})
}

func TestReports_ConvertCurrencies(t *testing.T) {
	h := planningtest.NewHousehold(t)
	euros, yen := h.CreateAccount("Euros", ledger.Checking, "EUR"), h.CreateAccount("Yen", ledger.Cash, "JPY")
	h.SetEuroRate("2026-04-01", "1.10")
	h.SetEuroRate("2026-05-31", "1.20")
	h.AddMonthly(euros, "2026-04-05", 2, -100_00, "Mercado", "groceries")
	h.AddTransaction(yen, "2026-05-05", -3000, "Konbini", "groceries")
	h.SetBalance(euros, "2026-06-01", 500_00)
	h.SetBalance(yen, "2026-06-01", 20_000)

	period := apptest.Call(h.Client, api.GetIncomeVsExpenses, args{"start_date": "2026-04-01", "end_date": "2026-05-31"})
	require.Equal(t, []string{"110.00", "120.00", "230.00"}, []string{period.Data[0].Expenses, period.Data[1].Expenses, period.Total.Expenses})
	require.Equal(t, []string{"expenses 3000 JPY"}, formatUnconverted(period.Unconverted))

	worth := apptest.Call(h.Client, api.GetNetWorth, nil).Data
	require.Equal(t, "600.00", worth.NetWorth)
	require.Equal(t, []string{"assets 20000 JPY"}, formatUnconverted(worth.Unconverted))
	require.Len(t, worth.Incomplete, 2)
	require.Equal(t, "500.00", apptest.Call(h.Client, api.GetNetWorthHistory, args{"base_currency": "eur"}).Data[6].NetWorth)
	require.Equal(t, []string{"Yen"}, apptest.Call(h.Client, api.GetCashFlowForecast, nil).Data.UnconvertedAccounts)
}

func formatUnconverted(unconverted []api.Unconverted) (phrases []string) {
	for _, u := range unconverted {
		phrases = append(phrases, u.Kind+" "+u.Amount+" "+string(u.Currency))
	}
	return phrases
}

// The amounts cancel wherever they can, so that a net sum would report nothing.
func TestReports_ListUnconvertedAmounts(t *testing.T) {
	h := planningtest.NewHousehold(t)
	euros := h.CreateAccount("Euros", ledger.Checking, "EUR")
	euroCard := h.CreateAccount("Euro card", ledger.Credit, "EUR")
	plan := planningtest.SwitchBudget(h.Client, "envelope").ID
	shared := apptest.Call(h.Client, api.CreateGoal, args{"name": "Roof", "target_amount": "900", "tracking_mode": "rule_split"}).Data.ID
	h.AddMonthly(euros, "2026-05-21", 3, 100_00, "Employer", "paycheck")
	h.AddMonthly(euros, "2026-05-02", 3, -70_00, "Landlord", "rent")
	h.AddMonthly(euros, "2026-04-28", 3, -30_00, "Films", "streaming")
	h.AddTransaction(euros, "2026-07-03", -30_00, "Market", "groceries")
	h.AddMonthly(euros, "2026-05-04", 3, -11_00, "Abroad", "transfer")
	h.SetBalance(euros, "2026-07-21", 500_00)
	h.SetBalance(euroCard, "2026-07-21", -500_00)
	h.Server.Clock.Advance(32 * 24 * time.Hour)

	require.Equal(t, []string{"income 100.00 EUR", "expenses 100.00 EUR", "earlier_income 100.00 EUR", "earlier_expenses 100.00 EUR"},
		formatUnconverted(apptest.Call(h.Client, api.GetMonthSummary, args{"month": "2026-07"}).Data.Unconverted))
	inBudget := []string{"income 100.00 EUR", "expenses 100.00 EUR", "earlier_income 200.00 EUR", "earlier_expenses 230.00 EUR"}
	require.Equal(t, inBudget, formatUnconverted(apptest.Call(h.Client, api.GetBudget, args{"id": plan}).Data.Unconverted))
	require.Equal(t, append(inBudget, "upcoming_bills 30.00 EUR"), formatUnconverted(apptest.Call(h.Client, api.GetBudgetProgress, args{"id": plan}).Data.Unconverted))
	require.Equal(t, []string{"assets 500.00 EUR", "liabilities 500.00 EUR"}, formatUnconverted(apptest.Call(h.Client, api.GetNetWorth, nil).Data.Unconverted))
	require.Equal(t, []api.Money{{Amount: "-11.00", Currency: "EUR"}}, apptest.Call(h.Client, api.ListUpcomingBills, nil).UnconvertedTransfers)
	require.Equal(t, []api.Money{{Amount: "200.00", Currency: "EUR"}}, apptest.Call(h.Client, api.ListGoalContributions, args{"id": shared}).Unconverted)
	visitor := h.SignIn()
	for _, path := range []string{"/", "/budgets", "/budgets/" + plan + "/amounts", "/goals", "/goals/" + shared} {
		require.Contains(t, visitor.Get(path).OK().Text(), "Add an exchange rate", path)
	}

	h.SetEuroRate("2026-07-01", "1.10")
	require.Empty(t, apptest.Call(h.Client, api.GetNetWorthHistory, nil).Change, "gaining a rate is not growth")
	require.Equal(t, inBudget[2:], formatUnconverted(apptest.Call(h.Client, api.GetBudgetProgress, args{"id": plan}).Data.Unconverted))
}

func TestForecast_EverydayFlowExcludesStreamsAndTransfers(t *testing.T) {
	h := planningtest.NewHousehold(t)
	savings := h.CreateAccount("Savings", ledger.Savings)
	h.AddMonthly(h.Checking, "2026-01-01", 6, -1500_00, "Landlord", "rent")
	for i, date := range []money.Date{"2026-04-03", "2026-05-11", "2026-06-20"} {
		n := int64(i + 1)
		h.AddTransaction(h.Checking, date, -100_00*n, "Shop of "+string(date), "clothing")
		h.AddTransaction(h.Checking, date, 7_00*n, "Friend of "+string(date), "")
		h.AddTransfer(h.Checking, savings, date, 900_00*n)
		h.AddTransfer(h.Checking, h.Card, date, 10_00*n)
		trip := h.AddTransaction(h.Checking, date, -3_00, "Kiosk of "+string(date), "")
		apptest.Call(h.Client, api.SplitTransaction, args{"id": trip.ID, "expected_version": 1, "slices": []args{
			{"amount": "-1", "category_id": h.GetCategory("coffee").ID}, {"amount": "-2", "category_id": h.GetCategory("pharmacy").ID},
		}})
	}
	// A single large deposit in an otherwise unused account is not everyday income.
	dormant := h.CreateAccount("Dormant", ledger.Savings)
	h.AddTransaction(dormant, "2022-01-01", 1_00, "Opening", "")
	h.AddTransaction(dormant, "2026-06-15", 5000_00, "Aunt", "")

	cash := apptest.Call(h.Client, api.GetCashFlowForecast, nil).Data
	require.Equal(t, []string{"14.00", "223.00"}, []string{cash.EverydayIncome, cash.EverydayExpenses})
	cash = apptest.Call(h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("health").ID)), api.GetCashFlowForecast, nil).Data
	require.Equal(t, []string{"0.00", "221.00"}, []string{cash.EverydayIncome, cash.EverydayExpenses})
}

func TestForecast_IncludesBillsPendingAndPostdatedRows(t *testing.T) {
	h := planningtest.NewHousehold(t)
	savings := h.CreateAccount("Savings", ledger.Savings)
	h.AddMonthly(h.Checking, "2026-02-05", 5, 3000_00, "Employer", "paycheck")
	h.AddMonthly(h.Checking, "2026-02-01", 5, -1500_00, "Landlord", "rent")
	h.AddMonthly(h.Card, "2026-02-25", 4, -20_00, "Films", "streaming")
	for month := range 5 {
		h.AddTransfer(h.Checking, h.Card, money.Date("2026-02-03").AddMonths(month), 20_00)
		h.AddTransfer(h.Checking, savings, money.Date("2026-02-02").AddMonths(month), 400_00)
	}
	h.SetBalance(h.Checking, "2026-06-19", 2000_00)
	h.SetBalance(savings, "2026-06-19", 500_00)
	h.AddTransaction(h.Checking, "2026-07-10", -60_00, "Postdated cheque", "gifts")
	h.Write(func(v *ledger.View) error {
		return v.Insert(&ledger.Transaction{Account: h.Checking, Date: "2026-06-19", Amount: -45_00, Pending: true, Source: ledger.FromBankSync})
	})

	// The card bill counts once, through the card payment, and a transfer to savings does not reduce cash.
	cash := apptest.Call(h.Client, api.GetCashFlowForecast, nil).Data
	require.Equal(t, []any{"2500.00", "935.00", money.Date("2026-07-03"), "3875.00", "1625.00"},
		[]any{cash.StartingBalance, cash.LowestBalance, cash.LowestBalanceDate, cash.ProjectedEndBalance, cash.TotalExpenses})
	require.Equal(t, []string{"2455.00", "935.00"}, []string{cash.Months[0].LowestBalance, cash.Months[1].LowestBalance})
	require.Equal(t, "35.00", apptest.Call(h.Client, api.GetCashFlowForecast, args{"account_id": h.Checking.ID}).Data.LowestBalance)

	withoutBalances := apptest.Call(h.NewKeyClient(apptest.WithHiddenFields(api.FieldBalance)), api.GetCashFlowForecast, nil).Data
	require.Equal(t, []string{"", "", "1625.00"}, []string{withoutBalances.LowestBalance, withoutBalances.Points[0].ProjectedBalance, withoutBalances.TotalExpenses})

	bills := apptest.Call(h.Client, api.ListUpcomingBills, nil)
	require.Len(t, bills.Data, 4)
	require.Equal(t, []string{"Films", "-1520.00", "-420.00"}, []string{bills.Data[0].Merchant, bills.Total.Amount, bills.TransferTotal.Amount})

	films := apptest.Call(h.Client, api.SearchTransactions, args{"q": "Films"}).Data[0]
	require.Equal(t, bills.Data[0].RuleID, apptest.Call(h.Client, api.GetTransaction, args{"id": films.ID}).Data.RecurringRuleID)
}

func TestSwitchBudgetMethod_EnforcesBudgetLimit(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.Write(func(v *ledger.View) (err error) {
		for i := 0; i < 199 && err == nil; i++ {
			_, err = budget.Start(v, "custom", "2026-06")
		}
		return err
	})
	switchMethod := func(key string) api.Code {
		return h.Client.Send(api.SwitchBudgetMethod.Operation, args{"method": "fire", "confirm": true, "idempotency_key": key}).Code()
	}
	require.Equal(t, []api.Code{"", api.CodeTooLarge}, []api.Code{switchMethod("first"), switchMethod("second")})
}

func TestGetTransaction_MerchantWithoutLetters(t *testing.T) {
	h := planningtest.NewHousehold(t)
	for _, merchant := range []string{"🍕", "***", "-"} {
		h.AddTransaction(h.Checking, "2026-06-01", -900, merchant, "")
		newest := apptest.Call(h.Client, api.ListTransactions, nil).Data[0]
		require.Equal(t, merchant, apptest.Call(h.Client, api.GetTransaction, args{"id": newest.ID}).Data.Merchant)
	}
}
