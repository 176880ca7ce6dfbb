package database

import (
	"context"
	"fmt"
	"path/filepath"
)

// reservedDiskBytes covers one transaction of a bulk write, in the write-ahead
// log and again in the database file, and the transactions that delete its rows.
const reservedDiskBytes = 32 << 20

var errLowDiskSpace = fmt.Errorf("the disk is full: the last %d MiB are reserved for discarding imports and revoking access", reservedDiskBytes>>20)

// RequireFreeSpace returns an error that satisfies IsFull if SQLite has less than
// reservedDiskBytes left, counting free pages in its file. Call it before each
// transaction of a bulk write. PostgreSQL does not report its free space, so there it returns nil.
func (db *DB) RequireFreeSpace(ctx context.Context) error {
	if IsPostgres(db.pool) {
		return nil
	}
	diskBytes, err := getFreeDiskBytes(filepath.Dir(db.options.Path))
	if err != nil || diskBytes >= reservedDiskBytes {
		return err
	}
	var reusableBytes uint64
	err = db.Query(ctx).Raw("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size").Scan(&reusableBytes).Error
	if err == nil && diskBytes+reusableBytes < reservedDiskBytes {
		return errLowDiskSpace
	}
	return err
}
