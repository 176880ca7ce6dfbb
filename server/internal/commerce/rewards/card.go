package rewards

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// Card is one user's card: the product's terms and the holder's own settings and usage.
type Card struct {
	Ref      string `json:"ref"`
	Nickname string `json:"nickname"`
	Default  bool   `json:"default,omitempty"`
	// Unavailable is the reason code if the card cannot currently be used, and otherwise "".
	Unavailable string `json:"unavailable,omitempty"`
	Terms       Terms  `json:"terms"`
	Choices
	Offers []Offer `json:"offers,omitempty"`
	Usage  Usage   `json:"usage,omitempty"`
	// UsageUnknown is set when the card's spending could not be read in full.
	UsageUnknown bool `json:"usage_unknown,omitempty"`
}

// Choices contains the holder's settings at the issuer.
type Choices struct {
	CycleDay  int                   `json:"cycle_day,omitempty"` // the day of the month on which a billing cycle starts
	Opened    money.Date            `json:"opened,omitempty"`
	Activated []string              `json:"activated,omitempty"` // rule ids
	Chosen    map[string][]Category `json:"chosen,omitempty"`    // by rule id
}

// Purchase is the engine's input for one purchase. A refund has a negative amount.
type Purchase struct {
	Date        money.Date     `json:"date"`
	AmountMinor int64          `json:"amount_minor"`
	Currency    money.Currency `json:"currency"`
	Category    Category       `json:"category,omitempty"` // "" when unknown
	Merchant    string         `json:"merchant,omitempty"`
	Channel     Channel        `json:"channel,omitempty"`
	Country     string         `json:"country,omitempty"` // "" means the card's own
}

// Usage is the net spending toward each cap, keyed by period and, for a top-category rule, by category. It can
// exceed a cap's limit, so that a refund frees the cap only after offsetting the excess.
type Usage map[string]int64

func (c Card) usageKey(limit Cap, date money.Date) string {
	return limit.ID + "@" + string(c.PeriodRange(limit.Period, date).From)
}

// AddCapUsage adds amountMinor to the usage of limit in the period that contains date.
func (c *Card) AddCapUsage(limit Cap, date money.Date, amountMinor int64) {
	if c.Usage == nil {
		c.Usage = Usage{}
	}
	c.Usage[c.usageKey(limit, date)] += amountMinor
}

// CapUsage returns the amount of limit that is used in the period that contains date.
func (c Card) CapUsage(limit Cap, date money.Date) int64 {
	key := c.usageKey(limit, date)
	return min(max(c.Usage[key], c.Usage.findTopCategoryUsage(key), 0), limit.LimitMinor)
}

func (u Usage) findTopCategoryUsage(key string) (highest int64) {
	for _, entry := range categoryCodes {
		highest = max(highest, u[key+"/"+string(entry.category)])
	}
	return highest
}

// Part is the portion of a purchase that earns one rate.
type Part struct {
	Rule        string `json:"rule,omitempty"` // "" for the base rate
	Label       string `json:"label"`
	Rate        Rate   `json:"rate"`
	AmountMinor int64  `json:"amount_minor"`
}

// allocateToRules divides p among its matching rules, highest rate first and each up to its cap, and adds it to usage. If
// usage is nil, caps are ignored.
func (c Card) allocateToRules(p Purchase, usage Usage) []Part {
	if p.Category == CashLike {
		return nil
	}
	var parts []Part
	var visitedCaps []string
	rest := p.AmountMinor
	for _, rule := range c.findMatchingRules(p) {
		share := rest
		if limit, capped := c.Terms.FindCap(rule.Cap); capped && usage != nil {
			if slices.Contains(visitedCaps, limit.ID) {
				continue
			}
			visitedCaps = append(visitedCaps, limit.ID)
			share = usage.addSpending(c.usageKey(limit, p.Date), limit.LimitMinor, rule.Top, p.Category, rest)
		}
		if share != 0 {
			parts = append(parts, Part{Rule: rule.ID, Label: rule.Label, Rate: rule.Rate, AmountMinor: share})
		}
		rest -= share
		if rest == 0 {
			return parts
		}
	}
	return append(parts, Part{Label: "everything else", Rate: c.Terms.BaseRate, AmountMinor: rest})
}

// addSpending adds amount to the usage at key, and returns the increase in spending that earns the bonus. If top is true,
// that is the increase of the leading category, so a purchase that overtakes the leader gains only the difference.
func (u Usage) addSpending(key string, limit int64, top bool, category Category, amount int64) int64 {
	if !top {
		u[key] += amount
		return min(u[key], limit) - min(u[key]-amount, limit)
	}
	before := u.findTopCategoryUsage(key)
	u[key+"/"+string(category)] += amount
	return min(u.findTopCategoryUsage(key), limit) - min(before, limit)
}

// findMatchingRules returns the active rules that p matches, highest rate first. Among equal rates an uncapped rule
// sorts first, so that no cap is used unnecessarily.
func (c Card) findMatchingRules(p Purchase) []Rule {
	var rules []Rule
	for _, rule := range c.Terms.Rules {
		if c.matchesRule(rule, p) && c.isActivated(rule) {
			rules = append(rules, rule)
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), cmp.Compare(a.Cap, b.Cap))
	})
	return rules
}

func (c Card) isActivated(rule Rule) bool {
	return !rule.NeedsActivation || slices.Contains(c.Activated, rule.ID)
}

func (c Card) matchesRule(rule Rule, p Purchase) bool {
	return rule.Contains(p.Date) &&
		rule.coversCategory(p.Category) &&
		(rule.Choose == 0 || slices.Contains(c.Chosen[rule.ID], p.Category)) &&
		(rule.Channel == "" || rule.Channel == p.Channel) &&
		(len(rule.Countries) == 0 || slices.Contains(rule.Countries, cmp.Or(p.Country, c.Terms.Country))) &&
		(len(rule.Merchants) == 0 || ContainsName(p.Merchant, rule.Merchants...)) &&
		!ContainsName(p.Merchant, rule.ExceptMerchants...)
}

func (r Rule) coversCategory(category Category) bool {
	return len(r.Categories) == 0 || slices.Contains(r.Categories, category)
}

// computeValue returns the cash value of parts in minor units, rounded once, half away from zero.
func (c Card) computeValue(parts []Part) int64 {
	var sum int64 // parts share one amount, and money.MaxMinor times MaxRate fits
	for _, part := range parts {
		sum += part.AmountMinor * int64(part.Rate)
	}
	return mulDivRound(sum, cmp.Or(c.Terms.PointValue, cashPointValue), cashPointValue*hundredPercent)
}

func (r Rate) applyTo(minor int64) int64 { return mulDivRound(minor, int64(r), hundredPercent) }

// mulDivRound returns n × numerator / denominator, rounded half away from zero. It divides first to avoid overflow.
func mulDivRound(n, numerator, denominator int64) int64 {
	if n < 0 {
		return -mulDivRound(-n, numerator, denominator)
	}
	return n/denominator*numerator + (n%denominator*numerator+denominator/2)/denominator
}

func (c Card) computeForeignFee(p Purchase) int64 {
	if p.Currency == c.Terms.Currency && cmp.Or(p.Country, c.Terms.Country) == c.Terms.Country {
		return 0
	}
	return c.Terms.ForeignFee.applyTo(p.AmountMinor)
}
