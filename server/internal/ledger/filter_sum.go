package ledger

import (
	"database/sql"
	"strconv"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// matchSums is the number of rows that match a filter, and their amounts by currency and month, which determine the exchange rate.
type matchSums struct {
	count   int
	amounts map[money.Currency]map[money.Month]int64
}

func (s *matchSums) add(currency money.Currency, month money.Month, count int, amount int64) {
	if s.amounts[currency] == nil {
		s.amounts[currency] = map[money.Month]int64{}
	}
	s.count += count
	s.amounts[currency][month] += amount
}

// SumTransactions returns the count and the converted sum of the rows that match filter.
func (v *View) SumTransactions(filter Filter) (*api.Totals, error) {
	sums, err := v.sumMatches(filter)
	if err != nil {
		return nil, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return nil, err
	}
	sum := converter.NewSum(v.Currency())
	for currency, months := range sums.amounts {
		if len(sums.amounts) == 1 {
			sum.Currency = currency
		}
		for month, amount := range months {
			sum.Add(amount, currency, month)
		}
	}
	return &api.Totals{Count: sums.count, Sum: sum.Money(), Unconverted: sum.Unconverted()}, nil
}

// CountBetween counts the visible rows from start to end, both included.
func (v *View) CountBetween(start, end money.Date) (int, error) {
	sums, err := v.sumMatches(Filter{Start: start, End: end})
	return sums.count, err
}

// sumMatches counts and sums the rows that match filter. It sums exact scans in SQL, and candidate scans after decoding.
func (v *View) sumMatches(filter Filter) (sums matchSums, err error) {
	if err := v.requireTotals(); err != nil {
		return sums, err
	}
	sums.amounts = map[money.Currency]map[money.Month]int64{}
	filter.isSumming = true
	plan, err := v.newQueryPlan(filter)
	if err != nil {
		return sums, err
	}
	if !filter.hasTextFilter() {
		for _, scan := range plan.exactScans {
			for currency, accounts := range v.groupByCurrency(v.Accounts()) {
				if err := plan.addScanSums(&sums, scan, currency, accounts); err != nil {
					return sums, err
				}
			}
		}
		plan.exactScans = nil // already summed
	}
	for rows, err := range plan.readChunks() {
		if err != nil {
			return sums, err
		}
		for _, t := range rows {
			var amount int64
			for line := range t.Lines() {
				if filter.Category == nil || line.Category.IsWithin(filter.Category) {
					amount += line.Amount
				}
			}
			sums.add(t.Account.Currency, t.Date.Month(), 1, amount)
		}
	}
	return sums, nil
}

func (p *queryPlan) addScanSums(sums *matchSums, scan indexScan, currency money.Currency, accounts []*Account) error {
	// Most rows are in the totals' own currency, where the month does not matter.
	column := disableIndex("account_num")
	groups := ""
	if currency != p.view.Currency() {
		column = "account_num"
		groups = " GROUP BY position >> " + strconv.Itoa(sequenceBits)
	}
	query := p.view.tx.Raw("SELECT COALESCE(MIN(position), 0), COUNT(*), CAST(COALESCE(SUM(amount), 0) AS BIGINT)"+
		scan.from+" AND "+column+buildInClause(listStoredAccountNums(accounts))+groups, scan.buildArgs(p.low, p.high)...)
	return database.EachRow(query, func(rows *sql.Rows) error {
		var position, amount int64
		var count int
		err := rows.Scan(&position, &count, &amount)
		if count > 0 {
			sums.add(currency, decodeDate(position).Month(), count, amount)
		}
		return err
	})
}
