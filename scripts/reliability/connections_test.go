//go:build reliability

package reliability

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
)

// dial connects to address and writes start, the beginning of a request, with each \n converted to CRLF.
func dial(t *testing.T, address, start string) net.Conn {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(waitTimeout)))
	_, err = io.WriteString(conn, strings.ReplaceAll(start, "\n", "\r\n"))
	require.NoError(t, err)
	return conn
}

func (c client) buildRequestHead(route, more string) string {
	return route + " HTTP/1.1\nHost: localhost\nAuthorization: Bearer " + c.token + "\nContent-Type: application/json\n" + more
}

func TestReliabilitySlowClients_AreDisconnected(t *testing.T) {
	t.Parallel()
	server, c := newSite(t, t.TempDir()).start()
	var clients sync.WaitGroup
	defer clients.Wait()
	for name, start := range map[string]string{
		"silence":                  "",
		"half the headers":         c.buildRequestHead("GET /v1/accounts", ""),
		"half a body":              c.buildRequestHead("POST /v1/categories", "Content-Length: 100\n\n{"),
		"half a chunked body":      c.buildRequestHead("POST /mcp", "Transfer-Encoding: chunked\n\n1\n{\n"),
		"a large body, only named": c.buildRequestHead("POST /v1/statements", "Content-Length: 16000000\n\n{"),
		"a body that nobody reads": c.buildRequestHead("GET /livez", "Content-Length: 100\n\n{"),
		"a byte a second":          c.buildRequestHead("POST /v1/categories", "Content-Length: 1000\n\n{"),
	} {
		conn := dial(t, server.Address, start)
		started := time.Now()
		clients.Go(func() {
			_, err := io.Copy(io.Discard, conn)
			assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, "%s: the server kept the connection", name)
			t.Logf("%s: closed after %s", name, time.Since(started).Round(time.Second))
			_ = conn.Close()
		})
		if name == "a byte a second" {
			clients.Go(func() {
				for err := error(nil); err == nil; time.Sleep(time.Second) {
					_, err = io.WriteString(conn, " ")
				}
			})
		}
	}

	// A chunked upload that makes steady progress may take longer than the stalled clients are allowed. It uses a second
	// server, because the stalled statement has reserved this user's share of the import memory.
	_, uploader := newSite(t, t.TempDir()).start()
	upload, feed := io.Pipe()
	clients.Go(func() {
		for range 18 {
			_, _ = io.WriteString(feed, strings.Repeat(" ", 256<<10))
			time.Sleep(time.Second)
		}
		feed.CloseWithError(json.NewEncoder(feed).Encode(buildImportArgs("Checking", buildStatement(0, 1))))
	})
	r := uploader.post("/v1/statements", "application/json", upload)
	assert.Equal(t, http.StatusOK, r.status, "%s", r)
}

func TestReliabilityDrain_FinishesActiveRequests(t *testing.T) {
	t.Parallel()
	const running = 20
	s := newSite(t, t.TempDir())
	server, c := s.start()
	var finishers []func()
	for i := range running {
		body, err := json.Marshal(withIdempotencyKey(args{"name": fmt.Sprint(privateText, i)}))
		require.NoError(t, err)
		conn := dial(t, server.Address, c.buildRequestHead("POST /v1/categories", fmt.Sprintf("Expect: 100-continue\nContent-Length: %d\n\n", len(body))))
		replies := bufio.NewReader(conn)
		expect := func(status int) {
			response, err := http.ReadResponse(replies, nil)
			require.NoError(t, err)
			defer response.Body.Close()
			require.Equal(t, status, response.StatusCode)
		}
		expect(http.StatusContinue) // the handler has begun
		finishers = append(finishers, func() {
			_, err := conn.Write(body)
			require.NoError(t, err)
			expect(http.StatusOK)
		})
	}
	call(c, api.ListAccounts, nil) // an idle connection must not delay the shutdown

	require.NoError(t, syscall.Kill(server.PID(), syscall.SIGTERM))
	waitUntil(t, "new requests are refused", func() bool { return c.get("/livez").status == 0 })
	for _, finish := range finishers {
		finish()
	}
	require.NoError(t, server.Wait())
	assert.Equal(t, running, s.countRows("categories WHERE name LIKE ?", privateText+"%"))
}
