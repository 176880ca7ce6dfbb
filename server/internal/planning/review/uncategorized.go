package review

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// maxRowsPerItem limits the rows of one item, so that its resolution is a short transaction. The item recurs for the older rows.
const maxRowsPerItem = 1000

// NewUncategorizedSource returns the source of one item per merchant and currency that has rows without a category.
func NewUncategorizedSource() Source {
	return Source{
		Kind: Uncategorized, AcceptsCategory: true, RequiredFields: []api.Field{api.FieldMerchant},
		Compute: listUncategorizedMerchants, Resolve: assignCategory,
	}
}

func listUncategorizedMerchants(v *ledger.View) ([]Item, error) {
	itemsByKey := map[string]Item{}
	for t, err := range v.Transactions(ledger.Filter{Uncategorized: new(true), SummaryColumnsOnly: true}) {
		if err != nil {
			return nil, err
		}
		key := string(t.Account.Currency) + " " + ledger.MerchantKey(t.Merchant)
		item, exists := itemsByKey[key]
		if !exists {
			item = Item{Key: key, Date: t.Date, Currency: t.Account.Currency, Merchant: t.Merchant, Reason: "No category has been chosen."}
		}
		if len(item.TransactionIDs) < maxRowsPerItem {
			item.Amount += t.Amount
			item.TransactionIDs = append(item.TransactionIDs, t.ID)
			itemsByKey[key] = item
		}
	}
	return slices.Collect(maps.Values(itemsByKey)), nil
}

func assignCategory(v *ledger.View, _ Item, rows []*ledger.Transaction, categoryID string) error {
	category, err := v.Category(categoryID)
	if err != nil {
		return err
	}
	for _, row := range rows {
		row.Category = category
	}
	return v.SaveEdited(rows...)
}
