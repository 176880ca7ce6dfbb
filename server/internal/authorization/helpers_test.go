package authorization_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

type fields = pagetest.Fields

// fixture is a signed-in user with one account and a key that has no restriction.
type fixture struct {
	*apptest.User
	t        *testing.T
	checking *ledger.Account
	browser  *pagetest.Visitor
	agent    *apptest.Client
}

func newFixture(t *testing.T) fixture {
	user := apptest.Start(t).NewUser()
	return fixture{user, t, user.CreateAccount("Checking", ledger.Checking), user.SignIn(), user.NewKeyClient()}
}

func (f fixture) createKeyWithoutHealth() *apptest.Client {
	return f.NewKeyClient(apptest.WithoutCategories(f.GetCategory("health").ID))
}

func (f fixture) createCategory(name, parentID string) string {
	args := apptest.Args{"name": name}
	if parentID != "" {
		args["parent_id"] = parentID
	}
	return apptest.Call(f.agent, api.CreateCategory, args).Data.ID
}

func (f fixture) findCategoryID(name string) (id string) {
	for _, category := range apptest.Call(f.agent, api.ListCategories, nil).Data {
		if category.Name == name {
			id = category.ID
		}
	}
	require.NotEmpty(f.t, id, "category %s", name)
	return id
}

// importFile imports content into account, or with an empty account into the one that the file implies.
func (f fixture) importFile(content, account string) api.Import {
	args := apptest.Args{"content": content}
	if account != "" {
		args["account"] = account
	}
	return apptest.Call(f.agent, api.ImportStatement, args).Data
}

func (f fixture) undoImport(result api.Import) {
	f.browser.Get("/import/" + result.ID).Press("Undo this import").OK()
}

// requireConfirmation checks that page is the confirmation page and names exactly the expected connections.
func (f fixture) requireConfirmation(page *pagetest.Page, expected ...*apptest.Client) {
	f.t.Helper()
	require.Equal(f.t, http.StatusConflict, page.Status, page.Text())
	var expectedIDs []string
	for _, client := range expected {
		expectedIDs = append(expectedIDs, client.Connection.ID)
	}
	require.ElementsMatch(f.t, expectedIDs, page.Form("Go ahead").Values["reveal_to"])
}

func (f fixture) confirm(page *pagetest.Page) *pagetest.Page {
	return page.Press("Go ahead", fields{"password": f.Password})
}

func listRows(client *apptest.Client) []api.Transaction {
	return apptest.Call(client, api.ListTransactions, nil).Data
}

// buildMintFile returns a Mint export with one row in category.
func buildMintFile(category string) string {
	return "Date,Description,Original Description,Amount,Transaction Type,Category,Account Name,Labels,Notes\n" +
		"3/24/2024,Zorblat,ZORBLAT 17,42.10,debit," + category + ",Checking,,\n"
}

// buildYNABFile returns a YNAB register with one row in category, under group.
func buildYNABFile(group, category string) string {
	return "Account,Flag,Date,Payee,Category Group/Category,Category Group,Category,Memo,Outflow,Inflow,Cleared\n" +
		"Checking,,03/24/2024,Zorblat," + group + ": " + category + "," + group + "," + category + ",,$42.10,$0.00,Cleared\n"
}

func buildCSVFile(date, description, debit string) string {
	return "Date,Description,Debit,Credit\n" + date + "," + description + "," + debit + ",\n"
}
