package database

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	gormsqlite "gorm.io/driver/sqlite"
	"modernc.org/sqlite"
)

func (db *DB) openSQLite(ctx context.Context) error {
	// SQLite copies the database file's mode to its journal files, so the file is created first.
	file, err := os.OpenFile(db.options.Path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// Two processes cannot both switch a new file to WAL, or both migrate it.
	db.writeLock = newWriteLock(db.options.Path)
	release, err := db.writeLock.acquire(ctx, queueTimeout)
	if err != nil {
		return err
	}
	defer release()

	settings := url.Values{
		"_pragma": {
			"busy_timeout(10000)", "journal_mode(wal)", "synchronous(full)", "foreign_keys(on)", "secure_delete(on)",
			"journal_size_limit(67108864)", "temp_store(memory)",
		},
		// Times are stored as integers, which compare correctly whatever zone they came in.
		"_time_integer_format": {"unix_micro"}, "_inttotime": {"true"},
	}
	path := (&url.URL{Path: filepath.ToSlash(db.options.Path)}).EscapedPath()
	connector, err := sqlite.NewConnector("file:" + path + "?" + settings.Encode())
	if err != nil {
		return err
	}
	// A commit empties every other connection's page cache, and each call commits its audit row. So
	// reads and writes share one pool, which reuses the most recently released connection.
	pool := sql.OpenDB(cachingConnector{connector})
	if err := db.initPool(pool, max(10, 2*runtime.GOMAXPROCS(0)), gormsqlite.New(gormsqlite.Config{Conn: sqlitePool{pool}})); err != nil {
		return err
	}
	return db.migrate(ctx)
}
