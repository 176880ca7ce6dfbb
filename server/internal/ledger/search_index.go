package ledger

import (
	"context"
	"database/sql"
	"strings"
	"sync"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ledger/search"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// searchIndex is a trigram index of the text that is visible under settings.
type searchIndex struct {
	table    search.Index
	settings privacy.Settings
}

// A search with merchants hidden uses notesIndex. In allTextIndex it would read every row whose hidden text matches, and its
// duration would disclose those rows.
var (
	allTextIndex  = searchIndex{table: "transaction_search"}
	notesIndex    = searchIndex{"transaction_search_notes", privacy.Settings{Hidden: []api.Field{api.FieldMerchant}}}
	searchIndexes = []searchIndex{allTextIndex, notesIndex}
)

// buildSearchText returns the folded text of the fields of t that settings do not hide.
func buildSearchText(t *Transaction, settings privacy.Settings) string {
	var text string
	appendField := func(field api.Field, part string) {
		if part == "" || settings.Hides(field) {
			return
		}
		// A merchant usually repeats part of the description, and need not be indexed twice.
		if part = search.Fold(part); !strings.Contains(text, part) {
			text += part
		}
	}
	appendField(api.FieldDescription, t.Description)
	appendField(api.FieldMerchant, t.Merchant)
	appendField(api.FieldMemo, t.Memo)
	for _, tag := range t.Tags {
		appendField(api.FieldTags, tag)
	}
	return text
}

// encodeRows returns the values that Index.Insert takes for rows.
func (x searchIndex) encodeRows(tx *gorm.DB, rows []*Transaction) []any {
	documents := make([]search.Document, len(rows))
	for i, t := range rows {
		documents[i] = search.Document{Position: t.stored.position, Text: buildSearchText(t, x.settings)}
	}
	return search.Encode(tx, documents)
}

// indexText calls insertRows and then adds rows to the search indexes. It encodes their text concurrently with insertRows.
func indexText(tx *gorm.DB, rows []*Transaction, insertRows func() error) error {
	entries := make([][]any, len(searchIndexes))
	var folding sync.WaitGroup
	folding.Go(func() {
		for i, x := range searchIndexes {
			entries[i] = x.encodeRows(tx, rows)
		}
	})
	err := insertRows()
	folding.Wait()
	for i := 0; i < len(entries) && err == nil; i++ {
		err = searchIndexes[i].table.Insert(tx, entries[i])
	}
	return err
}

// A migration requests a rebuild by inserting this row into server_settings.
const deleteStaleFlagSQL = "DELETE FROM server_settings WHERE name = 'search_is_stale'"

// RefreshSearch rebuilds the search indexes if a migration has requested it.
func (s *Store) RefreshSearch(ctx context.Context) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		if result := tx.Exec(deleteStaleFlagSQL); result.RowsAffected == 0 {
			return result.Error
		}
		return RebuildSearch(tx)
	})
}

// RebuildSearch clears the search indexes and rebuilds them from the rows of every ledger.
func RebuildSearch(tx *gorm.DB) error {
	for _, statement := range []string{deleteStaleFlagSQL, "DELETE FROM " + string(allTextIndex.table), "DELETE FROM " + string(notesIndex.table)} {
		if err := tx.Exec(statement).Error; err != nil {
			return err
		}
	}
	reader := &View{snapshot: &metadataSnapshot{}} // the text needs no account or category
	for after := int64(-1); ; {
		var chunk []*Transaction
		query := tx.Raw("SELECT "+recordColumns+" FROM transactions WHERE position > ? ORDER BY position LIMIT ?", after, maxChunkSize)
		err := database.EachRow(query, func(rows *sql.Rows) error {
			var r record
			if err := rows.Scan(allColumns.targets(&r)...); err != nil {
				return err
			}
			t, err := reader.decode(r)
			chunk = append(chunk, t)
			after = r.position
			return err
		})
		if err != nil || len(chunk) == 0 {
			return err
		}
		if err := indexText(tx, chunk, func() error { return nil }); err != nil {
			return err
		}
	}
}
