package recurring

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/money"
)

const (
	// entryLagDays is how many days after a payment the user may enter it in an account that is kept by hand.
	entryLagDays = 45
	// abandonedDays is the age of an account's data after which the account is assumed to be no longer used.
	abandonedDays = 180
)

// Coverage is the extent of an account's data.
type Coverage struct {
	// End is the last date on which a missing row means that there was no payment.
	End money.Date
	// AwaitsImport indicates that the rows after End will come from a statement or a bank feed.
	AwaitsImport bool
}

// includes reports whether a payment on date should already be in the ledger.
func (c Coverage) includes(date money.Date) bool { return !c.AwaitsImport || date <= c.End }

// LoadCoverages returns the Coverage of each visible account, by id.
func LoadCoverages(v *ledger.View) (map[string]Coverage, error) {
	dataThrough, err := freshness.LoadDataThrough(v)
	if err != nil {
		return nil, err
	}
	today := v.Today()
	coverages := map[string]Coverage{}
	var others []*ledger.Account
	for _, account := range v.Accounts() {
		if end := dataThrough[account.ID]; end >= today.AddDays(-abandonedDays) {
			coverages[account.ID] = Coverage{End: end, AwaitsImport: true}
		} else {
			coverages[account.ID] = Coverage{End: today.AddDays(-entryLagDays)}
			others = append(others, account)
		}
	}
	if len(others) == 0 {
		return coverages, nil
	}
	dateRanges, err := v.ListActiveDateRanges(others)
	for _, dateRange := range dateRanges {
		coverages[dateRange.Account.ID] = Coverage{End: max(dateRange.Last, today.AddDays(-entryLagDays))}
	}
	return coverages, err
}

// listUnimportedDates returns the due dates from first up to but excluding s.Next, if the account awaits an import.
func (s Stream) listUnimportedDates(first money.Date) (dates []money.Date) {
	if !s.coverage.AwaitsImport {
		return nil
	}
	for due := s.schedule.findDueOnOrAfter(first); due < s.Next; due = s.schedule.findDueOnOrAfter(due.AddDays(1)) {
		dates = append(dates, due)
	}
	return dates
}
