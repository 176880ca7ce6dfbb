//go:build clients || packages

package outside

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

// statementRows are the dates and amounts written in the two bank files, newest first.
var statementRows = []string{
	"2026-02-21 -11.99", "2026-02-06 -15.49", "2026-01-23 45.00", "2026-01-21 -11.99", "2026-01-16 -23.17",
	"2026-01-13 -6.50", "2026-01-10 300.00", "2026-01-07 -54.20", "2026-01-06 -15.49",
	"2011-04-07 -25.00", "2011-04-05 -34.51", "2011-03-31 0.01",
}

// testServer is a running server with two real bank files imported.
type testServer struct {
	*harness.Site
	url, key string
}

func startTestServer(site *harness.Site) testServer {
	site.T.Helper()
	statements := os.Getenv("FF_TEST_STATEMENTS")
	require.NotEmpty(site.T, statements, "FF_TEST_STATEMENTS must name the directory of bank files")
	url := site.Serve().URL
	site.AddUser()
	for _, name := range []string{"qfx-checking.qfx", "chase-card.csv"} {
		site.Run(site.Finfence, "import", "--user", harness.Email, filepath.Join(statements, name))
	}
	key := site.Key("outside", "--scopes", api.AllScopes.String(), "--allow-changes", "--rate-limit", "6000")
	return testServer{Site: site.With("FF_BASE_URL=" + url), url: url, key: key}
}

func (h testServer) withKey(t *testing.T) *harness.Site { return h.In(t).With("FF_API_KEY=" + h.key) }

// getToolPath returns the path of the program name, which scripts/package.json pins.
func getToolPath(t *testing.T, name string) string {
	return harness.Path(t, "scripts", "node_modules", ".bin", name)
}

// job is one run of job.js.
type job struct {
	*harness.Process
	t      testing.TB
	report bytes.Buffer
}

func startJob(site *harness.Site, library string, target ...string) *job {
	j := &job{t: site.T}
	cmd := site.Command("node", append([]string{harness.Path(site.T, "scripts", "outside", "job.js"), library, site.T.Name()}, target...)...)
	cmd.Stdout = &j.report
	j.Process = harness.Start(site.T, cmd)
	return j
}

// verifyReport waits for the job, verifies its report, and returns the tools that the client listed.
func (j *job) verifyReport() []string {
	j.t.Helper()
	require.NoError(j.t, j.Wait())
	report := decode[struct {
		Tools         []string
		Rows          []api.Transaction
		Annotated     api.Transaction
		NotFoundError string
	}](j.t, j.report.String())
	checkRows(j.t, report.Rows)
	assert.Equal(j.t, j.t.Name(), report.Annotated.Memo)
	assert.Contains(j.t, report.NotFoundError, `"code":"NOT_FOUND"`)
	return report.Tools
}

func checkRows(t testing.TB, rows []api.Transaction) {
	t.Helper()
	var seen []string
	for _, row := range rows {
		seen = append(seen, string(row.Date)+" "+row.Amount.Amount)
	}
	require.Equal(t, statementRows, seen)
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}
