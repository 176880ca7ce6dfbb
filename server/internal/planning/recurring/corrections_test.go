package recurring_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// listStreams returns "merchant status next_expected" for each listed stream.
func listStreams(h planningtest.Household) (lines []string) {
	for _, stream := range apptest.Call(h.Client, api.ListRecurring, nil).Data {
		lines = append(lines, stream.Merchant+" "+stream.Status+" "+string(stream.NextExpected))
	}
	return lines
}

func addRule(h planningtest.Household, fields pagetest.Fields) {
	h.SignIn().Get("/budgets/recurring").Press("Add", pagetest.Fields{"account_id": h.Checking.ID}, fields).OK()
}

func getForecast(h planningtest.Household, daysAhead int) api.Forecast {
	return apptest.Call(h.Client, api.GetCashFlowForecast, apptest.Args{"days_ahead": daysAhead}).Data
}

func TestForecast_EndedSalaryIsNotEverydayIncome(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddMonthly(h.Checking, "2026-01-05", 6, 3000_00, "Employer", "paycheck")
	visitor := h.SignIn()
	list := visitor.Get("/budgets/recurring").Follow("Employer").Press("Stop expecting it").OK()
	require.Equal(t, "0.00", getForecast(h, 30).TotalIncome)
	require.Equal(t, []string{"Employer ended "}, listStreams(h))

	list.Follow("Employer").Press("It is not recurring").OK()
	require.Equal(t, "3000.00", getForecast(h, 30).EverydayIncome)
	require.Empty(t, listStreams(h))
}

func TestForecast_IncludesCardBillsOutsideAveragePayment(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddMonthly(h.Card, "2026-01-25", 5, -20_00, "Films", "streaming")
	h.AddTransaction(h.Card, "2024-06-28", -1200_00, "Insurer", "insurance")
	h.AddTransaction(h.Card, "2025-06-28", -1200_00, "Insurer", "insurance")
	require.Equal(t, "1220.00", getForecast(h, 30).TotalExpenses, "the card is not being paid")

	for month := range 5 {
		h.AddTransfer(h.Checking, h.Card, money.Date("2026-02-03").AddMonths(month), 20_00)
	}
	require.Equal(t, "0.00", getForecast(h, 12).TotalExpenses, "the card is paid on 3 July")
	require.Equal(t, "1220.00", getForecast(h, 13).TotalExpenses)
}

func TestListRecurring_DetectsTaxDueInDecemberAndApril(t *testing.T) {
	h := planningtest.NewHousehold(t)
	for date, amount := range map[money.Date]int64{"2024-12-09": 3105_17, "2025-04-10": 3105_16, "2025-12-10": 3190_42, "2026-04-08": 3190_41} {
		h.AddTransaction(h.Checking, date, -amount, "County Treasurer", "taxes")
	}
	require.Equal(t, []string{"County Treasurer active 2026-12-10", "County Treasurer active 2027-04-08"}, listStreams(h))
}

func TestListRecurring_IgnoresHotelStaysAndRefunds(t *testing.T) {
	h := planningtest.NewHousehold(t)
	for _, date := range []money.Date{"2025-03-14", "2026-03-12"} {
		h.AddTransaction(h.Card, date, -420_00, "Seaside Inn", "hotels")
		h.AddTransaction(h.Checking, date, 900_00, "Tax refund", "taxes")
		h.AddTransaction(h.Checking, date, 150_00, "State refund", "other_income")
	}
	require.Empty(t, listStreams(h))
}

func TestListRecurring_RenamedMerchantContinuesStream(t *testing.T) {
	for renamedCount := 1; renamedCount <= 4; renamedCount++ {
		h := planningtest.NewHousehold(t)
		h.AddMonthly(h.Checking, "2025-11-02", 8, -15_49, "NFLX DIGITAL", "streaming")
		id := apptest.Call(h.Client, api.ListRecurring, nil).Data[0].ID
		rows := apptest.Call(h.Client, api.ListTransactions, nil).Data
		for _, row := range rows[:renamedCount] {
			apptest.Call(h.Client, api.UpdateTransaction, apptest.Args{"id": row.ID, "expected_version": row.Version, "merchant": "Netflix"})
		}
		require.Equal(t, []string{"Netflix active 2026-07-02"}, listStreams(h), "%d rows renamed", renamedCount)
		require.Equal(t, id, apptest.Call(h.Client, api.GetTransaction, apptest.Args{"id": rows[0].ID}).Data.RecurringRuleID)
	}
}

func TestRule_DoesNotReplaceAnotherMerchantAtSamePrice(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddMonthly(h.Checking, "2026-01-05", 6, -17_99, "Netflix", "streaming")
	addRule(h, pagetest.Fields{"merchant": "Hulu", "amount": "17.99", "category_id": "Streaming", "next": "2026-07-06"})
	require.Equal(t, []string{"Netflix active 2026-07-05", "Hulu active 2026-07-06"}, listStreams(h))
}

func TestRule_CorrectionReplacesDetectedStream(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddMonthly(h.Checking, "2026-01-05", 6, -40_00, "Gym", "fitness")
	visitor := h.SignIn()
	visitor.Get("/budgets/recurring").Follow("Gym").Press("Save", pagetest.Fields{
		"merchant": "Climbing", "amount": "300", "frequency": "quarterly", "next": "2026-09-20", "account_id": h.Card.ID,
	}).OK().Follow("Climbing").Press("Save", pagetest.Fields{"amount": "310"}).OK()
	require.Equal(t, []string{"Climbing active 2026-09-20"}, listStreams(h))
}

func TestRule_IsNotDueAfterItIsPaid(t *testing.T) {
	h := planningtest.NewHousehold(t)
	addRule(h, pagetest.Fields{"merchant": "Piano lessons", "amount": "80", "next": "2026-06-22"})
	addRule(h, pagetest.Fields{"merchant": "Cleaner", "amount": "65", "next": "2026-06-23"})
	h.AddTransaction(h.Checking, "2026-06-18", -80_00, "Shoe shop", "clothing")
	require.Equal(t, []string{"Piano lessons active 2026-06-22", "Cleaner active 2026-06-23"}, listStreams(h))

	h.AddTransaction(h.Checking, "2026-06-15", -85_00, "City Piano School", "education")
	h.AddTransaction(h.Checking, "2026-06-20", -65_00, "Check 1042", "")
	require.Equal(t, []string{"Piano lessons active 2026-07-22", "Cleaner active 2026-07-23"}, listStreams(h))
}
