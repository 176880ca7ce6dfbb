package ledger

import (
	"cmp"
	"database/sql"
	"iter"
	"slices"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// Initial and maximum number of rows that one statement fetches.
const (
	initialChunkSize = 256
	maxChunkSize     = 2048
)

// Transaction returns the visible transaction with id, or a not-found error.
func (v *View) Transaction(id string) (*Transaction, error) {
	found, err := v.TransactionsByID(id)
	if err == nil && found[id] == nil {
		err = api.NotFound("transaction")
	}
	return found[id], err
}

// TransactionsByID returns the visible transactions among ids, keyed by id.
func (v *View) TransactionsByID(ids ...string) (map[string]*Transaction, error) {
	found := make(map[string]*Transaction, len(ids))
	for chunk := range slices.Chunk(ids, initialChunkSize) {
		// decodeVisible drops another user's row, because its account is not in this view.
		rows, _, err := v.fetchVisibleRows(allColumns, "SELECT "+recordColumns+" FROM transactions WHERE id IN ?", chunk)
		if err != nil {
			return nil, err
		}
		for _, t := range rows {
			found[t.ID] = t
		}
	}
	return found, nil
}

// Transactions iterates over the visible rows that match filter, newest first. The loop body may query and write.
func (v *View) Transactions(filter Filter) iter.Seq2[*Transaction, error] {
	return func(yield func(*Transaction, error) bool) {
		for rows, err := range v.Chunks(filter) {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, t := range rows {
				if !yield(t, nil) {
					return
				}
			}
		}
	}
}

// ListTransactions returns the newest limit rows that match filter, or all of them if limit is 0.
func (v *View) ListTransactions(filter Filter, limit int) ([]*Transaction, error) {
	filter.expectedRowCount = limit
	var all []*Transaction
	for rows, err := range v.Chunks(filter) {
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
		if limit > 0 && len(all) >= limit {
			return all[:limit], nil
		}
	}
	return all, nil
}

// Chunks is like Transactions, but yields the rows of each SQL statement as one slice.
func (v *View) Chunks(filter Filter) iter.Seq2[[]*Transaction, error] {
	plan, err := v.newQueryPlan(filter)
	if err != nil {
		return func(yield func([]*Transaction, error) bool) { yield(nil, err) }
	}
	return plan.readChunks()
}

// readChunks iterates over the matching rows of all scans, newest first, with one bounded statement per chunk.
func (p *queryPlan) readChunks() iter.Seq2[[]*Transaction, error] {
	columns := allColumns
	scans := slices.Concat(p.exactScans, p.candidateScans)
	if p.SummaryColumnsOnly {
		columns = summaryColumns
	}
	return func(yield func([]*Transaction, error) bool) {
		size := cmp.Or(p.expectedRowCount, initialChunkSize)
		for high := p.high; high >= p.low && len(scans) > 0; {
			statement, args := buildScanQuery(columns.names, scans, p.low, high, size)
			rows, last, err := p.view.fetchVisibleRows(columns, statement, args...)
			if err != nil {
				yield(nil, err)
				return
			}
			rows = slices.DeleteFunc(rows, func(t *Transaction) bool { return !p.matchesFilter(t) })
			if len(rows) > 0 && !yield(rows, nil) || last.count < size {
				return
			}
			high = last.position - 1
			size = min(4*size, maxChunkSize)
		}
	}
}

// scanProgress is the row count and the last position of a statement's result, excluded rows included.
type scanProgress struct {
	count    int
	position int64
}

func (v *View) fetchVisibleRows(columns columnSet, statement string, args ...any) (visibleRows []*Transaction, last scanProgress, err error) {
	var r record
	targets := columns.targets(&r)
	err = database.EachRow(v.tx.Raw(statement, args...), func(rows *sql.Rows) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		isDuplicate := r.position == last.position
		last = scanProgress{count: last.count + 1, position: r.position}
		if isDuplicate {
			return nil
		}
		t, err := v.decodeVisible(r)
		if t != nil {
			visibleRows = append(visibleRows, t)
		}
		return err
	})
	return visibleRows, last, err
}
