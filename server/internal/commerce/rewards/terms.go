// Package rewards calculates what each card earns on a purchase. It is pure: it reads no clock and no database, so
// one input always produces the same ranking within an EngineVersion.
package rewards

import (
	"errors"
	"fmt"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// EngineVersion changes whenever some input would rank differently.
const EngineVersion = "1.0.0"

// Rate is in hundredths: 150 is 1.5% cash back or a 1.5% fee, or 1.5 points per unit spent.
type Rate int64

// hundredPercent is 100%.
const hundredPercent = 100_00

// MaxRate is the maximum of a rate or a fee.
const MaxRate Rate = hundredPercent

const (
	maxPointValue = 100_00
	maxRules      = 40
)

// cashPointValue is the point value that makes a rate a plain percentage.
const cashPointValue = 100

// Terms contains the earning rules of one card product.
type Terms struct {
	Name     string         `json:"name"`
	Source   string         `json:"source"` // where the rates come from
	AsOf     string         `json:"as_of"`  // the date of the source, as precise as is known
	Currency money.Currency `json:"currency"`
	Country  string         `json:"country"` // the issuing country
	BaseRate Rate           `json:"base_rate"`
	// PointValue is the value of 10,000 points in major units of the currency, so 100 is one cent per point. Zero
	// means that the card pays cash.
	PointValue int64  `json:"point_value,omitempty"`
	ForeignFee Rate   `json:"foreign_fee,omitempty"`
	Caps       []Cap  `json:"caps,omitempty"`
	Rules      []Rule `json:"rules,omitempty"`
}

// Cap limits the spending that earns a bonus in each period. Rules that name the same cap share it.
type Cap struct {
	ID         string `json:"id"`
	Label      string `json:"label"`
	LimitMinor int64  `json:"limit_minor"`
	Period     Period `json:"period"`
}

// Rule is a rate that replaces the base rate if all its conditions match. An empty condition always matches.
type Rule struct {
	ID              string     `json:"id"`
	Label           string     `json:"label"`
	Rate            Rate       `json:"rate"`
	Categories      []Category `json:"categories,omitempty"`
	Merchants       []string   `json:"merchants,omitempty"`
	ExceptMerchants []string   `json:"except_merchants,omitempty"`
	Channel         Channel    `json:"channel,omitempty"`
	Countries       []string   `json:"countries,omitempty"`
	Cap             string     `json:"cap,omitempty"`
	Window
	// NeedsActivation marks a rule, such as a rotating quarterly bonus, that the holder must activate.
	NeedsActivation bool `json:"needs_activation,omitempty"`
	// Choose is how many of Categories the holder picks; only those then earn the rate.
	Choose int `json:"choose,omitempty"`
	// Top restricts the rate to the one of Categories with the most spending in the cap's period.
	Top bool `json:"top,omitempty"`
}

// Window is an inclusive date range. An empty bound is unlimited.
type Window struct {
	From  money.Date `json:"from,omitempty"`
	Until money.Date `json:"until,omitempty"`
}

// Contains reports whether date is within w.
func (w Window) Contains(date money.Date) bool {
	return date >= w.From && (w.Until == "" || date <= w.Until)
}

// FindCap returns the cap with id, and whether it exists.
func (t Terms) FindCap(id string) (Cap, bool) {
	if i := slices.IndexFunc(t.Caps, func(c Cap) bool { return c.ID == id }); i >= 0 {
		return t.Caps[i], true
	}
	return Cap{}, false
}

// Validate returns an error for the first invalid value in t. The message is suitable for the user.
func (t Terms) Validate() error {
	switch {
	case t.BaseRate < 0 || t.BaseRate > MaxRate || t.ForeignFee < 0 || t.ForeignFee > MaxRate:
		return errors.New("a rate or a fee must be from 0 to 100")
	case t.PointValue < 0 || t.PointValue > maxPointValue:
		return errors.New("a point must be worth from 0.01 to 100 cents")
	case len(t.Rules) > maxRules || len(t.Caps) > maxRules:
		return fmt.Errorf("a card holds at most %d rules and %[1]d caps", maxRules)
	}
	for _, c := range t.Caps {
		if c.LimitMinor <= 0 || !slices.Contains(Periods, c.Period) {
			return fmt.Errorf("the cap %q needs an amount above zero and a period", c.Label)
		}
	}
	for _, rule := range t.Rules {
		if problem := t.describeRuleError(rule); problem != "" {
			return fmt.Errorf("the rule %q %s", rule.Label, problem)
		}
	}
	return nil
}

func (t Terms) describeRuleError(rule Rule) string {
	_, capped := t.FindCap(rule.Cap)
	switch {
	case rule.Rate <= t.BaseRate || rule.Rate > MaxRate:
		return "needs a rate above the card's base rate, and at most 100"
	case rule.Cap != "" && !capped:
		return "names a cap that the card does not have"
	case slices.ContainsFunc(rule.Categories, func(c Category) bool { return c.MCC() == "" }):
		return "names an unknown category"
	case rule.Channel != "" && rule.Channel != Online && rule.Channel != InStore:
		return "names an unknown channel"
	case rule.Until != "" && rule.Until < rule.From:
		return "ends before it starts"
	case rule.Choose < 0 || rule.Choose > 0 && rule.Choose >= len(rule.Categories):
		return "needs more categories than the number to choose"
	case rule.Top && (rule.Choose > 0 || !capped || len(rule.Categories) < 2):
		return "rewards a top category, so it needs a cap, two or more categories and no choice"
	case rule.Top && slices.ContainsFunc(t.Rules, func(r Rule) bool { return r.ID != rule.ID && r.Cap == rule.Cap }):
		return "rewards a top category, so it cannot share its cap"
	}
	return ""
}
