package qif

import (
	"cmp"
	"iter"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// record is the lines up to a caret. The first character of a line is its field code.
type record struct {
	line    int
	section string // folded, such as "bank" or "account"
	fields  []string
}

func (r record) getField(code byte) string {
	for _, line := range r.fields {
		if line[0] == code {
			return strings.TrimSpace(line[1:])
		}
	}
	return ""
}

func (r record) getAmount() string { return cmp.Or(r.getField('T'), r.getField('U')) }

// isAccount distinguishes an account record from the transactions that some programs put below it without a section
// header.
func (r record) isAccount() bool {
	return r.section == "account" && !field.IsNumber(r.getField('T'))
}

// lacksTerminator reports whether r contains two transactions.
func (r record) lacksTerminator() bool {
	dates, amounts := 0, 0
	for _, line := range r.fields {
		switch line[0] {
		case 'D':
			dates++
		case 'T':
			amounts++
		}
	}
	return dates > 1 && amounts > 1
}

func scanRecords(text string) iter.Seq[record] {
	return func(yield func(record) bool) {
		var record record
		number := 0
		skip := false
		end := func() bool {
			more := len(record.fields) == 0 || skip || yield(record)
			record.fields = record.fields[:0]
			return more
		}
		for line := range strings.Lines(text) {
			number++
			switch line = strings.TrimFunc(line, statement.IsBlank); {
			case line == "":
			case line[0] == '^' || line[0] == '!':
				if !end() {
					return
				}
				if header := keyword.Fold(line); header == "account" || strings.HasPrefix(header, "type ") {
					record.section = strings.TrimPrefix(header, "type ")
					skip = listSections.Match(record.section)
				}
			case len(record.fields) <= 4*statement.MaxSplits:
				if len(record.fields) == 0 {
					record.line = number
				}
				record.fields = append(record.fields, line)
			}
		}
		end()
	}
}
