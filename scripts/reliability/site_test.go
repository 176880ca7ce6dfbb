//go:build reliability

package reliability

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

// TestMain runs all tests in parallel, because they mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	m.Run()
}

// getEnvInt returns the integer in the environment variable name, or fallback. Larger values lengthen a
// test.
func getEnvInt(t *testing.T, name string, fallback int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	require.NoError(t, err, name)
	return n
}

func waitUntil(t *testing.T, description string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !done(); time.Sleep(10 * time.Millisecond) {
		require.False(t, t.Failed() || time.Now().After(deadline), "timed out waiting until %s", description)
	}
}

// privateText occurs in every transaction that these tests write.
const privateText = "Zanzibar"

var sensitiveLinePattern = regexp.MustCompile(`(?i).*(` + privateText + `|ff_[a-z]{2}_|` + harness.Password + `|` + harness.Email + `).*`)

// site is an installation with direct access to its database.
type site struct {
	*harness.Site
	t  *testing.T
	db *sql.DB
	// file is the SQLite database.
	file string
}

// newSite makes a site on SQLite, with its user.
func newSite(t *testing.T, dataDir string, env ...string) site {
	s := site{Site: harness.New(t, append(env, "FF_DATA_DIR="+dataDir)...), t: t, file: filepath.Join(dataDir, "finfence.db")}
	s.AddUser()
	s.db = openDatabase(t, "sqlite", "file:"+s.file+"?_pragma=busy_timeout(60000)")
	return s
}

func openDatabase(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	db.SetMaxIdleConns(0) // one left open would prevent SQLite's recovery after a kill
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// serve starts a server at address, and asserts at the end of the test that its log contains no private
// data.
func (s site) serve(address string) *harness.Server {
	server := s.ServeAt(address, "serve")
	s.t.Cleanup(func() { assert.Empty(s.t, sensitiveLinePattern.FindAllString(server.Log(), 5), "lines in the log") })
	return server
}

// start starts a server and returns it with a client that has all scopes.
func (s site) start() (*harness.Server, client) {
	server := s.serve(harness.FreeAddress(s.t))
	return server, s.newKeyClient(server.URL, "Everything", 1_000_000)
}

func (s site) newKeyClient(url, name string, rateLimit int) client {
	return newClient(s.t, url, s.Key(name, "--scopes", api.AllScopes.String(), "--allow-changes", "--rate-limit", strconv.Itoa(rateLimit)))
}

func (s site) exec(statement string, values ...any) {
	s.t.Helper()
	_, err := s.db.Exec(statement, values...)
	require.NoError(s.t, err)
}

// queryColumn returns the values of a single-column query.
func queryColumn[T any](s site, query string, values ...any) (found []T) {
	s.t.Helper()
	rows, err := s.db.Query(query, values...)
	require.NoError(s.t, err)
	defer rows.Close()
	for rows.Next() {
		var value T
		require.NoError(s.t, rows.Scan(&value))
		found = append(found, value)
	}
	require.NoError(s.t, rows.Err())
	return found
}

func (s site) countRows(from string, values ...any) int {
	s.t.Helper()
	return queryColumn[int](s, "SELECT COUNT(*) FROM "+from, values...)[0]
}

// buildStatement returns a CSV statement with the rows numbered from first. Row n spends n+1 cents, in
// 2023.
func buildStatement(first, rows int) string {
	var text strings.Builder
	text.WriteString("Date,Description,Amount\n")
	for n := first; n < first+rows; n++ {
		fmt.Fprintf(&text, "2023-%02d-%02d,%s SHOP %d,%s\n", 1+n%12, 1+n%28, privateText, n, formatDollars(int64(-n-1)))
	}
	return text.String()
}

// buildImportArgs returns the arguments that import file into account, with an opening balance of zero.
func buildImportArgs(account, file string) args {
	return withIdempotencyKey(args{"account": account, "type": "checking", "balance": "0", "as_of": "2020-01-01", "sign": "keep", "content": file})
}

// addAccount creates an account with the first rows of a statement, and returns its id.
func addAccount(c client, name string, rows int) string {
	return call(c, api.ImportStatement, buildImportArgs(name, buildStatement(0, rows))).Data.Accounts[0].AccountID
}

func formatDollars(cents int64) string { return api.NewMoney(cents, "USD").Amount }

func parseCents(t *testing.T, amount api.Money) int64 {
	n, err := strconv.ParseInt(strings.Replace(amount.Amount, ".", "", 1), 10, 64)
	require.NoError(t, err)
	return n
}
