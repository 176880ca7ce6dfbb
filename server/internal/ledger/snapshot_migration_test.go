package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

func TestSnapshotMigration_MarksTotalsAndBankBalances(t *testing.T) {
	options := databasetest.Options(t)
	options.SchemaVersion = 112
	db, err := database.Open(t.Context(), options)
	require.NoError(t, err)
	// Each account has a balance and $1,000 of holdings.
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		execute := func(statement string, args ...any) { require.NoError(t, tx.Exec(statement, args...).Error) }
		now := tx.NowFunc()
		execute(`INSERT INTO users (id, email, password_hash, time_zone, currency, may_connect, is_demo, created_at)
			VALUES ('user', 'a@example.com', '', 'UTC', 'USD', TRUE, FALSE, ?)`, now)
		for num, account := range []struct {
			id, linkID, format string
			balance            int64
		}{
			{"ofx", "", "ofx", 10_00}, {"feed", "link", "", 10_00}, {"typed total", "", "", 990_00}, {"typed cash", "", "", 10_00}, {"csv cash", "", "csv", 10_00},
		} {
			batchNum := 0
			if account.format != "" {
				batchNum = num + 1
				execute(`INSERT INTO imports (id, user_id, batch_num, connection_id, file_name, layout, report, reversal, created_at)
					VALUES (?, 'user', ?, '', '', '', ?, '{}', ?)`, account.id, batchNum, `{"format":"`+account.format+`"}`, now)
			}
			execute("INSERT INTO accounts VALUES (?, ?, 'user', ?, 'investment', '', 'USD', '', '', '', ?, '', 0)", num+1, account.id, account.id, account.linkID)
			execute("INSERT INTO balance_anchors VALUES (?, '2026-06-01', ?, ?, NULL, ?)", num+1, batchNum, account.balance, now)
			execute("INSERT INTO balances VALUES (?, ?, NULL, '2026-06-01')", num+1, account.balance)
			execute("INSERT INTO holdings VALUES (?, 'user', ?, 'stock', 'A', 'A', '1', '1000', 100000, NULL, '2026-06-01')", account.id, account.id)
		}
		return nil
	}))
	require.NoError(t, db.Close())

	options.SchemaVersion = 0
	db = databasetest.OpenWith(t, options)
	listAccountIDs := func(table, column string) (ids []string) {
		query := "SELECT id FROM accounts JOIN " + table + " ON account_num = num WHERE " + column + " ORDER BY num"
		require.NoError(t, db.Query(t.Context()).Raw(query).Scan(&ids).Error)
		return ids
	}
	assert.Equal(t, []string{"ofx", "feed", "typed total"}, listAccountIDs("balance_anchors", "includes_holdings"))
	assert.Equal(t, []string{"ofx", "feed", "typed total"}, listAccountIDs("balances", "includes_holdings"))
	assert.Equal(t, []string{"ofx", "feed", "csv cash"}, listAccountIDs("balance_anchors", "is_from_bank"))
}
