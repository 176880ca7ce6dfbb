package authorization_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func (f fixture) moveToPharmacy(rowID string) {
	apptest.Call(f.agent, api.AnnotateTransaction, apptest.Args{"id": rowID, "category_id": f.GetCategory("pharmacy").ID})
}

func TestAllowDeletedRow_NeedsConfirmationIfACategoryIsExcluded(t *testing.T) {
	f := newFixture(t)
	file := buildCSVFile("2024-03-24", "STARBUCKS", "42.10")
	f.importFile(file, "Checking")
	rowID := listRows(f.agent)[0].ID
	f.moveToPharmacy(rowID)
	restricted := f.createKeyWithoutHealth()
	apptest.Call(f.agent, api.DeleteTransaction, apptest.Args{"id": rowID})

	page := f.browser.Get("/deleted-transactions").Press("Allow again")
	f.requireConfirmation(page, restricted)
	assert.Equal(t, 1, f.importFile(file, "Checking").PreviouslyDeleted)
	f.confirm(page).OK()
	assert.Equal(t, 1, f.importFile(file, "Checking").Added)
}

func TestConfirmation_CancelReturnsToTheSubmittingPage(t *testing.T) {
	f := newFixture(t)
	f.importFile(buildCSVFile("2024-03-24", "STARBUCKS", "42.10"), "Checking")
	f.createKeyWithoutHealth()
	apptest.Call(f.agent, api.DeleteTransaction, apptest.Args{"id": listRows(f.agent)[0].ID})

	list := f.browser.Get("/deleted-transactions")
	action, err := list.URL.Parse(list.Form("Allow again").Action)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, action.String(), nil)
	require.NoError(t, err)
	request.Header.Set("Referer", list.URL.String())
	page := f.browser.Do(request)
	assert.Equal(t, "/deleted-transactions", page.Within("a", "Cancel").AttrOr("href", ""))
	page = page.Press("Go ahead", fields{"password": "incorrect"})
	assert.Equal(t, "/deleted-transactions", page.Within("a", "Cancel").AttrOr("href", ""))
}

func TestImport_HoldThatAnAgentHidStaysHiddenIfItPostsAfterItsRelease(t *testing.T) {
	const header = "Date,Description,Debit,Credit,Status\n"
	const earlier = "2024-03-01,RENT,900.00,,posted\n"
	const later = "2024-03-20,FUEL,30.00,,posted\n"
	f := newFixture(t)
	f.importFile(header+earlier+"2024-03-04,STARBUCKS,42.10,,pending\n", "Checking")
	f.moveToPharmacy(listRows(f.agent)[0].ID)
	restricted := f.createKeyWithoutHealth()

	require.Equal(t, 1, f.importFile(header+earlier+later, "Checking").Updated)
	f.importFile(header+earlier+later+"2024-03-22,STARBUCKS,42.10,,posted\n", "Checking")
	for _, row := range listRows(restricted) {
		assert.NotEqual(t, "STARBUCKS", row.Description)
	}
}

func TestAssignFeed_FetchingItsHistoryAgainNeedsConfirmation(t *testing.T) {
	server := apptest.Start(t, apptest.Env{"FF_OUTBOUND_ALLOW": "127.0.0.1"})
	user := server.NewUser()
	user.NewKeyClient(apptest.WithoutCategories(user.GetCategory("health").ID))
	bank := simplefintest.Start(t, server.Clock.Now, simplefintest.State{
		Version: 2, Accounts: []simplefintest.Account{{Bank: "Example", ID: "1", Name: "Checking", Currency: "USD", Balance: "100"}},
	})
	linkID, err := server.BankSync.Connect(t.Context(), user.ID, "", bank.SetupToken())
	require.NoError(t, err)
	assignFeed := func(choice banksync.Assignment) error {
		return server.Ledgers.Write(t.Context(), ledger.Owner(user.ID), func(v *ledger.View) error {
			link, err := banksync.GetLink(v, linkID)
			require.NoError(t, err)
			return banksync.Assign(v, linkID, map[string]banksync.Assignment{link.Feeds[0].ID: choice})
		})
	}
	newAccount := banksync.Assignment{NewType: ledger.Checking}
	require.NoError(t, assignFeed(newAccount))
	require.NoError(t, server.BankSync.SyncNow(t.Context(), user.ID, linkID))

	var disclosure *authorization.DisclosureError
	assert.ErrorAs(t, assignFeed(newAccount), &disclosure)
	require.NoError(t, assignFeed(banksync.Assignment{}))
	assert.ErrorAs(t, assignFeed(newAccount), &disclosure)
}

func TestImport_FileWithoutAnAccountIsRecognizedByItsDeletedRows(t *testing.T) {
	const file = "Date,Description,Debit,Credit\n2024-03-01,SAFEWAY,61.15,\n2024-03-04,STARBUCKS,42.10,\n2024-03-09,KROGER,18.20,\n"
	f := newFixture(t)
	f.importFile(file, "Checking")
	rows := listRows(f.agent)
	f.moveToPharmacy(rows[1].ID)
	restricted := f.createKeyWithoutHealth()
	for _, row := range rows {
		apptest.Call(f.agent, api.DeleteTransaction, apptest.Args{"id": row.ID})
	}

	response := f.agent.Send(api.ImportStatement.Operation, apptest.Args{"content": file})
	require.NotNil(t, response.Err)
	assert.Contains(t, response.Err.Message, "the account Checking")
	assert.Empty(t, listRows(restricted))
}
