package database

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const statementsPerConnection = 128

// cachingConnector caches each SQLite connection's prepared statements, as pgx does for PostgreSQL. Parsing costs more than
// running most of our queries, and gorm's own cache does not outlive a transaction.
type cachingConnector struct{ driver.Connector }

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	inner, ok := conn.(sqliteConn)
	if !ok {
		return nil, errors.New("the SQLite driver's connections lack a required method")
	}
	cache, err := simplelru.NewLRU(statementsPerConnection, func(_ string, statement sqliteStatement) {
		_ = statement.Close() // it can only repeat the error of the statement's last run
	})
	return &cachingConn{sqliteConn: inner, cache: cache}, err
}

type cachingConn struct {
	sqliteConn
	cache *simplelru.LRU[string, sqliteStatement]
}

func (c *cachingConn) getPreparedStatement(ctx context.Context, query string) (sqliteStatement, error) {
	if statement, ok := c.cache.Get(query); ok {
		return statement, nil
	}
	compiled, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	statement, ok := compiled.(sqliteStatement)
	if !ok {
		return nil, errors.New("the SQLite driver's statements lack a required method")
	}
	c.cache.Add(query, statement)
	return statement, nil
}

func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.getPreparedStatement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args)
}

func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.getPreparedStatement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(ctx, args)
}

func (c *cachingConn) Close() error {
	c.cache.Purge()
	return c.sqliteConn.Close()
}
