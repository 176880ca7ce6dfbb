package planning_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type fields = pagetest.Fields

// signIn returns a signed-in user with a checking account. The clock is set to 20 June 2026.
func signIn(t *testing.T) (*apptest.User, *ledger.Account, *pagetest.Visitor) {
	s := apptest.Start(t)
	s.Clock.Set(time.Date(2026, 6, 20, 12, 0, 0, 0, time.UTC))
	u := s.NewUser()
	return u, u.CreateAccount("Checking", ledger.Checking), u.SignIn()
}

func TestBudgetPages_CreateEditAndDelete(t *testing.T) {
	u, checking, visitor := signIn(t)
	u.AddTransaction(checking, "2026-06-03", -120_00, "Grocer", "groceries")
	groceries := u.GetCategory("groceries").ID

	budget := visitor.Get("/budgets").OK().Press("Start this budget", fields{"method": "envelope"}).OK()
	amounts := budget.Follow("Set amounts").OK()
	require.Contains(t, amounts.Press("Save amounts", fields{groceries: "lots"}).Within("tr", "Groceries").Problems(), "amount")
	budget = amounts.Press("Save amounts", fields{groceries: "$1,000"}).OK()
	require.Contains(t, budget.Within("tr", "Groceries").Text(), "$880.00")
	require.Contains(t, budget.Follow("→").OK().Within("tr", "Groceries").Text(), "$1,880.00")

	groups := budget.Follow("Groups and income").OK().Press("Save", fields{"income": "4000"}).OK()
	require.Contains(t, groups.Press("Add group", fields{"name": "Put by", "savings": "on"}).Problems(), "savings group")
	groups = groups.Press("Add group", fields{"name": "Larder", "allocation": "percentage", "percent": "10", "categories": groceries}).OK()
	require.Contains(t, visitor.Get("/budgets").Within("section", "Larder").Text(), "$120.00 of $400.00")
	groups.Within("details", "Larder").Press("Remove group").OK()
	require.NotContains(t, visitor.Get("/budgets").Text(), "Larder")

	archived := visitor.Get("/budgets").Press("Start this budget", fields{"method": "kakeibo"}).OK().Within("section", "Other budgets").Follow("Envelopes").OK()
	require.NotContains(t, archived.Press("Delete budget").OK().Text(), "Other budgets")
}

func TestRecurringPages_EditsChangeUpcomingBills(t *testing.T) {
	u, checking, visitor := signIn(t)
	for month := range 4 {
		u.AddTransaction(checking, money.Date("2026-03-05").AddMonths(month), -40_00, "<b>Gym</b>", "fitness")
	}
	c := u.NewKeyClient()
	getBillsTotal := func() string { return apptest.Call(c, api.ListUpcomingBills, nil).Total.Amount }

	list := visitor.Get("/budgets/recurring").OK().Follow("<b>Gym</b>").OK().Press("Save", fields{"merchant": "Gym and pool", "amount": "45"}).OK()
	require.Equal(t, "-45.00", getBillsTotal(), "a correction replaces what was found")
	list = list.Press("Add", fields{"merchant": "Piano lessons", "amount": "30", "frequency": "Biweekly", "next": "2026-06-22"}).OK()
	require.Equal(t, "-135.00", getBillsTotal())
	list = list.Follow("Gym").Press("Stop expecting it").OK().Follow("Piano lessons").Press("Remove").OK()
	require.Equal(t, "0.00", getBillsTotal())
	list.Follow("Gym").Press("Reset to what was found").OK()
	require.Equal(t, "-40.00", getBillsTotal())
}

func TestGoalPages_ContributionsChangeProgress(t *testing.T) {
	_, _, visitor := signIn(t)
	goals := visitor.Get("/goals").OK()
	require.Contains(t, goals.Press("Add goal", fields{"name": "Cushion", "target_amount": "5", "tracking_mode": "balance_mirror"}).Problems(), "needs an account")
	goal := goals.Press("Add goal", fields{"name": "Piano", "target_amount": "2,000"}).OK().Follow("Piano").OK()
	goal = goal.Press("Record", fields{"amount": "250", "note": "Birthday"}).OK().Press("Save", fields{"target_date": "2026-11-20"}).OK()
	require.Contains(t, goal.Within("div", "Needed a month").Text(), "$350.00")
	goal = goal.Within("li", "Birthday").Press("Remove").OK()
	require.Contains(t, goal.Within("div", "Needed a month").Text(), "$400.00")
	require.Contains(t, goal.Press("Delete goal").OK().Text(), "No goals yet")
}

func TestNetWorthPages_HoldingsRatesAndDebts(t *testing.T) {
	u, _, visitor := signIn(t)
	u.CreateAccount("Depot", ledger.Investment, "EUR")
	c := u.NewKeyClient()
	getNetWorth := func() string { return apptest.Call(c, api.GetNetWorth, nil).Data.NetWorth }

	holdings := visitor.Get("/holdings").OK().Press("Add holding", fields{"ticker": "AAA", "quantity": "2,5", "price": "40"}).OK()
	holdings = holdings.Follow("AAA").Press("Save", fields{"price": "44", "cost": "100"}).OK()
	require.Contains(t, holdings.Within("tr", "AAA").Text(), "+€10.00")

	rates := visitor.Get("/rates").OK()
	require.Contains(t, rates.Text(), "until EUR has a rate")
	rates = rates.Press("Save rate", fields{"rate": "1.10"}).OK()
	require.Equal(t, "121.00", getNetWorth())
	require.Contains(t, rates.Press("Remove").OK().Text(), "until EUR has a rate")
	require.Contains(t, holdings.Follow("AAA").Press("Remove").OK().Text(), "No holdings yet")

	debts := visitor.Get("/liabilities").OK().Press("Add debt", fields{"name": "Family loan", "owed": "1200", "rate": "0%", "payment": "100"}).OK()
	require.Equal(t, "-1200.00", getNetWorth())
	require.Contains(t, debts.Text(), "June 2027")
	require.Contains(t, debts.Press("Work it out", fields{"extra": "$200"}).OK().Text(), "October 2026")
	require.NotEmpty(t, debts.Press("Work it out", fields{"extra": "some"}).Problems())
	terms := debts.Follow("Family loan").OK()
	require.Contains(t, terms.Press("Save", fields{"rate": "-3"}).Problems(), "interest rate")
	require.NotContains(t, terms.Press("Clear the terms").OK().Text(), "Payoff plan")
}
