package goal

import "github.com/finfence/finfence/shared/money"

// paceMonths is the number of full months in a goal's average monthly saving.
const paceMonths = 3

// projectCompletionDate returns the date on which remaining is saved at pace per month. It returns "" if pace is not positive or
// the date is after money.MaxDate.
func projectCompletionDate(today money.Date, remaining, pace int64) money.Date {
	if pace <= 0 {
		return ""
	}
	months := divideUp(remaining, pace)
	if months > countWholeMonths(today, money.MaxDate) {
		return ""
	}
	return today.AddMonths(int(months))
}

// computeMonthlyContribution returns the monthly amount that saves remaining by the date by. With less than a month left, it
// returns remaining.
func computeMonthlyContribution(today, by money.Date, remaining int64) int64 {
	return divideUp(remaining, max(1, countWholeMonths(today, by)))
}

// countWholeMonths returns the number of full months between from and to.
func countWholeMonths(from, to money.Date) int64 {
	a, b := from.Time(), to.Time()
	months := (b.Year()-a.Year())*12 + int(b.Month()-a.Month())
	if from.AddMonths(months) > to {
		months--
	}
	return int64(months)
}

func divideUp(n, by int64) int64 { return (n + by - 1) / by }
