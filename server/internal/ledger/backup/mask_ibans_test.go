package backup_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

func TestUpgrade_MasksStoredIBANs(t *testing.T) {
	frozen, err := os.ReadFile("testdata/schema-112.jsonl")
	require.NoError(t, err)
	// These values occur in transactions, undo records, audit arguments, stored results and rules.
	unmasked := strings.NewReplacer("Corner Market", "Corner DE89370400440532013000", "Zürich", "GB82 WEST 1234 5698 7654 32", "zurich", "gb82 west 1234 5698 7654 32").
		Replace(string(frozen))
	file, err := backup.Open(strings.NewReader(string(compress(t, []byte(unmasked)))))
	require.NoError(t, err)
	options := databasetest.Options(t)
	db, err := backup.LoadAndMigrate(file, t.Context(), options)
	require.NoError(t, err)
	upgraded := createBackup(t, db)
	require.NoError(t, db.Close())
	for table, rows := range parseRows(t, upgraded) {
		text := strings.Join(rows, "\n")
		assert.False(t, strings.Contains(text, "370400440532") || strings.Contains(text, "5698 7654"), "table %s contains an IBAN", table)
	}

	s := apptest.Start(t, settings, apptest.Env{"FF_DATA_DIR": filepath.Dir(options.Path), "FF_DATABASE_URL": options.URL})
	users, err := s.Users.List(t.Context())
	require.NoError(t, err)
	require.NoError(t, s.Ledgers.Read(t.Context(), ledger.Owner(users[0].ID), func(v *ledger.View) error {
		rows, err := v.ListTransactions(ledger.Filter{Words: "corner 3000"}, 1)
		require.Len(t, rows, 1)
		assert.Equal(t, "Corner ****3000", rows[0].Merchant)
		return err
	}))
}
