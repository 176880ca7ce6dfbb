package table_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestParse_RejectsAmbiguousTables(t *testing.T) {
	for text, expected := range map[string]string{
		"Date,Text,Debit,Credit\n2024-03-14,A,-7.00,\n2024-03-15,B,2.00,\n":                      "line 1: half the debits",
		"Date,Text,Amount,Fee,Balance\n2024-03-14,A,-7.00,0.50,9.00\n2024-03-15,B,-2.00,,7.00\n": "line 2: the balance does not show whether",
		"Date,Text,Amount\n2024-03-14,A,-1.250.000,00\n":                                         "must be in quotes",
		"Date,Text,Balance,Available balance\n2024-03-14,A,-7.00,-9.00\n":                        "no column holds amounts",

		"03/14,240101,Shop,-2.00\n03/15,240102,Bus,-3.00\n03/18,240107,Shop,-4.00\n":                             "a date with its year",
		"Date,Text,Amount\n2024-03-14,Payment - thank you,-90.00\n2024-03-15,Shop,9.00\n2024-03-18,Shop,-3.00\n": "was spent or received",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected, text)
	}
}

func TestDates_ReceiptDateIsNotPostingDate(t *testing.T) {
	file := statementtest.Parse(t, "Belegdatum;Wertstellung;Text;Betrag\n16.03.2024;18.03.2024;Markt;-7,00\n")
	assert.Equal(t, []string{"2024-03-18 -7.00"}, statementtest.FormatRows(file))
}

func TestDates_ColumnChoiceIgnoresTimes(t *testing.T) {
	file := statementtest.Parse(t, "Date 1,Date 2,Text,Amount\n2024-03-14 09:00,2024-03-15,A,-1.00\n2024-03-14 10:00,2024-03-15,B,-2.00\n2024-03-14 11:00,2024-03-15,C,-3.00\n")
	assert.Equal(t, []string{"2024-03-15 -1.00", "2024-03-15 -2.00", "2024-03-15 -3.00"}, statementtest.FormatRows(file))
}

func TestBalance_FlagAppliesOnlyToBalance(t *testing.T) {
	file := statementtest.Parse(t, "Date,Text,Amount,Dr/Cr,Balance,Dr/Cr\n2024-03-14,A,1.00,DR,5.00,CR\n2024-03-15,B,8.00,DR,3.00,DR\n")
	assert.Equal(t, []string{"2024-03-14 -1.00", "2024-03-15 -8.00"}, statementtest.FormatRows(file))
	assert.Equal(t, &statement.Balance{Date: "2024-03-15", Amount: statementtest.NewUSD(-300)}, file.Accounts[0].Balance)
}

func TestPending_FromLocalizedStatus(t *testing.T) {
	for _, text := range []string{
		"Data;Dettagli;Contabilizzazione;Importo\n14.03.2024;Bar;NON CONTABILIZZATO;-2,00\n",
		"Дата;Описание;Статус;Сумма\n14.03.2024;Кафе;В обработке;-2,00\n",
	} {
		assert.True(t, statementtest.Parse(t, text).Accounts[0].Rows[0].Pending, text)
	}
}

func TestBalance_SetsClosingBalance(t *testing.T) {
	for name, expected := range map[string]string{
		"German, titles and flags": "1200.90", "Swedish, valuta is money": "1200.90", "Indian, Cr and Dr": "101200.90",
		"card, no header, debt": "-49.10", "fee in its own column": "1200.90", "unknown language": "1250.90", "two balances": "1200.90",
	} {
		balance := statementtest.Parse(t, layouts[name]).Accounts[0].Balance
		require.NotNil(t, balance, name)
		assert.Equal(t, "2024-03-18 "+expected, string(balance.Date)+" "+balance.Amount.String(), name)
	}

	newestFirst := statementtest.Parse(t, "Date,Text,Amount,Balance\n2024-03-14,C,-1.00,94.00\n2024-03-14,B,-2.00,95.00\n2024-03-14,A,-3.00,97.00\n")
	assert.Equal(t, "94.00", newestFirst.Accounts[0].Balance.Amount.String())

	nonsense := statementtest.Parse(t, "Date,Text,Amount,Balance\n2024-03-14,A,-1.00,100.00\n2024-03-15,B,-2.00,100.00\n2024-03-16,C,-3.00,100.00\n")
	assert.Nil(t, nonsense.Accounts[0].Balance)
}

func TestParse_ErrorsIncludeLineNumber(t *testing.T) {
	const start = "Date,Description,Amount\n01/20/2024,A,-1.50\n01/21/2024,B,-2.50\n"
	for row, cause := range map[string]string{
		"01/22/2024,C,about 3":                 `"about 3" is not an amount`,
		"01/22/2024,C,#REF!":                   `"#REF!" is not an amount`,
		"01/22/2024,C,":                        "no amount",
		"01/22/2024,C,\"-3,50\"":               "decimal point",
		"01/22/2024,C,-1,200.00":               "must be in quotes",
		"01/22/2024,C, and D,-3.50":            "must be in quotes",
		"22/01/2024,C,-3.50":                   "order mdy",
		"02/30/2024,C,-3.50":                   "is not a date",
		",C,-3.50":                             "no date",
		"Amount,Date,Description":              "second table",
		"Posted,Amount,Payee,Balance":          "second table",
		"01/22/2024,C,-1000000000000000000.00": "not an amount",
	} {
		_, err := parser.Parse([]byte(start+row+"\n01/23/2024,D,-4.50\n"), statement.ParseOptions{})
		require.ErrorContains(t, err, "line 4: ", row)
		assert.ErrorContains(t, err, cause, row)
	}
}

func TestDates_OneInvalidDayDoesNotSelectYearFirst(t *testing.T) {
	for _, february := range []string{"/02/", "-Feb-"} {
		text := strings.ReplaceAll("Date,Text,Amount\n13_24,A,-1.00\n31_24,B,-2.00\n20_24,C,-3.00\n", "_", february)
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, "line 3: ", text)
	}
}

func TestParse_RejectsInvalidValueInSparseColumn(t *testing.T) {
	_, err := parser.Parse([]byte("Date,Text,Debit,Credit,Balance\n2024-01-02,A,,n/a,9.00\n2024-01-03,B,2.00,,7.00\n"), statement.ParseOptions{})
	assert.EqualError(t, err, `line 2: "n/a" is not an amount`)
}

func TestLayout_AccountAndCurrencyColumns(t *testing.T) {
	file := statementtest.Parse(t, "Date,Description,Amount,Currency\n2024-03-14,A,-1.00,EUR\n2024-03-15,B,\"-1,500\",JPY\n2024-03-16,C,-3.00,EUR\n")
	require.Len(t, file.Accounts, 2)
	assert.EqualValues(t, "JPY", file.Accounts[1].Currency)
	assert.Equal(t, []string{"2024-03-14 -1.00", "2024-03-16 -3.00", "2024-03-15 -1500.00"}, statementtest.FormatRows(file))

	const euros = "14.03.2024;A;-1,00;EUR\n15.03.2024;B;-2,00;EUR\n16.03.2024;C;-3,00;"
	typed := statementtest.Parse(t, euros+"Eur.")
	require.Len(t, typed.Accounts, 1)
	assert.EqualValues(t, "EUR", typed.Accounts[0].Currency)
	_, err := parser.Parse([]byte(euros+"BTC"), statement.ParseOptions{})
	assert.EqualError(t, err, `line 3: "BTC" is not a currency code`)

	each := statementtest.Parse(t, "Date,Text,CAD$,USD$\n2024-03-14,A,-1.00,\n2024-03-15,B,,-2.00\n")
	require.Len(t, each.Accounts, 2)
	assert.EqualValues(t, "USD", each.Accounts[1].Currency)

	own := statementtest.Parse(t, layouts["Dutch, af and bij"])
	assert.Equal(t, "NL00BANK0000000001", own.Accounts[0].BankID)

	others := statementtest.Parse(t, "Buchungstag;Kontonummer;Betrag\n14.03.2024;11112222;-1,00\n15.03.2024;33334444;-2,00\n")
	require.Len(t, others.Accounts, 1)
	assert.Empty(t, others.Accounts[0].BankID, "these are the other parties' accounts")
}

func TestPending_FromStatusColumn(t *testing.T) {
	file := statementtest.Parse(t, "Transaction Date,Posted Date,Status,Description,Amount\n2024-03-18,,Pending,Bus,-7.00\n2024-03-14,2024-03-15,Posted,Shop,-42.10\n")
	assert.Equal(t, []string{"2024-03-18 -7.00", "2024-03-15 -42.10"}, statementtest.FormatRows(file))
	assert.True(t, file.Accounts[0].Rows[0].Pending)
	assert.False(t, file.Accounts[0].Rows[1].Pending)
}

func TestPending_FromMissingPostingDate(t *testing.T) {
	actual := statementtest.Parse(t, "Transaction Date,Post Date,Description,Amount\n2024-03-18,,Bus,-7.00\n2024-03-14,2024-03-15,Shop,-42.10\n").Accounts[0].Rows
	assert.Equal(t, []bool{true, false}, []bool{actual[0].Pending, actual[1].Pending})
}

func TestDescription_IsIndependentOfOtherRows(t *testing.T) {
	const month = "Item #,Details,Date,Description,Amount\n1,DEBIT,2024-03-14,Bus,-7.00\n"
	for _, text := range []string{month, month + "2,CHECK,2024-03-15,Rent,-9.00\n"} {
		assert.Equal(t, "Bus", statementtest.Parse(t, text).Accounts[0].Rows[0].Description)
	}
}

func TestSign_BalancesSignAllButOldestRow(t *testing.T) {
	data := []byte("Date,Text,Amount,Balance\n2024-03-14,A,1.00,9.00\n2024-03-15,B,5.00,14.00\n2024-03-16,C,2.00,12.00\n")
	_, err := parser.Parse(data, statement.ParseOptions{})
	assert.ErrorContains(t, err, "whether 1.00 on line 2")

	file, err := parser.Parse(data, statement.ParseOptions{Sign: statement.Invert})
	require.NoError(t, err)
	assert.Equal(t, []string{"2024-03-14 -1.00", "2024-03-15 5.00", "2024-03-16 -2.00"}, statementtest.FormatRows(file))
	assert.Empty(t, file.ResolvedOptions.Sign, "the option applies to one row and must not be saved")
}

func TestPending_FromSectionHeading(t *testing.T) {
	actual := statementtest.Parse(t, "Pending\nDate,Text,Amount\n2024-03-18,Bus,-7.00\nPosted\nDate,Text,Amount\n2024-03-15,Shop,-42.10\n").Accounts[0].Rows
	assert.Equal(t, []bool{true, false}, []bool{actual[0].Pending, actual[1].Pending})
}

func TestDates_WithoutLeadingZeros(t *testing.T) {
	assert.Equal(t, []string{"2024-03-05 -1.00", "2024-03-14 -2.00", "2024-03-28 -3.00"},
		statementtest.FormatRows(statementtest.Parse(t, "Date,Text,Amount\n50324,A,-1.00\n140324,B,-2.00\n280324,C,-3.00\n")))
	assert.Equal(t, []string{"2009-11-03 -1.00", "2009-11-28 -2.00"}, statementtest.FormatRows(statementtest.Parse(t, "Date,Text,Amount\n03-Nov-9,A,-1.00\n28-Nov-9,B,-2.00\n")))
}

func TestCurrency_ConvertedAmountIsNotTheCharge(t *testing.T) {
	_, err := parser.Parse([]byte("Date,Text,Amount,Currency,Amount in USD\n2024-03-14,A,-10.00,EUR,-10.90\n2024-03-15,B,-20.00,EUR,-21.80\n"), statement.ParseOptions{})
	assert.ErrorContains(t, err, `columns "Amount" and "Amount in USD" differ on every row`)

	file := statementtest.Parse(t, "Date,Text,Amount,Currency,Amount in USD,Balance\n2024-03-14,A,-10.00,EUR,-10.90,90.00\n2024-03-15,B,-20.00,EUR,-21.80,70.00\n")
	assert.Equal(t, []string{"2024-03-14 -10.00", "2024-03-15 -20.00"}, statementtest.FormatRows(file))
	assert.EqualValues(t, "EUR", file.Accounts[0].Currency)
}

func TestSign_RejectsUnsignedRefund(t *testing.T) {
	_, err := parser.Parse([]byte("Date,Text,Amount\n2024-03-14,Shop,9.00\n2024-03-15,Shop refund,4.00\n2024-03-16,Bus,2.00\n"), statement.ParseOptions{Sign: statement.Invert})
	assert.ErrorContains(t, err, "line 3: amounts have no sign")
}

func TestLayout_AmountBesideTwoBalances(t *testing.T) {
	assert.Equal(t, []string{"2024-03-14 -2.00", "2024-03-14 -6.00"}, statementtest.FormatRows(statementtest.Parse(t, "20240314;8,00;6,00;-2,00;A\n20240314;6,00;0,00;-6,00;B\n")))
}

func TestCurrency_AcceptsNonISOCode(t *testing.T) {
	assert.EqualValues(t, "RUB", statementtest.Parse(t, "Date,Text,Amount,Валюта\n2024-03-14,A,-1.00,RUR\n").Accounts[0].Currency)
}

func TestDates_RejectsSwappedDayAndMonth(t *testing.T) {
	const rest = ",A,-1.00\n13/09/2024,B,-2.00\n"
	_, err := parser.Parse([]byte("Date,Text,Amount\n45421"+rest), statement.ParseOptions{}) // 9 May, from 05/09/2024
	assert.ErrorContains(t, err, "swapped day and month")
	assert.Equal(t, []string{"2024-09-05 -1.00", "2024-09-13 -2.00"}, statementtest.FormatRows(statementtest.Parse(t, "Date,Text,Amount\n45540"+rest)))
}
