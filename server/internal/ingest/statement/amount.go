package statement

import (
	"fmt"
	"math"
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// Amount is a sum in ten-thousandths of a currency unit. Most files do not state their currency, so it is converted to
// minor units only when the account is known.
type Amount int64

// AmountDigits is the number of decimal digits of an Amount.
const (
	AmountDigits          = 4
	unit           Amount = 10_000
	maxWholeDigits        = 14
)

// NewAmount returns the Amount of minor units of currency.
func NewAmount(minor int64, currency money.Currency) Amount {
	return Amount(minor) * getMinorUnit(currency)
}

// Minor converts a to minor units of currency. It returns an error instead of rounding.
func (a Amount) Minor(currency money.Currency) (int64, error) {
	step := getMinorUnit(currency)
	if a%step != 0 {
		return 0, fmt.Errorf("%s has more than the %d decimal places of %s", a, currency.Digits(), currency)
	}
	if a.Abs()/step > money.MaxMinor {
		return 0, fmt.Errorf("%s is beyond the largest amount, %s", a, currency.Format(money.MaxMinor))
	}
	return int64(a / step), nil
}

// String formats a as a plain decimal with at least two decimal places.
func (a Amount) String() string {
	text := fmt.Sprintf("%d.%04d", a.Abs()/unit, a.Abs()%unit)
	text = strings.TrimSuffix(strings.TrimSuffix(text, "0"), "0")
	if a < 0 {
		return "-" + text
	}
	return text
}

// Abs returns the absolute value of a.
func (a Amount) Abs() Amount { return max(a, -a) }

// Round rounds a to the nearest minor unit of currency, for totals that a broker computed from a quantity and a price.
func (a Amount) Round(currency money.Currency) Amount {
	step := getMinorUnit(currency)
	whole := (a.Abs() + step/2) / step * step
	if a < 0 {
		return -whole
	}
	return whole
}

func getMinorUnit(currency money.Currency) Amount {
	if currency == "" {
		return unit / 100
	}
	return Amount(math.Pow10(AmountDigits - currency.Digits()))
}

// AmountFromDigits converts the digits before and after a decimal mark, and reports whether the value is in range. It
// rounds to four decimal places, which removes a spreadsheet's floating-point error: 15.489999999999998 becomes 15.49.
func AmountFromDigits(whole, fraction string) (Amount, bool) {
	whole = strings.TrimLeft(whole, "0")
	if len(whole) > maxWholeDigits {
		return 0, false
	}
	var value int64
	for i := range len(whole) { // the caller passes only digits
		value = 10*value + int64(whole[i]-'0')
	}
	for place := range AmountDigits {
		value *= 10
		if place < len(fraction) {
			value += int64(fraction[place] - '0')
		}
	}
	if len(fraction) > AmountDigits && fraction[AmountDigits] >= '5' {
		value++
	}
	return Amount(value), true
}
