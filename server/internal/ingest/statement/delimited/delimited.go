// Package delimited parses CSV and other delimited text.
package delimited

import (
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/table"
)

func isGraphicASCII(c byte) bool { return ' ' < c && c <= '~' }

// DetectSource returns the table in text, with the delimiter that makes the most records look like transactions.
func DetectSource(text string) table.Source {
	text = strings.ReplaceAll(text, "\n\ufeff", "\n") // the byte-order mark of a concatenated file
	best := NewSource(text, ',')
	bestScore := 0
	for _, delimiter := range []byte{'\t', ';', '|', ',', '~'} {
		if strings.IndexByte(text, delimiter) < 0 {
			continue
		}
		candidate := NewSource(text, delimiter)
		if score := table.ScoreSample(candidate); score > bestScore {
			best = candidate
			bestScore = score
		}
	}
	return best
}

// NewSource returns the table in text, whose cells are separated by delimiter.
//
// Banks do not follow RFC 4180: they leave quotes unescaped or unclosed, and put spaces or tabs around them. encoding/csv
// either rejects such a file or, with LazyQuotes, merges the following rows into one cell.
func NewSource(text string, delimiter byte) table.Source {
	records := func(yield func(table.Record) bool) {
		s := cellScanner{text: text, delimiter: delimiter, line: 1}
		var cells []string
		for s.offset < len(text) {
			line := s.line
			if cells = s.scanRecord(cells[:0]); len(cells) > 0 && !yield(table.Record{Line: line, Cells: cells}) {
				return
			}
		}
	}
	return table.Source{Format: statement.CSV, Records: records, Delimiter: delimiter, Epoch: field.SpreadsheetEpoch}
}

type cellScanner struct {
	text          string
	delimiter     byte
	offset, line  int
	unquotedUntil int // quotes before this offset are known to be unclosed
}

// scanRecord appends the cells of one record to cells, without trailing empty ones. It retains one cell more than
// MaxColumns, so that the excess can be detected.
func (s *cellScanner) scanRecord(cells []string) []string {
	width := 0
	for more := true; more; {
		var cell string
		cell, more = s.scanCell()
		if len(cells) > statement.MaxColumns {
			continue
		}
		cells = append(cells, cell)
		if cell != "" {
			width = len(cells)
		}
	}
	return cells[:width]
}

// scanCell reads one cell and reports whether its record has more.
func (s *cellScanner) scanCell() (cell string, more bool) {
	start := s.skipSpaces(s.offset)
	if strings.HasPrefix(s.text[start:], `="`) { // exports use this to preserve leading zeros in a spreadsheet
		start++
	}
	end := start
	quoted := false
	if start >= s.unquotedUntil && strings.HasPrefix(s.text[start:], `"`) {
		var closing int
		if closing, quoted = s.findClosingQuote(start); quoted {
			cell = strings.ReplaceAll(s.text[start+1:closing], `""`, `"`)
			s.line += strings.Count(cell, "\n")
			end = s.skipSpaces(closing + 1)
		}
	}
	if !quoted {
		for !s.isCellEnd(end) {
			end++
		}
		cell = s.text[start:end]
	}
	more = end < len(s.text) && s.text[end] == s.delimiter
	s.offset = end + 1
	if !more {
		s.line++
	}
	if cell != "" && (!isGraphicASCII(cell[0]) || !isGraphicASCII(cell[len(cell)-1])) {
		cell = strings.TrimFunc(cell, statement.IsBlank)
	}
	if len(cell) > 1 && cell[0] == '\'' && field.IsDigit(cell[1]) { // a leading apostrophe also preserves zeros
		cell = strings.TrimSuffix(cell[1:], "'")
	}
	if len(cell) > statement.MaxRawTextBytes {
		cell = strings.ToValidUTF8(cell[:statement.MaxRawTextBytes], "")
	}
	return cell, more
}

// findClosingQuote returns the offset of the quote that closes the one at opening. A single-line cell may contain an
// unescaped quote; a multi-line cell must be well formed.
func (s *cellScanner) findClosingQuote(opening int) (int, bool) {
	lineEnd := 0
	hasUnescapedQuote := false
	offset := opening + 1
	for ; offset < len(s.text); offset++ {
		switch c := s.text[offset]; {
		case c == '\n' && lineEnd == 0:
			lineEnd = offset
		case c != '"':
		case strings.HasPrefix(s.text[offset+1:], `"`) && (!hasUnescapedQuote || !s.isCellEnd(offset+2)):
			offset++
		case s.isCellEnd(s.skipSpaces(offset + 1)):
			return offset, true
		default:
			hasUnescapedQuote = true
		}
		if hasUnescapedQuote && lineEnd > 0 {
			break
		}
	}
	s.unquotedUntil = offset
	if lineEnd > 0 && hasUnescapedQuote {
		s.unquotedUntil = lineEnd
	}
	return 0, false
}

func (s *cellScanner) skipSpaces(offset int) int {
	for offset < len(s.text) && (s.text[offset] == ' ' || (s.text[offset] == '\t' && s.delimiter != '\t')) {
		offset++
	}
	return offset
}

func (s *cellScanner) isCellEnd(offset int) bool {
	return offset >= len(s.text) || s.text[offset] == s.delimiter || s.text[offset] == '\n'
}
