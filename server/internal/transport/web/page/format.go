package page

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bojanz/currency"
	"github.com/dustin/go-humanize/english"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const (
	dateLayout = "Jan 2, 2006"
	timeLayout = "Jan 2, 2006, 15:04"
)

var englishLocale = currency.NewLocale("en")

// Money formats minor units of the currency code for display, such as "−$1,250.00".
func Money(minor int64, code money.Currency) string {
	return formatMoney(code.Format(minor), code)
}

func formatMoney(decimal string, code money.Currency) string {
	unsigned, negative := strings.CutPrefix(decimal, "-")
	symbol := getCurrencySymbol(code)
	if last, _ := utf8.DecodeLastRuneInString(symbol); unicode.IsLetter(last) {
		symbol += "\u00a0"
	}
	if negative {
		symbol = "−" + symbol
	}
	return symbol + formatNumber(unsigned)
}

func getCurrencySymbol(code money.Currency) string {
	symbol, _ := currency.GetSymbol(string(code), englishLocale) // the code itself, where there is no symbol
	return symbol
}

var ungrouped = regexp.MustCompile(`^(-?\d+)(\d{3})`)

// formatNumber inserts thousands separators in an integer or plain decimal.
func formatNumber(number any) string {
	grouped := toString(number)
	for ungrouped.MatchString(grouped) {
		grouped = ungrouped.ReplaceAllString(grouped, "$1,$2")
	}
	return grouped
}

// Count formats number with the singular or plural of noun, such as "1 category" or "1,200 categories".
func Count(number any, noun string) string {
	quantity, _ := strconv.Atoi(toString(number)) // a fraction takes the plural, as 0 does
	return formatNumber(number) + " " + english.PluralWord(quantity, noun, "")
}

// Humanize converts an identifier such as "bank_sync" or "NOT_FOUND" to "Bank sync" or "Not found".
func Humanize(name any) string {
	return capitalize(strings.ToLower(strings.ReplaceAll(toString(name), "_", " ")))
}

func capitalize(phrase string) string {
	_, size := utf8.DecodeRuneInString(phrase)
	return strings.ToUpper(phrase[:size]) + phrase[size:]
}

// FormatSentence capitalizes message and appends a period if it has no final punctuation.
func FormatSentence(message string) string {
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?") {
		return capitalize(message)
	}
	return capitalize(message) + "."
}

// formatDecimal formats minor units of the currency code as an input field's value.
func formatDecimal(minor int64, code any) string { return money.Currency(toString(code)).Format(minor) }

// normalizeAmount returns the decimal string and currency of amount, which is an api.Money, or minor units or a decimal string in
// the currency code. The string is "" if amount is absent.
func normalizeAmount(amount any, code []any) (string, money.Currency) {
	switch amount := amount.(type) {
	case api.Money:
		return amount.Amount, amount.Currency
	case *api.Money:
		if amount != nil {
			return amount.Amount, amount.Currency
		}
	case int, int64, *int64:
		if minor, err := strconv.ParseInt(toString(amount), 10, 64); err == nil {
			return formatDecimal(minor, code), money.Currency(toString(code))
		}
	}
	return toString(amount), money.Currency(toString(code))
}

type moneyView struct {
	Text string
	In   bool
}

func (d *renderer) renderMoney(amount any, code ...any) (HTML, error) {
	decimal, unit := normalizeAmount(amount, code)
	if decimal == "" {
		return "—", nil
	}
	return d.renderPartial("money", moneyView{Text: formatMoney(decimal, unit)})
}

// renderSignedMoney is renderMoney with a plus sign and highlighting for a positive amount.
func (d *renderer) renderSignedMoney(amount any, code ...any) (HTML, error) {
	decimal, unit := normalizeAmount(amount, code)
	if strings.Trim(decimal, "0.") == "" || decimal[0] == '-' {
		return d.renderMoney(amount, code...)
	}
	return d.renderPartial("money", moneyView{Text: "+" + formatMoney(decimal, unit), In: true})
}

// Date formats date for display, such as "Mar 4, 2027".
func Date(date money.Date) string { return date.Time().Format(dateLayout) }

type timeView struct{ DateTime, Text, Title, Countdown string }

// renderDate renders a calendar date, or the date of a timestamp in the user's time zone.
func (d *renderer) renderDate(value any) (HTML, error) {
	date := money.Date(toString(value))
	if len(date) > len(time.DateOnly) {
		date = ""
		if timestamp := d.toLocalTime(value); !timestamp.IsZero() {
			date = money.DateOf(timestamp)
		}
	}
	if date == "" {
		return "—", nil
	}
	return d.renderPartial("time", timeView{DateTime: string(date), Text: Date(date)})
}

func formatMonth(month any) string {
	return money.Month(fmt.Sprintf("%.7s", toString(month))).First().Time().Format("January 2006")
}

// toLocalTime converts a time.Time, *time.Time or RFC 3339 string to the user's time zone.
func (d *renderer) toLocalTime(value any) (timestamp time.Time) {
	switch value := value.(type) {
	case time.Time:
		timestamp = value
	case *time.Time:
		if value != nil {
			timestamp = *value
		}
	case string:
		timestamp, _ = time.Parse(time.RFC3339, value) // invalid text yields the zero time
	}
	return timestamp.In(d.request.Now().Location())
}

func (d *renderer) renderDateTime(value any) (HTML, error) {
	timestamp := d.toLocalTime(value)
	if timestamp.IsZero() {
		return "—", nil
	}
	return d.renderPartial("time", timeView{DateTime: timestamp.Format(time.RFC3339), Text: timestamp.Format(timeLayout)})
}

func (d *renderer) renderRelativeTime(value any) (HTML, error) {
	timestamp := d.toLocalTime(value)
	view := timeView{DateTime: timestamp.Format(time.RFC3339), Title: timestamp.Format(timeLayout)}
	switch age := d.request.Now().Sub(timestamp); {
	case timestamp.IsZero():
		return "never", nil
	case age < -time.Minute || age >= 30*24*time.Hour:
		view.Text = timestamp.Format(dateLayout)
	case age < time.Minute:
		view.Text = "just now"
	case age < time.Hour:
		view.Text = Count(int(age.Minutes()), "minute") + " ago"
	case age < 24*time.Hour:
		view.Text = Count(int(age.Hours()), "hour") + " ago"
	default:
		view.Text = Count(int(age.Hours()/24), "day") + " ago"
	}
	return d.renderPartial("time", view)
}

func (d *renderer) renderCountdown(value any) (HTML, error) {
	timestamp := d.toLocalTime(value)
	remainingSeconds := max(0, int(timestamp.Sub(d.request.Now()).Seconds()))
	return d.renderPartial("time", timeView{
		DateTime: timestamp.Format(time.RFC3339), Text: fmt.Sprintf("%d:%02d", remainingSeconds/60, remainingSeconds%60), Countdown: strconv.Itoa(remainingSeconds),
	})
}

// renderMeter renders part / whole as a progress bar. Both are integers or plain decimals.
func (d *renderer) renderMeter(part, whole any, label string) (HTML, error) {
	used, _ := strconv.ParseFloat(toString(part), 64) // an absent value is zero
	all, _ := strconv.ParseFloat(toString(whole), 64)
	percent := 0.0
	if all > 0 {
		percent = max(0, 100*used/all)
	} else if used > 0 {
		percent = 100
	}
	return d.renderPartial("meter", struct {
		Label, Percent, Width string
		Over                  bool
	}{label, fmt.Sprintf("%.0f", percent), fmt.Sprintf("%.1f", min(percent, 100)), used > all})
}

// renderEmptyState renders the placeholder for an empty list. link is an optional URL and label.
func (d *renderer) renderEmptyState(title, advice string, link ...string) (HTML, error) {
	link = append(link, "", "")
	return d.renderPartial("empty", struct{ Title, Text, Link, Button string }{title, advice, link[0], link[1]})
}

func (d *renderer) renderSnippet(label, content string) (HTML, error) {
	return d.renderPartial("snippet", struct{ Label, Text string }{label, content})
}
