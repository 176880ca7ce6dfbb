package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

// A migration requests RebuildAllTotals by inserting this row in server_settings.
const deleteStaleTotalsFlag = "DELETE FROM server_settings WHERE name = 'totals_are_stale'"

// IsDerivedTable reports whether RebuildAllTotals regenerates every row of the named table.
func IsDerivedTable(name string) bool {
	return name == "balances" || slices.ContainsFunc(totalsTables, func(table *totalsTable) bool { return table.name == name })
}

// RefreshTotals runs RebuildAllTotals if a migration has requested it.
func (s *Store) RefreshTotals(ctx context.Context) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if deleted := tx.Exec(deleteStaleTotalsFlag); deleted.RowsAffected == 0 {
			return deleted.Error
		}
		return s.rebuildAllTotals(tx)
	})
}

// RebuildAllTotals runs TotalsService.Rebuild on every ledger in tx whose stored totals differ from its rows.
func RebuildAllTotals(tx *gorm.DB, keys secret.Keys) error {
	if err := tx.Exec(deleteStaleTotalsFlag).Error; err != nil {
		return err
	}
	return NewStore(nil, keys, nil, Hooks{}).rebuildAllTotals(tx)
}

func (s *Store) rebuildAllTotals(tx *gorm.DB) error {
	userIDs, err := listOwnerIDs(tx)
	if err != nil {
		return err
	}
	for _, userID := range userIDs {
		if err := database.LockUser(tx, userID); err != nil {
			return err
		}
		v, err := s.Open(tx, Owner(userID))
		if err != nil {
			return err
		}
		differences, err := v.Totals.Compare()
		if err == nil && len(differences) > 0 {
			err = v.Totals.Rebuild()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func listOwnerIDs(tx *gorm.DB) (userIDs []string, err error) {
	err = tx.Table("ledgers").Order("num").Pluck("user_id", &userIDs).Error
	return userIDs, err
}

// RepairTotals rebuilds each ledger whose stored totals differ from its rows. It
// compares without the write lock, so a correct ledger blocks no writer.
func (s *Store) RepairTotals(ctx context.Context) (checkedCount, rebuiltCount int, err error) {
	userIDs, err := listOwnerIDs(s.db.Query(ctx))
	if err != nil {
		return 0, 0, err
	}
	for _, userID := range userIDs {
		var differences []string
		err := s.Read(ctx, Owner(userID), func(v *View) (err error) {
			differences, err = v.Totals.Compare()
			return err
		})
		if err == nil && len(differences) > 0 {
			rebuiltCount++
			err = s.Write(ctx, Owner(userID), func(v *View) error { return v.Totals.Rebuild() })
		}
		if err != nil {
			return 0, 0, err
		}
	}
	return len(userIDs), rebuiltCount, nil
}

// Rebuild replaces the ledger's stored totals, balances and amount volume with
// values computed from its published rows, whatever the view excludes.
func (s TotalsService) Rebuild() error {
	sums, err := s.sumPublishedRows("")
	if err != nil {
		return err
	}
	for _, table := range totalsTables {
		if err := s.view.tx.Exec("DELETE FROM "+table.name+" WHERE ledger_num = ?", s.view.num).Error; err != nil {
			return err
		}
	}
	if err := s.view.tx.Exec("DELETE FROM balances WHERE account_num" + buildInClause(listStoredAccountNums(s.view.snapshot.accounts))).Error; err != nil {
		return err
	}
	if err := s.view.tx.Exec("UPDATE ledgers SET amount_volume = ? WHERE num = ?", sums.volume, s.view.num).Error; err != nil {
		return err
	}
	if err := s.view.invalidateMetadata(); err != nil {
		return err
	}
	sums.volume = 0
	for _, account := range s.view.snapshot.accounts {
		sums.changedAccountNums[account.Num] = true
	}
	return s.applyDelta(sums)
}

// Compare describes each stored total or balance that differs from the
// ledger's published rows, whatever the view excludes. It returns nil if all agree.
func (s TotalsService) Compare() (differences []string, err error) {
	sums, err := s.sumPublishedRows("")
	if err != nil {
		return nil, err
	}
	var storedVolume int64
	if err := s.view.tx.Raw("SELECT amount_volume FROM ledgers WHERE num = ?", s.view.num).Row().Scan(&storedVolume); err != nil {
		return nil, err
	}
	if storedVolume != sums.volume {
		return []string{fmt.Sprintf("ledgers.amount_volume: stored %d, expected %d", storedVolume, sums.volume)}, nil
	}
	if sums.volume > maxVolume {
		return nil, nil
	}
	expectedRows := s.buildRows(sums)
	for _, table := range totalsTables {
		columns := slices.Concat(table.keyColumns, table.sumColumns)
		condition := " WHERE ledger_num = ? AND (" + strings.Join(table.sumColumns, " <> 0 OR ") + " <> 0)"
		query := s.view.tx.Raw("SELECT "+strings.Join(columns, ", ")+" FROM "+table.name+condition, s.view.num)
		found, err := compareRows(table.name, query, expectedRows[table], len(columns))
		if err != nil {
			return nil, err
		}
		differences = append(differences, found...)
	}
	if len(differences) > 0 {
		return differences, nil // the expected balances are computed from monthly_flows
	}
	return s.view.AccountBalances.compare()
}

func (s BalanceService) compare() ([]string, error) {
	var expected []any
	for _, account := range s.view.snapshot.accounts {
		balance, err := s.compute(account)
		if err != nil {
			return nil, err
		}
		if balance != nil {
			expected = append(expected, account.Num, balance.Amount, balance.SnapshotDate)
		}
	}
	query := s.view.tx.Raw("SELECT account_num, amount, anchor_date FROM balances WHERE account_num" + buildInClause(listStoredAccountNums(s.view.snapshot.accounts)))
	return compareRows("balances", query, expected, 3)
}

// compareRows describes the rows that are only in query's result or only in expected,
// which has columnCount values per row. It compares text, because SQLite stores an
// overflowed integer as a float.
func compareRows(tableName string, query *gorm.DB, expected []any, columnCount int) (differences []string, err error) {
	missingRows := map[string]bool{}
	for row := range slices.Chunk(expected, columnCount) {
		missingRows[fmt.Sprint(row)] = true
	}
	values := make([]string, columnCount)
	targets := make([]any, columnCount)
	for i := range values {
		targets[i] = &values[i]
	}
	err = database.EachRow(query, func(rows *sql.Rows) error {
		err := rows.Scan(targets...)
		row := fmt.Sprint(values)
		if !missingRows[row] {
			differences = append(differences, tableName+": unexpected row "+row)
		}
		delete(missingRows, row)
		return err
	})
	for row := range missingRows {
		differences = append(differences, tableName+": missing row "+row)
	}
	slices.Sort(differences)
	return differences, err
}

// sumPublishedRows sums the published rows that pass conditions, whatever the view
// excludes. Each condition starts with AND.
func (s TotalsService) sumPublishedRows(conditions string) (*totalsDelta, error) {
	owner := s.view.newOwnerView()
	low, high := s.view.getPositionRange("", "")
	query := s.view.tx.Raw("SELECT position, account_num, category_num, amount, is_pending, source, CASE WHEN category_num = -1 THEN details ELSE '' END "+
		"FROM transactions WHERE position BETWEEN ? AND ?"+conditions+owner.buildVisibilitySQL(true), low, high)
	sums := newTotalsDelta()
	var r record
	err := database.EachRow(query, func(rows *sql.Rows) error {
		if err := rows.Scan(&r.position, &r.accountNum, &r.categoryNum, &r.amount, &r.pending, &r.source, &r.details); err != nil {
			return err
		}
		t, err := owner.decodeVisible(r)
		if t != nil {
			owner.Totals.addRow(sums, t, +1)
		}
		return err
	})
	return sums, err
}
