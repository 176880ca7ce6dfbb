package categorize

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWords bounds the work per row. The merchant name is near the start of a descriptor.
const maxWords = 48

// foldedText is a descriptor that is normalized for matching.
type foldedText struct {
	raw string
	// folded contains the words in upper case, without accents or apostrophes, each followed by one space. A
	// transition between letters and digits starts a new word, because banks concatenate store numbers and
	// dates to names. Stored rules contain this form, so it must not change.
	folded string
	// compact is folded without spaces, and with asciiLetters replaced.
	compact string
	words   []wordOffset
}

// wordOffset contains the byte offsets of a word in each form of a foldedText.
type wordOffset struct{ raw, rawEnd, folded, compact int32 }

// wordSpan is the words with an index in [start, end).
type wordSpan struct {
	start, end int
	// runInLength is the number of bytes at the end of the last word that belong to the next field.
	runInLength int
}

// asciiLetters contains the transliteration of the Latin letters that have no Unicode decomposition.
// scripts/brands/generate.js must agree with it.
var asciiLetters = map[rune]string{'ß': "SS", 'Ø': "O", 'Ł': "L", 'Đ': "D", 'Æ': "AE", 'Œ': "OE"}

func newFoldedText(raw string) foldedText {
	folded := make([]byte, 0, 256) // on the stack
	compact := make([]byte, 0, 128)
	words := make([]wordOffset, 0, min(len(raw)/4+1, 12))
	inWord, inDigits := false, false
	for offset, r := range raw {
		if inWord && !inDigits && 'A' <= r && r <= 'Z' { // the most frequent case
			folded = append(folded, byte(r))
			compact = append(compact, byte(r))
			words[len(words)-1].rawEnd = int32(offset + 1)
			continue
		}
		if r == '\'' || r == '’' || r >= utf8.RuneSelf && unicode.IsMark(r) {
			if inWord && unicode.IsMark(r) {
				words[len(words)-1].rawEnd = int32(offset + utf8.RuneLen(r))
			}
			continue
		}
		isDigit := unicode.IsDigit(r)
		isWordPart := isDigit || unicode.IsLetter(r)
		if inWord && (!isWordPart || isDigit != inDigits) {
			folded = append(folded, ' ')
			inWord = false
		}
		if !isWordPart {
			continue
		}
		if !inWord {
			if len(words) == maxWords {
				break
			}
			words = append(words, wordOffset{raw: int32(offset), folded: int32(len(folded)), compact: int32(len(compact))})
			inWord = true
			inDigits = isDigit
		}
		words[len(words)-1].rawEnd = int32(offset + utf8.RuneLen(r))
		if r < utf8.RuneSelf {
			upper := byte(unicode.ToUpper(r))
			folded = append(folded, upper)
			compact = append(compact, upper)
			continue
		}
		if parts := norm.NFD.PropertiesString(raw[offset:]).Decomposition(); parts != nil {
			r, _ = utf8.DecodeRune(parts)
		}
		r = unicode.ToUpper(r)
		folded = utf8.AppendRune(folded, r)
		if letters, ok := asciiLetters[r]; ok {
			compact = append(compact, letters...)
		} else {
			compact = utf8.AppendRune(compact, r)
		}
	}
	if inWord {
		folded = append(folded, ' ')
	}
	both := string(append(folded, compact...)) // one allocation
	return foldedText{raw, both[:len(folded)], both[len(folded):], words}
}

// Fold returns raw normalized for comparison. See foldedText.folded.
func Fold(raw string) string { return newFoldedText(raw).folded }

// suffixAt returns the folded text that starts at word index i.
func (t *foldedText) suffixAt(i int) string { return t.folded[t.words[i].folded:] }

// compactAt returns the compact text that starts at word index i.
func (t *foldedText) compactAt(i int) string { return t.compact[t.words[i].compact:] }

// foldedOf returns the folded text of the whole words in span.
func (t *foldedText) foldedOf(span wordSpan) string {
	if span.end == len(t.words) {
		return t.suffixAt(span.start)
	}
	return t.folded[t.words[span.start].folded:t.words[span.end].folded]
}

// compactOf returns the compact text of the whole words in span.
func (t *foldedText) compactOf(span wordSpan) string {
	if span.end == len(t.words) {
		return t.compactAt(span.start)
	}
	return t.compact[t.words[span.start].compact:t.words[span.end].compact]
}

// wordAt returns the compact form of the word at index i.
func (t *foldedText) wordAt(i int) string { return t.compactOf(wordSpan{start: i, end: i + 1}) }

// gapBefore returns the raw text between the words at index i-1 and i.
func (t *foldedText) gapBefore(i int) string { return t.raw[t.words[i-1].rawEnd:t.words[i].raw] }

func (t *foldedText) hasAmpersandBefore(i int) bool { return strings.Contains(t.gapBefore(i), "&") }

// findSpanEnd returns the index after the last word that the length compact bytes from word index i overlap,
// and the remainder of that word.
func (t *foldedText) findSpanEnd(i, length int) (end int, remainder string) {
	end = i + 1
	for end < len(t.words) && int(t.words[end].compact-t.words[i].compact) < length {
		end++
	}
	return end, t.compactOf(wordSpan{start: i, end: end})[length:]
}

// findTokenEnd returns the index of the first word after i that a space precedes, or len(t.words).
func (t *foldedText) findTokenEnd(i int) int {
	end := i + 1
	for end < len(t.words) && !strings.Contains(t.gapBefore(end), " ") {
		end++
	}
	return end
}

func (t *foldedText) isNumber(i int) bool {
	first := t.folded[t.words[i].folded]
	return '0' <= first && first <= '9'
}

// isOrdinal reports whether the number at index i is the start of a word such as "5TH".
func (t *foldedText) isOrdinal(i int) bool {
	return i+1 < len(t.words) && t.gapBefore(i+1) == "" && len(t.wordAt(i)) <= 2 && len(t.wordAt(i+1)) <= 2 && !t.isReference(i)
}

// isReference reports whether the token that starts at word index i is a number or a code, such as "S2349",
// "A1B2C3" or "XKQJZT". A word with a number appended ("NOODLES0042") is not, nor are "5TH" and "B2B".
func (t *foldedText) isReference(i int) bool {
	token := wordSpan{start: i, end: t.findTokenEnd(i)}
	first := t.wordAt(i)
	if !t.isNumber(i) && len(first) > 3 && strings.Trim(first, "X") != "" && (token.end-i < 3 || t.gapBefore(i+2) != "") {
		return len(first) > 5 && first[0] < utf8.RuneSelf && !strings.ContainsAny(first, "AEIOUY")
	}
	digitCount := 0
	for j := i; j < token.end; j++ {
		if t.isNumber(j) {
			digitCount += len(t.wordAt(j))
		}
	}
	return digitCount > 2 || digitCount > 0 && token.end-i > 2 && len(t.compactOf(token)) > 4 || strings.HasPrefix(first, "XXX")
}
