package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_RejectsBalancesThatContradictTheFile(t *testing.T) {
	s := apptest.Start(t)
	running := buildBalanceCSV("03-01|PAYROLL|200.00|300.00", "03-05|GROCER|-50.00|250.00")
	rows := "Date,Description,Debit,Credit\n2024-03-01,GROCER,30.00,\n2024-03-05,DINER,20.00,\n"
	ofx := buildOFX("1111", "03-01|PAYROLL|200.00|1", "03-05|GROCER|-50.00|2")
	for name, c := range map[string]struct {
		text, opening, closing string
		accountType            ledger.AccountType
		expectedError          string
	}{
		"equal running balance":        {running, "100", "250", ledger.Checking, ""},
		"different running balance":    {running, "1100", "1250", ledger.Checking, "2024-03-05 is 250.00, and by those given it is 1250.00"},
		"different opening line":       {"Opening balance,100.00\n" + rows, "80", "30", ledger.Checking, "is 100.00, and by those given it is 80.00"},
		"different ledger balance":     {addLedgerBalance(ofx, "0305", "250.00"), "0", "150", ledger.Checking, "is 250.00, and by those given it is 150.00"},
		"ledger balance of later date": {addLedgerBalance(ofx, "0420", "999.00"), "100", "250", ledger.Checking, ""},
		"debt written as positive":     {"Opening balance,100.00\nClosing balance,150.00\n" + rows, "-100", "-150", ledger.Credit, ""},
	} {
		o := newTestUser(t, s)
		_, err := o.tryImport(c.text, importer.Options{Account: "Main", Type: c.accountType, OpeningBalance: c.opening, ClosingBalance: c.closing})
		if c.expectedError == "" {
			require.NoError(t, err, name)
			continue
		}
		require.ErrorContains(t, err, c.expectedError, name)
		assert.Empty(t, o.listAccounts(), name)
	}
}

// buildVenmoCSV returns a statement for month with a payment of 10.00 from the wallet's balance and one of 35.00 from a bank.
func buildVenmoCSV(month, opening, closing string) string {
	return ",ID,Datetime,Type,Status,Note,From,To,Amount (total),Amount (fee),Funding Source,Destination,Beginning Balance,Ending Balance\n" +
		",,,,,,,,,,,,$" + opening + ",\n" +
		",71" + month + "1,2024-" + month + "-04T12:00:00,Payment,Complete,coffee,Me,Kai Roe,- $10.00,,Venmo balance,,,\n" +
		",71" + month + "2,2024-" + month + "-09T12:00:00,Payment,Complete,lunch,Me,Kai Roe,- $35.00,,Example Bank *1234,,,\n" +
		",,,,,,,,,,,,,$" + closing + "\n"
}

func TestImport_StoresTheClosingBalanceOfAnExternallyFundedWallet(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	getBalance := func() string { return apptest.Call(o.NewKeyClient(), api.ListAccounts, nil).Data[0].Balance.Amount }
	o.importInto("Pocket", buildVenmoCSV("03", "100.00", "90.00"))
	assert.Equal(t, "90.00", getBalance())

	april := buildVenmoCSV("04", "90.00", "80.00")
	_, err := o.tryImport(april, importer.Options{Account: "Pocket", OpeningBalance: "50", ClosingBalance: "40"})
	require.ErrorContains(t, err, "is 80.00, and by those given it is 40.00")
	report, err := o.tryImport(april, importer.Options{Account: "Pocket", OpeningBalance: "90", ClosingBalance: "80"})
	require.NoError(t, err)
	assert.Equal(t, "80.00", getBalance())
	assert.Empty(t, o.listReviewItems("balance_mismatch"))

	o.undoImport(report)
	assert.Equal(t, "90.00", getBalance())
}
