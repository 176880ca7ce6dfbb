package rewards

import (
	"cmp"
	"fmt"

	"github.com/finfence/finfence/shared/money"
)

// Period is the interval at which a cap resets.
type Period string

// The periods. Month, Quarter and Year follow the calendar.
const (
	Month       Period = "month"
	Quarter     Period = "quarter"
	Year        Period = "year"
	Cycle       Period = "billing_cycle"
	AccountYear Period = "account_year"
)

// Periods lists every period.
var Periods = []Period{Month, Quarter, Year, Cycle, AccountYear}

// PeriodRange returns the date range of the period that contains date. If CycleDay is unset, a billing cycle is the
// calendar month. If Opened is unset, an account year is the calendar year.
func (c Card) PeriodRange(period Period, date money.Date) Window {
	// Every period repeats from an anchor date. The default anchor is in January, which has 31 days, and AddMonths
	// clamps to the last day of a shorter month.
	anchor, months := money.MinDate, 1
	switch period {
	case Month:
	case Quarter:
		months = 3
	case Year:
		months = 12
	case Cycle:
		anchor = money.Date(fmt.Sprintf("%s-%02d", anchor.Month(), max(c.CycleDay, 1)))
	case AccountYear:
		months = 12
		anchor = cmp.Or(c.Opened, anchor)
	}
	from, to := anchor.Time(), date.Time()
	elapsed := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
	elapsed -= (elapsed%months + months) % months
	if anchor.AddMonths(elapsed) > date {
		elapsed -= months
	}
	return Window{From: anchor.AddMonths(elapsed), Until: anchor.AddMonths(elapsed + months).AddDays(-1)}
}
