package money

import "github.com/bojanz/currency"

// Display formats minor units for a user-facing sentence, such as "$1,204.50".
func (c Currency) Display(minor int64) string {
	amount, err := currency.NewAmount(c.Format(minor), string(c))
	if err != nil { // a withdrawn currency, which has no symbol
		return c.Format(minor) + " " + string(c)
	}
	return currency.NewFormatter(currency.NewLocale("en-US")).Format(amount)
}
