package ledger

import (
	"database/sql"
	"slices"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// A deleted category becomes an alias of its merge target. Its rows keep their stored
// category_num, which the snapshot resolves, so neither the merge nor its undo writes a row.

// DeleteCategory merges a category into the one with intoID or, if intoID is empty,
// leaves its rows uncategorized. It returns the number of affected transactions.
func (s MetadataService) DeleteCategory(id, intoID string) (rowCount int, err error) {
	category, err := s.getCustomCategory(id)
	if err != nil {
		return 0, err
	}
	into, err := s.view.OptionalCategory(intoID)
	if err != nil {
		return 0, err
	}
	if into == category {
		return 0, api.Invalid("merge_into_category_id", "A category cannot be merged into itself.")
	}
	if err := s.view.requireUnfilteredView(); err != nil {
		return 0, err
	}
	if s.hasChildren(category) {
		return 0, api.Errorf(api.CodeConflict, "%s has child categories. Move or delete them first.", category.Name)
	}

	storedNums := s.view.listStoredCategoryNums(category)
	if rowCount, err = s.countCategoryRows(storedNums, s.view.buildVisibilitySQL(true)); err != nil {
		return 0, err
	}
	source := category
	if rowCount == 0 && into == nil {
		source = &Category{ID: category.ID} // no row leaves the parent
	}
	if err := s.view.Disclosure.AuthorizeCategoryMove(source, into); err != nil {
		return 0, err
	}
	for _, hook := range s.view.store.hooks.CategoryRemoved {
		if err := hook(s.view, category, into); err != nil {
			return 0, err
		}
	}
	if err := s.view.Totals.moveCategory(storedNums, category, into); err != nil {
		return 0, err
	}
	if err := s.view.Totals.deleteRows("category_num", category.Num, monthlyTotals, monthlyCategories); err != nil {
		return 0, err
	}
	if err := s.view.tx.Model(&Category{Num: category.Num}).Update("merged_into_num", getCategoryNum(into)).Error; err != nil {
		return 0, err
	}
	if rowCount == 0 && len(storedNums) == 1 {
		if err := s.purgeUnreferencedCategory(category); err != nil {
			return 0, err
		}
	}
	if err := s.view.Record(Change{Kind: KindCategory, ID: category.ID, Before: category}); err != nil {
		return 0, err
	}
	return rowCount, s.view.invalidateMetadata()
}

// purgeUnreferencedCategory deletes category's record unless a row, published or not, refers to it.
func (s MetadataService) purgeUnreferencedCategory(category *Category) error {
	if rowCount, err := s.countCategoryRows([]int64{category.Num}, ""); err != nil || rowCount > 0 {
		return err
	}
	if err := s.view.Totals.deleteRows("category_num", category.Num, monthlyCategoryFlows); err != nil {
		return err
	}
	return s.view.tx.Delete(&Category{Num: category.Num}).Error
}

// unmergeCategory reverses DeleteCategory for merged, an element of snapshot.mergedCategories.
func (s MetadataService) unmergeCategory(merged *Category) error {
	if err := s.view.requireUnfilteredView(); err != nil {
		return err
	}
	if err := s.requireCategoryCapacity(); err != nil {
		return err
	}
	if err := s.validateCategory(new(*merged)); err != nil {
		return err
	}
	if err := s.view.Disclosure.AuthorizeCategoryMove(merged.mergeTarget, merged); err != nil {
		return err
	}
	if err := s.view.tx.Model(&Category{Num: merged.Num}).Update("merged_into_num", nil).Error; err != nil {
		return err
	}
	if err := s.view.invalidateMetadata(); err != nil {
		return err
	}
	restored := s.view.snapshot.categoryByID[merged.ID]
	return s.view.Totals.moveCategory(s.view.listStoredCategoryNums(restored), merged.mergeTarget, restored)
}

// listStoredCategoryNums returns the category_num values that resolve to one of categories. Nil is uncategorized.
func (v *View) listStoredCategoryNums(categories ...*Category) []int64 {
	return v.listCategoryNums(func(c *Category) bool {
		return slices.ContainsFunc(categories, func(other *Category) bool { return getCategoryNum(c) == getCategoryNum(other) })
	})
}

// countCategoryRows counts the rows that pass conditions and have one of storedNums, whole or in a split line.
func (s MetadataService) countCategoryRows(storedNums []int64, conditions string) (rowCount int, err error) {
	low, high := s.view.getPositionRange("", "")
	inCategory := " WHERE category_num" + buildInClause(storedNums) + " AND position BETWEEN @low AND @high"
	err = s.view.tx.Raw("SELECT (SELECT COUNT(*) FROM transactions"+inCategory+conditions+") + "+
		"(SELECT COUNT(*) FROM transactions WHERE position IN (SELECT position FROM split_categories"+inCategory+")"+conditions+")",
		map[string]any{"low": low, "high": high}).Row().Scan(&rowCount)
	return rowCount, err
}

// moveCategory updates the stored totals for the rows under storedNums, which counted in from and now count in to.
func (s TotalsService) moveCategory(storedNums []int64, from, to *Category) error {
	delta := newTotalsDelta()
	query := s.view.tx.Raw("SELECT month, account_num, inflow, outflow FROM monthly_category_flows WHERE ledger_num = ? AND category_num"+buildInClause(storedNums), s.view.num)
	err := database.EachRow(query, func(rows *sql.Rows) error {
		var key totalsKey
		var flow Flow
		if err := rows.Scan(&key.month, &key.accountNum, &flow.In, &flow.Out); err != nil {
			return err
		}
		for category, sign := range map[*Category]int64{from: -1, to: +1} {
			key.categoryNum = getCategoryNum(category)
			for _, amount := range []int64{flow.In, -flow.Out} {
				income, expenses := SplitLine{Amount: amount, Category: category}.ComputeIncomeAndExpense(s.view.snapshot.accountByNum[key.accountNum])
				delta.amountsByKey[key] = delta.amountsByKey[key].plus(totalAmounts{income: sign * income, expenses: sign * expenses})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.applyDelta(delta)
}

// indexMergedCategories resolves each of merged to the end of its chain of merges. The
// categories in use must already be indexed. A merge target is always in use, so a chain has no cycle.
func (c *metadataSnapshot) indexMergedCategories(merged []*Category) {
	c.mergedCategories = merged
	c.mergedCategoryByNum = map[int64]*Category{}
	for _, category := range merged {
		c.mergedCategoryByNum[category.Num] = category
	}
	for _, category := range merged {
		targetNum := *category.MergedIntoNum
		for next := c.mergedCategoryByNum[targetNum]; next != nil; next = c.mergedCategoryByNum[targetNum] {
			targetNum = *next.MergedIntoNum
		}
		category.mergeTarget = c.categoryByNum[targetNum]
		c.categoryByNum[category.Num] = category.mergeTarget
	}
}

// findMergedCategory returns the deleted category with id, or nil if it is in use or has been purged.
func (c *metadataSnapshot) findMergedCategory(id string) *Category {
	if index := slices.IndexFunc(c.mergedCategories, func(merged *Category) bool { return merged.ID == id }); index >= 0 {
		return c.mergedCategories[index]
	}
	return nil
}

// getMergedCategory returns the deleted category that s is stored under, or nil if there is
// none or s has been recategorized. Saving other edits thus leaves s within reach of the undo.
func (s SplitLine) getMergedCategory() *Category {
	if s.mergedCategory != nil && getCategoryNum(s.mergedCategory.mergeTarget) == getCategoryNum(s.Category) {
		return s.mergedCategory
	}
	return nil
}

// getStoredCategory returns the category whose number is stored for s.
func (s SplitLine) getStoredCategory() *Category {
	if merged := s.getMergedCategory(); merged != nil {
		return merged
	}
	return s.Category
}
