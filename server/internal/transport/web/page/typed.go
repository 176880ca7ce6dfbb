package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/finfence/finfence/shared/money"
)

// This file parses amounts and dates typed by users. Each parser returns a value or a message that explains the expected format.

// numberFormats are the supported combinations of group and decimal separators. The
// first match is used, so "1,234" is 1234 and "1.234" is a fraction.
var numberFormats = []struct {
	pattern        *regexp.Regexp
	group, decimal string
}{
	{regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`), ",", "."},
	{regexp.MustCompile(`^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$`), ",", "."},
	{regexp.MustCompile(`^(\d*,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)$`), ".", ","},
}

// spacedGroup matches a space or apostrophe used as a thousands separator.
var spacedGroup = regexp.MustCompile(`[ '’](\d{3})\b`)

// parseDecimal converts text such as "1,234.50", "1 234,5" or "(12)" to a plain decimal string.
func parseDecimal(text string) (decimal string, ok bool) {
	text = strings.NewReplacer("−", "-", "–", "-").Replace(strings.TrimSpace(norm.NFKC.String(text)))
	sign := ""
	for _, negative := range [][2]string{{"-", ""}, {"", "-"}, {"(", ")"}} {
		if strings.HasPrefix(text, negative[0]) && strings.HasSuffix(text, negative[1]) {
			sign, text = "-", text[len(negative[0]):len(text)-len(negative[1])]
			break
		}
	}
	text = spacedGroup.ReplaceAllString(strings.TrimSpace(strings.TrimPrefix(text, "+")), "$1")
	for _, style := range numberFormats {
		if style.pattern.MatchString(text) {
			plain := strings.NewReplacer(style.group, "", style.decimal, ".").Replace(text)
			if plain[0] == '.' {
				plain = "0" + plain
			}
			return sign + strings.TrimSuffix(plain, "."), true
		}
	}
	return "", false
}

// ambiguousNumber matches a number whose only separator could be a thousands or a decimal separator.
var ambiguousNumber = regexp.MustCompile(`^\D*[1-9]\d{0,2}([.,])\d{3}\D*$`)

const separatorHint = "Leave out the thousands separator, and use a point for decimals."

// findAmbiguousSeparator returns the separator in text if text matches ambiguousNumber, and "" otherwise.
func findAmbiguousSeparator(text string) string {
	if match := ambiguousNumber.FindStringSubmatch(norm.NFKC.String(text)); match != nil {
		return match[1]
	}
	return ""
}

// parseNumber parses a rate or quantity. It rejects text such as "1,085", because any number of decimals is valid.
func parseNumber(text string) (decimal, message string) {
	decimal, ok := parseDecimal(strings.TrimSuffix(text, "%"))
	switch {
	case !ok:
		return "", "Enter a number, such as 4.25."
	case findAmbiguousSeparator(text) == ",":
		return "", fmt.Sprintf("“%s” could mean two numbers. %s", text, separatorHint)
	}
	return decimal, ""
}

// parseAmount parses text as minor units of currency. text may include the code or symbol of that currency only.
func parseAmount(text string, currency money.Currency) (minor int64, message string) {
	symbol := strings.ToUpper(norm.NFKC.String(getCurrencySymbol(currency)))
	bare := strings.NewReplacer(string(currency), "", symbol, "", strings.TrimLeftFunc(symbol, unicode.IsLetter), "").
		Replace(strings.ToUpper(norm.NFKC.String(text)))
	decimal, ok := parseDecimal(bare)
	if !ok {
		return 0, fmt.Sprintf("Enter an amount in %s, such as %s.", currency, currency.Format(125000))
	}
	if mark := findAmbiguousSeparator(bare); mark != "" && (mark == ",") == (currency.Digits() == 3) {
		return 0, fmt.Sprintf("“%s” could mean two amounts. %s", text, separatorHint)
	}
	minor, err := currency.Parse(decimal)
	if err != nil {
		return 0, FormatSentence(err.Error())
	}
	return minor, ""
}

var (
	ordinal     = regexp.MustCompile(`(\d)(st|nd|rd|th)\b`)
	dateWords   = regexp.MustCompile(`\pL+|\d+`)
	numericDate = regexp.MustCompile(`^(\d{1,2}) (\d{1,2}) (\d{2}|\d{4})$`)
)

// normalizeDateText returns the lowercase words and numbers in text, separated by single spaces.
func normalizeDateText(text string) string {
	words := dateWords.FindAllString(ordinal.ReplaceAllString(strings.ToLower(norm.NFKC.String(text)), "$1"), -1)
	if at := slices.Index(words, "sept"); at >= 0 {
		words[at] = "sep"
	}
	return strings.Join(words, " ")
}

func parseWithLayouts(text string, layouts ...string) (time.Time, bool) {
	for _, layout := range layouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

// parseDate parses text relative to today. It rejects a date such as 3/4/2026, whose day and month order is ambiguous.
func parseDate(text string, today money.Date) (date money.Date, message string) {
	words := normalizeDateText(text)
	if days, ok := map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}[words]; ok {
		return today.AddDays(days), ""
	}
	named := []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	parsed, ok := parseWithLayouts(words, append(named, "2006 1 2", "20060102")...)
	if !ok {
		parsed, ok = parseWithLayouts(words+" "+strconv.Itoa(today.Time().Year()), named...)
	}
	if numericDate.MatchString(words) {
		dayFirst, dayOK := parseWithLayouts(words, "2 1 2006", "2 1 06")
		monthFirst, monthOK := parseWithLayouts(words, "1 2 2006", "1 2 06")
		if dayOK && monthOK && !dayFirst.Equal(monthFirst) {
			return "", fmt.Sprintf("That could be %s or %s. Write the month as a word.",
				monthFirst.Format(dateLayout), dayFirst.Format(dateLayout))
		}
		parsed = dayFirst
		ok = dayOK
		if monthOK {
			parsed = monthFirst
			ok = true
		}
	}
	if !ok {
		return "", fmt.Sprintf("Enter a date, such as %s or %s.", today.Time().Format(dateLayout), today)
	}
	date, err := money.ParseDate(parsed.Format(time.DateOnly))
	if err != nil {
		return "", FormatSentence(err.Error())
	}
	return date, ""
}

func parseMonth(text string) (month money.Month, message string) {
	parsed, ok := parseWithLayouts(normalizeDateText(text), "2006 1", "1 2006", "Jan 2006", "January 2006")
	month, err := money.ParseMonth(parsed.Format("2006-01"))
	if !ok || err != nil {
		return "", "Enter a month, such as March 2027 or 2027-03."
	}
	return month, ""
}
