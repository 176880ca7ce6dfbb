package budget_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type args = apptest.Args

func newAmountsArgs(h planningtest.Household, budgetID, month, categoryKey, amount string) args {
	return args{"id": budgetID, "month": month, "items": []args{{"category_id": h.GetCategory(categoryKey).ID, "amount": amount}}}
}

func TestGetBudgetProgress_RolloverBillsAndAnomalies(t *testing.T) {
	h := planningtest.NewHousehold(t)
	id := planningtest.SwitchBudget(h.Client, "envelope").ID
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, id, "2026-06", "groceries", "500"))
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, id, "2026-06", "entertainment", "30"))
	h.AddTransaction(h.Card, "2026-06-03", -420_00, "Grocer", "groceries")
	h.AddTransaction(h.Card, "2026-07-03", -650_00, "Market", "groceries")
	h.AddTransaction(h.Card, "2026-07-04", 25_00, "Market", "groceries")
	h.AddMonthly(h.Card, "2026-03-25", 4, -20_00, "Films", "streaming")
	h.AddTransfer(h.Checking, h.Card, "2026-07-05", 440_00)
	h.Server.Clock.Advance(20 * 24 * time.Hour)

	july := apptest.Call(h.Client, api.GetBudgetProgress, args{"id": id}).Data
	require.Equal(t, []any{money.Date("2026-08-01"), "530.00", "90.00", "625.00", "-5.00"},
		[]any{july.PeriodEnd, july.TotalAllocated, july.TotalRollover, july.TotalSpent, july.Remaining})
	require.Equal(t, api.CategoryBalance{Allocated: "500.00", RolloverAmount: "80.00", Spent: "625.00", Remaining: "-45.00", SpentPercentage: "107.8"}, july.Groups[0].CategoryBalance)
	require.Equal(t, "20.00", july.Groups[1].UpcomingRecurringTotal)
	require.Contains(t, july.Anomalies, api.Anomaly{
		Type: "over_budget", Name: "Groceries", GroupID: july.Groups[0].GroupID, CategoryID: h.GetCategory("groceries").ID, Amount: "45.00",
	})

	h.Read(func(v *ledger.View) error {
		effect, err := budget.ComputePurchaseEffect(v, v.SystemCategory("streaming"), 55_00, "USD")
		require.Equal(t, []any{"Entertainment", int64(-15_00)}, []any{effect.Name, effect.RemainingAfter()})
		return err
	})
	restricted := apptest.Call(h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("food").ID)), api.GetBudgetProgress, args{"id": id}).Data
	require.Equal(t, []string{"30.00", "0.00"}, []string{restricted.TotalAllocated, restricted.TotalSpent})
}

func TestSetBudgetAmounts_RejectsInvalidInput(t *testing.T) {
	h := planningtest.NewHousehold(t)
	apptest.CallExpectingError(h.Client, api.SwitchBudgetMethod, args{"method": "fire", "confirm": false}, api.CodeValidation)
	old := planningtest.SwitchBudget(h.Client, "custom").ID
	id := planningtest.SwitchBudget(h.Client, "fire").ID
	apptest.CallExpectingError(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, old, "2026-06", "gas", "1"), api.CodeConflict)
	for _, invalid := range []args{
		newAmountsArgs(h, id, "2024-05", "gas", "1"), newAmountsArgs(h, id, "2030-01", "gas", "1"), newAmountsArgs(h, id, "2026-06", "gas", "-1"),
		newAmountsArgs(h, id, "2026-06", "gas", "1.005"), newAmountsArgs(h, id, "2026-06", "paycheck", "1"),
	} {
		apptest.CallExpectingError(h.Client, api.SetBudgetAmounts, invalid, api.CodeValidation)
	}
	restricted := h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("transport").ID))
	apptest.CallExpectingError(restricted, api.SetBudgetAmounts, newAmountsArgs(h, id, "2026-06", "gas", "1"), api.CodeNotFound)
	apptest.CallExpectingError(restricted, api.SwitchBudgetMethod, args{"method": "custom", "confirm": true}, api.CodeDataExcluded)
	apptest.CallExpectingError(h.Server.NewUser().NewKeyClient(), api.GetBudget, args{"id": id}, api.CodeNotFound)
}

func TestUndo_RestoresBudgetChanges(t *testing.T) {
	h := planningtest.NewHousehold(t)
	mine := planningtest.SwitchBudget(h.Client, "envelope").ID
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, mine, "2026-06", "groceries", "500"))
	before := apptest.Call(h.Client, api.ListBudgets, nil)

	agent := h.NewKeyClient()
	apptest.Call(agent, api.SetBudgetAmounts, newAmountsArgs(h, mine, "2026-06", "groceries", "100"))
	next := planningtest.SwitchBudget(agent, "zero_based")
	require.Equal(t, "100.00", next.TargetGroups[0].AllocationValue, "amounts carry over")
	apptest.Call(agent, api.SetBudgetAmounts, newAmountsArgs(h, next.ID, "2026-07", "coffee", "40"))
	require.Empty(t, h.UndoAll(agent).Skipped)
	require.Equal(t, before, apptest.Call(h.Client, api.ListBudgets, nil))

	// A budget that someone has since worked on stays, and so the one before it stays archived.
	next = planningtest.SwitchBudget(agent, "kakeibo")
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, next.ID, "2026-06", "coffee", "40"))
	require.Len(t, h.UndoAll(agent).Skipped, 2)
	require.Equal(t, next.ID, apptest.Call(h.Client, api.ListBudgets, args{"active": true}).Data[0].ID)
}

func TestUndo_CategoryDeletionRestoresRulesAndAmount(t *testing.T) {
	h := planningtest.NewHousehold(t)
	plan, shopping := planningtest.SwitchBudget(h.Client, "envelope").ID, h.GetCategory("shopping").ID
	hobby := apptest.Call(h.Client, api.CreateCategory, args{"name": "Hobby"}).Data.ID
	apptest.Call(h.Client, api.SetBudgetAmounts, args{"id": plan, "month": "2026-06", "items": []args{{"category_id": hobby, "amount": "40"}}})
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, plan, "2026-07", "shopping", "100"))
	addRule := func(categoryID string) {
		h.Write(func(v *ledger.View) error {
			return categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByMerchant, Pattern: "Yarn Barn", CategoryID: categoryID, Rename: "Yarn"})
		})
	}
	rules := func() (rules []categorize.Rule) {
		h.Read(func(v *ledger.View) (err error) {
			rules, err = categorize.Rules(v)
			return err
		})
		return rules
	}
	july := func() api.BudgetProgress {
		return apptest.Call(h.Client, api.GetBudgetProgress, args{"id": plan, "month": "2026-07"}).Data
	}
	addRule(hobby)
	h.Write(func(v *ledger.View) error {
		return recurring.SaveRule(v, recurring.Rule{AccountID: h.Card.ID, CategoryID: hobby, Amount: -9_00, Frequency: recurring.Monthly, FirstDue: "2026-07-04"})
	})
	billedTo := func() string { return apptest.Call(h.Client, api.ListRecurring, nil).Data[0].CategoryID }
	rulesBefore := rules()
	julyBefore := july()
	agent := h.NewKeyClient()

	apptest.Call(agent, api.DeleteCategory, args{"id": hobby, "merge_into_category_id": shopping})
	require.Equal(t, []string{shopping, "140.00", "40.00"}, []string{rules()[0].CategoryID, july().TotalAllocated, july().TotalRollover})
	require.Equal(t, shopping, billedTo())
	require.Empty(t, h.UndoAll(agent).Skipped)
	require.Equal(t, hobby, billedTo())
	require.Equal(t, []any{rulesBefore, julyBefore}, []any{rules(), july()})

	apptest.Call(agent, api.DeleteCategory, args{"id": hobby})
	require.Empty(t, rules())
	require.Empty(t, h.UndoAll(agent).Skipped)
	require.Equal(t, []any{rulesBefore, julyBefore}, []any{rules(), july()})

	planningtest.SwitchBudget(h.Client, "custom")
	apptest.Call(agent, api.DeleteCategory, args{"id": hobby, "merge_into_category_id": shopping})
	require.Equal(t, "140.00", july().TotalAllocated, "in an archived budget too")
	require.Empty(t, h.UndoAll(agent).Skipped)
	require.Equal(t, julyBefore, july())

	apptest.Call(agent, api.DeleteCategory, args{"id": hobby})
	addRule(shopping)
	require.Contains(t, h.UndoAll(agent).Skipped[0].Reason, "newer rule")
	require.Equal(t, shopping, rules()[0].CategoryID)
}

func TestUndo_RetainsNewCategoryInUse(t *testing.T) {
	h := planningtest.NewHousehold(t)
	planningtest.SwitchBudget(h.Client, "custom")
	agent := h.NewKeyClient()
	for name, use := range map[string]func(v *ledger.View, id string) error{
		"Ruled": func(v *ledger.View, id string) error {
			return categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByMerchant, Pattern: "Yarn Barn", CategoryID: id})
		},
		"Billed": func(v *ledger.View, id string) error {
			return recurring.SaveRule(v, recurring.Rule{AccountID: h.Card.ID, CategoryID: id, Amount: -1, Frequency: recurring.Monthly, FirstDue: "2026-07-04"})
		},
		"Funded": func(v *ledger.View, id string) error {
			b, err := budget.FindActive(v)
			require.NoError(t, err)
			return budget.SetAmounts(v, b, "2026-06", map[string]int64{id: 1}, false)
		},
		"Unused": func(*ledger.View, string) error { return nil },
	} {
		id := apptest.Call(agent, api.CreateCategory, args{"name": name}).Data.ID
		h.Write(func(v *ledger.View) error { return use(v, id) })
	}
	report := h.UndoAll(agent)
	require.Equal(t, []int{1, 3}, []int{report.UndoneCount, len(report.Skipped)})
}

func TestFilterReplayedResult_OmitsNewExclusions(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddTransaction(h.Card, "2026-06-03", -421_37, "Grocer", "groceries")
	call := apptest.WithIdempotencyKey(api.SetBudgetAmounts.Operation, newAmountsArgs(h, planningtest.SwitchBudget(h.Client, "custom").ID, "2026-06", "groceries", "500"))
	require.Contains(t, string(h.Client.Send(api.SetBudgetAmounts.Operation, call).Body), "421.37")
	h.Client.UpdatePolicy(apptest.WithoutAccounts(h.Card.ID))
	replay := h.Client.Send(api.SetBudgetAmounts.Operation, call)
	require.Nil(t, replay.Err)
	require.NotContains(t, string(replay.Body), "421.37")
}

func getBudgetItem(h planningtest.Household, budgetID, month, categoryName string) api.ItemProgress {
	for _, group := range apptest.Call(h.Client, api.GetBudgetProgress, args{"id": budgetID, "month": month}).Data.Groups {
		for _, item := range group.Items {
			if item.CategoryName == categoryName {
				return item
			}
		}
	}
	return api.ItemProgress{}
}

func TestGetBudgetProgress_ParentAmountCoversChildrenInOtherGroups(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.AddTransaction(h.Card, "2026-06-03", -240_00, "Grocer", "groceries")
	h.AddTransaction(h.Card, "2026-06-04", -30_00, "Diner", "restaurants")
	for _, method := range budget.Methods {
		id := planningtest.SwitchBudget(h.Client, method.Key).ID
		apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, id, "2026-06", "food", "500"))
		require.Equal(t, "270.00", getBudgetItem(h, id, "2026-06", "Food & Drink").Spent, method.Key)
		require.Equal(t, "270.00", apptest.Call(h.Client, api.GetBudgetProgress, args{"id": id}).Data.TotalSpent, method.Key)
	}
}

func TestSetBudgetAmounts_OnlyThisMonthChangesNoOtherMonth(t *testing.T) {
	h := planningtest.NewHousehold(t)
	id := planningtest.SwitchBudget(h.Client, "custom").ID
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, id, "2026-06", "pets", "50"))
	once := newAmountsArgs(h, id, "2026-06", "pets", "900")
	once["only_this_month"] = true
	apptest.Call(h.Client, api.SetBudgetAmounts, once)
	for month, expected := range map[string]string{"2026-01": "50.00", "2026-05": "50.00", "2026-06": "900.00", "2026-07": "50.00"} {
		require.Equal(t, expected, getBudgetItem(h, id, month, "Pets").Allocated, month)
	}
}

func TestBudget_StartsInEarlierMonth(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.SignIn().Get("/budgets").Press("Start this budget", pagetest.Fields{"method": "envelope", "start_month": "2026-05"}).OK()
	started := apptest.Call(h.Client, api.ListBudgets, nil).Data[0]
	require.EqualValues(t, "2026-05", started.StartMonth)
	apptest.Call(h.Client, api.SetBudgetAmounts, newAmountsArgs(h, started.ID, "2026-05", "pets", "50"))

	restricted := h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("pets").ID))
	apptest.CallExpectingError(restricted, api.SetBudgetAmounts, newAmountsArgs(h, started.ID, "2026-03", "kids", "10"), api.CodeValidation)
	agent := h.NewKeyClient()
	apptest.Call(agent, api.SetBudgetAmounts, newAmountsArgs(h, started.ID, "2026-03", "kids", "10"))
	require.Equal(t, "30.00", getBudgetItem(h, started.ID, "2026-06", "Kids").RolloverAmount)
	require.Equal(t, "150.00", getBudgetItem(h, started.ID, "2026-06", "Pets").RolloverAmount)

	require.Empty(t, h.UndoAll(agent).Skipped)
	require.Equal(t, "50.00", getBudgetItem(h, started.ID, "2026-06", "Pets").RolloverAmount)
	require.Empty(t, getBudgetItem(h, started.ID, "2026-06", "Kids"))
}
