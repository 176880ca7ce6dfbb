package ledger

import (
	"errors"
	"slices"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// ErrRowsChanged indicates that a MergeTotals is stale and must be computed again.
var ErrRowsChanged = errors.New("rows were written after the merge totals were computed")

// MergeTotals is the change to the stored totals that publishing or unpublishing a
// merge makes. Computing it reads every row that moves, so do that in a read transaction.
type MergeTotals struct {
	delta            *totalsDelta
	rowRevision      int64
	metadataRevision string
	referenceTables  []database.Table
}

// ComputeTotals returns the argument of Unpublish if merge is published, and otherwise of Publish.
func (s MergeService) ComputeTotals(merge *AccountMerge) (totals *MergeTotals, err error) {
	from, into := s.view.snapshot.findAccountRecord(merge.FromID), s.view.snapshot.accountByID[merge.IntoID]
	if from == nil || into == nil {
		return nil, api.NotFound("account")
	}
	records := slices.Clone(s.view.snapshot.accountRecords)
	for i := range records {
		switch record := &records[i]; {
		case record.DuplicatesMergeID == merge.ID:
			record.IsHidden = !merge.IsPublished
		case record.Num == from.Num && merge.IsPublished:
			record.MergedIntoNum = nil
		case record.Num == from.Num:
			record.MergedIntoNum = new(into.Num)
		}
	}
	after := s.view.newOwnerView()
	after.snapshot = new(*s.view.snapshot)
	after.snapshot.indexAccounts(records)

	unmerged := s.view.snapshot
	if merge.IsPublished {
		unmerged = after.snapshot
	}
	condition := " AND account_num" + buildInClause(slices.Concat(listStoredAccountNums([]*Account{unmerged.accountByID[from.ID]}), s.listDuplicatesAliasNums(merge)))
	totals = &MergeTotals{metadataRevision: s.view.snapshot.revision}
	if totals.delta, err = after.Totals.sumPublishedRows(condition); err != nil {
		return nil, err
	}
	current, err := s.view.Totals.sumPublishedRows(condition)
	if err != nil {
		return nil, err
	}
	totals.delta.addScaled(current, -1)
	totals.delta.changedAccountNums[from.Num] = true
	totals.delta.changedAccountNums[into.Num] = true
	if totals.referenceTables, err = listAccountReferenceTables(s.view.tx); err != nil {
		return nil, err
	}
	totals.rowRevision, err = s.view.Totals.getRowRevision()
	return totals, err
}

// Publish makes merge visible. It returns ErrRowsChanged if totals is stale.
func (s MergeService) Publish(merge *AccountMerge, totals *MergeTotals) (err error) {
	if err := s.requireCurrentTotals(totals); err != nil {
		return err
	}
	from, into := s.view.snapshot.accountByID[merge.FromID], s.view.snapshot.accountByID[merge.IntoID]
	if err := s.view.Disclosure.authorizeAccountMove(from, into); err != nil {
		return err
	}
	if merge.Reversal.References, err = s.moveAccountReferences(totals.referenceTables, from, into); err != nil {
		return err
	}
	merged := *into
	merge.Reversal.inheritMetadata(&merged, from)
	if err := s.view.tx.Save(&merged).Error; err != nil {
		return err
	}
	if err := s.view.tx.Exec("DELETE FROM balances WHERE account_num = ?", from.Num).Error; err != nil {
		return err
	}
	if err := s.setPublished(merge, new(into.Num), totals); err != nil {
		return err
	}
	return s.view.Totals.deleteRows("account_num", from.Num, monthlyTotals, monthlyFlows, monthlyCategoryFlows)
}

// Unpublish separates merge's accounts again. It returns ErrRowsChanged if totals is stale.
func (s MergeService) Unpublish(merge *AccountMerge, totals *MergeTotals) error {
	if err := s.requireCurrentTotals(totals); err != nil {
		return err
	}
	if err := s.view.Disclosure.authorizeAccountUnmerge(merge); err != nil {
		return err
	}
	from, into := *s.view.snapshot.findAccountRecord(merge.FromID), *s.view.snapshot.accountByID[merge.IntoID]
	if err := s.view.Metadata.validateAccount(&from); err != nil {
		return err
	}
	merge.Reversal.returnMetadata(&into, &from)
	for _, account := range []*Account{&from, &into} {
		if err := s.view.tx.Save(account).Error; err != nil {
			return err
		}
	}
	if err := s.restoreAccountReferences(totals.referenceTables, merge); err != nil {
		return err
	}
	return s.setPublished(merge, nil, totals)
}

// setPublished publishes merge if intoNum is set, and otherwise unpublishes it.
func (s MergeService) setPublished(merge *AccountMerge, intoNum *int64, totals *MergeTotals) error {
	stored := *merge
	stored.IsPublished = intoNum != nil
	if err := s.view.tx.Save(&stored).Error; err != nil {
		return err
	}
	if err := s.view.DB.UserQuery().Table("accounts").Where("id = ?", merge.FromID).Update("merged_into_num", intoNum).Error; err != nil {
		return err
	}
	if err := s.view.DB.UserQuery().Table("accounts").Where("duplicates_merge_id = ?", merge.ID).Update("is_hidden", stored.IsPublished).Error; err != nil {
		return err
	}
	if err := s.view.invalidateMetadata(); err != nil {
		return err
	}
	return s.view.Totals.applyDelta(totals.delta)
}

func (s MergeService) requireCurrentTotals(totals *MergeTotals) error {
	rowRevision, err := s.view.Totals.getRowRevision()
	if err == nil && (rowRevision != totals.rowRevision || s.view.snapshot.revision != totals.metadataRevision) {
		return ErrRowsChanged
	}
	return err
}

func (s TotalsService) getRowRevision() (revision int64, err error) {
	err = s.view.tx.Raw("SELECT row_revision FROM ledgers WHERE num = ?", s.view.num).Row().Scan(&revision)
	return revision, err
}

func (s TotalsService) incrementRowRevision() error {
	return s.view.tx.Exec("UPDATE ledgers SET row_revision = row_revision + 1 WHERE num = ?", s.view.num).Error
}
