package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestUndo_RetainsRowsOfOtherSources(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	first := o.importInto("Main", buildCSV("03-01|Bakery|-5.00", "03-04|Books|-9.00", "03-05|Diner|-20.00||Pending", "03-05|Garage|-80.00"))
	apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.listTransactions()[1].ID, "memo": "a novel"})
	second := o.importInto("Main", buildOFX("1", "03-04|BOOKS 12|-9.00", "03-06|DINER 7|-24.00"))
	o.importFeed(o.listAccounts()[0], "03-05|GARAGE 9|-80.00|t-0001")

	o.undoImport(first)
	assert.Equal(t, []string{"03-04|BOOKS 12|-9.00", "03-05|GARAGE 9|-80.00", "03-06|DINER 7|-24.00"}, o.formatRows())
	rows := o.listTransactions()
	assert.Equal(t, []any{"a novel", ledger.FromBankSync}, []any{rows[0].Memo, rows[1].Source})
	_, expenses := o.getCashFlow("2024-03-01", "2024-03-31")
	assert.Equal(t, "113.00", expenses)

	o.undoImport(second)
	assert.Equal(t, []string{"03-05|GARAGE 9|-80.00"}, o.formatRows())
}

func TestUndo_AfterMergeRetainsRowsOfOtherAccount(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	first := o.importInto("Main", buildCSV("03-01|Bakery|-5.00", "03-04|Books|-9.00", "03-04|Books|-9.00", "03-05|Garage|-80.00"))
	kept, copied := o.listAccounts()[0], o.CreateAccount("Copy", ledger.Checking)
	second := o.importInto("Copy", buildOFX("1", "03-04|BOOKS 12|-9.00", "03-04|BOOKS 12|-9.00", "03-05|GARAGE 7|-80.00"))
	o.importFeed(copied, "03-05|GARAGE 9|-80.00|t-0001")
	assert.Equal(t, 3, o.MergeAccounts(copied, kept).DuplicateCount)

	o.undoImport(first)
	assert.Equal(t, []string{"03-04|BOOKS 12|-9.00", "03-04|BOOKS 12|-9.00", "03-05|GARAGE 9|-80.00"}, o.formatRows())
	o.undoImport(second)
	assert.Equal(t, []string{"03-05|GARAGE 9|-80.00"}, o.formatRows())
}

func TestPruneSourceRecords_RetainsRecordsOfUndoableDeletions(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	first := o.importInto("Main", buildCSV("03-01|Bakery|-5.00", "03-04|Books|-9.00"))
	o.importInto("Main", buildOFX("1", "03-01|BAKERY 3|-5.00", "03-04|BOOKS 12|-9.00"))
	rows := o.listTransactions()
	o.Write(func(v *ledger.View) error { return v.Delete(rows[0]) }) // the owner's deletion is final
	deleted := o.NewKeyClient().Send(api.DeleteTransaction.Operation, apptest.Args{"id": rows[1].ID})

	require.NoError(t, o.Server.Importer.PruneSourceRecords(t.Context()))
	var kept []string
	require.NoError(t, o.Server.DB.Query(t.Context()).Table("import_listings").Pluck("description", &kept).Error)
	assert.Equal(t, []string{"BOOKS 12"}, kept)

	_, err := o.Server.Undo.UndoRequest(t.Context(), o.ID, deleted.Header.Get(api.HeaderRequestID))
	require.NoError(t, err)
	o.undoImport(first)
	assert.Equal(t, []string{"03-04|BOOKS 12|-9.00"}, o.formatRows())
}

func TestPruneSourceRecords_RetainsRecordsOfRestoredRows(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	first := o.importInto("Main", buildCSV("03-01|RENT|-900.00", "03-30|HOTEL|-100.00||Pending"))
	o.importInto("Main", buildCSV("03-30|HOTEL 12|-100.00||Pending"))
	o.undoImport(o.importInto("Main", buildCSV("03-01|RENT|-900.00", "04-20|FUEL|-30.00"))) // drops the hold, and puts it back
	require.NoError(t, o.Server.Importer.PruneSourceRecords(t.Context()))
	o.undoImport(first)
	require.Equal(t, []string{"03-30|HOTEL 12|-100.00||pending"}, o.formatRows())

	o.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(v.Accounts()[0].ID) })
	require.NoError(t, o.Server.Importer.PruneSourceRecords(t.Context()))
	var left int64
	require.NoError(t, o.Server.DB.Query(t.Context()).Table("import_listings").Count(&left).Error)
	assert.Zero(t, left)
}
