package ledger

import (
	"context"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

const (
	stateStaging   = "staging"
	statePublished = "published"
	stateWithdrawn = "withdrawn"
)

// A staging batch whose lease has not been renewed for batchLease belongs to a process that has exited.
const (
	batchLease             = 20 * time.Second
	batchHeartbeatInterval = batchLease / 4
	batchLockTimeout       = batchLease + batchHeartbeatInterval
)

type batchRow struct {
	Num       int64 `gorm:"primaryKey"`
	UserID    string
	State     string
	TouchedAt time.Time
}

func (batchRow) TableName() string { return "batches" }

// Batch is a large write made in many short transactions. It is invisible to other views until a final transaction publishes it. A
// user has at most one, so no other import changes the ledger before it is published.
type Batch struct {
	Num int64

	store  *Store
	userID string
	// committedDelta sums the committed writes, and pendingDelta those of the current transaction.
	committedDelta, pendingDelta *totalsDelta
	stopHeartbeat                context.CancelFunc
	isPublished                  bool
}

func newImportRunningError() error {
	return api.Errorf(api.CodeConflict, "An import is running. Try again when it has finished.")
}

// BeginBatch starts a batch for userID. It waits up to batchLockTimeout for another to finish. The caller must call Close.
func (s *Store) BeginBatch(ctx context.Context, userID string) (*Batch, error) {
	row := batchRow{UserID: userID, State: stateStaging}
	for deadline := time.Now().Add(batchLockTimeout); row.Num == 0; {
		err := s.Write(ctx, Owner(userID), func(v *View) error {
			if err := v.Batches.withdrawExpired(); err != nil || v.snapshot.hasStagingBatch {
				return err
			}
			row.TouchedAt = v.tx.NowFunc()
			if err := v.tx.Create(&row).Error; err != nil {
				return err
			}
			return v.invalidateMetadata()
		})
		if err != nil {
			return nil, err
		}
		if row.Num == 0 {
			if time.Now().After(deadline) {
				return nil, newImportRunningError()
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	heartbeatCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	batch := &Batch{Num: row.Num, store: s, userID: userID, committedDelta: newTotalsDelta(), stopHeartbeat: stop}
	go batch.runHeartbeat(heartbeatCtx)
	return batch, nil
}

// CreateEmpty creates a published batch with no rows, for use with MoveRows, and returns its number.
func (s BatchService) CreateEmpty() (num int64, err error) {
	row := batchRow{UserID: s.view.UserID, State: statePublished, TouchedAt: s.view.tx.NowFunc()}
	err = s.view.tx.Create(&row).Error
	return row.Num, err
}

// ListPublished returns the numbers of the published batches, in ascending order.
func (s BatchService) ListPublished() (nums []int64, err error) {
	err = s.view.DB.UserQuery().Model(&batchRow{}).Where("state = ?", statePublished).Order("num").Pluck("num", &nums).Error
	return nums, err
}

// IsPublished reports whether batch num is published and has not been withdrawn.
func (s BatchService) IsPublished(num int64) (bool, error) {
	var published int64
	err := s.view.DB.UserQuery().Model(&batchRow{}).Where("num = ? AND state = ?", num, statePublished).Count(&published).Error
	return published > 0, err
}

func (b *Batch) runHeartbeat(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(batchHeartbeatInterval):
		}
		// A conflict indicates that the batch has just been published, or that its next write will fail.
		err := b.store.db.Write(ctx, func(tx *gorm.DB) error { return b.renewLease(tx, stateStaging) })
		if err != nil && ctx.Err() == nil && api.CodeOf(err) != api.CodeConflict {
			slog.Warn("renew a batch lease", "error", err)
		}
	}
}

// renewLease renews the lease and sets the batch's state. It fails if the batch is no longer staging, as after its lease expired.
func (b *Batch) renewLease(tx *gorm.DB, state string) error {
	result := tx.Exec("UPDATE batches SET state = ?, touched_at = ? WHERE num = ? AND state = 'staging'", state, tx.NowFunc(), b.Num)
	if result.Error == nil && result.RowsAffected == 0 {
		return api.Errorf(api.CodeConflict, "The import stalled and was abandoned. Nothing was added: run it again.")
	}
	return result.Error
}

// Read runs fn on a view that includes the staged rows. Its totals and balances exclude them.
func (b *Batch) Read(ctx context.Context, fn func(*View) error) error {
	return b.store.Read(ctx, Owner(b.userID), func(v *View) error {
		v.staging = b
		return fn(v)
	})
}

// Write runs fn in a short transaction. The accounts, categories and
// transactions that it creates are staged; it must change nothing else.
func (b *Batch) Write(ctx context.Context, fn func(*View) error) error {
	if err := b.store.db.RequireFreeSpace(ctx); err != nil {
		return err
	}
	b.pendingDelta = newTotalsDelta()
	err := b.store.Write(ctx, Owner(b.userID), func(v *View) error {
		if err := b.renewLease(v.tx, stateStaging); err != nil {
			return err
		}
		v.staging = b
		return fn(v)
	})
	if err == nil {
		b.committedDelta.merge(b.pendingDelta)
	}
	return err
}

// Publish makes everything staged visible. It runs fn in the same transaction, with a view that can set balances and edit
// published rows.
func (b *Batch) Publish(ctx context.Context, fn func(*View) error) error {
	err := b.store.Write(ctx, Owner(b.userID), func(v *View) error {
		if err := b.renewLease(v.tx, statePublished); err != nil {
			return err
		}
		v.isPublishing = true
		for _, account := range v.snapshot.accounts {
			if account.BatchNum != b.Num {
				continue
			}
			if err := b.store.authorizer.ExcludeNewAccount(v, account); err != nil {
				return err
			}
		}
		for _, table := range []string{"accounts", "categories"} {
			if err := v.DB.UserQuery().Table(table).Where("batch_num = ?", b.Num).Update("batch_num", 0).Error; err != nil {
				return err
			}
		}
		if err := v.invalidateMetadata(); err != nil {
			return err
		}
		if err := v.Totals.applyDelta(b.committedDelta); err != nil {
			return err
		}
		return fn(v)
	})
	b.isPublished = err == nil
	return err
}

// Close discards the batch unless it was published. If that fails, the rows remain invisible and SweepBatches deletes them.
func (b *Batch) Close(ctx context.Context) {
	b.stopHeartbeat()
	if b.isPublished {
		return
	}
	ctx = context.WithoutCancel(ctx)
	err := b.store.Write(ctx, Owner(b.userID), func(v *View) error {
		if err := b.renewLease(v.tx, stateWithdrawn); err != nil {
			return err
		}
		return v.invalidateMetadata()
	})
	if err == nil {
		err = b.store.PurgeBatch(ctx, b.userID, b.Num)
	}
	if err != nil {
		slog.Warn("discard a batch", "error", err)
	}
}
