package search

import (
	"cmp"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// Index is the name of a trigram index table.
type Index string

// Document is the folded Text of the transaction whose primary key is Position.
type Document struct {
	Position int64
	Text     string
}

// BuildScan returns the FROM and WHERE clauses and the ORDER BY expression that select the candidate transactions
// for terms, newest first. The parameters of from are the lowest position, the highest position, and then args.
func (x Index) BuildScan(tx *gorm.DB, terms []string) (from, order string, args []any) {
	table := string(x)
	if !database.IsPostgres(tx) {
		from = " FROM " + table + " s CROSS JOIN transactions WHERE position = -s.rowid AND s.rowid <= -? AND s.rowid >= -? AND s." + table + " MATCH ?"
		return from, "s.rowid", []any{buildMatchQuery(terms)}
	}
	for _, term := range terms {
		args = append(args, "%"+term+"%") // folded text has no wildcards
	}
	from = " FROM " + table + " s JOIN transactions ON position = s.rowid WHERE s.rowid BETWEEN ? AND ?"
	return from + strings.Repeat(" AND s.text LIKE ?", len(terms)), "s.rowid DESC", args
}

// GetRowID returns the index key of the transaction at position. On SQLite it is negated, so that ascending order is newest first.
func GetRowID(tx *gorm.DB, position int64) int64 {
	if database.IsPostgres(tx) {
		return position
	}
	return -position
}

// Encode sorts documents in place and returns the values for Insert, omitting empty documents. It runs no statement on tx.
func Encode(tx *gorm.DB, documents []Document) (values []any) {
	// FTS5 starts a new segment whenever a rowid is out of order.
	slices.SortFunc(documents, func(a, b Document) int { return cmp.Compare(GetRowID(tx, a.Position), GetRowID(tx, b.Position)) })
	for _, document := range documents {
		text := document.Text
		if !database.IsPostgres(tx) {
			text = tokenize(text)
		}
		if text != "" {
			values = append(values, GetRowID(tx, document.Position), text)
		}
	}
	return values
}

// Insert adds values, a result of Encode, to the index.
func (x Index) Insert(tx *gorm.DB, values []any) error {
	target := string(x) + " (rowid, text)"
	if database.IsPostgres(tx) {
		return database.InsertRows(tx, target, values, "")
	}
	// FTS5 also starts a segment after each statement that inserts several rows.
	return database.ExecEach(tx, "INSERT INTO "+target+" VALUES (?, ?)", values, 2)
}
