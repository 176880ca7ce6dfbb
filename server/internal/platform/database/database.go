// Package database opens SQLite or PostgreSQL behind one interface: snapshots
// for reads and transactions for writes. Every wait for a lock has a timeout.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/finfence/finfence/server/internal/platform/limit"
)

const (
	defaultLockTimeout = 5 * time.Second
	// queueTimeout bounds a wait behind other transactions of this process, and the
	// wait at startup for another process that is migrating the SQLite file.
	queueTimeout = 30 * time.Second
)

// Options select and configure the database to open.
type Options struct {
	// URL is a PostgreSQL URL. If it is empty, the database is the SQLite file at Path.
	URL  string
	Path string
	// Clock replaces time.Now.
	Clock func() time.Time
	// SchemaVersion stops migrating at an older version, to load a backup of that version. Zero means the latest.
	SchemaVersion int64
	// LockTimeout bounds a wait for a lock that another process holds. Zero means 5 seconds.
	LockTimeout time.Duration
}

// DB is an open, fully migrated database.
type DB struct {
	options     Options
	connections *sql.DB
	pool        *gorm.DB
	// snapshots has fewer slots than the pool, so that long reads cannot block writes.
	snapshots *limit.Semaphore
	// userReads and userWrites queue each user's transactions before they take a connection.
	userReads, userWrites *limit.Semaphore
	// writeLock is nil on PostgreSQL.
	writeLock *writeLock
	// pause is read-locked by every write, so that WithWritesPaused can wait for them.
	pause sync.RWMutex
}

// Open connects to the database and applies pending migrations.
func Open(ctx context.Context, options Options) (*DB, error) {
	if options.Clock == nil {
		options.Clock = time.Now
	}
	options.LockTimeout = cmp.Or(options.LockTimeout, defaultLockTimeout)
	db := &DB{options: options, userWrites: limit.NewSemaphore(1, queueTimeout)}
	open := db.openSQLite
	if options.URL != "" {
		open = db.openPostgres
	}
	if err := open(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), db.Close())
	}
	return db, nil
}

// initPool limits connections to size, of which snapshots can take three quarters. One
// user's snapshots can take a quarter of them, and beyond two, half of the processors.
func (db *DB) initPool(connections *sql.DB, size int, dialector gorm.Dialector) (err error) {
	connections.SetMaxOpenConns(size)
	connections.SetMaxIdleConns(size)
	db.connections = connections
	db.snapshots = limit.NewSemaphore(size*3/4, queueTimeout)
	db.userReads = limit.NewSemaphore(min(size/4, max(2, runtime.GOMAXPROCS(0)/2)), queueTimeout)
	db.pool, err = gorm.Open(dialector, &gorm.Config{
		SkipDefaultTransaction: true,
		Logger:                 logger.Discard, // statements contain financial data
		// Both databases store microseconds, so a time reads back as it was written.
		NowFunc: func() time.Time { return db.options.Clock().UTC().Truncate(time.Microsecond) },
	})
	return err
}

// Close closes the connections.
func (db *DB) Close() error {
	if db.connections == nil {
		return nil
	}
	return db.connections.Close()
}

// Now returns the server's current time. Inside a transaction, use tx.NowFunc.
func (db *DB) Now() time.Time { return db.pool.NowFunc() }

// Query starts a single read statement. Use Read for several that must be consistent.
func (db *DB) Query(ctx context.Context) *gorm.DB { return db.pool.WithContext(ctx) }

// CheckHealth returns an error if the database does not respond before the
// deadline of ctx, and ErrLocked if another process blocks all writes until then.
func (db *DB) CheckHealth(ctx context.Context) error {
	if err := db.Query(ctx).Exec("SELECT 1").Error; err != nil || db.writeLock == nil {
		return err
	}
	db.pause.RLock()
	defer db.pause.RUnlock()
	return db.writeLock.checkAvailable(ctx)
}

// IsPostgres reports whether tx runs on PostgreSQL, for the SQL that differs between the dialects.
func IsPostgres(tx *gorm.DB) bool { return tx.Name() == "postgres" }
