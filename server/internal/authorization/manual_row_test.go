package authorization_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ledger"
)

func TestAccountMerge_RetainsTheCategoryOfARowThatTheUserEntered(t *testing.T) {
	f := newFixture(t)
	duplicate := f.CreateAccount("Copy", ledger.Checking)
	f.importFile(buildCSVFile("2024-03-24", "ZORBLAT", "42.10"), "Copy")
	f.browser.Get("/transactions/"+listRows(f.agent)[0].ID).Press("Save", fields{"category_id": "Housing"}).OK()
	entry := fields{"account_id": "Checking", "date": "2024-03-24", "amount": "42.10", "merchant": "Zorblat", "category_id": "Pets"}
	f.browser.Get("/transactions/new").Press("Add transaction", entry).OK()

	assert.Equal(t, 1, f.MergeAccounts(duplicate, f.checking).ConflictCount)
	rows := listRows(f.agent)
	require.Len(t, rows, 1)
	assert.Equal(t, "Pets", rows[0].CategoryName)
}
