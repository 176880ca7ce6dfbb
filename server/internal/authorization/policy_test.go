package authorization_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// createKeyWithDeletedExclusions returns a key that excludes one deleted category and one deleted account.
func (f fixture) createKeyWithDeletedExclusions() *apptest.Client {
	categoryID := f.createCategory("Therapy", "")
	account := f.CreateAccount("Private", ledger.Checking)
	restricted := f.NewKeyClient(apptest.WithoutCategories(categoryID), apptest.WithoutAccounts(account.ID), apptest.WithHiddenFields(api.FieldMemo))
	confirmation := f.browser.Get("/categories/" + categoryID).Press("Delete this category")
	f.requireConfirmation(confirmation, restricted)
	f.confirm(confirmation).OK()
	f.browser.Get("/accounts/"+account.ID).Press("Delete this account", fields{"password": f.Password}).OK()
	return restricted
}

func TestNewConnection_InheritsNoDeletedExclusion(t *testing.T) {
	f := newFixture(t)
	restricted := f.createKeyWithDeletedExclusions()

	f.browser.Get("/agents/new").Press("Create key", fields{"name": "Later", "password": f.Password}).OK()
	connections, err := f.Server.Connections.List(t.Context(), f.ID)
	require.NoError(t, err)
	var created *connection.Connection
	for _, c := range connections {
		if c.Name == "Later" {
			created = c
		}
	}
	require.NotNil(t, created)
	assert.False(t, created.Policy.Privacy.HasExclusions())
	assert.Equal(t, []api.Field{api.FieldMemo}, created.Policy.Privacy.Hidden)

	restricted.UpdatePolicy()
	policy, _, err := authorization.NewPolicies(f.Server.Connections, f.Server.Ledgers).GetConsentDefaults(t.Context(), f.ID, "client", api.AllScopes)
	require.NoError(t, err)
	assert.Equal(t, created.Policy.Privacy.Hidden, policy.Privacy.Hidden)
	assert.False(t, policy.Privacy.HasExclusions())
}

func TestSettings_DeletedExclusionHasACheckbox(t *testing.T) {
	f := newFixture(t)
	restricted := f.createKeyWithDeletedExclusions()
	f.AddTransaction(f.checking, "2026-03-04", -5_00, "Kiosk", "")

	settings := f.browser.Get("/agents/" + restricted.Connection.ID).Press("Save").OK()
	assert.Contains(t, settings.Text(), "A deleted category")
	assert.Contains(t, settings.Text(), "A deleted account")
	form := settings.Form("Save")
	form.Values.Del("excluded_categories")
	form.Values.Del("excluded_accounts")
	assert.NotEmpty(t, form.Send().Problems())
	assert.Empty(t, listRows(restricted))

	assert.NotContains(t, form.Fill(fields{"password": f.Password}).Send().OK().Text(), "A deleted")
	assert.Len(t, listRows(restricted), 1)
}
