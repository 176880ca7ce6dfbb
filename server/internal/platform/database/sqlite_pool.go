package database

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"gorm.io/gorm"
)

// sqlitePool is gorm's connection pool on SQLite. It checks for cancellation between statements, not during one: the driver would
// start goroutines for each transaction and statement, which take longer than most of our statements.
type sqlitePool struct{ *sql.DB }

func withoutCancellation(ctx context.Context) context.Context {
	if ctx.Err() != nil {
		return ctx
	}
	return context.Background()
}

// GetDBConn implements gorm.GetDBConnector.
func (p sqlitePool) GetDBConn() (*sql.DB, error) { return p.DB, nil }

func (p sqlitePool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return p.DB.QueryContext(withoutCancellation(ctx), query, args...)
}

func (p sqlitePool) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return p.DB.QueryRowContext(withoutCancellation(ctx), query, args...)
}

// BeginTx starts a snapshot if options.ReadOnly is set, and otherwise takes SQLite's write lock immediately.
func (p sqlitePool) BeginTx(ctx context.Context, options *sql.TxOptions) (gorm.ConnPool, error) {
	conn, err := p.Conn(ctx)
	if err != nil {
		return nil, err
	}
	begin := "BEGIN IMMEDIATE"
	if options != nil && options.ReadOnly {
		begin = "BEGIN"
	}
	tx := &sqliteTx{conn}
	if _, err := tx.ExecContext(ctx, begin); err != nil {
		tx.discardConnection()
		return nil, err
	}
	return tx, nil
}

// sqliteTx is a connection with a transaction open.
type sqliteTx struct{ *sql.Conn }

func (tx *sqliteTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return tx.Conn.ExecContext(withoutCancellation(ctx), query, args...)
}

func (tx *sqliteTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return tx.Conn.QueryContext(withoutCancellation(ctx), query, args...)
}

func (tx *sqliteTx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.Conn.QueryRowContext(withoutCancellation(ctx), query, args...)
}

func (tx *sqliteTx) Commit() error   { return tx.finishTransaction("COMMIT") }
func (tx *sqliteTx) Rollback() error { return tx.finishTransaction("ROLLBACK") }

func (tx *sqliteTx) finishTransaction(statement string) error {
	if _, err := tx.Conn.ExecContext(context.Background(), statement); err != nil {
		tx.discardConnection()
		return err
	}
	return tx.Close()
}

// discardConnection closes a connection whose state is unknown, which rolls back its transaction.
func (tx *sqliteTx) discardConnection() {
	_ = tx.Raw(func(any) error { return driver.ErrBadConn })
}
