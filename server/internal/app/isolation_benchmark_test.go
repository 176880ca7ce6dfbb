package app_test

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// BenchmarkIsolation prints a second user's worst latency for a read and for a
// write while the first user runs each large job on FF_BENCH_ROWS rows
// (default 100,000). The target is 250 ms. Run it with -benchtime 1x.
func BenchmarkIsolation(b *testing.B) {
	rowCount, err := strconv.Atoi(cmp.Or(os.Getenv("FF_BENCH_ROWS"), "100000"))
	require.NoError(b, err)
	slog.SetLogLoggerLevel(slog.LevelWarn)
	server := apptest.Start(b)
	measure := newLatencyProbe(b, server.NewUser())
	user := server.NewUser()
	key := user.NewKeyClient()
	browser := user.SignIn()
	today := user.Today()

	category := apptest.Call(key, api.CreateCategory, apptest.Args{"name": "Boats"}).Data
	user.Write(func(v *ledger.View) error {
		return categorize.SaveRule(v, categorize.Rule{Kind: categorize.ByText, Pattern: "MARINA", CategoryID: category.ID})
	})
	importRows := func(account string, count int) api.Import {
		report := apptest.Call(key, api.ImportStatement, apptest.Args{"account": account, "sign": "keep", "content": buildStatement(today, count, rowCount)}).Data
		require.Equal(b, count, report.Added)
		return report
	}
	undoCall := func(call apptest.Response) {
		require.Nil(b, call.Err)
		browser.Post("/activity/undo/"+call.Header.Get(api.HeaderRequestID), nil).OK()
	}

	fmt.Printf("\n| Job at %d rows | Job ms | Probes | Worst read ms | Worst write ms |\n|---|--:|--:|--:|--:|\n", rowCount)
	measure("none", func() { time.Sleep(time.Second) })
	var imported api.Import
	measure("import", func() { imported = importRows("Main", rowCount) })
	measure("28 merchant reports", func() {
		runConcurrently(28, func(i int) {
			arguments := apptest.Args{"start_date": today.AddDays(-3600 + i), "end_date": today, "group_by": "merchant"}
			assert.Nil(b, key.Send(api.GetSpendingByCategory.Operation, arguments).Err)
		})
	})
	measure("1,000 writes from 100 clients", func() {
		arguments := apptest.Args{"account_id": imported.Accounts[0].AccountID, "amount": "-1.25", "date": today, "merchant": "Kiosk"}
		runConcurrently(100, func(int) {
			for range 10 {
				assert.Nil(b, key.Send(api.CreateTransaction.Operation, arguments).Err)
			}
		})
	})
	measure("two paused downloads", func() {
		for range 2 {
			defer startDownload(b, user, browser).Close()
		}
		time.Sleep(time.Second)
		other := server.NewUser()
		other.SignIn().Get("/settings/data").Press("Download", pagetest.Fields{"password": other.Password}).OK()
	})
	var deletion apptest.Response
	measure("delete_category", func() {
		deletion = key.Send(api.DeleteCategory.Operation, apptest.Args{"id": category.ID, "merge_into_category_id": user.GetCategory("travel").ID})
	})
	require.Contains(b, string(deletion.Body), strconv.Itoa(rowCount))
	measure("undo of delete_category", func() { undoCall(deletion) })
	require.Contains(b, string(key.Send(api.ListCategories.Operation, nil).Body), category.ID)
	measure("undo of the import", func() { browser.Get("/import/" + imported.ID).Press("Undo this import").OK() })
	require.Empty(b, apptest.Call(key, api.SearchTransactions, apptest.Args{"q": "marina"}).Data)

	source := importRows("Duplicate", rowCount).Accounts[0].AccountID
	target := importRows("Original", rowCount/10).Accounts[0].AccountID
	measure("account merge", func() {
		browser.Get("/accounts/"+source+"/merge").Press("Preview", pagetest.Fields{"into": target}).Press("Merge").OK()
	})
	require.NotContains(b, string(key.Send(api.ListAccounts.Operation, nil).Body), source)
	measure("undo of the account merge", func() { browser.Get("/accounts").Press("Undo merging Duplicate").OK() })
}

// newLatencyProbe returns a function that runs job, while user reads and writes every 5 ms, and prints a table row.
func newLatencyProbe(b *testing.B, user *apptest.User) func(name string, job func()) {
	key := user.NewKeyClient()
	row := user.AddTransaction(user.CreateAccount("Checking", ledger.Checking), "2026-01-02", -100, "Corner Market", "groceries")
	requests := []func(count int) apptest.Response{
		func(int) apptest.Response { return key.Send(api.ListTransactions.Operation, nil) },
		func(count int) apptest.Response {
			return key.Send(api.AnnotateTransaction.Operation, apptest.Args{"id": row.ID, "memo": strconv.Itoa(count)})
		},
	}
	return func(name string, job func()) {
		var worst [2]time.Duration
		var counts [2]int
		var probes sync.WaitGroup
		done := make(chan struct{})
		for i, request := range requests {
			probes.Go(func() {
				for {
					started := time.Now()
					assert.Nil(b, request(counts[i]).Err, name)
					worst[i] = max(worst[i], time.Since(started))
					counts[i]++
					select {
					case <-done:
						return
					case <-time.After(5 * time.Millisecond):
					}
				}
			})
		}
		started := time.Now()
		defer func() {
			elapsed := time.Since(started)
			close(done)
			probes.Wait()
			fmt.Printf("| %s | %d | %d | %d | %d |\n", name, elapsed.Milliseconds(), counts[0]+counts[1], worst[0].Milliseconds(), worst[1].Milliseconds())
		}()
		job()
	}
}

// buildStatement returns the newest count rows of a CSV file that has total rows over ten years, at 2,000 merchants.
func buildStatement(today money.Date, count, total int) string {
	var file strings.Builder
	file.WriteString("Date,Description,Amount\n")
	for i := range count {
		merchant := i * 7 % 2000
		fmt.Fprintf(&file, "%s,MARINA %c%c%cVILLE,-%d.%02d\n", today.AddDays(-i*3650/total), 'A'+merchant%26, 'A'+merchant/26%26, 'A'+merchant/676, 1+i%199, i%100)
	}
	return file.String()
}

func runConcurrently(count int, fn func(index int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { fn(i) })
	}
	group.Wait()
}

// startDownload requests user's JSON export, and returns the response body unread.
func startDownload(b *testing.B, user *apptest.User, browser *pagetest.Visitor) io.Closer {
	form := browser.Get("/settings/data").Form("Download").Fill(pagetest.Fields{"password": user.Password, "format": "json"})
	response, err := browser.Client.PostForm(user.Server.URL+form.Action, form.Values)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, response.StatusCode)
	return response.Body
}
