package page

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/finfence/finfence/shared/money"
)

func TestParseAmount_AcceptsCommonFormats(t *testing.T) {
	for currency, cases := range map[money.Currency]map[string]int64{
		"USD": {
			"12": 1200, "12.5": 1250, ".5": 50, "12.": 1200, "$1,250": 125000, "-$1,250.75": -125075, "$-3": -300, "−$3.00": -300,
			"(12.50)": -1250, "($12.50)": -1250, "12.50-": -1250, "+4": 400, "12 usd": 1200, "1,23,456.70": 12345670, "１２": 1200,
		},
		"EUR": {"12,5": 1250, "1.234,56 €": 123456, "1 234,56": 123456, "1\u202f234": 123400, "1.234.567": 123456700, "0,5": 50},
		"CHF": {"1'234.50": 123450, "CHF 20": 2000},
		"CAD": {"$5": 500, "CA$5": 500},
		"JPY": {"¥1,200": 1200},
		"KWD": {"1.234": 1234, "1,234.500": 1234500},
	} {
		for input, expected := range cases {
			actual, message := parseAmount(input, currency)
			assert.Empty(t, message, input)
			assert.Equal(t, expected, actual, input)
		}
	}
}

func TestParseAmount_RejectsAmbiguousInput(t *testing.T) {
	for _, input := range []string{"", "-", "abc", "€5", "5 EUR", "1.200", "12.345", "1,2,3", "1e3", "12 50", "--5", "0.001", "1k", "999999999999999999"} {
		_, message := parseAmount(input, "USD")
		assert.NotEmpty(t, message, input)
	}
	_, message := parseAmount("1,234", "KWD")
	assert.Contains(t, message, "two amounts")
}

func TestParseNumber_RejectsAmbiguousComma(t *testing.T) {
	for input, expected := range map[string]string{
		"1.085": "1.085", "1,08": "1.08", "0,125": "0.125", "1,0850": "1.0850", "4.25 %": "4.25", "1,085.5": "1085.5", "1,250,000": "1250000",
		"1,085": "", "4,125%": "", "-12,500": "", "１，０８５": "", "many": "",
	} {
		actual, message := parseNumber(input)
		assert.Equal(t, expected, actual, input)
		assert.Equal(t, expected == "", message != "", input)
	}
}

func TestParseAmount_RoundTripsFormattedAmount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		currency := rapid.SampledFrom([]money.Currency{"USD", "EUR", "JPY", "KWD", "CHF", "BRL", "INR", "XOF", "DEM"}).Draw(t, "currency")
		minor := rapid.Int64Range(-money.MaxMinor, money.MaxMinor).Draw(t, "minor")
		for _, shown := range []string{Money(minor, currency), currency.Format(minor)} {
			actual, message := parseAmount(shown, currency)
			require.Empty(t, message, shown)
			require.Equal(t, minor, actual, shown)
		}
	})
}

func TestParseDate_AcceptsCommonFormats(t *testing.T) {
	const today = "2027-01-02"
	for input, expected := range map[string]money.Date{
		"2026-03-04": "2026-03-04", "2026/3/4": "2026-03-04", "20260304": "2026-03-04", "4 March 2026": "2026-03-04",
		"Mar 4, 2026": "2026-03-04", "4th sept 2026": "2026-09-04", "march 4": "2027-03-04", "3/24/2026": "2026-03-24",
		"24.3.26": "2026-03-24", "4/4/2026": "2026-04-04", "Today": today, "yesterday": "2027-01-01", "1st August 2026": "2026-08-01",
	} {
		actual, message := parseDate(input, today)
		assert.Empty(t, message, input)
		assert.Equal(t, expected, actual, input)
	}
	for input, cause := range map[string]string{
		"3/4/2026": "Mar 4, 2026 or Apr 3, 2026", "2026-02-30": "Enter a date", "": "Enter a date", "1900-01-01": "outside",
	} {
		_, message := parseDate(input, today)
		assert.Contains(t, message, cause, input)
	}
}

func TestFormat_MoneyAndCount(t *testing.T) {
	assert.Equal(t, "−$1,234,567.89", Money(-123456789, "USD"))
	assert.Equal(t, "CHF\u00a00.05", Money(5, "CHF"))
	assert.Equal(t, "1,200 categories", Count(1200, "category"))
	assert.Equal(t, "2 days", Count(2, "day"))
	assert.Equal(t, "1 row", Count(1, "row"))
}

func TestSanitizeLocalURL_RejectsExternalURLs(t *testing.T) {
	for _, rawURL := range []string{
		"", "https://example.com", "//example.com", `/\example.com`, "/\t/example.com", `/./\example.com`, "javascript:1",
		`/#/../\example.com`, "/#/../\t/example.com",
	} {
		assert.Empty(t, SanitizeLocalURL(rawURL), rawURL)
	}
	assert.Equal(t, "/a?next=https://example.com", SanitizeLocalURL("/a?next=https://example.com"))
}

func TestOpenDetails_OpensOnlyEnclosingElements(t *testing.T) {
	assert.Equal(t, "<details></details><details open><details><details></details></details><details open>",
		openDetails("<details></details><details><details><details></details></details><details>"))
}
