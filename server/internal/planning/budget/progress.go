package budget

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

func listExpenseCategories(v *ledger.View) (categories []Category) {
	for _, c := range v.Categories() {
		if c.Type == ledger.Expense {
			categories = append(categories, Category{ID: c.ID, ParentID: c.ParentID, SystemKey: c.SystemKey, Name: c.Name})
		}
	}
	return categories
}

// LatestMonth returns the current month, or the last month of an archived budget.
func (b *Budget) LatestMonth(v *ledger.View) money.Month {
	return cmp.Or(b.EndMonth, v.Today().Month())
}

// ExpandGroups returns a copy of b.Groups in which each group lists every visible category that belongs to it.
func (b *Budget) ExpandGroups(v *ledger.View) []Group {
	groups := slices.Clone(b.Groups)
	categories := listExpenseCategories(v)
	for i := range groups {
		groups[i].Categories = nil
	}
	groupIndexes := b.mapCategoriesToGroups(categories)
	for _, category := range categories {
		group := &groups[groupIndexes[category.ID]]
		group.Categories = append(group.Categories, category.ID)
	}
	return groups
}

// GetMonth returns the budget's balances in month, computed from the rows that v can see.
func (b *Budget) GetMonth(v *ledger.View, month money.Month) (Month, error) {
	history, err := b.loadActuals(v, b.getFirstRequiredMonth(month), month)
	if err != nil {
		return Month{}, err
	}
	result := b.replayThrough(month, listExpenseCategories(v), history)
	result.StaleAccounts, err = freshness.ListStaleAccounts(v, month.Last())
	return result, err
}

// ComputeRecentAverages returns each category's average spending over the last lookbackMonths full months, by id. A parent's
// average includes its children. complete is false if an exchange rate was missing.
func (b *Budget) ComputeRecentAverages(v *ledger.View) (averages map[string]int64, complete bool, err error) {
	month := v.Today().Month()
	history, err := b.loadActuals(v, month, month)
	delete(history.spent, month)
	averages = map[string]int64{}
	for _, category := range listExpenseCategories(v) {
		var sum int64
		for _, spent := range history.spent {
			sum += spent[category.ID]
		}
		averages[category.ID] += sum / lookbackMonths
		averages[category.ParentID] += sum / lookbackMonths
	}
	return averages, !slices.ContainsFunc(history.unconverted, func(u api.Unconverted) bool { return u.Kind == "earlier_expenses" }), err
}

// loadActuals returns the income and spending from lookbackMonths before first through last.
func (b *Budget) loadActuals(v *ledger.View, first, last money.Month) (history actuals, err error) {
	if v.Privacy.Hides(api.FieldAmount) {
		return history, nil // even the set of lines depends on the rolled-over amounts
	}
	totals, err := v.Totals.ListByCategory(first.Add(-lookbackMonths).First(), last.Last())
	if err != nil {
		return history, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return history, err
	}
	history = actuals{income: map[money.Month]int64{}, spent: map[money.Month]map[string]int64{}}
	income, spent := converter.NewSum(b.Currency), converter.NewSum(b.Currency)
	earlierIncome, earlierSpent := converter.NewSum(b.Currency), converter.NewSum(b.Currency)
	firstSpending := min(first, last.Add(-lookbackMonths))
	for _, total := range totals {
		in, out := income, spent
		if total.Month < last {
			in, out = earlierIncome, earlierSpent
		}
		if total.Month == last || b.ExpectedIncome == 0 {
			converted, _ := in.Add(total.Income, total.Currency, total.Month)
			history.income[total.Month] += converted
		}
		if total.Month >= firstSpending {
			if history.spent[total.Month] == nil {
				history.spent[total.Month] = map[string]int64{}
			}
			converted, _ := out.Add(total.Expenses, total.Currency, total.Month)
			history.spent[total.Month][total.Category.GetID()] += converted
		}
	}
	history.unconverted = slices.Concat(
		api.NewUnconverted("income", income.Unconverted()), api.NewUnconverted("expenses", spent.Unconverted()),
		api.NewUnconverted("earlier_income", earlierIncome.Unconverted()), api.NewUnconverted("earlier_expenses", earlierSpent.Unconverted()))
	return history, nil
}

// GetMonthWithBills is GetMonth with BillsDue set.
func (b *Budget) GetMonthWithBills(v *ledger.View, month money.Month) (Month, error) {
	today := v.Today()
	result, err := b.GetMonth(v, month)
	if err != nil || month < today.Month() || month > today.Month().Add(monthsAhead) {
		return result, err
	}
	streams, err := recurring.ListStreams(v)
	if err != nil {
		return result, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return result, err
	}
	due := converter.NewSum(b.Currency)
	result.BillsDue = map[string]int64{}
	// A payment that is not imported yet is not in the month's spending, so it still counts as due.
	for _, bill := range append(recurring.ListUnimportedPayments(streams), recurring.ListDuePayments(streams, today, month.Last())...) {
		if bill.Type == recurring.Expense && bill.Date.Month() == month {
			converted, _ := due.Add(-bill.Amount, bill.Account(v).Currency, month)
			result.BillsDue[bill.CategoryID] += converted
		}
	}
	result.Unconverted = append(result.Unconverted, api.NewUnconverted("upcoming_bills", due.Unconverted())...)
	return result, nil
}

// Sum returns the total of the amounts, keyed by category id, that belong to g.
func (g GroupMonth) Sum(amounts map[string]int64) (sum int64) {
	for _, line := range g.Lines {
		for _, id := range line.Members {
			sum += amounts[id]
		}
	}
	return sum
}

// PurchaseEffect describes how a purchase would change the current month's budget.
type PurchaseEffect struct {
	// Name is the category or, if that has no amount of its own, its group.
	Name     string
	Currency money.Currency
	// Balance excludes the purchase. Cost is the purchase amount in Currency.
	Balance
	Cost int64
	// Partial indicates that Balance omits amounts that have no exchange rate.
	Partial bool
}

// RemainingAfter returns the amount remaining after the purchase. It is negative if the purchase would overspend.
func (e PurchaseEffect) RemainingAfter() int64 { return e.Remaining() - e.Cost }

// ComputePurchaseEffect returns the effect on the active budget of spending cost, a positive amount, in category, which may be
// nil. It returns nil if no budget has an allocation for category.
func ComputePurchaseEffect(v *ledger.View, category *ledger.Category, cost int64, currency money.Currency) (*PurchaseEffect, error) {
	b, err := FindActive(v)
	if b == nil {
		return nil, err
	}
	month, err := b.GetMonth(v, v.Today().Month())
	if err != nil {
		return nil, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return nil, err
	}
	cost, converted := converter.Convert(cost, currency, b.Currency, month.Month)
	partial := len(month.Unconverted) > 0
	for _, group := range month.Groups {
		i := slices.IndexFunc(group.Lines, func(l Line) bool { return slices.Contains(l.Members, category.GetID()) })
		switch {
		case i < 0 || !converted:
		case group.Lines[i].Funded():
			return &PurchaseEffect{group.Lines[i].Name, b.Currency, group.Lines[i].Balance, cost, partial}, nil
		case group.Balance.Allocated > 0:
			return &PurchaseEffect{group.Name, b.Currency, group.Balance, cost, partial}, nil
		}
	}
	return nil, nil
}
