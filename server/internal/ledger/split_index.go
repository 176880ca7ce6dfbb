package ledger

import (
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// buildSplitScans returns scans of the splits that have a line in one of categoryNums.
// The CROSS JOIN makes SQLite start at split_categories and apply the position bounds there.
func buildSplitScans(categoryNums []int64) (scans []indexScan) {
	for _, condition := range buildKeyConditions("category_num", categoryNums) {
		scans = append(scans, indexScan{
			from: " FROM (SELECT position AS split FROM split_categories WHERE position BETWEEN ? AND ?" + condition +
				") s CROSS JOIN transactions WHERE position = " + disableIndex("split"),
			order: "split DESC",
		})
	}
	return scans
}

// buildHasSplitLineSQL returns a condition that is true for a split with a line in the categories nums. It uses COUNT, because for EXISTS
// PostgreSQL may first hash the whole table.
func buildHasSplitLineSQL(nums []int64) string {
	return "((SELECT COUNT(*)" + buildSplitLinesSQL(nums) + ") > 0)"
}

// buildVisibleAmountSQL returns an expression for the amount of a split without its lines in excluded categories.
func (v *View) buildVisibleAmountSQL() string {
	if len(v.Privacy.ExcludedCategories) == 0 {
		return "amount"
	}
	return "amount - (SELECT COALESCE(SUM(part.amount), 0)" + buildSplitLinesSQL(v.listExcludedCategoryNums()) + ")"
}

func buildSplitLinesSQL(nums []int64) string {
	return " FROM split_categories part WHERE part.position = transactions.position AND " + disableIndex("part.category_num") + buildInClause(nums)
}

// indexSplits inserts the amount per category of each split in rows into split_categories.
func indexSplits(tx *gorm.DB, rows []*Transaction) error {
	var values []any
	for _, t := range rows {
		if !t.IsSplit() {
			continue
		}
		amounts := map[int64]int64{}
		for _, line := range t.Splits {
			amounts[getCategoryNum(line.getStoredCategory())] += line.Amount
		}
		for num, amount := range amounts {
			values = append(values, t.stored.position, num, amount)
		}
	}
	return database.InsertRows(tx, "split_categories (position, category_num, amount)", values, "")
}
