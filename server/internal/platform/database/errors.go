package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"github.com/finfence/finfence/server/internal/platform/limit"
	"github.com/finfence/finfence/shared/api"
)

// ErrLocked reports that another process held a write lock for longer than Options.LockTimeout.
var ErrLocked = errors.New("another process holds the database's write lock: resume or end any suspended finfence command")

// PostgreSQL's SQLSTATE codes.
const (
	postgresUniqueViolation  = "23505"
	postgresIdleTimeout      = "25P03"
	postgresDiskFull         = "53100"
	postgresLockNotAvailable = "55P03"
)

// IsNotFound reports whether err is from a Take, First or Scan that found no row.
func IsNotFound(err error) bool {
	return errors.Is(err, gorm.ErrRecordNotFound) || errors.Is(err, sql.ErrNoRows)
}

// IsDuplicate reports whether err is a unique constraint violation. PostgreSQL
// then aborts the transaction; to continue it, use ON CONFLICT instead.
func IsDuplicate(err error) bool {
	code := getSQLiteCode(err)
	return code == sqlitecode.SQLITE_CONSTRAINT_UNIQUE || code == sqlitecode.SQLITE_CONSTRAINT_PRIMARYKEY || getPostgresCode(err) == postgresUniqueViolation
}

// IsFull reports whether err is from a lack of disk space.
func IsFull(err error) bool {
	return errors.Is(err, errLowDiskSpace) || getSQLiteCode(err) == sqlitecode.SQLITE_FULL || getPostgresCode(err) == postgresDiskFull
}

// IsUnavailable reports whether err is transient: the database is locked, busy, restarting or unreachable.
func IsUnavailable(err error) bool {
	if code := getSQLiteCode(err) & 0xff; code != 0 {
		return code == sqlitecode.SQLITE_BUSY || code == sqlitecode.SQLITE_IOERR || code == sqlitecode.SQLITE_INTERRUPT
	}
	if code := getPostgresCode(err); code != "" {
		// The classes for connections, rollbacks, resources and operator intervention.
		return slices.Contains([]string{"08", "40", "53", "57"}, code[:2]) || code == postgresLockNotAvailable || code == postgresIdleTimeout
	}
	_, isNetworkError := errors.AsType[net.Error](err)
	transient := []error{ErrLocked, limit.ErrTimeout, driver.ErrBadConn, io.ErrUnexpectedEOF, context.Canceled, sql.ErrTxDone}
	return isNetworkError || pgconn.SafeToRetry(err) || slices.ContainsFunc(transient, func(target error) bool { return errors.Is(err, target) })
}

// ToUserError returns the UNAVAILABLE error that a page shows for err, or nil unless IsFull or IsUnavailable.
func ToUserError(err error) *api.Error {
	switch {
	case IsFull(err):
		return api.Errorf(api.CodeUnavailable, "The server's disk is full, so nothing was changed. Its operator must free some space.")
	case IsUnavailable(err):
		return api.Errorf(api.CodeUnavailable, "The server's database cannot be used just now. Try again in a minute.")
	}
	return nil
}

func getSQLiteCode(err error) int {
	if cause, ok := errors.AsType[*sqlite.Error](err); ok {
		return cause.Code()
	}
	return 0
}

func getPostgresCode(err error) string {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cause.Code
	}
	return ""
}
