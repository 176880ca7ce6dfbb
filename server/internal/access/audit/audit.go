// Package audit durably records every call, accepted or rejected, before its response.
//
// A call is counted against its rate limit in the commit that records it. The
// limit is then exact across replicas, without a second disk sync.
package audit

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// The outcomes other than error codes.
const (
	OK = "OK"
	// Replayed marks a write whose idempotency key had been used.
	Replayed = "REPLAYED"
	// Started marks a staged write that is in progress or was interrupted.
	Started = "STARTED"
)

// MaxRejectionsPerWindow is the number of calls over the rate limit that are recorded per window, so that a client in a loop cannot
// fill the disk.
const MaxRejectionsPerWindow = 100

// Entry is one row of the audit log.
type Entry struct {
	ID           int64
	UserID       string
	ConnectionID string
	RequestID    string
	At           time.Time
	// Transport is "rest" or "mcp".
	Transport string `gorm:"column:door"`
	Operation string
	// Arguments is JSON, without credentials, statement bodies or card numbers.
	Arguments string
	Outcome   string
}

// TableName returns the table name for gorm.
func (Entry) TableName() string { return "audit_log" }

// Record is an Entry to be written, with the rate limit that it counts against.
type Record struct {
	Entry
	RateLimit int
	// Rejection is set by Append if the call exceeded RateLimit or its user was deleted. The caller must then return it instead of a
	// result.
	Rejection *api.Error
}

// Append counts records against their rate limits and inserts them in tx.
func Append(tx *gorm.DB, records ...*Record) error {
	byConnection := map[string][]*Record{}
	for _, record := range records {
		byConnection[record.ConnectionID] = append(byConnection[record.ConnectionID], record)
	}
	var values []any
	// Counters are locked in id order, so that replicas cannot deadlock.
	for _, id := range slices.Sorted(maps.Keys(byConnection)) {
		calls := byConnection[id]
		usage, err := connection.IncrementCalls(tx, id, len(calls))
		if err != nil && !database.IsNotFound(err) {
			return err
		}
		for i, r := range calls {
			if err != nil {
				r.Rejection = api.Errorf(api.CodeInvalidCredential, "This connection's user has been removed.")
				continue
			}
			if count := usage.Calls - len(calls) + i + 1; count > r.RateLimit {
				r.Rejection = usage.NewLimitError(r.RateLimit, tx.NowFunc())
				r.Outcome = string(r.Rejection.Code)
			}
			values = append(values, r.UserID, r.ConnectionID, r.RequestID, r.At, r.Transport, r.Operation, r.Arguments, r.Outcome)
		}
	}
	return database.InsertRows(tx, "audit_log (user_id, connection_id, request_id, at, door, operation, arguments, outcome)", values, "")
}

// Log writes and reads the audit log.
type Log struct {
	db *database.DB

	mutex sync.Mutex
	// pending is the group that new records join until its transaction begins.
	pending *recordGroup
	// commitMutex serializes commits, so the next group accumulates records while one is written.
	commitMutex sync.Mutex
}

// recordGroup is a set of records that are committed in one transaction.
type recordGroup struct {
	records []*Record
	done    chan struct{}
	err     error
}

// errUnfinished is returned to the other members of a group whose write panics.
var errUnfinished = errors.New("the audit write did not finish")

// NewLog returns a Log on db.
func NewLog(db *database.DB) *Log { return &Log{db: db} }

// Commit writes record in a transaction that it shares with concurrent calls. It ignores the cancellation of ctx, so a call whose
// client disconnects is still recorded.
func (l *Log) Commit(ctx context.Context, record *Record) error {
	l.mutex.Lock()
	g := l.pending
	isLeader := g == nil
	if isLeader {
		g = &recordGroup{done: make(chan struct{}), err: errUnfinished}
		l.pending = g
	}
	g.records = append(g.records, record)
	l.mutex.Unlock()

	if isLeader {
		l.commitGroup(context.WithoutCancel(ctx), g)
	}
	<-g.done
	return g.err
}

func (l *Log) commitGroup(ctx context.Context, g *recordGroup) {
	l.commitMutex.Lock()
	defer l.commitMutex.Unlock()
	defer close(g.done)
	closeGroup := sync.OnceFunc(func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.pending = nil
	})
	defer closeGroup()
	g.err = l.db.Write(ctx, func(tx *gorm.DB) error {
		closeGroup()
		return Append(tx, g.records...)
	})
}

// UpdateOutcome stores entry.Outcome as the final outcome of a staged write.
func (l *Log) UpdateOutcome(ctx context.Context, entry Entry) error {
	return l.db.Exec(context.WithoutCancel(ctx), `
			UPDATE audit_log SET outcome = ?
			WHERE id = (SELECT id FROM audit_log WHERE user_id = ? AND request_id = ? ORDER BY id DESC LIMIT 1)`,
		entry.Outcome, entry.UserID, entry.RequestID)
}
