package planning

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/goal"
	"github.com/finfence/finfence/server/internal/transport/web/chart"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

var (
	goalsPage = page.Parse[goalsView](files, "goals.html", "goal_parts.html")
	goalPage  = page.Parse[goalView](files, "goal.html", "goal_parts.html")
)

type goalsView struct {
	Goals    []api.GoalProgress
	Blank    api.Goal
	Accounts []page.Option
}

func listAssetAccountOptions(v *ledger.View) []page.Option {
	return page.AccountOptions(slices.DeleteFunc(v.Accounts(), func(a *ledger.Account) bool { return a.Type.IsDebt() }))
}

func (p pages) listGoals(r *page.Request) error {
	return page.Show(r, p.ledgers, goalsPage, func(v *ledger.View, view *goalsView) error {
		goals, err := goal.ListAll(v)
		if err != nil {
			return err
		}
		view.Accounts = listAssetAccountOptions(v)
		view.Goals, err = goal.ListProgress(v, goals...)
		return err
	})
}

type goalView struct {
	api.GoalProgress
	Growth        chart.Chart
	Contributions api.Contributions
	AccountID     string
	Accounts      []page.Option
}

func (p pages) showGoal(r *page.Request) error {
	return page.Show(r, p.ledgers, goalPage, func(v *ledger.View, view *goalView) error {
		id := api.ByID{ID: r.Param("id")}
		progress, err := goal.GetProgress(v, id)
		if err != nil {
			return err
		}
		history, err := goal.GetHistory(v, api.GoalHistoryInput{ByID: id, StartDate: v.Today().AddMonths(-12)})
		if err != nil {
			return err
		}
		*view = goalView{GoalProgress: progress.Data, Accounts: listAssetAccountOptions(v)}
		for _, link := range view.AccountLinks {
			view.AccountID = link.AccountID
		}
		view.Growth = chart.Chart{Title: "Saved over the last year", Currency: view.Currency, Series: []string{"Saved"}}
		for _, point := range history.Data {
			view.Growth.AddPoint(point.Date.Time().Format("Jan ’06"), page.Date(point.Date), point.Amount)
		}
		view.Contributions, err = goal.ListContributions(v, api.ListContributionsInput{ByID: id, Paged: api.Paged{Cursor: r.Query("after")}})
		return err
	})
}

// readGoal sets the fields of g from the form. g.Mode and g.Currency must already be set.
func readGoal(r *page.Request, g *goal.Goal) error {
	g.Name = r.Required("name")
	g.Description = r.Text("description")
	g.Target = r.Amount("target_amount", g.Currency)
	g.AccountID = r.Text("account_id")
	g.TargetDate = r.OptionalDate("target_date")
	if g.Mode == goal.IncomeShare {
		g.IncomePercent = r.Int("income_percentage", 1, 100)
	}
	return r.Err()
}

func (p pages) createGoal(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/goals", func(v *ledger.View) (string, error) {
		g := goal.Goal{Mode: goal.Mode(r.Text("tracking_mode")), Currency: goal.DefaultCurrency(v, r.Text("account_id"))}
		if err := readGoal(r, &g); err != nil {
			return "", err
		}
		_, err := goal.Create(v, g)
		return "Goal added.", err
	})
}

// changeGoal calls fn with the goal in the URL and redirects to the goal's page.
func (p pages) changeGoal(r *page.Request, fn func(*ledger.View, *goal.Goal) error) error {
	return page.WriteAndRedirect(r, p.ledgers, "/goals/"+r.Param("id"), func(v *ledger.View) (string, error) {
		g, err := goal.Find(v, r.Param("id"))
		if err != nil {
			return "", err
		}
		return "Saved.", fn(v, g)
	})
}

func (p pages) updateGoal(r *page.Request) error {
	return p.changeGoal(r, func(v *ledger.View, g *goal.Goal) error {
		if err := readGoal(r, g); err != nil {
			return err
		}
		_, err := goal.Update(v, *g)
		return err
	})
}

func (p pages) addContribution(r *page.Request) error {
	return p.changeGoal(r, func(v *ledger.View, g *goal.Goal) error {
		c := goal.Contribution{Amount: r.Amount("amount", g.Currency), Note: r.Text("note"), Date: r.OptionalDate("period_start")}
		if err := r.Err(); err != nil {
			return err
		}
		_, err := goal.Contribute(v, g, c)
		return err
	})
}

func (p pages) deleteContribution(r *page.Request) error {
	return p.changeGoal(r, func(v *ledger.View, _ *goal.Goal) error { return goal.DeleteContribution(v, r.Param("contribution")) })
}

func (p pages) deleteGoal(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/goals", func(v *ledger.View) (string, error) {
		return "Goal deleted.", goal.Delete(v, r.Param("id"))
	})
}
