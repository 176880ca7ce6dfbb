package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

func TestAccountMerge_InterruptedMergeChangesNothingAndRejectsStaleTotals(t *testing.T) {
	f := newMergeFixture(t)
	survivor := f.AddTransaction(f.main, "2026-03-02", -500, "Bakery", "")
	duplicate := f.AddTransaction(f.copy, "2026-03-02", -500, "Bakery", "")
	before := f.snapshotState()
	var merge *ledger.AccountMerge
	var totals *ledger.MergeTotals
	f.Write(func(v *ledger.View) (err error) {
		merge, err = v.Merges.Begin(database.NewID(), f.copy.ID, f.main.ID)
		require.NoError(t, err)
		require.NoError(t, v.Merges.MarkDuplicates(merge, map[string]*ledger.Transaction{survivor.ID: duplicate}))
		totals, err = v.Merges.ComputeTotals(merge)
		return err
	})
	assert.Equal(t, before, f.snapshotState())

	apptest.Call(f.client, api.AnnotateTransaction, apptest.Args{"id": duplicate.ID, "memo": "rolls"})
	err := f.Server.Ledgers.Write(t.Context(), ledger.Owner(f.ID), func(v *ledger.View) error { return v.Merges.Publish(merge, totals) })
	require.ErrorIs(t, err, ledger.ErrRowsChanged)
	assert.Contains(t, f.visitor.Get("/accounts").Find("#merges").Text(), "Unfinished")
	f.undoMerge().OK()
	f.requireTotalsEqualRows()

	f.openPreview().Press("Merge").OK()
	assert.Equal(t, "rolls", f.getRow(survivor).Memo)
	assert.Equal(t, "5.00", f.getMarchExpenses())
	f.requireTotalsEqualRows()
}

func TestAccountMerge_MemoOfAnExcludedCopyNeedsReauthentication(t *testing.T) {
	f := newMergeFixture(t)
	survivor := f.AddTransaction(f.main, "2026-03-02", -500, "Drugstore", "")
	duplicate := f.AddTransaction(f.copy, "2026-03-02", -500, "Drugstore", "health")
	f.editRow(survivor, func() { survivor.Category = f.GetCategory("shopping") })
	f.editRow(duplicate, func() { duplicate.Memo = "prescription" })
	restricted := f.NewKeyClient(apptest.WithoutCategories(f.GetCategory("health").ID))

	warning := f.openPreview().Press("Merge")
	assert.Empty(t, apptest.Call(restricted, api.ListTransactions, nil).Data[0].Memo)
	warning.Press("Go ahead", pagetest.Fields{"password": f.Password}).OK()
	assert.Equal(t, "prescription", f.getRow(survivor).Memo)
}

func TestAccountMerge_UndoOfAnInheritedExclusionChangesNothingUntilConfirmed(t *testing.T) {
	f := newMergeFixture(t)
	f.AddTransaction(f.main, "2026-03-02", -500, "Drugstore", "shopping")
	duplicate := f.AddTransaction(f.copy, "2026-03-02", -500, "Drugstore", "")
	f.editRow(duplicate, func() { duplicate.Category = f.GetCategory("health") })
	restricted := f.NewKeyClient(apptest.WithoutCategories(f.GetCategory("health").ID))
	f.openPreview().Press("Merge").OK()
	merged := f.snapshotState()

	warning := f.undoMerge()
	assert.Empty(t, apptest.Call(restricted, api.ListTransactions, nil).Data)
	assert.Equal(t, merged, f.snapshotState())
	warning.Press("Go ahead", pagetest.Fields{"password": f.Password}).OK()
	assert.Len(t, apptest.Call(restricted, api.ListTransactions, nil).Data, 1)
}
