package ledger

import (
	"database/sql"
	"fmt"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// SumPostedByDate returns the sum of account's posted rows on each date that has one. Like a balance, the sums include rows in
// excluded categories. They are empty if the ledger's amounts are too large to sum.
func (s BalanceService) SumPostedByDate(account *Account) (map[money.Date]int64, error) {
	sums := map[money.Date]int64{}
	account, err := s.view.Account(account.ID)
	if err != nil || s.view.snapshot.exceedsVolumeLimit {
		return sums, err
	}
	query := s.view.tx.Raw(fmt.Sprintf("SELECT position >> %d, CAST(SUM(amount) AS BIGINT) FROM transactions WHERE account_num%s%s GROUP BY 1",
		sequenceBits, buildInClause(s.view.listAccountNums(account)), s.buildPostedCondition()))
	err = database.EachRow(query, func(rows *sql.Rows) error {
		var day, sum int64
		err := rows.Scan(&day, &sum)
		sums[decodeDate(day<<sequenceBits)] = sum
		return err
	})
	return sums, err
}
