package budget

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// List implements list_budgets.
func List(v *ledger.View, in api.ListBudgetsInput) (api.Page[api.Budget], error) {
	budgets, err := ListAll(v)
	if err != nil {
		return api.Page[api.Budget]{}, err
	}
	var rows []api.Budget
	for _, b := range budgets {
		if in.Active != nil && *in.Active != b.Active() {
			continue
		}
		row := toAPISummary(b)
		if b.Active() {
			if row, err = toAPIBudget(v, b, b.LatestMonth(v)); err != nil {
				return api.Page[api.Budget]{}, err
			}
		}
		rows = append(rows, row)
	}
	return api.PaginateByID(rows, in.Paged, func(b api.Budget) string { return b.ID })
}

// Get implements get_budget.
func Get(v *ledger.View, in api.ByID) (out api.Result[api.Budget], err error) {
	b, err := Find(v, in.ID)
	if err == nil {
		out.Data, err = toAPIBudget(v, b, b.LatestMonth(v))
	}
	return out, err
}

// SwitchMethod implements switch_budget_method.
func SwitchMethod(v *ledger.View, in api.SwitchBudgetMethodInput) (out api.Result[api.Budget], err error) {
	b, err := Start(v, in.Method, v.Today().Month())
	if err == nil {
		out.Data, err = toAPIBudget(v, b, b.StartMonth)
	}
	return out, err
}

// SetBudgetAmounts implements set_budget_amounts.
func SetBudgetAmounts(v *ledger.View, in api.SetBudgetAmountsInput) (out api.Result[api.Budget], err error) {
	b, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	amounts := map[string]int64{}
	for i, item := range in.Items {
		if _, repeated := amounts[item.CategoryID]; repeated {
			return out, api.Invalid("items", "items[%d] repeats a category. Give each one once.", i)
		}
		if amounts[item.CategoryID], err = api.ParseAmount(fmt.Sprintf("items[%d].amount", i), item.Amount, b.Currency); err != nil {
			return out, err
		}
	}
	if err := SetAmounts(v, b, in.Month, amounts, in.OnlyThisMonth); err != nil {
		return out, err
	}
	out.Data, err = toAPIBudget(v, b, in.Month)
	return out, err
}

// FilterReplayedResult recomputes out, a stored idempotent result, if it could include amounts that v now hides.
func FilterReplayedResult(v *ledger.View, out *api.Result[api.Budget]) error {
	if !v.Privacy.HasExclusions() && !v.Privacy.Hides(api.FieldAmount) {
		return nil
	}
	b, err := Find(v, out.Data.ID)
	if err == nil {
		out.Data, err = toAPIBudget(v, b, out.Data.Month)
	}
	return err
}

func toAPISummary(b *Budget) api.Budget {
	out := api.Budget{
		ID: b.ID, Name: b.Name, MethodType: b.Method, PeriodType: "monthly", IsActive: b.Active(), Currency: b.Currency, StartMonth: b.StartMonth,
	}
	if b.ExpectedIncome > 0 {
		out.ExpectedMonthlyIncome = b.Currency.Format(b.ExpectedIncome)
	}
	return out
}

func toAPIBudget(v *ledger.View, b *Budget, in money.Month) (api.Budget, error) {
	month, err := b.GetMonth(v, in)
	out := toAPISummary(b)
	format := b.Currency.Format
	out.Month = in
	out.Unconverted = month.Unconverted
	out.StaleAccounts = month.StaleAccounts
	for _, group := range month.Groups {
		row := api.BudgetGroup{
			ID: group.ID, Name: group.Name, AllocationType: string(group.Allocation), Rollover: string(group.Rollover), IsSavings: group.Savings,
		}
		switch group.Allocation {
		case Percentage:
			row.AllocationValue = strconv.Itoa(group.Percent)
		case Fixed:
			row.AllocationValue = format(group.Balance.Allocated)
		case Remainder:
		}
		for _, line := range group.Lines {
			if line.Category != uncategorized {
				row.Items = append(row.Items, api.BudgetItem{
					ID: uuid.NewSHA1(uuid.NameSpaceOID, []byte(b.ID+line.ID)).String(), CategoryID: line.ID, CategoryName: line.Name,
					AllocatedAmount: format(line.Allocated), SpentAmount: format(line.Spent),
				})
			}
		}
		out.TargetGroups = append(out.TargetGroups, row)
	}
	return out, err
}

// GetProgress implements get_budget_progress.
func GetProgress(v *ledger.View, in api.BudgetProgressInput) (out api.Result[api.BudgetProgress], err error) {
	b, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	month, err := b.GetMonthWithBills(v, cmp.Or(in.Month, b.LatestMonth(v)))
	if err != nil {
		return out, err
	}
	format := b.Currency.Format
	out.Data = api.BudgetProgress{
		BudgetID: b.ID, PeriodStart: month.Month.First(), PeriodEnd: month.Month.Add(1).First(), Currency: b.Currency,
		StaleAccounts: month.StaleAccounts,
		TotalIncome:   format(month.Income), PlannedIncome: format(month.PlannedIncome), TotalAllocated: format(month.Total.Allocated),
		TotalRollover: format(month.Total.Rollover), TotalSpent: format(month.Total.Spent), Remaining: format(month.Total.Remaining()),
		LeftToSpend: format(month.LeftToSpend()), Anomalies: findAnomalies(month, b.Currency), Unconverted: month.Unconverted,
	}
	for _, group := range month.Groups {
		row := api.GroupProgress{
			GroupID: group.ID, GroupName: group.Name, IsSavings: group.Savings, CategoryBalance: group.Balance.toAPI(b.Currency),
			UpcomingRecurringTotal: format(group.Sum(month.BillsDue)),
		}
		for _, line := range group.Notable() {
			item := api.ItemProgress{CategoryID: line.ID, CategoryName: line.Name, CategoryBalance: api.CategoryBalance{Spent: format(line.Spent)}}
			if line.Funded() {
				item.CategoryBalance = line.toAPI(b.Currency)
			}
			row.Items = append(row.Items, item)
		}
		out.Data.Groups = append(out.Data.Groups, row)
	}
	return out, nil
}

func (s Balance) toAPI(currency money.Currency) api.CategoryBalance {
	return api.CategoryBalance{
		Allocated: currency.Format(s.Allocated), RolloverAmount: currency.Format(s.Rollover), Spent: currency.Format(s.Spent),
		Remaining: currency.Format(s.Remaining()), SpentPercentage: money.Percent(s.Spent, max(0, s.Available())),
	}
}

// findAnomalies returns the overspent groups and categories, and the categories that exceed their recent average by both 50% of
// that average and 2% of the month's total spending.
func findAnomalies(month Month, currency money.Currency) (found []api.Anomaly) {
	for _, group := range month.Groups {
		addAnomaly := func(kind, name, categoryID string, amount int64) {
			found = append(found, api.Anomaly{Type: kind, Name: name, GroupID: group.ID, CategoryID: categoryID, Amount: currency.Format(amount)})
		}
		if over := -group.Balance.Remaining(); over > 0 && group.Balance.Allocated > 0 {
			addAnomaly("over_budget", group.Name, "", over)
		}
		for _, line := range group.Lines {
			switch extra := line.Spent - line.Usual; {
			case line.Funded() && line.Remaining() < 0:
				addAnomaly("over_budget", line.Name, line.ID, -line.Remaining())
			case line.Usual > 0 && extra*2 >= line.Usual && extra*50 >= month.Total.Spent:
				addAnomaly("above_usual", line.Name, line.ID, extra)
			}
		}
	}
	return found
}
