package database

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/finfence/finfence/migrations"
)

// migrate applies pending migrations up to Options.SchemaVersion, one process at a time, and rejects
// a schema newer than this program's. On SQLite the caller must hold the write lock.
func (db *DB) migrate(ctx context.Context) error {
	list, err := migrations.For(db.pool.Name())
	if err != nil {
		return err
	}
	dialect := goose.DialectSQLite3
	options := []goose.ProviderOption{goose.WithGoMigrations(list...), goose.WithDisableGlobalRegistry(true)}
	if IsPostgres(db.pool) {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
		if err != nil {
			return err
		}
		dialect = goose.DialectPostgres
		options = append(options, goose.WithSessionLocker(locker))
	}
	provider, err := goose.NewProvider(dialect, db.connections, nil, options...)
	if err != nil {
		return err
	}
	// Unlike Up, this takes the lock before it first creates the version table.
	stored, err := provider.GetDBVersion(ctx)
	if err != nil {
		return err
	}
	known := list[len(list)-1].Version
	if stored > known {
		return fmt.Errorf("its schema is version %d and this program knows only up to %d: run a newer Finfence", stored, known)
	}
	_, err = provider.UpTo(ctx, cmp.Or(db.options.SchemaVersion, known))
	return err
}
