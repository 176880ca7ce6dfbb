package ledger

import (
	"context"
	"slices"

	"github.com/finfence/finfence/shared/api"
)

// Withdrawal removes a published batch. It computes the change to the totals on a
// read snapshot, so the transaction that hides the rows does not read them. Until
// it is closed, no import can start and the batch's rows cannot be edited.
type Withdrawal struct {
	lock     *Batch
	batchNum int64
	delta    *totalsDelta
}

// StageWithdrawal starts the withdrawal of batch batchNum. Defer Close.
func (s *Store) StageWithdrawal(ctx context.Context, userID string, batchNum int64) (*Withdrawal, error) {
	lock, err := s.BeginBatch(ctx, userID)
	if err != nil {
		return nil, err
	}
	err = s.Write(ctx, Owner(userID), func(v *View) error {
		isPublished, err := v.Batches.IsPublished(batchNum)
		if err != nil {
			return err
		}
		if !isPublished {
			return api.NotFound("import")
		}
		return v.tx.Exec("UPDATE batches SET withdrawn_batch_num = ? WHERE num = ?", batchNum, lock.Num).Error
	})
	if err != nil {
		lock.Close(ctx)
		return nil, err
	}
	return &Withdrawal{lock: lock, batchNum: batchNum, delta: newTotalsDelta()}, nil
}

// Scan passes the batch's rows to selectRemoved in chunks. It returns those to remove.
// The caller must move every other row out with Batches.MoveRows, by the end of Publish.
func (w *Withdrawal) Scan(ctx context.Context, selectRemoved func(*View, []*Transaction) ([]*Transaction, error)) error {
	return w.lock.store.Read(ctx, Owner(w.lock.userID), func(v *View) error {
		for rows, err := range v.Chunks(Filter{BatchNum: w.batchNum}) {
			if err != nil {
				return err
			}
			removed, err := selectRemoved(v, rows)
			if err != nil {
				return err
			}
			for _, t := range removed {
				v.Totals.addRow(w.delta, t, -1)
			}
		}
		return nil
	})
}

// Publish runs before, hides the batch's rows, deletes its balances and runs
// after, in one transaction. PurgeBatch or SweepBatches deletes the rows later.
func (w *Withdrawal) Publish(ctx context.Context, before, after func(*View) error) error {
	return w.lock.Publish(ctx, func(v *View) error {
		if err := before(v); err != nil {
			return err
		}
		if err := v.DB.UserQuery().Model(&batchRow{}).Where("num = ?", w.batchNum).Update("state", stateWithdrawn).Error; err != nil {
			return err
		}
		if err := v.invalidateMetadata(); err != nil {
			return err
		}
		if err := v.tx.Exec("DELETE FROM balance_anchors WHERE batch_num = ? AND account_num"+buildInClause(listStoredAccountNums(v.Accounts())), w.batchNum).Error; err != nil {
			return err
		}
		for _, account := range v.Accounts() {
			w.delta.changedAccountNums[account.Num] = true
		}
		if err := v.Totals.applyDelta(w.delta); err != nil {
			return err
		}
		return after(v)
	})
}

// Close unlocks the batch's rows, if the withdrawal was not published.
func (w *Withdrawal) Close(ctx context.Context) { w.lock.Close(ctx) }

// requireUnlocked returns an error if any of rows is in a batch that is being withdrawn.
func (s BatchService) requireUnlocked(rows []*Transaction) error {
	if !s.view.snapshot.hasStagingBatch {
		return nil
	}
	var lockedNums []int64
	err := s.view.DB.UserQuery().Model(&batchRow{}).Where("state = 'staging' AND withdrawn_batch_num <> 0").
		Pluck("withdrawn_batch_num", &lockedNums).Error
	if err == nil && slices.ContainsFunc(rows, func(t *Transaction) bool { return slices.Contains(lockedNums, t.stored.batchNum) }) {
		return api.Errorf(api.CodeConflict, "The import that brought this transaction is being undone. Try again when that has finished.")
	}
	return err
}
