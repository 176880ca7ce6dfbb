package table_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/statementtest"
)

func TestDetail_CounterpartyNameAndAccount(t *testing.T) {
	account := statementtest.Parse(t, `Datum;Zahlungspflichtiger;Zahlungsempfänger;Verwendungszweck;IBAN;Betrag;Originalbetrag;Originalwährung
14.03.2024;Jo Holder;Hausverwaltung;Miete;DE11000000000000000011;-700,00;;
15.03.2024;Werk GmbH;Jo Holder;Gehalt;DE22000000000000000022;2.000,00;;
18.03.2024;Jo Holder;Diner;Karte;;-18,40;-20,00;USD
`).Accounts[0]
	assert.Equal(t, statement.Detail{Merchant: "Hausverwaltung", CounterpartyAccount: "DE11000000000000000011"}, account.Rows[0].Details())
	assert.Equal(t, statement.Detail{Merchant: "Werk GmbH", CounterpartyAccount: "DE22000000000000000022"}, account.Rows[1].Details())
	assert.Equal(t, statement.Detail{Merchant: "Diner", OriginalAmount: statementtest.NewUSD(2000), OriginalCurrency: "USD"}, account.Rows[2].Details())
}

func TestCancelledRows_PassedOnSeparately(t *testing.T) {
	for _, text := range []string{
		"Date,Text,Amount,Status\n2024-03-14,Grocer,-4.00,Posted\n2024-03-15,Hotel,-90.00,Reverted\n2024-03-16,Bus,-2.00,Posted\n",
		"Date,Text,Amount,Type,Status\n2024-03-14,Grocer,4.00,Debit,Posted\n2024-03-15,Hotel,90.00,Debit,Declined\n2024-03-16,Bus,2.00,Debit,Posted\n",
		"Date,Posted Date,Text,Amount\n2024-03-13,2024-03-14,Grocer,-4.00\n2024-03-15,Cancelled,Hotel,-90.00\n2024-03-15,2024-03-16,Bus,-2.00\n",
	} {
		file := statementtest.Parse(t, text)
		assert.Equal(t, []string{"2024-03-14 -4.00", "2024-03-16 -2.00"}, statementtest.FormatRows(file))
		assert.Equal(t, []statement.Row{{Line: 3, Date: "2024-03-15", Description: "Hotel", Amount: statementtest.NewUSD(-9000)}}, file.Accounts[0].Cancelled)
		assert.Equal(t, []int{3}, file.Skipped)
	}
}

func TestPeriod_FromTitlesAndSummaryRows(t *testing.T) {
	opening := new(statementtest.NewUSD(10000))
	closing := &statement.Balance{Date: "2024-03-31", Amount: statementtest.NewUSD(9400)}
	for text, expected := range map[string]statement.Period{
		"Period: 2024-03-01 to 2024-03-31\nOpening balance,100.00\nClosing balance,94.00\nDate,Text,Amount\n2024-03-14,A,-4.00\n2024-03-15,B,-2.00\n": {
			Start: "2024-03-01", End: "2024-03-31", Opening: opening, Closing: closing,
		},
		"Date,Text,Amount\n2024-03-01,Balance brought forward,100.00\n2024-03-14,A,-4.00\n2024-03-15,B,-2.00\n2024-03-31,Closing balance,94.00\n": {
			Opening: opening, Closing: closing,
		},
		"Date,Text,Amount,Balance\n2024-03-15,B,-2.00,94.00\n2024-03-14,A,-4.00,96.00\n2024-03-01,Brought forward,,100.00\n": {Opening: opening},
	} {
		account := statementtest.Parse(t, text).Accounts[0]
		assert.Len(t, account.Rows, 2, text)
		assert.Equal(t, []statement.Period{expected}, account.Periods, text)
	}
}

func TestRunningBalance_DebtIsNegative(t *testing.T) {
	account := statementtest.Parse(t, "Date,Text,Debit,Credit,Balance\n2024-03-18,C,1.00,,57.00\n2024-03-15,B,2.00,,56.00\n2024-03-14,A,4.00,,54.00\n").Accounts[0]
	assert.True(t, account.NewestFirst)
	require.True(t, account.Rows[0].HasBalance)
	assert.Equal(t, statementtest.NewUSD(-5700), account.Rows[0].Balance)
}
