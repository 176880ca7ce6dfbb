package categorize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNameRunes bounds a merchant name that is derived from a descriptor.
const maxNameRunes = 60

// nameField is the part of a descriptor that contains the merchant name.
type nameField struct {
	wordSpan
	// origin is the raw offset of the card network's name field, which includes a processor prefix.
	origin int
	// keywordEnd is the word index up to which text after the name can still describe the business.
	keywordEnd int
}

// measureWidth returns the number of bytes of the network's field that the name and its prefix occupy.
func (name nameField) measureWidth(t *foldedText) int {
	return int(t.words[name.end-1].rawEnd) - name.runInLength - name.origin
}

// findNameStart returns the index of the first word after bank and processor prefixes such as
// "PURCHASE AUTHORIZED ON 03/14" or "SQ *", and the brand from data/brands.txt that starts there, if any.
// If t contains only prefixes, the name starts at the first word that is not a number.
func (d *dictionary) findNameStart(t *foldedText) (int, brandMatch) {
	for i := 0; i < len(t.words) && (i == 0 || !strings.Contains(t.gapBefore(i), "~")); {
		prefix := d.leadIns.findLongest(t, i)
		word := t.wordAt(i)
		isLast := i+1 == len(t.words)
		switch match := d.brands.findAt(t, i); {
		case match.isFound() && (prefix == nil || match.span.end-i >= prefix.countWords()):
			return i, match
		case prefix != nil:
			i += prefix.countWords()
		case t.isNumber(i) && (i > 0 && !t.isOrdinal(i) || len(word) > maxLeadingNumber || !isLast && t.isNumber(i+1)),
			i > 0 && d.classifyWord(t, i)&noiseMonth != 0 && (t.isNumber(i-1) || !isLast && t.isNumber(i+1)),
			i > 0 && len(word) <= 2 && !isLast && strings.Contains(t.gapBefore(i+1), ","), // a type code in its own field
			strings.Trim(word, "X") == "" && (len(word) > 1 || !isLast && t.isNumber(i+1)),
			!isLast && strings.Contains(t.gapBefore(i+1), "*") && !t.isReference(i+1) &&
				(len(word) <= maxProcessorCode || d.classifyWord(t, i)&noiseProcessor != 0):
			i++
		case isLast && d.cues.findLongest(t, i) != nil: // "PAYPAL TRANSFER"
			i++
		default:
			return i, brandMatch{}
		}
	}
	start := 0
	for start < len(t.words)-1 && t.isNumber(start) {
		start++
	}
	return start, brandMatch{}
}

// maxLeadingNumber is the most digits that can start a name, as in "360 PHYSIO".
const maxLeadingNumber = 3

// maxProcessorCode is the longest unlisted word before "*" that counts as a processor prefix. Card networks
// also allow longer prefixes, but those are usually the merchant's own name.
const maxProcessorCode = 3

// findNameField returns the name that starts at word index start, without location and trailing connectors.
func (d *dictionary) findNameField(t *foldedText, start int, r region) nameField {
	name := nameField{wordSpan: wordSpan{start: start, end: d.findNameEnd(t, start)}, origin: int(t.words[start].raw)}
	if start > 0 && strings.Contains(t.gapBefore(start), "*") {
		name.origin = int(t.words[start-1].raw)
	}
	name.keywordEnd = name.end
	for name.keywordEnd < len(t.words) && !t.isNumber(name.keywordEnd) && !strings.Contains(t.gapBefore(name.keywordEnd), "  ") {
		name.keywordEnd++
	}
	d.trimLocation(t, &name, r)
	for name.end > start+1 && name.runInLength == 0 && d.classifyWord(t, name.end-1)&(noiseConnector|noiseEnding) != 0 {
		name.end--
	}
	return name
}

// findNameEnd returns the index of the first word after start that begins a reference, a legal form or another field.
func (d *dictionary) findNameEnd(t *foldedText, start int) int {
	tokenStart := start // a token is a run of words with no space between them
	for i := start + 1; i < len(t.words); i++ {
		gap := t.gapBefore(i)
		class := d.classifyWord(t, i)
		isLast := i+1 == len(t.words)
		if strings.Contains(gap, " ") {
			tokenStart = i
		}
		switch {
		case gap != " " && isFieldSeparator(gap), t.isNumber(i) && len(t.wordAt(i)) > 2:
			return i
		case gap == "." && class&noiseDomain != 0:
			if tokenStart > start && countCommonPrefix(t.compactAt(start), t.compactAt(tokenStart)) >= maxShortKey {
				return tokenStart // the name is followed by its own URL
			}
			return i
		case i != tokenStart:
		case class&(noiseStop|noiseLegalForm) != 0, t.isReference(i), !isLast && strings.HasPrefix(t.gapBefore(i+1), ":"),
			// A payment's purpose or a short code follows a complete name: "OAKS DAYCARE TUITION", "OAKS DAYCARE KJAHDE7".
			i > start+1 && class&noisePurpose != 0 && (isLast || d.classifyWord(t, i+1)&noiseLowercase == 0),
			i > start+1 && !isLast && t.gapBefore(i+1) == "" && t.isNumber(i+1) && len(t.wordAt(i+1)) <= 2 && d.trades.findLongest(t, i) == nil,
			// "STUDIO 54" and "PIZZA MAY" are names, but a number or month after two words is not part of one.
			(t.isNumber(i) && !t.isOrdinal(i) || class&noiseMonth != 0) && (i > start+1 || !isLast && t.isNumber(i+1)):
			return i
		}
	}
	return len(t.words)
}

// isFieldSeparator reports whether gap, the text between two words, ends a name.
func isFieldSeparator(gap string) bool {
	return strings.ContainsAny(gap, ",*;|#~\\(_\t\n") || strings.Contains(gap, "  ") || strings.Contains(gap, "//") ||
		strings.Contains(gap, "..") || strings.Contains(gap, " ") && strings.ContainsAny(gap, "-/@:")
}

// formatName returns the raw text of span, in title case if it has only one case.
func (d *dictionary) formatName(t *foldedText, span wordSpan) string {
	if t.isNumber(span.start) && len(t.wordAt(span.start)) > maxLeadingNumber {
		return ""
	}
	name := strings.ToValidUTF8(t.raw[t.words[span.start].raw:int(t.words[span.end-1].rawEnd)-span.runInLength], "")
	if upper := strings.ToUpper(name); upper == name || !strings.ContainsFunc(name, unicode.IsUpper) {
		name = d.toTitleCase(upper)
	}
	if utf8.RuneCountInString(name) > maxNameRunes {
		name = string([]rune(name)[:maxNameRunes])
	}
	return name
}

// toTitleCase converts upper, which is in upper case. Acronyms and initials keep their case.
func (d *dictionary) toTitleCase(upper string) string {
	var name strings.Builder
	name.Grow(len(upper))
	for word := range strings.SplitSeq(upper, " ") {
		class := d.noise[word]
		previous := '-'
		if name.Len() > 0 {
			name.WriteByte(' ')
			if class&noiseLowercase != 0 {
				previous = ' '
			}
		}
		if class&noiseAcronym != 0 || len(word) <= 3 && !strings.ContainsAny(word, "AEIOUY0123456789") && class&noiseAbbreviation == 0 {
			name.WriteString(word)
			continue
		}
		for offset, r := range word {
			if offset == 2 && len(word) > 4 && word[:2] == "MC" || previous == '-' || previous == '/' || previous == '&' || previous == '.' {
				name.WriteRune(r)
			} else {
				name.WriteRune(unicode.ToLower(r))
			}
			previous = r
		}
	}
	return name.String()
}

// skipBankingWords returns the index of the first word from start that is not a cue, a prefix, a reference or another
// word that identifies no counterparty. It returns len(t.words) if there is none.
func (d *dictionary) skipBankingWords(t *foldedText, start int) int {
	for i := start; i < len(t.words); {
		switch cue, prefix := d.cues.findLongest(t, i), d.leadIns.findLongest(t, i); {
		case cue != nil:
			i += cue.countWords()
		case prefix != nil:
			i += prefix.countWords()
		case t.isReference(i):
			i = t.findTokenEnd(i)
		case t.isNumber(i) || d.classifyWord(t, i)&(noiseStop|noiseLowercase|noiseBanking) != 0:
			i++
		default:
			return i
		}
	}
	return len(t.words)
}
