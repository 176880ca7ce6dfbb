package rewards

import (
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// This file determines the minimum history that a card's caps need, so that a caller can record aggregates instead
// of individual purchases.

// RecordPurchase adds p, which must be in the card's currency, to c.Usage.
func (c *Card) RecordPurchase(p Purchase) {
	if c.Usage == nil {
		c.Usage = Usage{}
	}
	c.allocateToRules(p, c.Usage)
}

// FindMatchingCaps returns the caps of the rules that p matches. Only their usage can affect what p earns.
func (c Card) FindMatchingCaps(p Purchase) []Cap {
	rules := c.findMatchingRules(p)
	return slices.DeleteFunc(slices.Clone(c.Terms.Caps), func(limit Cap) bool {
		return !slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Cap == limit.ID })
	})
}

// HasOverlappingCaps reports whether a purchase could exhaust one cap and continue into another. In that case the
// order of purchases matters, so aggregates cannot be used.
func (c Card) HasOverlappingCaps() bool {
	for i, a := range c.Terms.Rules {
		for _, b := range c.Terms.Rules[:i] {
			overlap := len(a.Categories) == 0 || slices.ContainsFunc(a.Categories, b.coversCategory)
			if overlap && a.Cap != "" && b.Cap != "" && a.Cap != b.Cap {
				return true
			}
		}
	}
	return false
}

// EarliestPeriodStart returns the earliest start among the periods of caps that contain date.
func (c Card) EarliestPeriodStart(caps []Cap, date money.Date) money.Date {
	since := date
	for _, limit := range caps {
		since = min(since, c.PeriodRange(limit.Period, date).From)
	}
	return since
}

// PartitionDates partitions the days from EarliestPeriodStart(caps, date) to until at every start of a cap period
// and every start or end of a rule. All dates within one range are equivalent.
func (c Card) PartitionDates(caps []Cap, date, until money.Date) []Window {
	since := c.EarliestPeriodStart(caps, date)
	var starts []money.Date
	for _, limit := range caps {
		starts = append(starts, c.PeriodRange(limit.Period, date).From)
	}
	for _, rule := range c.Terms.Rules {
		starts = append(starts, rule.From)
		if rule.Until != "" {
			starts = append(starts, rule.Until.AddDays(1))
		}
	}
	slices.Sort(starts)
	var ranges []Window
	for _, start := range slices.Backward(starts) {
		if start >= since && start <= until {
			ranges = append(ranges, Window{From: start, Until: until})
			until = start.AddDays(-1)
		}
	}
	return ranges
}

// DetailLevel is the level of detail that caps require about the spending in a category.
type DetailLevel int

// The levels, in increasing order.
const (
	NeedsNothing DetailLevel = iota
	NeedsTotal
	// NeedsDetails means a sum for each merchant, channel and country.
	NeedsDetails
)

// RequiredDetail returns the level of detail required to count the spending in category toward caps.
func (c Card) RequiredDetail(caps []Cap, category Category) DetailLevel {
	var affectsCaps, hasExtraConditions bool
	for _, rule := range c.Terms.Rules {
		if rule.coversCategory(category) && c.isActivated(rule) {
			affectsCaps = affectsCaps || slices.ContainsFunc(caps, func(limit Cap) bool { return limit.ID == rule.Cap })
			hasExtraConditions = hasExtraConditions || rule.Channel != "" || len(rule.Countries)+len(rule.Merchants)+len(rule.ExceptMerchants) > 0
		}
	}
	switch {
	case !affectsCaps:
		return NeedsNothing
	case hasExtraConditions:
		return NeedsDetails
	default:
		return NeedsTotal
	}
}
