package ledger

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// purgeChunkSize is the number of rows that PurgeBatch deletes per transaction. It is small because SQLite's text index merges
// several pages for each deleted row, in the same transaction.
const purgeChunkSize = 64

// MoveRows reassigns rows, which this view has read, to the published batch batchNum.
func (s BatchService) MoveRows(batchNum int64, rows ...*Transaction) error {
	for chunk := range slices.Chunk(rows, initialChunkSize) {
		for _, t := range chunk {
			t.BatchNum, t.stored.batchNum = batchNum, batchNum
		}
		if err := s.view.tx.Exec("UPDATE transactions SET batch_num = ? WHERE position IN ?", batchNum, listPositions(chunk)).Error; err != nil {
			return err
		}
	}
	return nil
}

func (s BatchService) withdrawExpired() error {
	result := s.view.DB.UserQuery().Model(&batchRow{}).Where("state <> 'published' AND state = ? AND touched_at < ?", stateStaging, s.view.tx.NowFunc().Add(-batchLease)).
		Update("state", stateWithdrawn)
	if result.Error != nil || result.RowsAffected == 0 {
		return result.Error
	}
	return s.view.invalidateMetadata()
}

// SweepBatches removes the rows of batches that were abandoned or withdrawn.
func (s *Store) SweepBatches(ctx context.Context) error {
	var batches []batchRow
	if err := s.db.Query(ctx).Where("state <> 'published' AND touched_at < ?", s.db.Now().Add(-batchLease)).Find(&batches).Error; err != nil {
		return err
	}
	var errs []error
	for _, batch := range batches {
		errs = append(errs, s.PurgeBatch(ctx, batch.UserID, batch.Num))
	}
	return errors.Join(errs...)
}

// PurgeBatch deletes batch batchNum and its rows, if it is withdrawn. The batch record hides the rows, so it is deleted last.
func (s *Store) PurgeBatch(ctx context.Context, userID string, batchNum int64) error {
	batch := batchRow{Num: batchNum, UserID: userID}
	var low, high int64
	err := s.Write(ctx, Owner(batch.UserID), func(v *View) error {
		low, high = v.getPositionRange("", "")
		if err := v.Batches.withdrawExpired(); err != nil {
			return err
		}
		return v.tx.Take(&batch).Error
	})
	if database.IsNotFound(err) || err == nil && batch.State != stateWithdrawn {
		return nil
	}
	if err != nil {
		return err
	}
	for low <= high {
		// Each query starts where the last one ended, so together they scan the ledger once.
		var positions []int64
		err := s.db.Query(ctx).Table("transactions").Where("position BETWEEN ? AND ? AND batch_num = ?", low, high, batch.Num).
			Order("position").Limit(purgeChunkSize).Pluck("position", &positions).Error
		if err != nil {
			return err
		}
		if len(positions) == 0 {
			break
		}
		err = s.db.Write(ctx, func(tx *gorm.DB) error { return deleteByKeys(tx, "transactions", "position", positions) })
		if err != nil {
			return err
		}
		low = positions[len(positions)-1] + 1
	}
	return s.Write(ctx, Owner(batch.UserID), func(v *View) error {
		for _, staged := range []any{&Account{}, &Category{}} {
			if err := v.DB.UserQuery().Where("batch_num = ?", batch.Num).Delete(staged).Error; err != nil {
				return err
			}
		}
		if err := v.tx.Delete(&batch).Error; err != nil {
			return err
		}
		return v.invalidateMetadata()
	})
}
