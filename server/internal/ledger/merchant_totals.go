package ledger

import (
	"database/sql"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// SumByMerchant sums the visible rows of account in categories (nil means uncategorized) from start to end. It groups them by
// category, merchant, location, source, sign, and whether the description contains mention, which must be in lower case and have
// no wildcard. Each result has the total of its group, and the date and description of one row. A split is a group of its own, and
// may have lines in other categories.
func (s TotalsService) SumByMerchant(account *Account, categories []*Category, start, end money.Date, mention string) ([]*Transaction, error) {
	if err := s.view.requireTotals(); err != nil {
		return nil, err
	}
	nums := s.view.listStoredCategoryNums(categories...)
	// The subquery reads only indexes, so rows of other accounts are not fetched.
	low, high := s.view.getPositionRange(start, end)
	query := s.view.tx.Raw(`
		SELECT MIN(position), category_num, CAST(SUM(amount) AS BIGINT), source, merchant, MIN(description), details FROM transactions
		WHERE position IN (
			SELECT position FROM (
				SELECT position FROM transactions WHERE position BETWEEN @low AND @high AND category_num`+buildInClause(nums)+`
				UNION ALL SELECT position FROM split_categories WHERE position BETWEEN @low AND @high AND category_num`+buildInClause(nums)+`) filed
			INTERSECT SELECT position FROM transactions WHERE position BETWEEN @low AND @high AND account_num`+buildInClause(s.view.listAccountNums(account))+`)`+s.view.buildVisibilitySQL(false)+`
		GROUP BY merchant, category_num, details, source, amount > 0, LOWER(description) LIKE @mention, CASE category_num WHEN -1 THEN position END`,
		map[string]any{"low": low, "high": high, "mention": "%" + mention + "%"})

	var sums []*Transaction
	r := record{accountNum: account.Num}
	err := database.EachRow(query, func(rows *sql.Rows) error {
		if err := rows.Scan(&r.position, &r.categoryNum, &r.amount, &r.source, &r.merchant, &r.description, &r.details); err != nil {
			return err
		}
		t, err := s.view.decodeVisible(r)
		if t != nil {
			sums = append(sums, t)
		}
		return err
	})
	return sums, err
}
