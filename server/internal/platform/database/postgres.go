package database

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
)

const postgresConnections = 16

func (db *DB) openPostgres(ctx context.Context) error {
	config, err := pgx.ParseConfig(db.options.URL)
	if err != nil {
		// The parser's message can repeat the password.
		return errors.New("FF_DATABASE_URL is not a PostgreSQL URL such as postgres://user:password@host/finfence")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	// JIT compilation takes longer than any of our queries.
	config.RuntimeParams["jit"] = "off"
	// Starting parallel workers takes some 10 ms, which the default cost understates.
	config.RuntimeParams["parallel_setup_cost"] = "10000"
	config.RuntimeParams["lock_timeout"] = strconv.FormatInt(db.options.LockTimeout.Milliseconds(), 10)
	// This is long enough for a backup that writes to a slow pipe. LockUser shortens it.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "5min"

	pool := stdlib.OpenDB(*config)
	if err := db.initPool(pool, postgresConnections, postgres.New(postgres.Config{Conn: pool})); err != nil {
		return err
	}
	return db.migrate(ctx)
}
