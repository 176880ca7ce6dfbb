package importer_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_PendingRowPostsUnderAnotherName(t *testing.T) {
	s := apptest.Start(t)
	const rent, hold, posting, fuel = "03-01|RENT|-900.00", "03-30|AUTH 7731|-20.00||pending", "04-01|OLD MILL TAVERN|-20.00", "04-20|FUEL|-30.00"
	for _, c := range []struct {
		name  string
		later []string
		want  []string
	}{
		{"in an overlapping file", []string{buildCSV(rent, posting)}, []string{rent, posting}},
		{"in the next month's file", []string{buildCSV(posting, fuel)}, []string{rent, posting, fuel}},
		{"in another format", []string{buildOFX("1", posting, fuel)}, []string{rent, posting, fuel}},
		{"in a file too short to tell, and then another", []string{buildCSV(posting), buildCSV(fuel)}, []string{rent, posting, fuel}},
		{"with a tip", []string{buildCSV(rent, "04-01|OLD MILL TAVERN|-24.00", fuel)}, []string{rent, "04-01|OLD MILL TAVERN|-24.00", fuel}},
		{"or never posts", []string{buildOFX("1", rent, fuel)}, []string{rent, fuel}},
		{"or is still pending", []string{buildCSV(rent, hold, fuel)}, []string{rent, hold, fuel}},
		{"or may have posted in a gap between files", []string{buildCSV(fuel)}, []string{rent, hold, fuel}},
	} {
		t.Run(c.name, func(t *testing.T) {
			files := append([]string{buildCSV(rent, hold)}, c.later...)
			for range 2 {
				o := newTestUser(t, s)
				for _, file := range files {
					o.importInto("Main", file)
				}
				assert.Equal(t, c.want, o.formatRows())
				slices.Reverse(files)
			}
		})
	}
}

func TestImportFeed_PostingUnderAnotherNamePreservesEdits(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	account := o.CreateAccount("Main", ledger.Checking)
	o.importFeed(account, "03-30|SHELL OIL|-20.00|p-0001|pending")
	apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.listTransactions()[0].ID, "memo": "cake"})
	o.importFeed(account, "04-01|SAFEWAY 2246|-20.00|t-0001")
	assert.Equal(t, []string{"04-01|SAFEWAY 2246|-20.00"}, o.formatRows())
	row := o.listTransactions()[0]
	assert.Equal(t, []string{"cake", "groceries"}, []string{row.Memo, row.Category.SystemKey})
}

func TestUndo_RestoresRemovedPendingRow(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-01|RENT|-900.00", "03-30|HOTEL|-100.00||Pending"))
	apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.listTransactions()[1].ID, "memo": "deposit"})
	april := o.importInto("Main", buildCSV("03-01|RENT|-900.00", "04-20|FUEL|-30.00"))
	assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 1, Updated: 1}, april.ImportCounts)
	o.undoImport(april)
	assert.Equal(t, []string{"03-01|RENT|-900.00", "03-30|HOTEL|-100.00||pending"}, o.formatRows())
	assert.Equal(t, "deposit", o.listTransactions()[1].Memo)
}

func TestImportFeed_PostingPreservesLearnedCategory(t *testing.T) {
	s := apptest.Start(t)
	for _, text := range []string{"AUTH 7731", "CVS PHARMACY 12"} { // the starter rules agree on the second
		o := newTestUser(t, s)
		account := o.CreateAccount("Main", ledger.Checking)
		o.importFeed(account, "03-30|"+text+"|-20.00|p-0001|pending")
		id := o.listTransactions()[0].ID
		o.Write(func(v *ledger.View) error {
			found, err := v.TransactionsByID(id)
			require.NoError(t, err)
			found[id].Category = v.SystemCategory("pharmacy")
			learnt, err := categorize.Learn(v, found[id])
			require.NoError(t, err)
			require.True(t, learnt)
			return v.Save(found[id])
		})
		o.importFeed(account, "04-01|SAFEWAY 2246|-20.00|t-0001")
		require.Equal(t, []string{"04-01|SAFEWAY 2246|-20.00"}, o.formatRows())
		assert.Equal(t, "pharmacy", o.listTransactions()[0].Category.SystemKey, text)
	}
}

func TestUndo_OfPostingRestoresInferredCategory(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-01|RENT|-900.00", "03-30|CVS PHARMACY 12|-20.00||Pending"))
	before := o.listTransactions()[1]
	april := o.importInto("Main", buildCSV("03-01|RENT|-900.00", "04-01|SAFEWAY 2246|-20.00"))
	require.Equal(t, "groceries", o.listTransactions()[1].Category.SystemKey)
	o.undoImport(april)
	after := o.listTransactions()[1]
	assert.Equal(t, []string{before.ID, before.Merchant, "pharmacy"}, []string{after.ID, after.Merchant, after.Category.SystemKey})
}

func TestUndo_RemovedPendingRowRetainsSourceRecords(t *testing.T) {
	s := apptest.Start(t)
	const rent, hold, holdInB = "03-01|RENT|-900.00", "03-30|HOTEL|-100.00||pending", "03-30|HOTEL 12|-100.00||pending"
	for _, order := range []string{"CA", "AC"} {
		o := newTestUser(t, s)
		files := map[rune]importer.Report{'A': o.importInto("Main", buildCSV(rent, hold)), 'B': o.importInto("Main", buildCSV(rent, holdInB))}
		apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.listTransactions()[1].ID, "memo": "deposit"})
		files['C'] = o.importInto("Main", buildCSV(rent, "04-20|FUEL|-30.00"))
		require.Equal(t, []string{rent, "03-30|HOTEL|0.00||pending", "04-20|FUEL|-30.00"}, o.formatRows())
		for _, name := range order {
			o.undoImport(files[name])
		}
		if assert.Equal(t, []string{rent, holdInB}, o.formatRows(), order) {
			assert.Equal(t, "deposit", o.listTransactions()[1].Memo, order)
		}
		o.undoImport(files['B'])
		assert.Empty(t, o.formatRows(), order)
	}
}

// The hold was for the visit of 21.00, or for the one of 25.00 before its tip. The bank's files are the same either way.
func TestImport_AmbiguousHoldMatchesFirstImportedPosting(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-12|TAVERN|-21.00||Pending"))
	apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.listTransactions()[0].ID, "memo": "with Sam"})
	o.importInto("Main", buildCSV("03-16|TAVERN|-25.00"))
	o.importInto("Main", buildCSV("03-14|TAVERN|-21.00"))
	assert.Equal(t, []string{"03-14|TAVERN|-21.00", "03-16|TAVERN|-25.00"}, o.formatRows())
	assert.Equal(t, []string{"", "with Sam"}, []string{o.listTransactions()[0].Memo, o.listTransactions()[1].Memo})
}
