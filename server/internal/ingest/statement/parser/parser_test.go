package parser_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

func TestParse_SeparatesAccountsByType(t *testing.T) {
	for _, text := range []string{
		"!Type:Bank\nD3/14/2024\nT-1.00\n^\n!Type:CCard\nD3/15/2024\nT-2.00\n^\n",
		"Account Type,Account Number,Date,Text,Amount\nChequing,55501234,2024-03-14,A,-1.00\nVisa,55509876,2024-03-15,B,-2.00\n",
	} {
		assert.Len(t, statementtest.Parse(t, text).Accounts, 2, text)
	}
}

func TestParse_ExplainsUnreadableFiles(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                   "empty",
		"date,amount_cents\n2024-03-14,-700": "counts cents",
		"%PDF-1.7":                           "PDF",
		"PK\x03\x04":                         "damaged",
		"<html><body>Sign in":                "web page",
		"<feed></feed>":                      "neither CAMT.053 nor OFX",
		"Dear customer,\nthank you.":         "no row has",
		"<OFX><STMTRS><STMTTRN>":             "cut short",
		"<Document><BkToCstmrStmt><Ntry>":    "cut short",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, cause)
	}
}

func TestParse_ReportsAmbiguities(t *testing.T) {
	cases := []struct {
		name, text, option string
		answers            map[string]string // the expected first row for each choice
	}{
		{"days and months below 13", "Date,Text,Amount\n01/02/2024,A,-1.00\n03/02/2024,B,-2.00\n", statement.OptionDateOrder,
			map[string]string{"dmy": "2024-02-01 -1.00", "mdy": "2024-01-02 -1.00"}},
		{"the year may be first", "Date,Text,Amount\n24-01-15,A,-1.00\n24-01-28,B,-2.00\n", statement.OptionDateOrder,
			map[string]string{"dmy": "2015-01-24 -1.00", "ymd": "2024-01-15 -1.00"}},
		{"the year may come before a month's name", "Date,Text,Amount\n24-Mar-14,A,-1.00\n24-Mar-18,B,-2.00\n", statement.OptionDateOrder,
			map[string]string{"dmy": "2014-03-24 -1.00", "ymd": "2024-03-14 -1.00"}},
		{"the year may be first, a day apart", "Date,Text,Amount\n24-01-15,A,-1.00\n24-01-16,B,-2.00\n", statement.OptionDateOrder,
			map[string]string{"dmy": "2015-01-24 -1.00", "ymd": "2024-01-15 -1.00"}},
		{"six digits", "Date,Text,Amount\n240115,A,-1.00\n", statement.OptionDateOrder,
			map[string]string{"dmy": "2015-01-24 -1.00", "ymd": "2024-01-15 -1.00"}},
		{"as many rows in as out", "Date,Text,Amount\n2024-01-02,Noodles,12.50\n2024-01-03,Bookshop,-8.00\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 12.50", "invert": "2024-01-02 -12.50"}},
		{"QIF", "!Type:Bank\nD1/2'24\nT-1.00\n^\n", statement.OptionDateOrder,
			map[string]string{"dmy": "2024-02-01 -1.00", "mdy": "2024-01-02 -1.00"}},
		{"a card's QIF", "!Type:CCard\nD1/20/24\nT1.00\n^\nD1/21/24\nT2.00\n^\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-20 1.00", "invert": "2024-01-20 -1.00"}},
		{"Credit is the kind of card", "Date,Text,Card Type,Amount\n2024-01-02,Noodles,Credit,12.50\n2024-01-03,Taxi,Credit,8.00\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 12.50", "invert": "2024-01-02 -12.50"}},
		{"a card's quiet month", "Date,Text,Card Member,Amount\n2024-01-02,Noodles,Jo,12.50\n2024-01-03,Mobile payment,Jo,-80.00\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 12.50", "invert": "2024-01-02 -12.50"}},
		{"every amount is positive", "Date,Text,Amount\n2024-01-02,Noodles,12.50\n2024-01-03,Taxi,8.00\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 12.50", "invert": "2024-01-02 -12.50"}},
		{"a card's balance rises with its charges", "Date,Text,Amount,Balance\n2024-01-02,Noodles,12.50,12.50\n2024-01-03,Taxi,8.00,20.50\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 12.50", "invert": "2024-01-02 -12.50"}},
		{"one charge and its refund", "Date,Text,Amount\n2024-01-02,Noodles,12.50\n2024-01-03,Noodles refund,-12.50\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 12.50", "invert": "2024-01-02 -12.50"}},
		{"an unknown word for debit", "Date,Text,Type,Amount\n2024-01-02,A,levy,1.00\n2024-01-03,B,levy,2.00\n2024-01-04,C,credit,3.00\n", statement.OptionSign,
			map[string]string{"keep": "2024-01-02 1.00", "invert": "2024-01-02 -1.00"}},
		{"three digits after a point", "Date;Text;Amount\n2024-01-02;A;-1.250\n", statement.OptionDecimalMark,
			map[string]string{"point": "2024-01-02 -1.25", "comma": "2024-01-02 -1250.00"}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := parser.Parse([]byte(c.text), statement.ParseOptions{})
			var ambiguity *statement.AmbiguityError
			require.ErrorAs(t, err, &ambiguity)
			assert.Equal(t, c.option, ambiguity.Option)
			require.Len(t, ambiguity.Choices, len(c.answers))
			for _, choice := range ambiguity.Choices {
				file, err := parser.Parse([]byte(c.text), statement.ParseOptions{}.With(ambiguity.Option, choice.Value))
				require.NoError(t, err)
				assert.Equal(t, c.answers[choice.Value], statementtest.FormatRows(file)[0])
			}
		})
	}
}

func TestParse_DetectsEncoding(t *testing.T) {
	late := strings.Repeat("2024-03-14,Shop,-1.00\n", 100)
	for _, c := range []struct {
		encoding     encoding.Encoding
		header, text string
	}{
		{unicode.UTF8, "Date,Description,Amount\n" + late, "Café"},
		{unicode.UTF8, "Date,Description,Amount\n", "Dinner at the café with the team for the retreat and the meeting"},
		{unicode.UTF8BOM, "Date,Description,Amount\n", "Café"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "Date,Description,Amount\n", "Café"},
		{charmap.Windows1252, "Date,Description,Amount\n", "Café de la gare"},
		{charmap.Windows1251, "Дата,Описание,Сумма\n", "Оплата в магазине на станции"},
		{japanese.ShiftJIS, "日付,摘要,金額\n", "コンビニエンスストア"},
	} {
		encoded, err := c.encoding.NewEncoder().String(c.header + "2024-03-15," + c.text + ",-2.00\r")
		require.NoError(t, err)
		actual := statementtest.Parse(t, encoded).Accounts[0].Rows
		assert.Equal(t, c.text, actual[len(actual)-1].Description)
	}
}
