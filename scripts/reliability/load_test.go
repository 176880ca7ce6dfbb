//go:build reliability

package reliability

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

// startWithMetrics starts a server like site.start, and also returns a function that reads one of its
// metrics.
func startWithMetrics(t *testing.T, env ...string) (s site, server *harness.Server, c client, metric func(name string) float64) {
	address := harness.FreeAddress(t)
	s = newSite(t, t.TempDir(), append(env, "FF_METRICS_LISTEN="+address)...)
	server, c = s.start()
	scraper := newClient(t, "http://"+address, "")
	return s, server, c, func(name string) float64 {
		page := scraper.get("/metrics")
		assert.Empty(t, sensitiveLinePattern.FindString(string(page.body)), "a metric")
		match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (.+)$`).FindSubmatch(page.body)
		require.NotNil(t, match, "no %s in %s", name, page)
		value, err := strconv.ParseFloat(string(match[1]), 64)
		require.NoError(t, err)
		return value
	}
}

// callTool calls op through the hosted MCP endpoint.
func (c client) callTool(op *api.Operation, arguments args) httpResult {
	body, _ := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": args{"name": op.Name, "arguments": arguments}})
	return c.post("/mcp", "application/json", bytes.NewReader(body))
}

func formatLatencies(times []time.Duration) string {
	slices.Sort(times)
	at := func(percent int) time.Duration {
		return times[(len(times)-1)*percent/100].Round(100 * time.Microsecond)
	}
	return fmt.Sprintf("%d calls, median %s, 99th percentile %s, worst %s", len(times), at(50), at(99), at(100))
}

func TestReliabilitySoak_HasBoundedMemory(t *testing.T) {
	t.Parallel()
	const clients = 200
	const interval = 2 * time.Second
	const samples = 20
	_, _, c, metric := startWithMetrics(t)
	account := addAccount(c, "Checking", 5000)
	rows := call(c, api.ListTransactions, nil).Data
	choose := func(random *rand.Rand) (*api.Operation, args) {
		switch row := rows[random.IntN(len(rows))].ID; random.IntN(10) {
		case 0:
			return api.CreateTransaction.Operation, withIdempotencyKey(args{"account_id": account, "amount": "-1.25", "date": "2023-06-01", "merchant": privateText})
		case 1:
			return api.AnnotateTransaction.Operation, withIdempotencyKey(args{"id": row, "memo": fmt.Sprint(privateText, random.Int())})
		case 2, 3:
			return api.SearchTransactions.Operation, args{"q": fmt.Sprint("shop ", random.IntN(5000))}
		case 4, 5:
			return api.ListTransactions.Operation, args{"end_date": fmt.Sprintf("2023-%02d-15", 1+random.IntN(12))}
		case 6:
			return api.GetSpendingByCategory.Operation, args{"start_date": "2023-01-01", "end_date": "2023-12-31"}
		case 7:
			return api.ListAccounts.Operation, args{}
		default:
			return api.GetTransaction.Operation, args{"id": row}
		}
	}

	length := time.Duration(getEnvInt(t, "FF_TEST_SOAK_SECONDS", 20)) * time.Second
	end := time.Now().Add(length)
	cpuBefore := metric("process_cpu_seconds_total")
	var running sync.WaitGroup
	defer running.Wait()
	times := make([][]time.Duration, clients)
	for i := range clients {
		own := newClient(t, c.url, c.token)
		random := rand.New(rand.NewPCG(uint64(i), 0))
		send := own.send
		success := `"data"`
		if i%2 == 1 {
			send = own.callTool
			success = `"structuredContent"`
		}
		running.Go(func() {
			for time.Sleep(interval * time.Duration(i) / clients); time.Now().Before(end); time.Sleep(interval) {
				started := time.Now()
				r := send(choose(random))
				times[i] = append(times[i], time.Since(started))
				if !assert.True(t, r.status == http.StatusOK && bytes.Contains(r.body, []byte(success)), "%s", r) {
					return
				}
			}
		})
	}
	var memory, goroutines []int
	for range samples {
		time.Sleep(length / samples)
		memory = append(memory, int(metric("process_resident_memory_bytes"))>>20)
		goroutines = append(goroutines, int(metric("go_goroutines")))
	}
	running.Wait()

	// The first quarter warms the caches. Using the minimum of the last quarter ignores spikes on a busy
	// machine.
	quarter := func(values []int, n int) []int { return values[(n-1)*samples/4 : n*samples/4] }
	assert.LessOrEqual(t, slices.Min(quarter(memory, 4)), slices.Max(quarter(memory, 2))*5/4+8, "MiB resident: %v", memory)
	assert.LessOrEqual(t, slices.Min(quarter(goroutines, 4)), 4*clients, "goroutines: %v", goroutines)
	t.Logf("%s\nserver CPU: %.1f s\nMiB resident: %v\ngoroutines: %v",
		formatLatencies(slices.Concat(times...)), metric("process_cpu_seconds_total")-cpuBefore, memory, goroutines)
}

// TestReliabilityOverload_ShedsExcessRequests holds the database's write lock, as a stalled disk would, so that calls pile up.
func TestReliabilityOverload_ShedsExcessRequests(t *testing.T) {
	t.Parallel()
	const capacity = 1024
	const excess = 200
	s, _, c, metric := startWithMetrics(t)
	lock := flock.New(s.file + "-writer")
	require.NoError(t, lock.Lock())
	var calls sync.WaitGroup
	defer calls.Wait()
	defer lock.Close()

	var served, shed atomic.Int64
	for range capacity + excess {
		calls.Go(func() {
			switch r := c.send(api.ListAccounts.Operation, nil); {
			case r.status == http.StatusOK:
				served.Add(1)
			case assert.Equal(t, http.StatusServiceUnavailable, r.status, "%s", r) && assert.Equal(t, "1", r.header.Get("Retry-After")):
				shed.Add(1)
			}
		})
	}
	waitUntil(t, "the excess is refused", func() bool { return shed.Load() >= excess })
	assert.Equal(t, http.StatusOK, c.get("/livez").status)
	assert.EqualValues(t, excess, metric("finfence_requests_shed_total"))
	t.Logf("%.0f MiB resident with %d calls waiting", metric("process_resident_memory_bytes")/(1<<20), capacity)

	require.NoError(t, lock.Unlock())
	calls.Wait()
	assert.EqualValues(t, capacity, served.Load())
	assert.Equal(t, capacity, s.countRows("audit_log"))
	call(c, api.ListAccounts, nil)
}

func TestReliabilityLargeImport_DoesNotBlockOtherCalls(t *testing.T) {
	t.Parallel()
	rows := getEnvInt(t, "FF_TEST_IMPORT_ROWS", 40_000)
	s := newSite(t, t.TempDir())
	_, c := s.start()
	addAccount(c, "Checking", 1)
	row := call(c, api.ListTransactions, nil).Data[0].ID
	file := filepath.Join(s.Home, "statement.csv")
	require.NoError(t, os.WriteFile(file, []byte(buildStatement(0, rows)), 0o600))

	during := func(name string, run func() error) {
		before := s.countRows("transactions")
		started := time.Now()
		done := make(chan error, 1)
		go func() { done <- run() }()
		var times []time.Duration
		stages := map[int]bool{}
		for len(done) == 0 {
			asked := time.Now()
			if len(times)%2 == 0 {
				call(c, api.ListTransactions, nil)
			} else {
				call(c, api.AnnotateTransaction, withIdempotencyKey(args{"id": row, "memo": fmt.Sprint(privateText, len(times))}))
			}
			times = append(times, time.Since(asked))
			if written := s.countRows("transactions") - before; written > 0 && written < rows {
				stages[written] = true
			}
			time.Sleep(10 * time.Millisecond)
		}
		require.NoError(t, <-done)
		assert.Equal(t, before+rows, s.countRows("transactions"))
		assert.GreaterOrEqual(t, len(stages), 3, "%s: points in the import between which another call was answered", name)
		t.Logf("%s: %d rows in %s, beside %s", name, rows, time.Since(started).Round(100*time.Millisecond), formatLatencies(times))
	}
	during("by command", s.Command(s.Finfence, "import", "--user", harness.Email, "--account", "By command", "--type", "checking", "--sign", "keep", file).Run)
	during("through the API", func() error {
		uploader := c
		uploader.http = &http.Client{} // no time limit
		_, err := decode[api.Result[api.Import]](uploader.send(api.ImportStatement.Operation, buildImportArgs("Through the API", buildStatement(rows, rows))))
		return err
	})
}
