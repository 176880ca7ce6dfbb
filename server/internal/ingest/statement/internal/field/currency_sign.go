package field

import (
	"cmp"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/shared/money"
)

// currenciesBySign lists the currencies that are written with each sign or abbreviation, in lower case.
var currenciesBySign = map[string][]money.Currency{
	"€": {"EUR"}, "euro": {"EUR"}, "euros": {"EUR"}, "£": {"GBP"}, "e£": {"EGP"}, "円": {"JPY"}, "₩": {"KRW"}, "원": {"KRW"},
	"₹": {"INR"}, "₽": {"RUB"}, "руб": {"RUB"}, "₴": {"UAH"}, "грн": {"UAH"}, "₺": {"TRY"}, "₪": {"ILS"}, "₫": {"VND"},
	"฿": {"THB"}, "บาท": {"THB"}, "₱": {"PHP"}, "₦": {"NGN"}, "₸": {"KZT"}, "zł": {"PLN"}, "kč": {"CZK"},
	"us$": {"USD"}, "r$": {"BRL"}, "a$": {"AUD"}, "au$": {"AUD"}, "ca$": {"CAD"}, "nz$": {"NZD"}, "hk$": {"HKD"}, "s$": {"SGD"},
	"nt$": {"TWD"}, "mx$": {"MXN"},
	"$":  {"USD", "CAD", "AUD", "NZD", "MXN", "SGD", "HKD", "TWD", "ARS", "CLP", "COP", "BRL", "UYU", "DOP"},
	"¥":  {"JPY", "CNY"},
	"元":  {"CNY", "TWD", "HKD"},
	"kr": {"SEK", "NOK", "DKK", "ISK"},
}

// ListCurrenciesWithSign returns the currencies that are written with sign. The caller must not modify the result.
func ListCurrenciesWithSign(sign string) []money.Currency {
	return currenciesBySign[strings.ToLower(sign)]
}

// parseCurrencySign returns the only currency that is written with sign, or "".
func parseCurrencySign(sign string) money.Currency {
	if currencies := ListCurrenciesWithSign(sign); len(currencies) == 1 {
		return currencies[0]
	}
	return ""
}

// ParseCurrencyCell parses a cell of a currency column, ignoring case and punctuation.
func ParseCurrencyCell(cell string) money.Currency {
	if currency := ParseCurrencyCode(cell); currency != "" || cell == "" {
		return currency
	}
	return cmp.Or(parseCurrencySign(cell), ParseCurrencyCode(strings.ToUpper(keyword.Fold(cell))))
}

// ParseTitleCurrency returns the currency in a column name such as "Amount (EUR)" or "Betrag (€)", or "".
func ParseTitleCurrency(title string) money.Currency {
	for word := range strings.FieldsFuncSeq(title, func(r rune) bool { return !IsWordRune(r) }) {
		if currency := ParseCurrencyCode(word); currency != "" {
			return currency
		}
	}
	return parseCurrencySign(FindCurrencySymbolInTitle(title))
}

// FindCurrencySymbolInTitle returns the currency sign that is a word of title, or "".
func FindCurrencySymbolInTitle(title string) string {
	for word := range strings.FieldsFuncSeq(title, func(r rune) bool { return strings.ContainsRune(" ()[]（）/,._", r) }) {
		if ListCurrenciesWithSign(word) != nil {
			return word
		}
	}
	return ""
}
