package importer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_MergedAccountResolvesToItsTarget(t *testing.T) {
	s := apptest.Start(t)
	const rent, coffee, fuel = "03-01|RENT|-900.00", "03-04|STARBUCKS|-4.20", "03-20|FUEL|-30.00"
	for _, c := range []struct{ name, account, first, later string }{
		{"by name", " old ", buildCSV(rent, coffee), buildCSV(rent, coffee, fuel)},
		{"by bank id", "", buildOFX("11112222", rent, coffee), buildOFX("11112222", rent, coffee, fuel)},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := newTestUser(t, s)
			o.importFile("Old", c.first)
			o.importFile("Second", buildOFX("33334444", "01-05|GYM|-25.00"))
			apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": o.findRow("STARBUCKS").ID, "category_id": o.GetCategory("pharmacy").ID})
			accounts := o.listAccounts()
			o.MergeAccounts(accounts[0], accounts[1])
			kept := o.CreateAccount("Third", ledger.Checking)
			o.MergeAccounts(accounts[1], kept)
			restricted := o.NewKeyClient(apptest.WithoutCategories(o.GetCategory("health").ID))

			report := o.importFile(c.account, c.later)
			assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 2}, report.ImportCounts)
			assert.Equal(t, kept.ID, report.Accounts[0].AccountID)
			assert.Len(t, o.listAccounts(), 1)
			for _, row := range apptest.Call(restricted, api.ListTransactions, nil).Data {
				assert.NotEqual(t, "STARBUCKS", row.Description)
			}
		})
	}
}

func TestImport_NewAccountDoesNotTakeAMergedAccountsName(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.MergeAccounts(o.CreateAccount("Checking", ledger.Checking), o.CreateAccount("Main", ledger.Checking))
	assert.Equal(t, "Checking 2", o.importFile("", buildOFX("11112222", "03-01|RENT|-900.00")).Accounts[0].Name)
}

func TestImport_AccountInUseOutranksAMergedAccountsName(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	o.MergeAccounts(o.CreateAccount("Old", ledger.Checking), o.CreateAccount("Main", ledger.Checking))
	reused := o.CreateAccount("Old", ledger.Checking)
	assert.Equal(t, reused.ID, o.importFile("Old", buildCSV("03-01|RENT|-900.00")).Accounts[0].AccountID)
}
