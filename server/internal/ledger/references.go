package ledger

import "gorm.io/gorm"

// Deletion is the undo record of a deleted transaction.
type Deletion struct {
	TargetID string
	// OldState is a TransactionState in JSON.
	OldState string
}

// ListUndoableDeletions returns the recorded deletions of transactions that have not been undone, whatever the view excludes.
func (v *View) ListUndoableDeletions() (deletions []Deletion, err error) {
	err = v.DB.UserQuery().Table("changes").Where("kind = ? AND new_state = 'null' AND undone_at IS NULL", KindTransaction).Find(&deletions).Error
	return deletions, err
}

// FilterStoredIDs returns those of transactionIDs that have a row, published or not, in any ledger.
func FilterStoredIDs(tx *gorm.DB, transactionIDs []string) (storedIDs []string, err error) {
	err = tx.Raw("SELECT id FROM transactions WHERE id IN ?", transactionIDs).Scan(&storedIDs).Error
	return storedIDs, err
}

// ListUndoableIDs returns the ids of the transactions that have an undo record, in the ledgers that own batchNums.
func ListUndoableIDs(tx *gorm.DB, batchNums []int64) (transactionIDs []string, err error) {
	err = tx.Raw("SELECT DISTINCT target_id FROM changes WHERE kind = ? AND user_id IN (SELECT user_id FROM batches WHERE num"+buildInClause(batchNums)+")", KindTransaction).
		Scan(&transactionIDs).Error
	return transactionIDs, err
}

// IsBatchPublishedSQL is a condition for a query on another package's table. It selects the rows whose batch_num is a published batch.
const IsBatchPublishedSQL = "(SELECT state FROM batches WHERE num = batch_num) = '" + statePublished + "'"
