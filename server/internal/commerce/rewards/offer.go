package rewards

import "cmp"

// Offer is a statement credit at one merchant, in addition to the card's rates.
type Offer struct {
	ID       string `json:"id"`
	Merchant string `json:"merchant"`
	// CreditMinor is the credit or, if Rate is set, its maximum (zero for none).
	CreditMinor   int64 `json:"credit_minor,omitempty"`
	Rate          Rate  `json:"rate,omitempty"`
	MinSpendMinor int64 `json:"min_spend_minor,omitempty"`
	Window
	Activated bool `json:"activated,omitempty"`
	// Once marks a single-use offer.
	Once bool `json:"once,omitempty"`
	Used bool `json:"used,omitempty"`
}

// computeCredit returns the amount that o would pay on p, whether or not o is activated.
func (o Offer) computeCredit(p Purchase) int64 {
	if o.Used || !o.Contains(p.Date) || p.AmountMinor < o.MinSpendMinor || !ContainsName(p.Merchant, o.Merchant) {
		return 0
	}
	credit := p.AmountMinor
	if o.Rate > 0 {
		credit = o.Rate.applyTo(p.AmountMinor)
	}
	return min(credit, cmp.Or(o.CreditMinor, credit))
}

// RedeemOffers sets Used on each activated single-use offer that p qualifies for.
func (c *Card) RedeemOffers(p Purchase) {
	for i, offer := range c.Offers {
		c.Offers[i].Used = offer.Used || offer.Once && offer.Activated && offer.computeCredit(p) > 0
	}
}
