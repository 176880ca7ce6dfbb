package rewards

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// Explain describes ranking in a few sentences for the user, with amounts in currency.
func Explain(ranking Ranking, currency money.Currency) string {
	if len(ranking.Ranked) == 0 {
		return "No card is available."
	}
	best, alternatives := ranking.Ranked[0], ranking.Ranked[1:]
	var text strings.Builder
	fmt.Fprintf(&text, "%s earns %s", best.Nickname, describeParts(best, currency))
	if best.OfferMinor > 0 {
		fmt.Fprintf(&text, ", and your activated offer adds %s", currency.Display(best.OfferMinor))
	}
	if best.FeeMinor > 0 {
		fmt.Fprintf(&text, ", less a foreign fee of %s", currency.Display(best.FeeMinor))
	}
	fmt.Fprintf(&text, ": %s in all.", currency.Display(best.NetMinor()))
	if len(alternatives) > 0 {
		fmt.Fprintf(&text, " %s would earn %s.", alternatives[0].Nickname, currency.Display(alternatives[0].NetMinor()))
	}
	if alternative, found := findCappedAlternative(best, alternatives); found {
		fmt.Fprintf(&text, " %s would have come first, but a spending cap costs it %s.", alternative.Nickname, currency.Display(alternative.CappedMinor))
	}
	return text.String()
}

func describeParts(e Estimate, currency money.Currency) string {
	switch {
	case len(e.Parts) == 0:
		return "nothing on a cash-like payment"
	case len(e.Parts) == 1 && e.hasBonus():
		return e.Parts[0].Rate.Label(e.Points) + " on " + e.Parts[0].Label
	case len(e.Parts) == 1:
		return "its base rate of " + e.Parts[0].Rate.Label(e.Points)
	}
	shares := make([]string, len(e.Parts))
	for i, part := range e.Parts {
		shares[i] = part.Rate.Label(e.Points) + " on " + currency.Display(part.AmountMinor)
	}
	return strings.Join(shares, " and ")
}

// String formats r as a decimal number, such as "1.5".
func (r Rate) String() string { return strconv.FormatFloat(float64(r)/100, 'f', -1, 64) }

// Label formats r with its unit: "4x" if points is true, and otherwise "1.5%".
func (r Rate) Label(points bool) string {
	if points {
		return r.String() + "x"
	}
	return r.String() + "%"
}
