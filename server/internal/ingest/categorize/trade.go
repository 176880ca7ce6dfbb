package categorize

import "strings"

const (
	// minInfixLength is the shortest unmarked keyword that also matches inside a word, as in "SPARKYSPLUMBING".
	minInfixLength = 7
	// minKeywordPrefix is the shortest truncated keyword that matches, as "HOTE" does.
	minKeywordPrefix = 4
)

// findTrade returns the category that the trade keywords in name indicate. A whole word takes precedence over
// a keyword that is truncated or part of a longer word, unless it is a weak keyword and the other is not.
func (d *dictionary) findTrade(t *foldedText, name nameField) evidence {
	best := d.findWholeKeyword(t, name.wordSpan)
	for _, find := range [...]func(*dictionary, *foldedText, nameField) evidence{
		(*dictionary).findTruncatedKeyword, (*dictionary).findInfixKeyword, (*dictionary).findKeywordAfterName,
	} {
		if best.confidence == Certain {
			break
		}
		if other := find(d, t, name); other.confidence > best.confidence {
			best = other
		}
	}
	return best
}

// findWholeKeyword returns the last keyword in span, because a name ends with its trade ("COLLEGE PIZZA")
// unless a preposition or article follows the trade ("PHARMACIE DU MARCHE"). It ignores street names.
func (d *dictionary) findWholeKeyword(t *foldedText, span wordSpan) (best evidence) {
	for i := span.start; i < span.end; i++ {
		if best.confidence == Certain && d.classifyWord(t, i)&noisePreposition != 0 {
			break
		}
		match := d.trades.findLongest(t, i)
		if match == nil {
			continue
		}
		i += match.countWords() - 1
		isStreet := i+1 < span.end && d.classifyWord(t, i+1)&noiseStreet != 0
		if !isStreet && (match.value.confidence >= best.confidence) && match.value.category != "" {
			best = match.value
		}
	}
	return best
}

// findTruncatedKeyword completes the last one or two words of a name that fills its field.
// It returns the zero evidence if the completions have different categories.
func (d *dictionary) findTruncatedKeyword(t *foldedText, name nameField) (best evidence) {
	if name.start >= name.end || name.measureWidth(t) < minFieldWidth {
		return evidence{}
	}
	for i := max(name.start, name.end-2); i < name.end && best.category == ""; i++ {
		prefix := t.foldedOf(wordSpan{start: i, end: name.end})
		prefix = prefix[:len(prefix)-1-name.runInLength]
		if len(prefix) < minKeywordPrefix {
			continue
		}
		for _, keyword := range d.trades[toBucketKey(prefix)] {
			// "SERVICE" is not evidence for "SERVICE STATION": only the keyword's last word can be truncated.
			if remainder, ok := strings.CutPrefix(keyword.folded, prefix); !ok || strings.Contains(strings.TrimSuffix(remainder, " "), " ") {
				continue
			}
			if keyword.value.category == "" || best.category != "" && best.category != keyword.value.category {
				return evidence{}
			}
			best = keyword.value
		}
		if len(prefix) < minInfixLength {
			best.confidence = min(best.confidence, Weak)
		}
	}
	return best
}

// findInfixKeyword returns the last keyword inside a compound word or a domain name.
func (d *dictionary) findInfixKeyword(t *foldedText, name nameField) (best evidence) {
	for i := name.start; i < name.end; i++ {
		word := t.wordAt(i)
		if len(word) < minInfixLength || d.trades.findLongest(t, i) != nil {
			continue
		}
		for offset := 0; offset+minKeywordPrefix <= len(word); offset++ {
			if match := d.infixes.findPrefixOf(word[offset:]); match != nil {
				offset += len(match.folded) - 1
				if match.value.confidence >= best.confidence {
					best = match.value
				}
			}
		}
	}
	return best
}

// findKeywordAfterName returns a keyword that follows a dash or the legal form, as in "PEEL MEDIA - CAR PARK".
func (d *dictionary) findKeywordAfterName(t *foldedText, name nameField) evidence {
	found := d.findWholeKeyword(t, wordSpan{start: max(name.start, name.end), end: name.keywordEnd})
	found.confidence = min(found.confidence, Weak)
	return found
}
