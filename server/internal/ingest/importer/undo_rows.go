package importer

import (
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/ledger"
)

// rowsPerUndoWrite bounds the rows that one transaction of an undo rewrites.
const rowsPerUndoWrite = 128

// undoPlan lists the rows that remain after batch batchNum is withdrawn and must be rewritten.
type undoPlan struct {
	batchNum         int64
	hasUnmarkedPairs bool
	// retainedIDs are the batch's rows that the user edited or another source also listed.
	retainedIDs []string
	// partnerIDs maps the id of each removed side of a transfer to the id of its other side.
	partnerIDs map[string]string
	// editedCount is the number of rows that are retained only because they were edited.
	editedCount int
}

// selectRemoved adds rows to the plan, and returns those that the undo removes.
func (u *undoPlan) selectRemoved(v *ledger.View, rows []*ledger.Transaction) (removed []*ledger.Transaction, err error) {
	records, err := u.loadOtherRecords(v, listIDs(rows))
	if err != nil {
		return nil, err
	}
	isHiddenByEdit, err := findRowsHiddenByEdit(v, rows)
	for _, t := range rows {
		switch {
		case len(records[t.ID]) > 0:
			u.retainedIDs = append(u.retainedIDs, t.ID)
		case t.EditLevel != ledger.Unedited || isHiddenByEdit[t.ID]:
			u.retainedIDs = append(u.retainedIDs, t.ID)
			u.editedCount++
		default:
			removed = append(removed, t)
			if t.Pair.ID != "" {
				u.partnerIDs[t.ID] = t.Pair.ID
			}
		}
	}
	return removed, err
}

// findRowsHiddenByEdit returns the ids of those of rows that were changed after their import and have
// a line in an excluded category. If they were removed, the next import could add them in a visible one.
func findRowsHiddenByEdit(v *ledger.View, rows []*ledger.Transaction) (map[string]bool, error) {
	idsByCategory := map[*ledger.Category][]string{}
	for _, t := range rows {
		if t.Version == 1 || t.Pair.ID != "" { // pairing is repeated by every import
			continue
		}
		for line := range t.Lines() {
			idsByCategory[line.Category] = append(idsByCategory[line.Category], t.ID)
		}
	}
	isHidden := map[string]bool{}
	for category, ids := range idsByCategory {
		isExcluded, err := v.Disclosure.IsCategoryExcluded(category)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			isHidden[id] = isHidden[id] || isExcluded
		}
	}
	return isHidden, nil
}

// loadOtherRecords returns the listings of ids by batches other than the undone one.
func (u *undoPlan) loadOtherRecords(v *ledger.View, ids []string) (map[string][]sourceRecord, error) {
	records, err := loadSourceRecords(v, ids)
	for id, all := range records {
		records[id] = slices.DeleteFunc(all, func(l sourceRecord) bool { return l.BatchNum == u.batchNum })
	}
	return records, err
}

// listWrites returns the plan's writes in order, each of at most rowsPerUndoWrite rows.
// Each leaves a consistent ledger, from which an interrupted undo can be repeated.
func (u *undoPlan) listWrites() (writes []func(*ledger.View) error) {
	for ids := range slices.Chunk(u.retainedIDs, rowsPerUndoWrite) {
		writes = append(writes, func(v *ledger.View) error { return u.reassignRows(v, ids) })
	}
	remainingPartners := slices.DeleteFunc(slices.Sorted(maps.Values(u.partnerIDs)), func(id string) bool { return u.partnerIDs[id] != "" })
	for ids := range slices.Chunk(remainingPartners, rowsPerUndoWrite) {
		writes = append(writes, func(v *ledger.View) error { return u.unpairRows(v, ids) })
	}
	return writes
}

// reassignRows moves each row of ids to the best other batch that listed it, with
// that batch's values. A row that no other batch listed moves to a batch of no import.
func (u *undoPlan) reassignRows(v *ledger.View, ids []string) error {
	classifier, err := categorize.Load(v)
	if err != nil {
		return err
	}
	found, err := v.TransactionsByID(ids...)
	if err != nil {
		return err
	}
	records, err := u.loadOtherRecords(v, ids)
	if err != nil {
		return err
	}
	var ownRecords []sourceRecord
	rowsByBatch := map[int64][]*ledger.Transaction{}
	for id, t := range found {
		ownRecords = append(ownRecords, getOwnRecord(t))
		var batchNum int64
		if others := records[id]; len(others) > 0 {
			others[0].replaceOwnRecord(t, classifier)
			batchNum = others[0].BatchNum
		}
		rowsByBatch[batchNum] = append(rowsByBatch[batchNum], t)
	}
	for batchNum, rows := range rowsByBatch {
		if batchNum == 0 {
			if batchNum, err = v.Batches.CreateEmpty(); err != nil {
				return err
			}
		}
		// Moving comes first, because the rows of the undone batch are locked.
		if err := v.Batches.MoveRows(batchNum, rows...); err != nil {
			return err
		}
		if err := v.Save(rows...); err != nil {
			return err
		}
	}
	// If the undo is interrupted, the import still lists these rows.
	return saveSourceRecords(v, ownRecords)
}

// unpairRows removes the transfer pair from each row of ids whose other side is
// removed, and classifies it again if the pairing gave it its category.
func (u *undoPlan) unpairRows(v *ledger.View, ids []string) error {
	found, err := v.TransactionsByID(ids...)
	if err != nil {
		return err
	}
	classifier, err := categorize.Load(v)
	if err != nil {
		return err
	}
	var changed []*ledger.Transaction
	for _, t := range found {
		if u.partnerIDs[t.Pair.ID] != t.ID {
			continue
		}
		// A row whose only change was an unmarked pairing may have its category from that.
		if u.hasUnmarkedPairs && t.Version == 2 && t.Source != ledger.FromManual && t.IsTransfer() && t.Category.IsSystem() {
			bank := t.GetBankValues()
			_, t.Category = classifier.Classify(categorize.Row{Payee: bank.Merchant, Description: bank.Description, Amount: bank.Amount, Account: t.Account.Type, Currency: t.Account.Currency})
		}
		transfer.Unlink(v, t)
		changed = append(changed, t)
	}
	return v.Save(changed...)
}

// withdrawRows removes the rows of record, and reverses its other changes in the transaction
// that hides them. It returns the number of rows retained because the user edited them.
func (im *Importer) withdrawRows(ctx context.Context, record *Record) (editedCount int, err error) {
	withdrawal, err := im.ledgers.StageWithdrawal(ctx, record.UserID, record.BatchNum)
	if err != nil {
		return 0, err
	}
	defer withdrawal.Close(ctx)
	plan := &undoPlan{batchNum: record.BatchNum, hasUnmarkedPairs: record.HasUnmarkedPairs, partnerIDs: map[string]string{}}
	if err := withdrawal.Scan(ctx, plan.selectRemoved); err != nil {
		return 0, err
	}
	// The last two writes share the final transaction, which makes a small undo atomic.
	writes := plan.listWrites()
	stagedCount := max(0, len(writes)-2)
	for _, write := range writes[:stagedCount] {
		if err := im.ledgers.Write(ctx, ledger.Owner(record.UserID), write); err != nil {
			return 0, err
		}
	}
	return plan.editedCount, withdrawal.Publish(ctx, func(v *ledger.View) error {
		for _, write := range writes[stagedCount:] {
			if err := write(v); err != nil {
				return err
			}
		}
		return nil
	}, record.reverse)
}

// purgeBatch deletes the listings and rows of a withdrawn batch in short transactions.
func (im *Importer) purgeBatch(ctx context.Context, userID string, batchNum int64) error {
	// Deleting the batch would cascade to all of its listings in one transaction.
	for deletedCount := int64(idsPerQuery); deletedCount == idsPerQuery; {
		err := im.db.WriteForUser(ctx, userID, func(tx *gorm.DB) error {
			result := tx.Exec(`DELETE FROM import_listings WHERE batch_num = ? AND transaction_id IN (
				SELECT transaction_id FROM import_listings WHERE batch_num = ? LIMIT ?)`, batchNum, batchNum, idsPerQuery)
			deletedCount = result.RowsAffected
			return result.Error
		})
		if err != nil {
			return err
		}
	}
	return im.ledgers.PurgeBatch(ctx, userID, batchNum)
}
