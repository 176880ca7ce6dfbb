package recurring

import (
	"encoding/json"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// changeKind is the kind of change that a rule undergoes when a connection merges its category away.
const changeKind = "recurring_payment"

// ruleState is a rule as undo compares and restores it. The merchant only names it.
type ruleState struct {
	Merchant   string `json:"merchant"`
	CategoryID string `json:"category_id"`
}

// CategoryRemoved moves a category's rules to the one that it is merged into.
// Without one they keep its id, and count as uncategorized unless it comes back.
func CategoryRemoved(v *ledger.View, removed, into *ledger.Category) error {
	rules, err := findRules(v, "category_id = ?", removed.ID)
	if into == nil || len(rules) == 0 {
		return err
	}
	changes := make([]ledger.Change, len(rules))
	for i, rule := range rules {
		changes[i] = ledger.Change{Kind: changeKind, ID: rule.ID, Before: ruleState{rule.Merchant, removed.ID}, After: ruleState{rule.Merchant, into.ID}}
	}
	if err := v.DB.UserQuery().Model(&Rule{}).Where("category_id = ?", removed.ID).Update("category_id", into.ID).Error; err != nil {
		return err
	}
	return v.Record(changes...)
}

// UsesCategory reports whether a rule is in a category.
func UsesCategory(v *ledger.View, id string) (bool, error) {
	rules, err := findRules(v, "category_id = ?", id)
	return len(rules) > 0, err
}

func findRules(v *ledger.View, condition, value string) (rules []Rule, err error) {
	err = v.DB.UserQuery().Where(condition, value).Order("id").Find(&rules).Error
	return rules, err
}

// Restorers undo the kinds of change that this package records.
func Restorers() map[string]ledger.Restorer {
	return map[string]ledger.Restorer{changeKind: {GetState: getRuleState, Restore: restoreRule}}
}

func getRuleState(v *ledger.View, id string) (any, error) {
	rules, err := findRules(v, "id = ?", id)
	if len(rules) == 0 {
		return nil, err
	}
	return ruleState{rules[0].Merchant, rules[0].CategoryID}, nil
}

func restoreRule(v *ledger.View, id string, encoded json.RawMessage) error {
	var s ruleState
	if err := json.Unmarshal(encoded, &s); err != nil {
		return err
	}
	if _, err := v.Category(s.CategoryID); err != nil {
		return api.Errorf(api.CodeConflict, "Its category has not come back.")
	}
	return v.DB.UserQuery().Model(&Rule{}).Where("id = ?", id).Update("category_id", s.CategoryID).Error
}
