package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// shiftDate edits the date of t, as a user does to count it in another month.
func (o testUser) shiftDate(t *ledger.Transaction, days int) {
	o.Write(func(v *ledger.View) error {
		t.Date = t.Date.AddDays(days)
		return v.Save(t)
	})
}

func TestImport_MatchesManualRowAfterDateEdit(t *testing.T) {
	s := apptest.Start(t)
	const line = "03-04|CORNER BOOKS 12|-9.00"
	for _, days := range []int{8, 30, -200} {
		for _, again := range []string{buildCSV(line), buildOFX("1", line)} {
			o := newTestUser(t, s)
			o.insertManualRow(o.CreateAccount("Main", ledger.Checking), "2024-03-03", -900, "Corner Books")
			o.importInto("Main", buildCSV(line))
			o.shiftDate(o.listTransactions()[0], days)
			assert.Equal(t, api.ImportCounts{Duplicates: 1}, o.importInto("Main", again).ImportCounts, "moved by %d days, then %.5s", days, again)
		}
	}
}

func TestImport_SkipsHoldThatFeedCoverageHasPassed(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	account := o.CreateAccount("Main", ledger.Checking)
	o.importFeed(account, "02-02|RENT|-900.00|t-0001", "04-20|FUEL|-30.00|t-0002")
	o.Write(func(v *ledger.View) error {
		linked := *account
		linked.BankLinkID = "a link"
		return v.Metadata.UpdateAccount(linked)
	})
	assert.Zero(t, o.importInto("Main", buildCSV("03-10|HOTEL|-100.00||Pending")).Added)
}
