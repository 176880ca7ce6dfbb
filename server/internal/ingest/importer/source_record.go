package importer

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// idsPerQuery keeps a statement's arguments within both databases' limits.
const idsPerQuery = 256

// sourceRecord contains the values that one file or sync stated for a transaction. The ledger's row has the values of its own
// batch, and table import_listings has those of every other batch.
type sourceRecord struct {
	TransactionID string        `json:"transaction_id"`
	BatchNum      int64         `json:"batch_num"`
	Source        ledger.Source `json:"source"`
	Date          money.Date    `json:"date"`
	Amount        int64         `json:"amount"`
	Description   string        `json:"description"`
	BankID        string        `json:"bank_id"`
	Pending       bool          `json:"pending"`
}

const sourceRecordColumns = "transaction_id, batch_num, source, date, amount, description, bank_id, is_pending"

// getOwnRecord returns the source record that t itself stores.
func getOwnRecord(t *ledger.Transaction) sourceRecord {
	bank := t.GetBankValues()
	return sourceRecord{t.ID, t.BatchNum, t.Source, bank.Date, bank.Amount, bank.Description, t.ExternalID, t.Pending}
}

// isSimilarTo reports whether l and other have equal amounts and close dates.
func (l sourceRecord) isSimilarTo(other sourceRecord) bool {
	apart := l.Date.DaysSince(other.Date)
	return l.Amount == other.Amount && max(apart, -apart) <= dedupe.MaxShiftDays
}

// applyTo sets the bank values of t to those of l, preserving the user's edits.
func (l sourceRecord) applyTo(t *ledger.Transaction, merchant string) {
	t.ApplyBankValues(ledger.BankValues{Date: l.Date, Amount: l.Amount, Merchant: merchant, Description: l.Description})
	t.Pending = l.Pending
	t.ExternalID = l.BankID
}

// loadSourceRecords returns the source records of published batches for each of ids, in order of preference: posted before
// pending, a bank's before a manual one, then the latest.
func loadSourceRecords(v *ledger.View, ids []string) (map[string][]sourceRecord, error) {
	found := map[string][]sourceRecord{}
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		query := v.DB.Tx().Raw("SELECT "+sourceRecordColumns+` FROM import_listings
			WHERE transaction_id IN ? AND `+ledger.IsBatchPublishedSQL+`
			ORDER BY is_pending, source = 'manual', batch_num DESC`, chunk)
		err := database.EachRow(query, func(rows *sql.Rows) error {
			var l sourceRecord
			err := rows.Scan(&l.TransactionID, &l.BatchNum, &l.Source, &l.Date, &l.Amount, &l.Description, &l.BankID, &l.Pending)
			found[l.TransactionID] = append(found[l.TransactionID], l)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// saveSourceRecords stores records, except those of rows that were deleted after they were matched.
func saveSourceRecords(v *ledger.View, records []sourceRecord) error {
	for chunk := range slices.Chunk(records, idsPerQuery) {
		ids := make([]string, len(chunk))
		for i, l := range chunk {
			ids[i] = l.TransactionID
		}
		storedIDs, err := ledger.FilterStoredIDs(v.DB.Tx(), ids)
		if err != nil {
			return err
		}
		values := make([]any, 0, 8*len(chunk))
		for _, l := range chunk {
			if len(storedIDs) == len(chunk) || slices.Contains(storedIDs, l.TransactionID) {
				values = append(values, l.TransactionID, l.BatchNum, string(l.Source), string(l.Date), l.Amount, money.MaskIBANsAndCards(l.Description), l.BankID, l.Pending)
			}
		}
		err = database.InsertRows(v.DB.Tx(), "import_listings ("+sourceRecordColumns+")", values, `ON CONFLICT (transaction_id, batch_num) DO UPDATE SET
			date = excluded.date, amount = excluded.amount, description = excluded.description, bank_id = excluded.bank_id,
			is_pending = excluded.is_pending, is_orphan = FALSE`)
		if err != nil {
			return err
		}
	}
	return nil
}

// PruneSourceRecords deletes the source records of deleted rows that no undo can restore. A trigger marks them as orphans when
// their row is deleted.
func (im *Importer) PruneSourceRecords(ctx context.Context) error {
	var ids []string
	var batchNums []int64
	const orphans = " FROM import_listings WHERE is_orphan"
	if err := im.db.Query(ctx).Raw("SELECT DISTINCT transaction_id" + orphans).Scan(&ids).Error; err != nil || len(ids) == 0 {
		return err
	}
	if err := im.db.Query(ctx).Raw("SELECT DISTINCT batch_num" + orphans).Scan(&batchNums).Error; err != nil {
		return err
	}
	undoableIDs, err := ledger.ListUndoableIDs(im.db.Query(ctx), batchNums)
	if err != nil {
		return err
	}
	slices.Sort(undoableIDs)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		_, isUndoable := slices.BinarySearch(undoableIDs, id)
		return isUndoable
	})
	for chunk := range slices.Chunk(ids, idsPerQuery) {
		err := im.db.Write(ctx, func(tx *gorm.DB) error {
			// An undo may have restored a row. Its records are unmarked first, so that they are not deleted.
			restoredIDs, err := ledger.FilterStoredIDs(tx, chunk)
			if err == nil {
				err = tx.Exec("UPDATE import_listings SET is_orphan = FALSE WHERE transaction_id IN ?", restoredIDs).Error
			}
			if err != nil {
				return err
			}
			return tx.Exec("DELETE FROM import_listings WHERE transaction_id IN ? AND is_orphan", chunk).Error
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copySourceRecords copies every source record of each of duplicates to its survivor, whose id is the map key, so that undoing an
// import retains the rows that another source listed.
func copySourceRecords(v *ledger.View, duplicates map[string]*ledger.Transaction) error {
	records, err := loadSourceRecords(v, listIDs(slices.Collect(maps.Values(duplicates))))
	if err != nil {
		return err
	}
	var moved []sourceRecord
	var manualBatchNum int64
	for survivor, t := range duplicates {
		own := getOwnRecord(t)
		// A manual row has no batch, so it is assigned one that no undo removes.
		if own.BatchNum == 0 {
			if manualBatchNum == 0 {
				if manualBatchNum, err = v.Batches.CreateEmpty(); err != nil {
					return err
				}
			}
			own.BatchNum = manualBatchNum
			own.Description = cmp.Or(own.Description, t.Merchant)
		}
		for _, l := range keepFirstPerBatch(append([]sourceRecord{own}, records[t.ID]...)) {
			l.TransactionID = survivor
			moved = append(moved, l)
		}
	}
	return saveSourceRecords(v, moved)
}

// replaceOwnRecord makes l the own record of t. A row that becomes pending again loses the merchant and the inferred category of
// its posting.
func (l sourceRecord) replaceOwnRecord(t *ledger.Transaction, classifier *categorize.Classifier) {
	merchant := t.GetBankValues().Merchant
	if l.Pending && !t.Pending {
		var category *ledger.Category
		merchant, category = classifier.Classify(categorize.Row{Description: l.Description, Amount: l.Amount, Account: t.Account.Type, Currency: t.Account.Currency})
		if category != nil && !classifier.IsChosen(t) {
			t.Category = category
		}
	}
	isVoided := t.IsVoided()
	l.applyTo(t, merchant)
	if isVoided {
		t.Void()
	}
	t.Source = l.Source
}

// keepFirstPerBatch returns the first record of each batch.
func keepFirstPerBatch(records []sourceRecord) []sourceRecord {
	seen := map[int64]bool{}
	return slices.DeleteFunc(records, func(l sourceRecord) bool {
		repeated := seen[l.BatchNum]
		seen[l.BatchNum] = true
		return repeated
	})
}

func listIDs(rows []*ledger.Transaction) []string {
	ids := make([]string, len(rows))
	for i, t := range rows {
		ids[i] = t.ID
	}
	return ids
}
