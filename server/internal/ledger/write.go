package ledger

import (
	"cmp"
	"errors"
	"slices"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// Insert stores rows, each of which needs an account and a date, and assigns an id to those without one. Within a day, lists
// return the row inserted last first.
func (v *View) Insert(rows ...*Transaction) error {
	var nextSequence int64
	err := v.tx.Raw("UPDATE ledgers SET next_sequence = next_sequence + ? WHERE num = ? RETURNING next_sequence", len(rows), v.num).Row().Scan(&nextSequence)
	if err != nil {
		return err
	}
	if nextSequence > maxSequence || v.num > maxLedgerNum {
		return api.Errorf(api.CodeTooLarge, "This ledger has taken the most transactions that one can, %d.", maxSequence)
	}

	effects := v.newEffects()
	values := make([]any, 0, 15*len(rows))
	for i, t := range rows {
		if t.ID == "" {
			t.ID = database.NewID()
		}
		t.Source = cmp.Or(t.Source, FromManual)
		t.Version++
		t.BatchNum = cmp.Or(v.getStagingBatchNum(), t.BatchNum)
		if err := v.validateTransaction(t); err != nil {
			return err
		}
		if deleted := v.deletedRows[t.ID]; deleted != nil {
			if err := v.Disclosure.authorizeEdit(deleted, t); err != nil {
				return err
			}
		}
		if t.stored, err = v.encode(t, nextSequence-int64(len(rows)-i)); err != nil {
			return err
		}
		values = t.stored.appendTo(values)
		effects.add(nil, t)
	}
	err = indexText(v.tx, rows, func() error { return database.InsertRows(v.tx, "transactions ("+recordColumns+")", values, "") })
	if err != nil {
		return err
	}
	if err := indexSplits(v.tx, rows); err != nil {
		return err
	}
	return effects.save()
}

// Save stores changes to rows, which this view has read, and increments their versions. A row from a bank retains the bank's
// values in Bank. A row that is no longer a transfer is unpaired.
func (v *View) Save(rows ...*Transaction) error {
	effects := v.newEffects()
	var edits []rowEdit
	var unpaired []*Transaction
	for _, t := range rows {
		before, err := v.decodeOriginal(t)
		if err != nil {
			return err
		}
		if t.IsPairedTransfer() && !t.GetPrincipalCategory().IsTransfer() {
			t.Pair = Pair{}
			unpaired = append(unpaired, before)
		}
		after, err := v.prepareEditedRow(t, before)
		if err != nil {
			return err
		}
		if after.stored != before.stored {
			after.stored.version++
			edits = append(edits, rowEdit{before, after})
			effects.add(before, after)
		}
		if visible, err := v.decodeVisible(after.stored); err != nil {
			return err
		} else if visible != nil {
			*t = *visible
		}
	}
	for chunk := range slices.Chunk(edits, initialChunkSize) {
		if err := v.updateRows(chunk); err != nil {
			return err
		}
	}
	if err := effects.save(); err != nil {
		return err
	}
	return v.unlinkTransferPairs(unpaired)
}

// Delete removes rows that this view read.
func (v *View) Delete(rows ...*Transaction) error {
	effects := v.newEffects()
	for _, t := range rows {
		if t.hasHiddenLines {
			return api.HiddenDataError()
		}
		before, err := v.decodeOriginal(t)
		if err != nil {
			return err
		}
		effects.add(before, nil)
		v.deletedRows[before.ID] = before
	}
	for chunk := range slices.Chunk(rows, initialChunkSize) {
		if err := v.requireCurrentVersions(chunk); err != nil {
			return err
		}
		if err := deleteByKeys(v.tx, "transactions", "position", listPositions(chunk)); err != nil {
			return err
		}
	}
	if err := effects.save(); err != nil {
		return err
	}
	return v.unlinkTransferPairs(rows)
}

// decodeOriginal returns t as it was read, with all its split lines.
func (v *View) decodeOriginal(t *Transaction) (*Transaction, error) {
	if t.stored.id == "" || !v.isAccountVisible(v.snapshot.accountByNum[t.stored.accountNum]) {
		return nil, api.NotFound("transaction")
	}
	if v.staging != nil && t.stored.batchNum != v.staging.Num {
		return nil, errors.New("a staging batch cannot change published rows outside Publish")
	}
	return v.decode(t.stored)
}

// prepareEditedRow validates, authorizes and encodes edited, and restores the split lines of before that the view excludes.
func (v *View) prepareEditedRow(edited, before *Transaction) (*Transaction, error) {
	after := *edited
	after.ID, after.Version, after.BatchNum = before.ID, before.Version, before.BatchNum
	if err := v.validateTransaction(&after); err != nil {
		return nil, err
	}
	if edited.hasHiddenLines {
		visible, err := v.decodeVisible(before.stored)
		if err != nil {
			return nil, err
		}
		// Changing any of these fields would alter an excluded split line.
		if after.Date != visible.Date || after.Account.ID != visible.Account.ID || after.Pending != visible.Pending || !slices.EqualFunc(after.Splits, visible.Splits, areLinesEqual) {
			return nil, api.HiddenDataError()
		}
		after.Amount, after.Splits = before.Amount, before.Splits
	}
	if err := v.Disclosure.authorizeEdit(before, &after); err != nil {
		return nil, err
	}
	if after.Bank == nil && before.IsFromBank() {
		after.Bank = new(before.GetBankValues())
	}
	if after.Bank != nil {
		after.Bank = new(*after.Bank)
		v.maskAccountNumbers(&after.Bank.Merchant, &after.Bank.Description)
	}
	if after.Bank != nil && *after.Bank == after.getCurrentValues() {
		after.Bank = nil
	}
	var err error
	after.stored, err = v.encode(&after, before.stored.position&maxSequence)
	return &after, err
}

func areLinesEqual(a, b SplitLine) bool {
	return a.Amount == b.Amount && getCategoryNum(a.Category) == getCategoryNum(b.Category) && a.Memo == b.Memo
}
