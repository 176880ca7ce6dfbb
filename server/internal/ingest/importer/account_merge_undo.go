package importer

import (
	"context"
	"slices"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// ListMerges returns the merges whose undo records still exist, newest first.
func ListMerges(v *ledger.View) ([]*ledger.AccountMerge, error) {
	return v.Merges.List(v.DB.Tx().NowFunc().Add(-audit.Retention))
}

// Undo separates the accounts of the merge with id, in one transaction, and then removes the
// inherited edits from the survivors. keptCount is the number of rows on which a later edit prevented that.
func (m *AccountMerger) Undo(ctx context.Context, userID, id string) (keptCount int, err error) {
	ledgers := m.importer.ledgers
	batch, err := ledgers.BeginBatch(ctx, userID)
	if err != nil {
		return 0, err
	}
	defer batch.Close(ctx)
	var merge *ledger.AccountMerge
	err = ledgers.Read(ctx, ledger.Owner(userID), func(v *ledger.View) error {
		merges, err := ListMerges(v)
		if err != nil {
			return err
		}
		index := slices.IndexFunc(merges, func(other *ledger.AccountMerge) bool { return other.ID == id })
		if index < 0 {
			return api.NotFound("merge")
		}
		merge = merges[index]
		for _, later := range merges[:index] {
			if later.FromID == merge.IntoID || later.IntoID == merge.IntoID {
				return api.Errorf(api.CodeConflict, "Undo the later merge of %s into %s first.", later.FromName, later.IntoName)
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	if merge.IsPublished {
		err := m.publishWithRetry(ctx, batch, merge, requireSameImports, func(v *ledger.View, totals *ledger.MergeTotals) error {
			if err := v.Merges.Unpublish(merge, totals); err != nil {
				return err
			}
			return m.clearDeletedBankLink(v, merge.FromID)
		})
		if err != nil {
			return 0, err
		}
	}
	return m.revertSurvivors(context.WithoutCancel(ctx), merge)
}

// requireSameImports returns an error if an import that preceded merge has been undone since. That undo
// passes survivors to the other account's files, so separating the accounts could count a transaction twice.
func requireSameImports(v *ledger.View, merge *ledger.AccountMerge) error {
	var records []Record
	err := v.DB.UserQuery().Select("report").Where("created_at <= ? AND undone_at > ?", merge.CreatedAt, merge.CreatedAt).Find(&records).Error
	for _, record := range records {
		if slices.ContainsFunc(record.Report.Accounts, func(a api.ImportedAccount) bool { return a.AccountID == merge.IntoID }) {
			return api.Errorf(api.CodeConflict, "An earlier import into %s has been undone since this merge, so the accounts can no longer be separated.", merge.IntoName)
		}
	}
	return err
}

// clearDeletedBankLink unlinks the account with accountID if its feed was deleted or reassigned while it was merged.
func (m *AccountMerger) clearDeletedBankLink(v *ledger.View, accountID string) error {
	stored, err := v.Account(accountID)
	if err != nil || stored.BankLinkID == "" {
		return err
	}
	coverage, err := m.importer.loadFeedCoverage(v)
	if _, hasFeed := coverage[accountID]; hasFeed || err != nil {
		return err
	}
	account := *stored
	account.BankLinkID = ""
	account.Provider = ""
	return v.Metadata.UpdateAccount(account)
}

// revertSurvivors removes the edits and listings that the survivors of merge inherited, and then
// deletes merge, which must not be published. It can be repeated after an interruption.
func (m *AccountMerger) revertSurvivors(ctx context.Context, merge *ledger.AccountMerge) (keptCount int, err error) {
	report, err := m.undo.UndoRequest(ctx, merge.UserID, merge.ID)
	for hasMore := true; hasMore && err == nil; {
		err = m.importer.ledgers.Write(ctx, ledger.Owner(merge.UserID), func(v *ledger.View) error {
			pairs, err := v.Merges.TakeDuplicatePairs(merge, markedPairsPerWrite)
			if err != nil {
				return err
			}
			hasMore = len(pairs) > 0
			return deleteInheritedRecords(v, pairs)
		})
	}
	return len(report.Skipped), err
}

// deleteInheritedRecords reverses MoveListings for pairs.
func deleteInheritedRecords(v *ledger.View, pairs []ledger.DuplicatePair) error {
	duplicateIDs := make([]string, len(pairs))
	for i, pair := range pairs {
		duplicateIDs[i] = pair.DuplicateID
	}
	duplicates, err := v.TransactionsByID(duplicateIDs...)
	if err != nil {
		return err
	}
	records, err := loadSourceRecords(v, duplicateIDs)
	if err != nil {
		return err
	}
	// Batch number 0 stands for the batch that MoveListings creates for rows entered by hand.
	survivorIDsByBatch := map[int64][]string{}
	for _, pair := range pairs {
		inherited := records[pair.DuplicateID]
		if duplicate := duplicates[pair.DuplicateID]; duplicate != nil {
			inherited = append(inherited, getOwnRecord(duplicate))
		}
		for _, l := range inherited {
			survivorIDsByBatch[l.BatchNum] = append(survivorIDsByBatch[l.BatchNum], pair.SurvivorID)
		}
	}
	for batchNum, ids := range survivorIDsByBatch {
		err := v.DB.Tx().Exec("DELETE FROM import_listings WHERE transaction_id IN ? AND (batch_num = ? OR ? AND source = 'manual')", ids, batchNum, batchNum == 0).Error
		if err != nil {
			return err
		}
	}
	return nil
}

// requireNoMergedCopy returns an error if t, a deleted row that has just been restored, duplicates a
// row that a merge has put in its account. The merge could not match t while it was deleted.
func requireNoMergedCopy(v *ledger.View, t *ledger.Transaction, deletionID string) error {
	date := t.GetBankValues().Date
	candidates, err := v.Merges.ListUnmatchedRows(t, deletionID, date.AddDays(-dedupe.MaxPendingDays), date.AddDays(dedupe.MaxPendingDays))
	if err != nil {
		return err
	}
	reader := &candidateLoader{View: v, calendar: dedupe.Calendar{}}
	incoming := []dedupe.Entry{reader.newEntry(getMatchedRecord(t))}
	source := &dedupe.Source{Period: dedupe.ComputeRange(incoming)}
	existing := make([]dedupe.Entry, len(candidates))
	for i, candidate := range candidates {
		existing[i] = reader.newEntry(getMatchedRecord(candidate))
		existing[i].Source = source
	}
	m := dedupe.Match(&dedupe.Candidates{Entries: existing}, incoming, nil, newNameParser())
	m.MatchSameDayAmounts()
	m.MatchNearbyAmounts()
	if m.MatchCount > 0 {
		return api.Errorf(api.CodeConflict, "Accounts have since been merged, and %s already has this transaction.", t.Account.Name)
	}
	return nil
}
