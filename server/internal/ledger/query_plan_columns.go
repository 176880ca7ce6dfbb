package ledger

import (
	"strconv"
)

// buildKeyScans returns scans for nums of the index that kind names: "account" or "category".
func (p *queryPlan) buildKeyScans(kind string, nums []int64) (scans []indexScan) {
	for _, predicate := range buildKeyConditions(kind+"_num", nums) {
		scans = append(scans, p.buildIndexScan("transactions_by_"+kind).withCondition(predicate))
	}
	return scans
}

// buildKeyConditions returns one condition on column for each of nums, because an index is in date order only within one key. More
// than maxScanCount keys share a single condition.
func buildKeyConditions(column string, nums []int64) (conditions []string) {
	const maxScanCount = 24
	if len(nums) > maxScanCount {
		return []string{" AND " + column + buildInClause(nums)}
	}
	for _, num := range nums {
		conditions = append(conditions, " AND "+column+" = "+strconv.FormatInt(num, 10))
	}
	return conditions
}

// columnCondition is a filter condition on columns of the transactions table. index names the partial index of the matching rows,
// if one exists.
type columnCondition struct {
	sql, index string
	// kind and nums are the arguments of buildKeyScans, for a predicate that accepts several keys of one index.
	kind string
	nums []int64
}

var sourceIndexes = map[Source]string{
	FromBankSync: "transactions_synced", FromManual: "transactions_manual", FromPurchase: "transactions_purchased", FromImport: "",
}

func (p *queryPlan) listColumnConditions() (predicates []columnCondition) {
	add := func(isExpected bool, sql, index string) {
		if !isExpected {
			sql, index = "NOT "+sql, ""
		}
		predicates = append(predicates, columnCondition{sql: sql, index: index})
	}
	addKeys := func(isExpected bool, kind string, nums []int64) {
		if sql := kind + "_num" + buildInClause(nums); isExpected {
			predicates = append(predicates, columnCondition{sql: sql, kind: kind, nums: nums})
		} else {
			add(false, sql, "")
		}
	}
	if p.Pending != nil {
		add(*p.Pending, "is_pending", "transactions_pending")
	}
	if p.Uncategorized != nil {
		addKeys(*p.Uncategorized, "category", p.view.listStoredCategoryNums(nil))
	}
	// A partial index is used only if its condition is a literal, not a parameter.
	if index, known := sourceIndexes[p.Source]; known {
		add(true, "source = '"+string(p.Source)+"'", index)
	}
	if p.Edited {
		add(true, "bank_values <> ''", "transactions_edited")
	}
	if p.Account != nil {
		addKeys(true, "account", p.view.listAccountNums(p.Account))
	}
	if p.BatchNum != 0 {
		add(true, "batch_num = "+strconv.FormatInt(p.BatchNum, 10), "")
	}
	if p.Tag != "" {
		add(true, `details LIKE '%"tags":%'`, "") // a tag with no letter or digit is not in the text index
	}
	return predicates
}

// buildConditions returns the SQL conditions for visibility and for listColumnConditions.
func (p *queryPlan) buildConditions() string {
	conditions := p.view.buildVisibilitySQL(p.withTests || p.Source == FromPurchase)
	for _, predicate := range p.listColumnConditions() {
		conditions += " AND " + predicate.sql
	}
	return conditions
}

// planColumns builds the index scans for a filter without text.
func (p *queryPlan) planColumns() error {
	// A split's row has neither its lines' categories nor, if lines are excluded, its visible amount.
	// Splits with a line in lineCategoryNums are therefore read by separate scans and checked after decoding.
	var lineCategoryNums []int64
	rowConditions := p.buildConditions()
	switch {
	case p.Category != nil:
		lineCategoryNums = p.view.listSubtreeCategoryNums(p.Category)
		rowConditions += " AND category_num" + buildInClause(lineCategoryNums)
	case len(p.view.Privacy.ExcludedCategories) > 0 && (p.hasAmountFilter() || p.isSumming):
		lineCategoryNums = p.view.listExcludedCategoryNums()
		rowConditions += " AND (category_num <> -1 OR NOT " + buildHasSplitLineSQL(lineCategoryNums) + ")"
	}
	if len(lineCategoryNums) > 0 {
		if err := forceCustomPlans(p.view.tx); err != nil {
			return err
		}
	}
	// The zero group means that there is no amount filter.
	groups := []amountGroup{{}}
	if p.hasAmountFilter() {
		groups = p.groupAccountsByBounds()
	}
	for _, group := range groups {
		scans, err := p.chooseIndex(group)
		if err != nil {
			return err
		}
		rowFilter := rowConditions + group.accountsSQL
		splitFilter := p.buildConditions() + group.accountsSQL
		var args []any
		if p.hasAmountFilter() {
			rowFilter += " AND amount BETWEEN ? AND ?"
			splitFilter += " AND " + p.view.buildVisibleAmountSQL() + " BETWEEN ? AND ?"
			args = []any{group.low, group.high}
		}
		for _, scan := range scans {
			p.exactScans = append(p.exactScans, scan.withResidualFilter(rowFilter, args...))
		}
		for _, scan := range buildSplitScans(lineCategoryNums) {
			p.candidateScans = append(p.candidateScans, scan.withResidualFilter(splitFilter, args...))
		}
	}
	return nil
}

// chooseIndex returns disjoint scans of the first index that applies to the filter, in this order: a partial
// index, category, amount (within the bounds of group), uncategorized or account, and date.
func (p *queryPlan) chooseIndex(group amountGroup) ([]indexScan, error) {
	predicates := p.listColumnConditions()
	for _, predicate := range predicates {
		if predicate.index != "" {
			return []indexScan{p.buildIndexScan(predicate.index).withCondition(" AND " + predicate.sql)}, nil
		}
	}
	if p.Category != nil {
		return p.buildKeyScans("category", p.view.listSubtreeCategoryNums(p.Category)), nil
	}
	if p.hasAmountFilter() {
		err := p.loadPeriods()
		return []indexScan{p.buildPeriodScan("transactions_by_amount").withCondition(" AND amount BETWEEN ? AND ?", group.low, group.high)}, err
	}
	for _, predicate := range predicates {
		if predicate.nums != nil {
			return p.buildKeyScans(predicate.kind, predicate.nums), nil
		}
	}
	return []indexScan{dateScan}, nil
}
