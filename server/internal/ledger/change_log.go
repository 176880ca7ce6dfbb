package ledger

import (
	"crypto/rand"
	"database/sql"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// changeLogLength is the number of entries retained per ledger. A reader that is further behind must reload everything.
const changeLogLength = 64

// ChangeKey identifies the group of a changed row, by MerchantKey and category id.
type ChangeKey struct{ Merchant, CategoryID string }

// ChangeCursor is a position in a ledger's change log.
type ChangeCursor struct {
	revision, token string
	num             int64
}

// ChangedSince returns the current cursor and the keys of the rows whose summary columns may have changed after since. isComplete
// is false if the log no longer reaches since or the metadata has changed. keys includes excluded rows, so callers must use it
// only to choose what to reload.
func (v *View) ChangedSince(since ChangeCursor) (current ChangeCursor, keys []ChangeKey, isComplete bool, err error) {
	current.revision = v.snapshot.revision
	isComplete = current == since
	query := v.tx.Raw("SELECT num, token, merchant, category_id FROM merchant_changes WHERE ledger_num = ? AND num >= ? ORDER BY num", v.num, since.num)
	err = database.EachRow(query, func(rows *sql.Rows) error {
		var key ChangeKey
		previous := current.num
		err := rows.Scan(&current.num, &current.token, &key.Merchant, &key.CategoryID)
		isComplete = isComplete && current.num == previous+1
		if isComplete {
			keys = append(keys, key)
		}
		isComplete = isComplete || current == since
		return err
	})
	return current, keys, isComplete, err
}

func (v *View) appendChangeLog(keys map[ChangeKey]bool) error {
	if len(keys) == 0 {
		return nil
	}
	var num int64
	if err := v.tx.Raw("SELECT COALESCE(MAX(num), 0) FROM merchant_changes WHERE ledger_num = ?", v.num).Row().Scan(&num); err != nil {
		return err
	}
	lastExpiredNum := num + int64(len(keys)) - changeLogLength
	var values []any
	for key := range keys {
		num++
		if num > lastExpiredNum {
			values = append(values, v.num, num, rand.Text(), key.Merchant, key.CategoryID)
		}
	}
	if err := database.InsertRows(v.tx, "merchant_changes (ledger_num, num, token, merchant, category_id)", values, ""); err != nil {
		return err
	}
	return v.tx.Exec("DELETE FROM merchant_changes WHERE ledger_num = ? AND num <= ?", v.num, lastExpiredNum).Error
}
