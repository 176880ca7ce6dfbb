package ledger

import (
	"slices"
	"strconv"
	"strings"
)

// buildVisibilitySQL returns conditions, each starting with AND, that restrict a query on transactions to the visible rows. withTests
// includes test purchases.
func (v *View) buildVisibilitySQL(withTests bool) string {
	var conditions string
	if len(v.Privacy.ExcludedAccounts) > 0 {
		conditions += " AND " + disableIndex("account_num") + buildInClause(listStoredAccountNums(v.Accounts()))
	} else if len(v.snapshot.hiddenAccountNums) > 0 {
		conditions += " AND NOT " + disableIndex("account_num") + buildInClause(v.snapshot.hiddenAccountNums)
	}
	if len(v.Privacy.ExcludedCategories) > 0 {
		conditions += " AND " + disableIndex("category_num") + buildInClause(append(v.listVisibleCategoryNums(), splitNum))
	}
	if hidden := slices.DeleteFunc(slices.Clone(v.snapshot.unpublishedBatchNums), func(num int64) bool { return num == v.getStagingBatchNum() }); len(hidden) > 0 {
		conditions += " AND NOT batch_num" + buildInClause(hidden)
	}
	if !withTests && !v.isDemo {
		conditions += " AND source <> 'purchase'"
	}
	return conditions
}

// listCategoryNums returns the stored category_num values whose category passes isIncluded,
// those of merged categories included. isIncluded receives nil for uncategorized.
func (v *View) listCategoryNums(isIncluded func(*Category) bool) (nums []int64) {
	for _, category := range slices.Concat([]*Category{nil}, v.snapshot.categories) {
		if isIncluded(category) {
			nums = append(nums, getCategoryNum(category))
		}
	}
	for _, merged := range v.snapshot.mergedCategories {
		if isIncluded(merged.mergeTarget) {
			nums = append(nums, merged.Num)
		}
	}
	return nums
}

func (v *View) listVisibleCategoryNums() []int64 { return v.listCategoryNums(v.isCategoryVisible) }

func (v *View) listExcludedCategoryNums() []int64 {
	return v.listCategoryNums(func(c *Category) bool { return !v.isCategoryVisible(c) })
}

// listSubtreeCategoryNums returns the stored category_num values of parent and its children, if they are visible.
func (v *View) listSubtreeCategoryNums(parent *Category) []int64 {
	return v.listCategoryNums(func(c *Category) bool { return c.IsWithin(parent) && v.isCategoryVisible(c) })
}

func (v *View) listCategoryNumsOfType(kind CategoryType) []int64 {
	return v.listCategoryNums(func(c *Category) bool { return c != nil && c.Type == kind && v.isCategoryVisible(c) })
}

// listStoredAccountNums returns the stored account_num values that resolve to accounts, those of merged accounts included.
func listStoredAccountNums(accounts []*Account) []int64 {
	nums := make([]int64, 0, len(accounts))
	for _, account := range accounts {
		nums = append(nums, account.Num)
		nums = append(nums, account.aliasNums...)
	}
	return nums
}

// listAccountNums is accountNums for one account, which may have been read at an earlier revision of the metadata.
func (v *View) listAccountNums(account *Account) []int64 {
	if current := v.snapshot.accountByID[account.ID]; current != nil {
		account = current
	}
	return listStoredAccountNums([]*Account{account})
}

// disableIndex returns an expression for column that the planner cannot match to an index. It is for conditions that most rows match,
// where a scan in date order is faster than a sort.
func disableIndex(column string) string { return "(" + column + " + 0)" }

// buildInClause returns an IN clause for nums, which are internal keys and never user input.
func buildInClause(nums []int64) string {
	if len(nums) == 0 {
		return " IN (NULL)"
	}
	texts := make([]string, len(nums))
	for i, num := range nums {
		texts[i] = strconv.FormatInt(num, 10)
	}
	return " IN (" + strings.Join(texts, ",") + ")"
}
