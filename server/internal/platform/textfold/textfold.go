// Package textfold normalizes text for comparisons that ignore case, accents and punctuation.
package textfold

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the words of text in lower case, without accents, each preceded by one space.
// A word is a run of letters and digits. The runes in ignoredRunes are removed without ending a word.
func Fold(text, ignoredRunes string) string {
	var folded strings.Builder
	folded.Grow(len(text) + 1)
	isInWord := false
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if !isInWord {
				folded.WriteByte(' ')
			}
			folded.WriteRune(unicode.ToLower(r))
			isInWord = true
		case !strings.ContainsRune(ignoredRunes, r) && (r <= unicode.MaxASCII || !unicode.IsMark(r)):
			isInWord = false
		}
	}
	return folded.String()
}
