package archive_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestParse_StatementWithoutActivityIsValid(t *testing.T) {
	const (
		opening  = ",ID,Datetime,Type,Note,From,To,Amount (total),Beginning Balance,Ending Balance\n,,,,,,,,$12.00,\n"
		inactive = opening + ",,,,,,,,,$12.00\n"
		active   = opening + ",1,2024-03-14T10:00:00,Payment,taxi,Jo,Al,- $5.00,,\n,,,,,,,,,$7.00\n"
	)
	for text, expected := range map[string]string{
		inactive: "",
		buildZip(t, "1.csv", inactive, "2.csv", inactive):  "",
		buildZip(t, "1.csv", inactive, "2.csv", active):    "-5.00",
		buildZip(t, "a.csv", active, "none.csv", inactive): "-5.00",
	} {
		file := statementtest.Parse(t, text)
		require.Len(t, file.Accounts, 1)
		assert.Equal(t, "Venmo", file.Accounts[0].Institution)
		assert.Equal(t, expected, statementtest.FormatAmounts(file))
	}
	assert.Nil(t, statementtest.Parse(t, inactive).Accounts[0].Balance, "an undated balance is not the current one")
	ambiguous := statementtest.Parse(t, "Closing balance,03/01/2024,12.00\nDate,Text,Amount\n")
	assert.Nil(t, ambiguous.Accounts[0].Periods[0].Closing, "no row shows the date order")

	_, err := parser.Parse([]byte(strings.Replace(inactive, "$12.00", "$15.00", 1)), statement.ParseOptions{})
	assert.ErrorContains(t, err, "no row that can be read", "different balances imply missing rows")
}

func TestParse_StatementWithoutActivityTakesCurrencyOfSeries(t *testing.T) {
	const header = "Date,Text,Amount,Currency\n"
	file := statementtest.Parse(t, buildZip(t,
		"1.csv", "Period,2024-02-01,2024-02-29\nClosing balance,12.00\n"+header,
		"2.csv", header+"2024-03-14,Taxi,-5.00,EUR\n"))
	require.Len(t, file.Accounts, 1)
	require.Len(t, file.Accounts[0].Periods, 1)
	assert.Equal(t, &statement.Balance{Date: "2024-02-29", Amount: statementtest.NewUSD(1200)}, file.Accounts[0].Periods[0].Closing)
}
