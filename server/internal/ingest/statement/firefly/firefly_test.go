package firefly_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const (
	header = "journal_id,type,currency_code,amount,foreign_currency_code,foreign_amount,description,date,source_name,source_type,destination_name,destination_type,category,tags\n"
	export = `5,Withdrawal,EUR,-300.00,,,Mortgage,2024-03-20T00:00:00+01:00,Main,Asset account,House,Mortgage,Housing,
4,Transfer,EUR,100.00,USD,110.00,Exchange,2024-03-18T00:00:00+01:00,Main,Asset account,Dollar savings,Asset account,,
3,Withdrawal,EUR,-20.00,GBP,-17.00,Lunch,2024-03-15T00:30:00+01:00,Main,Asset account,Bistro,Expense account,Food,"trip,work"
2,Deposit,EUR,900.00,,,Pay,2024-03-14T00:00:00+01:00,Acme,Revenue account,Main,Asset account,Salary,
1,Opening balance,EUR,50.00,,,Initial,2024-03-01T00:00:00+01:00,Initial balance,Initial balance account,Main,Asset account,,
`
)

func TestParse_DirectionFromSourceAndDestination(t *testing.T) {
	for _, records := range []string{export, strings.ReplaceAll(export, "EUR,900", "EUR,-900")} {
		file := statementtest.Parse(t, header+records)
		assert.True(t, file.FromApp)
		require.Equal(t, "-300.00 -100.00 -20.00 900.00 300.00 110.00", statementtest.FormatAmounts(file))
		checking, loan, savings := file.Accounts[0], file.Accounts[1], file.Accounts[2]
		assert.Equal(t, &statement.Balance{Date: "2024-03-20", Amount: statementtest.NewUSD(53000)}, checking.Balance)
		assert.Equal(t, "Housing", checking.Rows[0].Details().Category.Name)
		assert.Equal(t, statement.TypeInternalTransfer, checking.Rows[1].Type)
		assert.EqualValues(t, "2024-03-15", checking.Rows[2].Date)
		assert.Equal(t, statement.Detail{
			Merchant: "Bistro", Category: statement.Category{Name: "Food"}, Tags: []string{"trip", "work"},
			OriginalAmount: statementtest.NewUSD(1700), OriginalCurrency: "GBP",
		}, checking.Rows[2].Details())
		assert.Equal(t, statement.Loan, loan.Type)
		assert.True(t, loan.Rows[0].Details().Category.Transfer)
		assert.EqualValues(t, "USD", savings.Currency)
		assert.Equal(t, statement.Savings, savings.Type)
	}
}

func TestParse_SavedAgainByASpreadsheet(t *testing.T) {
	file := statementtest.Parse(t, "Type;Amount;Currency Code;Date;Source Name;Source Type;Destination Name;Destination Type\n"+
		"Withdrawal;-4,5;eur;14/03/2024;Main;Asset account;Bistro;Expense account\nTotal;-4,5\n")
	assert.Equal(t, []string{"2024-03-14 -4.50"}, statementtest.FormatRows(file))
	assert.Equal(t, "Main", file.Accounts[0].Name)
}

func TestParse_InvalidRecordIsSkippable(t *testing.T) {
	_, err := parser.Parse([]byte(header+strings.Replace(export, "EUR,-20.00", "BTC,-20.00", 1)), statement.ParseOptions{})
	var question *statement.AmbiguityError
	require.ErrorAs(t, err, &question)
	assert.Equal(t, "4", question.Choices[0].Value)
}

func FuzzFirefly(f *testing.F) { statementtest.Fuzz(f, header, export) }
