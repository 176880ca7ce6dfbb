package backup_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
)

func TestUpgrade_RetainsPossibleDuplicatesOfFeeds(t *testing.T) {
	frozen, err := os.ReadFile("testdata/schema-112.jsonl")
	require.NoError(t, err)
	var edited []byte
	var current heading
	feedCount := 0
	for line := range bytes.Lines(frozen) {
		if line[0] == '{' {
			require.NoError(t, json.Unmarshal(line, &current))
		} else if current.Table == "bank_feeds" {
			var values []any
			require.NoError(t, json.Unmarshal(line, &values))
			values[slices.Index(current.Columns, "possible_duplicates")] = `["a","b"]`
			line, err = json.Marshal(values)
			require.NoError(t, err)
			line = append(line, '\n')
			feedCount++
		}
		edited = append(edited, line...)
	}
	file, err := backup.Open(bytes.NewReader(compress(t, edited)))
	require.NoError(t, err)
	db, err := backup.LoadAndMigrate(file, t.Context(), databasetest.Options(t))
	require.NoError(t, err)
	defer db.Close()

	var existingIDs []string
	require.NoError(t, db.Query(t.Context()).Table("possible_duplicates").Pluck("existing_ids", &existingIDs).Error)
	require.NotZero(t, feedCount)
	assert.Equal(t, slices.Repeat([]string{`["a","b"]`}, feedCount), existingIDs)
}
