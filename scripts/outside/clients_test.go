//go:build clients

package outside

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

func TestClients_ListReadAndAnnotate(t *testing.T) {
	server := startTestServer(harness.New(t))
	hosted := server.url + "/mcp"

	t.Run("TypeScript SDK by OAuth", func(t *testing.T) {
		job := startJob(server.In(t), "sdk", hosted)
		approveSignIn(t, job.Process, annotateConsent)
		assert.Equal(t, []string{"annotate_transaction", "categorize_transactions", "get_transaction", "list_review_items", "list_transactions", "search_transactions"}, job.verifyReport())
	})
	t.Run("TypeScript SDK through the connector", func(t *testing.T) {
		assert.Len(t, startJob(server.withKey(t), "sdk", server.Connector).verifyReport(), len(api.Catalog()))
	})
	t.Run("mcp-remote by OAuth", func(t *testing.T) {
		job := startJob(server.In(t), "sdk", getToolPath(t, "mcp-remote"), hosted)
		approveSignIn(t, job.Process, annotateConsent)
		job.verifyReport()
	})
	t.Run("Strands hosted", func(t *testing.T) { startJob(server.withKey(t), "strands", hosted).verifyReport() })
	t.Run("Strands through the connector", func(t *testing.T) { startJob(server.withKey(t), "strands", server.Connector).verifyReport() })

	t.Run("curl with a key", func(t *testing.T) {
		curl := func(path string, args ...string) string {
			return server.In(t).Run("curl", append(args, "--silent", "--show-error", "--fail-with-body", "-H", "X-API-Key: "+server.key, server.url+"/v1"+path)...)
		}
		rows := decode[api.Page[api.Transaction]](t, curl("/transactions")).Data
		checkRows(t, rows)
		curl("/transactions/"+rows[0].ID+"/annotate", "--json", `{"memo":"from curl"}`, "-H", "Idempotency-Key: curl")
		assert.Equal(t, "from curl", decode[api.Result[api.Transaction]](t, curl("/transactions/"+rows[0].ID)).Data.Memo)
	})
}

func TestClientsInspector_ListsSameToolsOnEveryTransport(t *testing.T) {
	server := startTestServer(harness.New(t))
	transports := map[string][]string{
		"hosted":    {server.url + "/mcp", "--transport", "http", "--header", "Authorization: Bearer " + server.key},
		"connector": {server.Connector, "-e", "FF_BASE_URL=" + server.url, "-e", "FF_API_KEY=" + server.key},
	}
	var firstList json.RawMessage
	for transport, target := range transports {
		for _, era := range []string{"legacy", "modern"} {
			t.Run(transport+" "+era, func(t *testing.T) {
				inspect := func(args ...string) string {
					cmd := server.In(t).Command(getToolPath(t, "mcp-inspector"), slices.Concat([]string{"--cli"}, target, []string{"--protocol-era", era}, args)...)
					// Findings go to standard error, and warnings leave the exit code at zero.
					out, err := cmd.CombinedOutput()
					require.NoError(t, err, "%s", out)
					return string(out)
				}
				list := decode[struct{ Tools json.RawMessage }](t, inspect("--method", "tools/list", "--strict")).Tools
				require.Len(t, decode[[]any](t, string(list)), len(api.Catalog()))
				if firstList == nil {
					firstList = list
				}
				assert.JSONEq(t, string(firstList), string(list), "every transport and protocol version must list the same tools")

				called := inspect("--method", "tools/call", "--tool-name", "list_transactions", "--tool-arg", "page_size=20")
				checkRows(t, decode[struct{ StructuredContent api.Page[api.Transaction] }](t, called).StructuredContent.Data)
			})
		}
	}
}
