package bench

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const (
	rounds = 9
	// Finfence calls are shorter, so each round samples more of them.
	ourCallsPerRound = 25
)

// comparison contains both programs, loaded with the same ledger.
type comparison struct {
	*testing.B
	rows   ledger
	site   *harness.Site
	server *harness.Server
	key    string
	ours   *httpClient
	theirs peer
	table  table
	edits  int
}

// benchmarkCase is one row of the table. Each function uses the i-th variation of its arguments, verifies
// the result against the ledger and returns the duration.
type benchmarkCase struct {
	name         string
	target       float64
	ours, theirs func(i int) time.Duration
}

func BenchmarkVersusPeers(b *testing.B) {
	c := &comparison{B: b, rows: generateLedger(), site: harness.New(b)}
	budget, peerLoad := preparePeerBudget(b, c.rows)
	ourLoad := c.importLedger()
	c.table.addRatio("Import (Finfence with matching, Actual without)", "rows/s",
		ledgerRows/peerLoad.Seconds(), ledgerRows/ourLoad.Seconds(), peerLoad.Seconds()/ourLoad.Seconds(), 100)

	c.table.add("Start to first answer", "ms", measureMedianMS(5, func(int) time.Duration { return c.measurePeerStartup(budget) }), measureMedianMS(9, c.measureOurStartup), 4)
	reads := c.buildReadCases()
	for _, read := range reads {
		for i := range ourCallsPerRound {
			read.ours(i)
		}
		read.theirs(0)
	}
	c.table.add("Peak memory while serving reads", "MiB", readPeakMiB(b, c.theirs.cmd.Process.Pid), readPeakMiB(b, c.server.PID()), 3)

	cases := append(reads, benchmarkCase{"Edit one transaction, durably", 100, c.measureOurEdit, c.measurePeerEdit})
	ours := make([][]time.Duration, len(cases))
	theirs := make([][]time.Duration, len(cases))
	for round := range rounds {
		for w, work := range cases {
			for call := range ourCallsPerRound {
				c.measureOurEdit(call) // invalidates any cached result
				ours[w] = append(ours[w], work.ours(round*ourCallsPerRound+call))
			}
			theirs[w] = append(theirs[w], work.theirs(round))
			time.Sleep(50 * time.Millisecond) // for the peer's background work, which would share our cores
		}
	}
	for w, work := range cases {
		c.table.add(work.name, "ms", median(theirs[w]), median(ours[w]), work.target)
	}
	c.theirs.stop(b)

	c.compareConnectors()
	c.compareThroughput()
	fmt.Printf("\n%s\nA 4 KiB write and sync takes %s ms on this disk.\n\n", &c.table.Builder, formatNumber(c.measureFsyncMS()))
}

// importLedger imports the ledger with the command-line program and returns the duration.
func (c *comparison) importLedger() time.Duration {
	c.site.AddUser()
	c.key = c.site.Key("bench", "--scopes", api.AllScopes.String(), "--allow-changes", "--rate-limit", "1000000")
	c.server = c.site.Serve()
	c.ours = dial(c.B, c.server.Address, c.key)
	var known api.Result[[]api.Category]
	c.ours.call(c.B, "list_categories", nil, &known)
	for i := range categories {
		category := object{"name": categoryName(i), api.KeyArgument: categoryName(i)}
		if i < 2 {
			category["parent_id"] = known.Data[slices.IndexFunc(known.Data, func(k api.Category) bool { return k.Name == "Income" })].ID
		}
		c.ours.call(c.B, "create_category", category, &struct{}{})
	}

	file := c.rows.writeCSV(c.B, filepath.Join(c.site.Home, "ledger.csv"))
	started := time.Now()
	c.site.Run(c.site.Finfence, "import", "--user", harness.Email, "--sign", "keep", file)
	elapsed := time.Since(started)

	// Each account opens at zero, so that its balance is computed from all ten years, as the peer's is.
	for _, name := range accounts {
		first := slices.IndexFunc(c.rows, func(r row) bool { return r.Account == name })
		c.site.Run(c.site.Finfence, "import", "--user", harness.Email, "--sign", "keep", "--account", name,
			"--balance", "0", "--as-of", string(firstDate.AddDays(-1)), c.rows[first:first+1].writeCSV(c.B, file))
	}
	return elapsed
}

func (c *comparison) measureOurStartup(int) time.Duration {
	require.NoError(c, c.server.Signal(os.Interrupt))
	cmd := c.site.With("FF_LISTEN="+c.server.Address).Command(c.site.Finfence, "serve")
	started := time.Now()
	c.server.Process = harness.Start(c, cmd)
	for {
		if probe, err := net.Dial("tcp", c.server.Address); err == nil {
			probe.Close()
			break
		}
		require.Less(c, time.Since(started), time.Minute)
		time.Sleep(500 * time.Microsecond)
	}
	c.ours = dial(c.B, c.server.Address, c.key)
	waited := time.Since(started)
	return waited + c.measureOurPage("list_transactions", nil, func(row) bool { return true })
}

func (c *comparison) measurePeerStartup(budget string) time.Duration {
	if c.theirs.childProcess != nil {
		c.theirs.stop(c.B)
	}
	started := time.Now()
	c.theirs = startPeer(c.B, budget)
	c.theirs.do(c.B, "open", nil)
	c.theirs.do(c.B, "page", object{})
	return time.Since(started)
}

func (c *comparison) buildReadCases() []benchmarkCase {
	search := func(name string, target float64, word func(i int) string) benchmarkCase {
		match := func(i int) func(row) bool {
			q := word(i)
			return func(r row) bool { return strings.Contains(r.Payee, q) }
		}
		return benchmarkCase{name, target,
			func(i int) time.Duration {
				return c.measureOurPage("search_transactions", object{"q": word(i)}, match(i))
			},
			func(i int) time.Duration { return c.measurePeerPage("search", object{"q": word(i)}, match(i)) }}
	}
	all := func(row) bool { return true }
	return []benchmarkCase{
		{"Newest 50 rows", 2,
			func(int) time.Duration { return c.measureOurPage("list_transactions", nil, all) },
			func(int) time.Duration { return c.measurePeerPage("page", object{}, all) }},
		search("Search, common word", 2, func(i int) string { return businessTypes[i%len(businessTypes)] }),
		search("Search, rare word", 100, func(i int) string { return payeeName(i * 37 % payees) }),
		search("Search, no match", 100, func(i int) string { return fmt.Sprint("zzq", i) }),
		{"Spending by category, 12 months", 5, c.measureOurSpending, func(i int) time.Duration {
			start, end := getTwelveMonthRange(i)
			return c.measurePeerSum("spending", object{"start": start, "end": end}, func(r row) bool { return r.Cents < 0 && r.Date >= start && r.Date <= end })
		}},
		{"Income and expenses, 120 months", 20, c.measureOurFlows, func(i int) time.Duration {
			start, end := getTenYearRange(i)
			return c.measurePeerSum("flows", object{"start": start, "end": end}, func(r row) bool { return r.Date <= end })
		}},
		{"All balances", 20, c.measureOurBalances, func(int) time.Duration { return c.measurePeerSum("balances", nil, all) }},
	}
}

func getTwelveMonthRange(i int) (start, end money.Date) {
	last := lastDate.Month().Add(-i % 100)
	return last.Add(-11).First(), last.Last()
}

func getTenYearRange(i int) (start, end money.Date) {
	last := lastDate.Month().Add(-i % 3)
	return last.Add(-119).First(), last.Last()
}

func (c *comparison) parseCents(decimal string) int64 {
	cents, err := money.Currency("USD").Parse(decimal)
	require.NoError(c, err)
	return cents
}

func (c *comparison) measureOurPage(tool string, args object, match func(row) bool) time.Duration {
	var page api.TransactionPage
	elapsed := c.ours.call(c.B, tool, args, &page)
	dates := []money.Date{}
	for _, t := range page.Data {
		dates = append(dates, t.Date)
		require.True(c, match(row{Payee: t.Description}))
	}
	require.Equal(c, c.rows.newestDates(match), dates)
	return elapsed
}

func (c *comparison) measurePeerPage(work string, args object, match func(row) bool) time.Duration {
	rows, elapsed := c.theirs.do(c.B, work, args)
	dates := []money.Date{}
	for _, r := range rows {
		dates = append(dates, r.Date)
	}
	require.Equal(c, c.rows.newestDates(match), dates)
	return elapsed
}

func (c *comparison) measurePeerSum(work string, args object, match func(row) bool) time.Duration {
	rows, elapsed := c.theirs.do(c.B, work, args)
	var sum int64
	for _, r := range rows {
		sum += r.Amount
	}
	require.Equal(c, c.rows.sum(match), sum, work)
	return elapsed
}

func (c *comparison) measureOurSpending(i int) time.Duration {
	start, end := getTwelveMonthRange(i)
	var spending api.Spending
	elapsed := c.ours.call(c.B, "get_spending_by_category", object{"start_date": start, "end_date": end}, &spending)
	require.Len(c, spending.Data, categories-2)
	require.Equal(c, c.rows.sum(func(r row) bool { return r.Cents < 0 && r.Date >= start && r.Date <= end }), -c.parseCents(spending.Total.Amount))
	return elapsed
}

func (c *comparison) measureOurFlows(i int) time.Duration {
	start, end := getTenYearRange(i)
	var flows struct {
		Data []struct{ Income, Expenses string }
	}
	elapsed := c.ours.call(c.B, "get_income_vs_expenses", object{"start_date": start, "end_date": end}, &flows)
	var net int64
	for _, month := range flows.Data {
		net += c.parseCents(month.Income) - c.parseCents(month.Expenses)
	}
	require.Equal(c, c.rows.sum(func(r row) bool { return r.Date <= end }), net)
	return elapsed
}

func (c *comparison) measureOurBalances(int) time.Duration {
	var page api.Page[api.Account]
	elapsed := c.ours.call(c.B, "list_accounts", nil, &page)
	var sum int64
	for _, account := range page.Data {
		sum += c.parseCents(account.Balance.Amount)
	}
	require.Equal(c, c.rows.sum(func(row) bool { return true }), sum)
	return elapsed
}

// measureOurEdit changes a memo, which also changes the search index.
func (c *comparison) measureOurEdit(int) time.Duration {
	c.edits++
	var page api.TransactionPage
	c.ours.call(c.B, "list_transactions", object{"page_size": 1, "end_date": lastDate.AddDays(-c.edits % 3000)}, &page)
	memo := fmt.Sprint("edit ", c.edits)
	var edited api.Result[api.Transaction]
	elapsed := c.ours.call(c.B, "annotate_transaction", object{"id": page.Data[0].ID, "memo": memo, api.KeyArgument: memo}, &edited)
	require.Equal(c, memo, edited.Data.Memo)
	return elapsed
}

func (c *comparison) measurePeerEdit(i int) time.Duration {
	page, _ := c.theirs.do(c.B, "page", object{})
	note := fmt.Sprint("edit ", i)
	edited, elapsed := c.theirs.do(c.B, "edit", object{"id": page[i].ID, "note": note})
	require.Equal(c, note, edited[0].Notes)
	return elapsed
}

func (c *comparison) measureFsyncMS() float64 {
	file, err := os.Create(filepath.Join(c.site.Home, "sync"))
	require.NoError(c, err)
	defer file.Close()
	return measureMedianMS(201, func(int) time.Duration {
		started := time.Now()
		_, err := file.WriteAt(make([]byte, 4096), 0)
		require.NoError(c, err)
		require.NoError(c, file.Sync())
		return time.Since(started)
	})
}
