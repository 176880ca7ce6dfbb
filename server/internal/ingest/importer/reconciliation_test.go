package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// buildBalanceCSV returns a file of rows "MM-DD|text|amount|running balance".
func buildBalanceCSV(lines ...string) string {
	file := "Date,Description,Amount,Balance\n"
	for _, line := range lines {
		file += "2024-" + strings.ReplaceAll(line, "|", ",") + "\n"
	}
	return file
}

// addLedgerBalance adds a closing balance on date, in the form MMDD, to an OFX file.
func addLedgerBalance(file, date, amount string) string {
	return strings.Replace(file, "</STMTRS>", fmt.Sprintf("<LEDGERBAL><BALAMT>%s<DTASOF>2024%s</LEDGERBAL></STMTRS>", amount, date), 1)
}

func (o testUser) listReviewItems(kind string) []api.ReviewItem {
	return apptest.Call(o.NewKeyClient(), api.ListReviewItems, apptest.Args{"kind": kind}).Data
}

func (o testUser) resolveItem(item api.ReviewItem, resolution string) (undo func() []string) {
	return o.callAsAgent(api.ResolveReviewItem.Operation, apptest.Args{"id": item.ID, "resolution": resolution})
}

func (o testUser) getReconciliation(client *apptest.Client) api.Reconciliation {
	return apptest.Call(client, api.GetAccount, apptest.Args{"id": o.listAccounts()[0].ID}).Data.Reconciliation
}

var (
	januaryFile  = buildBalanceCSV("01-14|GARAGE|-30.00|970.00", "01-20|GROCER|-70.00|900.00")
	februaryFile = buildBalanceCSV("02-21|GROCER|-75.00|800.00", "02-13|GARAGE|-25.00|875.00")
	marchFile    = buildBalanceCSV("03-05|GARAGE|-40.00|760.00", "03-19|GROCER|-60.00|700.00")
)

func TestReconciliation_ReportsAMissingMonthUntilItIsImported(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", januaryFile)
	o.importInto("Main", marchFile)
	mismatched := api.Reconciliation{
		ReconciledThrough: "2024-01-20", OffBy: api.NewMoney(-100_00, "USD"), From: "2024-01-20", To: "2024-03-04", MismatchCount: 1,
	}
	assert.Equal(t, mismatched, o.getReconciliation(o.NewKeyClient()))
	items := o.listReviewItems("balance_mismatch")
	require.Len(t, items, 1)
	assert.Equal(t, mismatched.OffBy, items[0].Amount)
	assert.Contains(t, o.SignIn().Get("/accounts/"+items[0].AccountIDs[0]).Text(), "Off by")

	for _, restricted := range []*apptest.Client{
		o.NewKeyClient(apptest.WithHiddenFields(api.FieldBalance)), o.NewKeyClient(apptest.WithHiddenFields(api.FieldAmount)),
		o.NewKeyClient(apptest.WithoutCategories(o.GetCategory("gifts").ID)),
	} {
		assert.Zero(t, o.getReconciliation(restricted))
		assert.Empty(t, apptest.Call(restricted, api.ListReviewItems, apptest.Args{"kind": "balance_mismatch"}).Data)
	}

	february := o.importInto("Main", februaryFile)
	o.shiftDate(o.listTransactions()[0], 90)
	assert.Equal(t, api.Reconciliation{ReconciledThrough: "2024-03-19"}, o.getReconciliation(o.NewKeyClient()), "an edited date causes no mismatch")
	assert.Empty(t, o.listReviewItems("balance_mismatch"))
	assert.Contains(t, o.SignIn().Get("/accounts").Text(), "Reconciled through")

	o.undoImport(february)
	assert.Equal(t, mismatched, o.getReconciliation(o.NewKeyClient()))
}

func TestReconciliation_UsesTheDatesOfTheSourceThatStatesTheBalance(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.importInto("Main", buildCSV("03-01|GARAGE|-40.00", "03-18|GROCER|-60.00"))
	o.importInto("Main", buildBalanceCSV("02-20|BOOKS|-5.00|800.00", "03-04|GARAGE|-40.00|760.00", "03-19|CINEMA|-10.00|750.00"))
	o.importInto("Main", buildBalanceCSV("03-20|GROCER|-60.00|690.00", "04-25|BOOKS|-5.00|685.00"))
	require.Len(t, o.formatRows(), 5)
	assert.Equal(t, api.Reconciliation{ReconciledThrough: "2024-04-25"}, o.getReconciliation(o.NewKeyClient()))
}

func TestImport_BalancesSettlePossibleDuplicates(t *testing.T) {
	s := apptest.Start(t)
	earlier := buildBalanceCSV("03-01|RENT|-900.00|500.00", "03-04|Harbor Optics|-312.40|187.60", "03-04|FARE|-2.90|184.70")
	later := buildOFX("1", "03-05|HARBOR OPTICS 7|-312.40", "03-05|FARE|-2.90", "03-20|FUEL|-30.00")
	for closing, expected := range map[string]struct{ rowCount, itemCount int }{
		"154.70": {4, 0}, "151.80": {5, 0}, "-160.60": {6, 0}, "1.00": {6, 1},
	} {
		files := []string{earlier, addLedgerBalance(later, "0320", closing)}
		for first := range files {
			o := newTestUser(t, s)
			o.importInto("Main", files[first])
			o.importInto("Main", files[1-first])
			assert.Len(t, o.formatRows(), expected.rowCount, "%s, file %d first", closing, first)
			assert.Len(t, o.listReviewItems("possible_duplicate"), expected.itemCount, closing)
			assert.Len(t, o.listReviewItems("balance_mismatch"), expected.itemCount, closing)
		}
	}
}

func TestImport_FindsTheAccountWhoseBalanceTheFileContinues(t *testing.T) {
	s := apptest.Start(t)
	t.Run("next and previous month", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("Everyday", februaryFile)
		o.importInto("", marchFile)
		o.importInto("", januaryFile)
		assert.Len(t, o.listAccounts(), 1)
		assert.True(t, o.importInto("", buildBalanceCSV("04-02|BUS|-2.00|50.00", "04-03|TAXI|-7.00|43.00")).Accounts[0].IsNew)
	})
	t.Run("two accounts with that balance", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("First", januaryFile)
		o.importInto("Second", buildBalanceCSV("01-03|BUS|-2.00|907.00", "01-04|TAXI|-7.00|900.00"))
		_, err := o.tryImport(februaryFile, importer.Options{})
		assert.Len(t, requireAmbiguity(t, err).Choices, 3)
	})
	t.Run("not past an exclusion", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("Visible", januaryFile)
		o.NewKeyClient(apptest.WithoutAccounts(o.CreateAccount("Private", ledger.Checking).ID))
		_, err := o.tryImport(februaryFile, importer.Options{})
		assert.Equal(t, importer.OptionAccount, requireAmbiguity(t, err).Option)
	})
	t.Run("into an excluded account", func(t *testing.T) {
		o := newTestUser(t, s)
		o.NewKeyClient(apptest.WithoutAccounts(o.importInto("Private", januaryFile).Accounts[0].AccountID))
		assert.Equal(t, "Private", o.importInto("", februaryFile).Accounts[0].Name)
	})
}

func TestImportStatement_ChecksOpeningAndClosingBalance(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	key := o.NewKeyClient()
	args := apptest.Args{"content": buildCSV("03-01|RENT|-900.00", "03-08|PAYROLL|1200.00", "03-09|DINER|-20.00||Pending"), "opening_balance": "1000"}
	assert.Equal(t, "closing_balance", apptest.CallExpectingError(key, api.ImportStatement, args, api.CodeValidation).Field())
	args["closing_balance"] = "1299.50"
	assert.Contains(t, apptest.CallExpectingError(key, api.ImportStatement, args, api.CodeValidation).Message, "a difference of -0.50")
	assert.Empty(t, o.listAccounts())

	args["closing_balance"] = "1300"
	apptest.Call(key, api.ImportStatement, args)
	account := apptest.Call(key, api.ListAccounts, nil).Data[0]
	assert.Equal(t, "1300.00", account.Balance.Amount)
	assert.Equal(t, api.Reconciliation{ReconciledThrough: "2024-03-08"}, account.Reconciliation)
}

func TestImport_RecordsTheStatementPeriod(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	requireEnd := func(expected money.Date) {
		o.Read(func(v *ledger.View) error {
			ends, err := reconcile.LoadStatementEnds(v)
			require.Equal(t, expected, ends[v.Accounts()[0].ID])
			return err
		})
	}
	o.importInto("Main", januaryFile)
	requireEnd("2024-01-20")
	file := strings.Replace(buildOFX("1", "02-03|BUS|-2.00"), "<STMTTRN>", "<BANKTRANLIST><DTSTART>20240201<DTEND>20240229<STMTTRN>", 1)
	february := o.importInto("Main", strings.Replace(file, "</STMTRS>", "</BANKTRANLIST></STMTRS>", 1))
	requireEnd("2024-02-29")
	o.undoImport(february)
	requireEnd("2024-01-20")
}

func TestPossibleDuplicate_Resolutions(t *testing.T) {
	s := apptest.Start(t)
	second := buildOFX("1", "03-05|HARBOR OPTICS 7|-312.40", "03-05|CAFE|-4.50")
	importBoth := func() (testUser, importer.Report, api.ReviewItem) {
		o := newTestUser(t, s)
		first := o.importInto("Main", buildCSV("03-04|Harbor Optics|-312.40", "03-04|Cafe|-4.50"))
		assert.Equal(t, 2, o.importInto("Main", second).PossibleDuplicates)
		items := o.listReviewItems("possible_duplicate")
		require.Len(t, items, 1)
		assert.Equal(t, "-316.90", items[0].Amount.Amount)
		return o, first, items[0]
	}
	t.Run("same transaction", func(t *testing.T) {
		o, first, item := importBoth()
		apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.findRow("HARBOR OPTICS 7").ID, "memo": "glasses"})
		o.resolveItem(item, "same_transaction")
		assert.Equal(t, []string{"03-04|Harbor Optics|-312.40", "03-04|Cafe|-4.50"}, o.formatRows())
		assert.Equal(t, "glasses", o.findRow("Harbor Optics").Memo)
		assert.Equal(t, api.ImportCounts{Duplicates: 2}, o.importInto("Main", second).ImportCounts)
		o.undoImport(first)
		assert.Len(t, o.formatRows(), 2)
		o.requireCorrectTotals()
	})
	t.Run("undone", func(t *testing.T) {
		o, _, item := importBoth()
		assert.Empty(t, o.resolveItem(item, "same_transaction")())
		assert.Len(t, o.formatRows(), 4)
		assert.Equal(t, []api.ReviewItem{item}, o.listReviewItems("possible_duplicate"))
	})
	t.Run("both real", func(t *testing.T) {
		o, _, item := importBoth()
		o.resolveItem(item, "both_real")
		o.importInto("Main", second)
		assert.Len(t, o.formatRows(), 4)
		assert.Empty(t, o.listReviewItems("possible_duplicate"))
	})
	t.Run("a feed replaced its own row", func(t *testing.T) {
		o := newTestUser(t, s)
		account := o.CreateAccount("Main", ledger.Checking)
		o.importFeed(account, "03-01|RENT|-900.00|t-0001", "03-04|CARD 4471|-9.00|t-0002")
		apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.findRow("CARD 4471").ID, "memo": "a novel"})
		rows := []string{"03-01|RENT|-900.00|t-0001", "03-05|BOOKS|-9.00|t-0003"}
		o.importFeed(account, rows...)
		o.resolveItem(o.listReviewItems("possible_duplicate")[0], "same_transaction")
		assert.Equal(t, api.ImportCounts{Duplicates: 2}, o.importFeed(account, rows...))
		assert.Equal(t, "a novel", o.findRow("BOOKS").Memo)
		assert.Len(t, o.formatRows(), 2)
	})
	t.Run("one row deleted", func(t *testing.T) {
		o, _, _ := importBoth()
		o.deleteInDashboard("CAFE")
		assert.Equal(t, "-312.40", o.listReviewItems("possible_duplicate")[0].Amount.Amount)
		assert.Empty(t, apptest.Call(o.NewKeyClient(apptest.WithoutCategories(o.GetCategory("gifts").ID)), api.ListReviewItems, apptest.Args{"kind": "possible_duplicate"}).Data)
	})
}

func TestImport_OverlapIsNeverDoubledWithoutAReport(t *testing.T) {
	s := apptest.Start(t)
	first := buildCSV("03-01|CARD 0000 BAKERY|-6.40", "03-05|DIRECT DEBIT POWER|-88.00", "03-09|TRANSFER WAGES|2100.00")
	for name, c := range map[string]struct {
		second                  string
		addedCount, reportCount int
	}{
		"reworded":             {buildCSV("03-01|Kauf|-6.40", "03-05|Lastschrift|-88.00", "03-09|Lohn|2100.00", "03-12|Neu|-1.00"), 1, 0},
		"one reworded row":     {buildCSV("03-09|Lohn|2100.00", "03-12|Neu|-1.00"), 2, 1},
		"reworded and redated": {buildCSV("02-27|Neu|-1.00", "03-02|Kauf|-6.40", "03-06|Lastschrift|-88.00", "03-12|Lohn|2100.00"), 4, 3},
		"another format":       {buildOFX("1", "03-02|Kauf|-6.40", "03-03|Neu|-1.00", "03-04|Auch neu|-2.00"), 3, 1},
	} {
		o := newTestUser(t, s)
		o.importInto("Main", first)
		report := o.importInto("Main", c.second)
		assert.Equal(t, []int{c.addedCount, c.reportCount}, []int{report.Added, report.PossibleDuplicates}, name)
		assert.Len(t, o.listReviewItems("possible_duplicate"), min(c.reportCount, 1), name)
	}
}

func TestImport_LaterDataEndsAHoldOrAsksAboutIt(t *testing.T) {
	s := apptest.Start(t)
	const rent, hold = "03-01|RENT|-900.00", "03-30|FUEL STOP|-100.00||pending"
	for name, c := range map[string]struct {
		later     []string
		isCounted bool
		itemCount int
	}{
		"next month":                    {[]string{"04-01|FUEL STOP|-43.10", "04-30|BOOKS|-9.00"}, false, 0},
		"too early to tell":             {[]string{"04-01|BOOKS|-9.00"}, true, 0},
		"early, with a likely posting":  {[]string{"04-01|FUEL STOP|-43.10"}, true, 1},
		"after a gap with no statement": {[]string{"05-02|BOOKS|-9.00"}, true, 1},
	} {
		o := newTestUser(t, s)
		o.importInto("Main", buildCSV(rent, hold))
		o.importInto("Main", buildCSV(c.later...))
		assert.Equal(t, c.isCounted, o.formatRows()[1] == hold, name)
		items := o.listReviewItems("stale_pending")
		require.Len(t, items, c.itemCount, name)
		for _, item := range items {
			o.resolveItem(item, "released")
			_, expenses := o.getCashFlow("2024-03-01", "2024-03-31")
			assert.Equal(t, "900.00", expenses, name)
		}
	}
}

func TestImport_CancelledRowRemovesItsEarlierVersion(t *testing.T) {
	s := apptest.Start(t)
	const cafe, hotel = "03-02|CAFE|-4.50||Completed", "03-04|HOTEL|-150.00||"
	for _, status := range []string{"Pending", "Completed"} {
		o := newTestUser(t, s)
		o.importInto("Main", buildCSV(cafe, hotel+status))
		reverted := o.importInto("Main", buildCSV(hotel+"Reverted"))
		assert.Equal(t, []string{"03-02|CAFE|-4.50"}, o.formatRows(), status)

		o.undoImport(reverted)
		apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.findRow("HOTEL").ID, "memo": "deposit"})
		o.importInto("Main", buildCSV(cafe, hotel+"Reverted"))
		row := o.findRow("HOTEL")
		assert.Equal(t, []any{int64(0), "deposit"}, []any{row.Amount, row.Memo}, status)

		o.importInto("Main", buildCSV(cafe, hotel+status))
		assert.Zero(t, o.findRow("HOTEL").Amount, "%s, in the earlier file again", status)
	}

	t.Run("declined and then paid", func(t *testing.T) {
		o := newTestUser(t, s)
		for range 2 {
			o.importInto("Main", buildCSV(hotel+"Declined", hotel+"Completed"))
			assert.Equal(t, []string{"03-04|HOTEL|-150.00"}, o.formatRows())
		}
	})
	t.Run("the earlier file is imported last", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("Main", buildCSV(cafe, hotel+"Reverted", "03-07|BOOKS|-9.00||Completed"))
		assert.Zero(t, o.importInto("Main", buildCSV(cafe, hotel+"Pending")).Added)
	})
}
