package categorize

import (
	"strings"
)

// fieldWidths are the widths at which card networks and issuers truncate a merchant name. The city can follow
// without a space.
var fieldWidths = []int{20, 22, 23, 25}

const (
	// minFieldWidth is the shortest name that can have been truncated.
	minFieldWidth = 18
	maxCityWords  = 3
	// minRunInCity and minTruncatedCity are the shortest city text that matches inside a word and as a prefix.
	minRunInCity     = 5
	minTruncatedCity = 10
)

// trimLocation removes a trailing city, state and country from name.
func (d *dictionary) trimLocation(t *foldedText, name *nameField, r region) {
	end := name.end
	hasRegionCode := false
	// A region code can also follow a separator: "RESTAURNEW YORK    NY".
	if end == len(t.words)-1 && d.isRegionCode(t, end) {
		hasRegionCode = true
		name.keywordEnd = end
	}
	for end > name.start+2 && end > name.end-2 && d.isRegionCode(t, end-1) {
		end--
		hasRegionCode = true
	}
	// Outside the countries that print states, two final letters are more often a truncated word.
	hasRegionCode = hasRegionCode && (r.printsStateCodes() || r.rank(t.wordAt(end)) > foreign || len(t.wordAt(end)) > 2)
	city, ok := d.findCity(t, *name, end, r, hasRegionCode)
	switch {
	case ok:
		name.wordSpan = city
		name.keywordEnd = name.end
	case end == name.end || !hasRegionCode:
	case end > name.start+2 && t.wordAt(end) != "CO" && d.trades.findLongest(t, end-1) == nil:
		name.end = end - 1 // an unknown city is assumed to be one word
		name.keywordEnd = name.end
	default:
		name.end = end
	}
}

func (d *dictionary) isRegionCode(t *foldedText, i int) bool {
	return d.classifyWord(t, i)&noiseRegion != 0 && strings.HasPrefix(t.raw[t.words[i].raw:], t.wordAt(i)) &&
		strings.ContainsAny(t.gapBefore(i), " /")
}

// findCity finds the longest city that ends at word index end, and returns the span of name before it.
// Without a region code it needs stronger evidence, because many names end with a word that is also a city.
func (d *dictionary) findCity(t *foldedText, name nameField, end int, r region, hasRegionCode bool) (wordSpan, bool) {
	isCity := func(key string, precedingWordCount int) bool {
		if d.majorCities[key] {
			return true
		}
		if !hasRegionCode && precedingWordCount < 2 {
			return false
		}
		for found, fields := range cityTable.scanPrefix(key) {
			if hasRegionCode {
				return found == key || len(key) >= minTruncatedCity
			}
			countries, mark := cutAt(fields, '\t')
			return found == key && mark == "" && r.rank(countries) > foreign
		}
		return false
	}
	for i := max(name.start, end-maxCityWords); i < end; i++ {
		key := t.compactOf(wordSpan{start: i, end: end})
		// "BANK OF LONDON" and "HOTEL PARIS" are complete names.
		isNameComplete := i > name.start && t.gapBefore(i) != "-" && (hasRegionCode ||
			d.classifyWord(t, i-1)&(noiseConnector|noisePreposition) == 0 && (i > name.start+1 || d.trades.findLongest(t, name.start) == nil))
		if isNameComplete && isCity(key, i-name.start) {
			return wordSpan{start: name.start, end: i}, true
		}
		offsets := t.words[i]
		if int(offsets.rawEnd-offsets.raw) != len(t.wordAt(i)) {
			continue // folding changed the length, so raw and compact offsets differ
		}
		for _, width := range fieldWidths {
			cut := name.origin + width - int(offsets.raw)
			if cut > 0 && cut < len(t.wordAt(i)) && len(key)-cut >= minRunInCity && isCity(key[cut:], i-name.start+1) {
				return wordSpan{start: name.start, end: i + 1, runInLength: len(t.wordAt(i)) - cut}, true
			}
		}
	}
	return wordSpan{}, false
}
