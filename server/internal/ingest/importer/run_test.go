package importer_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/money"
)

func isWeekend(date money.Date) bool {
	return date.Time().Weekday() == time.Saturday || date.Time().Weekday() == time.Sunday
}

func addWorkingDays(date money.Date, days int) money.Date {
	for days > 0 {
		if date = date.AddDays(1); !isWeekend(date) {
			days--
		}
	}
	return date
}

// importOverlappingFares imports two files that share some weeks of two fares each working day, one dated by purchase and the other
// by posting. It returns the number of surplus rows in the ledger, and of reported possible duplicates.
func importOverlappingFares(o testUser, seed uint64, posts func(created money.Date, shop string) money.Date) (surplus, reportedCount int) {
	const start money.Date = "2024-02-05"
	random := rand.New(rand.NewPCG(seed, 2))
	secondBegins := start.AddDays(20 + random.IntN(20))
	firstEnds := secondBegins.AddDays(14 + random.IntN(20))
	var created, posted []string
	count := 0
	buy := func(date money.Date, shop string, cents int) {
		posting := posts(date, shop)
		inMade, inPosted := date <= firstEnds, posting >= secondBegins
		if seed%2 == 1 {
			inMade, inPosted = date >= secondBegins, posting <= firstEnds
		}
		row := fmt.Sprintf("|%s|-%d.%02d", shop, cents/100, cents%100)
		if inMade {
			created = append(created, string(date[5:])+row)
		}
		if inPosted {
			posted = append(posted, string(posting[5:])+row)
		}
		if inMade || inPosted {
			count++
		}
	}
	for day := range 100 {
		if date := start.AddDays(day); !isWeekend(date) {
			buy(date, "FARE", 290)
			buy(date, "FARE", 290)
		}
		buy(start.AddDays(day), []string{"GROCER", "BOOKSHOP", "UTILITY"}[day%3], 500+day)
	}
	files := []string{buildCSV(created...), buildOFX("1", posted...)}
	o.importInto("Main", files[seed/2%2])
	report := o.importInto("Main", files[1-seed/2%2])
	return len(o.formatRows()) - count, report.PossibleDuplicates
}

func TestImport_ReportsEqualPurchasesOnBothSidesOfBoundary(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-04|CAFE|-4.50", "03-04|DELI|-12.00", "03-04|FARE|-2.90"))
	report := o.importInto("Main", buildOFX("1", "03-05|CAFE|-4.50", "03-05|DELI|-12.00", "03-05|FARE|-2.90"))
	assert.Equal(t, []int{3, 3}, []int{report.Added, report.PossibleDuplicates})
}

func TestImport_RunOfFaresLosesNoRowAndReportsEverySurplusRow(t *testing.T) {
	s := apptest.Start(t)
	for _, delays := range []map[string]int{
		{},
		{"GROCER": 1, "BOOKSHOP": 1, "UTILITY": 0, "FARE": 1},
		{"GROCER": 1, "BOOKSHOP": 2, "UTILITY": 1, "FARE": 2},
	} {
		for seed := range uint64(8) {
			o := newTestUser(t, s)
			surplus, reportedCount := importOverlappingFares(o, seed, func(date money.Date, shop string) money.Date { return addWorkingDays(date, delays[shop]) })
			assert.True(t, 0 <= surplus && surplus <= reportedCount, "%v, seed %d: %d surplus, %d reported", delays, seed, surplus, reportedCount)
			assert.LessOrEqual(t, len(o.listReviewItems("possible_duplicate")), len(delays), "%v, seed %d", delays, seed)
		}
	}
}
