package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// importFile imports text into account through the REST API.
func (o testUser) importFile(account, text string) api.Import {
	o.t.Helper()
	return apptest.Call(o.NewKeyClient(), api.ImportStatement, apptest.Args{"account": account, "content": text}).Data
}

// findRow returns the only transaction whose bank description is description.
func (o testUser) findRow(description string) (found *ledger.Transaction) {
	o.t.Helper()
	for _, t := range o.listTransactions() {
		if t.GetBankValues().Description == description {
			require.Nil(o.t, found, "more than one row is %q", description)
			found = t
		}
	}
	require.NotNil(o.t, found, "no row is %q", description)
	return found
}

// editInDashboard submits the edit form of the row with description.
func (o testUser) editInDashboard(description string, fields pagetest.Fields) {
	o.t.Helper()
	o.SignIn().Get("/transactions/"+o.findRow(description).ID).Press("Save", fields).OK()
}

func (o testUser) undoInDashboard(importID string) {
	o.SignIn().Get("/import/"+importID).Press("Undo this import", nil).OK()
}

func (o testUser) requireCorrectTotals() {
	o.Read(func(v *ledger.View) error {
		differences, err := v.Totals.Compare()
		require.Empty(o.t, differences)
		return err
	})
}

func listVisibleAmounts(c *apptest.Client) (amounts []string) {
	for _, row := range apptest.Call(c, api.ListTransactions, nil).Data {
		amounts = append(amounts, row.Amount.Amount)
	}
	return amounts
}

func TestImport_PostingInheritsEditsAndExclusionOfHold(t *testing.T) {
	s := apptest.Start(t)
	const earlier, hold = "03-01|SAFEWAY|-5.00", "03-02|STARBUCKS HOLD|-20.00||Pending"
	for _, c := range []struct {
		name         string
		later        []string
		expectedRows []string // amount and memo
	}{
		{"with a tip", []string{earlier, "03-04|STARBUCKS 7|-23.00"}, []string{"-23.00 private"}},
		{"for more", []string{earlier, "03-04|STARBUCKS 7|-90.00"}, []string{"-90.00 private"}},
		{"for less, weeks later", []string{earlier, "03-24|STARBUCKS 7|-8.00"}, []string{"-8.00 private"}},
		{"in a file that starts after the hold", []string{"03-04|STARBUCKS 7|-90.00"}, []string{"-20.00 private", "-90.00 private"}},
		{"as one of two rows", []string{earlier, "03-04|STARBUCKS 7|-90.00", "03-15|STARBUCKS 8|-70.00"}, []string{"0.00 private", "-90.00 ", "-70.00 "}},
		{"as one of two tips", []string{earlier, "03-04|STARBUCKS 7|-23.00", "03-05|STARBUCKS 8|-24.00"}, []string{"-23.00 private", "-24.00 "}},
		{"under another name", []string{earlier, "03-12|SHELL OIL|-90.00"}, []string{"0.00 private", "-90.00 "}},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := newTestUser(t, s)
			health := o.GetCategory("health")
			restricted := o.NewKeyClient(apptest.WithoutCategories(health.ID))
			o.importFile("Main", buildCSV(earlier, hold))
			o.editInDashboard("STARBUCKS HOLD", pagetest.Fields{"category_id": health.ID, "memo": "private"})

			posting := o.importFile("Main", buildCSV(c.later...))
			var rows []string
			for _, row := range o.listTransactions()[1:] {
				rows = append(rows, row.Account.Currency.Format(row.Amount)+" "+row.Memo)
			}
			assert.Equal(t, c.expectedRows, rows)
			assert.Equal(t, []string{"-5.00"}, listVisibleAmounts(restricted))
			o.requireCorrectTotals()

			o.undoInDashboard(posting.ID)
			assert.Equal(t, []string{"03-01|SAFEWAY|-5.00", "03-02|STARBUCKS HOLD|-20.00||pending"}, o.formatRows())
			assert.Equal(t, "private", o.findRow("STARBUCKS HOLD").Memo)
			o.requireCorrectTotals()
		})
	}
}

func TestImportFeed_CancelledHoldIsVoidedUntilItPosts(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	account := o.CreateAccount("Main", ledger.Checking)
	o.importFeed(account, "03-01|RENT|-900.00|t-0001", "03-02|HOTEL ROMA|-200.00|h-0001|pending")
	o.editInDashboard("HOTEL ROMA", pagetest.Fields{"memo": "conference", "tags": "work", "merchant": "Roma", "city": "Rome"})

	o.importFeed(account, "03-01|RENT|-900.00|t-0001", "03-05|FUEL|-30.00|t-0002")
	assert.Zero(t, o.findRow("HOTEL ROMA").Amount)
	assert.Zero(t, o.importFeed(account, "03-01|RENT|-900.00|t-0001", "03-05|FUEL|-30.00|t-0002").Updated)

	o.importFeed(account, "03-01|RENT|-900.00|t-0001", "03-05|FUEL|-30.00|t-0002", "03-20|HOTEL ROMA|-150.00|t-0003")
	posted := o.findRow("HOTEL ROMA")
	assert.Equal(t, []any{int64(-15000), false, "conference", []string{"work"}, "Roma", "Rome"},
		[]any{posted.Amount, posted.Pending, posted.Memo, posted.Tags, posted.Merchant, posted.Location.City})
	o.requireCorrectTotals()
}

func TestImport_CorrectionPreservesEdits(t *testing.T) {
	s := apptest.Start(t)
	for action, expectedAmount := range map[string]int64{"REPLACE": -7000, "DELETE": 0} {
		o := newTestUser(t, s)
		health := o.GetCategory("health")
		restricted := o.NewKeyClient(apptest.WithoutCategories(health.ID))
		o.importFile("Main", buildOFX("1", "03-02|STARBUCKS|-20.00|A00001"))
		o.editInDashboard("STARBUCKS", pagetest.Fields{"category_id": health.ID, "memo": "private"})
		o.importFile("Main", buildOFX("1", "03-09|SAFEWAY|-70.00|A00002<CORRECTFITID>A00001<CORRECTACTION>"+action))

		rows := o.listTransactions()
		require.Len(t, rows, 1)
		assert.Equal(t, []any{expectedAmount, "private"}, []any{rows[0].Amount, rows[0].Memo})
		assert.Empty(t, listVisibleAmounts(restricted))
	}
}

func TestUndo_KeepsRowsThatTheUserEdited(t *testing.T) {
	s := apptest.Start(t)
	file := buildCSV("03-01|Bakery|-5.00", "03-02|Books|-9.00", "03-03|Garage|-80.00")
	for _, isFromActivity := range []bool{false, true} {
		o := newTestUser(t, s)
		answer := o.NewKeyClient().Send(api.ImportStatement.Operation, apptest.Args{"account": "Main", "content": file})
		require.Nil(t, answer.Err)
		o.editInDashboard("Bakery", pagetest.Fields{"memo": "cake"})
		o.editInDashboard("Books", pagetest.Fields{"category_id": o.GetCategory("health").ID})
		o.editInDashboard("Garage", nil)

		var pageText string
		if isFromActivity {
			pageText = o.SignIn().Get("/activity").Press("Undo", nil).OK().Text()
		} else {
			pageText = o.SignIn().Get("/import").Follow("Unnamed file").Press("Undo this import", nil).OK().Text()
		}
		assert.Contains(t, pageText, "Kept 2 transactions edited since the import.")
		assert.Equal(t, []string{"03-01|Bakery|-5.00", "03-02|Books|-9.00"}, o.formatRows())
		o.requireCorrectTotals()
		assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 2}, o.importFile("Main", file).ImportCounts)
	}
}

func TestUndo_RestoresRowsThatItMarkedAsTransfers(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importFile("Main", buildCSV("03-01|DEPOSIT|500.00", "03-10|MOBILE DEPOSIT|700.00"))
	require.Nil(t, o.findRow("DEPOSIT").Category)
	savings := o.importFile("Savings", buildCSV("03-01|TRANSFER TO CHECKING|-500.00", "03-10|TRANSFER TO CHECKING|-700.00"))
	require.True(t, o.findRow("DEPOSIT").IsTransfer())
	chosen := o.GetCategory("savings_investments")
	o.editInDashboard("MOBILE DEPOSIT", pagetest.Fields{"category_id": chosen.ID})

	o.undoInDashboard(savings.ID)
	restored, edited := o.findRow("DEPOSIT"), o.findRow("MOBILE DEPOSIT")
	assert.Nil(t, restored.Category)
	assert.Equal(t, chosen.ID, edited.Category.ID)
	assert.Zero(t, restored.Pair)
	assert.Zero(t, edited.Pair)
	o.requireCorrectTotals()
}

func TestUndo_ReassignsRowsOverSeveralTransactions(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	var lines []string
	for i := range 700 {
		lines = append(lines, fmt.Sprintf("03-%02d|Shop|-%d.00", 1+i/25, 1+i))
	}
	first := o.importFile("Main", buildCSV(lines...))
	second := o.importFile("Main", strings.ReplaceAll(buildCSV(lines[:600]...), "Shop", "SHOP"))
	require.Equal(t, 600, second.Duplicates)

	o.undoInDashboard(first.ID)
	assert.Len(t, o.formatRows(), 600)
	o.requireCorrectTotals()
	o.undoInDashboard(second.ID)
	assert.Empty(t, o.listAccounts())
}

func TestWithdrawal_LocksTheRowsOfItsBatch(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importFile("Main", buildCSV("03-01|Bakery|-5.00"))
	row := o.findRow("Bakery")
	withdrawal, err := o.Server.Ledgers.StageWithdrawal(t.Context(), o.ID, row.BatchNum)
	require.NoError(t, err)
	apptest.CallExpectingError(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": row.ID, "memo": "cake"}, api.CodeConflict)
	withdrawal.Close(t.Context())
	apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": row.ID, "memo": "cake"})
}
