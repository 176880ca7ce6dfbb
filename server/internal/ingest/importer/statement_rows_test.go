package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_CountsOverlapWithinFileAsDuplicates(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	const rent, fuel = "03-01|RENT|-900.00|1", "03-20|FUEL|-30.00|2"
	report := o.importInto("Main", buildOFX("1", rent)+buildOFX("1", rent, fuel))
	assert.Equal(t, api.ImportCounts{Added: 2, Duplicates: 1}, report.ImportCounts)
	assert.Zero(t, report.Skipped)
}

func TestImport_HoldWithoutBalanceExpires(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	const header, posted = "Date,Text,Amount,Balance\n", "2024-03-15,B,-2.00,97.00\n2024-03-14,A,-1.00,99.00\n"
	o.importInto("Main", header+"2024-03-16,HOTEL,-30.00,\n"+posted)
	o.importInto("Main", header+"2024-04-20,C,-7.00,90.00\n"+posted)
	assert.Equal(t, []string{"03-14|A|-1.00", "03-15|B|-2.00", "04-20|C|-7.00"}, o.formatRows())
}

func TestImport_StatementWithoutActivityAddsNoRow(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	report := o.importInto("Wallet", ",Datetime,From,To,Amount (total),Beginning Balance,Ending Balance\n,,,,,$12.00,\n,,,,,,$12.00\n")
	assert.Zero(t, report.ImportCounts)
	assert.Len(t, o.listAccounts(), 1)
}
