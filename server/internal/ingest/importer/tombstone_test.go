package importer_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/shared/api"
)

func (o testUser) deleteInDashboard(description string) {
	o.t.Helper()
	o.SignIn().Get("/transactions/"+o.findRow(description).ID).Press("Delete this transaction", nil).OK()
}

// allowDeletedRows lets imports add every deleted row again.
func (o testUser) allowDeletedRows() {
	for list := o.SignIn().Get("/deleted-transactions"); strings.Contains(list.Text(), "Allow again"); {
		list = list.Press("Allow again").OK()
	}
}

// dumpDatabase returns the text of a backup in lowercase.
func (o testUser) dumpDatabase() string {
	var compressed bytes.Buffer
	require.NoError(o.t, backup.Write(o.t.Context(), o.Server.DB, &compressed))
	reader, err := gzip.NewReader(&compressed)
	require.NoError(o.t, err)
	text, err := io.ReadAll(reader)
	require.NoError(o.t, err)
	return strings.ToLower(string(text))
}

func TestImport_DeletedRowStaysDeleted(t *testing.T) {
	s := apptest.Start(t)
	const rent, fare, fuel = "03-01|RENT|-900.00", "03-04|METRO FARE|-2.90", "03-20|FUEL|-30.00"
	for _, c := range []struct {
		name, later string
		expected    api.ImportCounts
	}{
		{"the same file", buildCSV(rent, fare, fuel), api.ImportCounts{Duplicates: 2, PreviouslyDeleted: 1}},
		{"another format and date", buildOFX("1", rent, "03-06|POS 12 METRO FARE OAKLAND|-2.90", fuel), api.ImportCounts{Duplicates: 2, PreviouslyDeleted: 1}},
		{"another format with other words", buildOFX("1", "03-04|TRANSIT 7|-2.90"), api.ImportCounts{PreviouslyDeleted: 1}},
		{"an identical purchase on that day", buildCSV(rent, fare, fare), api.ImportCounts{Added: 1, Duplicates: 1, PreviouslyDeleted: 1}},
		{"an identical purchase on the next day", buildCSV("03-05|METRO FARE|-2.90"), api.ImportCounts{Added: 1}},
		{"the same amount at another merchant", buildCSV("03-04|PARKING|-2.90"), api.ImportCounts{Added: 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := newTestUser(t, s)
			o.importFile("Main", buildCSV(rent, fare, fuel))
			o.deleteInDashboard("METRO FARE")
			assert.Equal(t, c.expected, o.importFile("Main", c.later).ImportCounts)
			assert.Zero(t, o.importFile("Main", c.later).Added)
			assert.Len(t, o.formatRows(), 2+c.expected.Added)
		})
	}

	t.Run("a sync", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importFile("Main", buildCSV(rent, fare, fuel))
		o.deleteInDashboard("METRO FARE")
		for range 2 {
			counts := o.importFeed(o.listAccounts()[0], rent+"|t-0001", "03-05|POS METRO FARE|-2.90|t-0002", fuel+"|t-0003")
			assert.Equal(t, api.ImportCounts{Duplicates: 2, PreviouslyDeleted: 1}, counts)
		}
	})

	t.Run("the posting of a deleted hold, but not a later purchase", func(t *testing.T) {
		o := newTestUser(t, s)
		o.importFile("Main", buildCSV(rent, fare+"||Pending"))
		o.deleteInDashboard("METRO FARE")
		assert.Equal(t, api.ImportCounts{PreviouslyDeleted: 1}, o.importFile("Main", buildCSV("03-05|METRO FARE|-3.10")).ImportCounts)
		assert.Equal(t, api.ImportCounts{Added: 1}, o.importFile("Main", buildCSV("03-07|METRO FARE|-3.10")).ImportCounts)
	})

	t.Run("after its import is undone", func(t *testing.T) {
		o := newTestUser(t, s)
		first := o.importFile("Main", buildCSV(rent, fare))
		o.deleteInDashboard("METRO FARE")
		o.undoInDashboard(first.ID)
		assert.Equal(t, api.ImportCounts{Added: 1, PreviouslyDeleted: 1}, o.importFile("Main", buildCSV(rent, fare)).ImportCounts)
	})
}

func TestTombstone_StoresNoTextAndCanBeRemoved(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	file := buildCSV("03-01|RENT|-900.00", "03-04|ZYXWV CLINIC|-40.00|BANKID-77")
	o.importFile("Main", file)
	o.deleteInDashboard("ZYXWV CLINIC")
	again := o.importFile("Main", file)
	assert.NotContains(t, o.dumpDatabase(), "bankid-77")
	assert.NotContains(t, o.dumpDatabase(), "zyxwv")

	result := o.SignIn().Get("/import/" + again.ID)
	assert.Contains(t, result.Text(), "Deleted earlier, and not added again: 1 row.")
	result.Follow("deleted transactions").Press("Allow again", nil).OK()
	assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 1}, o.importFile("Main", file).ImportCounts)
}

func TestImport_DeletedRowStaysDeletedAfterAMerge(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	file := buildCSV("03-01|RENT|-900.00", "03-04|METRO FARE|-2.90")
	o.importFile("Old", file)
	o.deleteInDashboard("METRO FARE")
	old := o.listAccounts()[0]
	kept := o.CreateAccount("Main", ledger.Checking)
	o.MergeAccounts(old, kept)
	assert.Equal(t, api.ImportCounts{Duplicates: 1, PreviouslyDeleted: 1}, o.importFile("Main", file).ImportCounts)
}

func TestUndo_OfDeletionRemovesItsTombstone(t *testing.T) {
	o := newTestUser(t, apptest.Start(t))
	const fare = "03-04|METRO FARE|-2.90"
	o.importFile("Main", buildCSV(fare))
	undoDeletion := o.deleteAsAgent(0)
	assert.Equal(t, api.ImportCounts{PreviouslyDeleted: 1}, o.importFile("Main", buildCSV(fare)).ImportCounts)
	require.Empty(t, undoDeletion())
	assert.Equal(t, api.ImportCounts{Added: 1, Duplicates: 1}, o.importFile("Main", buildCSV(fare, fare)).ImportCounts)
}

func TestImport_DeletedHoldThatPostsForAnotherAmount(t *testing.T) {
	s := apptest.Start(t)
	const rent, hold, fuel = "03-01|RENT|-900.00", "03-04|STARBUCKS|-50.00||Pending", "03-30|FUEL|-30.00"
	const posting = "03-06|STARBUCKS 17|-180.00"
	for _, c := range []struct {
		name                   string
		earlierRows, laterRows []string
		expected               api.ImportCounts
	}{
		{"a larger amount", nil, []string{rent, posting}, api.ImportCounts{Duplicates: 1, PreviouslyDeleted: 1}},
		{"a smaller amount", nil, []string{rent, "03-06|STARBUCKS|-1.00"}, api.ImportCounts{Duplicates: 1, PreviouslyDeleted: 1}},
		{"a file that starts after the hold", nil, []string{posting}, api.ImportCounts{Added: 1}},
		{"several possible postings", nil, []string{rent, posting, "03-07|STARBUCKS|-7.00"}, api.ImportCounts{Added: 2, Duplicates: 1}},
		{"a late posting", nil, []string{rent, "03-25|STARBUCKS 17|-180.00"}, api.ImportCounts{Added: 1, Duplicates: 1}},
		{"another description", nil, []string{rent, "03-06|SAFEWAY|-180.00"}, api.ImportCounts{Added: 1, Duplicates: 1}},
		{"a hold that is still listed", nil, []string{rent, hold, posting}, api.ImportCounts{Added: 1, Duplicates: 1, PreviouslyDeleted: 1}},
		{"a purchase after the stored posting", []string{posting}, []string{rent, posting, "03-09|STARBUCKS|-7.00"}, api.ImportCounts{Added: 1, Duplicates: 2}},
	} {
		for _, isExcluded := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, excluded %t", c.name, isExcluded), func(t *testing.T) {
				o := newTestUser(t, s)
				o.importFile("Main", buildCSV(append([]string{rent, hold}, c.earlierRows...)...))
				holdID := o.findRow("STARBUCKS").ID
				var restricted *apptest.Client
				if isExcluded {
					apptest.Call(o.NewKeyClient(), api.AnnotateTransaction, apptest.Args{"id": holdID, "category_id": o.GetCategory("pharmacy").ID})
					restricted = o.NewKeyClient(apptest.WithoutCategories(o.GetCategory("health").ID))
				}
				o.SignIn().Get("/transactions/"+holdID).Press("Delete this transaction", nil).OK()

				later := buildCSV(c.laterRows...)
				assert.Equal(t, c.expected, o.importFile("Main", later).ImportCounts)
				assert.Zero(t, o.importFile("Main", later).Added)
				assert.Equal(t, 1, o.importFile("Main", buildCSV(fuel)).Added)
				if isExcluded && !slices.Contains(c.laterRows, hold) {
					assert.Len(t, apptest.Call(restricted, api.ListTransactions, nil).Data, 2+len(c.earlierRows), "expected only the rent, the fuel and earlierRows")
				}
			})
		}
	}
}
