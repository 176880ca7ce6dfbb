package categorize

import (
	"errors"
	"slices"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ledger"
)

// Saving a rule needs no reauthentication, so a rule could send future rows from an excluded category to a
// visible one. Until the user confirms it, such a rule applies only to rows that no connection would exclude.

// exclusionGuard has what a Classifier needs to find the category that a row would have without an unconfirmed rule.
type exclusionGuard struct {
	settings []privacy.Settings
	// confirmed has only the confirmed rules, and excluding only the rules whose category a connection excludes.
	confirmed, excluding *Classifier
	isConfirmed          map[string]bool // by rule id
}

// loadExclusionGuard returns nil if all of rules are confirmed.
func loadExclusionGuard(v *ledger.View, rules []Rule) (*exclusionGuard, error) {
	confirmed := slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool { return rule.IsUnconfirmed })
	if len(confirmed) == len(rules) {
		return nil, nil
	}
	settings, err := v.Disclosure.ListPrivacySettings()
	guard := &exclusionGuard{settings: settings, confirmed: newClassifier(v, confirmed), isConfirmed: map[string]bool{}}
	for _, rule := range confirmed {
		guard.isConfirmed[rule.ID] = true
	}
	guard.excluding = newClassifier(v, slices.DeleteFunc(slices.Clone(rules), func(rule Rule) bool {
		category, _ := v.Category(rule.CategoryID)
		return !guard.isDisclosure(category, nil)
	}))
	return guard, err
}

// isDisclosure reports whether a connection excludes from but not into. Nil is uncategorized.
func (g *exclusionGuard) isDisclosure(from, into *ledger.Category) bool {
	return slices.ContainsFunc(g.settings, func(settings privacy.Settings) bool {
		isExcluded := func(category *ledger.Category) bool {
			return category != nil && (slices.Contains(settings.ExcludedCategories, category.ID) || slices.Contains(settings.ExcludedCategories, category.ParentID))
		}
		return isExcluded(from) && !isExcluded(into)
	})
}

// apply returns decision, or the excluded alternative that an unconfirmed rule outranked.
func (g *exclusionGuard) apply(decision Decision, row Row, builtIn *analysis) Decision {
	if g == nil || g.isConfirmed[decision.RuleID] {
		return decision
	}
	for _, alternative := range []Decision{g.excluding.matchUserRule(row, builtIn), g.confirmed.chooseCategory(row, builtIn)} {
		if g.isDisclosure(alternative.Category, decision.Category) {
			decision = alternative
		}
	}
	return decision
}

// authorizeOverride checks that the rule may outrank any excluded category.
func (rule Rule) authorizeOverride(v *ledger.View) error {
	category, err := v.Category(rule.CategoryID)
	if err != nil {
		return err
	}
	return v.Disclosure.AuthorizeCategoryOverride(category)
}

// NeedsConfirmation reports whether the rule skips the rows that a connection would otherwise exclude.
func (rule Rule) NeedsConfirmation(v *ledger.View) (bool, error) {
	if !rule.IsUnconfirmed {
		return false, nil
	}
	err := rule.authorizeOverride(v)
	if errors.Is(err, ledger.ErrDisclosure) {
		return true, nil
	}
	return false, err
}

// authorizeChange checks that the rows that the rule matches may go to the category intoID from now on. An
// empty intoID stands for the rule's deletion.
func (rule Rule) authorizeChange(v *ledger.View, intoID string) error {
	from, _ := v.Category(rule.CategoryID) // nil while the import that created it is being undone
	into, err := v.OptionalCategory(intoID)
	if err != nil {
		return err
	}
	return v.Disclosure.AuthorizeCategoryMove(from, into)
}

// ConfirmRule lets the rule id outrank excluded categories. It returns ledger.ErrDisclosure if that needs reauthentication.
func ConfirmRule(v *ledger.View, id string) error {
	rule, err := GetRule(v, id)
	if err != nil {
		return err
	}
	if err := rule.authorizeOverride(v); err != nil {
		return err
	}
	return v.DB.Tx().Model(&rule).Update("is_unconfirmed", false).Error
}

// resolveConfirmation sets IsUnconfirmed, and authorizes the change to replaced: the stored rule with the same words, or nil.
func (rule *Rule) resolveConfirmation(v *ledger.View, replaced *Rule) (err error) {
	rule.IsUnconfirmed = true
	if replaced != nil {
		if err := replaced.authorizeChange(v, rule.CategoryID); err != nil {
			return err
		}
		rule.IsUnconfirmed = replaced.IsUnconfirmed
	}
	rule.IsUnconfirmed, err = rule.NeedsConfirmation(v)
	return err
}
