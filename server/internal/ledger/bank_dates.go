package ledger

import (
	"database/sql"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// ListLatestBankDates returns, by account id, the date of the newest visible posted row or balance snapshot that came from a
// statement or a bank feed. No date is after today. An account that has neither is omitted.
func (v *View) ListLatestBankDates() (map[string]money.Date, error) {
	rowCondition := " AND NOT is_pending AND source IN ('import', 'bank_sync')" + v.buildVisibilitySQL(false)
	if len(v.Privacy.ExcludedCategories) > 0 {
		rowCondition += " AND (category_num <> -1 OR " + buildHasSplitLineSQL(v.listVisibleCategoryNums()) + ")"
	}
	// The date of a file's balance is hidden with the balance, and is often that of the file's last row. The date of a feed's
	// balance is the time of a sync, which is never hidden.
	snapshotCondition := " AND is_from_bank"
	if v.Privacy.Hides(api.FieldBalance) {
		snapshotCondition += " AND batch_num = 0 AND accounts.bank_link_id <> ''"
	}
	today := v.Today()
	_, lastPosition := v.getPositionRange("", today)
	query := v.tx.Raw("SELECT num, "+
		"(SELECT position FROM transactions WHERE account_num = accounts.num AND position <= ?"+rowCondition+" ORDER BY position DESC LIMIT 1), "+
		"(SELECT date FROM balance_anchors WHERE account_num = accounts.num"+snapshotCondition+" ORDER BY date DESC LIMIT 1) "+
		"FROM accounts WHERE num"+buildInClause(listStoredAccountNums(v.Accounts())), lastPosition)
	dates := map[string]money.Date{}
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var num int64
		var position sql.NullInt64
		var snapshotDate sql.NullString
		if err := rows.Scan(&num, &position, &snapshotDate); err != nil {
			return err
		}
		date := min(money.Date(snapshotDate.String), today)
		if position.Valid {
			date = max(date, decodeDate(position.Int64))
		}
		// An account has one result row for each of its aliases.
		if id := v.snapshot.accountByNum[num].ID; date > dates[id] {
			dates[id] = date
		}
		return nil
	})
	return dates, err
}
