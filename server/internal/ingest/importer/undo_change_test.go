package importer_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// callAsAgent calls op, and returns a function that undoes the call and returns the reasons for any changes that were kept.
func (o testUser) callAsAgent(op *api.Operation, args apptest.Args) (undo func() []string) {
	o.t.Helper()
	answer := o.NewKeyClient().Send(op, args)
	require.Nil(o.t, answer.Err)
	return func() (reasons []string) {
		report, err := o.Server.Undo.UndoRequest(o.t.Context(), o.ID, answer.Header.Get(api.HeaderRequestID))
		require.NoError(o.t, err)
		for _, kept := range report.Skipped {
			reasons = append(reasons, kept.Reason)
		}
		return reasons
	}
}

func (o testUser) deleteAsAgent(row int) (undo func() []string) {
	return o.callAsAgent(api.DeleteTransaction.Operation, apptest.Args{"id": o.listTransactions()[row].ID})
}

// insertManualRow inserts a manually entered row.
func (o testUser) insertManualRow(account *ledger.Account, date money.Date, amount int64, merchant string) {
	o.Write(func(v *ledger.View) error {
		return v.Insert(&ledger.Transaction{Account: account, Date: date, Amount: amount, Merchant: merchant})
	})
}

func TestUndoDelete_RestoresRowThatAnyImportLists(t *testing.T) {
	s := apptest.Start(t)
	const app = "Date,Merchant,Category,Account,Original Statement,Notes,Amount,Tags\n2024-03-04,Books,Rare folios,Main,Books,,-9.00,\n"
	for _, c := range []struct{ name, owning, other, want string }{
		{"in an account that it alone kept", buildCSV("03-04|Books|-9.00"), buildOFX("1", "03-04|BOOKS 12|-9.00"), "03-04|BOOKS 12|-9.00"},
		{"in a category that it alone kept", app, buildOFX("1", "03-04|BOOKS 12|-9.00"), "03-04|BOOKS 12|-9.00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := newTestUser(t, s)
			owning, other := o.importInto("Main", c.owning), o.importInto("Main", c.other)
			apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.listTransactions()[0].ID, "memo": "a novel"})
			category := o.listTransactions()[0].Category
			restore := o.deleteAsAgent(0)
			o.undoImport(owning)
			require.Empty(t, restore())
			require.Equal(t, []string{c.want}, o.formatRows())
			assert.Equal(t, "a novel", o.listTransactions()[0].Memo)
			assert.Equal(t, category, o.listTransactions()[0].Category)
			o.undoImport(other)
			assert.Empty(t, o.formatRows())
			assert.Empty(t, o.listAccounts())
		})
	}

	t.Run("as pending", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("Main", buildCSV("03-01|DINER|-20.00||Pending"))
		posting := o.importInto("Main", buildCSV("03-04|DINER OAKLAND|-24.00"))
		restore := o.deleteAsAgent(0)
		o.undoImport(posting)
		assert.Empty(t, restore())
		assert.Equal(t, []string{"03-01|DINER|-20.00||pending"}, o.formatRows())
	})

	t.Run("and not once none does", func(t *testing.T) {
		o := newTestUser(t, s)
		o.CreateAccount("Main", ledger.Checking)
		only := o.importInto("Main", buildCSV("03-04|Books|-9.00"))
		restore := o.deleteAsAgent(0)
		o.undoImport(only)
		assert.Equal(t, []string{"The import that brought it has since been undone."}, restore())
		assert.Empty(t, o.formatRows())
	})
}

func TestUndoDelete_RejectsReimportedRow(t *testing.T) {
	s := apptest.Start(t)
	const fare, rent, fuel = "03-04|METRO FARE|-2.90", "03-01|RENT|-900.00", "03-20|FUEL|-30.00"
	for _, c := range []struct {
		name, first   string // with no first file, the row is typed
		before, after string
		comesBack     bool
	}{
		{"the same file", buildCSV(fare), "", buildCSV(fare), false},
		{"another format with other words", buildCSV(fare), "", buildOFX("1", "03-04|TRANSIT 7|-2.90"), false},
		{"another format with a later date", buildCSV(fare), "", buildOFX("1", rent, "03-06|METRO FARE 7|-2.90", fuel), false},
		{"its posting", buildCSV(fare + "||Pending"), "", buildCSV("03-06|METRO FARE|-3.10"), false},
		{"the bank's row for a typed one", "", "", buildCSV(rent, "03-06|METRO FARE 7|-2.90", fuel), false},
		{"a twin that a later file listed beside it", buildCSV(fare), buildCSV(fare, fare), "", true},
		{"the next day's fare", buildCSV(fare), buildOFX("1", "03-05|METRO FARE|-2.90"), "", true},
		{"a twin of a typed one", "", buildCSV(fare, fare), "", true},
		{"the same price at another shop than a typed one", "", buildCSV("03-04|PARKING|-2.90"), "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := newTestUser(t, s)
			if account := o.CreateAccount("Main", ledger.Checking); c.first == "" {
				o.insertManualRow(account, "2024-03-04", -290, "Metro fare")
			} else {
				o.importInto("Main", c.first)
			}
			id := o.listTransactions()[0].ID
			if c.before != "" {
				o.importInto("Main", c.before)
			}
			restore := o.callAsAgent(api.DeleteTransaction.Operation, apptest.Args{"id": id})
			if c.after != "" {
				o.allowDeletedRows()
				o.importInto("Main", c.after)
			}
			rows := len(o.formatRows())
			if c.comesBack {
				assert.Empty(t, restore())
				rows++
			} else {
				assert.Equal(t, []string{"A later import has already brought it back."}, restore())
			}
			assert.Len(t, o.formatRows(), rows)
		})
	}
}

func TestUndoCreate_InsertsMatchedBankRow(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	undo := o.callAsAgent(api.CreateTransaction.Operation, apptest.Args{
		"account_id": o.CreateAccount("Main", ledger.Checking).ID, "date": "2024-03-02", "amount": "-9.00", "merchant": "Safeway run", "memo": "the agent's",
	})
	file := o.importInto("Main", buildCSV("03-04|SAFEWAY 2246|-9.00"))
	require.Equal(t, api.ImportCounts{Duplicates: 1}, file.ImportCounts)

	assert.Empty(t, undo())
	require.Equal(t, []string{"03-04|SAFEWAY 2246|-9.00"}, o.formatRows())
	row := o.listTransactions()[0]
	assert.Equal(t, []any{ledger.FromImport, "Safeway", "groceries", ""}, []any{row.Source, row.Merchant, row.Category.SystemKey, row.Memo})
	o.undoImport(file)
	assert.Empty(t, o.formatRows())
}

func TestUndo_AfterMergeRetainsManualRow(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	first := o.importInto("Main", buildCSV("03-01|Bakery|-5.00", "03-04|BOOKS 12|-9.00"))
	kept, manualRow := o.listAccounts()[0], o.CreateAccount("By hand", ledger.Checking)
	o.insertManualRow(manualRow, "2024-03-04", -900, "Corner Books")
	o.MergeAccounts(manualRow, kept)
	second := o.importInto("Main", buildOFX("1", "03-04|BOOKS OAKLAND|-9.00"))
	require.Equal(t, []string{"03-01|Bakery|-5.00", "03-04|BOOKS 12|-9.00"}, o.formatRows())

	o.undoImport(first)
	assert.Equal(t, []string{"03-04|BOOKS OAKLAND|-9.00"}, o.formatRows())
	o.undoImport(second)
	require.Equal(t, []string{"03-04|Corner Books|-9.00"}, o.formatRows())
	assert.Equal(t, ledger.FromManual, o.listTransactions()[0].Source)

	again := o.importInto("Main", buildCSV("03-06|CORNER BOOKS 12|-9.00"))
	assert.Equal(t, api.ImportCounts{Duplicates: 1}, again.ImportCounts)
	o.undoImport(again)
	assert.Len(t, o.formatRows(), 1)
}

func TestUndoDelete_DetectsReimportByAnySourceRecord(t *testing.T) {
	s := apptest.Start(t)
	refused := []string{"A later import has already brought it back."}
	t.Run("as another source dates it", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("Main", buildCSV("03-04|Harbor Optics|-312.40", "03-08|RENT|-900.00"))
		later := buildOFX("1", "03-05|HARBOR OPTICS 7|-312.40")
		require.Equal(t, 1, o.importInto("Main", later).Duplicates)
		restore := o.deleteAsAgent(slices.Index(o.formatRows(), "03-04|Harbor Optics|-312.40"))
		o.allowDeletedRows()
		require.Equal(t, 1, o.importInto("Main", later).Added)
		assert.Equal(t, refused, restore())
	})
	t.Run("after the new one was moved", func(t *testing.T) {
		o := newTestUser(t, s)
		file := buildCSV("03-04|Books|-9.00")
		o.importInto("Main", file)
		restore := o.deleteAsAgent(0)
		o.allowDeletedRows()
		o.importInto("Main", file)
		o.shiftDate(o.listTransactions()[0], 30)
		assert.Equal(t, refused, restore())
	})
	t.Run("after a typed one was moved", func(t *testing.T) {
		o := newTestUser(t, s)
		file := buildCSV("03-04|BOOKS 12|-9.00")
		o.insertManualRow(o.CreateAccount("Main", ledger.Checking), "2024-03-04", -900, "Books")
		o.importInto("Main", file)
		o.shiftDate(o.listTransactions()[0], 30)
		restore := o.deleteAsAgent(0)
		o.allowDeletedRows()
		o.importInto("Main", file)
		assert.Equal(t, refused, restore())
	})
}

func TestPruneSourceRecords_WorksAfterBackupRestore(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	first := o.importInto("Main", buildCSV("03-01|Bakery|-5.00", "03-04|Books|-9.00"))
	o.importInto("Main", buildOFX("1", "03-01|BAKERY 7|-5.00", "03-04|BOOKS 12|-9.00"))
	require.Empty(t, o.deleteAsAgent(1)())
	bakery := o.listTransactions()[0]
	o.Write(func(v *ledger.View) error { return v.Delete(bakery) })
	require.NoError(t, o.Server.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("DELETE FROM changes").Error })) // they expire

	var data bytes.Buffer
	require.NoError(t, backup.Write(t.Context(), o.Server.DB, &data))
	file, err := backup.Open(&data)
	require.NoError(t, err)
	o.Server = apptest.Start(t)
	require.NoError(t, file.Restore(t.Context(), o.Server.DB, o.Server.Keys, t.TempDir()))
	swept := func() (kept []string) {
		require.NoError(t, o.Server.Importer.PruneSourceRecords(t.Context()))
		require.NoError(t, o.Server.DB.Query(t.Context()).Table("import_listings").Pluck("description", &kept).Error)
		return kept
	}
	assert.Equal(t, []string{"BOOKS 12"}, swept())
	o.undoImport(first)
	require.Equal(t, []string{"03-04|BOOKS 12|-9.00"}, o.formatRows())
	books := o.listTransactions()[0]
	o.Write(func(v *ledger.View) error { return v.Delete(books) })
	assert.Empty(t, swept())
}
