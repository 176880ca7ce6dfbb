package backup_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

var freeze = flag.Bool("freeze", false, "write a full database of the current schema to testdata")

// TestUpgrade builds each frozen database at its own schema version, and opens it as today's server.
func TestUpgrade(t *testing.T) {
	if *freeze {
		s := apptest.Start(t, settings, onSQLite)
		createPopulatedUser(s)
		version, err := database.GetSchemaVersion(s.DB.Query(t.Context()))
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll("testdata", 0o755))
		require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/schema-%03d.jsonl", version), decompress(t, createBackup(t, s.DB)), 0o644))
	}
	paths, err := filepath.Glob("testdata/schema-*.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			lines, err := os.ReadFile(path)
			require.NoError(t, err)
			checkUpgrade(t, compress(t, lines), strings.TrimSuffix(path, ".jsonl")+".ids.json")
		})
	}
}

func checkUpgrade(t *testing.T, data []byte, idsPath string) {
	file, err := backup.Open(bytes.NewReader(data))
	require.NoError(t, err)
	options := databasetest.Options(t)
	db, err := backup.LoadAndMigrate(file, t.Context(), options)
	require.NoError(t, err, "A released migration must not change. If this one is not released, run this test with -freeze.")
	require.NoError(t, db.Write(t.Context(), ledger.RebuildSearch))
	keys, err := secret.New(testSecret)
	require.NoError(t, err)
	require.NoError(t, ledger.NewStore(db, keys, authorization.WriteAuthorizer{}, ledger.Hooks{}).RefreshTotals(t.Context()))
	upgraded := createBackup(t, db)
	require.NoError(t, db.Close())

	frozen, columnsNow := parseRows(t, data), parseColumns(t, upgraded)
	var changed []string // the columns that later migrations added or dropped
	for table, columns := range parseColumns(t, data) {
		assert.NotEmpty(t, frozen[table], "%s has no frozen row, so nothing shows that its rows survive", table)
		for _, column := range slices.Concat(columns, columnsNow[table]) {
			if slices.Contains(columns, column) != slices.Contains(columnsNow[table], column) {
				changed = append(changed, table+"."+column)
			}
		}
	}
	now := parseRows(t, upgraded, changed...)
	now["categories"] = slices.DeleteFunc(now["categories"], func(row string) bool {
		const addedByMigration = `"system_key":"charity"`
		return strings.Contains(row, addedByMigration) && !strings.Contains(strings.Join(frozen["categories"], ""), addedByMigration)
	})
	for table, rows := range parseRows(t, data, changed...) {
		if table == "split_amounts" {
			continue // derived from transactions, and dropped by migration 151
		}
		assert.Equal(t, rows, now[table], table)
	}

	s := apptest.Start(t, settings, apptest.Env{"FF_DATA_DIR": filepath.Dir(options.Path), "FF_DATABASE_URL": options.URL})
	s.Clock.Set(file.CreatedAt)
	users, err := s.Users.List(t.Context())
	require.NoError(t, err)
	u := &apptest.User{User: &users[0], Server: s}
	u.Read(func(v *ledger.View) error {
		for _, text := range frozen["transactions"] {
			var frozenRow struct {
				ID, Description string
				Amount          int64
			}
			require.NoError(t, json.Unmarshal([]byte(text), &frozenRow))
			upgradedRow, err := v.Transaction(frozenRow.ID)
			require.NoError(t, err)
			require.Equal(t, []any{frozenRow.Amount, frozenRow.Description}, []any{upgradedRow.Amount, upgradedRow.Description})
		}
		checkDerivedData(t, v)
		return nil
	})
	checkPublicIDs(t, u.NewKeyClient(), idsPath)
	callEveryOperation(u, u.NewKeyClient())
}

// checkDerivedData compares the indexes and totals that migrations filled with the rows.
func checkDerivedData(t *testing.T, v *ledger.View) {
	rows, err := v.ListTransactions(ledger.Filter{}, 0)
	require.NoError(t, err)
	assertFound := func(filter ledger.Filter, row *ledger.Transaction) {
		filter.Start, filter.End = row.Date, row.Date
		found, err := v.ListTransactions(filter, 0)
		require.NoError(t, err)
		assert.True(t, slices.ContainsFunc(found, func(f *ledger.Transaction) bool { return f.ID == row.ID }), "%+v", filter)
	}
	spent := map[*ledger.Category]int64{}
	splits := 0
	for _, row := range rows {
		assertFound(ledger.Filter{Words: row.Description}, row)
		for slice := range row.Lines() {
			_, expenses := slice.ComputeIncomeAndExpense(row.Account)
			spent[slice.Category] += expenses
			if row.IsSplit() {
				assertFound(ledger.Filter{Category: slice.Category}, row)
				splits++
			}
		}
	}
	totals, err := v.Totals.ListByCategory("", "")
	require.NoError(t, err)
	for _, total := range totals {
		spent[total.Category] -= total.Expenses
	}
	for category, difference := range spent {
		assert.Zero(t, difference, "%+v", category)
	}
	assert.NotZero(t, splits)
}

func parseColumns(t *testing.T, data []byte) map[string][]string {
	columns := map[string][]string{}
	for line := range bytes.Lines(decompress(t, data)) {
		if bytes.HasPrefix(line, []byte(`{"table"`)) {
			var next heading
			require.NoError(t, json.Unmarshal(line, &next))
			columns[next.Table] = next.Columns
		}
	}
	return columns
}
