// Package field parses the values in a statement (amounts, dates, currencies and labels), and infers a file's
// decimal mark and date order from them.
package field

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/shared/money"
)

// Number is a parsed amount whose value may still depend on the file's decimal mark.
type Number struct {
	Digits    string // including separators
	Negative  bool
	HasPlus   bool           // written with a plus sign
	Direction int8           // +1 for a CR suffix, -1 for DR
	hasSymbol bool           // written with a currency sign or code
	Sign      string         // the currency sign or abbreviation, as written
	Currency  money.Currency // from a code, or from a sign that only one currency has
}

// currencyNames are abbreviations and names of currencies other than ISO codes.
var currencyNames = keyword.NewList(`=kr, =dkr, =nkr, =skr, =zł, =zl, =kč, =ft, =lei, =лв, =руб, =р, =грн, =тг, =rm, =rp, =rs, =r, =tl, =fr, =sfr,
	=din, =kn, =km, =lt, =ls, =ksh, =s, =q, =bs, =euro, =euros, =dollars, =円, =元, =원, =บาท, =đ, =e`)

// ParseNumber parses an amount in the formats that banks and spreadsheets use: -1,234.50, (12.00), 12,00-, CHF 1'200.00,
// 45.00 CR, 1.5E+01.
func ParseNumber(text string) (n Number, ok bool) {
	if len(text) > 64 {
		return n, false
	}
	text = norm.NFKC.String(text)
	first, last := 0, len(text)-1
	for first <= last && !IsDigit(text[first]) {
		first++
	}
	if first > last {
		return n, false
	}
	for !IsDigit(text[last]) {
		last--
	}
	if first > 0 && (text[first-1] == '.' || text[first-1] == ',') && (first == 1 || !unicode.IsLetter(rune(text[first-2]))) {
		first--
	}
	n.Digits = text[first : last+1]
	if rest, doubled := strings.CutPrefix(text, "--"); doubled { // some exports negate a value by prefixing a minus sign
		return ParseNumber("+" + rest)
	}
	if !n.parseAffix(text[:first]) || !n.parseAffix(strings.TrimPrefix(strings.TrimPrefix(text[last+1:], ",-"), ".-")) {
		return n, false
	}
	if exponent := strings.IndexAny(n.Digits, "eE"); exponent > 0 && strings.ContainsAny(n.Digits, "+-") {
		value, err := strconv.ParseFloat(strings.Replace(n.Digits, ",", ".", 1), 64)
		if err != nil || math.Abs(value) > 1e14 {
			return n, false
		}
		plain := strconv.FormatFloat(value, 'f', statement.AmountDigits, 64)
		if strings.Contains(n.Digits, ",") {
			plain = strings.Replace(plain, ".", ",", 1)
		}
		n.Digits = plain
	}
	if _, ok = n.ToAmount(statement.Point); !ok {
		_, ok = n.ToAmount(statement.Comma)
	}
	return n, ok
}

// parseAffix extracts signs and the currency from affix, the text before or after the digits, and reports whether it is
// valid.
func (n *Number) parseAffix(affix string) bool {
	for affix != "" {
		r, size := utf8.DecodeRuneInString(affix)
		switch {
		case r == '-' || r == '−' || r == '–' || r == '(' || r == '△' || r == '▲':
			n.Negative = true
		case r == '+':
			n.HasPlus = true
		case unicode.Is(unicode.Sc, r) || r == utf8.RuneError:
			n.setSign(affix[:size])
		case unicode.IsLetter(r):
			size = len(affix) - len(strings.TrimLeftFunc(affix, IsWordRune))
			if next, width := utf8.DecodeRuneInString(affix[size:]); size <= 3 && (next == '$' || next == '£') { // US$, R$, E£
				n.Currency = ParseCurrencyCode(affix[:size])
				size += width
				n.setSign(affix[:size])
			} else if !n.parseAffixWord(affix[:size]) {
				return false
			}
		case !strings.ContainsRune(" ).'\u200e\u200f", r):
			return false
		}
		affix = affix[size:]
	}
	return true
}

func (n *Number) setSign(sign string) {
	n.hasSymbol = true
	n.Sign = sign
	n.Currency = cmp.Or(n.Currency, parseCurrencySign(sign))
}

func (n *Number) parseAffixWord(word string) bool {
	switch strings.ToUpper(word) {
	case "CR", "C", "H":
		n.Direction = 1
	case "DR", "DB", "D", "OD":
		n.Direction = -1
	default:
		code := ParseCurrencyCode(word)
		n.Currency = cmp.Or(code, n.Currency)
		n.setSign(word)
		return code != "" || currencyNames.Match(keyword.Fold(word))
	}
	return true
}

// currencyAliases maps the codes that some countries' banks use to ISO codes.
var currencyAliases = map[string]money.Currency{"RUR": "RUB", "RMB": "CNY", "人民币": "CNY", "NIS": "ILS"}

// ParseCurrencyCode returns the currency with the code text, or "". It accepts only upper case, because "all" and "try"
// are also words.
func ParseCurrencyCode(text string) money.Currency {
	if len(text) != 3 || text != strings.ToUpper(text) {
		return currencyAliases[text]
	}
	currency, _ := money.ParseCurrency(text) // empty if it is not a code
	return cmp.Or(currency, currencyAliases[text])
}

// ToAmount returns the value of n with the given decimal mark. It returns false unless the other separators form groups
// of three digits or, as in India, groups of two and a last one of three.
func (n Number) ToAmount(mark statement.DecimalMark) (statement.Amount, bool) {
	decimal, grouping := ".", ",' ’"
	if mark == statement.Comma {
		decimal, grouping = ",", ".' ’"
	}
	whole, fraction, _ := strings.Cut(n.Digits, decimal)
	if fraction != "" && !IsAllDigits(fraction) {
		return 0, false
	}
	digits, rest := CutDigits(whole)
	if rest != "" && (digits == "" || len(digits) > 3 || digits[0] == '0') {
		return 0, false
	}
	for rest != "" {
		separator, size := utf8.DecodeRuneInString(rest)
		var group string
		group, rest = CutDigits(rest[size:])
		indian := len(group) == 2 && rest != "" && separator == ','
		if !strings.ContainsRune(grouping, separator) || (len(group) != 3 && !indian) {
			return 0, false
		}
		digits += group
	}
	amount, ok := statement.AmountFromDigits(digits, fraction)
	if n.Negative || n.Direction < 0 {
		amount = -amount
	}
	return amount, ok
}

// ToFloat returns the value of n with the given decimal mark, for a quantity or a price that is more precise than an
// Amount.
func (n Number) ToFloat(mark statement.DecimalMark) float64 {
	decimal := '.'
	if mark == statement.Comma {
		decimal = ','
	}
	value, _ := strconv.ParseFloat(strings.Map(func(r rune) rune {
		if r == decimal {
			return '.'
		} else if r < '0' || r > '9' {
			return -1
		}
		return r
	}, n.Digits), 64) // zero if n is not valid with mark
	if n.Negative {
		return -value
	}
	return value
}

// IsMoney reports whether n has a sign, a currency or a separator, unlike a check number or an id.
func (n Number) IsMoney() bool {
	return n.Negative || n.HasPlus || n.hasSymbol || n.Direction != 0 || strings.ContainsAny(n.Digits, ".,")
}

// IsNumber reports whether ParseNumber accepts text.
func IsNumber(text string) bool {
	_, ok := ParseNumber(text)
	return ok
}

// IsMoney reports whether text is a number with a sign, a currency or a separator.
func IsMoney(text string) bool {
	n, ok := ParseNumber(text)
	return ok && n.IsMoney()
}

// ParseWithMarks parses text as an amount with the decimal mark first or, if that fails, second.
func ParseWithMarks(text string, first, second statement.DecimalMark) (statement.Amount, bool) {
	n, ok := ParseNumber(text)
	if !ok {
		return 0, false
	}
	if amount, ok := n.ToAmount(first); ok {
		return amount, true
	}
	return n.ToAmount(second)
}

// ParseDecimal parses an OFX or CAMT amount. These formats have no thousands separators, although some banks add them,
// so a single separator is the decimal mark.
func ParseDecimal(text string) (statement.Amount, bool) {
	if strings.Contains(text, ".") {
		return ParseWithMarks(text, statement.Point, statement.Comma)
	}
	return ParseWithMarks(text, statement.Comma, statement.Point)
}

// ParseAmount parses text, found on line, and returns the number and its value with the given decimal mark.
func ParseAmount(text string, mark statement.DecimalMark, line int) (Number, statement.Amount, error) {
	n, ok := ParseNumber(text)
	if !ok {
		return n, 0, statement.NewParseError(line, "%.40q is not an amount", text)
	}
	amount, ok := n.ToAmount(mark)
	if !ok {
		return n, 0, statement.NewParseError(line, "%.40q is not an amount with a decimal %s, as the rest of the file is read", text, mark)
	}
	return n, amount, nil
}
