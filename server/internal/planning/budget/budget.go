// Package budget plans monthly spending. Every method is a preset of groups and a rollover rule for one engine. Spending is always
// computed from the caller's view of the ledger.
package budget

import (
	"slices"
	"time"

	"github.com/finfence/finfence/shared/money"
)

// Allocation determines how a group's amount is computed.
type Allocation string

// The kinds of allocation.
const (
	Percentage Allocation = "percentage" // of planned income
	Fixed      Allocation = "fixed"      // the sum of its categories' amounts
	Remainder  Allocation = "remainder"  // the income that the other groups leave
)

// Rollover determines which part of a month's remaining amount carries over to the next month.
type Rollover string

// The rollover rules.
const (
	NoRollover Rollover = "none"
	Surplus    Rollover = "surplus" // only a positive remainder
	Full       Rollover = "full"    // a negative remainder too
)

func (r Rollover) getCarryover(remaining int64) int64 {
	if r == Full || r == Surplus && remaining > 0 {
		return remaining
	}
	return 0
}

// Budget is a stored budget. Its category ids may be excluded or deleted; the engine ignores those that it does not receive.
type Budget struct {
	ID             string
	UserID         string
	Name           string
	Method         string
	Currency       money.Currency
	ExpectedIncome int64 // 0 means that the average of recent months is used
	StartMonth     money.Month
	EndMonth       money.Month         // empty while it is active
	Groups         []Group             `gorm:"column:target_groups;serializer:json"`
	Amounts        map[string]Timeline `gorm:"serializer:json"` // by category id
	CreatedAt      time.Time
}

// Active reports whether this is the user's current budget.
func (b *Budget) Active() bool { return b.EndMonth == "" }

// getAmount returns the amount of categoryID in month. A month before StartMonth uses the category's first step, which is the
// amount of StartMonth unless that was set for one month only.
func (b *Budget) getAmount(categoryID string, month money.Month) int64 {
	timeline := b.Amounts[categoryID]
	if month < b.StartMonth && len(timeline) > 0 && timeline[0].Month <= b.StartMonth {
		return timeline[0].Amount
	}
	return timeline.At(month)
}

// Group is a set of categories that share an allocation.
type Group struct {
	ID         string     `json:"id"`
	Name       string     `json:"name"`
	Allocation Allocation `json:"allocation"`
	Percent    int        `json:"percent,omitempty"`
	Rollover   Rollover   `json:"rollover"`
	// Savings marks a group that has an allocation but no categories.
	Savings bool `json:"savings,omitempty"`
	// CatchAll marks the one group that contains every category that no group lists.
	CatchAll   bool     `json:"catch_all,omitempty"`
	Categories []string `json:"categories,omitempty"`
}

// Timeline is a category's amount over time, earliest step first.
type Timeline []Step

// Step is an amount that applies from Month until the next step.
type Step struct {
	Month  money.Month `json:"month"`
	Amount int64       `json:"amount"`
}

// At returns the amount that applies in month.
func (t Timeline) At(month money.Month) (amount int64) {
	for _, step := range t {
		if step.Month <= month {
			amount = step.Amount
		}
	}
	return amount
}

// setAmount returns a copy of t in which amount applies from month on or, if onlyThisMonth is set, in that month alone.
func (t Timeline) setAmount(month money.Month, amount int64, onlyThisMonth bool) Timeline {
	if onlyThisMonth {
		t = t.setAmount(month.Add(1), t.At(month.Add(1)), false)
	}
	t = slices.DeleteFunc(slices.Clone(t), func(step Step) bool { return step.Month == month })
	later := slices.IndexFunc(t, func(step Step) bool { return step.Month > month })
	if later < 0 {
		later = len(t)
	}
	return slices.Insert(t, later, Step{month, amount})
}

// addTimeline returns the timeline whose amount in each month is the sum of two.
func (t Timeline) addTimeline(other Timeline) (sum Timeline) {
	for _, step := range slices.Concat(t, other) {
		sum = sum.setAmount(step.Month, t.At(step.Month)+other.At(step.Month), false)
	}
	return sum
}

// trimBefore returns the part of t that applies from month on.
func (t Timeline) trimBefore(month money.Month) Timeline {
	return slices.DeleteFunc(t.setAmount(month, t.At(month), false), func(step Step) bool { return step.Month < month })
}
