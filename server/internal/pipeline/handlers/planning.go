package handlers

import (
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/planning/goal"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/server/internal/planning/report"
	"github.com/finfence/finfence/shared/api"
)

// bindPlanning binds the account, budget, recurring payment, goal, net worth and report operations.
func bindPlanning(e *pipeline.Executor) {
	pipeline.Bind(e, api.ListBudgets, budget.List)
	pipeline.Bind(e, api.GetBudget, budget.Get)
	pipeline.Bind(e, api.GetBudgetProgress, budget.GetProgress)
	pipeline.Bind(e, api.SwitchBudgetMethod, budget.SwitchMethod).OnReplay(budget.FilterReplayedResult)
	pipeline.Bind(e, api.SetBudgetAmounts, budget.SetBudgetAmounts).OnReplay(budget.FilterReplayedResult)

	pipeline.Bind(e, api.ListRecurring, recurring.List)
	pipeline.Bind(e, api.ListUpcomingBills, recurring.ListUpcomingBills)

	pipeline.Bind(e, api.ListGoals, goal.List)
	pipeline.Bind(e, api.GetGoal, goal.Get)
	pipeline.Bind(e, api.GetGoalProgress, goal.GetProgress)
	pipeline.Bind(e, api.GetGoalHistory, goal.GetHistory)
	pipeline.Bind(e, api.ListGoalContributions, goal.ListContributions)
	pipeline.Bind(e, api.CreateGoal, goal.CreateGoal).OnReplay(goal.FilterReplayedGoal)
	pipeline.Bind(e, api.UpdateGoal, goal.UpdateGoal).OnReplay(goal.FilterReplayedGoal)
	pipeline.Bind(e, api.RecordGoalContribution, goal.RecordContribution).OnReplay(goal.FilterReplayedContribution)

	pipeline.Bind(e, api.ListAccounts, networth.ListAccounts)
	pipeline.Bind(e, api.GetAccount, networth.GetAccount)
	pipeline.Bind(e, api.GetAccountBalances, networth.GetAccountBalances)
	pipeline.Bind(e, api.GetNetWorth, networth.GetNetWorth)
	pipeline.Bind(e, api.GetNetWorthHistory, networth.GetNetWorthHistory)
	pipeline.Bind(e, api.ListHoldings, networth.ListHoldings)
	pipeline.Bind(e, api.ListLiabilities, networth.ListLiabilities)
	pipeline.Bind(e, api.GetDebtSummary, networth.GetDebtSummary)
	pipeline.Bind(e, api.ComputeDebtPayoffPlan, networth.ComputePayoffPlan)

	pipeline.Bind(e, api.GetIncomeVsExpenses, report.GetIncomeVsExpenses)
	pipeline.Bind(e, api.GetMonthSummary, report.GetMonthSummary)
	pipeline.Bind(e, api.GetCashFlowForecast, report.GetForecast)
}
