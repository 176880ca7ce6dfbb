package planning

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

var (
	budgetPage  = page.Parse[budgetView](files, "budget.html")
	amountsPage = page.Parse[amountsView](files, "amounts.html")
	groupsPage  = page.Parse[groupsView](files, "groups.html")
)

type budgetView struct {
	// Budget is nil if the user has no budget.
	Budget  *budget.Budget
	Month   budget.Month
	Others  []*budget.Budget
	Methods []page.Option
}

// readMonth returns the month in the query string, or the latest month of b if there is none.
func readMonth(r *page.Request, v *ledger.View, b *budget.Budget) money.Month {
	if month, err := money.ParseMonth(r.Query("month")); err == nil {
		return month
	}
	return b.LatestMonth(v)
}

func (p pages) showBudget(r *page.Request) error {
	return page.Show(r, p.ledgers, budgetPage, func(v *ledger.View, view *budgetView) (err error) {
		for _, method := range budget.Methods {
			view.Methods = append(view.Methods, page.Option{Value: method.Key, Label: method.Name, Hint: method.Summary})
		}
		if view.Others, err = budget.ListAll(v); err != nil {
			return err
		}
		id := r.Param("id")
		i := slices.IndexFunc(view.Others, func(b *budget.Budget) bool { return b.ID == id || id == "" && b.Active() })
		switch {
		case i < 0 && id != "":
			return api.NotFound("budget")
		case i < 0:
			return nil
		}
		b := view.Others[i]
		view.Budget = b
		view.Others = slices.Delete(view.Others, i, i+1)
		view.Month, err = b.GetMonthWithBills(v, readMonth(r, v, b))
		return err
	})
}

func (p pages) startBudget(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/budgets", func(v *ledger.View) (string, error) {
		month := v.Today().Month()
		if r.Has("start_month") {
			month = r.Month("start_month")
		}
		if err := r.Err(); err != nil {
			return "", err
		}
		_, err := budget.Start(v, r.Text("method"), month)
		return "Your budget starts in " + month.First().Time().Format("January 2006") + ".", err
	})
}

func (p pages) deleteBudget(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/budgets", func(v *ledger.View) (string, error) {
		return "Budget deleted.", budget.Delete(v, r.Param("id"))
	})
}

// changeBudget calls fn with the budget in the URL and redirects to the budget's URL followed by next.
func (p pages) changeBudget(r *page.Request, next string, fn func(*ledger.View, *budget.Budget) error) error {
	return page.WriteAndRedirect(r, p.ledgers, "/budgets/"+r.Param("id")+next, func(v *ledger.View) (string, error) {
		b, err := budget.Find(v, r.Param("id"))
		if err != nil {
			return "", err
		}
		return "Saved.", fn(v, b)
	})
}

type amountsView struct {
	Budget     *budget.Budget
	Month      money.Month
	Categories []*ledger.Category
	Averages   map[string]int64
	// IsComplete is false if Averages omit spending that has no exchange rate.
	IsComplete bool
}

// Amount returns the initial value of the field for categoryID.
func (a amountsView) Amount(categoryID string) string {
	if amount := a.Budget.Amounts[categoryID].At(a.Month); amount > 0 {
		return a.Budget.Currency.Format(amount)
	}
	return ""
}

func listExpenseCategories(v *ledger.View) []*ledger.Category {
	return slices.DeleteFunc(v.Categories(), func(c *ledger.Category) bool { return c.Type != ledger.Expense })
}

func (p pages) showAmounts(r *page.Request) error {
	return page.Show(r, p.ledgers, amountsPage, func(v *ledger.View, view *amountsView) error {
		b, err := budget.Find(v, r.Param("id"))
		if err != nil {
			return err
		}
		*view = amountsView{Budget: b, Month: max(b.StartMonth, readMonth(r, v, b)), Categories: listExpenseCategories(v)}
		view.Averages, view.IsComplete, err = b.ComputeRecentAverages(v)
		return err
	})
}

// setAmounts saves only changed amounts, so that other categories retain their amounts for later months.
func (p pages) setAmounts(r *page.Request) error {
	month := r.Month("month")
	return p.changeBudget(r, "?month="+string(month), func(v *ledger.View, b *budget.Budget) error {
		amounts := map[string]int64{}
		for _, category := range listExpenseCategories(v) {
			amount := r.OptionalAmount(category.ID, b.Currency)
			if amount < 0 {
				r.AddFieldError(category.ID, "Enter zero or more.")
			}
			if r.Request.Form.Has(category.ID) && amount != b.Amounts[category.ID].At(month) {
				amounts[category.ID] = amount
			}
		}
		if err := r.Err(); err != nil {
			return err
		}
		return budget.SetAmounts(v, b, month, amounts, r.Checked("once"))
	})
}

type groupsView struct {
	Budget *budget.Budget
	// Groups ends with a placeholder for a new group.
	Groups     []budget.Group
	Categories []page.Option
}

const newGroupID = "new"

func (p pages) showGroups(r *page.Request) error {
	return page.Show(r, p.ledgers, groupsPage, func(v *ledger.View, view *groupsView) (err error) {
		if view.Budget, err = budget.Find(v, r.Param("id")); err != nil {
			return err
		}
		view.Groups = append(view.Budget.ExpandGroups(v), budget.Group{ID: newGroupID, Allocation: budget.Fixed, Rollover: budget.NoRollover})
		for _, category := range listExpenseCategories(v) {
			option := page.Option{Value: category.ID, Label: category.Name}
			if parent, _ := v.OptionalCategory(category.ParentID); parent != nil {
				option.Label = parent.Name + ": " + category.Name
			}
			view.Categories = append(view.Categories, option)
		}
		return nil
	})
}

func (p pages) updateBudget(r *page.Request) error {
	return p.changeBudget(r, "/groups", func(v *ledger.View, b *budget.Budget) error {
		b.Name = r.Required("name")
		b.ExpectedIncome = r.OptionalAmount("income", b.Currency)
		if err := r.Err(); err != nil {
			return err
		}
		return budget.Update(v, b)
	})
}

func (p pages) saveGroup(r *page.Request) error {
	group := budget.Group{
		ID: r.Param("group"), Name: r.Required("name"), Allocation: budget.Allocation(r.Text("allocation")),
		Rollover: budget.Rollover(r.Text("rollover")), Savings: r.Checked("savings"), Categories: r.List("categories"),
	}
	if group.Allocation == budget.Percentage {
		group.Percent = r.Int("percent", 1, 100)
	}
	if err := r.Err(); err != nil {
		return err
	}
	return p.changeBudget(r, "/groups", func(v *ledger.View, b *budget.Budget) error { return budget.PutGroup(v, b, group) })
}

func (p pages) deleteGroup(r *page.Request) error {
	return p.changeBudget(r, "/groups", func(v *ledger.View, b *budget.Budget) error {
		b.Groups = slices.DeleteFunc(b.Groups, func(g budget.Group) bool { return g.ID == r.Param("group") })
		return budget.Update(v, b)
	})
}
