package pipeline_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// BenchmarkEverything times each operation on each transport, and each page, for the demo household with FF_BENCH_ROWS added rows,
// among 1,000 other users. With FF_BENCH_SHAPE=messy the rows have long unique descriptors and many splits and transfers.
func BenchmarkEverything(b *testing.B) {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("FF_BENCH_ROWS"), "1000"))
	require.NoError(b, err)
	slog.SetLogLoggerLevel(slog.LevelWarn)
	server := apptest.Start(b)
	server.Clock.Set(noon)
	for range 1000 {
		other := server.NewUser()
		other.AddTransaction(other.CreateAccount("Checking", ledger.Checking), "2026-01-02", -100, "Corner Market", "groceries")
	}
	user := server.NewDemoUser()
	account, excluded := insertRows(b, user, rows, os.Getenv("FF_BENCH_SHAPE") == "messy")
	require.NoError(b, server.DB.Write(b.Context(), func(tx *gorm.DB) error {
		return tx.Exec(map[string]string{"postgres": "ANALYZE", "sqlite": "SELECT 1"}[tx.Name()]).Error // as autovacuum would
	}))

	client := user.NewKeyClient(withHighLimits)
	require.NoError(b, server.Purchases.SetLimits(b.Context(), user.ID, client.Connection.Policy.Spending, true))
	restricted := user.NewKeyClient(apptest.WithoutAccounts(excluded.ID), apptest.WithoutCategories(user.GetCategory("health").ID),
		apptest.WithHiddenFields(api.FieldMemo, api.FieldMask), func(f *connection.Policy) { f.Privacy.ShowBalances = true })
	merchantsHidden := user.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant))
	viaMCP := func(send rpcSender) func(*api.Operation, args) {
		return func(op *api.Operation, arguments args) {
			result, rejection := send("tools/call", args{"name": op.Name, "arguments": arguments})
			require.Nil(b, rejection)
			require.False(b, strings.Contains(string(result), `"isError":true`), "%s", result)
		}
	}
	transports := []func(*api.Operation, args){
		func(op *api.Operation, arguments args) { require.Nil(b, client.Send(op, arguments).Err) },
		viaMCP(newHostedSender(b, client)), viaMCP(newConnectorSender(b, client)),
	}

	today := user.Today()
	// Each timed call follows a change to a recent row's amount, so that no response comes from a cache.
	recent := user.AddTransaction(account, today, -100, "Harbor Fuel 23", "groceries")
	afterWrite := func(prepare func() func()) float64 {
		return measureMedianMillis(func() func() {
			run := prepare()
			recent.Amount--
			user.Write(func(v *ledger.View) error { return v.Save(recent) })
			return run
		})
	}
	started := time.Now()
	transports[1](api.ListRecurring.Operation, args{})
	fmt.Printf("\nThe first list_recurring at %d rows took %d ms. Median ms:\n", rows, time.Since(started).Milliseconds())

	fmt.Print("\n| Operation | REST | Hosted MCP | Connector | REST, with exclusions | REST, merchants hidden |\n|---|--:|--:|--:|--:|--:|\n")
	timeRow := func(label string, op *api.Operation, sample func() args) {
		fmt.Print("| ", label)
		for _, transport := range transports {
			fmt.Printf(" | %.2f", afterWrite(func() func() {
				arguments := sample()
				return func() { transport(op, arguments) }
			}))
		}
		for _, limited := range []*apptest.Client{restricted, merchantsHidden} {
			fmt.Print(" |")
			if arguments := sample(); op.Kind == api.Read && limited.Send(op, arguments).Err == nil {
				fmt.Printf(" %.2f", afterWrite(func() func() { return func() { limited.Send(op, arguments) } }))
			}
		}
		fmt.Println(" |")
	}
	for _, op := range api.Catalog() {
		timeRow(op.Name, op, func() args { return buildSampleArguments(b, op, user, client) })
	}
	for _, p := range []probe{
		{api.ListTransactions.Operation, args{}},
		{api.ListTransactions.Operation, args{"page_size": 500}},
		{api.ListTransactions.Operation, args{"category_id": user.GetCategory("taxes").ID}},
		{api.ListTransactions.Operation, args{"category_id": user.GetCategory("food").ID}},
		{api.ListTransactions.Operation, args{"category_id": user.GetCategory("food").ID, "account_id": account.ID}},
		{api.ListTransactions.Operation, args{"pending": true, "account_id": account.ID}},
		{api.ListTransactions.Operation, args{"uncategorized": true}},
		{api.ListTransactions.Operation, args{"max_amount": "-9000"}},
		{api.ListTransactions.Operation, args{"min_amount": "-42.99", "max_amount": "-42.00"}},
		{api.ListTransactions.Operation, args{"max_amount": "-50"}},
		{api.SearchTransactions.Operation, args{"q": "bakery"}},
		{api.SearchTransactions.Operation, args{"q": "harbor fuel 127"}},
		{api.SearchTransactions.Operation, args{"q": "zzqx"}},
		{api.SearchTransactions.Operation, args{"q": "z"}},
		{api.SearchTransactions.Operation, args{"q": "bakery", "max_amount": "-9000"}},
		{api.SearchTransactions.Operation, args{"q": "alder cafe fuel"}},
		{api.GetSpendingByCategory.Operation, args{"start_date": today.Month().Add(-120).First(), "end_date": today.Month().Last()}},
		{api.GetSpendingByCategory.Operation, args{"start_date": today.AddMonths(-12), "end_date": today, "group_by": "merchant"}},
		{api.GetIncomeVsExpenses.Operation, args{"start_date": today.Month().Add(-119).First(), "end_date": today.Month().Last()}},
	} {
		label := strings.NewReplacer(user.GetCategory("taxes").ID, "rare", user.GetCategory("food").ID, "common", account.ID, "ID").
			Replace(string(mustJSON(b, p.args)))
		timeRow(p.op.Name+" "+label, p.op, func() args { return p.args })
	}

	fmt.Print("\n| Page | |\n|---|--:|\n")
	visitor := user.SignIn()
	for _, path := range append(crawlPaths(visitor), "/transactions?q=bakery") {
		fmt.Printf("| %s | %.2f |\n", idPattern.ReplaceAllString(path, "ID"), afterWrite(func() func() { return func() { visitor.Get(path).OK() } }))
	}
}

// crawlPaths crawls the dashboard and returns one path for each route.
func crawlPaths(visitor *pagetest.Visitor) []string {
	links, ids := regexp.MustCompile(`<a [^>]*href="(/[^"?#]*)`), regexp.MustCompile(`[^/]*[\d_][^/]*`)
	paths := []string{"/"}
	kinds := map[string]bool{"/": true}
	for i := 0; i < len(paths); i++ {
		for _, link := range links.FindAllStringSubmatch(visitor.Get(paths[i]).OK().Body, -1) {
			if kind := ids.ReplaceAllString(link[1], "ID"); !kinds[kind] {
				paths = append(paths, link[1])
				kinds[kind] = true
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// measureMedianMillis returns the median duration in milliseconds of the function that prepare returns, over seven runs, or three if it is
// slow.
func measureMedianMillis(prepare func() func()) float64 {
	var durations []time.Duration
	for len(durations) < 3 || len(durations) < 7 && durations[len(durations)-1] < 100*time.Millisecond {
		run := prepare()
		started := time.Now()
		run()
		durations = append(durations, time.Since(started))
	}
	slices.Sort(durations)
	return durations[len(durations)/2].Seconds() * 1000
}

// insertRows inserts rowCount rows over ten years in the user's USD accounts, and returns the first and last of those accounts.
func insertRows(b *testing.B, user *apptest.User, rowCount int, messy bool) (first, last *ledger.Account) {
	random := rand.New(rand.NewPCG(8, 8))
	brands := strings.Fields("Alder Birch Cedar Delta Ember Fjord Grove Harbor")
	trades := strings.Fields("Market Cafe Fuel Books Grill Bakery")
	batch, err := user.Server.Ledgers.BeginBatch(b.Context(), user.ID)
	require.NoError(b, err)
	defer batch.Close(b.Context())
	for done := 0; done < rowCount; done += 1000 {
		require.NoError(b, batch.Write(b.Context(), func(v *ledger.View) error {
			accounts := slices.DeleteFunc(v.Accounts(), func(a *ledger.Account) bool {
				return a.Currency != "USD" || !a.Type.IsLiquid() && a.Type != ledger.Credit
			})
			categories := slices.DeleteFunc(v.Categories(), func(c *ledger.Category) bool { return c.Type != ledger.Expense || c.SystemKey == "taxes" })
			first, last = accounts[0], accounts[len(accounts)-1]
			chunk := make([]*ledger.Transaction, 1000)
			for i := range chunk {
				payee := random.IntN(2000)
				t := &ledger.Transaction{
					Account: accounts[random.IntN(len(accounts))], Date: v.Today().AddDays(-3650 + (done+i)*3650/rowCount), Source: ledger.FromImport,
					Amount: -100 - random.Int64N(15000), Category: categories[payee%len(categories)],
					Merchant: fmt.Sprint(brands[payee%8], " ", trades[payee/8%6], " ", payee),
				}
				t.Description = strings.ToUpper(t.Merchant)
				if messy {
					t.Description = fmt.Sprintf("POS DEBIT %s REF %X%X TERMINAL %d CONTACTLESS", t.Description, random.Uint64(), random.Uint32(), random.IntN(1e8))
					switch random.IntN(5) {
					case 0:
						t.Splits = []ledger.SplitLine{{Amount: -50, Category: t.Category}, {Amount: t.Amount + 50, Category: categories[random.IntN(len(categories))]}}
						t.Category = nil
					case 1:
						t.Category = v.SystemCategory("transfer")
					}
				}
				chunk[i] = t
			}
			return v.Insert(chunk...)
		}))
	}
	require.NoError(b, batch.Publish(b.Context(), func(*ledger.View) error { return nil }))
	return first, last
}
