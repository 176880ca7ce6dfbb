package categorize

import (
	"encoding/json"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// changeKind is the undo record kind for a rule whose category is deleted or merged.
const changeKind = "category_rule"

// ruleState is the stored form of a rule in an undo record.
type ruleState struct {
	Kind          RuleKind `json:"kind"`
	Pattern       string   `json:"pattern"`
	CategoryID    string   `json:"category_id"`
	Rename        string   `json:"rename"`
	Learnt        bool     `json:"learnt"`
	IsUnconfirmed bool     `json:"is_unconfirmed,omitzero"`
}

func toRuleState(r Rule) ruleState {
	return ruleState{r.Kind, r.Pattern, r.CategoryID, r.Rename, r.Learnt, r.IsUnconfirmed}
}

// recordRuleChanges records that the rules of removed move to into, or are deleted if into is nil, so that undo can restore them.
func recordRuleChanges(v *ledger.View, removed, into *ledger.Category) error {
	var rules []Rule
	if err := v.DB.UserQuery().Order("id").Find(&rules, "category_id = ?", removed.ID).Error; err != nil {
		return err
	}
	changes := make([]ledger.Change, len(rules))
	for i, rule := range rules {
		changes[i] = ledger.Change{Kind: changeKind, ID: rule.ID, Before: toRuleState(rule)}
		if into != nil {
			rule.CategoryID = into.ID
			changes[i].After = toRuleState(rule)
		}
	}
	return v.Record(changes...)
}

// Restorers returns the undo handlers for the change kinds that this package records.
func Restorers() map[string]ledger.Restorer {
	return map[string]ledger.Restorer{changeKind: {GetState: loadRuleState, Restore: restoreRule}}
}

func loadRuleState(v *ledger.View, id string) (any, error) {
	var found []Rule
	if err := v.DB.UserQuery().Find(&found, "id = ?", id).Error; err != nil || len(found) == 0 {
		return nil, err
	}
	return toRuleState(found[0]), nil
}

func restoreRule(v *ledger.View, id string, encoded json.RawMessage) error {
	var s ruleState
	if err := json.Unmarshal(encoded, &s); err != nil {
		return err
	}
	if _, err := v.Category(s.CategoryID); err != nil {
		return api.Errorf(api.CodeConflict, "Its category has not come back.")
	}
	if err := v.DB.UserQuery().Delete(&Rule{}, "id = ?", id).Error; err != nil {
		return err
	}
	result := v.DB.Tx().Clauses(clause.OnConflict{DoNothing: true}).Create(&Rule{
		ID: id, UserID: v.UserID, Kind: s.Kind, Pattern: s.Pattern, Folded: Fold(s.Pattern), CategoryID: s.CategoryID, Rename: s.Rename, Learnt: s.Learnt,
		IsUnconfirmed: s.IsUnconfirmed,
	})
	if result.Error == nil && result.RowsAffected == 0 {
		return api.Errorf(api.CodeConflict, "A newer rule has the same words, and stays.")
	}
	return result.Error
}
