package parser_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestParse_OffersToSkipUnreadableRows(t *testing.T) {
	for text, lines := range map[string]string{
		"Date,Text,Amount\n2024-03-14,A,-1.00\n2024-03-15,B,lots\n2024-02-30,C,-9.00\n2024-03-18,D,-2.00\n": "3,4",
		"!Type:Bank\nD3/14/2024\nT-1.00\n^\nD3/15/2024\nTlots\n^\nD3/18/2024\nT-2.00\n^\n":                  "5",
		"<OFX><STMTRS>\n<STMTTRN><DTPOSTED>20240314<TRNAMT>-1.00\n<STMTTRN><DTPOSTED>soon<TRNAMT>-9.00\n" +
			"<STMTTRN><DTPOSTED>20240318<TRNAMT>-2.00</STMTRS></OFX>": "3",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		var question *statement.AmbiguityError
		require.ErrorAs(t, err, &question, text)
		assert.Equal(t, statement.OptionSkipLines, question.Option)
		require.Equal(t, lines, question.Choices[0].Value)
		file, err := parser.Parse([]byte(text), statement.ParseOptions{SkipLines: lines})
		require.NoError(t, err)
		assert.Equal(t, "-1.00 -2.00", statementtest.FormatAmounts(file))
		assert.Len(t, file.Skipped, strings.Count(lines, ",")+1)
	}
}

func TestParse_DoesNotOfferToSkipMostRowsOrAHeader(t *testing.T) {
	for _, text := range []string{
		"Date,Text,Amount\n2024-03-14,A,-1.00\n2024-02-30,B,-2.00\n2024-02-31,C,-3.00\n",
		"Date,Text,Amount\n2024-03-14,A,-1.00\nDate,Text,Balance,Amount\n2024-03-15,B,90.00,-2.00\n",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorAs(t, err, new(*statement.ParseError), text)
	}
}

func TestParse_RejectsTableWithoutRows(t *testing.T) {
	for _, text := range []string{"Date,Text,Amount\n", "Date,Text,Amount\nNo transactions in this period\n", "Date,Text,Amount\nyesterday,Shop,some\n"} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, "no row that can be read", text)
	}
}

func TestParse_TabAfterClosingQuote(t *testing.T) {
	file := statementtest.Parse(t, "Date,Text,Amount,Note\n2024-03-14,Shop,\"-1,042.10\"\t,x\n2024-03-15,Bus,\"-7.00\"\t\n")
	assert.Equal(t, "-1042.10 -7.00", statementtest.FormatAmounts(file))
}

func TestParse_CurrencySign(t *testing.T) {
	for text, expected := range map[string]string{
		"Date,Text,Amount\n2024-03-14,A,-£4.00\n":              "GBP",
		"Date,Text,Amount\n2024-03-14,A,-E£4.00\n":             "EGP",
		"Date;Text;Amount\n2024-03-14;A;-4,00 zł\n":            "PLN",
		"Date,Text,Amount\n2024-03-14,A,-R$4.00\n":             "BRL",
		"Datum;Text;Betrag (€)\n2024-03-14;A;-4,00\n":          "EUR",
		"Date,Text,Amount(円)\n2024-03-14,A,-400\n":             "JPY",
		"Date,Text,Amount,Currency\n2024-03-14,A,-£4.00,GIP\n": "GIP",
		"Date,Text,Amount\n2024-03-14,A,-¥400\n":               "JPY CNY",
	} {
		account := statementtest.Parse(t, text).Accounts[0]
		actual := string(account.Currency)
		for _, currency := range account.PossibleCurrencies {
			actual += " " + string(currency)
		}
		assert.Equal(t, expected, strings.TrimSpace(actual), text)
	}
}

func TestParse_SharedSignDoesNotTakeAnotherCurrency(t *testing.T) {
	for _, rows := range []string{"2024-03-14,A,-€4.00\n2024-03-15,B,-$2.00\n", "2024-03-14,A,-$4.00\n2024-03-15,B,-€2.00\n"} {
		_, err := parser.Parse([]byte("Date,Text,Amount\n"+rows), statement.ParseOptions{})
		assert.ErrorContains(t, err, "line 3: the table has amounts in EUR and amounts with the sign $")
	}
}

func TestParse_UsesDeclaredEncoding(t *testing.T) {
	const tea = "\xd7\xe0\xe9" // in Windows-1251
	for _, text := range []string{
		"OFXHEADER:100\nCHARSET:1251\n\n<OFX><STMTRS><STMTTRN><DTPOSTED>20240314<TRNAMT>-1.00<NAME>" + tea + "</STMTTRN></STMTRS></OFX>",
		`<?xml version="1.0" encoding="windows-1251"?><OFX><STMTRS><STMTTRN><DTPOSTED>20240314<TRNAMT>-1.00<NAME>` + tea + "</STMTTRN></STMTRS></OFX>",
		`<html><meta charset="windows-1251"><table><tr><td>Date<td>Text<td>Amount<tr><td>2024-03-14<td>` + tea + "<td>-1.00</table>",
	} {
		assert.Equal(t, "Чай", statementtest.Parse(t, text).Accounts[0].Rows[0].Description)
	}
}
