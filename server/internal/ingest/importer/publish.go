package importer

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/networth"
)

// publish applies the changes to existing rows, accounts and balances.
func (p *plan) publish(v *ledger.View, batchNum int64) error {
	for _, accountPlan := range p.accountPlans {
		if err := p.updateRows(v, accountPlan, batchNum); err != nil {
			return err
		}
		if err := p.removeRows(v, accountPlan.obsoleteIDs); err != nil {
			return err
		}
		if err := p.extendTombstones(v, accountPlan, batchNum); err != nil {
			return err
		}
		if err := p.bindAccountNumber(v, accountPlan); err != nil {
			return err
		}
		if err := p.saveStatement(v, accountPlan, batchNum); err != nil {
			return err
		}
		if err := accountPlan.savePossibleDuplicates(v); err != nil {
			return err
		}
		for _, snapshot := range accountPlan.snapshots {
			if p.source == ledger.FromImport { // a feed's snapshots are never undone, and one per day is enough
				snapshot.BatchNum = batchNum
			}
			if err := v.AccountBalances.SetSnapshot(accountPlan.account, snapshot); err != nil {
				return err
			}
		}
		if err := p.replaceHoldings(v, accountPlan); err != nil {
			return err
		}
	}
	return nil
}

// updateRows applies new values to existing rows, as when a pending row posts. Each row moves to batch batchNum, and its previous
// values become a source record of its previous batch.
func (p *plan) updateRows(v *ledger.View, accountPlan *accountPlan, batchNum int64) error {
	found, err := v.TransactionsByID(slices.Collect(maps.Keys(accountPlan.updatedRows))...)
	if err != nil {
		return err
	}
	var changed, moved []*ledger.Transaction
	var before []sourceRecord
	for _, id := range slices.Sorted(maps.Keys(found)) {
		t := found[id]
		row := newRow{accountPlan.updatedRows[id], accountPlan}
		now := p.buildTransaction(row)
		if t.BatchNum != 0 && (t.Source != ledger.FromBankSync || p.source != ledger.FromBankSync) {
			moved = append(moved, t)
			before = append(before, getOwnRecord(t))
			t.Source = p.source
		}
		if now.Category != nil && !p.classifier.IsChosen(t) && len(p.loader.findExclusions(t)) == 0 {
			t.Category = now.Category
		}
		t.Evidence = cmp.Or(now.Evidence, t.Evidence)
		p.buildSourceRecord(batchNum, id, row).applyTo(t, now.Merchant)
		changed = append(changed, t)
	}
	if err := v.Save(changed...); err != nil {
		return err
	}
	if err := saveSourceRecords(v, before); err != nil {
		return err
	}
	return v.Batches.MoveRows(batchNum, moved...)
}

// extendTombstones records how batch batchNum stated the deleted rows that it listed.
func (p *plan) extendTombstones(v *ledger.View, accountPlan *accountPlan, batchNum int64) error {
	records := make([]sourceRecord, len(accountPlan.tombstoneMatches))
	for i, match := range accountPlan.tombstoneMatches {
		records[i] = p.buildSourceRecord(batchNum, match.existingID.String(), newRow{&accountPlan.Rows[match.index], accountPlan})
	}
	return saveTombstones(v, accountPlan.account.ID, records)
}

// removeRows deletes the rows of ids, or voids those that have edits, and records what undo needs.
func (p *plan) removeRows(v *ledger.View, ids []string) error {
	found, err := v.TransactionsByID(ids...)
	if err != nil {
		return err
	}
	records, err := loadSourceRecords(v, ids)
	if err != nil {
		return err
	}
	var voided []*ledger.Transaction
	for id, t := range found {
		if p.loader.isEditedOrHiddenByEdit(t) {
			t.Void()
			voided = append(voided, t)
			p.reversal.Voided = append(p.reversal.Voided, id)
			delete(found, id)
			continue
		}
		encoded, err := json.Marshal(ledger.GetStateBeforeDeletion(t))
		if err != nil {
			return err
		}
		p.reversal.Dropped = append(p.reversal.Dropped, droppedRow{id, encoded, append([]sourceRecord{getOwnRecord(t)}, records[id]...)})
	}
	if err := v.Save(voided...); err != nil {
		return err
	}
	return v.Delete(slices.Collect(maps.Values(found))...)
}

// bindAccountNumber stores the file's account number on the account, so that the next file resolves to it.
func (p *plan) bindAccountNumber(v *ledger.View, accountPlan *accountPlan) error {
	current, err := v.Account(accountPlan.account.ID)
	if err != nil || hasExternalID(current) || accountPlan.externalID == "" {
		return err
	}
	p.reversal.BoundAccounts = append(p.reversal.BoundAccounts, accountState{current.ID, current.Mask, current.Institution})
	account := *current
	account.ExternalID = accountPlan.externalID
	account.Mask = cmp.Or(account.Mask, accountPlan.mask)
	account.Institution = cmp.Or(account.Institution, accountPlan.Institution)
	return v.Metadata.UpdateAccount(account)
}

func (p *plan) replaceHoldings(v *ledger.View, accountPlan *accountPlan) error {
	if accountPlan.HoldingsOn == "" {
		return nil
	}
	before, err := listAccountHoldings(v, accountPlan.account.ID)
	if err != nil {
		return err
	}
	p.reversal.Portfolios = append(p.reversal.Portfolios, portfolioState{accountPlan.account.ID, accountPlan.HoldingsOn, before})
	holdings := make([]networth.Holding, len(accountPlan.Holdings))
	for i, existing := range accountPlan.Holdings {
		holdings[i] = networth.Holding{
			AssetType: existing.AssetType, Ticker: truncate(existing.Ticker, 40), Name: cmp.Or(truncate(existing.Name, 200), "Unnamed security"),
			Quantity: existing.Quantity, Price: existing.Price, Value: accountPlan.toMinorUnits(existing.Value),
		}
	}
	return networth.ReplaceHoldings(v, accountPlan.account, accountPlan.HoldingsOn, holdings)
}

func listAccountHoldings(v *ledger.View, accountID string) ([]networth.Holding, error) {
	holdings, err := networth.LoadHoldings(v)
	return slices.DeleteFunc(holdings, func(existing networth.Holding) bool { return existing.AccountID != accountID }), err
}
