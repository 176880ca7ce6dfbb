package table_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestSign_FeesReversalsAndSplits(t *testing.T) {
	for name, c := range map[string]struct{ text, expected string }{
		"YNAB 4, a split and a starting balance": {
			"Account,Date,Payee,Master Category,Sub Category,Memo,Outflow,Inflow,Running Balance\nMain,2024-03-13,Starting Balance,Income,Now,,0.00,9.00,9.00\n" +
				"Main,2024-03-14,Shop,Daily,Food,(Split 1/2),3.00,0.00,6.00\nMain,2024-03-14,Shop,Daily,Home,(Split 2/2),2.00,0.00,4.00\n",
			"9.00 -5.00",
		},
		"a fee given back": {
			"Date,Text,Money in,Money out,Fee\n2024-03-14,Shop,,-7.00,\n2024-03-15,Alert,,,-0.50\n2024-03-18,Correction,,,0.50\n", "-7.00 -0.50 0.50",
		},
		"a reversal that the balance confirms": {
			"Date,Text,Debit,Credit,Balance\n2024-03-14,Shop,7.00,,3.00\n2024-03-15,Shop,-2.00,,5.00\n", "-7.00 2.00",
		},
		"a column for each currency": {
			"Date,Text,CAD$,USD$\n2024-03-14,Shop,-7.00,\n2024-03-15,Payment - thank you,90.00,\n2024-03-18,Interest,,0.50\n",
			"-7.00 90.00 0.50",
		},
	} {
		assert.Equal(t, c.expected, statementtest.FormatAmounts(statementtest.Parse(t, c.text)), name)
	}
}

func TestSign_RejectsUnsignedCardPayment(t *testing.T) {
	const charges = "Date,Text,Amount\n2024-03-14,Shop,9.00\n2024-03-15,Insurer autopay,4.00\n"
	_, err := parser.Parse([]byte(charges), statement.ParseOptions{Sign: statement.Invert})
	require.NoError(t, err)
	_, err = parser.Parse([]byte(charges+"2024-03-18,AUTOPAY 0042,13.00\n"), statement.ParseOptions{Sign: statement.Invert})
	assert.ErrorContains(t, err, "line 4: amounts have no sign")
}

func TestStatus_SkipsFailedPayments(t *testing.T) {
	text := "Date,Name,Amount,Status\n2024-03-14,Lee,-20.00,TRANSFER FAILED\n2024-03-14,Cafe,-4.00,Card declined\n"
	for delta := range 9 {
		text += fmt.Sprintf("2024-03-15,Bus,-2.00,Done by route %d\n", delta)
	}
	file := statementtest.Parse(t, text)
	assert.Len(t, statementtest.FormatRows(file), 9)
	assert.Equal(t, []int{2, 3}, file.Skipped)
}

func TestCurrency_InflowUsesTargetAmount(t *testing.T) {
	file := statementtest.Parse(t, "Date,Direction,Source amount,Source currency,Target amount,Target currency,Reference\n"+
		"2024-03-14,IN,200.00,USD,184.00,EUR,Invoice\n2024-03-15,OUT,30.00,EUR,25.70,GBP,Books\n")
	require.Len(t, file.Accounts, 1)
	assert.EqualValues(t, "EUR", file.Accounts[0].Currency)
	assert.Equal(t, []string{"2024-03-14 184.00", "2024-03-15 -30.00"}, statementtest.FormatRows(file))
}

func TestSign_OneMinusDoesNotOverrideFlags(t *testing.T) {
	const flagged = "Date,Text,Amount,Dr/Cr\n2024-03-14,Acme,900.00,CR\n2024-03-15,Shop,40.00,DR\n2024-03-16,Bus,2.00,DR\n2024-03-17,Kiosk,-2.00,"
	known := []string{"2024-03-14 900.00", "2024-03-15 -40.00", "2024-03-16 -2.00"}
	assert.Equal(t, append(known, "2024-03-17 2.00"), statementtest.FormatRows(statementtest.Parse(t, flagged+"DR\n")))
	assert.Equal(t, append(known, "2024-03-17 -2.00"), statementtest.FormatRows(statementtest.Parse(t, flagged+"\n")))
}

func TestDates_PostingColumnMayContainPending(t *testing.T) {
	file := statementtest.Parse(t, "Posted,Purchase date,Text,Amount\nPending,2024-03-18,Bus,-2.00\nPending,2024-03-17,Cafe,-4.00\n2024-03-15,2024-03-13,Shop,-9.00\n")
	assert.Equal(t, []string{"2024-03-18 -2.00", "2024-03-17 -4.00", "2024-03-15 -9.00"}, statementtest.FormatRows(file))
	assert.True(t, file.Accounts[0].Rows[0].Pending)
}

func TestDates_RejectsMissingYear(t *testing.T) {
	for _, date := range []string{"14/03", "March 14"} {
		_, err := parser.Parse([]byte("Date,Text,Amount\n"+date+",Bus,-2.00\n"), statement.ParseOptions{})
		assert.ErrorContains(t, err, fmt.Sprintf("line 2: the date %q has no year", date))
	}
}

func TestCurrency_SeparateForDebitAndCredit(t *testing.T) {
	file := statementtest.Parse(t, "Date;Text;Debit;Debit currency;Credit;Credit currency\n2024-03-14;Shop;9.00;CHF;;\n2024-03-15;Exchange;50.00;CHF;52.00;EUR\n2024-03-16;Lee;;;7.00;EUR\n")
	require.Len(t, file.Accounts, 2)
	assert.EqualValues(t, "CHF", file.Accounts[0].Currency)
	assert.Len(t, file.Accounts[0].Rows, 2)
	assert.Equal(t, []string{"2024-03-14 -9.00", "2024-03-15 -50.00", "2024-03-15 52.00", "2024-03-16 7.00"}, statementtest.FormatRows(file))
}

func TestCurrency_IgnoresForeignAmountWithSameName(t *testing.T) {
	file := statementtest.Parse(t, "Date,Text,Foreign currency,Amount,Rate,Amount,Currency\n2024-03-14,Hotel,USD,-100.00,0.92,-92.00,EUR\n")
	assert.Equal(t, []string{"2024-03-14 -92.00"}, statementtest.FormatRows(file))
}

func TestSign_DirectionFlags(t *testing.T) {
	expected := []string{"2024-03-14 -40.00", "2024-03-15 -2.00", "2024-03-16 30.00"}
	const marked = "Date,Text,Amount,%s\n2024-03-14,Shop,40.00,%s\n2024-03-15,Bus,2.00,%s\n2024-03-16,Lee,30.00,%s\n"
	assert.Equal(t, expected, statementtest.FormatRows(statementtest.Parse(t, fmt.Sprintf(marked, "Marker", "", "", "CR"))))
	assert.Equal(t, expected, statementtest.FormatRows(statementtest.Parse(t, fmt.Sprintf(marked, "Income/Expense", "Exp.", "Transfer-Out", "Transfer-In"))))

	for _, sign := range []statement.Sign{"", statement.Keep, statement.Invert} {
		_, err := parser.Parse(fmt.Appendf(nil, marked, "Sign", "U", "U", "E"), statement.ParseOptions{Sign: sign})
		assert.ErrorContains(t, err, "line 2: amounts have no sign, and this row's type does not say")
	}
	_, err := parser.Parse(fmt.Appendf(nil, marked, "Type", "Purchase", "Purchase", "Reward"), statement.ParseOptions{})
	assert.ErrorAs(t, err, new(*statement.AmbiguityError))
}

func TestSign_ContradictedColumnNamesAreAmbiguous(t *testing.T) {
	data := []byte("Date,Text,DR,CR,Balance\n2024-03-14,Bus,,2.00,98.00\n2024-03-15,Salary,900.00,,998.00\n2024-03-16,ATM,,50.00,948.00\n")
	_, err := parser.Parse(data, statement.ParseOptions{})
	require.ErrorAs(t, err, new(*statement.AmbiguityError))

	file, err := parser.Parse(data, statement.ParseOptions{Sign: statement.Invert})
	require.NoError(t, err)
	assert.Equal(t, []string{"2024-03-14 -2.00", "2024-03-15 900.00", "2024-03-16 -50.00"}, statementtest.FormatRows(file))
}
