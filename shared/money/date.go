package money

import (
	"fmt"
	"time"
)

// The range of dates that a ledger can store.
const (
	MinDate Date = "1950-01-01"
	MaxDate Date = "2099-12-31"
)

const secondsPerDay = 24 * 60 * 60

// Date is a calendar date, YYYY-MM-DD. It has no time of day and no zone, and
// dates compare correctly with < and >. The zero value means no date.
type Date string

// ParseDate parses text as a valid YYYY-MM-DD date from MinDate to MaxDate.
func ParseDate(text string) (Date, error) {
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return "", fmt.Errorf("%.20q is not a date written YYYY-MM-DD", text)
	}
	if date := Date(text); date >= MinDate && date <= MaxDate {
		return date, nil
	}
	return "", fmt.Errorf("%s is outside %s to %s", text, MinDate, MaxDate)
}

// DateOf returns the date of t in t's location.
func DateOf(t time.Time) Date { return Date(t.Format(time.DateOnly)) }

// Time returns midnight UTC on d.
func (d Date) Time() time.Time {
	t, _ := time.Parse(time.DateOnly, string(d)) // a Date is well formed by construction
	return t
}

// AddDays returns d plus days, which may be negative.
func (d Date) AddDays(days int) Date { return DateOf(d.Time().AddDate(0, 0, days)) }

// AddMonths returns d plus months. The day is clamped to the last day of the resulting month.
func (d Date) AddMonths(months int) Date {
	month := d.Month().Add(months)
	return min(Date(month)+d[7:], month.Last())
}

// DaysSince returns the number of days from earlier to d.
func (d Date) DaysSince(earlier Date) int {
	return int((d.Time().Unix() - earlier.Time().Unix()) / secondsPerDay)
}

// Month returns the month that contains d.
func (d Date) Month() Month { return Month(d[:7]) }

// Month is a calendar month, YYYY-MM. Months compare correctly with < and >.
type Month string

// ParseMonth parses text as a YYYY-MM month from MinDate to MaxDate.
func ParseMonth(text string) (Month, error) {
	if _, err := ParseDate(text + "-01"); err != nil {
		return "", fmt.Errorf("%.20q is not a month written YYYY-MM, from %s to %s", text, MinDate.Month(), MaxDate.Month())
	}
	return Month(text), nil
}

// First returns the first day of m.
func (m Month) First() Date { return Date(m + "-01") }

// Last returns the last day of m.
func (m Month) Last() Date { return DateOf(m.First().Time().AddDate(0, 1, -1)) }

// Add returns m plus months, which may be negative.
func (m Month) Add(months int) Month {
	return DateOf(m.First().Time().AddDate(0, months, 0)).Month()
}
