package goal

import (
	"encoding/json"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The kinds of change that this package records.
const (
	KindGoal         = "goal"
	KindContribution = "goal_contribution"
)

// goalState is a goal in an undo record.
type goalState struct {
	Name          string         `json:"name"`
	Description   string         `json:"description"`
	TargetAmount  string         `json:"target_amount"`
	Currency      money.Currency `json:"currency"`
	TargetDate    money.Date     `json:"target_date"`
	TrackingMode  Mode           `json:"tracking_mode"`
	AccountID     string         `json:"account_id"`
	IncomePercent int            `json:"income_percentage,omitempty"`
}

func newGoalState(g *Goal) goalState {
	return goalState{g.Name, g.Description, g.Currency.Format(g.Target), g.Currency, g.TargetDate, g.Mode, g.AccountID, g.IncomePercent}
}

type contributionState struct {
	GoalID   string         `json:"goal_id"`
	Date     money.Date     `json:"date"`
	Amount   string         `json:"amount"`
	Currency money.Currency `json:"currency"`
	Note     string         `json:"note"`
}

func newContributionState(g *Goal, c Contribution) contributionState {
	return contributionState{g.ID, c.Date, g.Currency.Format(c.Amount), g.Currency, c.Note}
}

// Restorers undo the kinds of change that this package records.
func Restorers() map[string]ledger.Restorer {
	return map[string]ledger.Restorer{
		KindGoal: {GetState: getGoalState, Restore: restoreGoal},
		// A connection can only add a contribution, so undo only ever removes one.
		KindContribution: {GetState: getContributionState, Restore: func(v *ledger.View, id string, _ json.RawMessage) error {
			return DeleteContribution(v, id)
		}},
	}
}

func getGoalState(v *ledger.View, id string) (any, error) {
	g, err := Find(v, id)
	if api.CodeOf(err) == api.CodeNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return newGoalState(g), nil
}

func restoreGoal(v *ledger.View, id string, encoded json.RawMessage) error {
	g, err := Find(v, id)
	if err != nil {
		return err
	}
	if encoded == nil {
		recorded, err := loadContributions(v, g)
		if err != nil {
			return err
		}
		if len(recorded) > 0 {
			return api.Errorf(api.CodeConflict, "Contributions have since been recorded for it.")
		}
		return Delete(v, id)
	}
	var s goalState
	if err := json.Unmarshal(encoded, &s); err != nil {
		return err
	}
	g.Name = s.Name
	g.Description = s.Description
	g.TargetDate = s.TargetDate
	if g.Target, err = g.Currency.Parse(s.TargetAmount); err != nil {
		return err
	}
	_, err = Update(v, *g)
	return err
}

func getContributionState(v *ledger.View, id string) (any, error) {
	var found []Contribution
	if err := v.DB.Tx().Where("id = ?", id).Find(&found).Error; err != nil || len(found) == 0 {
		return nil, err
	}
	g, err := Find(v, found[0].GoalID)
	if err != nil {
		return nil, err
	}
	return newContributionState(g, found[0]), nil
}
