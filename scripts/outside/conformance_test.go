//go:build clients

package outside

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
)

// The suite's other server scenarios need its fixture tools, or capabilities
// that Finfence does not declare: prompts, resources, logging, sessions, tasks.
var serverScenarios = map[string][]string{
	"2025-11-25": {"server-initialize", "ping", "tools-list", "dns-rebinding-protection"},
	"2026-07-28": {"server-stateless", "tools-list", "dns-rebinding-protection", "http-header-validation", "caching"},
}

// inapplicableChecks lists the checks in serverScenarios that require those tools or capabilities.
var inapplicableChecks = []string{
	"sep-2575-server-rejects-undeclared-capability",
	"sep-2575-missing-capability-http-400",
	"sep-2575-http-server-no-independent-requests-on-stream",
	"sep-2575-server-no-log-without-loglevel",
	"sep-2549-prompts-list-caching-hints",
	"sep-2549-resources-list-caching-hints",
	"sep-2549-resources-templates-list-caching-hints",
}

func TestClientsConformance_PassesApplicableChecks(t *testing.T) {
	server := startTestServer(harness.New(t))

	// The suite cannot send a credential, so a proxy adds one. Host and Origin are forwarded unchanged.
	proxyURL := startProxy(t, strings.TrimPrefix(server.url, "http://"), func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+server.key) })

	for revision, scenarios := range serverScenarios {
		for _, scenario := range scenarios {
			t.Run(revision+" "+scenario, func(t *testing.T) {
				_, verify := startConformance(t, server, "server", "--url", proxyURL+"/mcp", "--spec-version", revision, "--scenario", scenario)
				verify()
			})
		}
	}

	t.Run("authorization", func(t *testing.T) {
		callback := harness.FreeAddress(t)
		_, port, err := net.SplitHostPort(callback)
		require.NoError(t, err)
		client := decode[map[string]any](t, server.In(t).Run("curl", "--silent", "--fail-with-body", server.url+"/oauth/register",
			"--json", fmt.Sprintf(`{"redirect_uris":["http://%s/callback"],"token_endpoint_auth_method":"none"}`, callback)))
		suite, verify := startConformance(t, server, "authorization", "--url", server.url, "--resource", server.url+"/mcp",
			"--client-id", fmt.Sprint(client["client_id"]), "--port", port)
		approveSignIn(t, suite, nil)
		verify()
	})
}

// startConformance starts the suite. verify waits for it and inspects each check, because its exit code
// ignores warnings and includes inapplicable checks.
func startConformance(t *testing.T, server testServer, args ...string) (suite *harness.Process, verify func()) {
	results := t.TempDir()
	suite = harness.Start(t, server.In(t).Command(getToolPath(t, "conformance"), append(args, "--output-dir", results)...))
	return suite, func() {
		_ = suite.Wait()
		files, err := filepath.Glob(filepath.Join(results, "*", "checks.json"))
		require.NoError(t, err)
		passed := 0
		for _, file := range files {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, check := range decode[[]struct{ ID, Status, ErrorMessage string }](t, string(text)) {
				switch {
				case check.Status == "SUCCESS":
					passed++
				case slices.Contains(inapplicableChecks, check.ID):
				case check.Status == "FAILURE" || check.Status == "WARNING":
					assert.Fail(t, check.ID, check.ErrorMessage)
				}
			}
		}
		assert.Positive(t, passed)
		t.Log(passed, "checks passed")
	}
}
