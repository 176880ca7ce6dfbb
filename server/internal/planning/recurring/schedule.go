package recurring

import (
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// Frequency is how often a stream repeats.
type Frequency string

// The frequencies that detection recognises and that a rule may have.
const (
	Weekly      Frequency = "weekly"
	Biweekly    Frequency = "biweekly"
	Semimonthly Frequency = "semimonthly"
	FourWeekly  Frequency = "four_weekly"
	Monthly     Frequency = "monthly"
	Bimonthly   Frequency = "bimonthly"
	Quarterly   Frequency = "quarterly"
	Semiannual  Frequency = "semiannual"
	Yearly      Frequency = "yearly"
)

// Frequencies lists every frequency, the most frequent first.
var Frequencies = []Frequency{Weekly, Biweekly, Semimonthly, FourWeekly, Monthly, Bimonthly, Quarterly, Semiannual, Yearly}

// cadence contains the numeric parameters of a Frequency.
type cadence struct {
	perYear        int64
	months         int // 0 when the schedule counts days
	minGap, maxGap int // days between payments, allowing for weekends and short months
	graceDays      int // days a payment may be late before its stream has ended
}

var cadences = map[Frequency]cadence{
	Weekly:      {perYear: 52, minGap: 5, maxGap: 9, graceDays: 9},
	Biweekly:    {perYear: 26, minGap: 11, maxGap: 17, graceDays: 10},
	Semimonthly: {perYear: 24, months: 1, minGap: 11, maxGap: 19, graceDays: 10},
	FourWeekly:  {perYear: 13, minGap: 27, maxGap: 29, graceDays: 12},
	Monthly:     {perYear: 12, months: 1, minGap: 25, maxGap: 36, graceDays: 12},
	Bimonthly:   {perYear: 6, months: 2, minGap: 55, maxGap: 67, graceDays: 15},
	Quarterly:   {perYear: 4, months: 3, minGap: 85, maxGap: 98, graceDays: 20},
	Semiannual:  {perYear: 2, months: 6, minGap: 175, maxGap: 190, graceDays: 30},
	Yearly:      {perYear: 1, months: 12, minGap: 357, maxGap: 374, graceDays: 30},
}

// getPeriodDays returns the average number of days between payments.
func (c cadence) getPeriodDays() int { return 365 / int(c.perYear) }

// monthEnd is the day number that represents the last day of any month.
const monthEnd = 31

// schedule is an endless series of due dates that starts at anchor.
type schedule struct {
	frequency Frequency
	anchor    money.Date
	days      []int // of the month, ascending; unused when the schedule counts days
}

// newSchedule returns the schedule with frequency whose first due date is first.
func newSchedule(frequency Frequency, first money.Date) schedule {
	day := first.Time().Day()
	days := []int{day}
	if frequency == Semimonthly {
		switch {
		case day == 1:
			days = []int{1, 15}
		case day == 15 || first == first.Month().Last():
			days = []int{15, monthEnd}
		case day < 15:
			days = []int{day, day + 15}
		default:
			days = []int{day - 15, day}
		}
	}
	return schedule{frequency, first, days}
}

// inferSchedule returns the schedule that best fits the dates in paid, ignoring payments that a weekend or holiday moved. Its
// anchor is the due date of the last payment.
func inferSchedule(frequency Frequency, paid []money.Date) schedule {
	const recent = 12
	paid = paid[max(0, len(paid)-recent):]
	last := paid[len(paid)-1]
	if cadences[frequency].months == 0 {
		weekday := func(date money.Date) int { return int(date.Time().Weekday()) }
		usual := findMode(paid, weekday, func(date money.Date, day int) bool { return weekday(date) == day })
		return schedule{frequency: frequency, anchor: last.AddDays((usual-weekday(last)+10)%7 - 3)}
	}
	days := []int{findModalDay(paid)}
	if frequency == Semimonthly {
		var same, other []money.Date
		for _, date := range paid {
			if distance := abs(date.Time().Day() - last.Time().Day()); distance < 8 || distance > 23 {
				same = append(same, date)
			} else {
				other = append(other, date)
			}
		}
		if len(other) > 0 {
			days = []int{findModalDay(same), findModalDay(other)}
			slices.Sort(days)
		}
	}
	var candidates []money.Date
	for _, day := range days {
		candidates = append(candidates, getDateInMonth(last.Month().Add(-1), day), getDateInMonth(last.Month(), day), getDateInMonth(last.Month().Add(1), day))
	}
	anchor := slices.MinFunc(candidates, func(a, b money.Date) int { return abs(a.DaysSince(last)) - abs(b.DaysSince(last)) })
	return schedule{frequency, anchor, days}
}

// findDueOnOrAfter returns the first due date that is not before date.
func (s schedule) findDueOnOrAfter(date money.Date) money.Date {
	date = max(date, s.anchor)
	c := cadences[s.frequency]
	if c.months == 0 {
		steps := (date.DaysSince(s.anchor) + c.getPeriodDays() - 1) / c.getPeriodDays()
		return s.anchor.AddDays(steps * c.getPeriodDays())
	}
	for month := s.anchor.Month(); ; month = month.Add(c.months) {
		for _, day := range s.days {
			if due := getDateInMonth(month, day); due >= date {
				return due
			}
		}
	}
}

// findDueAfterPayment returns the due date after the one that a payment on paid settled.
func (s schedule) findDueAfterPayment(paid money.Date) money.Date {
	return s.findDueOnOrAfter(paid.AddDays(cadences[s.frequency].getPeriodDays()/2 + 1))
}

func getDateInMonth(month money.Month, day int) money.Date {
	return min(month.First().AddDays(day-1), month.Last())
}

func findModalDay(dates []money.Date) int {
	return findMode(dates,
		func(date money.Date) int { return date.Time().Day() },
		func(date money.Date, day int) bool { return getDateInMonth(date.Month(), day) == date })
}

// findMode returns the value(date) that fits the most dates. On a tie, the latest date wins.
func findMode(dates []money.Date, value func(money.Date) int, fits func(money.Date, int) bool) int {
	var best, bestCount int
	for _, candidate := range dates {
		count := 0
		for _, date := range dates {
			if fits(date, value(candidate)) {
				count++
			}
		}
		if count >= bestCount {
			best, bestCount = value(candidate), count
		}
	}
	return best
}

func abs[T int | int64](n T) T { return max(n, -n) }
