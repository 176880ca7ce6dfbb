package database_test

import (
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

// Two handles on one SQLite file share only its locks, as two processes do.
func TestWrite_AlternatesBetweenProcesses(t *testing.T) {
	const writes = 40
	options := database.Options{Path: filepath.Join(t.TempDir(), "shared.db")}
	var last, changes atomic.Int64
	var writers sync.WaitGroup
	var handles []*database.DB
	for range 2 {
		db, err := database.Open(t.Context(), options)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		handles = append(handles, db)
	}
	for i, db := range handles {
		writers.Go(func() {
			for range writes {
				assert.NoError(t, db.Write(t.Context(), func(*gorm.DB) error {
					if last.Swap(int64(i)) != int64(i) {
						changes.Add(1)
					}
					time.Sleep(10 * time.Millisecond)
					return nil
				}))
			}
		})
	}
	writers.Wait()
	assert.GreaterOrEqual(t, int(changes.Load()), writes*3/2, "changes of writer in %d writes", 2*writes)
}

// holdUserLock starts a write transaction for a new user "u", and leaves it open until release is called.
func holdUserLock(t *testing.T, db *database.DB) (release func()) {
	t.Helper()
	require.NoError(t, execWrite(t, db, "INSERT INTO users (id, email, password_hash, time_zone, currency, may_connect, is_demo, created_at) "+
		"VALUES ('u', 'e', '', 'UTC', 'USD', true, false, ?)", db.Now()))
	started, finish := make(chan struct{}), make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		assert.NoError(t, db.WriteForUser(t.Context(), "u", func(*gorm.DB) error {
			close(started)
			<-finish
			return nil
		}))
	})
	<-started
	return func() {
		close(finish)
		writer.Wait()
	}
}

func doNothing(*gorm.DB) error { return nil }

func TestWriteForUser_TimesOutWhileAnotherProcessHoldsTheLock(t *testing.T) {
	options := databasetest.Options(t)
	suspended := databasetest.OpenWith(t, options)
	options.LockTimeout = 100 * time.Millisecond
	db := databasetest.OpenWith(t, options)

	release := holdUserLock(t, suspended)
	err := db.WriteForUser(t.Context(), "u", doNothing)
	assert.ErrorIs(t, err, database.ErrLocked)
	assert.True(t, database.IsUnavailable(err))
	assert.NoError(t, suspended.CheckHealth(t.Context()), "a process's own transaction is no fault")
	release()
	assert.NoError(t, db.WriteForUser(t.Context(), "u", doNothing))
	assert.NoError(t, db.CheckHealth(t.Context()))
}

func TestWriteForUser_QueuedWritesDoNotDelayAnotherUser(t *testing.T) {
	const queuedWrites = 40
	db := databasetest.Open(t)
	release := holdUserLock(t, db)
	var writers sync.WaitGroup
	var committed atomic.Int64
	for range queuedWrites {
		writers.Go(func() {
			assert.NoError(t, db.WriteForUser(t.Context(), "u", func(*gorm.DB) error {
				committed.Add(1)
				return nil
			}))
		})
	}
	time.Sleep(100 * time.Millisecond)
	pool, err := db.Query(t.Context()).DB()
	require.NoError(t, err)
	assert.Equal(t, 1, pool.Stats().InUse, "connections in use")
	writers.Go(func() {
		assert.NoError(t, db.WriteForUser(t.Context(), "other", func(*gorm.DB) error {
			assert.Less(t, committed.Load(), int64(queuedWrites/2), "writes that went first")
			return nil
		}))
	})
	time.Sleep(200 * time.Millisecond)
	release()
	writers.Wait()
}

func TestReadForUser_LeavesConnectionsForOtherUsers(t *testing.T) {
	db := databasetest.Open(t)
	finish := make(chan struct{})
	var readers sync.WaitGroup
	defer readers.Wait()
	defer close(finish)
	for range 28 {
		readers.Go(func() {
			assert.NoError(t, db.ReadForUser(t.Context(), "u", func(*gorm.DB) error {
				<-finish
				return nil
			}))
		})
	}
	time.Sleep(100 * time.Millisecond)
	assert.NoError(t, db.ReadForUser(t.Context(), "other", doNothing))
	assert.NoError(t, db.WriteForUser(t.Context(), "other", doNothing))
}

func TestWithWritesPaused_RunsAfterTheOpenTransactionCommits(t *testing.T) {
	options := databasetest.Options(t)
	db, other := databasetest.OpenWith(t, options), databasetest.OpenWith(t, options)
	time.AfterFunc(50*time.Millisecond, holdUserLock(t, db))
	db.WithWritesPaused(func() {
		assert.NoError(t, other.WriteForUser(t.Context(), "u", doNothing))
	})
}

func TestWriteForUser_ShortensPostgresIdleTimeout(t *testing.T) {
	db := databasetest.Open(t)
	if !database.IsPostgres(db.Query(t.Context())) {
		t.Skip("needs FF_TEST_DATABASE_URL")
	}
	holdUserLock(t, db)()
	getTimeout := func(tx *gorm.DB) (timeout string) {
		require.NoError(t, tx.Raw("SHOW idle_in_transaction_session_timeout").Scan(&timeout).Error)
		return timeout
	}
	require.NoError(t, db.WriteForUser(t.Context(), "u", func(tx *gorm.DB) error {
		assert.Equal(t, "30s", getTimeout(tx))
		return nil
	}))
	assert.Equal(t, "5min", getTimeout(db.Query(t.Context())))
}
