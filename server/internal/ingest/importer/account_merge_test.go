package importer_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/server/internal/planning/recurring"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// mergeFixture has two accounts, "Copy" to be merged into "Main".
type mergeFixture struct {
	*apptest.User
	t          *testing.T
	main, copy *ledger.Account
	visitor    *pagetest.Visitor
	client     *apptest.Client
}

func newMergeFixture(t *testing.T) mergeFixture {
	user := apptest.Start(t).NewUser()
	return mergeFixture{user, t, user.CreateAccount("Main", ledger.Checking), user.CreateAccount("Copy", ledger.Checking), user.SignIn(), user.NewKeyClient()}
}

func (f mergeFixture) openPreview() *pagetest.Page {
	return f.visitor.Get("/accounts/"+f.copy.ID).Follow("Merge into another account").Press("Preview", pagetest.Fields{"into": "Main"}).OK()
}

func (f mergeFixture) undoMerge() *pagetest.Page {
	return f.visitor.Get("/accounts").Press("Undo merging Copy")
}

func (f mergeFixture) getRow(row *ledger.Transaction) api.Transaction {
	return apptest.Call(f.client, api.GetTransaction, apptest.Args{"id": row.ID}).Data
}

func (f mergeFixture) getMarchExpenses() string {
	return apptest.Call(f.client, api.GetMonthSummary, apptest.Args{"month": "2026-03"}).Data.TotalExpenses
}

func (f mergeFixture) editRow(row *ledger.Transaction, edit func()) {
	edit()
	f.Write(func(v *ledger.View) error { return v.SaveEdited(row) })
}

func (f mergeFixture) requireTotalsEqualRows() {
	f.t.Helper()
	f.Read(func(v *ledger.View) error {
		differences, err := v.Totals.Compare()
		require.Empty(f.t, differences)
		return err
	})
}

var versionPattern = regexp.MustCompile(`"version":\d+`)

// snapshotState returns the responses of the reads that a merge affects, without row versions.
func (f mergeFixture) snapshotState() (bodies []string) {
	for _, op := range []*api.Operation{api.ListAccounts.Operation, api.ListRecurring.Operation, api.ListHoldings.Operation, api.GetNetWorth.Operation} {
		bodies = append(bodies, string(f.client.Send(op, nil).Body))
	}
	rows := f.client.Send(api.ListTransactions.Operation, apptest.Args{"page_size": 100, "include_totals": true})
	return append(bodies, versionPattern.ReplaceAllString(string(rows.Body), ""), f.getMarchExpenses())
}

func TestAccountMerge_SurvivorInheritsEditsAndUndoRestoresBothAccounts(t *testing.T) {
	f := newMergeFixture(t)
	var survivors, duplicates []*ledger.Transaction
	for i, merchant := range []string{"Market", "Garage", "Bookshop", "Savings deposit"} {
		date := money.Date("2026-03-02").AddDays(3 * i)
		survivors = append(survivors, f.AddTransaction(f.main, date, int64(-1000*(i+1)), merchant, ""))
		duplicates = append(duplicates, f.AddTransaction(f.copy, date.AddDays(1), int64(-1000*(i+1)), merchant, ""))
	}
	moved := f.AddTransaction(f.copy, "2026-03-20", -500, "Cinema", "")
	partner := f.AddTransaction(f.CreateAccount("Savings", ledger.Savings), "2026-03-12", 4000, "Deposit", "")
	f.editRow(duplicates[0], func() {
		duplicates[0].Splits = []ledger.SplitLine{{Amount: -600, Category: f.GetCategory("groceries")}, {Amount: -400, Category: f.GetCategory("pets")}}
	})
	f.editRow(duplicates[1], func() { duplicates[1].Category = f.GetCategory("gas") })
	for i, row := range []*ledger.Transaction{survivors[2], duplicates[2]} {
		f.editRow(row, func() {
			row.Category = f.GetCategory([]string{"shopping", "travel"}[i])
			row.Memo = []string{"for school", "atlas"}[i]
			row.Tags = []string{[]string{"kids", "trip"}[i]}
		})
	}
	duplicates[3].PairWith(partner, f.GetCategory("transfer"))
	f.SetBalance(f.copy, "2026-03-01", 200_00)
	f.Write(func(v *ledger.View) error {
		require.NoError(t, recurring.SaveRule(v, recurring.Rule{AccountID: f.copy.ID, Merchant: "Gym", Amount: -900, Frequency: recurring.Monthly, FirstDue: v.Today()}))
		require.NoError(t, networth.SaveHolding(v, networth.Holding{AccountID: f.copy.ID, AssetType: "stock", Name: "AAA", Quantity: "1", Price: "5", AsOf: v.Today()}))
		return v.Save(duplicates[3], partner)
	})
	before := f.snapshotState()

	preview := f.openPreview()
	assert.Equal(t, []string{"1", "4", "1"}, []string{preview.Find(".stats dd").Eq(0).Text(), preview.Find(".stats dd").Eq(1).Text(), preview.Find(".stats dd").Eq(2).Text()})
	assert.Contains(t, preview.Find("#conflicts td").Eq(1).Text(), "Travel")
	assert.Contains(t, preview.Find("#conflicts td").Eq(2).Text(), "Shopping")
	require.Equal(t, before, f.snapshotState())
	preview.Press("Merge").OK()

	assert.Equal(t, "65.00", f.getMarchExpenses())
	assert.Len(t, apptest.Call(f.client, api.ListTransactions, apptest.Args{"account_id": f.main.ID}).Data, 5)
	assert.Equal(t, "100.00", apptest.Call(f.client, api.GetAccount, apptest.Args{"id": f.main.ID}).Data.Balance.Amount, "expected 95.00 in cash and a holding of 5.00")
	assert.Len(t, f.getRow(survivors[0]).Splits, 2)
	assert.Equal(t, f.GetCategory("gas").ID, f.getRow(survivors[1]).CategoryID)
	assert.Equal(t, "for school\natlas", f.getRow(survivors[2]).Memo)
	assert.ElementsMatch(t, []string{"kids", "trip"}, f.getRow(survivors[2]).Tags)
	assert.Equal(t, partner.ID, f.getRow(survivors[3]).TransferPairID)
	assert.Equal(t, survivors[3].ID, f.getRow(partner).TransferPairID)
	assert.Equal(t, f.main.ID, f.getRow(moved).AccountID)
	assert.Equal(t, f.main.ID, apptest.Call(f.client, api.ListRecurring, nil).Data[0].AccountID)
	apptest.CallExpectingError(f.client, api.GetTransaction, apptest.Args{"id": duplicates[0].ID}, api.CodeNotFound)
	apptest.CallExpectingError(f.client, api.GetAccount, apptest.Args{"id": f.copy.ID}, api.CodeNotFound)
	f.requireTotalsEqualRows()

	assert.Zero(t, f.undoMerge().OK().Find("#merges").Length())
	assert.Equal(t, before, f.snapshotState())
	f.requireTotalsEqualRows()
}

func TestAccountMerge_ImportedCopiesDatedOneDayApartCountOnce(t *testing.T) {
	f := newMergeFixture(t)
	importRows := func(accountName, rows string) api.Import {
		return apptest.Call(f.client, api.ImportStatement, apptest.Args{"account": accountName, "sign": "keep", "content": "Date,Description,Amount\n" + rows}).Data
	}
	mainImport := importRows("Main", "2026-03-02,Bakery,-5.00\n2026-03-04,Books,-9.00\n2026-03-05,Garage,-80.00\n")
	importRows("Copy", "2026-03-03,BAKERY 3,-5.00\n2026-03-05,BOOKS 12,-9.00\n2026-03-06,GARAGE 7,-80.00\n")

	f.openPreview().Press("Merge").OK()
	assert.Equal(t, "94.00", f.getMarchExpenses())
	f.undoMerge().OK()
	assert.Equal(t, "188.00", f.getMarchExpenses())

	_, err := f.Server.Importer.Undo(t.Context(), f.ID, mainImport.ID)
	require.NoError(t, err)
	assert.Empty(t, apptest.Call(f.client, api.ListTransactions, apptest.Args{"account_id": f.main.ID}).Data, "the undo removes the inherited listings")
	f.requireTotalsEqualRows()
}

func TestAccountMerge_PostedCopyReplacesPendingCopy(t *testing.T) {
	f := newMergeFixture(t)
	pending := &ledger.Transaction{Account: f.main, Date: "2026-03-02", Amount: -900, Description: "BOOKS", Memo: "atlas", Pending: true, Source: ledger.FromImport}
	posted := &ledger.Transaction{Account: f.copy, Date: "2026-03-04", Amount: -900, Description: "BOOKS", Source: ledger.FromImport}
	f.Write(func(v *ledger.View) error { return v.Insert(pending, posted) })

	f.openPreview().Press("Merge").OK()
	assert.Equal(t, "atlas", f.getRow(posted).Memo)
	assert.Equal(t, "9.00", f.getMarchExpenses())
	f.requireTotalsEqualRows()
}

func TestAccountMerge_AgentDeletionCanStillBeUndone(t *testing.T) {
	f := newMergeFixture(t)
	f.AddTransaction(f.main, "2026-03-02", -500, "Bakery", "")
	undoDeletion := func(row *ledger.Transaction) func() int {
		answer := f.client.Send(api.DeleteTransaction.Operation, apptest.Args{"id": row.ID})
		require.Nil(t, answer.Err)
		return func() int {
			report, err := f.Server.Undo.UndoRequest(t.Context(), f.ID, answer.Header.Get(api.HeaderRequestID))
			require.NoError(t, err)
			return report.UndoneCount
		}
	}
	unique := f.AddTransaction(f.copy, "2026-03-09", -900, "Books", "")
	undoUnique := undoDeletion(unique)
	undoDuplicate := undoDeletion(f.AddTransaction(f.copy, "2026-03-02", -500, "Bakery", ""))
	f.openPreview().Press("Merge").OK()

	assert.Equal(t, 1, undoUnique())
	assert.Equal(t, f.main.ID, f.getRow(unique).AccountID)
	assert.Zero(t, undoDuplicate(), "the merged account already has that transaction")
	assert.Equal(t, "14.00", f.getMarchExpenses())
	f.undoMerge().OK()
	assert.Equal(t, f.copy.ID, f.getRow(unique).AccountID)
	assert.Equal(t, 1, undoDuplicate())
	f.requireTotalsEqualRows()
}

func TestAccountMerge_UndoThatRevealsRowsNeedsReauthentication(t *testing.T) {
	f := newMergeFixture(t)
	f.AddTransaction(f.copy, "2026-03-09", -900, "Clinic", "")
	f.openPreview().Press("Merge").OK()
	restricted := f.NewKeyClient(apptest.WithoutAccounts(f.main.ID))

	warning := f.undoMerge()
	assert.Empty(t, apptest.Call(restricted, api.ListTransactions, nil).Data)
	warning.Press("Go ahead", pagetest.Fields{"password": f.Password}).OK()
	assert.Len(t, apptest.Call(f.client, api.ListAccounts, nil).Data, 2)
}

func TestAccountMerge_LaterMergeMustBeUndoneFirst(t *testing.T) {
	f := newMergeFixture(t)
	third := f.CreateAccount("Third", ledger.Checking)
	for _, account := range []*ledger.Account{f.main, f.copy, third} {
		f.AddTransaction(account, "2026-03-02", -500, "Bakery", "")
	}
	f.MergeAccounts(f.copy, f.main)
	f.MergeAccounts(f.main, third)
	assert.Equal(t, "5.00", f.getMarchExpenses())
	assert.Contains(t, f.undoMerge().Problems(), "later merge of Main into Third")

	f.Write(func(v *ledger.View) error { return v.Metadata.DeleteAccount(third.ID) })
	var rowCount int64
	require.NoError(t, f.Server.DB.Query(t.Context()).Table("transactions").Count(&rowCount).Error)
	assert.Zero(t, rowCount, "deleting an account also deletes its hidden duplicates")
	f.requireTotalsEqualRows()
}

// The expected values come from a second user, whose one account has each transaction once.
func TestAccountMerge_ReportsEqualThoseOfOneAccount(t *testing.T) {
	f := newMergeFixture(t)
	reference := f.Server.NewUser()
	single := reference.CreateAccount("Main", ledger.Checking)
	random := rand.New(rand.NewPCG(13, 2))
	var rows, referenceRows []*ledger.Transaction
	for i := range 900 {
		row := ledger.Transaction{
			Account: single, Date: f.Today().AddDays(-random.IntN(150)), Amount: int64(-100 - i), Description: fmt.Sprint("Shop ", i), Source: ledger.FromImport,
		}
		if i%10 == 0 {
			row.Amount = -row.Amount
		}
		referenceRows = append(referenceRows, new(row))
		row.Account = f.main
		if i%3 != 0 {
			rows = append(rows, new(row))
		}
		row.Memo = "copied"
		row.Account = f.copy
		if i%3 != 1 {
			rows = append(rows, new(row))
		}
	}
	f.Write(func(v *ledger.View) error { return v.Insert(rows...) })
	reference.Write(func(v *ledger.View) error { return v.Insert(referenceRows...) })
	f.SetBalance(f.copy, f.Today().AddDays(-75), 100_000)
	reference.SetBalance(single, f.Today().AddDays(-75), 100_000)
	before := f.snapshotState()

	assert.Equal(t, 300, f.MergeAccounts(f.copy, f.main).DuplicateCount)
	idPattern := regexp.MustCompile(`[0-9a-f-]{36}`)
	period := apptest.Args{"start_date": f.Today().AddDays(-100), "end_date": f.Today().AddDays(-3)}
	referenceClient := reference.NewKeyClient()
	for op, arguments := range map[*api.Operation]apptest.Args{
		api.ListAccounts.Operation: nil, api.GetNetWorthHistory.Operation: {"period": "6mo"}, api.GetCashFlowForecast.Operation: nil,
		api.GetIncomeVsExpenses.Operation: period, api.GetSpendingByCategory.Operation: period,
	} {
		expected := idPattern.ReplaceAllString(string(referenceClient.Send(op, arguments).Body), "")
		assert.Equal(t, expected, idPattern.ReplaceAllString(string(f.client.Send(op, arguments).Body), ""), op.Name)
	}
	assert.Equal(t, 600, apptest.Call(f.client, api.SearchTransactions, apptest.Args{"q": "copied", "include_totals": true}).Totals.Count)
	f.requireTotalsEqualRows()

	f.undoMerge().OK()
	assert.Equal(t, before, f.snapshotState())
	f.requireTotalsEqualRows()
}
