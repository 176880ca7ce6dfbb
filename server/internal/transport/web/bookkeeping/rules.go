package bookkeeping

import (
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

var (
	rulesPage = page.Parse[rulesView](files, "rules.html", "rule_fields.html")
	rulePage  = page.Parse[ruleView](files, "rule.html", "rule_fields.html")
)

type ruleView struct {
	categorize.Rule
	Category   *ledger.Category
	Categories []page.Option
	// Existing is another rule with the words that the rejected form had.
	Existing *categorize.Rule
	// IsHeldBack indicates that the rule skips rows that a connection would otherwise exclude.
	IsHeldBack bool
}

type rulesView struct {
	Rules []ruleView
	New   ruleView
}

// findExistingRule returns the rule that a submitted form duplicates, or nil.
func findExistingRule(r *page.Request, v *ledger.View) (*categorize.Rule, error) {
	existing, err := categorize.FindRule(v, categorize.RuleKind(r.Text("kind")), r.Text("pattern"))
	if existing == nil || existing.ID == r.Param("id") {
		return nil, err
	}
	return existing, nil
}

func (p pages) listRules(r *page.Request) error {
	return page.Show(r, p.ledgers, rulesPage, func(v *ledger.View, view *rulesView) error {
		view.New.Categories = page.CategoryOptions(v.Categories())
		existing, err := findExistingRule(r, v)
		if err != nil {
			return err
		}
		view.New.Existing = existing
		rules, err := categorize.Rules(v)
		for _, rule := range rules {
			category, _ := v.Category(rule.CategoryID) // a rule is deleted with its category
			isHeldBack, err := rule.NeedsConfirmation(v)
			if err != nil {
				return err
			}
			view.Rules = append(view.Rules, ruleView{Rule: rule, Category: category, IsHeldBack: isHeldBack})
		}
		return err
	})
}

func (p pages) showRule(r *page.Request) error {
	return page.Show(r, p.ledgers, rulePage, func(v *ledger.View, view *ruleView) error {
		rule, err := categorize.GetRule(v, r.Param("id"))
		if err != nil {
			return err
		}
		*view = ruleView{Rule: rule, Categories: page.CategoryOptions(v.Categories())}
		view.Existing, err = findExistingRule(r, v)
		return err
	})
}

// saveRule passes the submitted rule to save, and reports what it will apply to.
func (p pages) saveRule(r *page.Request, save func(*ledger.View, categorize.Rule) error) error {
	return page.WriteAndRedirect(r, p.ledgers, "/rules", func(v *ledger.View) (string, error) {
		rule := categorize.Rule{Kind: categorize.RuleKind(r.Text("kind")), Pattern: r.Text("pattern"), CategoryID: r.Text("category_id"), Rename: r.Text("rename")}
		if err := save(v, rule); err != nil {
			return "", err
		}
		message := "Saved the rule. It applies to transactions that arrive from now on."
		saved, err := categorize.FindRule(v, rule.Kind, rule.Pattern)
		if saved != nil && saved.IsUnconfirmed {
			message += " Until you confirm it, it skips any that would otherwise be hidden from an agent."
		}
		return message, err
	})
}

func (p pages) createRule(r *page.Request) error { return p.saveRule(r, categorize.SaveRule) }

func (p pages) updateRule(r *page.Request) error {
	return p.saveRule(r, func(v *ledger.View, rule categorize.Rule) error { return categorize.UpdateRule(v, r.Param("id"), rule) })
}

func (p pages) confirmRule(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/rules", func(v *ledger.View) (string, error) {
		return "Confirmed. The rule now applies to every new transaction that it matches.", categorize.ConfirmRule(v, r.Param("id"))
	})
}

func (p pages) deleteRule(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/rules", func(v *ledger.View) (string, error) {
		return "Removed the rule.", categorize.DeleteRule(v, r.Param("id"))
	})
}

func (p pages) applyRule(r *page.Request) error {
	changed, err := categorize.ApplyRule(r.Ctx(), p.ledgers, r.User.ID, r.Param("id"))
	if err != nil {
		return err
	}
	return r.RedirectWithFlash("/rules", "Changed "+page.Count(changed, "transaction")+".")
}

func (p pages) applyRules(r *page.Request) error {
	changed, err := categorize.ApplyToUncategorized(r.Ctx(), p.ledgers, r.User.ID)
	if err != nil {
		return err
	}
	return r.RedirectWithFlash("/rules", "Categorized "+page.Count(changed, "transaction")+".")
}
