package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func (f mergeFixture) importRows(account, rows string) api.Import {
	return apptest.Call(f.client, api.ImportStatement, apptest.Args{"account": account, "content": "Date,Description,Debit,Credit,Status\n" + rows}).Data
}

func (f mergeFixture) listRows() []api.Transaction {
	return apptest.Call(f.client, api.ListTransactions, nil).Data
}

// deleteAsAgent deletes the row with id, and returns a function that undoes the deletion and reports whether that succeeded.
func (f mergeFixture) deleteAsAgent(id string) (undoDeletion func() bool) {
	agent := f.NewKeyClient()
	apptest.Call(agent, api.DeleteTransaction, apptest.Args{"id": id})
	return func() bool {
		report, err := f.Server.Undo.UndoSince(f.t.Context(), f.ID, agent.Connection.ID, f.Server.Clock.Now().AddDate(0, 0, -1))
		require.NoError(f.t, err)
		return len(report.Skipped) == 0
	}
}

func TestAccountMerge_HoldDatedAfterItsPostingPassesItsMemoToThatPosting(t *testing.T) {
	f := newMergeFixture(t)
	f.importRows("Copy", "2026-03-12,SAFEWAY,46.42,,Pending\n")
	apptest.Call(f.client, api.AnnotateTransaction, apptest.Args{"id": f.listRows()[0].ID, "memo": "party"})
	f.importRows("Main", "2026-03-11,SAFEWAY,47.92,,Posted\n2026-03-15,SAFEWAY,60.00,,Posted\n")

	f.MergeAccounts(f.copy, f.main)
	rows := f.listRows()
	require.Len(t, rows, 2)
	assert.Equal(t, []string{"", "party"}, []string{rows[0].Memo, rows[1].Memo})
}

func TestAccountMergeUndo_RowDeletedWhileMergedStaysDeleted(t *testing.T) {
	const file = "2026-03-04,METRO FARE,2.90,,Posted\n"
	f := newMergeFixture(t)
	f.importRows("Copy", file)
	f.MergeAccounts(f.copy, f.main)
	f.deleteAsAgent(f.listRows()[0].ID)
	assert.Equal(t, api.ImportCounts{PreviouslyDeleted: 1}, f.importRows("Main", file).ImportCounts)

	f.undoMerge().OK()
	assert.Equal(t, api.ImportCounts{PreviouslyDeleted: 1}, f.importRows("Copy", file).ImportCounts)
}

func TestUndo_DeletionFromTheKeptAccountDoesNotDuplicateAMovedRow(t *testing.T) {
	for _, deletedRow := range []string{"2026-03-04,DINER,22.00,,Posted\n", "2026-03-03,DINER,20.00,,Pending\n"} {
		f := newMergeFixture(t)
		f.importRows("Copy", "2026-03-05,DINER,22.00,,Posted\n")
		f.importRows("Main", deletedRow)
		undoDeletion := f.deleteAsAgent(f.listRows()[1].ID)
		f.MergeAccounts(f.copy, f.main)

		assert.False(t, undoDeletion())
		assert.Equal(t, "22.00", f.getMarchExpenses())
	}
}

func TestUndo_DeletionAfterAMergeRestoresARowThatTheMergeKept(t *testing.T) {
	f := newMergeFixture(t)
	for _, account := range []string{"Main", "Copy"} {
		f.importRows(account, "2026-03-04,METRO FARE,2.90,,Posted\n")
	}
	_, err := f.Server.AccountMerger.Merge(t.Context(), f.ID, importer.MergeRequest{FromID: f.copy.ID, IntoID: f.main.ID, KeepDuplicates: true})
	require.NoError(t, err)
	for _, row := range f.listRows() {
		assert.True(t, f.deleteAsAgent(row.ID)())
	}
	assert.Equal(t, "5.80", f.getMarchExpenses())
}

func TestImportUndo_ReclassifiesATransferThatAnEarlierVersionPaired(t *testing.T) {
	for description, isTransfer := range map[string]bool{"TRANSFER 8812": false, "ONLINE TRANSFER TO SAVINGS": true} {
		f := newMergeFixture(t)
		f.importRows("Main", "2026-03-04,"+description+",500.00,,Posted\n")
		second := f.importRows("Copy", "2026-03-04,ONLINE TRANSFER FROM CHECKING,,500.00,Posted\n")
		require.Equal(t, "0.00", f.getMarchExpenses())
		f.Write(func(v *ledger.View) error {
			require.NoError(t, v.DB.Tx().Exec(`UPDATE transactions SET details = REPLACE(details, ',"is_category_inferred":true', '')`).Error)
			return v.DB.Tx().Exec("UPDATE imports SET has_unmarked_pairs = TRUE").Error
		})

		_, err := f.Server.Importer.Undo(t.Context(), f.ID, second.ID)
		require.NoError(t, err)
		assert.Equal(t, isTransfer, f.listRows()[0].IsTransfer, description)
	}
}
