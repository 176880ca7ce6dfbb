package ledger

import (
	"gorm.io/gorm"
)

// metadataSnapshot contains a ledger's accounts, categories and unpublished batches at one revision. All views of that revision
// share it, so it is immutable.
type metadataSnapshot struct {
	revision string
	accounts []*Account
	// accountRecords also has the merged and hidden accounts.
	accountRecords    []Account
	hiddenAccountNums []int64
	// categories has each parent followed by its children.
	categories           []*Category
	unpublishedBatchNums []int64
	hasStagingBatch      bool
	// exceedsVolumeLimit indicates that the ledger has no stored totals or balances. See addVolume.
	exceedsVolumeLimit bool

	// mergedCategories are deleted, but rows are still stored under their numbers,
	// which categoryByNum maps to the merge targets.
	mergedCategories    []*Category
	mergedCategoryByNum map[int64]*Category

	accountByNum  map[int64]*Account
	accountByID   map[string]*Account
	categoryByNum map[int64]*Category
	categoryByID  map[string]*Category
	categoryByKey map[string]*Category
}

func loadMetadataSnapshot(tx *gorm.DB, userID, revision string) (*metadataSnapshot, error) {
	c := &metadataSnapshot{
		revision:      revision,
		categoryByNum: map[int64]*Category{}, categoryByID: map[string]*Category{}, categoryByKey: map[string]*Category{},
	}
	var accounts []Account
	var categories []*Category
	var batches []batchRow
	queryUser := func() *gorm.DB { return tx.Where("user_id = ?", userID).Order("num") }
	for _, query := range []*gorm.DB{
		queryUser().Find(&accounts), queryUser().Find(&categories), queryUser().Where("state <> 'published'").Find(&batches),
		tx.Raw("SELECT amount_volume > ? FROM ledgers WHERE user_id = ?", maxVolume, userID).Scan(&c.exceedsVolumeLimit),
	} {
		if query.Error != nil {
			return nil, query.Error
		}
	}

	c.indexAccounts(accounts)
	children := map[string][]*Category{}
	var mergedCategories []*Category
	for _, category := range categories {
		if category.MergedIntoNum != nil {
			mergedCategories = append(mergedCategories, category)
			continue
		}
		c.categoryByNum[category.Num], c.categoryByID[category.ID] = category, category
		if category.IsSystem() {
			c.categoryByKey[category.SystemKey] = category
		}
		children[category.ParentID] = append(children[category.ParentID], category)
	}
	c.indexMergedCategories(mergedCategories)
	for _, parent := range children[""] {
		c.categories = append(append(c.categories, parent), children[parent.ID]...)
	}
	for _, batch := range batches {
		c.unpublishedBatchNums = append(c.unpublishedBatchNums, batch.Num)
		c.hasStagingBatch = c.hasStagingBatch || batch.State == stateStaging
	}
	return c, nil
}
