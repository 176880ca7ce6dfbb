//go:build reliability

package reliability

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

func TestReliabilityAuditLog_IsCapped(t *testing.T) {
	t.Parallel()
	const maxEntries = 200_000
	const excess = 1200
	s := newSite(t, t.TempDir())
	add := func(entries int, operation, outcome string) {
		s.exec(`
			WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
			INSERT INTO audit_log (user_id, connection_id, request_id, at, door, operation, arguments, outcome)
			SELECT (SELECT id FROM users), '', '', ?, 'rest', ?, '{}', ? FROM numbers`, entries, time.Now().UnixMicro(), operation, outcome)
	}
	add(3, "create_transaction", "OK")
	add(excess, "create_transaction", "SCOPE_DENIED")
	add(excess, "list_accounts", "OK")
	add(maxEntries, "list_transactions", "OK")

	s.start()
	waitUntil(t, "the job prunes the log", func() bool {
		time.Sleep(500 * time.Millisecond)
		return s.countRows("audit_log") <= maxEntries+3
	})
	assert.Equal(t, []string{"create_transaction OK 3", "list_transactions OK 200000"},
		queryColumn[string](s, "SELECT operation || ' ' || outcome || ' ' || COUNT(*) FROM audit_log GROUP BY operation, outcome ORDER BY 1"))
}

// This test sends private text, in valid and invalid requests, to every endpoint. site.serve checks the
// server's log for that text and for credentials.
func TestReliabilityLogsAndMetrics_ContainNoPrivateData(t *testing.T) {
	t.Parallel()
	const amount = "-7654.32"
	_, server, c, metric := startWithMetrics(t, "FF_LOG_LEVEL=debug")
	anonymous := newClient(t, c.url, "")
	account := addAccount(c, privateText, 3)
	for _, send := range []func(*api.Operation, args) httpResult{c.send, c.callTool} {
		send(api.CreateTransaction.Operation, withIdempotencyKey(args{"account_id": account, "amount": amount, "date": "2025-01-02", "merchant": privateText}))
		send(api.CreateTransaction.Operation, withIdempotencyKey(args{"account_id": privateText, "amount": amount + privateText, "date": privateText, privateText: 1}))
		send(api.SearchTransactions.Operation, args{"q": privateText, "min_amount": amount})
		send(api.GetTransaction.Operation, args{"id": privateText})
		send(api.ImportStatement.Operation, buildImportArgs(privateText, "Date,Description,Amount\n"+privateText+",\""+amount))
	}
	c.callTool(&api.Operation{Name: privateText}, nil)
	for _, path := range []string{"/mcp", "/v1/transactions", "/oauth/token", "/oauth/register", "/signin", "/" + privateText} {
		c.post(path+"?access_token="+c.token, "application/json", strings.NewReader(`{"`+privateText))
		c.post(path, "application/json", strings.NewReader(`{"jsonrpc": "2.0", "id": "`+privateText+`", "method": "`+privateText+`"}`))
		c.post(path, "application/json", strings.NewReader(`{"jsonrpc": "2.0", "id": "`+privateText+`", "result": "`+privateText+`"}`))
		anonymous.post(path, "application/x-www-form-urlencoded", strings.NewReader(url.Values{"email": {harness.Email}, "password": {privateText}}.Encode()))
	}
	browser := harness.Visit(t, c.url+"/transactions?q="+privateText)
	require.Contains(t, browser.Text(), privateText)
	_, err := connect(t, c.url, browser).refresh(anonymous)
	require.NoError(t, err)
	last := c.send(api.ListAccounts.Operation, nil)

	assert.Equal(t, http.StatusNotFound, c.get("/metrics").status)
	assert.EqualValues(t, 1, metric(`finfence_calls_total{door="mcp",operation="create_transaction",outcome="OK"}`))

	require.NoError(t, server.Signal(syscall.SIGTERM))
	assert.NotContains(t, server.Log(), amount[1:])
	assert.Contains(t, server.Log(), `"request_id":"`+last.header.Get(api.HeaderRequestID)+`"`)
	for line := range strings.Lines(server.Log()) {
		assert.True(t, json.Valid([]byte(line)) || strings.HasPrefix(line, "URL: "), line)
	}
}
