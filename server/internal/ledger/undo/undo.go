// Package undo reverts recorded changes. It restores only the fields that a change modified, and only if they still have the
// values that it wrote. A later edit is reported and never overwritten.
package undo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// changesPerTransaction limits how long an undo holds the write lock.
const changesPerTransaction = 25

// Change records one entity that one request created, updated or deleted.
type Change struct {
	ID           int64
	UserID       string
	ConnectionID string
	RequestID    string
	At           time.Time
	Kind         string
	TargetID     string
	// OldState and NewState are JSON objects, or "null" before a creation and after a deletion.
	OldState, NewState string
	UndoneAt           *time.Time
}

// dependsOn reports whether c is a consequence of a category deletion that was not undone.
func (c Change) dependsOn(skipped SkippedChange) bool {
	return skipped.Change.Kind == ledger.KindCategory && skipped.Change.NewState == "null" && skipped.Change.RequestID == c.RequestID
}

// Report is the result of an undo.
type Report struct {
	UndoneCount int
	Skipped     []SkippedChange
	// KeptRowCount is the number of rows of undone imports that remain because the user edited them.
	KeptRowCount int
}

// SkippedChange is a change that was not undone.
type SkippedChange struct {
	Change Change
	Reason string
}

// Service undoes changes.
type Service struct {
	db        *database.DB
	ledgers   *ledger.Store
	restorers map[string]ledger.Restorer
}

// New returns a Service with the restorers in restorerSets, whose keys are distinct kinds of change.
func New(db *database.DB, ledgers *ledger.Store, restorerSets ...map[string]ledger.Restorer) *Service {
	restorers := map[string]ledger.Restorer{}
	for _, set := range restorerSets {
		maps.Copy(restorers, set)
	}
	return &Service{db: db, ledgers: ledgers, restorers: restorers}
}

// ListChanges returns the latest limit changes of each of requestIDs, oldest first.
func (s *Service) ListChanges(ctx context.Context, userID string, requestIDs []string, limit int) ([]Change, error) {
	var changes []Change
	err := s.db.Query(ctx).Raw(`
		SELECT * FROM (
			SELECT *, ROW_NUMBER() OVER (PARTITION BY request_id ORDER BY id DESC) AS nth FROM changes WHERE user_id = ? AND request_id IN ?
		) numbered WHERE nth <= ? ORDER BY id`, userID, requestIDs, limit).Scan(&changes).Error
	return changes, err
}

// ListOwnerChanges returns the latest limit changes of kind that the user made and has not undone, newest first.
func (s *Service) ListOwnerChanges(ctx context.Context, userID, kind string, limit int) ([]Change, error) {
	var changes []Change
	err := s.db.Query(ctx).Where("connection_id = '' AND user_id = ? AND kind = ? AND undone_at IS NULL", userID, kind).
		Order("id DESC").Limit(limit).Find(&changes).Error
	return changes, err
}

// UndoRequest undoes every change of request requestID.
func (s *Service) UndoRequest(ctx context.Context, userID, requestID string) (Report, error) {
	return s.undoMatching(ctx, userID, "request_id = ?", requestID)
}

// UndoSince undoes every change that connectionID made at or after since.
func (s *Service) UndoSince(ctx context.Context, userID, connectionID string, since time.Time) (Report, error) {
	return s.undoMatching(ctx, userID, "connection_id = ? AND at >= ?", connectionID, since)
}

// undoMatching undoes the changes that match condition, newest first, so that each finds the state that it wrote.
func (s *Service) undoMatching(ctx context.Context, userID, condition string, args ...any) (report Report, err error) {
	var pending []Change
	err = s.db.Query(ctx).Model(&Change{}).Where("user_id = ? AND undone_at IS NULL", userID).Where(condition, args...).
		Order("id DESC").Select("id", "kind").Find(&pending).Error
	if err != nil {
		return report, err
	}
	for _, group := range s.groupChanges(pending) {
		if group.isStaged {
			if err := s.undoStaged(ctx, group.ids[0], &report); err != nil {
				return report, err
			}
			continue
		}
		groupReport := report
		err := s.ledgers.Write(ctx, ledger.Owner(userID), func(v *ledger.View) error {
			var changes []Change
			if err := v.DB.UserQuery().Where("id IN ? AND undone_at IS NULL", group.ids).Order("id DESC").Find(&changes).Error; err != nil {
				return err
			}
			for _, change := range changes {
				if slices.ContainsFunc(groupReport.Skipped, change.dependsOn) {
					groupReport.Skipped = append(groupReport.Skipped, SkippedChange{Change: change, Reason: "Its category has not come back."})
					continue
				}
				err := v.WithSavepoint(func() error { return s.undoChange(v, change) })
				if rejection, ok := errors.AsType[*api.Error](err); ok {
					groupReport.Skipped = append(groupReport.Skipped, SkippedChange{Change: change, Reason: rejection.Message})
				} else if err != nil {
					return err
				} else {
					groupReport.UndoneCount++
				}
			}
			return nil
		})
		if err != nil {
			return report, err
		}
		report = groupReport
	}
	return report, nil
}

func (s *Service) undoChange(v *ledger.View, change Change) error {
	restorer, ok := s.restorers[change.Kind]
	if !ok {
		return fmt.Errorf("no restorer for changes of kind %s", change.Kind)
	}
	state, err := restorer.GetState(v, change.TargetID)
	if err != nil {
		return err
	}
	current, err := json.Marshal(state)
	if err != nil {
		return err
	}
	restored, err := computeRestoredState([]byte(change.OldState), []byte(change.NewState), current)
	if err != nil {
		return err
	}
	// If both states are null, the entity that the change created has already been deleted.
	if restored != nil || string(current) != "null" {
		if err := restorer.Restore(v, change.TargetID, restored); err != nil {
			return err
		}
	}
	return v.DB.Tx().Model(&change).Update("undone_at", v.DB.Tx().NowFunc()).Error
}

// computeRestoredState returns currentState with the change from oldState to newState reverted, or nil if the entity must be
// deleted.
func computeRestoredState(oldState, newState, currentState []byte) (json.RawMessage, error) {
	var before, after, current map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(oldState, &before), json.Unmarshal(newState, &after), json.Unmarshal(currentState, &current)); err != nil {
		return nil, err
	}
	switch {
	case after == nil && current != nil:
		return nil, api.Errorf(api.CodeConflict, "It has since been made again.")
	case after == nil:
		return oldState, nil
	case current == nil && before == nil:
		return nil, nil
	case current == nil:
		return nil, api.Errorf(api.CodeConflict, "It has since been deleted.")
	}

	changedFields := listDifferentFields(before, after)
	editedFields := listDifferentFields(after, current)
	if before != nil {
		editedFields = slices.DeleteFunc(editedFields, func(field string) bool { return !slices.Contains(changedFields, field) })
	}
	if len(editedFields) > 0 {
		names := strings.NewReplacer("_id", "", "_", " ").Replace(strings.Join(editedFields, ", "))
		return nil, api.Errorf(api.CodeConflict, "It was edited later (%s), and that edit stays.", names)
	}
	if before == nil {
		return nil, nil
	}
	for _, field := range changedFields {
		current[field] = before[field]
	}
	return json.Marshal(current)
}

func listDifferentFields(a, b map[string]json.RawMessage) []string {
	fields := slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(field string) bool { return bytes.Equal(a[field], b[field]) })
}

// Prune deletes the changes that are older than audit.Retention.
func (s *Service) Prune(ctx context.Context) error {
	return s.db.DeleteInBatches(ctx, "changes", "id", "at < ?", s.db.Now().Add(-audit.Retention))
}
