package importer_test

import (
	"fmt"
	"math/rand/v2"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// generateBankFile returns ten years of a checking account with 2,000 payees, newest first.
func generateBankFile(rows int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	shops := []string{"SAFEWAY", "SHELL OIL", "SQ *BLUE BAKERY", "CORNER BOOKS", "UBER TRIP", "TST* HARBOR DINER", "CITY PARKING", "NORTHSIDE HARDWARE"}
	file := append(make([]byte, 0, 72*rows), "Date,Description,Amount,Transaction ID\n"...)
	for i := range rows {
		payee := random.IntN(2000)
		file = fmt.Appendf(file, "%s,%s %c%c #%04d OAKLAND CA,%s,T%09d\n", money.Date("2026-12-31").AddDays(-i*3650/rows),
			shops[payee%len(shops)], 'A'+payee/8%26, 'A'+payee/8/26, random.IntN(10_000), money.Currency("USD").Format(-100-random.Int64N(20_000)), i)
	}
	return file
}

// BenchmarkImport reads, matches, classifies and stores a file. "new" finds a
// tenth of its rows already in the account, and "again" finds all of them.
// Run one size at a time, with -benchtime 1x, for the peak to be that size's.
func BenchmarkImport(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		for name, existing := range map[string]int{"new": rows / 10, "again": rows} {
			b.Run(fmt.Sprintf("%d/%s", rows, name), func(b *testing.B) {
				var peak uint64
				for range b.N {
					b.StopTimer()
					o := newTestUser(b, apptest.Start(b))
					run := func(data []byte) importer.Report {
						report, err := o.Server.Importer.Import(b.Context(), importer.Request{
							Viewer: ledger.Owner(o.ID), Data: data, Options: importer.Options{Account: "Main"},
						})
						require.NoError(b, err)
						return report
					}
					run(truncateToRows(generateBankFile(rows), existing))
					data := generateBankFile(rows)
					stop := watchMemory(&peak)
					b.StartTimer()
					report := run(data)
					b.StopTimer()
					stop()
					require.Equal(b, []int{rows - existing, existing}, []int{report.Added, report.Duplicates})
				}
				b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
				b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
			})
		}
	}
}

func truncateToRows(file []byte, rows int) []byte {
	for i, c := range file {
		if c == '\n' {
			rows--
			if rows < 0 {
				return file[:i]
			}
		}
	}
	return file
}

// watchMemory records in peak the most memory that the Go runtime has mapped.
func watchMemory(peak *uint64) (stop func()) {
	done := make(chan struct{})
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for {
			metrics.Read(samples)
			*peak = max(*peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case done <- struct{}{}:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() { <-done }
}
