package importer

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

var transactionRestorer = ledger.TransactionRestorer()

// restoreTransaction undoes a change to a row. Whether the row exists afterwards also depends on the imports and syncs that were
// made or undone since.
func restoreTransaction(v *ledger.View, id string, encoded json.RawMessage) error {
	var state ledger.TransactionState
	if encoded != nil {
		if err := json.Unmarshal(encoded, &state); err != nil {
			return err
		}
		if state.Origin == nil { // an edit
			return transactionRestorer.Restore(v, id, encoded)
		}
	}
	records, err := loadSourceRecords(v, []string{id})
	if err != nil {
		return err
	}
	if encoded == nil {
		return undoCreate(v, id, records[id])
	}
	if err := deleteTombstones(v, id); err != nil {
		return err
	}
	return undoDelete(v, id, state, records[id])
}

// undoCreate deletes a row that a connection created. If a file or a sync has since matched it, that source's row is inserted
// instead.
func undoCreate(v *ledger.View, id string, records []sourceRecord) error {
	manualRow, err := v.Transaction(id)
	if err != nil {
		return err
	}
	if err := v.Delete(manualRow); err != nil || len(records) == 0 {
		return err
	}
	classifier, err := categorize.Load(v)
	if err != nil {
		return err
	}
	l := records[0]
	t := &ledger.Transaction{
		ID: id, Version: manualRow.Version, Account: manualRow.Account, Date: l.Date, Amount: l.Amount, Description: l.Description,
		Pending: l.Pending, Source: l.Source, ExternalID: l.BankID, BatchNum: l.BatchNum,
	}
	t.Merchant, t.Category = classifier.Classify(categorize.Row{Description: l.Description, Amount: l.Amount, Account: t.Account.Type, Currency: t.Account.Currency})
	return v.Insert(t)
}

// undoDelete restores a deleted row with its published records. If the row's own import has been undone, it takes the values of
// the first record. Call it within a savepoint, because it can fail after writing.
func undoDelete(v *ledger.View, id string, state ledger.TransactionState, records []sourceRecord) error {
	isPublished, err := v.Batches.IsPublished(state.Origin.BatchNum)
	if err != nil {
		return err
	}
	inherited := state.Origin.BatchNum != 0 && !isPublished && len(records) > 0
	if inherited {
		state.Origin.BatchNum = records[0].BatchNum
	}
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	if err := transactionRestorer.Restore(v, id, encoded); err != nil {
		return err
	}
	t, err := v.Transaction(id)
	if err != nil {
		return err
	}
	if inherited {
		classifier, err := categorize.Load(v)
		if err != nil {
			return err
		}
		records[0].replaceOwnRecord(t, classifier)
		if err := v.Save(t); err != nil {
			return err
		}
	}
	if err := requireNoMergedCopy(v, t, state.Origin.DeletionID); err != nil {
		return err
	}
	doubled, err := isReimported(v, t, records, state.Origin.DeletionID)
	if doubled {
		return api.Errorf(api.CodeConflict, "A later import has already brought it back.")
	}
	return err
}

// isReimported reports whether a file or a sync added t again while it was deleted, with the values of t or of any of records.
func isReimported(v *ledger.View, t *ledger.Transaction, records []sourceRecord, deletionID string) (bool, error) {
	allRecords := append([]sourceRecord{getMatchedRecord(t)}, records...)
	tried := map[sourceRecord]bool{}
	for _, stated := range allRecords {
		values := sourceRecord{Source: stated.Source, Date: stated.Date, Amount: stated.Amount, Description: stated.Description}
		if stated.Pending != t.Pending || tried[values] {
			continue
		}
		tried[values] = true
		candidates, err := findNewerCandidates(v, t.Account, stated, allRecords)
		if err != nil {
			return false, err
		}
		maps.DeleteFunc(candidates, func(id string, _ *ledger.Transaction) bool { return id < deletionID }) // they coexisted with t
		if doubled, err := containsRecord(v, t.Account, stated, candidates); doubled || err != nil {
			return doubled, err
		}
	}
	return false, nil
}

// containsRecord reports whether one of candidates is the transaction that stated describes.
func containsRecord(v *ledger.View, account *ledger.Account, stated sourceRecord, candidates map[string]*ledger.Transaction) (bool, error) {
	if len(candidates) == 0 {
		return false, nil
	}
	for _, candidate := range candidates {
		// Two formats may have only these values in common, and the matcher needs a whole file to match on them.
		if bank := candidate.GetBankValues(); stated.Source != ledger.FromManual && bank.Date == stated.Date && bank.Amount == stated.Amount {
			return true, nil
		}
	}
	var layout string
	if err := v.DB.UserQuery().Model(&Record{}).Select("layout").Where("batch_num = ?", stated.BatchNum).Scan(&layout).Error; err != nil {
		return false, err
	}
	r, err := newCandidateLoader(v, stated.Source, layout, stated.Date, stated.Date)
	if err != nil {
		return false, err
	}
	row := []dedupe.Entry{r.newEntry(stated)}
	existing, err := r.loadCandidates(account, row)
	if err != nil {
		return false, err
	}
	existing.Entries = slices.DeleteFunc(existing.Entries, func(e dedupe.Entry) bool { return candidates[e.ID.String()] == nil })
	return dedupe.Match(&existing.Candidates, row, nil, newNameParser()).MatchCount > 0, nil
}

// findNewerCandidates returns, by id, the bank's rows that are near stated and were created after its row (ids are ordered by
// time). It omits rows that share a batch with allRecords, because those are distinct transactions.
func findNewerCandidates(v *ledger.View, account *ledger.Account, stated sourceRecord, allRecords []sourceRecord) (map[string]*ledger.Transaction, error) {
	first := stated.Date.AddDays(-dedupe.MaxPendingDays)
	last := stated.Date.AddDays(dedupe.MaxPendingDays)
	near, err := v.ListTransactions(ledger.Filter{Account: account, Start: first, End: last}, 0)
	if err != nil {
		return nil, err
	}
	edited, err := v.ListTransactions(ledger.Filter{Account: account, Edited: true}, 0)
	if err != nil {
		return nil, err
	}
	near = slices.DeleteFunc(append(near, edited...), func(other *ledger.Transaction) bool {
		bank := other.GetBankValues()
		return other.BatchNum == 0 || other.ID <= stated.TransactionID || bank.Date < first || bank.Date > last ||
			bank.Amount != stated.Amount && other.Pending == stated.Pending
	})
	candidateRecords, err := loadSourceRecords(v, listIDs(near))
	listedToo := func(l sourceRecord) bool {
		return slices.ContainsFunc(allRecords, func(mine sourceRecord) bool { return mine.BatchNum == l.BatchNum })
	}
	candidates := map[string]*ledger.Transaction{}
	for _, other := range near {
		if !slices.ContainsFunc(append(candidateRecords[other.ID], getOwnRecord(other)), listedToo) {
			candidates[other.ID] = other
		}
	}
	return candidates, err
}

// findIDsNeededByUndo returns the ids of the accounts and categories of rows that connections deleted and that an undo can still
// restore, and of the accounts that have tombstones.
func findIDsNeededByUndo(v *ledger.View, published []int64) (map[string]bool, error) {
	deletions, err := v.ListUndoableDeletions()
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(deletions))
	for i, deletion := range deletions {
		ids[i] = deletion.TargetID
	}
	records, err := loadSourceRecords(v, ids)
	if err != nil {
		return nil, err
	}
	var tombstoneAccountIDs []string
	if err := v.DB.UserQuery().Model(&tombstone{}).Distinct().Pluck("account_id", &tombstoneAccountIDs).Error; err != nil {
		return nil, err
	}
	isNeeded := map[string]bool{}
	for _, id := range tombstoneAccountIDs {
		if account, notFound := v.ResolveAccount(id); notFound == nil {
			isNeeded[account.ID] = true
		}
	}
	for _, deletion := range deletions {
		var state ledger.TransactionState
		if err := json.Unmarshal([]byte(deletion.OldState), &state); err != nil {
			return nil, err
		}
		if _, isPublished := slices.BinarySearch(published, state.Origin.BatchNum); isPublished || state.Origin.BatchNum == 0 || len(records[deletion.TargetID]) > 0 {
			isNeeded[state.AccountID], isNeeded[state.CategoryID] = true, true
			for _, line := range state.Splits {
				isNeeded[line.CategoryID] = true
			}
		}
	}
	return isNeeded, nil
}
