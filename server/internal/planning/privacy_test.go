package planning_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/app/demo"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
)

type args = apptest.Args

// callPlanningOperations calls every planning read, for every budget and goal, and returns the response bodies.
func callPlanningOperations(c *apptest.Client) (responses []string) {
	call := func(arguments args, ops ...*api.Operation) {
		for _, op := range ops {
			response := c.Send(op, arguments)
			if response.Err != nil {
				response.Body = []byte(response.Err.Message)
			}
			responses = append(responses, op.Name+" "+string(response.Body))
		}
	}
	call(nil, api.ListBudgets.Operation, api.ListRecurring.Operation, api.ListUpcomingBills.Operation, api.ListGoals.Operation,
		api.GetNetWorth.Operation, api.GetNetWorthHistory.Operation, api.ListHoldings.Operation, api.ListLiabilities.Operation,
		api.GetDebtSummary.Operation, api.ComputeDebtPayoffPlan.Operation, api.GetCashFlowForecast.Operation)
	call(args{"month": "2026-05"}, api.GetMonthSummary.Operation)
	for _, b := range apptest.Call(c, api.ListBudgets, nil).Data {
		call(args{"id": b.ID}, api.GetBudgetProgress.Operation)
	}
	for _, g := range apptest.Call(c, api.ListGoals, nil).Data {
		call(args{"id": g.ID}, api.GetGoalProgress.Operation, api.ListGoalContributions.Operation)
		call(args{"id": g.ID, "start_date": "2026-05-01", "resolution": "weekly"}, api.GetGoalHistory.Operation)
	}
	return responses
}

// This test covers derived values: streams and their ids, rollover, goals and the order of holdings.
func TestPlanning_HiddenValuesChangeNoResponse(t *testing.T) {
	u := planningtest.StartServerOn(t, "2026-06-20").NewUser()
	require.NoError(t, demo.Seed(t.Context(), u.Server.Ledgers, u.ID, 5))
	random := rand.New(rand.NewPCG(6, 6))
	named := map[string]*ledger.Account{}
	u.Read(func(v *ledger.View) error {
		for _, account := range v.Accounts() {
			named[account.Name] = account
		}
		return nil
	})
	editRows := func(v *ledger.View, filter ledger.Filter, edit func(*ledger.Transaction)) error {
		rows, err := v.ListTransactions(filter, 0)
		require.NoError(t, err)
		for _, row := range rows {
			if !row.IsSplit() && row.Pair.ID == "" {
				edit(row)
			}
		}
		return v.Save(rows...)
	}
	reprice := func(row *ledger.Transaction) { row.Amount = random.Int64N(40_000) - 30_000 }
	rule := recurring.Rule{AccountID: named[demo.Savor].ID, CategoryID: u.GetCategory("streaming").ID, Merchant: "Netflix", Amount: -17_99, Frequency: recurring.Monthly, FirstDue: "2026-07-04"}
	u.Write(func(v *ledger.View) error { return recurring.SaveRule(v, rule) })
	editHoldings := func(edit func(*networth.Holding)) func(*ledger.View) error {
		return func(v *ledger.View) error {
			holdings, err := networth.LoadHoldings(v)
			for _, holding := range holdings {
				edit(&holding)
				require.NoError(t, networth.SaveHolding(v, holding))
			}
			return err
		}
	}

	whole := u.NewKeyClient()
	shown := callPlanningOperations(whole)
	for _, c := range []struct {
		name   string
		narrow func(*connection.Policy)
		change func(*ledger.View) error
	}{
		{"category", apptest.WithoutCategories(u.GetCategory("entertainment").ID), func(v *ledger.View) error {
			b, err := budget.FindActive(v)
			require.NoError(t, err)
			require.NoError(t, budget.SetAmounts(v, b, b.StartMonth, map[string]int64{rule.CategoryID: 999_00}, false))
			require.NoError(t, recurring.SaveRule(v, rule))
			return editRows(v, ledger.Filter{Category: v.SystemCategory("entertainment")}, reprice)
		}},
		{"account", apptest.WithoutAccounts(named[demo.Savings].ID, named[demo.Quicksilver].ID), func(v *ledger.View) error {
			require.NoError(t, v.AccountBalances.SetSnapshot(named[demo.Quicksilver], ledger.BalanceSnapshot{Date: v.Today(), Amount: -1}))
			return editRows(v, ledger.Filter{Account: named[demo.Savings]}, reprice)
		}},
		{"balance", apptest.WithHiddenFields(api.FieldBalance), func(v *ledger.View) error {
			for _, account := range v.Accounts() {
				require.NoError(t, v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: v.Today(), Amount: random.Int64N(9_000_000) - 4_000_000}))
			}
			return nil
		}},
		{"holding identity", apptest.WithHiddenFields(api.FieldHoldingIdentity), editHoldings(func(h *networth.Holding) { h.Name, h.Ticker = fmt.Sprint(random.Int()), "X" })},
		{"holding value", apptest.WithHiddenFields(api.FieldHoldingValue), editHoldings(func(h *networth.Holding) { h.Quantity = fmt.Sprint(random.IntN(99_999)) })},
		{"merchant", apptest.WithHiddenFields(api.FieldMerchant), func(v *ledger.View) error {
			return editRows(v, ledger.Filter{}, func(row *ledger.Transaction) { row.Merchant = []string{"Netflix", "A", "B", ""}[random.IntN(4)] })
		}},
		{"amount", apptest.WithHiddenFields(api.FieldAmount), func(v *ledger.View) error { return editRows(v, ledger.Filter{}, reprice) }},
	} {
		restricted := u.NewKeyClient(c.narrow)
		before, shownBefore := callPlanningOperations(restricted), shown
		u.Write(c.change)
		require.Equal(t, before, callPlanningOperations(restricted), c.name)
		shown = callPlanningOperations(whole)
		require.NotEqual(t, shownBefore, shown, "%s: the change must be one that shows", c.name)
	}
}
