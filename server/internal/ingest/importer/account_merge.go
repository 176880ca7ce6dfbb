package importer

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// These sizes keep each write transaction short.
const (
	markedPairsPerWrite     = 256
	inheritingPairsPerWrite = 100
)

const maxPublishAttempts = 5

// AccountMerger merges two records of one real account, and undoes such merges.
type AccountMerger struct {
	importer *Importer
	undo     *undo.Service
}

// NewAccountMerger returns an AccountMerger.
func NewAccountMerger(importer *Importer, undoService *undo.Service) *AccountMerger {
	return &AccountMerger{importer: importer, undo: undoService}
}

func newConcurrentEditError() error {
	return api.Errorf(api.CodeConflict, "Transactions were being edited at the same time, so the accounts are as they were. Try again.")
}

// Preview returns what Merge would do, and changes nothing.
func (m *AccountMerger) Preview(ctx context.Context, userID string, request MergeRequest) (MergePreview, error) {
	p, err := m.loadPlan(ctx, userID, request)
	if err != nil {
		return MergePreview{}, err
	}
	return p.MergePreview, nil
}

func (m *AccountMerger) loadPlan(ctx context.Context, userID string, request MergeRequest) (p *mergePlan, err error) {
	err = m.importer.ledgers.Read(ctx, ledger.Owner(userID), func(v *ledger.View) (err error) {
		p, err = planMerge(v, request)
		return err
	})
	return p, err
}

// Merge merges the accounts of request. It marks the duplicates in short transactions, and one
// last transaction moves every row and hides every duplicate. That one also applies the first
// inheritingPairsPerWrite inheritances; any others are applied before it. A failed merge is reverted.
func (m *AccountMerger) Merge(ctx context.Context, userID string, request MergeRequest) (MergePreview, error) {
	ledgers := m.importer.ledgers
	batch, err := ledgers.BeginBatch(ctx, userID)
	if err != nil {
		return MergePreview{}, err
	}
	defer batch.Close(ctx)
	p, err := m.loadPlan(ctx, userID, request)
	if err != nil {
		return MergePreview{}, err
	}
	if err := ledgers.Read(ctx, ledger.Owner(userID), p.authorize); err != nil {
		return MergePreview{}, err
	}
	var merge *ledger.AccountMerge
	err = ledgers.Write(ctx, ledger.Owner(userID), func(v *ledger.View) (err error) {
		merge, err = v.Merges.Begin(database.NewID(), request.FromID, request.IntoID)
		return err
	})
	if err != nil {
		return MergePreview{}, err
	}
	if err := m.applyPlan(ctx, batch, merge, p); err != nil {
		_, revertErr := m.revertSurvivors(context.WithoutCancel(ctx), merge)
		return MergePreview{}, errors.Join(err, revertErr)
	}
	return p.MergePreview, nil
}

func (m *AccountMerger) applyPlan(ctx context.Context, batch *ledger.Batch, merge *ledger.AccountMerge, p *mergePlan) error {
	ledgers := m.importer.ledgers
	viewer := ledger.Owner(merge.UserID)
	viewer.RequestID = merge.ID
	for pairs := range slices.Chunk(p.pairs, markedPairsPerWrite) {
		if err := ledgers.Write(ctx, viewer, func(v *ledger.View) error { return markDuplicates(v, merge, pairs) }); err != nil {
			return err
		}
	}
	lastCount := min(len(p.inheritingPairs), inheritingPairsPerWrite)
	for pairs := range slices.Chunk(p.inheritingPairs[lastCount:], inheritingPairsPerWrite) {
		err := ledgers.Write(ctx, viewer, func(v *ledger.View) error {
			rows, err := loadPairs(v, pairs)
			if err != nil {
				return err
			}
			return p.saveSurvivors(v, pairs, rows)
		})
		if err != nil {
			return err
		}
	}
	lastPairs := p.inheritingPairs[:lastCount]
	return m.publishWithRetry(ctx, batch, merge, p.requireUneditedDuplicates, func(v *ledger.View, totals *ledger.MergeTotals) error {
		v.RequestID = merge.ID
		rows, err := loadPairs(v, lastPairs)
		if err != nil {
			return err
		}
		if err := v.Merges.Publish(merge, totals); err != nil {
			return err
		}
		// The duplicates are now hidden, and a survivor may have changed accounts.
		survivors, err := loadPairs(v, lastPairs)
		if err != nil {
			return err
		}
		maps.Copy(rows, survivors)
		return p.saveSurvivors(v, lastPairs, rows)
	})
}

// publishWithRetry runs validate and computes merge's totals on a snapshot, and then runs publish
// in a write transaction. It starts again if a row was written in between.
func (m *AccountMerger) publishWithRetry(ctx context.Context, batch *ledger.Batch, merge *ledger.AccountMerge,
	validate func(*ledger.View, *ledger.AccountMerge) error, publish func(*ledger.View, *ledger.MergeTotals) error,
) error {
	for range maxPublishAttempts {
		var totals *ledger.MergeTotals
		err := m.importer.ledgers.Read(ctx, ledger.Owner(merge.UserID), func(v *ledger.View) (err error) {
			if err := validate(v, merge); err != nil {
				return err
			}
			totals, err = v.Merges.ComputeTotals(merge)
			return err
		})
		if err == nil {
			err = batch.Write(ctx, func(*ledger.View) error { return nil }) // fails if the lease has expired
		}
		if err == nil {
			err = m.importer.ledgers.Write(ctx, ledger.Owner(merge.UserID), func(v *ledger.View) error { return publish(v, totals) })
		}
		if !errors.Is(err, ledger.ErrRowsChanged) {
			return err
		}
	}
	return newConcurrentEditError()
}

// markDuplicates marks the duplicate of each of pairs, and copies its listings to the survivor.
func markDuplicates(v *ledger.View, merge *ledger.AccountMerge, pairs []ledger.DuplicatePair) error {
	rows, err := loadPairs(v, pairs)
	if err != nil {
		return err
	}
	if len(rows) < 2*len(pairs) {
		return newConcurrentEditError()
	}
	duplicates := map[string]*ledger.Transaction{}
	for _, pair := range pairs {
		duplicates[pair.SurvivorID] = rows[pair.DuplicateID]
	}
	if err := copySourceRecords(v, duplicates); err != nil {
		return err
	}
	return v.Merges.MarkDuplicates(merge, duplicates)
}

// requireUneditedDuplicates returns an error if a duplicate has an edit that p did not see.
func (p *mergePlan) requireUneditedDuplicates(v *ledger.View, merge *ledger.AccountMerge) error {
	sum, err := v.Merges.SumDuplicateVersions(merge)
	for _, version := range p.versions {
		sum -= version
	}
	if err == nil && sum != 0 {
		return newConcurrentEditError()
	}
	return err
}

// saveSurvivors copies each duplicate's edits to its survivor in pairs. The duplicate's transfer
// partner is paired with the survivor if that inherits the pair, and otherwise becomes unpaired.
func (p *mergePlan) saveSurvivors(v *ledger.View, pairs []ledger.DuplicatePair, rows map[string]*ledger.Transaction) error {
	if len(rows) < 2*len(pairs) {
		return newConcurrentEditError()
	}
	var survivors []*ledger.Transaction
	pairByPartnerID := map[string]ledger.DuplicatePair{}
	for _, pair := range pairs {
		survivor, duplicate := rows[pair.SurvivorID], rows[pair.DuplicateID]
		ownPair := survivor.Pair
		p.inheritEdits(survivor, duplicate)
		// A row keeps its own partner, and never takes one that the merge hides.
		if _, isHidden := p.versions[survivor.Pair.ID]; ownPair.ID != "" || isHidden {
			survivor.Pair = ownPair
		}
		survivors = append(survivors, survivor)
		if _, isHidden := p.versions[duplicate.Pair.ID]; duplicate.Pair.ID != "" && !isHidden {
			pairByPartnerID[duplicate.Pair.ID] = pair
		}
	}
	if err := v.Save(survivors...); err != nil {
		return err
	}
	partners, err := v.TransactionsByID(slices.Collect(maps.Keys(pairByPartnerID))...)
	if err != nil {
		return err
	}
	for id, partner := range partners {
		pair := pairByPartnerID[id]
		switch survivor := rows[pair.SurvivorID]; {
		case partner.Pair.ID != pair.DuplicateID:
		case survivor.Pair.ID == id:
			partner.Pair.ID, partner.Pair.AccountID = survivor.ID, survivor.Account.ID
		default:
			partner.Pair = ledger.Pair{}
		}
	}
	return v.Save(slices.Collect(maps.Values(partners))...)
}
