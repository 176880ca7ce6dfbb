package migrations

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/finfence/finfence/shared/money"
)

// maskIBANsVersion is the schema version whose migration runs maskIBANs.
const maskIBANsVersion = 128

// textTable lists a table's primary key and the columns that hold free text, plain or inside JSON.
type textTable struct {
	name                    string
	keyColumns, textColumns []string
}

// maskIBANs masks the IBANs in stored free text, and requests a rebuild of the search indexes if a transaction had one.
func maskIBANs(ctx context.Context, tx *sql.Tx) error {
	id := []string{"id"}
	for _, table := range []textTable{
		{"transactions", []string{"position"}, []string{"merchant", "description", "memo", "details", "bank_values"}},
		{"accounts", id, []string{"name"}},
		{"merchant_changes", []string{"ledger_num", "num"}, []string{"merchant"}},
		{"changes", id, []string{"old_state", "new_state"}},
		{"imports", id, []string{"file_name", "report", "reversal"}},
		{"import_listings", []string{"transaction_id", "batch_num"}, []string{"description"}},
		{"category_rules", id, []string{"pattern", "rename", "folded"}},
		{"audit_log", id, []string{"arguments"}},
		{"idempotency_keys", []string{"connection_id", "operation", "idempotency_key"}, []string{"result"}},
	} {
		for _, column := range table.textColumns {
			changedCount, err := table.maskColumn(ctx, tx, column)
			if err == nil && changedCount > 0 && table.name == "transactions" {
				_, err = tx.ExecContext(ctx, "INSERT INTO server_settings (name, value) VALUES ('search_is_stale', '') ON CONFLICT DO NOTHING")
			}
			if err != nil {
				return fmt.Errorf("mask IBANs in %s.%s: %w", table.name, column, err)
			}
		}
	}
	return nil
}

func (t textTable) maskColumn(ctx context.Context, tx *sql.Tx, column string) (changedCount int, err error) {
	updates, err := t.listUpdates(ctx, tx, column)
	if err != nil {
		return 0, err
	}
	statement := fmt.Sprintf(`UPDATE %s SET "%s" = $1 WHERE TRUE`, t.name, column) //nolint:gosec // the names are constants
	for i, key := range t.keyColumns {
		statement += fmt.Sprintf(" AND %s = $%d", key, i+2)
	}
	if column == "folded" {
		// A folded pattern has no punctuation, and is unique. Of two rules that become equal, the second never matches.
		statement = `UPDATE category_rules SET folded = replace($1, '*', '') || CASE WHEN EXISTS (SELECT 1 FROM category_rules other
			WHERE other.user_id = category_rules.user_id AND other.kind = category_rules.kind AND other.folded = replace($1, '*', ''))
			THEN ' ' || id ELSE '' END WHERE id = $2`
	}
	for _, arguments := range updates {
		if _, err := tx.ExecContext(ctx, statement, arguments...); err != nil {
			return 0, err
		}
	}
	return len(updates), nil
}

// listUpdates returns the masked text and then the key of each row whose column contains an IBAN.
func (t textTable) listUpdates(ctx context.Context, tx *sql.Tx, column string) (updates [][]any, err error) {
	query := fmt.Sprintf(`SELECT "%[1]s", %[2]s FROM %[3]s WHERE length("%[1]s") >= 15`, column, strings.Join(t.keyColumns, ", "), t.name) //nolint:gosec // the names are constants
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	var text string
	key := make([]any, len(t.keyColumns))
	targets := []any{&text}
	for i := range key {
		targets = append(targets, &key[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		if masked := money.MaskIBANs(text); masked != text {
			updates = append(updates, append([]any{masked}, key...))
		}
	}
	return updates, rows.Err()
}
