// Package money provides amounts, as int64 minor units of a currency, and calendar dates.
package money

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// MaxMinor is the largest absolute amount. It keeps sums over a ledger well within the range of int64.
const MaxMinor = 99_999_999_999_999

// Currency is an upper-case ISO 4217 code.
type Currency string

// withdrawnCurrencyDigits maps codes that ISO 4217 has withdrawn, but that occur in old statements, to
// their number of decimal places. The currency library rejects these codes.
var withdrawnCurrencyDigits = map[Currency]int{
	"ANG": 2, "ATS": 2, "BEF": 0, "BGN": 2, "BYR": 0, "CYP": 2, "DEM": 2, "EEK": 2, "ESP": 0,
	"FIM": 2, "FRF": 2, "GRD": 0, "HRK": 2, "IEP": 2, "ITL": 0, "LTL": 2, "LUF": 0, "LVL": 2,
	"MTL": 2, "NLG": 2, "PTE": 0, "SIT": 2, "SKK": 2, "VEF": 2, "ZWL": 2,
}

// ParseCurrency parses a current or withdrawn ISO 4217 code, ignoring case.
func ParseCurrency(code string) (Currency, error) {
	c := Currency(strings.ToUpper(strings.TrimSpace(code)))
	if _, known := c.lookupDigits(); !known {
		return "", fmt.Errorf("%.20q is not an ISO 4217 currency code such as USD", code)
	}
	return c, nil
}

// Digits returns the number of decimal places of the currency's minor unit.
func (c Currency) Digits() int {
	digits, _ := c.lookupDigits()
	return digits
}

func (c Currency) lookupDigits() (digits int, known bool) {
	if digits, ok := currency.GetDigits(string(c)); ok && c != "" {
		return int(digits), true
	}
	digits, known = withdrawnCurrencyDigits[c]
	return digits, known
}

// Format formats minor units as a plain decimal, such as "-12.50".
func (c Currency) Format(minor int64) string {
	text, negative := strings.CutPrefix(strconv.FormatInt(minor, 10), "-")
	if digits := c.Digits(); digits > 0 {
		if len(text) <= digits {
			text = strings.Repeat("0", digits+1-len(text)) + text
		}
		text = text[:len(text)-digits] + "." + text[len(text)-digits:]
	}
	if negative {
		return "-" + text
	}
	return text
}

// Parse converts a plain decimal, such as "-12.5", to minor units. It never rounds: more decimal places
// than the currency has are an error.
func (c Currency) Parse(decimal string) (int64, error) {
	unsigned, negative := strings.CutPrefix(decimal, "-")
	if !negative {
		unsigned = strings.TrimPrefix(unsigned, "+")
	}
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return 0, fmt.Errorf("%.40q is not a decimal amount such as -12.50", decimal)
	}
	fraction = strings.TrimRight(fraction, "0")
	digits := c.Digits()
	if len(fraction) > digits {
		return 0, fmt.Errorf("%.40q has more than the %d decimal places of %s", decimal, digits, c)
	}
	minor, err := strconv.ParseInt("0"+whole+fraction+strings.Repeat("0", digits-len(fraction)), 10, 64)
	if err != nil || minor > MaxMinor {
		return 0, fmt.Errorf("%.40q is beyond the largest amount, %s", decimal, c.Format(MaxMinor))
	}
	if negative {
		return -minor, nil
	}
	return minor, nil
}

// Units converts minor units to an exact number of major units.
func (c Currency) Units(minor int64) *big.Rat {
	return big.NewRat(minor, int64(math.Pow10(c.Digits())))
}

var decimalPattern = regexp.MustCompile(`^[+-]?(\d{1,18}\.?\d{0,18}|\.\d{1,18})$`)

// ParseDecimal parses text as an exact decimal without a currency, such as an exchange rate.
func ParseDecimal(text string) (*big.Rat, error) {
	if decimalPattern.MatchString(text) {
		if value, ok := new(big.Rat).SetString(text); ok {
			return value, nil
		}
	}
	return nil, fmt.Errorf("%.40q is not a decimal number such as -12.50", text)
}

// Convert converts minor units of from to minor units of to. rate is the price of one major unit of from,
// in to.
func Convert(minor int64, from, to Currency, rate *big.Rat) int64 {
	value := from.Units(minor)
	value.Mul(value, rate)
	return Round(value.Quo(value, to.Units(1)))
}

// Round returns the integer nearest to value, rounding halves away from zero.
func Round(value *big.Rat) int64 {
	rounded, _ := strconv.ParseInt(value.FloatString(0), 10, 64) // saturates when out of range
	return rounded
}

// Percent formats part/whole as a percentage with one decimal place. It returns "" if whole is zero.
func Percent(part, whole int64) string {
	if whole == 0 {
		return ""
	}
	numerator := absUint64(part)
	denominator := absUint64(whole)
	high, low := bits.Mul64(numerator%denominator, 2000)
	halfTenths, _ := bits.Div64(high, low, denominator)
	tenths := numerator/denominator*1000 + (halfTenths+1)/2
	sign := ""
	if tenths > 0 && (part < 0) != (whole < 0) {
		sign = "-"
	}
	return fmt.Sprintf("%s%d.%d", sign, tenths/10, tenths%10)
}

func absUint64(n int64) uint64 { return uint64(max(n, -n)) }
