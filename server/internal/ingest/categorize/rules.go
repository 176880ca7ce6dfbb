package categorize

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const maxPatternRunes = 100

// RuleKind selects what a rule's pattern is compared with. Comparison ignores case, accents and punctuation.
type RuleKind string

// The kinds of rule.
const (
	ByMerchant RuleKind = "merchant" // the cleaned merchant name is the pattern
	ByText     RuleKind = "text"     // the bank's text contains the pattern's words consecutively
)

// Rule is a user-defined rule. It takes precedence over the built-in rules.
type Rule struct {
	ID         string
	UserID     string
	Kind       RuleKind
	Pattern    string
	Folded     string
	CategoryID string
	// Rename replaces the merchant name if it is not empty.
	Rename string
	Learnt bool
	// IsUnconfirmed indicates that the rule does not outrank a category that a connection excludes.
	IsUnconfirmed bool
}

// TableName returns the table name for gorm.
func (Rule) TableName() string { return "category_rules" }

// Rules returns the user's rules, ordered by pattern.
func Rules(v *ledger.View) (rules []Rule, err error) {
	err = v.DB.UserQuery().Order("folded, kind").Find(&rules).Error
	return rules, err
}

// FindRule returns the user's rule of kind whose pattern has the same words as pattern, or nil.
func FindRule(v *ledger.View, kind RuleKind, pattern string) (*Rule, error) {
	var found []*Rule
	err := v.DB.UserQuery().Find(&found, "kind = ? AND folded = ?", kind, Fold(money.MaskIBANsAndCards(pattern))).Error
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// GetRule returns the user's rule with id.
func GetRule(v *ledger.View, id string) (Rule, error) {
	return database.FindOne[Rule](v.DB.UserQuery().Where("id = ?", id), "rule")
}

// UpdateRule replaces the rule id with rule.
func UpdateRule(v *ledger.View, id string, rule Rule) error {
	existing, err := FindRule(v, rule.Kind, rule.Pattern)
	if err != nil {
		return err
	}
	if existing != nil && existing.ID == id {
		return saveRules(v, []Rule{rule})
	}
	if err := SaveRule(v, rule); err != nil {
		return err
	}
	return DeleteRule(v, id)
}

// SaveRule adds a rule, and rejects one with the kind and words of an existing rule.
// Only the owner may add one: a rule would let a connection affect rows it cannot see.
func SaveRule(v *ledger.View, rule Rule) error {
	if err := rule.validate(v); err != nil {
		return err
	}
	existing, err := FindRule(v, rule.Kind, rule.Pattern)
	if err != nil {
		return err
	}
	if existing != nil {
		return api.Invalid("pattern", "There is already a rule for these words. Edit that rule, or use other words.")
	}
	return saveRules(v, []Rule{rule})
}

// saveRules upserts rules. Of several with the same kind and pattern, the last is stored.
func saveRules(v *ledger.View, rules []Rule) error {
	stored, err := Rules(v)
	if err != nil {
		return err
	}
	storedByKey := map[[2]string]*Rule{}
	for _, rule := range stored {
		storedByKey[[2]string{string(rule.Kind), rule.Folded}] = &rule
	}
	distinct := map[[2]string]Rule{}
	for _, rule := range rules {
		rule.Pattern = money.MaskIBANsAndCards(strings.TrimSpace(rule.Pattern))
		rule.Rename = money.MaskIBANsAndCards(strings.TrimSpace(rule.Rename))
		rule.ID = database.NewID()
		rule.UserID = v.UserID
		rule.Folded = Fold(rule.Pattern)
		if err := rule.validate(v); err != nil {
			return err
		}
		key := [2]string{string(rule.Kind), rule.Folded}
		if err := rule.resolveConfirmation(v, storedByKey[key]); err != nil {
			return err
		}
		distinct[key] = rule
	}
	return v.DB.Tx().Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "user_id"}, {Name: "kind"}, {Name: "folded"}},
		DoUpdates: clause.AssignmentColumns([]string{"pattern", "category_id", "rename", "learnt", "is_unconfirmed"}),
	}).Create(slices.Collect(maps.Values(distinct))).Error
}

func (rule Rule) validate(v *ledger.View) error {
	switch {
	case v.ConnectionID != "":
		return api.HiddenDataError()
	case rule.Kind != ByMerchant && rule.Kind != ByText:
		return api.Invalid("kind", "Choose whether the rule matches the merchant or the bank's text.")
	case !isValidPattern(rule.Pattern):
		return api.Invalid("pattern", "Give 2 to %d letters or digits to match.", maxPatternRunes)
	case utf8.RuneCountInString(rule.Rename) > maxPatternRunes:
		return api.Invalid("rename", "A name has at most %d characters.", maxPatternRunes)
	}
	if _, err := v.Category(rule.CategoryID); err != nil {
		return api.Invalid("category_id", "Choose a category.")
	}
	return nil
}

func isValidPattern(pattern string) bool {
	return len(Fold(pattern)) >= bucketBytes && utf8.RuneCountInString(pattern) <= maxPatternRunes
}

// DeleteRule deletes the rule id. It does not change the rows that the rule categorized.
func DeleteRule(v *ledger.View, id string) error {
	rule, err := GetRule(v, id)
	if err != nil {
		return err
	}
	if err := rule.authorizeChange(v, ""); err != nil {
		return err
	}
	return v.DB.Tx().Delete(&rule).Error
}

// Learn saves merchant rules that repeat the categories and names of edited, and reports whether it saved any. It ignores edits by
// a connection, and rows with no counterparty, because the next check can have another payee.
func Learn(v *ledger.View, edited ...*ledger.Transaction) (learnt bool, err error) {
	if v.ConnectionID != "" {
		return false, nil
	}
	known, err := Rules(v)
	if err != nil {
		return false, err
	}
	// If a rule renamed the row, update that rule, because it is the one that matches later rows.
	rulesByRename := map[string][]Rule{}
	for _, rule := range known {
		rulesByRename[rule.Rename] = append(rulesByRename[rule.Rename], rule)
	}
	var learnedRules []Rule
	for _, t := range edited {
		name := t.GetBankValues().Merchant
		if t.Category == nil || !isValidPattern(name) || IsAnonymous(name) {
			continue
		}
		rules := rulesByRename[name]
		if len(rules) == 0 {
			rules = []Rule{{Kind: ByMerchant, Pattern: name, Learnt: true}}
		}
		for _, rule := range rules {
			rule.CategoryID = t.Category.ID
			if t.Merchant != name && utf8.RuneCountInString(t.Merchant) <= maxPatternRunes {
				rule.Rename = t.Merchant
			}
			learnedRules = append(learnedRules, rule)
		}
	}
	if len(learnedRules) == 0 {
		return false, nil
	}
	return true, saveRules(v, learnedRules)
}

// MoveRules reassigns the rules of the category removed to into, or deletes them if into is nil.
func MoveRules(v *ledger.View, removed, into *ledger.Category) error {
	hasRules, err := UsesCategory(v, removed.ID)
	if err != nil || !hasRules {
		return err
	}
	if err := v.Disclosure.AuthorizeCategoryMove(removed, into); err != nil {
		return err
	}
	if err := recordRuleChanges(v, removed, into); err != nil {
		return err
	}
	if into == nil {
		return v.DB.UserQuery().Delete(&Rule{}, "category_id = ?", removed.ID).Error
	}
	return v.DB.UserQuery().Model(&Rule{}).Where("category_id = ?", removed.ID).Update("category_id", into.ID).Error
}
