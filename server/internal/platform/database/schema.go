package database

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// ColumnKind is a column type that both dialects support.
type ColumnKind int

// The kinds of column.
const (
	Text ColumnKind = iota
	Integer
	Real
	Boolean
	Time
	Bytes
)

var columnKinds = map[string]ColumnKind{
	"text": Text, "integer": Integer, "int": Integer, "bigint": Integer, "smallint": Integer, "real": Real, "double precision": Real,
	"boolean": Boolean, "timestamp": Time, "timestamp with time zone": Time, "blob": Bytes, "bytea": Bytes,
}

// Column is one column of a Table.
type Column struct {
	Name string
	Kind ColumnKind
	// Serial is true for an auto-increment column.
	Serial bool
}

// Owner is a foreign key through which a row is deleted with its parent.
type Owner struct{ Column, Parent, ParentColumn string }

// Table is a table as the database describes it.
type Table struct {
	Name    string
	Columns []Column
	// Owners lists the single-column, non-null foreign keys with ON DELETE CASCADE.
	Owners []Owner
}

type schemaQueries struct{ columns, keys string }

var sqliteSchema = schemaQueries{
	columns: `SELECT t.name AS tbl, c.name, lower(c.type) AS type, c.pk = 1 AND m.sql LIKE '%AUTOINCREMENT%' AS serial
		FROM pragma_table_list t JOIN sqlite_schema m ON m.name = t.name JOIN pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT LIKE 'sqlite_%' ORDER BY t.name, c.cid`,
	keys: `SELECT t.name AS tbl, k."from" AS "column", k."table" AS parent, k."to" AS parent_column,
			k.on_delete = 'CASCADE' AND (c."notnull" OR c.pk > 0) AND count(*) = 1 AS owns
		FROM sqlite_schema t JOIN pragma_foreign_key_list(t.name) k JOIN pragma_table_info(t.name) c ON c.name = k."from"
		WHERE t.type = 'table' GROUP BY t.name, k.id ORDER BY 1, 2`,
}

var postgresSchema = schemaQueries{
	columns: `SELECT t.relname AS tbl, c.attname AS name, format_type(c.atttypid, NULL) AS type, c.attidentity <> '' AS serial
		FROM pg_class t JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
		WHERE t.relkind = 'r' AND t.relnamespace = current_schema()::regnamespace ORDER BY t.relname, c.attnum`,
	keys: `SELECT k.conrelid::regclass::text AS tbl, c.attname AS "column", k.confrelid::regclass::text AS parent, p.attname AS parent_column,
			k.confdeltype = 'c' AND c.attnotnull AND cardinality(k.conkey) = 1 AS owns
		FROM pg_constraint k
		JOIN pg_attribute c ON c.attrelid = k.conrelid AND c.attnum = k.conkey[1]
		JOIN pg_attribute p ON p.attrelid = k.confrelid AND p.attnum = k.confkey[1]
		WHERE k.contype = 'f' AND k.connamespace = current_schema()::regnamespace ORDER BY 1, 2`,
}

// ListTables returns the data tables, each after those that it references. It omits the migration history, and the search index,
// which is derived and differs between the dialects.
func ListTables(tx *gorm.DB) ([]Table, error) {
	queries := sqliteSchema
	if IsPostgres(tx) {
		queries = postgresSchema
	}
	var columns []struct {
		Tbl, Name, Type string
		Serial          bool
	}
	var keys []struct {
		Tbl, Column, Parent, ParentColumn string
		Owns                              bool
	}
	if err := tx.Raw(queries.columns).Scan(&columns).Error; err != nil {
		return nil, err
	}
	if err := tx.Raw(queries.keys).Scan(&keys).Error; err != nil {
		return nil, err
	}

	var names []string
	unvisited := map[string]*Table{}
	for _, c := range columns {
		if c.Tbl == "goose_db_version" || strings.HasPrefix(c.Tbl, "transaction_search") {
			continue
		}
		kind, ok := columnKinds[c.Type]
		if !ok {
			return nil, fmt.Errorf("%s.%s has the type %s, which the two databases do not share", c.Tbl, c.Name, c.Type)
		}
		if unvisited[c.Tbl] == nil {
			names = append(names, c.Tbl)
			unvisited[c.Tbl] = &Table{Name: c.Tbl}
		}
		unvisited[c.Tbl].Columns = append(unvisited[c.Tbl].Columns, Column{c.Name, kind, c.Serial})
	}

	var tables []Table
	var visit func(name string)
	visit = func(name string) {
		table := unvisited[name]
		if table == nil {
			return
		}
		delete(unvisited, name)
		for _, key := range keys {
			if key.Tbl != name {
				continue
			}
			visit(key.Parent)
			if key.Owns {
				table.Owners = append(table.Owners, Owner{key.Column, key.Parent, key.ParentColumn})
			}
		}
		tables = append(tables, *table)
	}
	for _, name := range names {
		visit(name)
	}
	return tables, nil
}

// GetSchemaVersion returns the version of the last applied migration.
func GetSchemaVersion(tx *gorm.DB) (version int64, err error) {
	err = tx.Raw("SELECT max(version_id) FROM goose_db_version").Scan(&version).Error
	return version, err
}

// GetLastSerial returns the last value of the table's sequence, which deletions can leave above that of any row.
func (t Table) GetLastSerial(tx *gorm.DB) (last int64, err error) {
	column, ok := t.findSerialColumn()
	switch {
	case !ok:
	case IsPostgres(tx):
		err = tx.Raw("SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence(?, ?)), 0)", t.Name, column).Scan(&last).Error
	default:
		err = tx.Raw("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?", t.Name).Scan(&last).Error
	}
	return last, err
}

// SetLastSerial sets the table's sequence so that its next value is last+1.
func (t Table) SetLastSerial(tx *gorm.DB, last int64) error {
	column, ok := t.findSerialColumn()
	switch {
	case !ok || last == 0:
		return nil
	case IsPostgres(tx):
		return tx.Exec("SELECT setval(pg_get_serial_sequence(?, ?), ?)", t.Name, column, last).Error
	}
	if err := tx.Exec("DELETE FROM sqlite_sequence WHERE name = ?", t.Name).Error; err != nil {
		return err
	}
	return tx.Exec("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", t.Name, last).Error
}

func (t Table) findSerialColumn() (column string, ok bool) {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Serial })
	if i < 0 {
		return "", false
	}
	return t.Columns[i].Name, true
}
