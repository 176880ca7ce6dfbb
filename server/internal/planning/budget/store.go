package budget

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Limits on a budget.
const (
	maxBudgets  = 200 // archived ones included, since a list reads them all
	maxGroups   = 20
	monthsAhead = 24
)

// ListAll lists the user's budgets: the active one, then the newest first.
func ListAll(v *ledger.View) (budgets []*Budget, err error) {
	err = v.DB.UserQuery().Order("end_month <> '', created_at DESC, id DESC").Find(&budgets).Error
	return budgets, err
}

// Find returns the budget with id, or a NOT_FOUND error.
func Find(v *ledger.View, id string) (*Budget, error) {
	return database.FindOne[*Budget](v.DB.UserQuery().Where("id = ?", id), "budget")
}

// FindActive returns the active budget, or nil if there is none.
func FindActive(v *ledger.View) (*Budget, error) { return findWhere(v, "end_month = ?", "") }

func findWhere(v *ledger.View, condition, value string) (*Budget, error) {
	var found []*Budget
	if err := v.DB.UserQuery().Where(condition, value).Find(&found).Error; err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Start creates a budget that begins in month. It archives the active budget and copies its amounts and expected income.
func Start(v *ledger.View, methodKey string, month money.Month) (*Budget, error) {
	method, known := FindMethod(methodKey)
	if !known {
		return nil, api.Invalid("method", "Choose a budget method.")
	}
	if first, last := v.Today().Month().Add(-monthsAhead), v.Today().Month(); month < first || month > last {
		return nil, api.Invalid("start_month", "Choose a month from %s to %s.", first, last)
	}
	var count int64
	if err := v.DB.UserQuery().Model(&Budget{}).Count(&count).Error; err != nil {
		return nil, err
	}
	if count >= maxBudgets {
		return nil, api.Errorf(api.CodeTooLarge, "A ledger holds at most %d budgets. Delete archived ones in the dashboard first.", maxBudgets)
	}
	b := &Budget{
		ID: database.NewID(), UserID: v.UserID, Name: method.Name, Method: method.Key, Currency: v.Currency(), StartMonth: month,
		Groups: method.newGroups(listExpenseCategories(v)), Amounts: map[string]Timeline{}, CreatedAt: v.DB.Tx().NowFunc(),
	}
	old, err := FindActive(v)
	if err != nil {
		return nil, err
	}
	if old != nil {
		b.Currency = old.Currency
		b.ExpectedIncome = old.ExpectedIncome
		for id, timeline := range old.Amounts {
			b.Amounts[id] = timeline.setAmount(month, old.getAmount(id, month), false).trimBefore(month)
		}
		before := newBudgetState(old)
		old.EndMonth = max(month, old.StartMonth)
		if err := saveBudget(v, old, ledger.Change{Kind: KindBudget, ID: old.ID, Before: before, After: newBudgetState(old)}); err != nil {
			return nil, err
		}
	}
	return b, saveBudget(v, b, ledger.Change{Kind: KindBudget, ID: b.ID, After: newBudgetState(b)})
}

func saveBudget(v *ledger.View, b *Budget, changes ...ledger.Change) error {
	if err := v.DB.Tx().Save(b).Error; err != nil {
		return err
	}
	return v.Record(changes...)
}

func (b *Budget) checkActive() error {
	if !b.Active() {
		return api.Errorf(api.CodeConflict, "This budget is archived. Only the active one can change.")
	}
	return nil
}

// SetAmounts sets amounts, keyed by expense category id, from month on or, if onlyThisMonth is set, in that month alone.
func SetAmounts(v *ledger.View, b *Budget, month money.Month, amounts map[string]int64, onlyThisMonth bool) error {
	if err := b.checkActive(); err != nil {
		return err
	}
	first, last := v.Today().Month().Add(-monthsAhead), v.Today().Month().Add(monthsAhead)
	if v.Privacy.HasExclusions() {
		first = b.StartMonth // an earlier start would change the amounts of excluded categories
	}
	first = min(first, b.StartMonth)
	if month < first || month > last {
		return api.Invalid("month", "Choose a month from %s to %s.", first, last)
	}
	changes := b.startEarlier(month)
	for _, id := range slices.Sorted(maps.Keys(amounts)) {
		category, err := v.Category(id)
		if err != nil {
			return err
		}
		if category.Type != ledger.Expense {
			return api.Invalid("items", "%s is for %s. Only expense categories have a budget amount.", category.Name, category.Type)
		}
		if amounts[id] < 0 {
			return api.Invalid("items", "The amount for %s is negative. Give what may be spent, as zero or more.", category.Name)
		}
		timeline := b.Amounts[id]
		if month == b.StartMonth && onlyThisMonth {
			timeline = timeline.setAmount(month.Add(-1), b.getAmount(id, month.Add(-1)), false) // preserves the earlier months
		} else if month == b.StartMonth {
			timeline = timeline.trimBefore(month)
		}
		changes = append(changes, b.setTimeline(id, timeline.setAmount(month, amounts[id], onlyThisMonth)))
	}
	return saveBudget(v, b, changes...)
}

// startEarlier moves StartMonth back to month, if that is earlier, and extends each category's first amount to it.
func (b *Budget) startEarlier(month money.Month) (changes []ledger.Change) {
	if month >= b.StartMonth {
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(b.Amounts)) {
		timeline := slices.Clone(b.Amounts[id])
		if len(timeline) > 0 && timeline[0].Month <= b.StartMonth {
			timeline[0].Month = month
			changes = append(changes, b.setTimeline(id, timeline))
		}
	}
	changes = append(changes, ledger.Change{Kind: kindStart, ID: b.ID, Before: startState{b.StartMonth}, After: startState{month}})
	b.StartMonth = month
	return changes
}

// CategoryRemoved adds the amounts of removed to those of into, which receives its spending. The amounts of removed
// stay stored, for undo.
func CategoryRemoved(v *ledger.View, removed, into *ledger.Category) error {
	if into == nil || into.Type != ledger.Expense {
		return nil
	}
	budgets, err := ListAll(v)
	for _, b := range budgets {
		if len(b.Amounts[removed.ID]) == 0 {
			continue
		}
		change := b.setTimeline(into.ID, b.Amounts[into.ID].addTimeline(b.Amounts[removed.ID]))
		if !b.Active() {
			change.Kind = kindArchivedAmount
		}
		if err := saveBudget(v, b, change); err != nil {
			return err
		}
	}
	return err
}

// UsesCategory reports whether the active budget has a positive amount for category id.
func UsesCategory(v *ledger.View, id string) (bool, error) {
	b, err := FindActive(v)
	return b != nil && slices.ContainsFunc(b.Amounts[id], func(step Step) bool { return step.Amount > 0 }), err
}

func (b *Budget) setTimeline(categoryID string, timeline Timeline) ledger.Change {
	before := newAmountState(b, categoryID)
	b.Amounts[categoryID] = timeline
	return ledger.Change{Kind: KindAmount, ID: b.ID + "/" + categoryID, Before: before, After: newAmountState(b, categoryID)}
}

// Update stores the owner's changes to a budget's name, expected income and groups.
func Update(v *ledger.View, b *Budget) (err error) {
	if err := b.checkActive(); err != nil {
		return err
	}
	if b.Name, err = ledger.ValidateLabel("name", b.Name, 1, 100); err != nil {
		return err
	}
	if b.ExpectedIncome < 0 {
		return api.Invalid("income", "Expected income cannot be negative.")
	}
	if err := checkGroups(b.Groups); err != nil {
		return err
	}
	return saveBudget(v, b)
}

func checkGroups(groups []Group) (err error) {
	var percent, remainders int
	for i := range groups {
		group := &groups[i]
		if group.Name, err = ledger.ValidateLabel("name", group.Name, 1, 60); err != nil {
			return err
		}
		if group.Allocation != Percentage {
			group.Percent = 0
		}
		percent += group.Percent
		if group.Allocation == Remainder {
			remainders++
		}
		switch {
		case !slices.Contains([]Allocation{Percentage, Fixed, Remainder}, group.Allocation):
			return api.Invalid("allocation", "Choose how the group gets its money.")
		case !slices.Contains([]Rollover{NoRollover, Surplus, Full}, group.Rollover):
			return api.Invalid("rollover", "Choose what happens at the end of a month.")
		case group.Savings && (group.Allocation == Fixed || group.CatchAll || len(group.Categories) > 0):
			return api.Invalid("savings", "A savings group holds no categories, and takes a share of income or what is left of it.")
		}
	}
	switch {
	case len(groups) > maxGroups:
		return api.Errorf(api.CodeTooLarge, "A budget has at most %d groups.", maxGroups)
	case !slices.ContainsFunc(groups, func(g Group) bool { return g.CatchAll }):
		return api.Errorf(api.CodeConflict, "This group takes the categories that no other group has, so it must stay.")
	case percent > 100:
		return api.Invalid("percent", "The groups' shares come to %d%% of income. Lower another one first.", percent)
	case remainders > 1:
		return api.Invalid("allocation", "Only one group can take what is left.")
	}
	return nil
}

// PutGroup replaces the group with group.ID, or adds group. Its categories are removed from the other groups, and those that it no
// longer lists move to the catch-all group.
func PutGroup(v *ledger.View, b *Budget, group Group) error {
	groupIndex := slices.IndexFunc(b.Groups, func(g Group) bool { return g.ID == group.ID })
	if groupIndex < 0 {
		groupIndex = len(b.Groups)
		group.ID = database.NewID()
		b.Groups = append(b.Groups, Group{})
	}
	group.CatchAll = b.Groups[groupIndex].CatchAll
	arguments := group.Categories
	groupIndexes := b.mapCategoriesToGroups(listExpenseCategories(v))
	b.Groups[groupIndex] = group
	for i := range b.Groups {
		b.Groups[i].Categories = nil
	}
	for _, category := range listExpenseCategories(v) {
		i := groupIndexes[category.ID]
		if slices.Contains(arguments, category.ID) {
			i = groupIndex
		} else if i == groupIndex {
			i = b.findCatchAllIndex()
		}
		b.Groups[i].Categories = append(b.Groups[i].Categories, category.ID)
	}
	return Update(v, b)
}

// Delete removes a budget.
func Delete(v *ledger.View, id string) error {
	return v.DB.UserQuery().Where("id = ?", id).Delete(&Budget{}).Error
}
