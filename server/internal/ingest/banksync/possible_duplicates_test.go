package banksync_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/app/apptest"
	fake "github.com/finfence/finfence/server/internal/ingest/banksync/simplefin/simplefintest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// A file ends on 5 June, and the bank's history begins on the 6th.
func TestSync_ReportsPossibleDuplicates(t *testing.T) {
	h := newLinkedUser(t, 2,
		fake.Row{ID: "a", Amount: "-312.40", Description: "HARBOR OPTICS 7", At: daysAgo(9)},
		fake.Row{ID: "b", Amount: "-2.90", Description: "METRO FARE", At: daysAgo(9)},
	)
	const file = "Date,Description,Debit,Credit\n2026-06-01,Rent,900.00,\n2026-06-04,Metro fare,2.90,\n2026-06-05,Harbor Optics,312.40,\n"
	_, err := h.Server.Importer.Import(t.Context(), importer.Request{Viewer: ledger.Owner(h.ID), Data: []byte(file), Options: importer.Options{Account: "Main"}})
	require.NoError(t, err)
	optics := h.listRows("Main")[0]
	h.assignFeeds(h.getAccount("Main").ID, "").OK()
	countPairs := func(key *apptest.Client) int {
		return apptest.Call(key, api.GetSyncStatus, nil).Data.Connections[0].Accounts[0].PossibleDuplicates
	}

	require.Len(t, h.listRows("Main"), 5)
	assert.Equal(t, 2, countPairs(h.key))
	assert.Zero(t, countPairs(h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("gifts").ID))))
	assert.Contains(t, h.browser.Get(h.linkPath).Text(), "May count twice")

	h.Write(func(v *ledger.View) error { return v.Delete(optics) })
	h.Server.Clock.Set(start.AddDate(0, 0, 1))
	h.runJob(h.Server)
	assert.Equal(t, 1, countPairs(h.key), "a later sync retains the pair, and a deletion removes it")

	h.signIn()
	// A group that was migrated from a feed has only the existing rows.
	require.NoError(t, h.Server.DB.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("UPDATE possible_duplicates SET added_ids = '[]'").Error }))
	items := apptest.Call(h.key, api.ListReviewItems, apptest.Args{"kind": "possible_duplicate"}).Data
	require.Len(t, items, 1)
	assert.Equal(t, "-2.90", items[0].Amount.Amount)
	apptest.Call(h.key, api.ResolveReviewItem, apptest.Args{"id": items[0].ID, "resolution": "both_real"})
	assert.Zero(t, countPairs(h.key))
	assert.NotContains(t, h.browser.Get(h.linkPath).Text(), "May count twice")
	assert.Len(t, h.listRows("Main"), 4)
}
