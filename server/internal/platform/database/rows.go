package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

// NewID returns a version 7 UUID. Its millisecond timestamp prefix keeps inserts at one end of an index. The rest is random,
// whereas uuid.NewV7 has a counter whose gaps would reveal hidden rows.
func NewID() string {
	id := uuid.New()
	copy(id[:6], binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(time.Now().UnixMilli()))[2:])
	id[6] = id[6]&0x0f | 0x70
	return id.String()
}

// FindOne returns the first row of query, or a NOT_FOUND error that names noun.
func FindOne[T any](query *gorm.DB, noun string) (row T, err error) {
	if err = query.Take(&row).Error; IsNotFound(err) {
		return row, api.NotFound(noun)
	}
	return row, err
}

// EachRow runs a query and calls scan for each row, without gorm's
// reflection. scan must not query: the connection is busy until EachRow returns.
func EachRow(query *gorm.DB, scan func(*sql.Rows) error) (err error) {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// InsertRows inserts rows without gorm's reflection. into is "table (columns)", values contains the rows in sequence, and suffix
// may be an ON CONFLICT clause.
func InsertRows(tx *gorm.DB, into string, values []any, suffix string) error {
	columnCount := strings.Count(into, ",") + 1
	// Each statement costs a round trip on PostgreSQL, but only a parse on SQLite.
	maxRowsPerStatement := 32
	if IsPostgres(tx) {
		maxRowsPerStatement = 512
	}
	// Halving the rows per statement keeps the statements few enough to stay prepared.
	for rows := maxRowsPerStatement; rows > 0; rows /= 2 {
		if len(values) < rows*columnCount {
			continue
		}
		statement := buildInsertStatement(into, columnCount, rows, IsPostgres(tx)) + suffix
		valueCount := len(values) - len(values)%(rows*columnCount)
		if err := ExecEach(tx, statement, values[:valueCount], rows*columnCount); err != nil {
			return err
		}
		values = values[valueCount:]
	}
	return nil
}

func buildInsertStatement(into string, columnCount, rows int, numbered bool) string {
	var text strings.Builder
	text.WriteString("INSERT INTO " + into + " VALUES (")
	for i := range rows * columnCount {
		switch {
		case i == 0:
		case i%columnCount == 0:
			text.WriteString("), (")
		default:
			text.WriteString(", ")
		}
		if numbered {
			text.WriteString("$" + strconv.Itoa(i+1))
		} else {
			text.WriteByte('?')
		}
	}
	return text.String() + ") "
}

// DeleteInBatches deletes the rows of table that match condition, in short transactions so that other writers are not blocked. key
// is a unique integer column.
func (db *DB) DeleteInBatches(ctx context.Context, table, key, condition string, args ...any) error {
	const batchSize = 500
	for after := int64(-1); ; {
		var keys []int64
		err := db.Query(ctx).Table(table).Where(key+" > ?", after).Where(condition, args...).Order(key).Limit(batchSize).Pluck(key, &keys).Error
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := db.Exec(ctx, "DELETE FROM "+table+" WHERE "+key+" IN ?", keys); err != nil {
			return err
		}
		after = keys[len(keys)-1]
	}
}

// ExecEach runs statement once for each argumentCount consecutive elements of values.
func ExecEach(tx *gorm.DB, statement string, values []any, argumentCount int) error {
	ctx := tx.Statement.Context
	sqliteTransaction, ok := tx.Statement.ConnPool.(*sqliteTx)
	if !ok {
		for args := range slices.Chunk(values, argumentCount) {
			if _, err := tx.Statement.ConnPool.ExecContext(ctx, statement, args...); err != nil {
				return err
			}
		}
		return nil
	}
	// database/sql would copy the arguments to new memory each time.
	return sqliteTransaction.Raw(func(conn any) error {
		caching, ok := conn.(*cachingConn)
		if !ok {
			return errors.New("a SQLite connection has no statement cache")
		}
		prepared, err := caching.getPreparedStatement(ctx, statement)
		args := make([]driver.NamedValue, argumentCount)
		for ; len(values) > 0 && err == nil; values = values[argumentCount:] {
			for i := 0; i < argumentCount && err == nil; i++ {
				args[i].Ordinal = i + 1
				args[i].Value, err = driver.DefaultParameterConverter.ConvertValue(values[i])
			}
			if err == nil {
				_, err = prepared.ExecContext(withoutCancellation(ctx), args)
			}
		}
		return err
	})
}
