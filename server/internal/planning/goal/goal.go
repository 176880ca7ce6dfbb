// Package goal tracks saving toward a target, in one of three ways.
package goal

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Mode determines what counts toward a goal.
type Mode string

// The tracking modes.
const (
	Contributions Mode = "budget_driven"  // the recorded contributions
	Mirror        Mode = "balance_mirror" // an account's balance
	IncomeShare   Mode = "rule_split"     // a share of income, plus the recorded contributions
)

const (
	maxGoals             = 200
	maxContributions     = 5000
	defaultIncomePercent = 10
)

// Goal is a target, and the way that progress toward it is measured.
type Goal struct {
	ID          string
	UserID      string
	Name        string
	Description string
	Currency    money.Currency
	Target      int64
	TargetDate  money.Date
	Mode        Mode
	// AccountID is the account to mirror, or the only one whose income counts.
	AccountID     string
	IncomePercent int
	// StartDate is the first day whose income counts.
	StartDate money.Date
}

// Contribution is an amount that the user added to a goal or, if negative, withdrew.
type Contribution struct {
	ID     string
	GoalID string
	Date   money.Date
	Amount int64
	Note   string
}

// TableName implements gorm's schema.Tabler.
func (Contribution) TableName() string { return "goal_contributions" }

// ListAll lists the visible goals, oldest first.
func ListAll(v *ledger.View) (goals []*Goal, err error) {
	err = v.DB.UserQuery().Order("id").Find(&goals).Error
	return slices.DeleteFunc(goals, func(g *Goal) bool { return !g.isVisibleTo(v) }), err
}

// Find returns the visible goal with id, or a NOT_FOUND error.
func Find(v *ledger.View, id string) (*Goal, error) {
	var g Goal
	err := v.DB.UserQuery().Where("id = ?", id).Take(&g).Error
	if database.IsNotFound(err) || err == nil && !g.isVisibleTo(v) {
		return nil, api.NotFound("goal")
	}
	return &g, err
}

// isVisibleTo reports whether v can see g. A goal whose account was deleted is visible only to the owner, because that account may
// have been excluded.
func (g *Goal) isVisibleTo(v *ledger.View) bool {
	return g.AccountID == "" || g.findAccount(v) != nil || v.ConnectionID == "" && !v.Privacy.HasExclusions()
}

func (g *Goal) findAccount(v *ledger.View) *ledger.Account {
	account, _ := v.Account(g.AccountID) // nil if absent or excluded
	return account
}

// Create adds a goal. Its mode, currency, start date and share of income have defaults.
func Create(v *ledger.View, g Goal) (*Goal, error) {
	goals, err := ListAll(v)
	if err != nil {
		return nil, err
	}
	if len(goals) >= maxGoals {
		return nil, api.Errorf(api.CodeTooLarge, "A ledger holds at most %d goals.", maxGoals)
	}
	g.ID = database.NewID()
	g.UserID = v.UserID
	g.Mode = cmp.Or(g.Mode, Contributions)
	g.StartDate = cmp.Or(g.StartDate, v.Today())
	g.Currency = cmp.Or(g.Currency, DefaultCurrency(v, g.AccountID))
	if g.Mode == IncomeShare {
		g.IncomePercent = cmp.Or(g.IncomePercent, defaultIncomePercent)
	}
	return &g, saveGoal(v, &g, nil)
}

// DefaultCurrency returns the currency of a new goal: that of accountID, or else the user's.
func DefaultCurrency(v *ledger.View, accountID string) money.Currency {
	if account, err := v.Account(accountID); err == nil {
		return account.Currency
	}
	return v.Currency()
}

// Update stores g over the goal with g.ID. Its currency and mode do not change.
func Update(v *ledger.View, g Goal) (*Goal, error) {
	stored, err := Find(v, g.ID)
	if err != nil {
		return nil, err
	}
	g.UserID = stored.UserID
	g.Currency = stored.Currency
	g.Mode = stored.Mode
	return &g, saveGoal(v, &g, newGoalState(stored))
}

func saveGoal(v *ledger.View, g *Goal, before any) error {
	if err := g.validate(v); err != nil {
		return err
	}
	if err := v.DB.Tx().Save(g).Error; err != nil {
		return err
	}
	return v.Record(ledger.Change{Kind: KindGoal, ID: g.ID, Before: before, After: newGoalState(g)})
}

func (g *Goal) validate(v *ledger.View) (err error) {
	if g.Name, err = ledger.ValidateLabel("name", g.Name, 1, 100); err != nil {
		return err
	}
	if g.Description, err = ledger.ValidateLabel("description", g.Description, 0, 500); err != nil {
		return err
	}
	account := g.findAccount(v)
	switch {
	case g.Target <= 0:
		return api.Invalid("target_amount", "The target must be more than zero.")
	case !slices.Contains([]Mode{Contributions, Mirror, IncomeShare}, g.Mode):
		return api.Invalid("tracking_mode", "Choose how the goal is tracked.")
	case g.AccountID != "" && account == nil:
		return api.NotFound("account").With("field", "account_id")
	case g.Mode == Mirror && account == nil:
		return api.Invalid("account_id", "A goal that follows a balance needs an account.")
	case g.Mode == Mirror && account.Type.IsDebt():
		return api.Invalid("account_id", "%s is a debt. A goal follows an account that holds money.", account.Name)
	case g.Mode == Mirror && account.Currency != g.Currency:
		return api.Invalid("account_id", "%s is in %s, and the goal is in %s.", account.Name, account.Currency, g.Currency)
	case (g.Mode == IncomeShare) != (g.IncomePercent > 0) || g.IncomePercent > 100:
		return api.Invalid("income_percentage", "A share of income, from 1 to 100 percent, goes with rule_split and no other mode.")
	}
	return nil
}

// Delete removes a goal with its contributions.
func Delete(v *ledger.View, id string) error {
	return v.DB.UserQuery().Where("id = ?", id).Delete(&Goal{}).Error
}

// AccountRemoved moves an account's goals to the one that it is merged into.
func AccountRemoved(v *ledger.View, removed, into *ledger.Account) error {
	if into == nil {
		return nil
	}
	return v.DB.UserQuery().Model(&Goal{}).Where("account_id = ?", removed.ID).Update("account_id", into.ID).Error
}

// Contribute records money put toward a goal, in its currency. The date defaults to today.
func Contribute(v *ledger.View, g *Goal, c Contribution) (_ Contribution, err error) {
	c.ID = database.NewID()
	c.GoalID = g.ID
	c.Date = cmp.Or(c.Date, v.Today())
	if c.Note, err = ledger.ValidateLabel("note", c.Note, 0, 500); err != nil {
		return c, err
	}
	recorded, err := loadContributions(v, g)
	if err != nil {
		return c, err
	}
	saved := toDatedAmounts(recorded[g.ID]).sumThrough(money.MaxDate)
	switch {
	case g.Mode == Mirror:
		return c, api.Errorf(api.CodeConflict, "This goal follows an account's balance, so it takes no contributions. Money in that account counts by itself.")
	case c.Amount == 0:
		return c, api.Invalid("amount", "Give an amount other than zero.")
	case c.Date > v.Today():
		return c, api.Invalid("period_start", "A contribution cannot be dated after today, %s.", v.Today())
	case g.Mode == Contributions && saved+c.Amount < 0:
		return c, api.Invalid("amount", "The goal holds %s %s, and no more than that can be taken back.", g.Currency.Format(saved), g.Currency)
	case len(recorded[g.ID]) >= maxContributions:
		return c, api.Errorf(api.CodeTooLarge, "A goal holds at most %d contributions.", maxContributions)
	}
	if err := v.DB.Tx().Create(&c).Error; err != nil {
		return c, err
	}
	return c, v.Record(ledger.Change{Kind: KindContribution, ID: c.ID, After: newContributionState(g, c)})
}

// DeleteContribution removes a contribution to one of the user's goals.
func DeleteContribution(v *ledger.View, id string) error {
	return v.DB.Tx().Where("id = ? AND goal_id IN (?)", id, v.DB.UserQuery().Model(&Goal{}).Select("id")).Delete(&Contribution{}).Error
}

// loadContributions returns the contributions to goals, keyed by goal id, oldest first.
func loadContributions(v *ledger.View, goals ...*Goal) (map[string][]Contribution, error) {
	ids := make([]string, len(goals))
	for i, g := range goals {
		ids[i] = g.ID
	}
	var all []Contribution
	err := v.DB.Tx().Where("goal_id IN ?", ids).Order("date, id").Find(&all).Error
	byGoal := map[string][]Contribution{}
	for _, c := range all {
		byGoal[c.GoalID] = append(byGoal[c.GoalID], c)
	}
	return byGoal, err
}
