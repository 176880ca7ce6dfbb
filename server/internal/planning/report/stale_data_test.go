package report_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// importThrough returns a household on 20 June whose rows are imported through end. From $30,000 on 31 December, it earns $2,000 on
// each 25th, pays $4,000 on each 1st and $500 on each 15th, and spends $100 a day.
func importThrough(t *testing.T, end money.Date) planningtest.Household {
	h := planningtest.NewHousehold(t)
	h.SetBalance(h.Checking, "2025-12-31", 30_000_00)
	h.Write(func(v *ledger.View) error {
		var rows []*ledger.Transaction
		add := func(date money.Date, amount int64, merchant, category string) {
			rows = append(rows, &ledger.Transaction{
				Account: h.Checking, Date: date, Amount: amount, Merchant: merchant, Category: v.SystemCategory(category), Source: ledger.FromImport,
			})
		}
		for date := money.Date("2026-01-01"); date <= end; date = date.AddDays(1) {
			add(date, -100_00, fmt.Sprint("Shop ", date.Time().YearDay()), "groceries")
			switch date.Time().Day() {
			case 1:
				add(date, -4000_00, "Maple Court", "rent")
			case 15:
				add(date, -500_00, "Gym", "fitness")
			case 25:
				add(date, 2000_00, "Employer", "salary")
			}
		}
		return v.Insert(rows...)
	})
	return h
}

func TestForecast_ProjectsFromEndOfData(t *testing.T) {
	// Through 20 July: 201 days of spending, 7 payments of each bill and 6 salaries.
	const expectedEnd = "-9600.00"
	for end, expectedChange := range map[money.Date]string{"2026-06-20": "", "2026-06-14": "-1100.00", "2026-05-16": "-6000.00", "2026-04-10": "-12600.00"} {
		h := importThrough(t, end)
		forecast := apptest.Call(h.Client, api.GetCashFlowForecast, nil).Data
		assert.Equal(t, expectedEnd, forecast.ProjectedEndBalance, end)
		assert.Equal(t, expectedChange, forecast.UnimportedChange, end)
		assert.Equal(t, apptest.Call(h.Client, api.GetNetWorth, nil).Data.NetWorth, forecast.StartingBalance, end)

		h.SetBalance(h.Checking, "2026-06-18", -3900_00)
		assert.Equal(t, expectedEnd, apptest.Call(h.Client, api.GetCashFlowForecast, nil).Data.ProjectedEndBalance, "data through %s and a newer balance", end)
	}
}

func TestUpcomingBills_LateOnlyIfDataCoversDueDate(t *testing.T) {
	h := importThrough(t, "2026-06-14")
	bills := apptest.Call(h.Client, api.ListUpcomingBills, nil)
	assert.Equal(t, "-4500.00", bills.Total.Amount)
	for _, bill := range bills.Data {
		assert.False(t, bill.IsLate, bill.Merchant)
	}

	h.AddTransaction(h.Checking, "2026-06-19", -7_00, "Kiosk", "groceries")
	bills = apptest.Call(h.Client, api.ListUpcomingBills, nil)
	require.Equal(t, "Gym", bills.Data[0].Merchant)
	assert.True(t, bills.Data[0].IsLate)
}
