package goal_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/goal"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type args = apptest.Args

func listHistory(c *apptest.Client, id string, start money.Date, resolution string) (points []string) {
	for _, point := range apptest.Call(c, api.GetGoalHistory, args{"id": id, "start_date": start, "resolution": resolution}).Data {
		points = append(points, string(point.Date)+" "+point.Amount)
	}
	return points
}

func TestGoal_TracksContributions(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.SetEuroRate("2026-01-01", "1.25")
	id := apptest.Call(h.Client, api.CreateGoal, args{"name": "Piano", "target_amount": "2000", "target_date": "2026-12-25"}).Data.ID
	for _, c := range []args{
		{"amount": "300", "period_start": "2026-04-10"}, {"amount": "80", "currency_code": "EUR", "period_start": "2026-05-10"}, {"amount": "-50"},
	} {
		c["id"] = id
		apptest.Call(h.Client, api.RecordGoalContribution, c)
	}
	// 1,650 remains: six months at 275, or nine at the 200 a month of April and May.
	p := apptest.Call(h.Client, api.GetGoalProgress, args{"id": id}).Data
	require.Equal(t, []any{"350.00", "17.5", "275.00", "200.00", money.Date("2027-03-20"), false},
		[]any{p.CurrentAmount, p.ProgressPct, p.MonthlyContributionNeeded, p.MonthlyPace, p.ProjectedCompletionDate, *p.OnTrack})
	require.Equal(t, []string{"2026-04-30 300.00", "2026-05-31 400.00", "2026-06-20 350.00"}, listHistory(h.Client, id, "2026-04-01", "monthly"))

	page := apptest.Call(h.Client, api.ListGoalContributions, args{"id": id, "page_size": 2})
	require.Equal(t, []any{"-50.00", true}, []any{page.Data[0].Amount, page.Pagination.HasMore})
	require.Equal(t, "completed", apptest.Call(h.Client, api.UpdateGoal, args{"id": id, "target_amount": "350"}).Data.Status)

	for _, invalid := range []args{{"amount": "0"}, {"amount": "-351"}, {"amount": "1", "currency_code": "JPY"}, {"amount": "1", "period_start": "2026-06-21"}} {
		invalid["id"] = id
		apptest.CallExpectingError(h.Client, api.RecordGoalContribution, invalid, api.CodeValidation)
	}
	apptest.CallExpectingError(h.Client, api.UpdateGoal, args{"id": id}, api.CodeValidation)
	apptest.CallExpectingError(h.Client, api.GetGoalHistory, args{"id": id, "start_date": "2020-01-01", "resolution": "daily"}, api.CodeRangeTooLarge)
	apptest.CallExpectingError(h.NewKeyClient(apptest.WithHiddenFields(api.FieldGoalName)), api.UpdateGoal, args{"id": id, "name": "x"}, api.CodeForbidden)
	apptest.CallExpectingError(h.Server.NewUser().NewKeyClient(), api.RecordGoalContribution, args{"id": id, "amount": "1"}, api.CodeNotFound)
}

func TestGoal_MirrorsBalance(t *testing.T) {
	h := planningtest.NewHousehold(t)
	h.SetBalance(h.Checking, "2026-05-31", 1000_00)
	h.AddTransaction(h.Checking, "2026-06-19", -123_45, "Clinic", "health")
	create := apptest.WithIdempotencyKey(api.CreateGoal.Operation, args{"name": "Cushion", "target_amount": "5000", "tracking_mode": "balance_mirror", "account_id": h.Checking.ID})
	id := apptest.Call(h.Client, api.CreateGoal, create).Data.ID
	require.Equal(t, []string{"2026-06-18 1000.00", "2026-06-19 876.55", "2026-06-20 876.55"}, listHistory(h.Client, id, "2026-06-18", "daily"))
	apptest.CallExpectingError(h.Client, api.RecordGoalContribution, args{"id": id, "amount": "5"}, api.CodeConflict)

	coarse := h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("health").ID), func(f *connection.Policy) { f.Privacy.ShowBalances = true })
	require.Equal(t, []string{"2026-05-31 1000.00", "2026-06-20 876.55"}, listHistory(coarse, id, "2026-05-29", "daily"))

	withoutAccount := h.NewKeyClient(apptest.WithoutAccounts(h.Checking.ID))
	require.Empty(t, apptest.Call(withoutAccount, api.ListGoals, nil).Data)
	apptest.CallExpectingError(withoutAccount, api.GetGoal, args{"id": id}, api.CodeNotFound)

	h.Client.UpdatePolicy(apptest.WithHiddenFields(api.FieldBalance))
	replay := apptest.Call(h.Client, api.CreateGoal, create)
	require.Equal(t, []any{id, "", []api.Field{api.FieldBalance}}, []any{replay.Data.ID, replay.Data.CurrentAmount, replay.RedactedFields})
	apptest.CallExpectingError(h.Client, api.GetGoalHistory, args{"id": id, "start_date": "2026-01-01"}, api.CodeDataExcluded)

	h.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(h.Checking.ID) })
	require.Empty(t, apptest.Call(withoutAccount, api.ListGoals, nil).Data, "deleting an excluded account reveals nothing")
}

func TestGoal_TakesShareOfIncome(t *testing.T) {
	h := planningtest.NewHousehold(t)
	side := h.CreateAccount("Side job", ledger.Checking)
	id := apptest.Call(h.Client, api.CreateGoal, args{"name": "Roof", "target_amount": "9000", "tracking_mode": "rule_split", "income_percentage": 5}).Data.ID
	h.AddTransaction(h.Checking, "2026-06-19", 9999_00, "Before the goal", "paycheck")
	h.AddMonthly(h.Checking, "2026-06-25", 2, 3000_00, "Employer", "paycheck")
	h.AddTransaction(side, "2026-07-27", 1000_00, "Client", "other_income")
	h.AddTransaction(h.Checking, "2026-07-02", 80_00, "Refund", "clothing")
	h.AddTransfer(side, h.Checking, "2026-07-28", 1000_00)
	h.Server.Clock.Advance(40 * 24 * time.Hour)

	require.Equal(t, "350.00", apptest.Call(h.Client, api.GetGoal, args{"id": id}).Data.CurrentAmount)
	require.Equal(t, []string{"2026-07-19 150.00", "2026-07-26 300.00", "2026-07-30 350.00"}, listHistory(h.Client, id, "2026-07-15", "weekly"))
	shares := apptest.Call(h.Client, api.ListGoalContributions, args{"id": id}).Data
	require.Equal(t, []string{"200.00", "150.00"}, []string{shares[0].Amount, shares[1].Amount})
	require.Equal(t, "300.00", apptest.Call(h.NewKeyClient(apptest.WithoutAccounts(side.ID)), api.GetGoal, args{"id": id}).Data.CurrentAmount)
}

// Histories come from monthly sums and a few rows. Here they are counted row by row.
func TestGetGoalHistory_EqualsSumOfRows(t *testing.T) {
	h := planningtest.NewHousehold(t)
	random := rand.New(rand.NewPCG(4, 4))
	gifts := h.GetCategory("other_income")
	anyDay := func() money.Date { return money.Date("2026-01-01").AddDays(random.IntN(190)) } // some are postdated
	accounts := []*ledger.Account{h.Checking, h.Card}
	categories := []*ledger.Category{nil, gifts, h.GetCategory("paycheck"), h.GetCategory("groceries")}
	rows, copies := make([]*ledger.Transaction, 300), make([]*ledger.Transaction, 300)
	for i := range rows {
		row := &ledger.Transaction{Account: accounts[random.IntN(2)], Date: anyDay(), Amount: random.Int64N(900) - 300, Source: ledger.FromImport}
		row.Category = categories[random.IntN(4)]
		if i%5 == 0 {
			row.Splits = []ledger.SplitLine{{Amount: 1000, Category: categories[1+random.IntN(3)]}, {Amount: row.Amount - 1000, Category: categories[3]}}
			row.Category = nil
		}
		rows[i], copies[i] = row, new(*row)
		copies[i].Splits = slices.Clone(row.Splits)
	}
	goals := []*goal.Goal{{Mode: goal.Mirror, AccountID: h.Checking.ID}, {Mode: goal.IncomeShare, AccountID: h.Checking.ID}, {Mode: goal.IncomeShare}}
	h.Write(func(v *ledger.View) (err error) {
		for i, g := range goals {
			g.Name = "Goal"
			g.Target = 1
			g.StartDate = anyDay()
			if g.Mode == goal.IncomeShare {
				g.IncomePercent = 100
			}
			goals[i], err = goal.Create(v, *g)
			require.NoError(t, err)
		}
		// The ledger gets copies, since it replaces their pointers with its own.
		return v.Insert(copies...)
	})
	const stated = "2026-03-11"
	h.SetBalance(h.Checking, stated, 0)
	sumRows := func(g *goal.Goal, date money.Date, hidden bool) (sum int64) {
		for _, row := range rows {
			for slice := range row.Lines() {
				isIncome := slice.Category == categories[2] || !hidden && (slice.Category == gifts || slice.Category == nil && slice.Amount > 0 && row.Account == h.Checking)
				switch {
				case g.AccountID != "" && row.Account != h.Checking:
				case g.Mode == goal.IncomeShare && isIncome && row.Date >= g.StartDate && row.Date <= date, g.Mode == goal.Mirror && row.Date > stated && row.Date <= date:
					sum += slice.Amount
				case g.Mode == goal.Mirror && row.Date > date && row.Date <= stated:
					sum -= slice.Amount
				}
			}
		}
		return sum
	}
	restricted := h.NewKeyClient(apptest.WithoutCategories(gifts.ID))
	for i := range 60 {
		g := goals[i%3]
		client := h.Client
		ends := []money.Date{min(anyDay(), "2026-06-19"), min(anyDay(), "2026-06-19")}
		if g.Mode == goal.IncomeShare && i%2 == 0 {
			client = restricted
		}
		arguments := args{"id": g.ID, "start_date": slices.Min(ends), "end_date": slices.Max(ends), "resolution": []string{"daily", "weekly", "monthly"}[random.IntN(3)]}
		for _, point := range apptest.Call(client, api.GetGoalHistory, arguments).Data {
			require.Equal(t, sumRows(g, point.Date, client == restricted), planningtest.ParseCents(t, point.Amount), "%s on %s of %v", g.Mode, point.Date, arguments)
		}
	}
	for _, listed := range apptest.Call(h.Client, api.ListGoals, nil).Data {
		if g := goals[slices.IndexFunc(goals, func(g *goal.Goal) bool { return g.ID == listed.ID })]; g.Mode == goal.IncomeShare {
			require.Equal(t, sumRows(g, "2026-06-20", false), planningtest.ParseCents(t, listed.CurrentAmount))
		}
	}
}

func TestUndo_RestoresGoalChanges(t *testing.T) {
	h := planningtest.NewHousehold(t)
	id := apptest.Call(h.Client, api.CreateGoal, args{"name": "Piano", "target_amount": "2000"}).Data.ID
	agent := h.NewKeyClient()
	apptest.Call(agent, api.UpdateGoal, args{"id": id, "target_amount": "10", "target_date": "2027-01-01"})
	apptest.Call(agent, api.RecordGoalContribution, args{"id": id, "amount": "5"})
	createdID := apptest.Call(agent, api.CreateGoal, args{"name": "Yacht", "target_amount": "1"}).Data.ID
	apptest.Call(agent, api.RecordGoalContribution, args{"id": createdID, "amount": "5"})
	apptest.Call(h.Client, api.UpdateGoal, args{"id": id, "name": "Grand piano"})

	require.Empty(t, h.UndoAll(agent).Skipped)
	require.Equal(t, []api.Goal{{
		ID: id, Name: "Grand piano", TargetAmount: "2000.00", CurrentAmount: "0.00", Status: "active", Currency: "USD", TrackingMode: "budget_driven",
	}}, apptest.Call(h.Client, api.ListGoals, nil).Data)

	createdID = apptest.Call(agent, api.CreateGoal, args{"name": "Yacht", "target_amount": "1"}).Data.ID
	apptest.Call(h.Client, api.RecordGoalContribution, args{"id": createdID, "amount": "5"})
	require.Contains(t, h.UndoAll(agent).Skipped[0].Reason, "Contributions")
}
