package audit

import (
	"context"
	"time"

	"github.com/finfence/finfence/shared/api"
)

// Retention is the maximum age of an entry, and MaxEntries the maximum number per user. Only reads and rejected calls are pruned
// by count, so a connection cannot evict the record of its writes by reading.
const (
	Retention  = 400 * 24 * time.Hour
	MaxEntries = 200_000
)

// Query filters a user's entries.
type Query struct {
	UserID string
	// ConnectionID, if set, selects one connection's entries.
	ConnectionID string
	// Operations, if set, selects entries by operation name.
	Operations []string
	// Before, if set, is the id of the last entry of the previous page.
	Before int64
	Limit  int
}

// List returns the entries that match query, newest first.
func (l *Log) List(ctx context.Context, query Query) ([]Entry, error) {
	statement := l.db.Query(ctx).Where("user_id = ?", query.UserID)
	if query.ConnectionID != "" {
		statement = statement.Where("connection_id = ?", query.ConnectionID)
	}
	if query.Operations != nil {
		statement = statement.Where("operation IN ?", query.Operations)
	}
	if query.Before > 0 {
		statement = statement.Where("id < ?", query.Before)
	}
	var entries []Entry
	err := statement.Order("id DESC").Limit(query.Limit).Find(&entries).Error
	return entries, err
}

// ListWriteOperations returns the names of the operations that need a write scope, for Query.Operations.
func ListWriteOperations() (names []string) {
	for _, op := range api.Catalog() {
		if op.Scope.IsWrite() {
			names = append(names, op.Name)
		}
	}
	return names
}

// possiblyAppliedOutcomes are the outcomes of a write that changed data or may have done so.
var possiblyAppliedOutcomes = []string{
	OK, Started, string(api.CodeSubmissionUnknown), string(api.CodePaymentPending), string(api.CodePaymentDeclined),
	string(api.CodeOrderRejected), string(api.CodeInternal), string(api.CodeUnavailable),
}

// Prune enforces Retention and MaxEntries. A write with one of possiblyAppliedOutcomes is deleted only by age.
func (l *Log) Prune(ctx context.Context) error {
	if err := l.db.DeleteInBatches(ctx, "audit_log", "id", "at < ?", l.db.Now().Add(-Retention)); err != nil {
		return err
	}
	var usersOverLimit []string
	err := l.db.Query(ctx).Model(&Entry{}).Group("user_id").Having("COUNT(*) > ?", MaxEntries).Pluck("user_id", &usersOverLimit).Error
	if err != nil {
		return err
	}
	for _, userID := range usersOverLimit {
		var oldestRetainedID int64
		err := l.db.Query(ctx).Model(&Entry{}).Where("user_id = ?", userID).
			Order("id DESC").Offset(MaxEntries-1).Limit(1).Pluck("id", &oldestRetainedID).Error
		if err != nil {
			return err
		}
		err = l.db.DeleteInBatches(ctx, "audit_log", "id", "user_id = ? AND id < ? AND NOT (operation IN ? AND outcome IN ?)",
			userID, oldestRetainedID, ListWriteOperations(), possiblyAppliedOutcomes)
		if err != nil {
			return err
		}
	}
	return nil
}
