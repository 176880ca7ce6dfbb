package importer_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestMemoryBudget_CoversEveryPathAndSparesOtherUsers(t *testing.T) {
	t.Parallel()
	const file = "Date,Description,Amount\n2026-04-23,Corner Market,-4.50\n"
	server := apptest.Start(t)
	user, other := server.NewUser(), server.NewUser()
	key := user.NewKeyClient()
	account := user.CreateAccount("Checking", ledger.Checking)
	upload, err := server.Importer.SaveUpload(t.Context(), user.ID, "a.csv", strings.NewReader(file))
	require.NoError(t, err)
	small := apptest.Args{"account": "Main", "content": file}
	large := apptest.Args{"account": "Main", "content": file + strings.Repeat("\n", api.MaxBodyBytes), "idempotency_key": "large-statement"}
	post := func(path string, message any, chunked bool) api.Code {
		encoded, err := json.Marshal(message)
		require.NoError(t, err)
		var body io.Reader = bytes.NewReader(encoded)
		if chunked {
			body = io.MultiReader(body)
		}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, body)
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/json")
		return key.Do(request).Code()
	}
	toolCall := map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": map[string]any{"name": api.ImportStatement.Name, "arguments": large}}
	paths := map[string]func() api.Code{
		"small REST body":   func() api.Code { return key.Send(api.ImportStatement.Operation, small).Code() },
		"large REST body":   func() api.Code { return post("/v1/statements", large, false) },
		"chunked REST body": func() api.Code { return post("/v1/statements", large, true) },
		"tool":              func() api.Code { return post("/mcp", toolCall, true) },
		"page": func() api.Code {
			_, err := server.Importer.PreviewUpload(t.Context(), upload, importer.Options{Account: "Main"})
			return api.CodeOf(err)
		},
		"sync": func() api.Code {
			rows := &statement.Account{Currency: "USD", Rows: []statement.Row{{Date: "2026-04-23", Description: "Cafe"}}}
			_, err := server.Importer.ImportFeed(t.Context(), user.ID, importer.Feed{AccountID: account.ID, Statement: rows})
			return api.CodeOf(err)
		},
	}

	_, release, err := server.ImportMemory.Reserve(t.Context(), user.ID, statement.MaxBytes)
	require.NoError(t, err)
	var imports sync.WaitGroup
	for name, run := range paths {
		imports.Go(func() { assert.Equal(t, api.CodeUnavailable, run(), name) })
	}
	assert.Equal(t, 1, apptest.Call(other.NewKeyClient(), api.ImportStatement, small).Data.Added)
	imports.Wait()

	release()
	assert.Empty(t, paths["chunked REST body"]())
	assert.Empty(t, paths["tool"]())
	assert.Len(t, apptest.Call(key, api.ListTransactions, nil).Data, 1)
}
