package authorization_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

func TestImport_AgentCategoryDoesNotCaptureExcludedRows(t *testing.T) {
	for name, testCase := range map[string]struct{ categoryName, file string }{
		"system name":              {"Pharmacy", buildMintFile("Pharmacy")},
		"synonym of a system name": {"Doctor", buildMintFile("Doctor")},
		"user's category":          {"Zen Sessions", buildMintFile("Zen Sessions")},
		"new category in a group":  {"Quux Visits", buildYNABFile("Health", "Quux Visits")},
		"group":                    {"Health", buildYNABFile("Health", "Quux Visits")},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.createCategory("Zen Sessions", f.GetCategory("health").ID)
			restricted := f.createKeyWithoutHealth()
			created := apptest.Call(restricted, api.CreateCategory, apptest.Args{"name": testCase.categoryName, "parent_id": f.GetCategory("housing").ID}).Data

			require.Equal(t, 1, f.importFile(testCase.file, "").Added)
			assert.Empty(t, listRows(restricted))
			assert.NotContains(t, []string{"", created.ID}, listRows(f.agent)[0].CategoryID)
		})
	}
}

func TestImport_NameOfAMergedCategoryResolvesToItsExcludedTarget(t *testing.T) {
	f := newFixture(t)
	categoryID := f.createCategory("Zen Sessions", "")
	apptest.Call(f.agent, api.CreateTransaction, apptest.Args{"account_id": f.checking.ID, "date": "2026-03-04", "amount": "-80", "merchant": "Clinic", "category_id": categoryID})
	apptest.Call(f.agent, api.DeleteCategory, apptest.Args{"id": categoryID, "merge_into_category_id": f.GetCategory("health").ID})
	restricted := f.createKeyWithoutHealth()

	require.Equal(t, 1, f.importFile(buildMintFile("Zen Sessions"), "").Added)
	assert.Empty(t, listRows(restricted))
}

func TestImportUndo_RetainsAnExcludedCategory(t *testing.T) {
	f := newFixture(t)
	first := f.importFile(buildMintFile("Zen Sessions"), "")
	restricted := f.NewKeyClient(apptest.WithoutCategories(f.findCategoryID("Zen Sessions")))
	f.undoImport(first)

	require.Equal(t, 1, f.importFile(buildMintFile("Zen Sessions"), "").Added)
	assert.Empty(t, listRows(restricted))
}

func TestImportUndo_RetainsAnExcludedAccount(t *testing.T) {
	f := newFixture(t)
	file := buildCSVFile("2024-03-24", "ZORBLAT", "42.10")
	first := f.importFile(file, "Private")
	restricted := f.NewKeyClient(apptest.WithoutAccounts(first.Accounts[0].AccountID))
	f.undoImport(first)

	second := f.importFile(file, "Private")
	require.Equal(t, 1, second.Added)
	assert.Equal(t, first.Accounts[0].AccountID, second.Accounts[0].AccountID)
	assert.Empty(t, listRows(restricted))
}

func TestNewAccount_StartsExcludedUntilTheUserIncludesIt(t *testing.T) {
	f := newFixture(t)
	private := f.importFile(buildCSVFile("2024-03-24", "ZORBLAT", "42.10"), "Private").Accounts[0]
	restricted := f.NewKeyClient(apptest.WithoutAccounts(private.AccountID))
	require.NotContains(t, f.browser.Get("/accounts").Text(), "A new account is hidden")

	require.True(t, f.importFile(buildCSVFile("2024-04-24", "QUUX", "7.00"), "").Accounts[0].IsNew)
	f.browser.Get("/accounts").Press("Add account", fields{"name": "Wallet"}).OK()
	assert.Empty(t, listRows(restricted))
	assert.Len(t, apptest.Call(restricted, api.ListAccounts, nil).Data, 1)
	assert.Len(t, apptest.Call(f.agent, api.ListAccounts, nil).Data, 4)

	accountsPage := f.browser.Get("/accounts")
	assert.Contains(t, accountsPage.Text(), "A new account is hidden from Test key")
	form := accountsPage.Within("#notices", "A new account").Follow("Review").Form("Save")
	form.Values.Set("excluded_accounts", private.AccountID)
	assert.NotEmpty(t, form.Send().Problems())
	assert.Empty(t, listRows(restricted))

	assert.NotContains(t, form.Fill(fields{"password": f.Password}).Send().OK().Text(), "A new account is hidden")
	assert.Len(t, listRows(restricted), 1)
}

func TestImport_PostedRowStaysInTheExcludedCategoryOfItsPendingRow(t *testing.T) {
	const header = "Date,Description,Debit,Credit,Transaction ID,Status\n"
	for _, isExcluded := range []bool{false, true} {
		f := newFixture(t)
		f.importFile(header+"2024-03-24,UBER,42.10,,id1,pending\n", "Checking")
		expectedKey := "restaurants"
		if isExcluded {
			f.NewKeyClient(apptest.WithoutCategories(f.GetCategory("transport").ID))
			expectedKey = "rideshare"
		}

		require.Equal(t, 1, f.importFile(header+"2024-03-25,UBER EATS,42.10,,id1,posted\n", "Checking").Updated)
		row := listRows(f.agent)[0]
		assert.False(t, row.IsPending)
		assert.Equal(t, f.GetCategory(expectedKey).ID, row.CategoryID)
	}
}

func TestImportStatement_DoesNotWriteAHiddenBalance(t *testing.T) {
	const file = "<OFX><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>12345678<ACCTTYPE>CHECKING</BANKACCTFROM>" +
		"<STMTTRN><DTPOSTED>20240324<TRNAMT>-5.00<FITID>1<NAME>KIOSK</STMTTRN>" +
		"<LEDGERBAL><BALAMT>777.00<DTASOF>20240401</LEDGERBAL></STMTRS></OFX>"
	f := newFixture(t)
	f.SetBalance(f.checking, "2024-03-01", 100_00)
	getBalance := func() string {
		return apptest.Call(f.agent, api.GetAccount, apptest.Args{"id": f.checking.ID}).Data.Balance.Amount
	}
	restricted := f.NewKeyClient(apptest.WithHiddenFields(api.FieldBalance))

	apptest.CallExpectingError(restricted, api.ImportStatement, apptest.Args{"content": file, "account": "Checking", "balance": "1"}, api.CodeForbidden)
	apptest.Call(restricted, api.ImportStatement, apptest.Args{"content": file, "account": "Checking"})
	assert.Equal(t, "95.00", getBalance())
	f.importFile(file, "Checking")
	assert.Equal(t, "777.00", getBalance())
}

func TestImport_RemovedRowDoesNotReturnVisible(t *testing.T) {
	file := buildCSVFile("2024-03-24", "STARBUCKS", "42.10")
	for name, remove := range map[string]func(fixture, api.Import, string){
		"deleted by an agent": func(f fixture, _ api.Import, rowID string) {
			apptest.Call(f.agent, api.DeleteTransaction, apptest.Args{"id": rowID})
		},
		"deleted by the user": func(f fixture, _ api.Import, rowID string) {
			f.browser.Post("/transactions/"+rowID+"/delete", nil).OK()
		},
		"import undone": func(f fixture, result api.Import, _ string) { f.undoImport(result) },
	} {
		for _, editor := range []string{"user", "agent"} {
			t.Run(name+", categorized by "+editor, func(t *testing.T) {
				f := newFixture(t)
				result := f.importFile(file, "Checking")
				rowID := listRows(f.agent)[0].ID
				if editor == "user" {
					f.browser.Get("/transactions/"+rowID).Press("Save", fields{"category_id": "Pharmacy"}).OK()
				} else {
					apptest.Call(f.agent, api.AnnotateTransaction, apptest.Args{"id": rowID, "category_id": f.GetCategory("pharmacy").ID})
				}
				restricted := f.createKeyWithoutHealth()

				remove(f, result, rowID)
				f.importFile(file, "Checking")
				assert.Empty(t, listRows(restricted))
			})
		}
	}
}
