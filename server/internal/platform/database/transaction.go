package database

import (
	"context"
	"database/sql"
	"fmt"

	"gorm.io/gorm"
)

// Read runs fn on one snapshot of the database. fn must use only tx: waiting
// for a second connection while holding one can exhaust the pool.
func (db *DB) Read(ctx context.Context, fn func(tx *gorm.DB) error) error {
	release, err := db.snapshots.Acquire(ctx, "")
	if err != nil {
		return fmt.Errorf("wait for a database connection: %w", err)
	}
	defer release()
	return db.Query(ctx).Transaction(fn, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
}

// ReadForUser is Read within userID's share of the pool. Reads beyond that
// share wait without a connection, so they cannot delay other users.
func (db *DB) ReadForUser(ctx context.Context, userID string, fn func(tx *gorm.DB) error) error {
	release, err := db.userReads.Acquire(ctx, userID)
	if err != nil {
		return fmt.Errorf("wait for the user's other reads: %w", err)
	}
	defer release()
	return db.Read(ctx, fn)
}

// Write runs fn in a transaction, and commits it durably unless fn fails.
// SQLite has one writer, so fn must be short and must use only tx. Once it has
// begun, cancelling ctx does not interrupt it: the caller always learns whether it committed.
func (db *DB) Write(ctx context.Context, fn func(tx *gorm.DB) error) error {
	db.pause.RLock()
	defer db.pause.RUnlock()
	return db.runWrite(ctx, fn)
}

// Exec is Write for a single statement.
func (db *DB) Exec(ctx context.Context, statement string, args ...any) error {
	_, err := db.ExecCount(ctx, statement, args...)
	return err
}

// ExecCount is Exec, and returns the number of rows that the committed statement changed.
func (db *DB) ExecCount(ctx context.Context, statement string, args ...any) (rowCount int64, err error) {
	err = db.Write(ctx, func(tx *gorm.DB) error {
		result := tx.Exec(statement, args...)
		rowCount = result.RowsAffected
		return result.Error
	})
	if err != nil {
		return 0, err
	}
	return rowCount, nil
}

// WriteForUser is Write with LockUser taken first. A user's writes wait for
// each other without a connection or a position in SQLite's write queue, so
// another user waits for at most one of them.
func (db *DB) WriteForUser(ctx context.Context, userID string, fn func(tx *gorm.DB) error) error {
	db.pause.RLock()
	defer db.pause.RUnlock()
	release, err := db.userWrites.Acquire(ctx, userID)
	if err != nil {
		return fmt.Errorf("wait for the user's other writes: %w", err)
	}
	defer release()
	return db.runWrite(ctx, func(tx *gorm.DB) error {
		if err := LockUser(tx, userID); err != nil {
			return err
		}
		return fn(tx)
	})
}

func (db *DB) runWrite(ctx context.Context, fn func(tx *gorm.DB) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if db.writeLock != nil {
		release, err := db.writeLock.acquire(ctx, db.options.LockTimeout)
		if err != nil {
			return err
		}
		defer release()
	}
	return db.pool.WithContext(context.WithoutCancel(ctx)).Transaction(fn)
}

// WithWritesPaused waits for the writes in progress, and runs fn while new ones
// are blocked. During fn this process holds no lock that another could wait for.
func (db *DB) WithWritesPaused(fn func()) {
	db.pause.Lock()
	defer db.pause.Unlock()
	fn()
}

// LockUser serializes userID's write transactions across processes, as SQLite
// does for all writes. Prefer WriteForUser, which calls it.
//
// PostgreSQL ends the session if the transaction is then idle for 30 seconds,
// so a suspended process cannot hold the lock indefinitely.
func LockUser(tx *gorm.DB, userID string) error {
	if !IsPostgres(tx) {
		return nil
	}
	err := tx.Exec("SELECT set_config('idle_in_transaction_session_timeout', '30s', true) FROM users WHERE id = ? FOR NO KEY UPDATE", userID).Error
	if getPostgresCode(err) == postgresLockNotAvailable {
		return fmt.Errorf("%w: %w", ErrLocked, err)
	}
	return err
}
