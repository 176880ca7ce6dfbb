package importer_test

import (
	"context"
	"encoding/base64"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

const cardFile = `Transaction Date,Post Date,Description,Category,Type,Amount
03/13/2024,03/14/2024,CORNER BOOKS,Shopping,Sale,-60.00
03/15/2024,03/15/2024,AUTOMATIC PAYMENT - THANK YOU,,Payment,200.00
03/16/2024,03/18/2024,CORNER BOOKS,Shopping,Return,15.50
`

func (o testUser) getCashFlow(start, end string) (income, expenses string) {
	total := apptest.Call(o.NewKeyClient(), api.GetIncomeVsExpenses, apptest.Args{"start_date": start, "end_date": end}).Total
	return total.Income, total.Expenses
}

func requireAmbiguity(t *testing.T, err error) *statement.AmbiguityError {
	t.Helper()
	var asked *statement.AmbiguityError
	require.ErrorAs(t, err, &asked)
	return asked
}

func TestImport_CardFileHasNoIncome(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	report := o.importInto("", cardFile)
	assert.Equal(t, "credit", report.Accounts[0].Type)
	income, expenses := o.getCashFlow("2024-03-01", "2024-03-31")
	assert.Equal(t, []string{"0.00", "44.50"}, []string{income, expenses})
}

func TestImport_ResolvesAccount(t *testing.T) {
	s := apptest.Start(t)
	march := []string{"03-01|BAKERY|-5.00", "03-02|BOOKS|-9.00"}

	t.Run("by the bank's number, which is not stored", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("", buildOFX("5550001234", march...))
		o.importInto("", buildOFX("555-000-1234", "04-01|TAXI|-7.00"))
		o.importInto("", buildOFX("5550009999", "04-02|BUS|-2.00"))
		accounts := o.listAccounts()
		require.Len(t, accounts, 2)
		assert.Equal(t, []string{"Checking", "1234", "Checking 2"}, []string{accounts[0].Name, accounts[0].Mask, accounts[1].Name})
		assert.NotContains(t, accounts[0].ExternalID, "5550001234")
	})
	t.Run("overlapping rows are not doubled into a new account", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importInto("Everyday", buildCSV(march...))
		for _, file := range []string{buildCSV(march...), buildOFX("5550001234", march...)} {
			_, err := o.tryImport(file, importer.Options{})
			asked := requireAmbiguity(t, err)
			assert.Equal(t, []string{importer.OptionAccount, "Everyday"}, []string{asked.Option, asked.Choices[0].Value})
		}
		tied := o.importInto("Everyday", buildOFX("5550001234", march...))
		assert.Equal(t, 2, o.importInto("", buildOFX("5550001234", march...)).Duplicates, "the number is now known")

		_, err := o.tryImport(buildOFX("5550001234", march...), importer.Options{Account: "Other"})
		assert.ErrorContains(t, err, "Everyday already holds 2")
		o.undoImport(tied)
		assert.Empty(t, o.listAccounts()[0].ExternalID)
	})
	t.Run("one account for each currency", func(t *testing.T) {
		o := newTestUser(t, s)
		file := "Date,Description,Amount,Currency\n2024-03-01,A,-1.50,EUR\n2024-03-02,B,-300,JPY\n"
		o.importInto("Travel", file)
		assert.Equal(t, 2, o.importInto("Travel", file).Duplicates)
		assert.Equal(t, []string{"03-01|A|-1.50", "03-02|B|-300"}, o.formatRows())
		assert.Equal(t, "Travel JPY", o.listAccounts()[1].Name)

		_, err := o.tryImport(buildOFX("1", march...), importer.Options{Account: "Travel"})
		assert.ErrorContains(t, err, "the file is in USD, and Travel is in EUR")
		_, err = o.tryImport(buildCSV("03-05|C|-1.50"), importer.Options{Account: "Travel JPY"})
		assert.ErrorContains(t, err, "line 2: -1.50 has more than the 0 decimal places of JPY")
	})
}

func TestImport_SavesParseOptions(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	file := func(row string) string { return "Date,Description,Amount\n" + row + "\n" }
	_, err := o.tryImport(file("01/02/2024,Noodles,12.50"), importer.Options{Account: "Card"})
	assert.Equal(t, statement.OptionDateOrder, requireAmbiguity(t, err).Option)
	_, err = o.tryImport(file("01/02/2024,Noodles,12.50"), importer.Options{Account: "Card", ParseOptions: statement.ParseOptions{DateOrder: statement.MDY}})
	assert.Equal(t, statement.OptionSign, requireAmbiguity(t, err).Option)
	assert.Empty(t, o.listAccounts())

	answered, err := o.tryImport(file("01/02/2024,Noodles,12.50"), importer.Options{Account: "Card", ParseOptions: statement.ParseOptions{DateOrder: statement.MDY, Sign: statement.Invert}})
	require.NoError(t, err)
	o.importInto("Card", file("02/03/2024,Taxi,8.00"))
	o.importInto("Card", file("03/20/2024,Noodles,-12.50"))
	assert.Equal(t, []string{"01-02|Noodles|-12.50", "02-03|Taxi|-8.00", "03-20|Noodles|12.50"}, o.formatRows())

	_, err = o.tryImport(file("04/05/2024,Taxi,8.00"), importer.Options{Account: "Another"})
	assert.Equal(t, statement.OptionDateOrder, requireAmbiguity(t, err).Option)
	o.undoImport(answered)
	_, err = o.tryImport(file("04/05/2024,Taxi,8.00"), importer.Options{Account: "Card"})
	assert.Equal(t, statement.OptionDateOrder, requireAmbiguity(t, err).Option)
}

func TestImport_AppExportCreatesCategoriesAndUndoRemovesThem(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	categories := func() int { return len(apptest.Call(o.NewKeyClient(), api.ListCategories, nil).Data) }
	before := categories()
	report := o.importInto("", `Account,Date,Payee,Category Group,Category,Memo,Tags,Outflow,Inflow
Main,2024-03-01,Starting Balance,Inflow,Ready to Assign,,,0,500.00
Main,2024-03-02,Acme,Side work,Tutoring,,,0,80.00
Main,2024-03-14,Market,Everyday,Groceries,Split (1/2) bread,"party,home",30.00,0
Main,2024-03-14,Market,Hobbies,Beekeeping,Split (2/2) wax,,12.10,0
Main,2024-03-15,Transfer : Rainy day,,,spare,,100.00,0
Rainy day,2024-03-15,Transfer : Main,,,,,0,100.00
`)
	income, expenses := o.getCashFlow("2024-03-01", "2024-03-31")
	assert.Equal(t, []string{"80.00", "42.10"}, []string{income, expenses})
	rows := o.listTransactions()
	split := rows[2]
	assert.Equal(t, []string{"party", "home"}, split.Tags)
	assert.Equal(t, []string{"groceries", "Beekeeping", "wax"}, []string{split.Splits[0].Category.SystemKey, split.Splits[1].Category.Name, split.Splits[1].Memo})
	assert.Equal(t, []string{"spare", rows[4].ID}, []string{rows[3].Memo, rows[3].Pair.ID})

	o.undoImport(report)
	assert.Empty(t, o.formatRows())
	assert.Empty(t, o.listAccounts())
	assert.Equal(t, before, categories())
	_, undoErr := o.Server.Importer.Undo(t.Context(), o.ID, report.ID)
	assert.Equal(t, api.CodeNotFound, api.CodeOf(undoErr))
}

func TestImport_SetsBalancesAndHoldings(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	portfolio := func(date, units string) string {
		return "<OFX><INVSTMTRS><DTASOF>" + date + "<CURDEF>USD<INVACCTFROM><ACCTID>77001</INVACCTFROM><INVPOSLIST><POSSTOCK><UNIQUEID>S1<UNITS>" + units +
			"<UNITPRICE>10<MKTVAL>" + units + "0</POSSTOCK></INVPOSLIST><INVBAL><AVAILCASH>5</INVBAL></INVSTMTRS></OFX>"
	}
	state := func() []string {
		key := o.NewKeyClient()
		return []string{apptest.Call(key, api.ListAccounts, nil).Data[0].Balance.Amount, apptest.Call(key, api.ListHoldings, nil).Data[0].Quantity}
	}
	o.importInto("", portfolio("20240331", "3"))
	april := o.importInto("", portfolio("20240430", "4"))
	o.importInto("", portfolio("20240229", "2"))
	assert.Equal(t, []string{"45.00", "4"}, state(), "an older statement changes neither")
	o.undoImport(april)
	assert.Equal(t, []string{"35.00", "3"}, state())

	card, err := o.tryImport(cardFile, importer.Options{Balance: "-100", AsOf: "2024-03-15"})
	require.NoError(t, err)
	assert.Equal(t, "-84.50", apptest.Call(o.NewKeyClient(), api.GetAccount, apptest.Args{"id": card.Accounts[0].AccountID}).Data.Balance.Amount)
}

func TestImport_IsAtomic(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := o.Server.Importer.Import(ctx, importer.Request{
		Viewer: ledger.Owner(o.ID), Data: generateBankFile(4100),
		Progress: func(done, total int) {
			assert.Less(t, done, total)
			assert.Empty(t, o.listAccounts(), "nothing shows before the end")
			assert.Empty(t, o.formatRows())
			interrupt()
		},
	})
	require.ErrorIs(t, err, context.Canceled)
	var left int64
	require.NoError(t, o.Server.DB.Query(t.Context()).Table("transactions").Count(&left).Error)
	assert.Zero(t, left)
	assert.Empty(t, o.listAccounts())
}

func TestImport_ConcurrentImportsAddRowsOnce(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			_, err := o.tryImport(cardFile, importer.Options{Account: "Card"})
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Len(t, o.formatRows(), 3)
}

func TestImportStatement_PreviewsReplaysAndValidates(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	key := o.NewKeyClient()
	preview := apptest.Call(key, api.ImportStatement, apptest.Args{"content": cardFile, "dry_run": true}).Data
	assert.Equal(t, 3, preview.Added)
	assert.Empty(t, o.listAccounts())

	args := apptest.Args{"content_base64": base64.StdEncoding.EncodeToString([]byte(cardFile)), "idempotency_key": "once"}
	first := apptest.Call(key, api.ImportStatement, args).Data
	assert.Equal(t, preview.ImportCounts, first.ImportCounts)
	assert.Equal(t, first, apptest.Call(key, api.ImportStatement, args).Data, "a replay")

	undone, err := o.Server.Undo.UndoSince(t.Context(), o.ID, key.Connection.ID, key.Connection.CreatedAt)
	require.NoError(t, err)
	assert.Equal(t, 1, undone.UndoneCount)
	assert.True(t, apptest.Call(key, api.ImportStatement, args).Data.Undone)
	assert.Empty(t, o.formatRows())

	rejection := apptest.CallExpectingError(key, api.ImportStatement, apptest.Args{"content": "Date,Text,Amount\n2024-01-02,Taxi,8.00\n"}, api.CodeValidation)
	assert.Equal(t, "sign", rejection.Field())
	assert.Contains(t, rejection.Message, `sign="invert" if it is money spent`)
	rejection = apptest.CallExpectingError(key, api.ImportStatement, apptest.Args{"content": cardFile + "03/19/2024,03/19/2024,X,,Sale,n/a\n"}, api.CodeValidation)
	assert.Contains(t, rejection.Message, "line 5")
	apptest.CallExpectingError(key, api.ImportStatement, apptest.Args{}, api.CodeValidation)
	foreign := o.Server.NewUser().CreateAccount("Theirs", ledger.Credit)
	apptest.CallExpectingError(key, api.ImportStatement, apptest.Args{"content": cardFile, "account": foreign.ID}, api.CodeNotFound)
	apptest.CallExpectingError(key, api.ImportStatement, apptest.Args{"content": strings.Repeat("x", api.MaxStatementBytes+1)}, api.CodeTooLarge)
	apptest.CallExpectingError(o.NewKeyClient(apptest.WithHiddenFields(api.FieldMemo)), api.ImportStatement, apptest.Args{"content": cardFile}, api.CodeDataExcluded)
	apptest.CallExpectingError(o.NewKeyClient(apptest.WithoutCategories(o.GetCategory("gifts").ID)), api.ImportStatement, apptest.Args{"content": cardFile}, api.CodeDataExcluded)
	assert.Empty(t, o.listAccounts())
}
