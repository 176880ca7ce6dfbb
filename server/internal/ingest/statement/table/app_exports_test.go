package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
)

const (
	mintExport = `Date,Description,Original Description,Amount,Transaction Type,Category,Account Name,Labels,Notes
3/14/2024,Corner Shop,CORNER SHOP 0042,42.10,debit,Groceries,Travel Visa,Holiday,for the picnic
3/15/2024,Acme,ACME PAYROLL,1250.00,credit,Paycheck,Everyday Checking,,
`
	monarchExport = `Date,Merchant,Category,Account,Original Statement,Notes,Amount,Tags
2024-03-14,Corner Shop,Groceries,Travel Visa,CORNER SHOP 0042,for the picnic,-42.10,Holiday
2024-03-15,Acme,Paycheck,Everyday Checking,ACME PAYROLL,,1250.00,
`
	ynabExport = `"Account","Flag","Date","Payee","Category Group/Category","Category Group","Category","Memo","Outflow","Inflow","Cleared"
"Main","","03/14/2024","Market","Food: Groceries","Food","Groceries","Split (1/2) bread",$30.00,$0.00,"Uncleared"
"Main","","03/14/2024","Market","Home: Garden","Home","Garden","Split (2/2) seeds",$12.10,$0.00,"Uncleared"
"Main","","03/15/2024","Transfer : Rainy day","","","","",$100.00,$0.00,"Cleared"
`
	actualExport = `Account,Date,Payee,Notes,Category,Amount,Split_Amount,Cleared
Main,2024-03-14,Market,(SPLIT INTO 2) ,,0,-42.1,Not cleared
Main,2024-03-14,Market,(SPLIT 1 OF 2) bread,Food: Groceries,-30,0,Not cleared
Main,2024-03-14,Market,(SPLIT 2 OF 2) seeds,Home: Garden,-12.1,0,Not cleared
Main,2024-03-15,Starting Balance,,Starting Balances,-100,0,Cleared
`
)

func TestAppExport_MintAndMonarch(t *testing.T) {
	for _, text := range []string{mintExport, monarchExport} {
		file := statementtest.Parse(t, text)
		assert.True(t, file.FromApp)
		assert.Equal(t, []string{"2024-03-14 -42.10", "2024-03-15 1250.00"}, statementtest.FormatRows(file))
		require.Len(t, file.Accounts, 2)
		card := file.Accounts[0]
		assert.Equal(t, "Travel Visa", card.Name)
		assert.Equal(t, statement.Credit, card.Type)
		assert.Equal(t, statement.Checking, file.Accounts[1].Type)
		assert.Equal(t, "CORNER SHOP 0042", card.Rows[0].Description)
		assert.Equal(t, statement.Detail{
			Merchant: "Corner Shop", Category: statement.Category{Name: "Groceries"}, Notes: "for the picnic", Tags: []string{"Holiday"},
		}, card.Rows[0].Details())
	}
}

func TestAppExport_MergesSplitLines(t *testing.T) {
	for _, text := range []string{ynabExport, actualExport} {
		file := statementtest.Parse(t, text)
		assert.Equal(t, []string{"2024-03-14 -42.10", "2024-03-15 -100.00"}, statementtest.FormatRows(file))
		actual := file.Accounts[0].Rows
		assert.False(t, actual[0].Pending, "not yet cleared is not pending")
		assert.Equal(t, []statement.Split{
			{Amount: statement.NewAmount(-3000, "USD"), Category: statement.Category{Group: "Food", Name: "Groceries"}, Notes: "bread"},
			{Amount: statement.NewAmount(-1210, "USD"), Category: statement.Category{Group: "Home", Name: "Garden"}, Notes: "seeds"},
		}, actual[0].Details().Splits)
		assert.True(t, actual[1].Details().Category.Transfer)
	}
}

func TestAppExport_AccountAsPayeeIsTransfer(t *testing.T) {
	file := statementtest.Parse(t, "Account,Date,Payee,Notes,Category,Amount\nMain,2024-03-14,Rainy day,,,-30\nRainy day,2024-03-14,Main,,,30\n"+
		"Main,2024-03-15,Rainy day,,Fees,-2\nMain,2024-03-18,Shop,,,-7\n")
	var transfers []bool
	for _, account := range file.Accounts {
		for _, row := range account.Rows {
			transfers = append(transfers, row.Details().Category.Transfer)
		}
	}
	assert.Equal(t, []bool{true, false, false, true}, transfers)
}
