package pipeline_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/shared/api"
)

func listAuditEntries(t *testing.T, u *apptest.User) []audit.Entry {
	t.Helper()
	entries, err := u.Server.Audit.List(t.Context(), audit.Query{UserID: u.ID, Limit: 1000})
	require.NoError(t, err)
	return entries
}

// callConcurrently makes callCount concurrent calls, half of them on a replica.
func callConcurrently(c *apptest.Client, callCount int, op *api.Operation, arguments func(i int) args) []apptest.Response {
	clients := []*apptest.Client{c, c.WithServer(c.Server.StartReplica())}
	responses := make([]apptest.Response, callCount)
	var group sync.WaitGroup
	for i := range responses {
		group.Go(func() { responses[i] = clients[i%2].Send(op, arguments(i)) })
	}
	group.Wait()
	return responses
}

func TestREST_InvalidRequestReturnsProblemAndChangesNothing(t *testing.T) {
	user := apptest.Start(t).NewUser()
	row := user.AddTransaction(user.CreateAccount("Checking", ledger.Checking), "2026-01-02", -500, "Shop", "")
	c := user.NewKeyClient()
	annotate := "/v1/transactions/" + row.ID + "/annotate"
	for _, bad := range []struct {
		method, path, body string
		status             int
		slug, detail       string
	}{
		{"POST", annotate, `{"memo": "x"`, 400, "validation", "JSON object"},
		{"POST", annotate, `{"memo": "x"} {}`, 400, "validation", "more text"},
		{"POST", annotate, `["memo"]`, 400, "validation", "JSON object"},
		{"POST", annotate, "{\"memo\": \"\xff\"}", 400, "validation", "UTF-8"},
		{"POST", annotate, `{"memo": "a\u0000b"}`, 400, "validation", "NUL"},
		{"POST", annotate, `{"memo": "x", "user_id": "u"}`, 400, "validation", `Unknown field "user_id"`},
		{"POST", annotate, `{"Memo": "x"}`, 400, "validation", `Unknown field "Memo"`},
		{"POST", annotate, `{"location": {"town": "x"}}`, 400, "validation", `"location.town"`},
		{"POST", annotate, `{"memo": {}}`, 400, "validation", "memo must be text"},
		{"POST", annotate, `{"memo": "x", "id": "other"}`, 400, "validation", "given twice"},
		{"POST", annotate, `{"memo": "x", "id": []}`, 400, "validation", "given twice"},
		{"POST", annotate, `{}`, 400, "validation", "changes nothing"},
		{"POST", annotate, strings.Repeat("[", 50_000), 400, "validation", "JSON object"},
		{"POST", annotate, `{"memo": "` + strings.Repeat("x", 1001) + `"}`, 400, "validation", "limit is 1000"},
		{"POST", annotate, `{"memo": "` + strings.Repeat("x", 1<<20) + `"}`, 413, "quota-exceeded", "1 MiB"},
		{"GET", "/v1/transactions?page_size=501", "", 400, "validation", "at most 500"},
		{"GET", "/v1/transactions?page_size=1.5", "", 400, "validation", "whole number"},
		{"GET", "/v1/transactions?start_date=2027-13-45", "", 400, "validation", "YYYY-MM-DD"},
		{"GET", "/v1/transactions?start_date=2026-02-01&end_date=2026-01-01", "", 400, "validation", "before start_date"},
		{"GET", "/v1/transactions?cursor=AAAAAAAAAAAAAAAAAAAAAA", "", 400, "validation", "cursor"},
		{"GET", "/v1/transactions?fields=colour", "", 400, "validation", "display_name"},
		{"GET", "/v1/transactions?min_amount=1e999999999", "", 400, "validation", "decimal"},
		{"GET", "/v1/transactions?tag=%zz", "", 400, "validation", "query string"},
		{"GET", "/v1/transactions/search", "", 400, "validation", "q is required"},
		{"GET", "/v1/transactions/%00", "", 400, "validation", "NUL"},
		{"GET", "/v1/transactions/a%2Fb", "", 404, "not-found", "No such transaction"},
		{"PUT", "/v1/transactions", "", 404, "not-found", "openapi.json"},
	} {
		request := newRequest(t, c, bad.method, bad.path, bad.body)
		request.Header.Set(api.HeaderIdempotencyKey, "one key")
		response := c.Do(request)
		var problem api.Problem
		require.NoError(t, json.Unmarshal(response.Body, &problem), "%s", response.Body)
		assert.Equal(t, "application/problem+json", response.Header.Get("Content-Type"))
		assert.Equal(t, []int{bad.status, bad.status}, []int{response.Status, problem.Status}, problem.Detail)
		assert.True(t, strings.HasSuffix(problem.Type, "/"+bad.slug), problem.Type)
		assert.Contains(t, problem.Detail, bad.detail)
		assert.Equal(t, problem.Detail, problem.Error.Message)
		assert.NotEmpty(t, problem.Title)
		assert.NotEmpty(t, problem.RequestID)
	}

	unsized := newRequest(t, c, "POST", annotate, "")
	unsized.Body = io.NopCloser(strings.NewReader(strings.Repeat(" ", 1<<20+1)))
	unsized.ContentLength = -1
	assert.Equal(t, api.CodeTooLarge, c.Do(unsized).Code())
	assert.Contains(t, c.Do(newRequest(t, c, "POST", annotate, `{"memo": "x"}`)).Err.Message, "idempotency_key is required")
	for _, transport := range newTransportClients(t, c) {
		assert.Equal(t, api.CodeTooLarge, transport.call(api.AnnotateTransaction.Operation, args{"id": row.ID, "memo": strings.Repeat("x", 1<<20)}).getCode(), transport.name)
		assert.Equal(t, api.CodeValidation, transport.call(api.ListAccounts.Operation, args{"user_id": "u"}).getCode(), transport.name)
	}
	assert.Equal(t, 1, apptest.Call(c, api.GetTransaction, args{"id": row.ID}).Data.Version)
}

func TestArguments_AcceptStringEncodedValues(t *testing.T) {
	user := apptest.Start(t).NewUser()
	account := user.CreateAccount("Checking", ledger.Checking)
	for _, transport := range newTransportClients(t, user.NewKeyClient()) {
		created := transport.call(api.CreateTransaction.Operation, args{
			"account_id": account.ID, "date": "2026-01-02", "amount": json.Number("-90071992547.41"), "tags": `["a, b"]`, "memo": nil,
		})
		require.Nil(t, created.err, transport.name)
		listed := transport.call(api.ListTransactions.Operation, args{"page_size": "1", "pending": "false", "fields": "amount,tags"})
		assert.Contains(t, string(listed.body), `"data":[{"amount":{"amount":"-90071992547.41","currency":"USD"},"tags":["a, b"]}]`, transport.name)
	}
}

func TestAuthenticate_AcceptsOnlyUsableCredentialInHeader(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	c, anonymous := user.NewKeyClient(), &apptest.Client{Server: server}
	list := api.ListAccounts

	missing := anonymous.Send(list.Operation, nil)
	assert.Equal(t, http.StatusUnauthorized, missing.Status)
	assert.Contains(t, missing.Header.Get("WWW-Authenticate"), "resource_metadata=")
	assert.Equal(t, api.CodeInvalidCredential, anonymous.Do(newRequest(t, c, "GET", "/v1/accounts?access_token="+c.Token, "")).Code())
	byHeader := newRequest(t, c, "GET", "/v1/accounts", "")
	byHeader.Header.Set(api.HeaderAPIKey, c.Token)
	assert.Nil(t, anonymous.Do(byHeader).Err)

	var stored []map[string]any
	require.NoError(t, server.DB.Query(t.Context()).Table("connections").Find(&stored).Error)
	assert.NotContains(t, fmt.Sprint(stored), strings.TrimPrefix(c.Token, api.KeyPrefix)[:16])

	require.NoError(t, server.Users.SetMayConnect(t.Context(), user.ID, false))
	apptest.CallExpectingError(c, list, nil, api.CodeTierRequired)
	require.NoError(t, server.Users.SetMayConnect(t.Context(), user.ID, true))
	server.Clock.Advance(364 * 24 * time.Hour)
	apptest.Call(c, list, nil)
	server.Clock.Advance(24 * time.Hour)
	assert.Contains(t, apptest.CallExpectingError(c, list, nil, api.CodeInvalidCredential).Message, "expired")
}

func TestRateLimit_IsExactAcrossReplicas(t *testing.T) {
	server := apptest.Start(t)
	server.Clock.Set(noon)
	user := server.NewUser()
	c := user.NewKeyClient(func(f *connection.Policy) { f.RateLimit = 30 })
	for _, op := range []*api.Operation{api.ListAccounts.Operation, api.CreateCategory.Operation} {
		successCount := 0
		for _, response := range callConcurrently(c, 80, op, func(i int) args {
			return map[bool]args{true: {"name": fmt.Sprint("Made ", i)}}[op.Kind == api.Atomic]
		}) {
			if response.Err == nil {
				successCount++
			} else {
				assert.Equal(t, http.StatusTooManyRequests, response.Status)
				assert.Equal(t, "60", response.Header.Get("Retry-After"))
			}
		}
		assert.Equal(t, 30, successCount, op.Name)
		transports := newTransportClients(t, c)
		assert.Equal(t, api.CodeRateLimited, transports[1].call(api.ListAccounts.Operation, nil).getCode())
		assert.NotEmpty(t, transports[2].listTools(), "listing tools is outside the limit")
		server.Clock.Advance(time.Minute)
	}
	assert.Equal(t, 30, strings.Count(string(c.Send(api.ListCategories.Operation, nil).Body), "Made "), "a rejected write changes nothing")

	before := len(listAuditEntries(t, user))
	for range 200 {
		c.Send(api.ListAccounts.Operation, nil)
	}
	assert.Len(t, listAuditEntries(t, user), before+29+audit.MaxRejectionsPerWindow, "a client in a loop cannot fill the log")
}

func TestIdempotency_ConcurrentWritesApplyOnce(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	c := user.NewKeyClient()
	request := args{"account_id": user.CreateAccount("Cash", ledger.Cash).ID, "date": "2026-01-02", "amount": "-5", api.KeyArgument: "k"}
	create := api.CreateTransaction

	responses := callConcurrently(c, 50, create.Operation, func(int) args { return request })
	replays := 0
	for _, response := range responses {
		assert.Equal(t, string(responses[0].Body), string(response.Body))
		if response.Header.Get(api.HeaderReplayed) == "true" {
			replays++
		}
	}
	assert.Equal(t, 49, replays)
	rows := func() int { return len(apptest.Call(c, api.ListTransactions, nil).Data) }
	assert.Equal(t, 1, rows())

	request["amount"] = "-6"
	apptest.CallExpectingError(c, create, request, api.CodeIdempotencyConflict)
	apptest.Call(user.NewKeyClient(), create, request) // a key belongs to one connection
	server.Clock.Advance(24 * time.Hour)
	apptest.Call(c, create, request)
	assert.Equal(t, 3, rows())

	server.Clock.Advance(24 * time.Hour)
	server.RunJobs()
	var kept int64
	require.NoError(t, server.DB.Query(t.Context()).Table("idempotency_keys").Count(&kept).Error)
	assert.Zero(t, kept)
}

func TestIdempotency_ReplayAppliesCurrentPrivacySettings(t *testing.T) {
	user := apptest.Start(t).NewUser()
	account := user.CreateAccount("Checking", ledger.Checking)
	c := user.NewKeyClient()
	request := args{
		"id": user.AddTransaction(account, "2026-01-02", -1000, "Clinic", "health").ID, "expected_version": 1, api.KeyArgument: "k",
		"slices": []args{{"amount": "-7", "category_id": user.GetCategory("pharmacy").ID}, {"amount": "-3", "category_id": user.GetCategory("coffee").ID}},
	}
	assert.Equal(t, "Clinic", apptest.Call(c, api.SplitTransaction, request).Data.Merchant)

	c.UpdatePolicy(apptest.WithHiddenFields(api.FieldMerchant), apptest.WithoutCategories(user.GetCategory("health").ID))
	replayed := apptest.Call(c, api.SplitTransaction, request)
	assert.Equal(t, []api.Field{api.FieldDescription, api.FieldMerchant}, replayed.RedactedFields)
	assert.Equal(t, "-3.00", replayed.Data.Amount.Amount)
	assert.NotRegexp(t, "Clinic|Pharmacy", string(mustJSON(t, replayed)))

	c.UpdatePolicy(apptest.WithoutAccounts(account.ID))
	apptest.CallExpectingError(c, api.SplitTransaction, request, api.CodeNotFound)
}

func TestExecutor_RejectsDelayedWriteAfterPolicyChange(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	for code, restrict := range map[api.Code]func(*apptest.Client){
		api.CodeInvalidCredential: func(c *apptest.Client) {
			require.NoError(t, server.Connections.Revoke(t.Context(), user.ID, c.Connection.ID))
		},
		api.CodeWritesDisabled: func(c *apptest.Client) { c.UpdatePolicy(func(f *connection.Policy) { f.AllowChanges = false }) },
		api.CodeConflict:       func(c *apptest.Client) { c.UpdatePolicy(apptest.WithHiddenFields(api.FieldMemo)) },
	} {
		c := user.NewKeyClient()
		caller := pipeline.Caller{Transport: pipeline.REST}
		require.Nil(t, server.Executor.Authenticate(t.Context(), &caller, c.Token, ""))
		_, rejection := server.Executor.Run(t.Context(), caller, api.CreateCategory.Operation, func() (api.Arguments, *api.Error) {
			restrict(c)
			return args{"name": "Boats", api.KeyArgument: "k"}, nil
		})
		assert.Equal(t, code, apptest.Response{Err: rejection}.Code())
	}
	assert.NotContains(t, string(user.NewKeyClient().Send(api.ListCategories.Operation, nil).Body), "Boats")
}

func TestExecutor_RejectsDelayedReadAfterRevocation(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	c := user.NewKeyClient()
	caller := pipeline.Caller{Transport: pipeline.MCP}
	require.Nil(t, server.Executor.Authenticate(t.Context(), &caller, c.Token, ""))
	require.NoError(t, server.Connections.Revoke(t.Context(), user.ID, c.Connection.ID))
	server.Clock.Advance(time.Second)
	_, rejection := server.Executor.Run(t.Context(), caller, api.ListAccounts.Operation, func() (api.Arguments, *api.Error) { return args{}, nil })
	assert.Equal(t, api.CodeInvalidCredential, apptest.Response{Err: rejection}.Code())
}

func TestAuditPrune_RetainsWritesOverMaxEntries(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	require.NoError(t, server.DB.Write(t.Context(), func(tx *gorm.DB) error {
		add := func(count int, operation, outcome string) error {
			return tx.Exec(`INSERT INTO audit_log (user_id, connection_id, request_id, at, door, operation, arguments, outcome)
				WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
				SELECT id, '', '', created_at, 'rest', ?, '{}', ? FROM users, n`, count, operation, outcome).Error
		}
		return errors.Join(add(1, "execute_purchase", "OK"), add(1, "execute_purchase", "SUBMISSION_UNKNOWN"),
			add(1, "execute_purchase", "SCOPE_DENIED"), add(audit.MaxEntries+5, "list_accounts", "OK"))
	}))
	server.RunJobs()
	var outcomes []string
	var kept int64
	entries := func() *gorm.DB { return server.DB.Query(t.Context()).Table("audit_log").Where("user_id = ?", user.ID) }
	require.NoError(t, entries().Where("operation = 'execute_purchase'").Order("id").Pluck("outcome", &outcomes).Error)
	require.NoError(t, entries().Count(&kept).Error)
	assert.Equal(t, []string{"OK", "SUBMISSION_UNKNOWN"}, outcomes)
	assert.EqualValues(t, 200_002, kept)
}

func TestAudit_RecordsEveryCallWithoutSecrets(t *testing.T) {
	server := apptest.Start(t)
	user := server.NewUser()
	c := user.NewKeyClient()
	transports := newTransportClients(t, c)
	transports[0].call(api.SearchTransactions.Operation, args{"q": "4111 1111 1111 1111 " + c.Token})
	transports[1].call(api.GetAccount.Operation, args{"id": "none"})
	transports[2].call(api.Lookup("import_statement"), args{"account": "Checking", "content": "Date,Description,Amount\n2026-01-20,PRIVATE ROW,-5.00\n"})

	entries := listAuditEntries(t, user)
	require.Len(t, entries, 3)
	assert.Equal(t, []string{"rest", "import_statement", "OK"}, []string{entries[0].Transport, entries[0].Operation, entries[0].Outcome})
	assert.NotContains(t, entries[0].Arguments, "PRIVATE")
	assert.Equal(t, []string{"mcp", "get_account", "NOT_FOUND"}, []string{entries[1].Transport, entries[1].Operation, entries[1].Outcome})
	assert.JSONEq(t, `{"q": "****1111 [credential]"}`, entries[2].Arguments)

	server.Clock.Advance(audit.Retention + time.Hour)
	server.RunJobs()
	assert.Empty(t, listAuditEntries(t, user))
}

func TestAudit_FailureRejectsReadsAndWrites(t *testing.T) {
	server := apptest.Start(t)
	c := server.NewUser().NewKeyClient()
	rename := func(from, to string) {
		require.NoError(t, server.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("ALTER TABLE " + from + " RENAME TO " + to).Error }))
	}
	rename("audit_log", "elsewhere")
	assert.NotContains(t, apptest.CallExpectingError(c, api.ListCategories, nil, api.CodeInternal).Message, "audit_log")
	apptest.CallExpectingError(c, api.CreateCategory, args{"name": "Boats"}, api.CodeInternal)
	rename("elsewhere", "audit_log")
	assert.NotContains(t, string(c.Send(api.ListCategories.Operation, nil).Body), "Boats")
}

func TestHostedMCP_ServesEveryProtocolRevision(t *testing.T) {
	c := apptest.Start(t).NewUser().NewKeyClient(apptest.WithScopes(api.CategoriesRead))
	for i, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		path := []string{"/mcp", "/mcp/"}[i%2]
		session, err := client.NewStreamableHttpClient(c.Server.URL+path, transport.WithHTTPHeaders(map[string]string{"Authorization": "Bearer " + c.Token}))
		require.NoError(t, err)
		initialized, err := session.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: revision}})
		require.NoError(t, err)
		assert.Equal(t, revision, initialized.ProtocolVersion)

		list, err := session.ListTools(t.Context(), mcp.ListToolsRequest{})
		require.NoError(t, err)
		require.Len(t, list.Tools, 1)
		result, err := session.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: list.Tools[0].Name}})
		require.NoError(t, err)
		assert.Contains(t, mcp.GetTextFromContent(result.Content[0]), "Groceries", revision)
		require.NoError(t, session.Close())
	}
}

func TestOpenAPI_IsValidAndComplete(t *testing.T) {
	anonymous := &apptest.Client{Server: apptest.Start(t)}
	document, err := openapi3.NewLoader().LoadFromData(anonymous.Do(newRequest(t, anonymous, "GET", "/v1/openapi.json", "")).Body)
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	for _, op := range api.Catalog() {
		assert.Equal(t, op.Name, document.Paths.Value(op.Path).GetOperation(op.Method).OperationID)
	}
	annotate := document.Paths.Value("/transactions/{id}/annotate").Post
	assert.NotNil(t, annotate.Parameters.GetByInAndName("header", "Idempotency-Key"))
	assert.Contains(t, annotate.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties, "memo")
}
