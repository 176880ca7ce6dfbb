package ledger

import (
	"database/sql"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ledger/search"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// rowEdit is a stored row, with all its split lines, before and after a change.
type rowEdit struct{ before, after *Transaction }

// upsertClause turns an insert of existing rows into an update of all of them in one statement.
var upsertClause = "ON CONFLICT (position) DO UPDATE SET (" + editedColumns + ") = (excluded." + strings.ReplaceAll(editedColumns, ", ", ", excluded.") + ")"

const editedColumns = "account_num, category_num, amount, is_pending, source, version, merchant, description, memo, external_id, details, bank_values, edit_level"

func (v *View) updateRows(edits []rowEdit) error {
	var oldRows []*Transaction
	var values []any
	for _, e := range edits {
		oldRows = append(oldRows, e.before)
		values = e.after.stored.appendTo(values)
	}
	if err := v.requireCurrentVersions(oldRows); err != nil {
		return err
	}
	return reindex(v.tx, edits, func() error {
		for _, e := range edits {
			if from, to := e.before.stored.position, e.after.stored.position; from != to {
				if err := v.tx.Exec("UPDATE transactions SET position = ? WHERE position = ?", to, from).Error; err != nil {
					return err
				}
			}
		}
		return database.InsertRows(v.tx, "transactions ("+recordColumns+")", values, upsertClause)
	})
}

// requireCurrentVersions returns an error if any of rows has changed since it was read, or occurs twice. Totals change by the
// difference from the row as read, so a stale row would corrupt them.
func (v *View) requireCurrentVersions(rows []*Transaction) error {
	if err := v.Batches.requireUnlocked(rows); err != nil {
		return err
	}
	versions := map[int64]int64{}
	err := database.EachRow(v.tx.Raw("SELECT position, version FROM transactions WHERE position IN ?", listPositions(rows)), func(found *sql.Rows) error {
		var position, version int64
		err := found.Scan(&position, &version)
		versions[position] = version
		return err
	})
	if err == nil && (len(versions) < len(rows) || slices.ContainsFunc(rows, func(t *Transaction) bool { return versions[t.stored.position] != t.stored.version })) {
		return api.Errorf(api.CodeVersionConflict, "The transaction has changed since it was read. Read it again.")
	}
	return err
}

func listPositions(rows []*Transaction) []int64 {
	positions := make([]int64, len(rows))
	for i, t := range rows {
		positions[i] = t.stored.position
	}
	return positions
}

// reindex removes the index entries that edits invalidate, runs update, and inserts the new entries.
func reindex(tx *gorm.DB, edits []rowEdit, update func() error) error {
	changed := make([][]*Transaction, len(searchIndexes))
	for i, x := range searchIndexes {
		var stale []int64
		for _, e := range edits {
			if e.after.stored.position != e.before.stored.position || buildSearchText(e.before, x.settings) != buildSearchText(e.after, x.settings) {
				stale = append(stale, search.GetRowID(tx, e.before.stored.position))
				changed[i] = append(changed[i], e.after)
			}
		}
		if err := deleteByKeys(tx, string(x.table), "rowid", stale); err != nil {
			return err
		}
	}
	var splits []int64
	var newRows []*Transaction
	for _, e := range edits {
		newRows = append(newRows, e.after)
		if e.before.IsSplit() {
			splits = append(splits, e.before.stored.position)
		}
	}
	if err := deleteByKeys(tx, "split_categories", "position", splits); err != nil {
		return err
	}
	if err := update(); err != nil {
		return err
	}
	for i, x := range searchIndexes {
		if err := x.table.Insert(tx, x.encodeRows(tx, changed[i])); err != nil {
			return err
		}
	}
	return indexSplits(tx, newRows)
}

func deleteByKeys(tx *gorm.DB, table, column string, keys []int64) error {
	if len(keys) == 0 {
		return nil
	}
	return tx.Exec("DELETE FROM "+table+" WHERE "+column+" IN ?", keys).Error
}
