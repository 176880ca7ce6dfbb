package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

const (
	debitCredit        = "Date,Text,Debit,Credit\n2024-03-14,A,1.00,\n"
	debitCreditBalance = "Date,Text,Debit,Credit,Balance\n2024-03-14,A,1.00,,9.00\n"
)

func TestSummaryRows_SkipsExplainedMissingAmount(t *testing.T) {
	for name, text := range map[string]string{
		"its balance stays":     debitCreditBalance + "2024-03-15,B,,,9.00\n2024-03-16,C,2.00,,7.00\n",
		"the next balance fits": debitCreditBalance + "2024-03-15,B,,,\n2024-03-16,C,2.00,,7.00\n",
		"it is a notice":        debitCredit + "2024-03-15,Your interest rate is now 2%,,\n2024-03-16,C,2.00,\n",
		"it names a balance":    debitCredit + "2024-03-15,Balance carried forward,,\n2024-03-16,C,2.00,\n",
		"it has not posted":     "Posting date,Date,Text,Amount\n2024-03-14,2024-03-13,A,-1.00\n,2024-03-15,B,\n2024-03-16,2024-03-15,C,-2.00\n",
	} {
		file := statementtest.Parse(t, text)
		assert.Equal(t, []string{"2024-03-14 -1.00", "2024-03-16 -2.00"}, statementtest.FormatRows(file), name)
		assert.Equal(t, []int{3}, file.Skipped, name)
	}
}

func TestSummaryRows_RejectsPossibleTransaction(t *testing.T) {
	for text, expected := range map[string]string{
		debitCredit + "2024-03-15,B,,\n":                                                 "line 3: the row has no amount;",
		debitCreditBalance + "2024-03-15,B,,,\n":                                         "line 3: the row has no amount;",
		debitCreditBalance + "2024-03-15,B,,,\n2024-03-16,C,2.00,,4.00\n":                "line 3: the row has no amount;",
		debitCreditBalance + "2024-03-15,B,,,6.00\n2024-03-16,C,2,,4.00\n":               "line 3: the row has no amount, though the balance changes by -3.00",
		"Date,Text,Debit,Credit,Balance\n2024-03-14,A,,,9.00\n2024-03-15,B,2.00,,7.00\n": "line 2: the row has no amount;",

		// A zero on the unused side is not the amount.
		"Date,Text,Debit,Credit\n2024-03-14,A,1.00,0.00\n2024-03-15,B,,0.00\n": "line 3: the row has no amount;",

		// Rows that do not fit the header must not leave an empty statement.
		"Date,Text,Place,Amount\n2024:03:14,A,-1.00\n": "line 2: the row has no date or amount",

		// With no header, a bad first row must not pass for a title.
		"2024-03-14,A,n/a\n2024-03-15,B,-2.00\n2024-03-16,C,-3.00\n": `line 1: "n/a" is not an amount`,
		",A,-1.00\n2024-03-15,B,-2.00\n2024-03-16,C,-3.00\n":         "line 1: the row has no date",
		"2024-03-14,A,,9.00,x\n,B,2.00,,x\n":                         "line 2: the row has no date",

		// Nor may another account's rows join the first's.
		"Account,55501234\n" + debitCredit + "Account,55509876\n" + debitCredit: "line 5: a second table, of another account",
		"Checking\n" + debitCredit + "Savings\n" + debitCredit:                  "line 5: a second table, of another account",

		"IBAN NL00 BANK 0000 1111 2222\n" + debitCredit + "IBAN NL00 BANK 0000 1111 3333\n" + debitCredit: "line 5: a second table, of another account",

		"Account 55501234,Balance,1200\n" + debitCredit + "Account 55509876,Balance,1200\n" + debitCredit: "line 5: a second table, of another account",
		"Kontostand 55501234,1200\n" + debitCredit + "Kontostand 55509876,1200\n" + debitCredit:           "line 5: a second table, of another account",
		"Balance of account 55501234\n" + debitCredit + "Balance of account 55509876\n" + debitCredit:     "line 5: a second table, of another account",

		// Nor may a heading sign the rows below the next.
		"Withdrawals\nDate,Text,Amount\n2024-03-14,A,1.00\n2024-03-15,B,2.00\nWires\n2024-03-16,C,3.00\n": "line 6: amounts have no sign",

		// Nor may a short first table.
		"Date,Text,Amount\n2024-03-14,A,-1.00\nDate,Payee,Text,Amount,Balance\n2024-03-15,B,b,-2.00,7.00\n": "line 3: a second table",
	} {
		_, err := parser.Parse([]byte(text), statement.ParseOptions{})
		assert.ErrorContains(t, err, expected, text)
	}
}

func TestSummaryRows_RetainsZeroAmountRow(t *testing.T) {
	assert.Equal(t, []string{"2024-03-14 -1.00", "2024-03-15 0.00"}, statementtest.FormatRows(statementtest.Parse(t, debitCredit+"2024-03-15,Interest,,0.00\n")))
}

func TestSections_NewPageIsSameAccount(t *testing.T) {
	for _, title := range []string{
		"Account 55501234 Page 0002",
		"Account 55501234 Statement 2024/04",
		"Current balance,5.00",
		"Debit transactions",
		"Kontostand,12500",
		"Kontostand am 14.03.2024,12500 EUR",
		"Account 55501234,Balance,123456789",
		"Questions about your account? Call 1-800-555-0100",
	} {
		assert.Len(t, statementtest.FormatRows(statementtest.Parse(t, "Account 55501234 Page 0001\n"+debitCredit+title+"\n"+debitCredit)), 2, title)
	}
}
