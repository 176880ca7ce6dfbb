package backup_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

func TestResetSecret_ChangesOnlyWhatDependsOnTheSecret(t *testing.T) {
	server := apptest.Start(t, settings)
	createPopulatedUser(server)
	tables, err := database.ListTables(server.DB.Query(t.Context()))
	require.NoError(t, err)
	var sealedColumns []string
	for _, table := range tables {
		for _, column := range table.Columns {
			if strings.Contains(column.Name, "sealed") {
				sealedColumns = append(sealedColumns, table.Name+"."+column.Name)
			}
		}
	}
	assert.ElementsMatch(t, sealedColumns, slices.Collect(maps.Keys(backup.SealedColumnResets)), "every encrypted column needs a reset statement")

	before := createBackup(t, server.DB)
	keys, err := secret.New(strings.Repeat("x", 32))
	require.NoError(t, err)
	require.NoError(t, server.DB.Write(t.Context(), func(tx *gorm.DB) error { return backup.ResetSecret(tx, keys) }))
	after := createBackup(t, server.DB)

	changedColumns := []string{
		"server_settings.value", "ledgers.revision", "accounts.external_id", "bank_feeds.sealed_key", "outside_shops.removed",
		"bank_links.error_code", "bank_links.error_message", "bank_links.next_sync_at",
	}
	expected := parseRows(t, before, changedColumns...)
	delete(expected, "notification_targets")
	delete(expected, "form_submissions")
	assert.Equal(t, expected, parseRows(t, after, changedColumns...))
	assert.Contains(t, strings.Join(parseRows(t, after)["bank_links"], ""), "Connect again with a new setup token")
	assert.Contains(t, parseRows(t, after)["outside_shops"][0], `"removed":true`)
}
