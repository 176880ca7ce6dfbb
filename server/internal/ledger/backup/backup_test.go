package backup_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
	"github.com/finfence/finfence/shared/api"
)

const testSecret = "a secret that only these tests use"

var (
	settings = apptest.Env{"FF_SECRET": testSecret, "FF_OUTBOUND_ALLOW": "127.0.0.1"}
	onSQLite = apptest.Env{"FF_DATABASE_URL": ""}
)

func createBackup(t testing.TB, db *database.DB) []byte {
	var file bytes.Buffer
	require.NoError(t, backup.Write(t.Context(), db, &file))
	return file.Bytes()
}

func restore(s *apptest.Server, data []byte) error {
	file, err := backup.Open(bytes.NewReader(data))
	if err != nil {
		return err
	}
	return file.Restore(s.T.Context(), s.DB, s.Keys, s.Config.DataDir)
}

func decompress(t testing.TB, data []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	lines, err := io.ReadAll(reader)
	require.NoError(t, err)
	return lines
}

func compress(t testing.TB, lines []byte) []byte {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, err := writer.Write(lines)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return data.Bytes()
}

type heading struct {
	Table   string
	Columns []string
}

// parseRows returns each table's rows in the backup data, as sorted JSON objects, without omittedColumns ("column" or
// "table.column").
func parseRows(t testing.TB, data []byte, omittedColumns ...string) map[string][]string {
	tables := map[string][]string{}
	var heading heading
	for line := range bytes.Lines(decompress(t, data)) {
		if line[0] == '{' {
			require.NoError(t, json.Unmarshal(line, &heading))
			continue
		}
		var values []json.RawMessage
		require.NoError(t, json.Unmarshal(line, &values))
		row := map[string]json.RawMessage{}
		for i, column := range heading.Columns {
			if !slices.Contains(omittedColumns, column) && !slices.Contains(omittedColumns, heading.Table+"."+column) {
				row[column] = values[i]
			}
		}
		text, err := json.Marshal(row)
		require.NoError(t, err)
		tables[heading.Table] = append(tables[heading.Table], string(text))
	}
	for _, rows := range tables {
		slices.Sort(rows)
	}
	return tables
}

// On PostgreSQL this goes from SQLite into it, and back.
func TestRestore_RoundTripsEveryTable(t *testing.T) {
	source := apptest.Start(t, settings, onSQLite)
	u, key := createPopulatedUser(source)
	search := apptest.Args{"q": "netflix", "include_totals": true}
	found := key.Send(api.SearchTransactions.Operation, search)
	require.Contains(t, string(found.Body), "Netflix")
	data := createBackup(t, source.DB)
	expected := parseRows(t, data, "suspended_at")
	for _, ended := range []string{"sessions", "challenges", "oauth_grants", "oauth_tokens"} {
		require.NotEmpty(t, expected[ended])
		delete(expected, ended)
	}

	target := apptest.Start(t, settings)
	require.NoError(t, restore(target, data))
	again := createBackup(t, target.DB)
	assert.Equal(t, expected, parseRows(t, again, "suspended_at"))
	home := apptest.Start(t, settings, onSQLite)
	require.NoError(t, restore(home, again))
	assert.Equal(t, parseRows(t, again), parseRows(t, createBackup(t, home.DB)))

	restored := parseRows(t, again)
	for _, table := range []string{"connections", "mandates", "bank_links"} {
		require.NotEmpty(t, restored[table])
		assert.NotContains(t, strings.Join(restored[table], ""), `"suspended_at":null`, table)
	}
	key = key.WithServer(target)
	assert.Equal(t, api.CodeInvalidCredential, key.Send(api.ListAccounts.Operation, nil).Code())
	require.NoError(t, target.Connections.Resume(t.Context(), u.ID, key.Connection.ID))
	assert.JSONEq(t, string(found.Body), string(key.Send(api.SearchTransactions.Operation, search).Body))
	target.NewDemoUser() // new rows get new numbers

	assert.ErrorContains(t, restore(target, data), "already has users")
}

func TestRestore_PreservesSequences(t *testing.T) {
	source := apptest.Start(t, settings, onSQLite)
	u := source.NewUser()
	deleted := u.CreateAccount("Deleted", ledger.Cash)
	u.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(deleted.ID) })
	u.Server = apptest.Start(t, settings)
	require.NoError(t, restore(u.Server, createBackup(t, source.DB)))
	assert.Greater(t, u.CreateAccount("New", ledger.Cash).Num, deleted.Num)
}

func TestRestore_InvalidBackupChangesNothing(t *testing.T) {
	source, target := apptest.Start(t, settings, onSQLite), apptest.Start(t, settings)
	source.NewUser()
	data := createBackup(t, source.DB)
	lines, wrongChecksum := decompress(t, data), bytes.Clone(data)
	wrongChecksum[len(data)-6]++
	for expected, files := range map[string][][]byte{
		"not a file that": {nil, []byte("Date,Amount\n"), compress(t, []byte("{}"))},
		"damaged or cut":  {data[:len(data)-1], wrongChecksum, compress(t, lines[:len(lines)/2])},
		"newer Finfence":  {compress(t, bytes.Replace(lines, []byte(`"schema_version":`), []byte(`"schema_version":99`), 1))},
		"does not match":  {compress(t, bytes.Replace(lines, []byte(`"table":"categories"`), []byte(`"table":"users; --"`), 1))},
	} {
		for _, file := range files {
			assert.ErrorContains(t, restore(target, file), expected)
			require.NoError(t, backup.RequireEmpty(target.DB.Query(t.Context())))
		}
	}
}

func TestWrite_UsesOneSnapshot(t *testing.T) {
	s := apptest.Start(t, settings)
	u := s.NewDemoUser()
	account := u.CreateAccount("Cash", ledger.Cash)
	before := parseRows(t, createBackup(t, s.DB))

	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(backup.Write(t.Context(), s.DB, writer)) }()
	start := make([]byte, 1)
	_, err := reader.Read(start) // the snapshot is open, and Write is blocked on the pipe
	require.NoError(t, err)
	u.AddTransaction(account, u.Today(), -1, "Later", "")
	rest, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, before, parseRows(t, append(start, rest...)))
}

func TestRestore_UpgradesOlderSchema(t *testing.T) {
	const beforeSignIn = 3
	options := databasetest.Options(t)
	options.SchemaVersion = beforeSignIn
	old := databasetest.OpenWith(t, options)
	user := &identity.User{Email: "old@example.com"}
	require.NoError(t, identity.NewStore(old, identity.TestHashCost, ledger.Create).Create(t.Context(), user, "a long enough password"))

	s := apptest.Start(t, settings)
	require.NoError(t, restore(s, createBackup(t, old)))
	u := &apptest.User{User: user, Password: "a long enough password", Server: s}
	u.SignIn()
	assert.Equal(t, "Groceries", u.GetCategory("groceries").Name)
}

// globalTables lists the tables that belong to no user. Any other must be deleted with its user.
var globalTables = []string{"server_settings", "challenges", "guess_counts", "oauth_clients", "oauth_throttles"}

func TestRemoveUser_DeletesEveryRow(t *testing.T) {
	s := apptest.Start(t, settings)
	tables, err := database.ListTables(s.DB.Query(t.Context()))
	require.NoError(t, err)
	owned := []string{"users", "form_submissions"} // Owners omits a nullable user_id; the deletion below checks its cascade
	for _, table := range tables {
		if slices.ContainsFunc(table.Owners, func(o database.Owner) bool { return slices.Contains(owned, o.Parent) }) {
			owned = append(owned, table.Name)
		}
		assert.NotEqual(t, slices.Contains(globalTables, table.Name), slices.Contains(owned, table.Name), table.Name)
	}
	readUserRows := func() (map[string][]string, int64) {
		rows := parseRows(t, createBackup(t, s.DB))
		maps.DeleteFunc(rows, func(table string, _ []string) bool { return slices.Contains(globalTables, table) })
		// A sign-in form is submitted by no user.
		rows["form_submissions"] = slices.DeleteFunc(rows["form_submissions"], func(row string) bool { return !strings.Contains(row, `"user_id":"`) })
		var indexed int64
		require.NoError(t, s.DB.Query(t.Context()).Table("transaction_search").Count(&indexed).Error)
		return rows, indexed
	}

	createPopulatedUser(s)
	expected, expectedIndexed := readUserRows()
	removedUser, _ := createPopulatedUser(s)
	require.NoError(t, s.Users.Remove(t.Context(), removedUser.ID))
	actual, actualIndexed := readUserRows()
	assert.Equal(t, expected, actual)
	assert.Equal(t, expectedIndexed, actualIndexed)
	everything := string(decompress(t, createBackup(t, s.DB)))
	assert.NotContains(t, everything, removedUser.ID)
	assert.NotContains(t, everything, removedUser.Email)
}
