package field

import (
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// minSortedDays is the number of distinct days that must be sorted in one date order, and not in the other, to rule out
// chance.
const minSortedDays = 7

// OrderEvidence accumulates the evidence for a file's date order.
type OrderEvidence struct {
	stats       [3]orderStats // indexed like DateOrders
	example     Date
	exampleText string
	exampleLine int
	// monthMayBeFirst is false if every date has dots or a month name, because no country writes those with the month first.
	monthMayBeFirst bool
	// YearMayBeFirst is set for six-digit dates, in which the year is first as often as last.
	YearMayBeFirst bool
	swaps          swapEvidence
}

// DateOrders lists every date order.
var DateOrders = [3]statement.DateOrder{statement.DMY, statement.MDY, statement.YMD}

// orderStats summarizes a file's dates as interpreted in one order.
type orderStats struct {
	invalidCount          int
	first, last, previous int
	increases, decreases  int
}

// Observe records the date d, parsed from text on line. inSequence is true for the column that dates the rows; other
// date columns can only exclude an order.
func (e *OrderEvidence) Observe(d Date, text string, line int, inSequence bool) {
	if d.order != "" {
		if inSequence {
			e.swaps.observeDate(d, text)
		}
		return
	}
	e.monthMayBeFirst = e.monthMayBeFirst || !d.hasDots && !d.namedMonth
	if inSequence && (e.exampleLine == 0 || (e.example.Parts[0] == e.example.Parts[1] && d.Parts[0] != d.Parts[1])) {
		e.example = d
		e.exampleText = text
		e.exampleLine = line
	}
	for i, order := range DateOrders {
		r := &e.stats[i]
		day := d.ToDayNumber(order)
		switch {
		case day == 0:
			r.invalidCount++
		case !inSequence:
		case r.previous == 0:
			r.first, r.last, r.previous = day, day, day
		default:
			if day > r.previous {
				r.increases++
			} else if day < r.previous {
				r.decreases++
			}
			r.first, r.last, r.previous = min(r.first, day), max(r.last, day), day
		}
	}
}

func (r orderStats) isSorted() bool { return r.increases == 0 || r.decreases == 0 }

func (r orderStats) countYears() int { return (r.last - r.first) / 10_000 }

// CheckSwaps returns an error if a spreadsheet appears to have swapped day and month, given the resolved order.
func (e *OrderEvidence) CheckSwaps(order statement.DateOrder) error {
	return e.swaps.checkSwaps(e.stats[max(slices.Index(DateOrders[:], order), 0)])
}

// Resolve returns option if it is set, or else the inferred order, which is "" if it affects no date. A date that does
// not fit the result is rejected later, with its line.
func (e *OrderEvidence) Resolve(option statement.DateOrder) (statement.DateOrder, error) {
	if option != "" || e.exampleLine == 0 {
		return option, nil
	}
	dmy, mdy, ymd := e.stats[0], e.stats[1], e.stats[2]
	var candidates []statement.DateOrder
	switch {
	case dmy.invalidCount < mdy.invalidCount:
		candidates = []statement.DateOrder{statement.DMY}
	case mdy.invalidCount < dmy.invalidCount:
		candidates = []statement.DateOrder{statement.MDY}
	case e.example.Parts[0] == e.example.Parts[1] && ymd.countYears() >= dmy.countYears()-1:
		return "", nil // every day equals its month
	case !e.monthMayBeFirst:
		candidates = []statement.DateOrder{statement.DMY}
	case dmy.isSorted() && !mdy.isSorted() && dmy.increases+dmy.decreases+1 >= minSortedDays:
		candidates = []statement.DateOrder{statement.DMY}
	case mdy.isSorted() && !dmy.isSorted() && mdy.increases+mdy.decreases+1 >= minSortedDays:
		candidates = []statement.DateOrder{statement.MDY}
	default:
		candidates = []statement.DateOrder{statement.DMY, statement.MDY}
	}
	// 24-01-15 to 24-01-28 spans two weeks with the year first, and thirteen years otherwise. However, one mistyped day must
	// not select an order that spreads a month over thirty years.
	common := e.stats[slices.Index(DateOrders[:], candidates[0])]
	yearFirstIsShorter := common.countYears() > ymd.countYears()+min(ymd.countYears(), 1)
	switch {
	case ymd.invalidCount > 0:
	case common.invalidCount > 0 && ymd.countYears() <= common.countYears()+1,
		e.YearMayBeFirst && common.countYears() > ymd.countYears()+2 && ymd.isSorted():
		return statement.YMD, nil
	case yearFirstIsShorter, e.YearMayBeFirst && (ymd.countYears() <= common.countYears()+2 || !common.isSorted()):
		candidates = append(candidates, statement.YMD)
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	ambiguity := &statement.AmbiguityError{
		Option: statement.OptionDateOrder,
		Cause:  fmt.Sprintf("the file does not show its date order: %s on line %d can be read in more than one way", e.exampleText, e.exampleLine),
	}
	for _, order := range candidates {
		if date, ok := (DateCache{}).Resolve(e.example, order); ok {
			ambiguity.Choices = append(ambiguity.Choices, statement.Choice{Value: string(order), Meaning: "it is " + date.Time().Format("2 January 2006")})
		}
	}
	return "", ambiguity
}

// A spreadsheet that expects the month first, given a file with the day first or the reverse, stores 05/09 as the wrong
// serial date and leaves 13/09 as text.

// monthRange is the first and last month of a set of dates, counted from year zero.
type monthRange struct{ first, last int }

func (s monthRange) includeMonth(year, month int) monthRange {
	n := 12*year + month
	if s.first == 0 {
		return monthRange{n, n}
	}
	return monthRange{min(s.first, n), max(s.last, n)}
}

// swapEvidence accumulates the dates that a table stores as serial numbers.
type swapEvidence struct {
	asStored, swapped monthRange
	ruledOut          bool // a stored day is above 12
}

func (e *swapEvidence) observeDate(d Date, text string) {
	if digits, _ := CutDigits(text); len(digits) == serialDigits {
		year, month, day := d.Parts[0], d.Parts[1], d.Parts[2]
		e.asStored = e.asStored.includeMonth(year, month)
		e.swapped = e.swapped.includeMonth(year, day)
		e.ruledOut = e.ruledOut || day > 12
	}
}

// checkSwaps returns an error if swapping day and month would bring the serial dates closer to textDates.
func (e *swapEvidence) checkSwaps(texts orderStats) error {
	months := func(s monthRange) int {
		s = s.includeMonth(texts.first/10_000, texts.first/100%100).includeMonth(texts.last/10_000, texts.last/100%100)
		return s.last - s.first
	}
	if e.ruledOut || texts.first == 0 || months(e.swapped) >= months(e.asStored) {
		return nil
	}
	return statement.NewParseError(0, "a spreadsheet seems to have swapped day and month in some dates, and left the rest as text; import the bank's own file")
}
