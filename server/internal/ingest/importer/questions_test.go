package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_SavedSignYieldsToTheFile(t *testing.T) {
	const header = "Date,Description,Amount\n"
	o := newTestUser(t, apptest.Start(t))
	_, err := o.tryImport(header+"2024-01-14,Noodles,12.50\n", importer.Options{Account: "Main", Sign: statement.Invert})
	require.NoError(t, err)
	assert.Equal(t, "3.00", o.importInto("Main", header+"2024-02-14,Noodles,-3.00\n").Accounts[0].Net.Amount, "one refund contradicts nothing")
	for _, rows := range []string{
		"2024-03-14,Noodles,-9.00\n2024-03-15,Salary,900.00\n",
		"2024-03-14,Noodles,-9.00\n2024-03-15,Taxi,-8.00\n2024-03-18,Books,-7.00\n",
	} {
		_, err = o.tryImport(header+rows, importer.Options{Account: "Main"})
		assert.Equal(t, statement.OptionSign, requireAmbiguity(t, err).Option)
	}
}

func TestImport_SharedCurrencySignIsAQuestion(t *testing.T) {
	const file = "Date,Description,Amount\n2024-03-14,Noodles,-¥900\n"
	o := newTestUser(t, apptest.Start(t))
	_, err := o.tryImport(file, importer.Options{Account: "Main"})
	assert.Equal(t, importer.OptionCurrency, requireAmbiguity(t, err).Option)
	_, err = o.tryImport(file, importer.Options{Account: "Main", Currency: "JPY"})
	require.NoError(t, err)
	assert.Equal(t, 1, o.importInto("Main", file).Duplicates, "an existing account has its currency")
}

func TestImportStatement_SkipLinesAnswersAnUnreadableRow(t *testing.T) {
	client := apptest.Start(t).NewUser().NewKeyClient()
	args := apptest.Args{"account": "Main", "content": "Date,Description,Amount\n2024-03-14,Noodles,-9.00\n2024-03-15,Taxi,lots\n2024-03-18,Bus,-2.00\n"}
	failure := apptest.CallExpectingError(client, api.ImportStatement, args, api.CodeValidation)
	assert.Contains(t, failure.Message, `skip_lines="3"`)
	assert.EqualValues(t, "3", failure.Details["line"])
	result := apptest.Call(client, api.ImportStatement, apptest.Args{"account": "Main", "content": args["content"], "skip_lines": "3"}).Data
	assert.Equal(t, 2, result.Added)
	assert.Equal(t, []int{3}, result.SkippedLines)
}

func TestImport_PositionsWithoutADate(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	report := o.importInto("Broker", "Symbol,Quantity,Price,Market Value\nWRLD,5,100.00,500.00\nCash,,,40.00\n")
	assert.Equal(t, "540.00", apptest.Call(o.NewKeyClient(), api.GetNetWorth, nil).Data.NetWorth)
	assert.Len(t, apptest.Call(o.NewKeyClient(), api.ListHoldings, nil).Data, 1)
	o.undoImport(report)
	assert.Empty(t, o.listAccounts())
}
