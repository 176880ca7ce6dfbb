// Package backup copies a whole database to a file and back, and exports one
// user's data. Both follow the schema that the database reports, so a new table
// is included automatically.
//
// A backup is gzip over lines of JSON: a fileHeader, then for each table a
// tableHeader and an array per row. The format is the same for SQLite and PostgreSQL.
package backup

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

const formatName = "finfence-backup"

type fileHeader struct {
	Format        string    `json:"format"`
	SchemaVersion int64     `json:"schema_version"`
	CreatedAt     time.Time `json:"created_at"`
	Fingerprint   string    `json:"secret_fingerprint"`
	Tables        int       `json:"tables"`
}

type tableHeader struct {
	Table      string   `json:"table"`
	Columns    []string `json:"columns"`
	Rows       int64    `json:"rows"`
	LastSerial int64    `json:"last_serial,omitempty"`
}

// Write writes a backup of one snapshot of db to w, so a running server need not stop. The secret is not included.
func Write(ctx context.Context, db *database.DB, w io.Writer) error {
	compressor, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // fails only for an unknown level
	err := db.Read(ctx, func(tx *gorm.DB) error { return writeTables(tx, json.NewEncoder(compressor)) })
	if err != nil {
		return err
	}
	return compressor.Close()
}

// listPersistentTables returns all tables except those of uploads, which expire within an hour.
func listPersistentTables(tx *gorm.DB) ([]database.Table, error) {
	tables, err := database.ListTables(tx)
	return slices.DeleteFunc(tables, func(t database.Table) bool { return strings.HasPrefix(t.Name, "import_upload") }), err
}

func writeTables(tx *gorm.DB, out *json.Encoder) error {
	tables, err := listPersistentTables(tx)
	if err != nil {
		return err
	}
	header := fileHeader{Format: formatName, CreatedAt: tx.NowFunc(), Tables: len(tables)}
	if header.SchemaVersion, err = database.GetSchemaVersion(tx); err != nil {
		return err
	}
	if header.Fingerprint, err = secret.GetStoredFingerprint(tx); err != nil {
		return err
	}
	if err := out.Encode(header); err != nil {
		return err
	}
	for _, table := range tables {
		section := tableHeader{Table: table.Name, Columns: getColumnNames(table.Columns)}
		if err := tx.Table(table.Name).Count(&section.Rows).Error; err != nil {
			return err
		}
		if section.LastSerial, err = table.GetLastSerial(tx); err != nil {
			return err
		}
		if err := out.Encode(section); err != nil {
			return err
		}
		if err := scanPortableRows(tx.Table(table.Name), table.Columns, func(row []any) error { return out.Encode(row) }); err != nil {
			return err
		}
	}
	return nil
}

func getColumnNames(columns []database.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

func quoteIdentifiers(names []string) string { return `"` + strings.Join(names, `", "`) + `"` }

// scanPortableRows calls visit for each row of query, with values normalized to be the same on both dialects. The row slice is
// reused between calls.
func scanPortableRows(query *gorm.DB, columns []database.Column, visit func(row []any) error) error {
	row, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	return database.EachRow(query.Select(quoteIdentifiers(getColumnNames(columns))), func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, value := range row {
			switch value := value.(type) {
			case int64:
				if columns[i].Kind == database.Boolean {
					row[i] = value != 0
				}
			case time.Time:
				row[i] = value.UTC()
			case []byte: // SQLite returns text or a blob as it was inserted, whatever the column type
				if columns[i].Kind == database.Text {
					row[i] = string(value)
				} else if value == nil {
					row[i] = []byte{}
				}
			case string:
				if columns[i].Kind == database.Bytes {
					row[i] = []byte(value)
				}
			}
		}
		return visit(row)
	})
}
