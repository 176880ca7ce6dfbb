package importer_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

func TestImport_NextDayInSameLayoutIsNoPossibleDuplicate(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-04|METRO FARE|-2.90"))
	assert.Zero(t, o.importInto("Main", buildCSV("03-05|METRO FARE|-2.90")).PossibleDuplicates)
}

// The fares that are left over lie further from a short file than the days that are always read.
func TestImport_ShortFileMatchesFarEndOfRun(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	fares := func(from money.Date, days int) (lines []string) {
		for day := range days {
			lines = append(lines, fmt.Sprintf("%s|FARE|-2.90", from.AddDays(day)[5:]))
		}
		return lines
	}
	o.importInto("Main", buildCSV(fares("2024-03-01", 40)...))
	// The other source dates each a day later.
	assert.Equal(t, 1, o.importInto("Main", buildOFX("1", append(fares("2024-03-02", 39), "02-28|RENT|-900.00")...)).Added)
	last := buildOFX("1", fares("2024-04-09", 2)...)
	for range 2 {
		assert.Zero(t, o.importInto("Main", last).Added)
	}
}

// The fare of the 4th can only be the one of the 11th that no file has listed.
func TestImport_MatchesEndOfRunAmongManyEqualRows(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	account := o.CreateAccount("Main", ledger.Checking)
	busy := slices.Repeat([]string{"03-11|FARE|-2.90"}, 70)
	o.importFeed(account, append([]string{"03-01|RENT|-900.00", "03-07|FARE|-2.90", "03-11|FARE|-2.90"}, busy...)...)
	o.importInto("Main", buildCSV(append(busy, "03-07|FARE|-2.90", "03-12|FUEL|-30.00")...))
	assert.Zero(t, o.importInto("Main", buildCSV("03-04|FARE|-2.90", "03-07|FARE|-2.90")).Added)
}

func TestImport_MatchesEndOfRunAmongOtherMerchants(t *testing.T) {
	s := apptest.Start(t)
	others := slices.Repeat([]string{"03-04|PARKING|-2.90"}, 8)
	o := newTestUser(t, s)
	o.importInto("Main", buildCSV(slices.Concat([]string{"03-01|RENT|-900.00"}, others, []string{"03-04|FARE|-2.90"}, others, []string{"03-08|FARE|-2.90", "03-20|FUEL|-30.00"})...))
	assert.Zero(t, o.importInto("Main", buildOFX("1", "03-08|FARE|-2.90", "03-12|FARE|-2.90")).Added)
}

// The feed is behind, so its fare of the 8th is first taken for the file's of the 17th. That leaves the
// file's of the 6th and the feed's of the 18th, and only the feed's date for the fare between joins them.
func TestImport_RunUsesDatesOfAllSources(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	account := o.CreateAccount("Main", ledger.Checking)
	fed := []string{"03-01|RENT|-900.00|t-0001", "03-08|FARE|-2.90|t-0002", "03-12|FARE|-2.90|t-0003"}
	o.importFeed(account, fed...)
	o.importInto("Main", buildCSV("03-07|FUEL|-30.00", "03-11|FARE|-2.90", "03-17|FARE|-2.90"))
	o.importFeed(account, append(fed, "03-18|FARE|-2.90|t-0004")...)
	o.importInto("Main", buildCSV("03-06|FARE|-2.90"))
	assert.Len(t, o.formatRows(), 5)
}

// One source ends on Monday 4 March, and another begins on Tuesday.
func TestImport_RowAtSourceBoundaryIsAddedAndReportedOnce(t *testing.T) {
	s := apptest.Start(t)
	files := []string{buildCSV("03-04|Harbor Optics|-312.40", "03-01|RENT|-900.00"), buildOFX("1", "03-05|HARBOR OPTICS 7|-312.40", "03-09|FUEL|-30.00")}
	for first := range files {
		o := newTestUser(t, s)
		o.importInto("Main", files[first])
		second := o.importInto("Main", files[1-first])
		assert.Len(t, o.formatRows(), 4)
		assert.Equal(t, []int{2}, second.PossibleDuplicateLines)
		for _, file := range files {
			again := o.importInto("Main", file)
			assert.Zero(t, again.Added+again.PossibleDuplicates)
		}
		assert.Len(t, o.listReviewItems("possible_duplicate"), 1)
	}
}
