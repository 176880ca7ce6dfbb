package connector_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/connector"
	"github.com/finfence/finfence/shared/api"
)

const listChanged = "notifications/tools/list_changed"

var annotation = object{"id": "t1", "idempotency_key": "k", "memo": "lunch"}

func newKeyConfig(server *fakeServer) connector.Config {
	return connector.Config{BaseURL: server.URL, APIKey: testKey + "\n"}
}

func TestCall_SendsOneRequestAndReturnsBodyUnchanged(t *testing.T) {
	const body = `{"z":9007199254740993,"a":"AT&T"}`
	server := newFakeServer(t)
	server.override("/v1/accounts", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+testKey, r.Header.Get("Authorization"))
		assert.Equal(t, "page_size=5", r.URL.RawQuery)
		fmt.Fprint(w, body)
	})
	c := startInitializedClient(t, newKeyConfig(server))

	result := c.awaitResponse(c.startCall("list_accounts", object{"page_size": 5})).Result
	assert.Equal(t, body, result.Content[0].Text) //nolint:testifylint // identical bytes, not equivalent JSON
	assert.Contains(t, string(result.StructuredContent), "9007199254740993")
	assert.Equal(t, []string{"/v1/accounts"}, server.listRequestPaths())
}

func TestCall_ReportsForeignResponseAsUnavailable(t *testing.T) {
	for name, test := range map[string]struct {
		reply    http.HandlerFunc
		expected string
	}{
		"redirect": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}, "redirect"},
		"captive portal": {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, "Check FF_BASE_URL"},
		"broken JSON":    {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":`) }, "Check FF_BASE_URL"},
		"proxy error":    {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, "HTTP 502"},
		"lost reply":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "may have been made"},
	} {
		t.Run(name, func(t *testing.T) {
			server := newFakeServer(t)
			server.override("/v1/transactions/t1/annotate", test.reply)
			apiErr := startInitializedClient(t, newKeyConfig(server)).callForError("annotate_transaction", annotation)
			assert.Equal(t, api.CodeUnavailable, apiErr.Code)
			assert.Contains(t, apiErr.Message, test.expected)
			assert.Len(t, server.listRequestPaths(), 1)
		})
	}
}

func TestListTools_FallsBackToScopesWhenOffline(t *testing.T) {
	server := newFakeServer(t)
	server.Close()
	config := newKeyConfig(server)
	config.Scopes = "transactions.annotate:write"
	c := startInitializedClient(t, config)

	assert.Equal(t, []string{"annotate_transaction", "categorize_transactions", "get_transaction", "list_review_items", "list_transactions", "search_transactions"}, c.listTools())
	apiErr := c.callForError("annotate_transaction", annotation)
	assert.Equal(t, api.CodeUnavailable, apiErr.Code)
	assert.Contains(t, apiErr.Message, server.URL)
	assert.NotContains(t, apiErr.Message, "may have been made")
}

func TestListTools_NotifiesWhenConnectionChanges(t *testing.T) {
	server := newFakeServer(t)
	c := startInitializedClient(t, newKeyConfig(server))
	assert.Equal(t, []string{"list_accounts"}, c.listTools())
	require.Nil(t, c.callForError("list_categories", nil), "only the server may reject an unlisted tool")

	server.withLock(func() { server.tools = []string{"list_categories", "a_newer_servers_tool"} })
	require.Nil(t, c.callForError("list_categories", nil))
	assert.Equal(t, listChanged, c.readNotification().Method)
	require.Nil(t, c.callForError("list_categories", nil))
	assert.Equal(t, []string{"list_categories"}, c.listTools())
	assert.Empty(t, c.notifications, "one notification per change")
}

func TestListTools_NotifiesOnlySubscriptionsWithoutHandshake(t *testing.T) {
	server := newFakeServer(t)
	c := startClient(t, newKeyConfig(server))
	c.meta = object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}
	change := func(tool string) {
		server.withLock(func() { server.tools = []string{tool} })
		require.Nil(t, c.callForError(tool, nil))
	}
	assert.Equal(t, []string{"list_accounts"}, c.listTools())
	change("list_categories")

	id := c.send("subscriptions/listen", object{"notifications": object{"toolsListChanged": true}})
	assert.Equal(t, "notifications/subscriptions/acknowledged", c.readNotification().Method)
	change("list_transactions")
	notification := c.readNotification()
	assert.Equal(t, listChanged, notification.Method)
	assert.EqualValues(t, id, notification.Params.Meta["io.modelcontextprotocol/subscriptionId"])
}

func TestListTools_NotifiesAfterSlowResponse(t *testing.T) {
	server := newFakeServer(t)
	release := make(chan struct{})
	server.override("/v1/me", func(w http.ResponseWriter, r *http.Request) {
		<-release
		server.serve(w, r)
	})
	c := startInitializedClient(t, newKeyConfig(server))
	assert.Contains(t, c.listTools(), "list_transactions")
	close(release)
	assert.Equal(t, listChanged, c.readNotification().Method)
	assert.Equal(t, []string{"list_accounts"}, c.listTools())
}

func TestCall_PropagatesCancellation(t *testing.T) {
	server := newFakeServer(t)
	arrived := make(chan struct{})
	cancelled := make(chan struct{})
	server.override("/v1/accounts", func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
		close(cancelled)
	})
	c := startInitializedClient(t, newKeyConfig(server))
	id := c.startCall("list_accounts", nil)
	<-arrived
	require.Nil(t, c.callForError("list_categories", nil), "a slow call must not block another")
	c.write(object{"method": "notifications/cancelled", "params": object{"requestId": id}})
	<-cancelled
}

func TestServe_FinishesCallsAfterEOF(t *testing.T) {
	var out strings.Builder
	in := strings.NewReader("not JSON\n" + `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_accounts"}}`)
	require.NoError(t, newConnector(t, newKeyConfig(newFakeServer(t))).Serve(t.Context(), in, &out))
	assert.Contains(t, out.String(), `"code":-32700`)
	assert.Contains(t, out.String(), `"structuredContent":{"data":`)
}

func TestNew_RejectsInvalidConfig(t *testing.T) {
	_, err := connector.New(connector.Config{BaseURL: "http://money.example.com"})
	require.ErrorContains(t, err, "must use https")
	_, err = connector.New(connector.Config{Scopes: "accounts:read acounts:write"})
	require.ErrorContains(t, err, `"acounts:write"`)
}

func TestCall_RejectsOversizedArgumentsLocally(t *testing.T) {
	server := newFakeServer(t)
	apiErr := startInitializedClient(t, newKeyConfig(server)).callForError("search_transactions", object{"q": strings.Repeat("x", api.MaxBodyBytes)})
	assert.Equal(t, api.CodeTooLarge, apiErr.Code)
	assert.Empty(t, server.listRequestPaths())
}

// fetchPage requests link, follows redirects as a browser does, and returns the final page.
func fetchPage(t *testing.T, link string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(page)
}
