package pipeline_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

var (
	// idPattern matches a UUID, or a purchase id such as q_7Hk2.
	idPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b(q|dec|pi|ord|pur|bk|snapshot)_[A-Za-z0-9]{8,}`)
	noon      = time.Date(2026, 10, 15, 12, 0, 0, 0, time.UTC)
)

func buildSampleArguments(t testing.TB, op *api.Operation, u *apptest.User, c *apptest.Client) args {
	t.Helper()
	require.NotNil(t, apptest.Samples[op], "add a sample for %s to apptest", op.Name)
	return apptest.WithIdempotencyKey(op, apptest.Samples[op](u, c))
}

// withHighLimits raises the spending limits, because the samples make many purchases.
func withHighLimits(f *connection.Policy) {
	f.Spending.PerDay, f.Spending.PerMonth = 1_000_000_00, 1_000_000_00
}

// assertMatchesSchema validates body against op's output schema, using a third-party validator.
func assertMatchesSchema(t *testing.T, op *api.Operation, body []byte) {
	t.Helper()
	schema, err := op.OutputSchema().CloneSchemas().Resolve(nil)
	require.NoError(t, err)
	var result any
	require.NoError(t, json.Unmarshal(body, &result))
	assert.NoError(t, schema.Validate(result), "%s: %s", op.Name, body)
}

// A new operation is covered here as soon as it has a sample.
func TestCatalog_EveryOperationOnEveryTransport(t *testing.T) {
	server := apptest.Start(t)
	server.Clock.Set(noon)
	user, otherUser := server.NewDemoUser(), server.NewDemoUser()
	client, revoked, unscoped := user.NewKeyClient(withHighLimits), user.NewKeyClient(), user.NewKeyClient()
	require.NoError(t, server.Connections.Revoke(t.Context(), user.ID, revoked.Connection.ID))
	unknownKey := &apptest.Client{Server: server, Token: api.KeyPrefix + strings.Repeat("a", 52)}
	own, others := newTransportClients(t, client), newTransportClients(t, otherUser.NewKeyClient(withHighLimits))
	unknownKeyClients := newTransportClients(t, unknownKey)
	revokedClients := newTransportClients(t, revoked)
	unscopedClients := newTransportClients(t, unscoped)

	for _, op := range api.Catalog() {
		// Each transport makes the call first once. For a write, the other two replay it.
		for first := range own {
			arguments := buildSampleArguments(t, op, user, client)
			named := idPattern.FindAllString(string(mustJSON(t, arguments)), -1)

			unscoped.UpdatePolicy(apptest.WithScopes(slices.DeleteFunc(slices.Clone(api.AllScopes), func(s api.Scope) bool {
				return api.Scopes{s}.Allow(op.Scope)
			})...))
			assert.Equal(t, api.CodeInvalidCredential, unknownKeyClients[first].call(op, arguments).getCode(), "%s with an unknown key", op.Name)
			assert.Equal(t, api.CodeInvalidCredential, revokedClients[first].call(op, arguments).getCode(), "%s after revocation", op.Name)
			assert.Equal(t, api.CodeScopeDenied, unscopedClients[first].call(op, arguments).getCode(), "%s without its scope", op.Name)
			otherUserResult := others[first].call(op, arguments)
			if len(named) > 0 && op != api.CategorizeTransactions.Operation {
				assert.Equal(t, api.CodeNotFound, otherUserResult.getCode(), "%s with another user's ids: %s", op.Name, otherUserResult.body)
			}

			expected := own[first].call(op, arguments)
			require.Nil(t, expected.err, "%s through %s", op.Name, own[first].name)
			assertMatchesSchema(t, op, expected.body)
			for _, id := range idPattern.FindAllString(string(expected.body), -1) {
				assert.True(t, slices.Contains(named, id) || !strings.Contains(string(otherUserResult.body), id), "%s showed another user %s", op.Name, id)
			}
			for _, again := range slices.Concat(own[first+1:], own[:first]) {
				actual := again.call(op, arguments)
				require.Nil(t, actual.err, "%s through %s", op.Name, again.name)
				if op.Kind != api.Read && arguments[api.KeyArgument] == nil {
					// A quote or a decision has a new id on each call.
					expected.body = idPattern.ReplaceAll(expected.body, nil)
					actual.body = idPattern.ReplaceAll(actual.body, nil)
				}
				assert.Equal(t, string(expected.body), string(actual.body), "%s through %s and %s", op.Name, own[first].name, again.name)
			}
		}

		entries, err := server.Audit.List(t.Context(), audit.Query{UserID: user.ID, ConnectionID: unscoped.Connection.ID, Operations: []string{op.Name}, Limit: 9})
		require.NoError(t, err)
		assert.Len(t, entries, len(own), "each rejection of %s is audited", op.Name)
	}
}

func TestToolList_FollowsPolicy(t *testing.T) {
	client := apptest.Start(t).NewUser().NewKeyClient(apptest.WithScopes(api.LedgerReads...))
	transports := newTransportClients(t, client)
	listed := func() []string {
		names := transports[0].listTools()
		assert.Equal(t, names, transports[1].listTools())
		assert.Equal(t, names, transports[2].listTools())
		return names
	}
	reads := listed()
	assert.Len(t, reads, 30)
	hash := client.Send(api.ListAccounts.Operation, nil).Header.Get(api.HeaderTools)

	client.UpdatePolicy(apptest.WithScopes(slices.Concat(api.LedgerReads, api.LedgerWrites)...))
	writes := slices.DeleteFunc(listed(), func(name string) bool { return slices.Contains(reads, name) })
	assert.Len(t, writes, 11)
	assert.Equal(t, []string{"delete_category", "delete_transaction", "switch_budget_method"},
		slices.DeleteFunc(writes, func(name string) bool { return !api.Lookup(name).Destructive }))
	assert.NotEqual(t, hash, client.Send(api.ListAccounts.Operation, nil).Header.Get(api.HeaderTools))

	client.UpdatePolicy(func(f *connection.Policy) { f.AllowChanges = false })
	assert.Equal(t, reads, listed())
	for _, transport := range transports {
		// A client may cache its tool list for a day.
		assert.Equal(t, api.CodeWritesDisabled, transport.call(api.CreateCategory.Operation, args{"name": "Boats"}).getCode(), transport.name)
	}

	client.UpdatePolicy(apptest.WithScopes(api.AnnotateWrite), func(f *connection.Policy) { f.AllowChanges = true })
	assert.Equal(t, []string{"annotate_transaction", "categorize_transactions", "get_transaction", "list_review_items", "list_transactions", "search_transactions"}, listed())

	client.UpdatePolicy(apptest.WithScopes(api.AllScopes...))
	assert.Len(t, listed(), 69)
	client.UpdatePolicy(apptest.WithoutAccounts("any"))
	for _, name := range []string{"delete_category", "import_statement", "switch_budget_method"} {
		assert.NotContains(t, listed(), name)
		assert.Equal(t, api.CodeDataExcluded, transports[1].call(api.Lookup(name), nil).getCode())
	}
	client.UpdatePolicy(apptest.WithoutAccounts(), apptest.WithHiddenFields(api.FieldMemo))
	assert.NotContains(t, listed(), "import_statement")
}

func mustJSON(t testing.TB, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return data
}
