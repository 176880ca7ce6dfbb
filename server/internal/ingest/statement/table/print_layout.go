package table

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// printLayout describes a table formatted for print, with empty columns between the real ones. Its header may be offset
// from the rows, and each page may space the columns differently.
type printLayout struct {
	names      []string
	dateColumn int // the column of the rows' dates, used to align each header
}

// detectPrintLayout returns nil unless the header is misaligned with some rows and removing the empty columns puts every
// cell under a name.
func detectPrintLayout(sample []Record) *printLayout {
	parts := splitSample(sample)
	if len(parts.sampleRows) == 0 || parts.header.scoreAsHeader() == 0 {
		return nil
	}
	p := &printLayout{names: removeEmptyCells(parts.header.Cells), dateColumn: slices.IndexFunc(parts.sampleRows[0].Cells, field.IsDate)}
	var columns []int
	misaligned := false
	for _, r := range sample {
		if page, isHeader := p.mapHeaderColumns(r.Cells); isHeader {
			columns = page
			misaligned = misaligned || !slices.Equal(compactCells(parts.header.Cells, columns), p.names)
		} else if columns != nil && field.IsDate(r.GetCell(p.dateColumn)) && len(compactCells(r.Cells, columns)) > len(columns) {
			return nil
		}
	}
	if p.dateColumn == noColumn || !misaligned {
		return nil
	}
	return p
}

func removeEmptyCells(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

// mapHeaderColumns reports whether cells is the header and, if so, returns the data column for each of its names.
func (p *printLayout) mapHeaderColumns(cells []string) (columns []int, isHeader bool) {
	if !slices.Equal(removeEmptyCells(cells), p.names) {
		return nil, false
	}
	shift := 0
	if (Record{Cells: cells}).GetCell(p.dateColumn) == "" {
		shift = p.dateColumn - slices.IndexFunc(cells, func(name string) bool { return dateWords.Match(keyword.Fold(name)) })
	}
	for i, name := range cells {
		if name != "" {
			columns = append(columns, i+shift)
		}
	}
	return columns, true
}

// compactCells returns the cells in columns, followed by any other non-empty cells.
func compactCells(cells []string, columns []int) (closed []string) {
	for _, column := range columns {
		closed = append(closed, Record{Cells: cells}.GetCell(column))
	}
	for i, cell := range cells {
		if cell != "" && !slices.Contains(columns, i) {
			closed = append(closed, cell)
		}
	}
	for len(closed) > 0 && closed[len(closed)-1] == "" {
		closed = closed[:len(closed)-1]
	}
	return closed
}

// wrapYield returns a function that compacts each record according to its page's header and passes it to yield.
func (p *printLayout) wrapYield(yield func(Record) bool) func(Record) bool {
	var columns []int
	return func(r Record) bool {
		if page, isHeader := p.mapHeaderColumns(r.Cells); isHeader {
			columns = page
			r.Cells = p.names
		} else if columns != nil {
			r.Cells = compactCells(r.Cells, columns)
		}
		return yield(r)
	}
}
