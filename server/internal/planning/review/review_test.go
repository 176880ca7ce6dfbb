package review_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/shared/api"
)

// newHousehold returns a household with uncategorized rows of two merchants: Kiosk in both accounts, and Landlord in checking.
func newHousehold(t *testing.T) planningtest.Household {
	h := planningtest.NewHousehold(t)
	h.AddTransaction(h.Checking, "2026-06-17", -4_00, "KIOSK", "")
	h.AddTransaction(h.Card, "2026-06-18", -6_00, "Kiosk", "")
	h.AddTransaction(h.Checking, "2026-06-01", -900_00, "Landlord", "")
	h.AddTransaction(h.Card, "2026-06-19", -7_00, "Cafe", "coffee")
	return h
}

func listItems(client *apptest.Client) []api.ReviewItem {
	return apptest.Call(client, api.ListReviewItems, apptest.Args{"kind": "uncategorized"}).Data
}

func formatItems(client *apptest.Client) (lines []string) {
	for _, item := range listItems(client) {
		lines = append(lines, item.Merchant+" "+item.Amount.Amount)
	}
	return lines
}

func TestListReviewItems_GroupsUncategorizedRowsByMerchant(t *testing.T) {
	h := newHousehold(t)
	require.Equal(t, []string{"Landlord -900.00", "Kiosk -10.00"}, formatItems(h.Client))
	require.Equal(t, []string{"Kiosk -6.00"}, formatItems(h.NewKeyClient(apptest.WithoutAccounts(h.Checking.ID))))
	require.Equal(t, []string{"Kiosk ", "Landlord "}, formatItems(h.NewKeyClient(apptest.WithHiddenFields(api.FieldAmount))), "sorted by date")
	require.Empty(t, formatItems(h.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant))))
	require.Empty(t, formatItems(h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("health").ID))))
}

func TestResolveReviewItem_AppliesAndUndoes(t *testing.T) {
	h := newHousehold(t)
	items := listItems(h.Client)
	apptest.CallExpectingError(h.Client, api.ResolveReviewItem, apptest.Args{"id": items[0].ID, "resolution": "merge"}, api.CodeValidation)
	apptest.CallExpectingError(h.Server.NewUser().NewKeyClient(), api.ResolveReviewItem, apptest.Args{"id": items[0].ID, "resolution": "dismiss"}, api.CodeNotFound)

	apptest.Call(h.Client, api.ResolveReviewItem, apptest.Args{"id": items[0].ID, "resolution": "dismiss"})
	apptest.Call(h.Client, api.ResolveReviewItem, apptest.Args{"id": items[1].ID, "resolution": h.GetCategory("coffee").ID})
	require.Empty(t, listItems(h.Client))
	require.Len(t, apptest.Call(h.Client, api.ListTransactions, apptest.Args{"category_id": h.GetCategory("coffee").ID}).Data, 3)
	h.SignIn().Get("/activity").OK()

	require.Empty(t, h.UndoAll(h.Client).Skipped)
	require.Equal(t, items, listItems(h.Client))
}

func TestReviewPage_ResolvesItems(t *testing.T) {
	h := newHousehold(t)
	page := h.SignIn().Get("/review").OK()
	require.Equal(t, "Choose a category.", page.Press("Categorize").Problems())
	page = page.Within("section", "Landlord").Press("Categorize", pagetest.Fields{"resolution": "Rent"}).OK()
	require.Equal(t, []string{"Kiosk -10.00"}, formatItems(h.Client))
	require.Contains(t, page.Press("Dismiss").OK().Text(), "Nothing to review")
}

func TestAdd_StoredItemIsListedWhileItsRowsAreVisible(t *testing.T) {
	h := planningtest.NewHousehold(t)
	row := h.AddTransaction(h.Card, "2026-06-18", -6_00, "Kiosk", "coffee")
	service := review.NewService(review.Source{Kind: review.StalePending})
	addItem := func() {
		h.Write(func(v *ledger.View) error {
			return review.Add(v, review.StalePending, review.Item{Key: row.ID, TransactionIDs: []string{row.ID}})
		})
	}
	list := func(settings privacy.Settings) (items []review.Item) {
		require.NoError(t, h.Server.Ledgers.Read(t.Context(), ledger.Viewer{UserID: h.ID, Privacy: settings}, func(v *ledger.View) (err error) {
			items, err = service.ListItems(v, api.AllScopes, "")
			return err
		}))
		return items
	}
	addItem()
	addItem()
	require.Len(t, list(privacy.Settings{ExcludedAccounts: []string{h.Checking.ID}}), 1)
	require.Empty(t, list(privacy.Settings{ExcludedAccounts: []string{h.Card.ID}}))
	require.Empty(t, list(privacy.Settings{ExcludedCategories: []string{h.GetCategory("health").ID}}))

	id := list(privacy.Settings{})[0].ID
	h.Write(func(v *ledger.View) error { return service.Resolve(v, api.AllScopes, id, "dismiss") })
	addItem()
	require.Empty(t, list(privacy.Settings{}), "a resolved item is not asked again")
}
