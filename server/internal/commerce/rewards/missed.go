package rewards

import (
	"cmp"
	"maps"
	"slices"
)

// Spend is a purchase or a refund, with the reference of the card that was used.
type Spend struct {
	Ref string
	Purchase
}

// MissedReport compares the rewards earned with those that the best cards would have earned.
type MissedReport struct {
	Count       int
	SpentMinor  int64
	EarnedMinor int64
	BestMinor   int64
	// Switches lists every change of card, by descending gain. The gains sum to BestMinor minus EarnedMinor. A
	// gain is negative if the cap that the purchase used went to a larger gain elsewhere.
	Switches []CardSwitch
}

// CardSwitch is the spending in one category that a different card would have been chosen for.
type CardSwitch struct {
	Category    Category
	UsedRef     string
	BetterRef   string
	Count       int
	SpentMinor  int64
	MissedMinor int64
}

// ComputeMissed replays history twice: on the cards actually used, and with each purchase on the card that earned
// most at that time. history must be sorted oldest first and be in the cards' common currency. Each replay tracks
// caps separately, starting from Card.Usage. A refund goes to the card of the last purchase from its merchant.
// Offers are ignored.
func ComputeMissed(cards []Card, history []Spend) MissedReport {
	actual, better := cloneCardsByRef(cards), cloneCardsByRef(cards)
	refs := slices.Sorted(maps.Keys(better))
	cardByOrigin := map[[2]string]string{}
	switches := map[CardSwitch]*CardSwitch{}
	var review MissedReport
	for _, spend := range history {
		origin := [2]string{spend.Ref, spend.Merchant}
		choice := cmp.Or(cardByOrigin[origin], spend.Ref)
		if spend.AmountMinor > 0 {
			choice = chooseBestCard(better, refs, spend)
			cardByOrigin[origin] = choice
		}
		earned, best := actual[spend.Ref].recordAndValue(spend.Purchase), better[choice].recordAndValue(spend.Purchase)
		review.Count++
		review.SpentMinor += spend.AmountMinor
		review.EarnedMinor += earned
		review.BestMinor += best
		if choice == spend.Ref && earned == best {
			continue
		}
		key := CardSwitch{Category: spend.Category, UsedRef: spend.Ref, BetterRef: choice}
		if switches[key] == nil {
			switches[key] = new(key)
		}
		switches[key].Count++
		switches[key].SpentMinor += spend.AmountMinor
		switches[key].MissedMinor += best - earned
	}
	// A greedy choice can exhaust a cap too early, in which case the actual choices were better.
	if review.BestMinor <= review.EarnedMinor {
		review.BestMinor = review.EarnedMinor
		return review
	}
	for _, change := range switches {
		review.Switches = append(review.Switches, *change)
	}
	slices.SortFunc(review.Switches, func(a, b CardSwitch) int {
		return cmp.Or(cmp.Compare(b.MissedMinor, a.MissedMinor), cmp.Compare(a.Category, b.Category),
			cmp.Compare(a.UsedRef, b.UsedRef), cmp.Compare(a.BetterRef, b.BetterRef))
	})
	return review
}

func cloneCardsByRef(cards []Card) map[string]Card {
	byRef := make(map[string]Card, len(cards))
	for _, card := range cards {
		card.Usage = card.Usage.clone()
		byRef[card.Ref] = card
	}
	return byRef
}

func (u Usage) clone() Usage {
	clone := make(Usage, len(u))
	maps.Copy(clone, u)
	return clone
}

// recordAndValue adds p to c.Usage and returns its reward minus its fee.
func (c Card) recordAndValue(p Purchase) int64 {
	return c.computeValue(c.allocateToRules(p, c.Usage)) - c.computeForeignFee(p)
}

// chooseBestCard returns the reference of the card that earns most on spend. A tie goes to the card that was used.
func chooseBestCard(cards map[string]Card, refs []string, spend Spend) string {
	value := func(card Card) int64 {
		card.Usage = card.Usage.clone()
		return card.recordAndValue(spend.Purchase)
	}
	choice, bestValue := spend.Ref, value(cards[spend.Ref])
	for _, ref := range refs {
		if card := cards[ref]; ref != spend.Ref && card.Unavailable == "" {
			if earned := value(card); earned > bestValue {
				choice, bestValue = ref, earned
			}
		}
	}
	return choice
}
