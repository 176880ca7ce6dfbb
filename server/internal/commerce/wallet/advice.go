package wallet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

const maxSwitches = 50

// FindBestCard ranks the visible cards for the hypothetical purchase described by in.
func FindBestCard(v *ledger.View, in api.BestCardInput) (out api.BestCard, err error) {
	p := rewards.Purchase{Date: v.Today(), AmountMinor: in.AmountMinor, Merchant: in.Merchant, Channel: rewards.Channel(in.Channel)}
	if p.Currency, err = api.ParseCurrency("currency", in.Currency, v.Currency()); err != nil {
		return out, err
	}
	if in.Country != "" {
		if p.Country, err = merchant.ParseCountry("country", in.Country); err != nil {
			return out, err
		}
	}
	provenance, err := inferMerchantDetails(v, &p)
	if err != nil {
		return out, err
	}
	if in.Category != "" {
		p.Category = parseCategory(in.Category, in.Merchant)
		provenance = "caller_declared"
		if p.Category == "" {
			return out, api.Invalid("category", "category must be a four-digit merchant category code, or one of %v.", rewards.ListCategories())
		}
	}
	choice, err := rankCards(v, p, provenance)
	if err != nil {
		return out, err
	}
	return api.BestCard{CardChoice: choice.toAPI(), Reasoning: choice.toAPIReasoning()}, nil
}

// inferMerchantDetails sets the category, channel and country of p from its merchant name or id, and returns the
// provenance of the category.
func inferMerchantDetails(v *ledger.View, p *rewards.Purchase) (provenance string, err error) {
	known, err := merchant.ListAll(v.DB.Tx(), v.UserID)
	for _, m := range known {
		if m.ID == p.Merchant || strings.EqualFold(m.Name, strings.TrimSpace(p.Merchant)) {
			p.Merchant = m.Name
			p.Category = rewards.CategoryFromMCC(m.MCC)
			p.Channel = cmp.Or(p.Channel, rewards.Online)
			p.Country = cmp.Or(p.Country, m.Country)
			return string(m.Provenance), err
		}
	}
	p.Category = inferCategory(p.Merchant)
	p.Channel = cmp.Or(p.Channel, inferChannel(p.Merchant, ""))
	if p.Category == "" {
		return "unknown", err
	}
	return "inferred_from_name", err
}

var mccPattern = regexp.MustCompile(`^\d{4}$`)

// parseCategory parses text as an engine category, a merchant category code or a bank's category name. It returns
// "" if text is none of these.
func parseCategory(text, merchantName string) rewards.Category {
	if own := rewards.Category(strings.Join(strings.Fields(strings.ToLower(text)), "_")); own.MCC() != "" {
		return own
	}
	if mccPattern.MatchString(text) {
		return rewards.CategoryFromMCC(text)
	}
	key, _ := categorize.CategoryNamed(text)
	return toIssuerCategory(key, merchantName)
}

// GetMissedRewards replays the spending on linked cards and returns the rewards missed. It compares only cards in
// the user's currency.
func GetMissedRewards(v *ledger.View, in api.MissedRewardsInput) (api.MissedRewards, error) {
	out := api.MissedRewards{
		StartDate: in.StartDate, EndDate: in.EndDate, Currency: v.Currency(),
		CatalogVersion: rewards.BuiltInCatalog().Version, EngineVersion: rewards.EngineVersion,
	}
	cards, err := listVisibleCards(v)
	if err != nil {
		return out, err
	}
	var compared []rewards.Card
	var history []rewards.Spend
	nicknames := map[string]string{}
	for _, c := range cards {
		card := c.toEngineCard(v)
		if card.Terms.Currency != out.Currency {
			out.NotReplayed = append(out.NotReplayed, api.RejectedCard{CardRef: c.Ref, Reason: "OTHER_CURRENCY"})
			continue
		}
		if c.findAccount(v) == nil {
			out.NotReplayed = append(out.NotReplayed, api.RejectedCard{CardRef: c.Ref, Reason: "NO_LINKED_ACCOUNT"})
		}
		// Spending before the date range has already used part of the caps.
		if err := c.loadCapUsage(v, &card, card.Terms.Caps, in.StartDate, in.StartDate.AddDays(-1)); err != nil {
			return out, err
		}
		purchases, err := c.listPurchases(v, in.StartDate, in.EndDate)
		if err != nil {
			return out, err
		}
		for _, p := range purchases {
			history = append(history, rewards.Spend{Ref: c.Ref, Purchase: p})
		}
		compared = append(compared, card)
		nicknames[c.Ref] = c.Nickname
	}
	slices.SortStableFunc(history, func(a, b rewards.Spend) int { return cmp.Compare(a.Date, b.Date) })

	review := rewards.ComputeMissed(compared, history)
	out.TransactionCount = review.Count
	out.SpentMinor = review.SpentMinor
	out.EarnedMinor = review.EarnedMinor
	out.BestMinor = review.BestMinor
	out.MissedMinor = review.BestMinor - review.EarnedMinor
	for _, change := range review.Switches {
		if change.MissedMinor > 0 && change.UsedRef != change.BetterRef && len(out.Switches) < maxSwitches {
			out.Switches = append(out.Switches, api.CardSwitch{
				Category: cmp.Or(string(change.Category), "unknown"), TransactionCount: change.Count,
				UsedCardRef: change.UsedRef, UsedNickname: nicknames[change.UsedRef],
				BetterCardRef: change.BetterRef, BetterNickname: nicknames[change.BetterRef],
				SpentMinor: change.SpentMinor, MissedMinor: change.MissedMinor,
			})
		}
	}
	return out, nil
}
