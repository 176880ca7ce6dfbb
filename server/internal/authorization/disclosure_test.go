package authorization_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestUndo_LeavingAnExcludedCategoryNeedsConfirmation(t *testing.T) {
	for _, originalKey := range []string{"coffee", ""} {
		f := newFixture(t)
		restricted := f.createKeyWithoutHealth()
		row := f.AddTransaction(f.checking, "2026-03-04", -80_00, "Clinic", originalKey)
		apptest.Call(f.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "category_id": f.GetCategory("pharmacy").ID})
		getCategoryID := func() string { return listRows(f.agent)[0].CategoryID }

		confirmation := f.browser.Get("/activity").Press("Undo")
		f.requireConfirmation(confirmation, restricted)
		assert.Equal(t, http.StatusForbidden, confirmation.Press("Go ahead", fields{"password": "incorrect"}).Status)
		assert.Equal(t, f.GetCategory("pharmacy").ID, getCategoryID())

		assert.Contains(t, f.confirm(confirmation).OK().Text(), "Undid 1 change.")
		assert.NotEqual(t, f.GetCategory("pharmacy").ID, getCategoryID())
	}
}

func TestUndo_UnmergingOutOfAnExcludedCategoryNeedsConfirmation(t *testing.T) {
	f := newFixture(t)
	therapyID := f.createCategory("Therapy", "")
	apptest.Call(f.agent, api.CreateTransaction, apptest.Args{"account_id": f.checking.ID, "date": "2026-03-04", "amount": "-80", "merchant": "Clinic", "category_id": therapyID})
	apptest.Call(f.agent, api.DeleteCategory, apptest.Args{"id": therapyID, "merge_into_category_id": f.GetCategory("health").ID})
	restricted := f.createKeyWithoutHealth()

	confirmation := f.browser.Get("/activity").Press("Undo")
	f.requireConfirmation(confirmation, restricted)
	assert.Empty(t, listRows(restricted))
	f.confirm(confirmation).OK()
	assert.Len(t, listRows(restricted), 1)
}

func TestAgentWrite_DisclosureIsForbiddenAndNamesNoConnection(t *testing.T) {
	f := newFixture(t)
	restricted := f.createKeyWithoutHealth()
	therapyID := f.createCategory("Therapy", f.GetCategory("health").ID)
	kidsID := f.GetCategory("kids").ID
	row := apptest.Call(f.agent, api.CreateTransaction, apptest.Args{
		"account_id": f.checking.ID, "date": "2026-03-04", "amount": "-80", "merchant": "Clinic", "category_id": therapyID,
	}).Data
	buildSplit := func(hiddenAmount, visibleAmount string) apptest.Args {
		return apptest.Args{"id": row.ID, "expected_version": row.Version, "slices": []apptest.Args{
			{"amount": hiddenAmount, "category_id": therapyID}, {"amount": visibleAmount, "category_id": kidsID},
		}}
	}
	for name, call := range map[string]struct {
		operation *api.Operation
		args      apptest.Args
	}{
		"annotate":              {api.AnnotateTransaction.Operation, apptest.Args{"id": row.ID, "category_id": kidsID}},
		"uncategorize":          {api.AnnotateTransaction.Operation, apptest.Args{"id": row.ID, "category_id": ""}},
		"categorize":            {api.CategorizeTransactions.Operation, apptest.Args{"items": []apptest.Args{{"transaction_id": row.ID, "category_id": kidsID}}}},
		"split":                 {api.SplitTransaction.Operation, buildSplit("-79", "-1")},
		"split with zero":       {api.SplitTransaction.Operation, buildSplit("-80", "0")},
		"change parent":         {api.UpdateCategory.Operation, apptest.Args{"id": therapyID, "parent_id": kidsID}},
		"merge category":        {api.DeleteCategory.Operation, apptest.Args{"id": therapyID, "merge_into_category_id": kidsID}},
		"delete without target": {api.DeleteCategory.Operation, apptest.Args{"id": therapyID}},
	} {
		response := f.agent.Send(call.operation, call.args)
		assert.Equal(t, api.CodeForbidden, response.Code(), "%s: %s", name, response.Body)
		assert.NotContains(t, string(response.Body), restricted.Connection.ID, name)
		assert.NotContains(t, string(response.Body), restricted.Connection.Name, name)
	}
	assert.Equal(t, []api.Transaction{row}, listRows(f.agent))

	apptest.Call(f.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "category_id": f.GetCategory("fitness").ID})
	require.NoError(t, f.Server.Connections.Revoke(t.Context(), f.ID, restricted.Connection.ID))
	apptest.Call(f.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "category_id": kidsID})
}

func TestFirstCategory_NeedsNoConfirmation(t *testing.T) {
	f := newFixture(t)
	restricted := f.createKeyWithoutHealth()
	row := f.AddTransaction(f.checking, "2026-03-04", -5_00, "Kiosk", "")
	require.Empty(t, listRows(restricted))
	apptest.Call(f.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "category_id": f.GetCategory("coffee").ID})
	assert.Len(t, listRows(restricted), 1)
}

func TestSplit_OnlyChangesToHiddenLinesNeedConfirmation(t *testing.T) {
	f := newFixture(t)
	row := f.AddTransaction(f.checking, "2026-03-04", -80_00, "Superstore", "")
	path := "/transactions/" + row.ID
	f.browser.Get(path).Press("Save the split", fields{"category_1": "Health", "amount_1": "50", "category_2": "Kids"}).OK()
	restricted := f.createKeyWithoutHealth()

	f.browser.Get(path).Press("Save the split", fields{"category_2": "Pets"}).OK()
	f.browser.Get(path).Press("Save the split", fields{"category_1": "Pharmacy"}).OK()
	f.requireConfirmation(f.browser.Get(path).Press("Save the split", fields{"amount_1": "1", "amount_2": "79"}), restricted)
	f.requireConfirmation(f.browser.Post(path+"/unsplit", nil), restricted)
	assert.Equal(t, "-30.00", listRows(restricted)[0].Amount.Amount)
}

func TestConfirmation_CoversOnlyTheNamedConnections(t *testing.T) {
	f := newFixture(t)
	first := f.createKeyWithoutHealth()
	row := f.AddTransaction(f.checking, "2026-03-04", -80_00, "Clinic", "health")
	confirmation := f.browser.Get("/transactions/"+row.ID).Press("Save", fields{"category_id": "Kids"})
	f.requireConfirmation(confirmation, first)

	second := f.createKeyWithoutHealth()
	confirmation = f.confirm(confirmation)
	f.requireConfirmation(confirmation, first, second)
	assert.Empty(t, listRows(first))
	f.confirm(confirmation).OK()
	assert.Len(t, listRows(second), 1)
}

func TestConfirmation_NeedsCredentials(t *testing.T) {
	f := newFixture(t)
	restricted := f.createKeyWithoutHealth()
	row := f.AddTransaction(f.checking, "2026-03-04", -80_00, "Clinic", "health")
	response := f.browser.Post("/transactions/"+row.ID+"/transfer", url.Values{"reveal_to": {restricted.Connection.ID}})
	assert.NotEqual(t, http.StatusOK, response.Status)
	assert.Empty(t, listRows(restricted))
}

func TestInsert_ReplacingADeletedRowIsCheckedAsAnEdit(t *testing.T) {
	f := newFixture(t)
	f.createKeyWithoutHealth()
	row := f.AddTransaction(f.checking, "2026-03-04", -80_00, "Clinic", "health")
	err := f.Server.Ledgers.Write(t.Context(), ledger.Owner(f.ID), func(v *ledger.View) error {
		if err := v.Delete(row); err != nil {
			return err
		}
		return v.Insert(&ledger.Transaction{ID: row.ID, Account: f.checking, Date: row.Date, Amount: row.Amount, Category: v.SystemCategory("kids")})
	})
	assert.ErrorIs(t, err, ledger.ErrDisclosure)
}

func TestUndo_DisclosureInALaterTransactionNeedsConfirmation(t *testing.T) {
	const rowCount = 60 // more than one undo transaction takes
	f := newFixture(t)
	restricted := f.createKeyWithoutHealth()
	var items []apptest.Args
	for range rowCount {
		row := f.AddTransaction(f.checking, "2026-03-04", -5_00, "Kiosk", "coffee")
		items = append(items, apptest.Args{"transaction_id": row.ID, "category_id": f.GetCategory("kids").ID})
	}
	items[0]["category_id"] = f.GetCategory("health").ID
	apptest.Call(f.agent, api.CategorizeTransactions, apptest.Args{"items": items})
	getFirstRow := func() api.Code {
		return restricted.Send(api.GetTransaction.Operation, apptest.Args{"id": items[0]["transaction_id"]}).Code()
	}

	confirmation := f.browser.Get("/activity").Press("Undo")
	f.requireConfirmation(confirmation, restricted)
	assert.Equal(t, api.CodeNotFound, getFirstRow())
	f.confirm(confirmation).OK()
	assert.Empty(t, getFirstRow())
	assert.Empty(t, apptest.Call(f.agent, api.ListTransactions, apptest.Args{"category_id": f.GetCategory("kids").ID}).Data)
}
