package wallet

import (
	"errors"
	"math/big"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Choice is one run of the rewards engine: its input, versions and output.
type Choice struct {
	Input          rewards.Input   `json:"input"`
	Provenance     string          `json:"provenance"` // of the purchase's category
	CatalogVersion string          `json:"catalog_version"`
	EngineVersion  string          `json:"engine_version"`
	Ranking        rewards.Ranking `json:"ranking"`
}

// rankCards ranks the cards visible to v for p. It reads only the history that can affect p.
func rankCards(v *ledger.View, p rewards.Purchase, provenance string) (Choice, error) {
	cards, err := listVisibleCards(v)
	if err != nil {
		return Choice{}, err
	}
	in := rewards.Input{Purchase: p}
	for _, c := range cards {
		card := c.toEngineCard(v)
		if card.Unavailable == "" {
			atMerchant := func(offer rewards.Offer) bool { return rewards.ContainsName(p.Merchant, offer.Merchant) }
			if err := errors.Join(c.loadCapUsage(v, &card, card.FindMatchingCaps(p), p.Date, p.Date), c.redeemOffers(v, &card, atMerchant)); err != nil {
				return Choice{}, err
			}
		}
		in.Cards = append(in.Cards, card)
	}
	if in.Rates, err = loadExchangeRates(v, in); err != nil {
		return Choice{}, err
	}
	choice := Choice{
		Input: in, Provenance: provenance, Ranking: rewards.Rank(in),
		CatalogVersion: rewards.BuiltInCatalog().Version, EngineVersion: rewards.EngineVersion,
	}
	if len(choice.Ranking.Ranked) == 0 {
		return Choice{}, api.Errorf(api.CodeNoEligibleCard, "No card is available. The user can add, resume or unfreeze one in the dashboard, under Wallet.")
	}
	return choice, nil
}

func loadExchangeRates(v *ledger.View, in rewards.Input) (map[money.Currency]*big.Rat, error) {
	p := in.Purchase
	rates := map[money.Currency]*big.Rat{}
	var converter *exchangerate.Converter
	for _, card := range in.Cards {
		billed := card.Terms.Currency
		if billed == p.Currency {
			continue
		}
		if converter == nil {
			var err error
			if converter, err = v.Rates.Converter(); err != nil {
				return nil, err
			}
		}
		if minor, known := converter.Convert(p.AmountMinor, p.Currency, billed, p.Date.Month()); known {
			rates[billed] = new(big.Rat).Quo(billed.Units(max(minor, 1)), p.Currency.Units(p.AmountMinor))
		}
	}
	return rates, nil
}

func (c Choice) toAPI() api.CardChoice {
	best := c.Ranking.Ranked[0]
	out := api.CardChoice{
		SelectedCardRef: best.Ref, AmountMinor: c.Input.Purchase.AmountMinor, Currency: c.Input.Purchase.Currency,
		EstimatedRewardMinor: best.RewardMinor, EstimatedFeeMinor: best.FeeMinor, EstimatedNetValueMinor: best.NetMinor(),
		ReasonCodes: c.Ranking.Reasons, CategoryProvenance: c.Provenance, CatalogVersion: c.CatalogVersion, EngineVersion: c.EngineVersion,
	}
	if len(c.Ranking.Ranked) > 1 {
		next := c.Ranking.Ranked[1]
		out.Alternative = &api.Alternative{CardRef: next.Ref, EstimatedNetValueMinor: next.NetMinor()}
	}
	return out
}

func (c Choice) toAPIReasoning() api.Reasoning {
	out := api.Reasoning{
		Explanation: rewards.Explain(c.Ranking, c.Input.Purchase.Currency),
		Category:    string(c.Input.Purchase.Category), UncertaintyFlags: c.Ranking.Uncertainty,
	}
	for _, e := range c.Ranking.Ranked {
		out.RankedCards = append(out.RankedCards, api.RankedCard{
			CardRef: e.Ref, Nickname: e.Nickname,
			EstimatedRewardMinor: e.RewardMinor, EstimatedFeeMinor: e.FeeMinor, EstimatedNetValueMinor: e.NetMinor(),
		})
	}
	for _, rejected := range c.Ranking.Rejected {
		out.RejectedCards = append(out.RejectedCards, api.RejectedCard{CardRef: rejected.Ref, Reason: rejected.Reason})
	}
	return out
}
