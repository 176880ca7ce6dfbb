//go:build reliability

package reliability

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
)

const (
	editors       = 4
	rowsPerImport = 40
)

// workload edits one account and imports into another. It retries each write until it is acknowledged, and
// records the expected ledger state.
type workload struct {
	site
	client           client
	edited, imported string
	categories       []string
	stopping         atomic.Bool
	running          sync.WaitGroup
	// acknowledged counts writes, and replayed counts those whose first response was lost.
	acknowledged, replayed atomic.Int64

	mutex        sync.Mutex
	rows         map[string]api.Transaction
	requests     []string
	edits        int
	importedRows int
}

func startWorkload(s site, c client) *workload {
	w := &workload{
		site: s, client: c, edited: addAccount(c, "Edited", 1), imported: addAccount(c, "Imported", 1), importedRows: 1,
		categories: queryColumn[string](s, "SELECT id FROM categories WHERE type <> 'transfer'"), rows: map[string]api.Transaction{},
	}
	for seed := range uint64(editors) {
		random := rand.New(rand.NewPCG(seed, 0))
		w.startLoop(5*time.Millisecond, func() error { return w.editRow(random) })
	}
	w.startLoop(100*time.Millisecond, w.importFile)
	s.t.Cleanup(w.stop)
	return w
}

func (w *workload) startLoop(pause time.Duration, work func() error) {
	w.running.Go(func() {
		for !w.stopping.Load() {
			if err := work(); w.t.Context().Err() != nil || !assert.NoError(w.t, err) {
				return
			}
			time.Sleep(pause)
		}
	})
}

func (w *workload) stop() {
	w.stopping.Store(true)
	w.running.Wait()
}

// waitForWrites waits until writes additional writes have been acknowledged.
func (w *workload) waitForWrites(writes int) {
	goal := w.acknowledged.Load() + int64(writes)
	waitUntil(w.t, "writes go on", func() bool { return w.acknowledged.Load() >= goal })
}

// write calls op with retries, and records the request id once the call is acknowledged.
func (w *workload) write(op *api.Operation, arguments args) httpResult {
	r := w.client.sendWithRetry(op, arguments)
	if r.status == http.StatusOK {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.requests = append(w.requests, r.header.Get(api.HeaderRequestID))
		w.acknowledged.Add(1)
		if r.header.Get(api.HeaderReplayed) != "" {
			w.replayed.Add(1)
		}
	}
	return r
}

// editRow creates a row and applies a random prefix of update, annotate, split and delete.
func (w *workload) editRow(random *rand.Rand) error {
	date := func() string { return fmt.Sprintf("2025-%02d-%02d", 1+random.IntN(12), 1+random.IntN(28)) }
	category := func() string { return w.categories[random.IntN(len(w.categories))] }
	spent := -2 - random.Int64N(50_000)
	steps := []struct {
		op        *api.Operation
		arguments args
	}{
		{api.CreateTransaction.Operation, args{"account_id": w.edited, "amount": formatDollars(1 + random.Int64N(50_000)), "date": date(), "merchant": privateText}},
		{api.UpdateTransaction.Operation, args{"amount": formatDollars(spent), "date": date()}},
		{api.AnnotateTransaction.Operation, args{"category_id": category(), "memo": privateText}},
		{api.SplitTransaction.Operation, args{"slices": []args{
			{"amount": formatDollars(spent / 2), "category_id": category()}, {"amount": formatDollars(spent - spent/2), "category_id": category()},
		}}},
		{api.DeleteTransaction.Operation, args{}},
	}
	var row api.Transaction
	for _, step := range steps[:1+random.IntN(len(steps))] {
		if row.ID != "" {
			step.arguments["id"] = row.ID
		}
		if step.op == api.UpdateTransaction.Operation || step.op == api.SplitTransaction.Operation {
			step.arguments["expected_version"] = row.Version
		}
		result, err := decode[api.Result[api.Transaction]](w.write(step.op, withIdempotencyKey(step.arguments)))
		if err != nil {
			return fmt.Errorf("%s: %w", step.op.Name, err)
		}
		row = result.Data
		w.mutex.Lock()
		w.rows[row.ID] = row
		if step.op == api.DeleteTransaction.Operation {
			delete(w.rows, row.ID)
		}
		w.edits++
		w.mutex.Unlock()
	}
	return nil
}

func (w *workload) importFile() error {
	arguments := buildImportArgs("Imported", buildStatement(w.importedRows, rowsPerImport))
	// An interrupted import blocks the next one until its lease expires.
	r := w.client.retryWhile(func() httpResult { return w.write(api.ImportStatement.Operation, arguments) }, func(r httpResult) bool { return r.status == http.StatusConflict })
	_, err := decode[api.Result[api.Import]](r)
	w.importedRows += rowsPerImport
	return err
}

// verify stops the workload and asserts that the ledger contains each acknowledged write exactly once, and
// nothing else.
func (w *workload) verify() {
	w.stop()
	edited := w.listTransactions(w.edited)
	imported := w.listTransactions(w.imported)
	w.verifyTotals(w.edited, edited)
	w.verifyTotals(w.imported, imported)

	assert.Len(w.t, edited, len(w.rows)+1, "the edited account's rows, with its first")
	for id, row := range w.rows {
		require.Equal(w.t, row, edited[id])
	}
	amounts := map[int64]bool{}
	for _, row := range imported {
		amounts[parseCents(w.t, row.Amount)] = true
	}
	assert.Equal(w.t, []int{w.importedRows, w.importedRows}, []int{len(imported), len(amounts)}, "imported rows, and different ones")

	audited := queryColumn[string](w.site, "SELECT request_id FROM audit_log WHERE outcome IN ('OK', 'REPLAYED', 'STARTED')")
	slices.Sort(audited)
	for _, id := range w.requests {
		_, found := slices.BinarySearch(audited, id)
		require.True(w.t, found, "request %s has no audit row", id)
	}
	assert.Equal(w.t, w.edits, w.countRows(`audit_log WHERE outcome = 'OK' AND operation IN
		('create_transaction', 'update_transaction', 'annotate_transaction', 'split_transaction', 'delete_transaction')`), "audited edits")
	w.t.Logf("%d acknowledged writes (%d edits, %d imported rows), %d of them replayed after a lost answer",
		w.acknowledged.Load(), w.edits, w.importedRows-1, w.replayed.Load())
}

func (w *workload) listTransactions(account string) map[string]api.Transaction {
	rows := map[string]api.Transaction{}
	for arguments := (args{"account_id": account, "page_size": 500}); ; {
		page := call(w.client, api.ListTransactions, arguments)
		for _, row := range page.Data {
			rows[row.ID] = row
		}
		if !page.Pagination.HasMore {
			return rows
		}
		arguments["cursor"] = page.Pagination.NextCursor
	}
}

// verifyTotals recomputes the sums of rows and compares them with the totals stored for account.
func (w *workload) verifyTotals(account string, rows map[string]api.Transaction) {
	incomes := queryColumn[string](w.site, "SELECT id FROM categories WHERE type = 'income'")
	sums := map[string]int64{}
	for _, row := range rows {
		parts := row.Splits
		if parts == nil {
			parts = []api.SplitLine{{Amount: row.Amount, CategoryID: row.CategoryID}}
		}
		for _, part := range parts {
			month := string(row.Date[:7])
			amount := parseCents(w.t, part.Amount)
			sums["balance"] += amount
			sums[month+" posted"] += amount
			kind := " income"
			if !slices.Contains(incomes, part.CategoryID) && (part.CategoryID != "" || amount < 0) {
				kind = " expenses"
				amount = -amount
			}
			sums[month+kind] += amount
			sums[month+kind+" in "+part.CategoryID] += amount
		}
	}
	maps.DeleteFunc(sums, func(_ string, sum int64) bool { return sum == 0 })
	var recounted []string
	for name, sum := range sums {
		recounted = append(recounted, fmt.Sprint(name, " = ", sum))
	}
	assert.ElementsMatch(w.t, recounted, queryColumn[string](w.site, `
		WITH totals AS (SELECT t.*, COALESCE(c.id, '') AS category FROM monthly_totals t LEFT JOIN categories c ON c.num = t.category_num)
		SELECT label || ' = ' || amount FROM (
			SELECT account_num, 'balance' AS label, amount FROM balances
			UNION ALL SELECT account_num, month || ' posted', posted FROM monthly_flows
			UNION ALL SELECT account_num, month || ' income', income FROM monthly_flows
			UNION ALL SELECT account_num, month || ' expenses', expenses FROM monthly_flows
			UNION ALL SELECT account_num, month || ' income in ' || category, income FROM totals
			UNION ALL SELECT account_num, month || ' expenses in ' || category, expenses FROM totals
		) sums WHERE amount <> 0 AND account_num = (SELECT num FROM accounts WHERE id = $1)`, account))
}
