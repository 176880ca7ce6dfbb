// Package table infers the meaning of a table's columns and converts its records to transactions. The tabular formats
// share it: each provides a Source.
package table

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// sampleSize is the number of records from which a table's layout is inferred.
const sampleSize = 400

// Source is a table in any format.
type Source struct {
	Format statement.Format
	Name   string // of a workbook's sheet
	// Records yields the non-empty records. It is iterated once for each pass, because storing the cells would take
	// several times the memory of the file. The consumer may modify Cells, which is valid until the next record.
	Records       iter.Seq[Record]
	Delimiter     byte      // separates the cells of delimited text
	Epoch         time.Time // day zero of serial dates
	StoresNumbers bool      // the format has numeric cells, which have a decimal point in every locale
}

// Filter returns a copy of s with only the records whose line satisfies keep.
func (s Source) Filter(keep func(line int) bool) Source {
	all := s.Records
	s.Records = func(yield func(Record) bool) {
		for record := range all {
			if keep(record.Line) && !yield(record) {
				return
			}
		}
	}
	return s
}

// Record is one row of a table. Its cells are trimmed, and the last is not empty.
type Record struct {
	Line  int
	Cells []string
}

// GetCell returns the cell in column, or "" if the record or the table has no such column.
func (r Record) GetCell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// getFirstCell returns the first non-empty cell in columns, or "".
func (r Record) getFirstCell(columns []int) string {
	for _, column := range columns {
		if cell := r.GetCell(column); cell != "" {
			return cell
		}
	}
	return ""
}

func (r Record) foldCells() string { return keyword.Fold(strings.Join(r.Cells, " ")) }

// ScoreSample returns the number of sampled records of source that look like a transaction or a header.
func ScoreSample(source Source) (score int) {
	for _, r := range normalizeSource(source).readSample() {
		if r.looksLikeTransaction() || r.IsHeader() || r.namesQuantity() {
			score++
		}
	}
	return score
}

// HasTransactions reports whether source has a valid layout and at least one transaction.
func HasTransactions(source Source) bool {
	l, err := inferLayout(normalizeSource(source))
	return err == nil && l.hasRows
}

// normalizedSource is a Source whose records are rewritten before they are interpreted.
type normalizedSource struct {
	Source
	numericDates *numericDateColumns // nil unless dates must be normalized
	padding      *printLayout        // nil unless empty columns must be removed
}

func normalizeSource(source Source) normalizedSource {
	s := normalizedSource{Source: source}
	s.numericDates = detectNumericDates(s.readSample())
	return s
}

func (s normalizedSource) scanRecords(yield func(Record) bool) {
	if s.padding != nil {
		yield = s.padding.wrapYield(yield)
	}
	for r := range s.Records {
		if s.numericDates != nil {
			s.numericDates.normalizeDates(r.Cells)
		}
		if !yield(r) {
			return
		}
	}
}

// readSample returns copies of the first sampleSize records.
func (s normalizedSource) readSample() (sample []Record) {
	for r := range s.scanRecords {
		if sample = append(sample, Record{r.Line, slices.Clone(r.Cells)}); len(sample) == sampleSize {
			break
		}
	}
	return sample
}
