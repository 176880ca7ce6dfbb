package ledger

import (
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// indexScan is a query that reads the transactions table through one index, newest first.
type indexScan struct {
	// from is the FROM and WHERE clauses. Its parameters are the lowest position, the highest position, and then args.
	from, order string
	args        []any
}

var dateScan = indexScan{from: " FROM transactions WHERE position BETWEEN ? AND ?", order: "position DESC"}

// withCondition returns scan with conditions appended, each of which starts with AND.
func (scan indexScan) withCondition(conditions string, args ...any) indexScan {
	return indexScan{scan.from + conditions, scan.order, slices.Concat(scan.args, args)}
}

// withResidualFilter is like withCondition, but hides conditions from the database's planner, which would otherwise choose another
// index for them, or estimate no matches and sort all rows.
func (scan indexScan) withResidualFilter(conditions string, args ...any) indexScan {
	return scan.withCondition(" AND CASE WHEN TRUE"+conditions+" THEN TRUE ELSE FALSE END", args...)
}

func (scan indexScan) buildArgs(low, high int64) []any {
	return slices.Concat([]any{low, high}, scan.args)
}

// buildScanQuery returns a statement that selects columns of the newest limit rows of scans, between the positions low and high.
func buildScanQuery(columns string, scans []indexScan, low, high int64, limit int) (statement string, args []any) {
	limited := " LIMIT " + strconv.Itoa(limit)
	selects := make([]string, len(scans))
	for i, scan := range scans {
		selects[i] = "SELECT " + columns + scan.from + " ORDER BY " + scan.order + limited
		args = append(args, scan.buildArgs(low, high)...)
	}
	if len(selects) == 1 {
		return selects[0], args
	}
	return "SELECT * FROM (" + strings.Join(selects, ") r UNION ALL SELECT * FROM (") + ") r ORDER BY position DESC" + limited, args
}

// chooseScans sets exactScans and candidateScans for the filter.
func (p *queryPlan) chooseScans() error {
	if !p.hasTextFilter() {
		return p.planColumns()
	}
	if p.Category == nil && !p.hasAmountFilter() {
		return p.planText()
	}
	// With a frequent term, the text index would read most of the ledger to find a rare category or amount.
	// If fewer than maxRowCount rows match the rest of the filter, their text is checked after decoding.
	const maxRowCount = 256
	if err := p.planColumns(); err != nil {
		return err
	}
	scans := slices.Concat(p.exactScans, p.candidateScans)
	if len(scans) == 0 {
		return nil
	}
	var rowCount int
	statement, args := buildScanQuery("position", scans, p.low, p.high, maxRowCount)
	err := p.view.tx.Raw("SELECT COUNT(*) FROM ("+statement+") r", args...).Row().Scan(&rowCount)
	if err != nil || rowCount < maxRowCount {
		return err
	}
	p.exactScans = nil
	return p.planText()
}

// buildIndexScan returns a scan of index, whose last column must be the position.
func (p *queryPlan) buildIndexScan(index string) indexScan {
	return indexScan{from: " FROM " + p.buildTableSQL("transactions", index) + " WHERE position BETWEEN ? AND ?", order: dateScan.order}
}

// loadPeriods sets periodsSQL to a condition that lists the periods from the oldest row in range to the newest. buildPeriodScan
// requires it.
func (p *queryPlan) loadPeriods() error {
	var first, last int64
	err := p.view.tx.Raw("SELECT COALESCE((SELECT MIN(position)"+dateScan.from+"), 0), COALESCE((SELECT MAX(position)"+dateScan.from+"), 0)",
		p.low, p.high, p.low, p.high).Row().Scan(&first, &last)
	var periods []int64
	for period := first >> periodShift; period <= last>>periodShift; period++ {
		periods = append(periods, period)
	}
	p.periodsSQL = " AND " + buildPeriodSQL("position") + buildInClause(periods)
	if err != nil {
		return err
	}
	return forceCustomPlans(p.view.tx)
}

// buildPeriodScan returns a scan of index, whose first column must be the period.
func (p *queryPlan) buildPeriodScan(index string) indexScan {
	return indexScan{from: p.buildIndexScan(index).from + p.periodsSQL, order: buildPeriodSQL("position") + " DESC, position DESC"}
}

func buildPeriodSQL(position string) string {
	return "(" + position + " >> " + strconv.Itoa(periodShift) + ")"
}

// buildTableSQL returns table with a hint for index on SQLite, which has no statistics and would choose another index.
func (p *queryPlan) buildTableSQL(table, index string) string {
	if database.IsPostgres(p.view.tx) {
		return table
	}
	return table + " INDEXED BY " + index
}

// forceCustomPlans makes PostgreSQL plan the remaining statements of tx for their actual arguments. A generic plan assumes a short
// range of positions and scans all of it.
func forceCustomPlans(tx *gorm.DB) error {
	if !database.IsPostgres(tx) {
		return nil
	}
	return tx.Exec("SET LOCAL plan_cache_mode = force_custom_plan").Error
}
