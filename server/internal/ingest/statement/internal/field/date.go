package field

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/shared/money"
)

// monthNames contains the name prefixes of each month in many languages.
var monthNames = [12]keyword.List{
	keyword.NewList("jan*, ene*, gen*, sty*, led*, oca*, ian*, tammi*, янв*, січ*"),
	keyword.NewList("feb*, fev*, lut*, uno*, şub*, helmi*, фев*, лют*"),
	keyword.NewList("mar, mars, march, märz, maerz, mär, marzo, março, marca, marts, mart, martie, márc*, maart, mrt, mrz, maalis*, bře*, мар*, бер*"),
	keyword.NewList("apr*, avr*, abr*, kwi*, dub*, nis*, huhti*, апр*, кві*"),
	keyword.NewList("may*, mai*, mei, mag*, maj*, kvě*, touko*, мая, май, тра*"),
	keyword.NewList("jun*, juin, giu*, cze*, haz*, iun*, kesä*, июн*, чер*"),
	keyword.NewList("jul*, juil*, lug*, lip*, tem*, iul*, heinä*, июл*, лип*"),
	keyword.NewList("aug*, aou*, ago*, sie*, srp*, ağu*, agu*, elo*, авг*, сер*"),
	keyword.NewList("sep*, set*, wrz*, zář*, eyl*, szep*, syys*, сен*, вер*"),
	keyword.NewList("oct*, okt*, ott*, out, outubro, paź*, říj*, eki*, loka*, окт*, жов*"),
	keyword.NewList("nov*, lis*, kas*, marras*, ноя*, лис*"),
	keyword.NewList("dec*, dez*, dic*, des*, gru*, pro, prosince, ara*, joulu*, дек*, гру*"),
}

var (
	ignoredDateWords = keyword.NewList(`=st, =nd, =rd, =th, =er, =of, =de, =年, =月, =日, =년, =월, =일, =г, =mon, =tue, =tues, =wed, =thu, =thur, =thurs,
		=fri, =sat, =sun, =monday, =tuesday, =wednesday, =thursday, =friday, =saturday, =sunday`)
	// timeBeforeYear matches the time and zone in "Mon Jan 2 15:04:05 MST 2006".
	timeBeforeYear = regexp.MustCompile(`^\d\d?:\d\d(?::\d\d)?(?: [AP]M)?(?: [A-Z]{2,5})?(?: ?[+-]\d\d:?\d\d)? `)
	// dateSuffix matches what may follow a date in its cell: a time, a weekday or a second date.
	dateSuffix = regexp.MustCompile(`^(?:[.日일Z]?|\s?г\.?|[+-]\d\d:\d\d|\[.*|\s?\(.{1,9}\)|\s+as of .*|` +
		`,?\s+(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\d\d? ?[ap]m)|[.日일]?[ ,T/_-]+(?:\pL{1,3} )?\d\d?[:.h]\d\d[^,;|\t]*)$`)
)

// Date is a parsed date whose value may still depend on the file's date order.
type Date struct {
	Parts     [3]int
	order     statement.DateOrder // set if the format is unambiguous
	shortYear bool                // all three parts have two digits, so the year may be first
	hasDots   bool
	// namedMonth is true for a date with a short year such as 24-Mar-14, whose month cannot be first.
	namedMonth bool
}

// ParseDate parses a date in any supported format, ignoring any time and zone.
func ParseDate(text string) (d Date, ok bool) {
	if len(text) < 5 || len(text) > 64 {
		return d, false
	}
	if text = norm.NFKC.String(text); !strings.ContainsFunc(text, unicode.IsDigit) {
		return d, false
	}
	if digits, rest := CutDigits(text); len(digits) == 8 || len(digits) == 12 || len(digits) == 14 {
		return parseCompactDate(digits, rest)
	}
	var widths [3]int
	count := 0
	monthIndex := -1
	for count < 3 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case '0' <= r && r <= '9':
			digits, _ := CutDigits(text)
			size = len(digits)
			if count == 2 && monthIndex >= 0 && strings.HasPrefix(text[size:], ":") {
				if size = len(timeBeforeYear.FindString(text)); size == 0 {
					return d, false
				}
				break
			}
			if size > 4 || size == 3 {
				return d, false
			}
			d.Parts[count], _ = strconv.Atoi(digits)
			widths[count] = size
			count++
		case unicode.IsLetter(r):
			size = len(text) - len(strings.TrimLeftFunc(text, unicode.IsLetter))
			word := keyword.Fold(text[:size])
			if ignoredDateWords.Match(word) {
				break
			}
			if d.Parts[count] = parseMonthName(word); d.Parts[count] == 0 || monthIndex >= 0 {
				return d, false
			}
			monthIndex = count
			count++
		case r == '.':
			d.hasDots = true
		case r == ',' && (monthIndex >= 0 || count == 0):
		case r == '\'' && count == 2: // Quicken's 1/ 2' 3 has a one-digit year
			text = "'0" + strings.TrimLeft(text[1:], " ")
			if digits, _ := CutDigits(text[1:]); len(digits) > 2 {
				text = "'" + text[2:]
			}
		case !strings.ContainsRune(" /-–", r) || (count == 0 && r != ' '):
			return d, false
		}
		text = text[size:]
	}
	switch {
	case text != "" && !dateSuffix.MatchString(text), monthIndex == 2,
		widths[1] == 4, widths[0] < 4 && widths[2] < 2 && (monthIndex != 1 || widths[0] < 2):
		return d, false
	case widths[0] == 4:
		d.order = statement.YMD
	case monthIndex == 0:
		d.order = statement.MDY
	case monthIndex == 1 && widths[0] == 2 && widths[2] <= 2:
		d.shortYear, d.namedMonth = true, true
	case monthIndex == 1:
		d.order = statement.DMY
	default:
		d.shortYear = widths[0] == 2 && widths[2] == 2
	}
	return d, d.isValid()
}

// IsDate reports whether ParseDate accepts text.
func IsDate(text string) bool {
	_, ok := ParseDate(text)
	return ok
}

func parseMonthName(word string) int {
	for i, names := range monthNames {
		if names.Match(word) {
			return i + 1
		}
	}
	return 0
}

// parseCompactDate parses 20240131, with or without a time, and 31012024.
func parseCompactDate(digits, rest string) (Date, bool) {
	part := func(from, to int) int {
		value, _ := strconv.Atoi(digits[from:to])
		return value
	}
	d := Date{Parts: [3]int{part(0, 4), part(4, 6), part(6, 8)}, order: statement.YMD}
	if !d.isValid() && len(digits) == 8 {
		d = Date{Parts: [3]int{part(0, 2), part(2, 4), part(4, 8)}}
	}
	hasTime := len(digits) > 8 && !strings.ContainsAny(rest, ",;|\t")
	return d, d.isValid() && (hasTime || dateSuffix.MatchString(rest)) && (d.order == statement.YMD || d.Parts[2] > 1900)
}

// ParseCellDate parses a table cell as a date in text or as a serial date counted from epoch.
func ParseCellDate(cell string, epoch time.Time) (Date, bool) {
	if date, ok := ParseDate(strings.TrimPrefix(cell, "PENDING - ")); ok {
		return date, true
	}
	return ParseSerialDate(cell, epoch)
}

const serialDigits = 5

// SpreadsheetEpoch is day zero of serial dates in the default date system of spreadsheets.
var SpreadsheetEpoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)

// ParseSerialDate parses a spreadsheet's number of days since epoch.
func ParseSerialDate(text string, epoch time.Time) (Date, bool) {
	digits, rest := CutDigits(text)
	if len(digits) != serialDigits || (rest != "" && !IsAllDigits(strings.TrimLeft(rest, ".,"))) {
		return Date{}, false
	}
	days, _ := strconv.Atoi(digits)
	year, month, day := epoch.AddDate(0, 0, days).Date()
	d := Date{Parts: [3]int{year, int(month), day}, order: statement.YMD}
	return d, d.isValid()
}

// IsSerialDate reports whether text is a plausible serial date.
func IsSerialDate(text string) bool {
	_, ok := ParseSerialDate(text, SpreadsheetEpoch)
	return ok
}

func (d Date) isValid() bool {
	return d.ToDayNumber(statement.DMY) != 0 || d.ToDayNumber(statement.MDY) != 0 || d.ToDayNumber(statement.YMD) != 0
}

// ToDayNumber returns d in the given order as the integer YYYYMMDD, or 0 if that date does not exist.
func (d Date) ToDayNumber(order statement.DateOrder) int {
	if d.order != "" {
		order = d.order
	} else if order == statement.YMD && !d.shortYear {
		return 0
	} else if order == statement.MDY && d.namedMonth {
		order = statement.DMY
	}
	year, month, day := d.Parts[2], d.Parts[1], d.Parts[0]
	switch order {
	case statement.MDY:
		month, day = day, month
	case statement.YMD:
		year, day = day, year
	case statement.DMY:
	}
	switch {
	case year < 50:
		year += 2000
	case year < 100:
		year += 1900
	case year > 2500 && year < 2640: // the Buddhist era of Thai banks
		year -= 543
	}
	if year < 1950 || year > 2099 || month < 1 || month > 12 || day < 1 ||
		(day > 28 && time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day) {
		return 0
	}
	return year*10_000 + month*100 + day
}

// DateCache interns dates, so that all rows of a day share one string.
type DateCache map[int]money.Date

// Resolve returns d in the given order, and whether that date exists.
func (c DateCache) Resolve(d Date, order statement.DateOrder) (money.Date, bool) {
	number := d.ToDayNumber(order)
	if number == 0 {
		return "", false
	}
	if c[number] == "" {
		c[number] = money.Date(fmt.Sprintf("%04d-%02d-%02d", number/10_000, number/100%100, number%100))
	}
	return c[number], true
}

// ParseISO parses a date whose order is unambiguous, as in formats that put the year first.
func (c DateCache) ParseISO(text string) (money.Date, bool) {
	if digits, _ := CutDigits(text); len(digits) > 8 {
		text = digits[:8]
	}
	d, ok := ParseDate(text)
	if !ok || d.order == "" {
		return "", false
	}
	return c.Resolve(d, d.order)
}

// Parse parses text, found on line, as a date in the given order.
func (c DateCache) Parse(text string, order statement.DateOrder, line int) (money.Date, error) {
	if parsed, ok := ParseDate(text); ok {
		if date, ok := c.Resolve(parsed, order); ok {
			return date, nil
		}
	}
	return "", NewDateError(text, order, line)
}

// NewDateError explains why text, found on line, is not a valid date in the given order.
func NewDateError(text string, order statement.DateOrder, line int) *statement.ParseError {
	if IsDate(text) {
		return statement.NewParseError(line, "%.40q is not a date in the order %s, as the rest of the file is read", text, order)
	}
	if text == "" {
		return statement.NewParseError(line, "the row has no date")
	}
	if LacksOnlyYear(text) {
		return statement.NewParseError(line, "the date %.40q has no year; add it, or download the statement in another format", text)
	}
	return statement.NewParseError(line, "%.40q is not a date from %s to %s", text, money.MinDate[:4], money.MaxDate[:4])
}

// LacksOnlyYear reports whether cell is a date without a year, such as 03/14 or 14 Mar. It excludes 3.14, which may be
// an amount.
func LacksOnlyYear(cell string) bool {
	return !strings.ContainsAny(cell, ".,") && !IsDate(cell) && IsDate(cell+" 2000")
}

// SpreadsheetEpoch1904 is day zero of the serial dates in a workbook that uses the 1904 date system.
var SpreadsheetEpoch1904 = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
