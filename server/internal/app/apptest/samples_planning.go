package apptest

import (
	"maps"

	"github.com/finfence/finfence/shared/api"
)

func init() {
	goal := func(overrides Args) Sample {
		return func(u *User, c *Client) Args {
			id := Call(c, api.CreateGoal, Args{"name": "Bicycle", "target_amount": "900", "target_date": u.Today().AddMonths(6)}).Data.ID
			Call(c, api.RecordGoalContribution, Args{"id": id, "amount": "75", "note": "Birthday", "period_start": u.Today().AddDays(-45)})
			args := Args{"id": id}
			maps.Copy(args, overrides)
			return args
		}
	}
	budget := func(_ *User, c *Client) Args {
		if active := Call(c, api.ListBudgets, Args{"active": true}).Data; len(active) > 0 {
			return Args{"id": active[0].ID}
		}
		return Args{"id": Call(c, api.SwitchBudgetMethod, Args{"method": "envelope", "confirm": true}).Data.ID}
	}
	maps.Copy(Samples, map[*api.Operation]Sample{
		api.ListBudgets.Operation:        newFixedSample(Args{}),
		api.GetBudget.Operation:          budget,
		api.GetBudgetProgress.Operation:  budget,
		api.SwitchBudgetMethod.Operation: newFixedSample(Args{"method": "envelope", "confirm": true}),
		api.SetBudgetAmounts.Operation: func(u *User, c *Client) Args {
			items := []Args{{"category_id": u.GetCategory("groceries").ID, "amount": "640"}}
			return Args{"id": budget(u, c)["id"], "month": u.Today().Month(), "items": items}
		},
		api.ListRecurring.Operation:     newFixedSample(Args{}),
		api.ListUpcomingBills.Operation: newFixedSample(Args{"days_ahead": 45}),

		api.ListGoals.Operation:       newFixedSample(Args{}),
		api.GetGoal.Operation:         goal(nil),
		api.GetGoalProgress.Operation: goal(nil),
		api.GetGoalHistory.Operation: func(u *User, c *Client) Args {
			return goal(Args{"start_date": u.Today().AddDays(-60), "resolution": "weekly"})(u, c)
		},
		api.ListGoalContributions.Operation:  goal(nil),
		api.CreateGoal.Operation:             newFixedSample(Args{"name": "Sabbatical", "target_amount": "12000", "tracking_mode": "rule_split"}),
		api.UpdateGoal.Operation:             goal(Args{"target_amount": "1100.50"}),
		api.RecordGoalContribution.Operation: goal(Args{"amount": "25"}),

		api.GetNetWorth.Operation:           newFixedSample(Args{}),
		api.GetNetWorthHistory.Operation:    newFixedSample(Args{"period": "30d"}),
		api.ListHoldings.Operation:          newFixedSample(Args{}),
		api.ListLiabilities.Operation:       newFixedSample(Args{}),
		api.GetDebtSummary.Operation:        newFixedSample(Args{}),
		api.ComputeDebtPayoffPlan.Operation: newFixedSample(Args{"strategy": "snowball", "extra_monthly_payment": "200"}),

		api.GetIncomeVsExpenses.Operation: func(u *User, _ *Client) Args {
			return Args{"start_date": u.Today().AddDays(-100), "end_date": u.Today()}
		},
		api.GetMonthSummary.Operation:     func(u *User, _ *Client) Args { return Args{"month": u.Today().Month().Add(-1)} },
		api.GetCashFlowForecast.Operation: newFixedSample(Args{"days_ahead": 62}),
	})
}
