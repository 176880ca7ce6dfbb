package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type object = map[string]any

func toJSON(b *testing.B, value any) []byte {
	data, err := json.Marshal(value)
	require.NoError(b, err)
	return data
}

func encodeRequest(b *testing.B, method string, params object) []byte {
	return toJSON(b, object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

// decodeToolResult decodes the structured content of the JSON-RPC response reply into target.
func decodeToolResult(b *testing.B, reply []byte, target any) {
	var message struct {
		Result struct{ StructuredContent json.RawMessage }
	}
	require.NoError(b, json.Unmarshal(reply, &message))
	require.NotNil(b, message.Result.StructuredContent, "%s", reply)
	require.NoError(b, json.Unmarshal(message.Result.StructuredContent, target))
}

// httpClient is an MCP client on one HTTP connection. It starts no goroutines, because it shares CPU cores
// with the server that it measures.
type httpClient struct {
	conn   net.Conn
	reader *bufio.Reader
	head   string
	body   bytes.Buffer
}

func dial(b *testing.B, address, key string) *httpClient {
	conn, err := net.Dial("tcp", address)
	require.NoError(b, err)
	b.Cleanup(func() { conn.Close() })
	head := "POST /mcp HTTP/1.1\r\nHost: " + address + "\r\nAuthorization: Bearer " + key + "\r\nContent-Type: application/json\r\n" +
		"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25\r\nContent-Length: "
	return &httpClient{conn: conn, reader: bufio.NewReaderSize(conn, 128<<10), head: head}
}

// send sends message and returns the response body, which is valid until the next call.
func (h *httpClient) send(message []byte) ([]byte, error) {
	if _, err := fmt.Fprintf(h.conn, "%s%d\r\n\r\n%s", h.head, len(message), message); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(h.reader, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	h.body.Reset()
	_, err = h.body.ReadFrom(response.Body)
	return h.body.Bytes(), err
}

// call calls tool and returns the time from the first byte of the request to the last byte of the
// response.
func (h *httpClient) call(b *testing.B, tool string, args object, target any) time.Duration {
	message := encodeRequest(b, "tools/call", object{"name": tool, "arguments": args})
	started := time.Now()
	reply, err := h.send(message)
	elapsed := time.Since(started)
	require.NoError(b, err)
	decodeToolResult(b, reply, target)
	return elapsed
}

// childProcess is a process that exchanges lines over standard input and output.
type childProcess struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
	log bytes.Buffer
}

func spawn(b *testing.B, cmd *exec.Cmd) *childProcess {
	c := &childProcess{cmd: cmd}
	cmd.Stderr = &c.log
	out, err := cmd.StdoutPipe()
	require.NoError(b, err)
	c.in, err = cmd.StdinPipe()
	require.NoError(b, err)
	c.out = bufio.NewReaderSize(out, 128<<10)
	require.NoError(b, cmd.Start())
	return c
}

// sendLine writes line and returns the next output line that contains marker.
func (c *childProcess) sendLine(b *testing.B, line []byte, marker string) []byte {
	_, err := c.in.Write(append(line, '\n'))
	for err == nil {
		if line, err = c.out.ReadBytes('\n'); bytes.Contains(line, []byte(marker)) {
			return line
		}
	}
	b.Fatalf("%s: %v, %v\n%s", c.cmd, err, c.cmd.Wait(), &c.log)
	return nil
}

func (c *childProcess) stop(b *testing.B) {
	require.NoError(b, c.in.Close())
	require.NoError(b, c.cmd.Wait(), &c.log)
}

// readPeakMiB returns the peak resident memory of process pid. It requires Linux.
func readPeakMiB(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	kib, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(string(status))[1], 64)
	require.NoError(b, err)
	return kib / 1024
}

// measureMedianMS calls run repeatedly and returns the median of the durations that it reports, in
// milliseconds.
func measureMedianMS(times int, run func(i int) time.Duration) float64 {
	elapsed := make([]time.Duration, times)
	for i := range elapsed {
		elapsed[i] = run(i)
	}
	return median(elapsed)
}

func median(elapsed []time.Duration) float64 {
	slices.Sort(elapsed)
	return elapsed[len(elapsed)/2].Seconds() * 1000
}

// table collects the results as a Markdown table.
type table struct{ strings.Builder }

// add appends a row of results for which lower is better.
func (t *table) add(work, unit string, peer, ours, target float64) {
	t.addRatio(work, unit, peer, ours, peer/ours, target)
}

func (t *table) addRatio(work, unit string, peer, ours, ratio, target float64) {
	if t.Len() == 0 {
		t.WriteString("| Work | Peer | Finfence | Ratio | Target | |\n|---|--:|--:|--:|--:|---|\n")
	}
	verdict := "met"
	if ratio < target {
		verdict = "missed"
	}
	fmt.Fprintf(t, "| %s | %s %s | %s %s | %sx | %gx | %s |\n", work, formatNumber(peer), unit, formatNumber(ours), unit, formatNumber(ratio), target, verdict)
}

func formatNumber(value float64) string {
	switch {
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	case value >= 10:
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return strconv.FormatFloat(value, 'f', 2, 64)
}
