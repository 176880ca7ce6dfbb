package bench

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/money"
)

const (
	ledgerRows            = 100_000
	firstDate  money.Date = "2017-01-01"
	lastDate   money.Date = "2026-12-31"
	payees                = 2000
	categories            = 40
)

var (
	accounts      = strings.Fields("Checking Savings Visa Mastercard Joint Cash")
	brands        = strings.Fields("Alder Birch Cedar Delta Ember Fjord Grove Harbor Iris Juniper Kestrel Lagoon Maple Nectar Onyx Pine Quartz River Summit Tundra")
	businessTypes = strings.Fields("Market Cafe Fuel Books Pharmacy Grill Hardware Transit Cinema Bakery")
	notes         = strings.Fields("weekly gift trip lunch repair school office family renewal supplies")
)

type row struct {
	Date                           money.Date
	Account, Payee, Category, Note string
	Cents                          int64
}

// ledger is the data that both programs load and from which expected results are computed. It is sorted by
// date.
type ledger []row

func payeeName(i int) string {
	return fmt.Sprintf("%s %s %04d", brands[i%20], businessTypes[i/20%10], i)
}

func categoryName(i int) string {
	if i < 2 {
		return fmt.Sprint("Income ", i)
	}
	return fmt.Sprintf("Expense %02d", i)
}

// generateLedger distributes rows evenly over ten years: 3% are income and 30% have a note.
func generateLedger() ledger {
	state := uint32(42)
	randomBelow := func(limit int) int {
		state = state*1664525 + 1013904223
		return int(uint64(state) * uint64(limit) >> 32)
	}
	days := lastDate.DaysSince(firstDate) + 1
	rows := make(ledger, ledgerRows)
	for i := range rows {
		payee := randomBelow(payees)
		income := randomBelow(100) < 3
		r := row{Date: firstDate.AddDays(i * days / ledgerRows), Account: accounts[randomBelow(len(accounts))], Payee: payeeName(payee)}
		if income {
			r.Category = categoryName(payee % 2)
			r.Cents = int64(100000 + randomBelow(300000))
		} else {
			r.Category = categoryName(2 + payee%(categories-2))
			r.Cents = -int64(100 + randomBelow(14900))
		}
		if randomBelow(100) < 30 {
			r.Note = notes[randomBelow(10)] + " " + notes[randomBelow(10)]
		}
		rows[i] = r
	}
	return rows
}

func (l ledger) writeCSV(b *testing.B, path string) string {
	records := [][]string{{"Date", "Account", "Description", "Category", "Notes", "Amount"}}
	for _, r := range l {
		records = append(records, []string{string(r.Date), r.Account, r.Payee, r.Category, r.Note, money.Currency("USD").Format(r.Cents)})
	}
	file, err := os.Create(path)
	require.NoError(b, err)
	require.NoError(b, csv.NewWriter(file).WriteAll(records))
	require.NoError(b, file.Close())
	return path
}

// newestDates returns the dates of the newest 50 rows that satisfy match.
func (l ledger) newestDates(match func(row) bool) []money.Date {
	dates := []money.Date{}
	for _, r := range slices.Backward(l) {
		if match(r) {
			if dates = append(dates, r.Date); len(dates) == 50 {
				break
			}
		}
	}
	return dates
}

func (l ledger) sum(match func(row) bool) (cents int64) {
	for _, r := range l {
		if match(r) {
			cents += r.Cents
		}
	}
	return cents
}
