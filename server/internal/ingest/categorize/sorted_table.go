package categorize

import (
	_ "embed"
	"iter"
	"strings"
)

// The tables that `make brands` generates. generated/NOTICE names their sources and licences.
var (
	//go:embed generated/brands.tsv
	brandTable sortedTable // key, countries, common-word mark, category key, name
	//go:embed generated/cities.tsv
	cityTable sortedTable // key, countries, common-word mark
	//go:embed generated/time_zones.tsv
	timeZoneTable sortedTable // IANA name, country
)

// sortedTable is newline-terminated records of tab-separated fields, in byte order. It is searched
// in place, so it needs no loading and no heap memory.
type sortedTable string

// scanPrefix yields each record that starts with prefix, as its first field and the remaining fields.
func (table sortedTable) scanPrefix(prefix string) iter.Seq2[string, string] {
	return func(yield func(key, fields string) bool) {
		rest := table.seek(prefix)
		for rest != "" && strings.HasPrefix(rest, prefix) {
			var record string
			record, rest = cutAt(rest, '\n')
			if !yield(cutAt(record, '\t')) {
				return
			}
		}
	}
}

// lookup returns the remaining fields of the first record whose first field is key.
func (table sortedTable) lookup(key string) (fields string, ok bool) {
	for found, fields := range table.scanPrefix(key) {
		if found == key {
			return fields, true
		}
		break
	}
	return "", false
}

// seek returns the table from the first record that is not less than key.
func (table sortedTable) seek(key string) string {
	text := string(table)
	low, high := 0, len(text)
	for low < high {
		middle := (low + high) / 2
		next := middle + strings.IndexByte(text[middle:], '\n') + 1
		if next >= high {
			next = low
		}
		if text[next:] < key {
			low = next + strings.IndexByte(text[next:], '\n') + 1
		} else {
			high = next
		}
	}
	return text[low:]
}

// cutAt returns text before and after the first separator, or text and "" if there is none.
func cutAt(text string, separator byte) (before, after string) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:]
	}
	return text, ""
}
