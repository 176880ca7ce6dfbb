package money_test

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/money"
)

func TestCurrency_UsesISO4217MinorUnits(t *testing.T) {
	for _, c := range []struct {
		currency         money.Currency
		typed, formatted string
		minor            int64
	}{
		{"USD", "-12.5", "-12.50", -1250},
		{"USD", "+.07", "0.07", 7},
		{"USD", "3.000", "3.00", 300},
		{"USD", "-0", "0.00", 0},
		{"JPY", "1500", "1500", 1500},
		{"KWD", "-0.005", "-0.005", -5},
		{"LTL", "2578.93", "2578.93", 257893},
	} {
		minor, err := c.currency.Parse(c.typed)
		require.NoError(t, err, c.typed)
		assert.Equal(t, c.minor, minor)
		assert.Equal(t, c.formatted, c.currency.Format(minor))
	}
	for _, invalid := range []string{"", ".", "-", "1.005", "1,000", "1e3", "--1", "-+1", "1.2.3", "1 000", "NaN", "1000000000000", "99999999999999999999"} {
		_, err := money.Currency("USD").Parse(invalid)
		assert.Error(t, err, invalid)
	}
	for _, invalid := range []string{"", "US", "XYZ"} {
		_, err := money.ParseCurrency(invalid)
		assert.Error(t, err, invalid)
	}
}

func TestCurrency_FormatAndParseRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		currency := []money.Currency{"USD", "JPY", "BHD"}[random.IntN(3)]
		minor := (random.Int64N(2*money.MaxMinor) - money.MaxMinor) >> random.IntN(47)
		parsed, err := currency.Parse(currency.Format(minor))
		require.NoError(t, err)
		require.Equal(t, minor, parsed)
	}
}

func TestConvert_RoundsHalvesAwayFromZero(t *testing.T) {
	assert.EqualValues(t, 1085, money.Convert(1000, "EUR", "USD", big.NewRat(1085, 1000)))
	assert.EqualValues(t, 670, money.Convert(1000, "JPY", "USD", big.NewRat(67, 10000)))
	assert.EqualValues(t, 2, money.Convert(1, "USD", "EUR", big.NewRat(3, 2)))
	assert.EqualValues(t, -3, money.Convert(-5, "USD", "EUR", big.NewRat(1, 2)))
	assert.Equal(t, "66.7", money.Percent(2, 3))
	assert.Empty(t, money.Percent(2, 0))
}

func TestPercent_MatchesExactArithmetic(t *testing.T) {
	assert.Equal(t, []string{"0.1", "-0.1", "0.0"}, []string{money.Percent(1, 2000), money.Percent(-1, 2000), money.Percent(-1, 2001)})
	random := rand.New(rand.NewPCG(3, 3))
	for range 5000 {
		part := (random.Int64N(2*money.MaxMinor) - money.MaxMinor) >> random.IntN(47)
		whole := int64(random.Uint64())>>random.IntN(63) | 1
		exact := big.NewRat(part*100, whole).FloatString(1)
		require.Equal(t, strings.Replace(exact+" ", "-0.0 ", "0.0 ", 1), money.Percent(part, whole)+" ", "%d of %d", part, whole)
	}
}

func TestDate_FollowsGregorianCalendar(t *testing.T) {
	for _, invalid := range []string{"2027-13-45", "2027-02-29", "2027-1-2", "01/02/2027", "1949-12-31", "2100-01-01"} {
		_, err := money.ParseDate(invalid)
		assert.Error(t, err, invalid)
	}
	assert.EqualValues(t, "2024-02-29", money.Date("2024-01-31").AddMonths(1))
	assert.EqualValues(t, "2022-11-30", money.Date("2023-01-30").AddMonths(-2))
	assert.EqualValues(t, "2025-01-01", money.Date("2024-12-31").AddDays(1))
	assert.Equal(t, 366, money.Date("2025-01-01").DaysSince("2024-01-01"))
	assert.EqualValues(t, "2023-02-28", money.Month("2023-02").Last())
}

// The numbers are the card networks' published test numbers.
func TestMaskCardNumbers_MasksOnlyCardNumbers(t *testing.T) {
	for text, expected := range map[string]string{
		"PAYMENT 4111111111111111 THANK YOU":   "PAYMENT ****1111 THANK YOU",
		"CARD5555-5555-5555-4444/POS":          "CARD****4444/POS",
		"amex 3782 822463 10005":               "amex ****0005",
		"2026 4242 4242 4242 4242 ok":          "2026 ****4242 ok",
		"4111111111111111 6011111111111117":    "****1111 ****1117",
		"6205 5000 0000 0000 004 shop":         "****0004 shop",
		"4111 1111 1111 1111 123":              "****1111 123",
		"REF 4111111111111112":                 "REF 4111111111111112",
		"TRACE 0000000000000000 on 2026-01-02": "TRACE 0000000000000000 on 2026-01-02",
	} {
		assert.Equal(t, expected, money.MaskCardNumbers(text))
	}
}
