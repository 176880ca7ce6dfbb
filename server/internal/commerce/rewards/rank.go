package rewards

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// Reason codes explain why the first card was selected.
const (
	CategoryBonus     = "CATEGORY_BONUS"
	BaseRate          = "BASE_RATE"
	OfferApplied      = "OFFER_APPLIED"
	CapNearExhaustion = "CATEGORY_CAP_NEAR_EXHAUSTION"
	CapExhausted      = "CATEGORY_CAP_EXHAUSTED"
	ForeignFeeApplied = "FOREIGN_FEE_APPLIED"
	ForeignFeeAvoided = "FOREIGN_FEE_AVOIDED"
	TieDefaultCard    = "TIE_DEFAULT_CARD"
	OnlyEligibleCard  = "ONLY_ELIGIBLE_CARD"
)

// Uncertainty flags identify what could make an estimate wrong.
const (
	CategoryUnknown      = "CATEGORY_UNKNOWN"
	ChannelUnknown       = "CHANNEL_UNKNOWN"
	CapUsageUnknown      = "CAP_USAGE_UNKNOWN"
	TopCategoryUnsettled = "TOP_CATEGORY_UNSETTLED"
	PointValueAssumed    = "POINT_VALUE_ASSUMED"
	BonusNotActivated    = "BONUS_NOT_ACTIVATED"
	OfferNotActivated    = "OFFER_NOT_ACTIVATED"
	NoExchangeRate       = "NO_EXCHANGE_RATE"
)

// Input contains everything that a ranking depends on, so a stored Input reproduces a decision after the catalog
// or the wallet has changed.
type Input struct {
	Purchase Purchase `json:"purchase"`
	Cards    []Card   `json:"cards"`
	// Rates maps each other card currency to the price in it of one unit of the purchase's currency.
	Rates map[money.Currency]*big.Rat `json:"rates,omitempty"`
}

// Ranking is the result of Rank. Its amounts are in the purchase's currency.
type Ranking struct {
	Ranked      []Estimate  `json:"ranked"` // best first
	Rejected    []Rejection `json:"rejected"`
	Reasons     []string    `json:"reasons"`
	Uncertainty []string    `json:"uncertainty"`
}

// Estimate is what one card would earn.
type Estimate struct {
	Ref         string   `json:"ref"`
	Nickname    string   `json:"nickname"`
	Default     bool     `json:"default,omitempty"`
	Points      bool     `json:"points,omitempty"`
	Parts       []Part   `json:"parts"`
	OfferID     string   `json:"offer_id,omitempty"`
	OfferMinor  int64    `json:"offer_minor,omitempty"`
	RewardMinor int64    `json:"reward_minor"` // the offer included
	FeeMinor    int64    `json:"fee_minor"`
	CappedMinor int64    `json:"capped_minor,omitempty"` // the reward lost to caps
	Uncertainty []string `json:"uncertainty,omitempty"`
}

// NetMinor returns the reward minus the fee.
func (e Estimate) NetMinor() int64 { return e.RewardMinor - e.FeeMinor }

func (e Estimate) hasBonus() bool { return len(e.Parts) > 0 && e.Parts[0].Rule != "" }

// Rejection is a card that was not considered.
type Rejection struct {
	Ref    string `json:"ref"`
	Reason string `json:"reason"`
}

// Rank sorts the available cards of in by descending net value. Ties go to the default card, then by reference.
func Rank(in Input) Ranking {
	var ranking Ranking
	for _, card := range in.Cards {
		if card.Unavailable != "" {
			ranking.Rejected = append(ranking.Rejected, Rejection{Ref: card.Ref, Reason: card.Unavailable})
			continue
		}
		estimate := card.estimateInCurrency(in.Purchase, in.Rates[card.Terms.Currency])
		ranking.Ranked = append(ranking.Ranked, estimate)
		ranking.Uncertainty = append(ranking.Uncertainty, estimate.Uncertainty...)
	}
	slices.SortFunc(ranking.Ranked, func(a, b Estimate) int {
		return cmp.Or(cmp.Compare(b.NetMinor(), a.NetMinor()), defaultSortKey(a.Default)-defaultSortKey(b.Default), cmp.Compare(a.Ref, b.Ref))
	})
	if in.Purchase.Category == "" {
		ranking.Uncertainty = append(ranking.Uncertainty, CategoryUnknown)
	}
	slices.Sort(ranking.Uncertainty)
	ranking.Uncertainty = slices.Compact(ranking.Uncertainty)
	if len(ranking.Ranked) > 0 {
		ranking.Reasons = listReasonCodes(ranking.Ranked[0], ranking.Ranked[1:])
	}
	return ranking
}

func defaultSortKey(isDefault bool) int {
	if isDefault {
		return 0
	}
	return 1
}

// estimateInCurrency estimates p in the card's currency, in which its caps and offers are defined, and converts the
// result to p.Currency at rate. If rate is nil or not positive, it ignores capped rules and offers.
func (c Card) estimateInCurrency(p Purchase, rate *big.Rat) Estimate {
	if p.Currency == c.Terms.Currency {
		return c.estimateReward(p)
	}
	if rate == nil || rate.Sign() <= 0 {
		c.Offers = nil
		c.Terms.Rules = slices.DeleteFunc(slices.Clone(c.Terms.Rules), func(r Rule) bool { return r.Cap != "" })
		estimate := c.estimateReward(p)
		estimate.Uncertainty = append(estimate.Uncertainty, NoExchangeRate)
		return estimate
	}
	p.AmountMinor = min(money.Convert(p.AmountMinor, p.Currency, c.Terms.Currency, rate), money.MaxMinor)
	e := c.estimateReward(p)
	amounts := []*int64{&e.OfferMinor, &e.RewardMinor, &e.FeeMinor, &e.CappedMinor}
	for i := range e.Parts {
		amounts = append(amounts, &e.Parts[i].AmountMinor)
	}
	for _, amount := range amounts {
		*amount = money.Convert(*amount, c.Terms.Currency, p.Currency, new(big.Rat).Inv(rate))
	}
	return e
}

func (c Card) estimateReward(p Purchase) Estimate {
	// Refunds of an earlier period's purchases can make usage negative, which must not enlarge a cap.
	usage := make(Usage, len(c.Usage))
	for key, used := range c.Usage {
		usage[key] = max(used, 0)
	}
	e := Estimate{
		Ref: c.Ref, Nickname: c.Nickname, Default: c.Default, Points: c.Terms.PointValue > 0,
		Parts: c.allocateToRules(p, usage), FeeMinor: c.computeForeignFee(p), Uncertainty: c.listUncertaintyFlags(p),
	}
	for _, offer := range c.Offers {
		if credit := offer.computeCredit(p); offer.Activated && credit > e.OfferMinor {
			e.OfferID, e.OfferMinor = offer.ID, credit
		}
	}
	earned := c.computeValue(e.Parts)
	e.RewardMinor = earned + e.OfferMinor
	e.CappedMinor = c.computeValue(c.allocateToRules(p, nil)) - earned
	return e
}

func (c Card) listUncertaintyFlags(p Purchase) []string {
	var flags []string
	flag := func(name string, applies bool) {
		if applies && !slices.Contains(flags, name) {
			flags = append(flags, name)
		}
	}
	flag(PointValueAssumed, c.Terms.PointValue > 0)
	for _, rule := range c.Terms.Rules {
		if !c.matchesRule(rule, p) {
			withChannel := p
			withChannel.Channel = rule.Channel
			flag(ChannelUnknown, p.Channel == "" && c.matchesRule(rule, withChannel))
			continue
		}
		flag(BonusNotActivated, !c.isActivated(rule))
		flag(TopCategoryUnsettled, rule.Top)
		flag(CapUsageUnknown, rule.Cap != "" && c.UsageUnknown)
	}
	for _, offer := range c.Offers {
		flag(OfferNotActivated, !offer.Activated && offer.computeCredit(p) > 0)
	}
	return flags
}

// listReasonCodes returns the reason codes for best, with the deciding one first. If another card lost only because
// of its cap, the deciding reason is that cap and not the rate of best.
func listReasonCodes(best Estimate, alternatives []Estimate) []string {
	var codes []string
	add := func(code string, applies bool) {
		if applies {
			codes = append(codes, code)
		}
	}
	capped, lostToCap := findCappedAlternative(best, alternatives)
	add(CategoryBonus, !lostToCap && best.hasBonus())
	add(BaseRate, !lostToCap && !best.hasBonus())
	if !lostToCap {
		capped = best
	}
	add(CapNearExhaustion, capped.CappedMinor > 0 && capped.hasBonus())
	add(CapExhausted, capped.CappedMinor > 0 && !capped.hasBonus())
	add(OfferApplied, best.OfferMinor > 0)
	add(ForeignFeeApplied, best.FeeMinor > 0)
	add(ForeignFeeAvoided, best.FeeMinor == 0 && slices.ContainsFunc(alternatives, func(e Estimate) bool { return e.FeeMinor > 0 }))
	add(TieDefaultCard, best.Default && len(alternatives) > 0 && alternatives[0].NetMinor() == best.NetMinor())
	add(OnlyEligibleCard, len(alternatives) == 0)
	return codes
}

func findCappedAlternative(best Estimate, alternatives []Estimate) (Estimate, bool) {
	for _, alternative := range alternatives {
		if alternative.NetMinor()+alternative.CappedMinor > best.NetMinor() {
			return alternative, true
		}
	}
	return Estimate{}, false
}
