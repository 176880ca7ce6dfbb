package budget

import (
	"math/big"
	"slices"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Category is an expense category that the view can see.
type Category struct {
	ID, ParentID, SystemKey, Name string
}

// uncategorized represents spending that has no category.
var uncategorized = Category{Name: "Uncategorized"}

// lookbackMonths is the number of months in the averages of income and spending.
const lookbackMonths = 3

// actuals contains the income and spending of each month, in the budget's currency.
type actuals struct {
	income map[money.Month]int64
	spent  map[money.Month]map[string]int64 // by category id; refunds are netted
	// unconverted lists the amounts that have no exchange rate and are therefore omitted.
	unconverted []api.Unconverted
}

// Balance contains the allocated, rolled-over and spent amounts of a group or category in one month.
type Balance struct {
	Allocated, Rollover, Spent int64
}

// Available returns the amount that may be spent in the month.
func (s Balance) Available() int64 { return s.Allocated + s.Rollover }

// Remaining returns Available minus Spent. It is negative if the balance is overspent.
func (s Balance) Remaining() int64 { return s.Available() - s.Spent }

func (s *Balance) add(other Balance) {
	s.Allocated += other.Allocated
	s.Rollover += other.Rollover
	s.Spent += other.Spent
}

// Line is one category's balance in a month, including the child categories that have no Line of their own.
type Line struct {
	Category
	Balance
	// Members are the ids of the categories that it counts.
	Members []string
	// Usual is its average spending in recent months, or 0 if one of them had none.
	Usual int64
}

// Funded reports whether the category has its own allocation or rollover.
func (l Line) Funded() bool { return l.Allocated > 0 || l.Rollover > 0 }

// GroupMonth is one group's month.
type GroupMonth struct {
	Group
	Balance Balance
	Lines   []Line
}

// Notable returns the lines that are funded or have spending.
func (g GroupMonth) Notable() []Line {
	return slices.DeleteFunc(slices.Clone(g.Lines), func(l Line) bool { return !l.Funded() && l.Spent == 0 })
}

// Month contains a budget's balances in one month.
type Month struct {
	Month                 money.Month
	Income, PlannedIncome int64
	Total                 Balance
	Groups                []GroupMonth
	Unconverted           []api.Unconverted
	StaleAccounts         []api.StaleAccount
	// BillsDue maps a category id to its recurring expenses that are still due. Only GetMonthWithBills sets it.
	BillsDue map[string]int64
}

// LeftToSpend returns the remaining amount of all groups except savings.
func (m Month) LeftToSpend() (left int64) {
	for _, group := range m.Groups {
		if !group.Savings {
			left += group.Balance.Remaining()
		}
	}
	return left
}

// getFirstRequiredMonth returns the earliest month whose actuals affect month through rollover.
func (b *Budget) getFirstRequiredMonth(month money.Month) money.Month {
	if slices.ContainsFunc(b.Groups, func(g Group) bool { return g.Rollover != NoRollover }) {
		return min(month, b.StartMonth)
	}
	return month
}

// replayThrough computes every month up to month and returns the last, so that a late import or a changed category corrects all
// later rollovers. A month before StartMonth uses the amounts of StartMonth.
func (b *Budget) replayThrough(month money.Month, categories []Category, history actuals) Month {
	categories = append(slices.Clone(categories), uncategorized)
	groupIndexes := b.mapCategoriesToGroups(categories)
	carried := map[string]int64{} // by category id or group id
	for m := b.getFirstRequiredMonth(month); ; m = m.Add(1) {
		result := b.computeMonth(m, categories, groupIndexes, history, carried)
		if m == month {
			for _, group := range result.Groups {
				for i, line := range group.Lines {
					group.Lines[i].Usual = history.averageRecentSpending(line.Members, month)
				}
			}
			return result
		}
		clear(carried)
		for _, group := range result.Groups {
			carried[group.ID] = group.Rollover.getCarryover(group.Balance.Remaining())
			for _, line := range group.Lines {
				if line.Funded() {
					carried[line.ID] = group.Rollover.getCarryover(line.Remaining())
				}
			}
		}
	}
}

func (b *Budget) findCatchAllIndex() int {
	return slices.IndexFunc(b.Groups, func(g Group) bool { return g.CatchAll })
}

// mapCategoriesToGroups maps each category id to a group index: the group that lists it, else the group that lists its parent,
// else the catch-all group.
func (b *Budget) mapCategoriesToGroups(categories []Category) map[string]int {
	listed := map[string]int{}
	for i, group := range b.Groups {
		for _, id := range group.Categories {
			listed[id] = i
		}
	}
	groupIndexes := make(map[string]int, len(categories))
	for _, category := range categories {
		groupIndexes[category.ID] = b.findCatchAllIndex()
		for _, id := range []string{category.ParentID, category.ID} {
			if i, ok := listed[id]; ok {
				groupIndexes[category.ID] = i
			}
		}
	}
	return groupIndexes
}

func (b *Budget) computeMonth(month money.Month, categories []Category, groupIndexes map[string]int, history actuals, carried map[string]int64) Month {
	result := Month{Month: month, Unconverted: history.unconverted, Income: history.income[month], PlannedIncome: b.computePlannedIncome(month, history)}
	for _, group := range b.Groups {
		result.Groups = append(result.Groups, GroupMonth{Group: group})
	}
	for _, line := range b.buildLines(month, categories, groupIndexes, carried) {
		line.Spent = history.sumSpending(line.Members, month)
		group := &result.Groups[groupIndexes[line.ID]]
		group.Lines = append(group.Lines, line)
		group.Balance.add(line.Balance)
	}
	// The name of a group whose categories are all excluded would reveal them.
	result.Groups = slices.DeleteFunc(result.Groups, func(g GroupMonth) bool { return len(g.Lines) == 0 && !g.Savings })
	unassigned := result.PlannedIncome
	for i := range result.Groups {
		group := &result.Groups[i]
		if group.Allocation == Percentage {
			group.Balance.Allocated = money.Round(big.NewRat(result.PlannedIncome*int64(group.Percent), 100))
		}
		if group.Allocation != Remainder {
			unassigned -= group.Balance.Allocated
		}
	}
	for i := range result.Groups {
		group := &result.Groups[i]
		if group.Allocation == Remainder {
			group.Balance.Allocated = max(0, unassigned)
		}
		if group.Allocation != Fixed {
			group.Balance.Rollover = carried[group.ID]
		}
		result.Total.add(group.Balance)
	}
	return result
}

// buildLines returns a Line per category. An unfunded child category is folded into its parent if the parent is funded or is in
// the same group, so an amount on a parent covers every child that has no amount of its own.
func (b *Budget) buildLines(month money.Month, categories []Category, groupIndexes map[string]int, carried map[string]int64) (lines []Line) {
	newLine := func(category Category) Line {
		return Line{Category: category, Balance: Balance{Allocated: b.getAmount(category.ID, month), Rollover: carried[category.ID]}}
	}
	folded := map[string][]string{}
	for _, category := range categories {
		line := newLine(category)
		if !line.Funded() {
			line.Rollover = 0 // an unfunded category cannot repay overspending
		}
		parentGroupIndex, hasParent := groupIndexes[category.ParentID]
		isCovered := parentGroupIndex == groupIndexes[category.ID] || newLine(Category{ID: category.ParentID}).Funded()
		if category.ParentID != "" && hasParent && isCovered && !line.Funded() {
			folded[category.ParentID] = append(folded[category.ParentID], category.ID)
		} else {
			lines = append(lines, line)
		}
	}
	for i := range lines {
		lines[i].Members = append(folded[lines[i].ID], lines[i].ID)
	}
	return lines
}

// computePlannedIncome returns ExpectedIncome or, if that is 0, the average of the recent months with income, because the income
// of month may not have arrived yet.
func (b *Budget) computePlannedIncome(month money.Month, history actuals) int64 {
	if b.ExpectedIncome > 0 {
		return b.ExpectedIncome
	}
	var sum, months int64
	for monthsBack := 1; monthsBack <= lookbackMonths; monthsBack++ {
		if income := history.income[month.Add(-monthsBack)]; income > 0 {
			sum, months = sum+income, months+1
		}
	}
	if months == 0 {
		return max(0, history.income[month])
	}
	return sum / months
}

func (a actuals) sumSpending(categoryIDs []string, month money.Month) (sum int64) {
	for _, id := range categoryIDs {
		sum += a.spent[month][id]
	}
	return sum
}

func (a actuals) averageRecentSpending(categoryIDs []string, month money.Month) (sum int64) {
	for monthsBack := 1; monthsBack <= lookbackMonths; monthsBack++ {
		spent := a.sumSpending(categoryIDs, month.Add(-monthsBack))
		if spent <= 0 {
			return 0
		}
		sum += spent
	}
	return sum / lookbackMonths
}
