package bench

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

const baselineVariable = "FF_BENCH_CEILING"

// TestMain can also run this program as the throughput baseline: a no-op tool on mcp-go and gin.
func TestMain(m *testing.M) {
	address := os.Getenv(baselineVariable)
	if address == "" {
		os.Exit(m.Run())
	}
	tools := server.NewMCPServer("ceiling", "1")
	tools.AddTool(mcp.NewTool("get_transaction"), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(call.GetString("id", "")), nil
	})
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST("/mcp", gin.WrapH(server.NewStreamableHTTPServer(tools, server.WithStateLess(true), server.WithDisableStreaming(true))))
	fmt.Println("listening")
	log.Fatal(router.Run(address))
}

// buildLookups returns get_transaction requests for rows across the ledger, and the id that each response
// must contain.
func (c *comparison) buildLookups() (messages, ids [][]byte) {
	for days := 0; days < 3600; days += 100 {
		var page api.TransactionPage
		c.ours.call(c.B, "list_transactions", object{"end_date": lastDate.AddDays(-days)}, &page)
		for _, t := range page.Data {
			messages = append(messages, encodeRequest(c.B, "tools/call", object{"name": "get_transaction", "arguments": object{"id": t.ID}}))
			ids = append(ids, []byte(t.ID))
		}
	}
	return messages, ids
}

func (c *comparison) compareThroughput() {
	address := harness.FreeAddress(c)
	self, err := os.Executable()
	require.NoError(c, err)
	harness.Start(c, c.site.With(baselineVariable+"="+address).Command(self)).Await("listening")
	time.Sleep(200 * time.Millisecond)

	messages, ids := c.buildLookups()
	perSecond := func(address string) float64 {
		const clients = 32
		const period = 5 * time.Second
		var calls atomic.Int64
		var running errgroup.Group
		end := time.Now().Add(period)
		for range clients {
			client := dial(c.B, address, c.key)
			running.Go(func() error {
				for time.Now().Before(end) {
					i := int(calls.Add(1)) % len(messages)
					if reply, err := client.send(messages[i]); err != nil || !bytes.Contains(reply, ids[i]) {
						return fmt.Errorf("unexpected response %s: %w", reply, err)
					}
				}
				return nil
			})
		}
		require.NoError(c, running.Wait())
		return float64(calls.Load()) / period.Seconds()
	}
	baseline := perSecond(address)
	ours := perSecond(c.server.Address)
	c.table.addRatio("get_transaction by 32 clients, against an empty tool", "calls/s", baseline, ours, ours/baseline, 0.25)
}

func (c *comparison) compareConnectors() {
	messages, ids := c.buildLookups()
	timed := func(i int, send func([]byte) []byte) time.Duration {
		started := time.Now()
		reply := send(messages[i])
		elapsed := time.Since(started)
		require.Contains(c, string(reply), string(ids[i]))
		return elapsed
	}
	measure := func(command func() *exec.Cmd) (start, added, memory float64) {
		var program *childProcess
		start = measureMedianMS(7, func(int) time.Duration {
			if program != nil {
				program.stop(c.B)
			}
			started := time.Now()
			program = spawn(c.B, command())
			program.sendLine(c.B, encodeRequest(c.B, "initialize", object{
				"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"},
			}), "serverInfo")
			initialized := toJSON(c.B, object{"jsonrpc": "2.0", "method": "notifications/initialized"})
			program.sendLine(c.B, append(append(initialized, '\n'), encodeRequest(c.B, "tools/list", object{})...), "get_transaction")
			return time.Since(started)
		})
		var direct, through []time.Duration
		for i := range 500 {
			direct = append(direct, timed(i, func(message []byte) []byte {
				reply, err := c.ours.send(message)
				require.NoError(c, err)
				return reply
			}))
			through = append(through, timed(i, func(message []byte) []byte { return program.sendLine(c.B, message, `"result"`) }))
		}
		memory = readPeakMiB(c.B, program.cmd.Process.Pid)
		program.stop(c.B)
		return start, median(through) - median(direct), memory
	}

	theirStart, theirAdded, theirMemory := measure(func() *exec.Cmd {
		return c.site.Command(harness.Path(c, "scripts", "node_modules", ".bin", "mcp-remote"), c.server.URL+"/mcp",
			"--allow-http", "--no-oauth", "--header", "Authorization:Bearer "+c.key)
	})
	ourStart, ourAdded, ourMemory := measure(func() *exec.Cmd {
		return c.site.With("FF_BASE_URL="+c.server.URL, "FF_API_KEY="+c.key).Command(c.site.Connector)
	})
	c.table.add("Connector against mcp-remote: start to tool list", "ms", theirStart, ourStart, 10)
	c.table.add("Connector against mcp-remote: time that a call adds", "ms", theirAdded, ourAdded, 2)
	c.table.add("Connector against mcp-remote: peak memory", "MiB", theirMemory, ourMemory, 5)
}
