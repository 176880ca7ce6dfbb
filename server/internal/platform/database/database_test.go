package database_test

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

func execWrite(t *testing.T, db *database.DB, statement string, args ...any) error {
	t.Helper()
	return db.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec(statement, args...).Error })
}

func countSettings(t *testing.T, tx *gorm.DB) (rows int64) {
	t.Helper()
	require.NoError(t, tx.Table("server_settings").Count(&rows).Error)
	return rows
}

func TestTransactions_SnapshotIsolationAndRollback(t *testing.T) {
	db := databasetest.Open(t)
	const insert = "INSERT INTO server_settings VALUES (?, '')"
	require.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error {
		assert.Zero(t, countSettings(t, tx))
		require.NoError(t, execWrite(t, db, insert, "a"))
		assert.Zero(t, countSettings(t, tx))
		return nil
	}))

	failure := errors.New("stop")
	require.ErrorIs(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		require.NoError(t, tx.Exec(insert, "b").Error)
		return failure
	}), failure)
	assert.EqualValues(t, 1, countSettings(t, db.Query(t.Context())))
	assert.True(t, database.IsDuplicate(execWrite(t, db, insert, "a")))
}

func TestTimeColumns_CompareAcrossZones(t *testing.T) {
	db := databasetest.Open(t)
	noon := time.Date(2026, 6, 1, 12, 0, 0, 1000, time.UTC)
	require.NoError(t, execWrite(t, db, "INSERT INTO users VALUES ('u', 'e', '', 'UTC', 'USD', true, false, ?)", noon.In(time.FixedZone("", 9*3600))))
	var found []time.Time
	require.NoError(t, db.Query(t.Context()).Table("users").Where("created_at < ?", noon.Add(time.Hour)).Pluck("created_at", &found).Error)
	require.Len(t, found, 1)
	assert.True(t, noon.Equal(found[0]))
}

func TestInsertRows_WritesEveryRowCount(t *testing.T) {
	db := databasetest.Open(t)
	total := 0
	for _, rows := range []int{0, 1, 31, 32, 33, 1100} {
		var values []any
		for range rows {
			total++
			values = append(values, strconv.Itoa(total), "value")
		}
		require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
			return database.InsertRows(tx, "server_settings (name, value)", values, "")
		}))
		assert.EqualValues(t, total, countSettings(t, db.Query(t.Context())))
	}
}

func TestOpen_ConcurrentlyOnEmptyDatabase(t *testing.T) {
	options := databasetest.Options(t)
	var started sync.WaitGroup
	for range 3 {
		started.Go(func() {
			db, err := database.Open(t.Context(), options)
			if assert.NoError(t, err) {
				assert.NoError(t, db.Close())
			}
		})
	}
	started.Wait()
}

func TestOpen_RejectsNewerSchema(t *testing.T) {
	options := databasetest.Options(t)
	db := databasetest.OpenWith(t, options)
	require.NoError(t, execWrite(t, db, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (100000, true)"))
	_, err := database.Open(t.Context(), options)
	assert.ErrorContains(t, err, "run a newer Finfence")
}
