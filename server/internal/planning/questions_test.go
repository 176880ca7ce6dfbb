package planning_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/app/demo"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Each question takes at most three calls on the demo household, and no arithmetic by the client.
func TestEverydayQuestions_AnsweredInFewCalls(t *testing.T) {
	u := planningtest.StartServerOn(t, "2027-01-02").NewDemoUser()
	c := u.NewKeyClient()
	var rows []*ledger.Transaction
	balances := map[string]int64{}
	u.Read(func(v *ledger.View) (err error) {
		rows, err = v.ListTransactions(ledger.Filter{}, 0)
		require.NoError(t, err)
		stored, err := v.AccountBalances.List()
		for _, account := range v.Accounts() {
			balances[account.Name] = stored[account.ID].Amount
		}
		return err
	})

	t.Run("what did I spend on groceries last quarter, against the one before?", func(t *testing.T) {
		for _, quarter := range [][2]money.Date{{"2026-10-01", "2026-12-31"}, {"2026-07-01", "2026-09-30"}} {
			spent := map[money.Currency]float64{}
			for _, row := range rows {
				for slice := range row.Lines() {
					if row.Date >= quarter[0] && row.Date <= quarter[1] && slice.Category != nil && slice.Category.SystemKey == "groceries" {
						spent[row.Account.Currency] -= float64(slice.Amount)
					}
				}
			}
			const euroThatSummer = 1.10
			response := apptest.Call(c, api.GetSpendingByCategory, args{"start_date": quarter[0], "end_date": quarter[1]}).Data
			groceries := response[slices.IndexFunc(response, func(row api.SpendingRow) bool { return row.CategoryName == "Groceries" })]
			require.EqualValues(t, math.Round(spent["USD"]+spent["EUR"]*euroThatSummer), planningtest.ParseCents(t, groceries.Amount))
		}
	})

	t.Run("which subscriptions went up?", func(t *testing.T) {
		response := apptest.Call(c, api.ListRecurring, nil)
		rises := map[string]string{}
		for _, stream := range response.Data {
			for _, change := range stream.PriceChanges {
				if change.Direction == "up" && stream.StreamType == "expense" {
					rises[stream.Merchant] = change.OldPrice + " to " + change.NewPrice
				}
			}
		}
		require.False(t, response.Pagination.HasMore)
		require.Equal(t, map[string]string{
			"Netflix": "15.49 to 17.99", "Spotify": "11.99 to 12.99", "Xfinity": "70.00 to 80.00", "Maple Court Apartments": "2050.00 to 2150.00",
		}, rises)

		var changesWithoutMerchant []string
		for _, stream := range apptest.Call(u.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant)), api.ListRecurring, nil).Data {
			if len(stream.PriceChanges) > 0 && stream.StreamType == "expense" {
				changesWithoutMerchant = append(changesWithoutMerchant, stream.PriceChanges[0].OldPrice+" to "+stream.PriceChanges[0].NewPrice)
			}
		}
		require.ElementsMatch(t, slices.Collect(maps.Values(rises)), changesWithoutMerchant, "with merchants hidden")
	})

	t.Run("how much interest does an extra $200 a month save?", func(t *testing.T) {
		interest := func(extra float64) (total float64) {
			// The highest rate first: what is owed, the yearly rate and the payment.
			debts := [][3]float64{
				{float64(-balances[demo.Quicksilver]), 0.2499, 260_00},
				{float64(-balances[demo.CarLoan]), 0.0649, 412_37},
				{float64(-balances[demo.StudentLoan]), 0.0499, 230_00},
			}
			for debts[0][0]+debts[1][0]+debts[2][0] > 0 {
				spare := extra
				for i, d := range debts {
					charge := math.Round(d[0] * d[1] / 12)
					total += charge
					debts[i][0] = max(0, d[0]+charge-d[2])
					spare += max(0, d[2]-d[0]-charge)
				}
				for i, d := range debts {
					debts[i][0], spare = max(0, d[0]-spare), max(0, spare-d[0])
				}
			}
			return total
		}
		plan := apptest.Call(c, api.ComputeDebtPayoffPlan, args{"extra_monthly_payment": "200"}).Data
		require.EqualValues(t, interest(0)-interest(200_00), planningtest.ParseCents(t, plan.InterestSavedByExtra))
	})

	t.Run("categorize what is uncategorized", func(t *testing.T) {
		categories := apptest.Call(c, api.ListCategories, nil).Data
		shopping := categories[slices.IndexFunc(categories, func(c api.Category) bool { return c.Name == "Shopping" })]
		var items []args
		for _, row := range apptest.Call(c, api.ListTransactions, args{"uncategorized": true}).Data {
			items = append(items, args{"transaction_id": row.ID, "category_id": shopping.ID})
		}
		expected := len(slices.DeleteFunc(slices.Clone(rows), func(row *ledger.Transaction) bool { return row.Category != nil || len(row.Splits) > 0 }))
		require.Equal(t, expected, apptest.Call(c, api.CategorizeTransactions, args{"items": items}).Data.AppliedCount)
	})

	// This is a backtest: it forecasts from past dates and compares with the rows that followed.
	t.Run("can I afford $1,200 next month?", func(t *testing.T) {
		for _, today := range []money.Date{"2026-11-20", "2026-10-08", "2026-07-28"} {
			next := today.Month().Add(1)
			var change, lowest int64 = 0, math.MaxInt64
			for day := today.AddDays(1); day <= next.Last(); day = day.AddDays(1) {
				for _, row := range rows {
					if row.Date == day && row.Account.Type.IsLiquid() && row.Account.Currency == "USD" {
						change += row.Amount
					}
				}
				if day.Month() == next {
					lowest = min(lowest, change)
				}
			}
			u.Write(func(v *ledger.View) error {
				later, err := v.ListTransactions(ledger.Filter{Start: today.AddDays(1)}, 0)
				require.NoError(t, err)
				return v.Delete(later...)
			})
			u.Server.Clock.Set(today.Time())
			forecast := apptest.Call(c, api.GetCashFlowForecast, args{"days_ahead": 62}).Data
			require.Equal(t, next.Last(), forecast.Months[1].Through)
			forecastDecrease := planningtest.ParseCents(t, forecast.Months[1].LowestBalance) - planningtest.ParseCents(t, forecast.StartingBalance)
			t.Logf("from %s, next month's lowest balance was forecast at %+d and came at %+d", today, forecastDecrease/100, lowest/100)
			require.InDelta(t, lowest, forecastDecrease, 250_00)
		}
	})
}
