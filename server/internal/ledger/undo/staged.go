package undo

import (
	"context"
	"errors"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// changeGroup is consecutive changes that are undone together.
type changeGroup struct {
	ids []int64
	// isStaged indicates a single change whose restorer has RemoveStaged.
	isStaged bool
}

// groupChanges splits changes, in order, into groups of at most changesPerTransaction.
func (s *Service) groupChanges(changes []Change) (groups []changeGroup) {
	for _, change := range changes {
		isStaged := s.restorers[change.Kind].RemoveStaged != nil
		last := len(groups) - 1
		if isStaged || last < 0 || groups[last].isStaged || len(groups[last].ids) == changesPerTransaction {
			groups = append(groups, changeGroup{isStaged: isStaged})
			last++
		}
		groups[last].ids = append(groups[last].ids, change.ID)
	}
	return groups
}

// undoStaged undoes change id with no transaction open, and adds the outcome to report.
func (s *Service) undoStaged(ctx context.Context, id int64, report *Report) error {
	var change Change
	if err := s.db.Query(ctx).Take(&change, id).Error; err != nil {
		return err
	}
	retainedRowCount, err := s.restorers[change.Kind].RemoveStaged(ctx, change.UserID, change.TargetID)
	// CodeNotFound indicates that the target has been removed already.
	if rejection, ok := errors.AsType[*api.Error](err); ok && rejection.Code != api.CodeNotFound {
		report.Skipped = append(report.Skipped, SkippedChange{Change: change, Reason: rejection.Message})
		return nil
	} else if err != nil && !ok {
		return err
	}
	report.UndoneCount++
	report.KeptRowCount += retainedRowCount
	return s.ledgers.Write(context.WithoutCancel(ctx), ledger.Owner(change.UserID), func(v *ledger.View) error {
		return v.DB.Tx().Model(&change).Update("undone_at", v.DB.Tx().NowFunc()).Error
	})
}
