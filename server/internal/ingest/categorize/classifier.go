package categorize

import (
	"cmp"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// Classifier applies one user's rules, then the built-in rules. It runs no query and is safe for concurrent use.
type Classifier struct {
	systemCategories map[string]*ledger.Category
	byMerchant       phraseIndex[Decision]
	byText           phraseIndex[Decision]
	// homeCountry is the ISO 3166 code for the user's time zone, or "".
	homeCountry string
	// guard is nil unless a rule is unconfirmed.
	guard *exclusionGuard
	// ledgerCurrency applies to a Row with no Currency.
	ledgerCurrency money.Currency
}

// Decision is the merchant name and category of a row, with the origin of the category.
type Decision struct {
	Merchant string
	// Category is nil if the row stays uncategorized.
	Category   *ledger.Category
	Source     Source
	Confidence Confidence
	// RuleID identifies the user's rule if Source is SourceUserRule.
	RuleID string
}

// Load returns a Classifier for the rules and categories of v.
func Load(v *ledger.View) (*Classifier, error) {
	rules, err := Rules(v)
	if err != nil {
		return nil, err
	}
	c := newClassifier(v, rules)
	c.guard, err = loadExclusionGuard(v, rules)
	return c, err
}

func newClassifier(v *ledger.View, rules []Rule) *Classifier {
	c := &Classifier{
		systemCategories: map[string]*ledger.Category{}, byMerchant: phraseIndex[Decision]{}, byText: phraseIndex[Decision]{},
		homeCountry: lookupCountry(v.Now().Location().String()), ledgerCurrency: v.Currency(),
	}
	for _, category := range v.Categories() {
		if category.IsSystem() {
			c.systemCategories[category.SystemKey] = category
		}
	}
	for _, rule := range rules {
		category, err := v.Category(rule.CategoryID)
		if err != nil {
			continue // the category belongs to an import that is being undone
		}
		index := c.byText
		if rule.Kind == ByMerchant {
			index = c.byMerchant
		}
		index.add(rule.Folded, Decision{rule.Rename, category, SourceUserRule, Certain, rule.ID})
	}
	return c
}

// Decide returns the decision of the user's rule that matches row or, with none, of the built-in rules.
func (c *Classifier) Decide(row Row) Decision {
	row.Currency = cmp.Or(row.Currency, c.ledgerCurrency)
	builtIn := loadDictionary().describe(row, c.homeCountry)
	decision := c.chooseCategory(row, &builtIn)
	decision.Merchant = cmp.Or(decision.Merchant, builtIn.Merchant)
	return decision
}

// chooseCategory implements Decide. The Merchant of its result is empty unless a rule renames.
func (c *Classifier) chooseCategory(row Row, builtIn *analysis) Decision {
	decision := c.matchUserRule(row, builtIn)
	if decision.Category == nil {
		decision = Decision{Category: c.systemCategories[builtIn.Category], Source: builtIn.Source, Confidence: builtIn.Confidence}
	}
	return c.guard.apply(decision, row, builtIn)
}

// Classify returns the merchant name and category that Decide chooses for row, at any confidence.
func (c *Classifier) Classify(row Row) (merchant string, category *ledger.Category) {
	decision := c.Decide(row)
	return decision.Merchant, decision.Category
}

// matchUserRule returns the decision of the user rule that matches row, or the zero Decision. Its Merchant is
// empty unless the rule renames.
func (c *Classifier) matchUserRule(row Row, builtIn *analysis) Decision {
	decision := c.matchTextRule(&builtIn.text)
	if decision.Category == nil && len(c.byMerchant) > 0 {
		decision = c.matchMerchantRule(builtIn)
		// An expense rule for a merchant does not apply to its payroll deposits or to payments of its store card.
		if decision.Category != nil && decision.Category.Type == ledger.Expense && (isIncome(builtIn.Category) || builtIn.Category == KeyCardPayment) {
			return Decision{}
		}
	}
	if decision.Category != nil && decision.Category.Type == ledger.Income && (row.Amount < 0 || row.Account == ledger.Credit) {
		return Decision{}
	}
	return decision
}

// matchTextRule returns the decision of the longest text rule that occurs in t.
func (c *Classifier) matchTextRule(t *foldedText) Decision {
	var best phrase[Decision]
	for i := 0; i < len(t.words) && len(c.byText) > 0; i++ {
		if match := c.byText.findLongest(t, i); match != nil && len(match.folded) > len(best.folded) {
			best = *match
		}
	}
	return best.value
}

// matchMerchantRule returns the decision of the rule whose pattern is the merchant name. With none, it accepts
// a pattern that is the name with adjacent words of the descriptor, such as a branch or a prefix, so that a rule
// saved from a less precise name still applies.
func (c *Classifier) matchMerchantRule(builtIn *analysis) Decision {
	name := Fold(builtIn.Merchant)
	if match := c.byMerchant.findPrefixOf(name); match != nil && match.folded == name {
		return match.value
	}
	span := builtIn.nameSpan
	for i := 0; i <= span.start && span.end > 0; i++ {
		if match := c.byMerchant.findLongest(&builtIn.text, i); match != nil && i+match.countWords() >= span.end {
			return match.value
		}
	}
	return Decision{}
}
