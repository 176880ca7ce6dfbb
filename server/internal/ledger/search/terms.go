// Package search implements the trigram indexes of transaction text, with FTS5 on SQLite and pg_trgm on PostgreSQL.
package search

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finfence/finfence/server/internal/platform/textfold"
)

const trigramLength = 3

// Fold normalizes text for indexing and matching. Apostrophes are removed, so that "joes" matches "Joe's".
func Fold(text string) string { return textfold.Fold(text, "'’") }

// isUnspacedScript reports whether r may belong to a script without spaces between words: Thai, or any higher code point.
func isUnspacedScript(r rune) bool { return r >= 0x0E00 }

// ParseTerms returns the substrings that folded text must contain to match query. In scripts with spaces, a term of one or two
// characters must start a word, so "bp" does not match "subpoena".
func ParseTerms(query string) []string {
	terms := strings.Fields(Fold(query))
	for i, term := range terms {
		if utf8.RuneCountInString(term) < trigramLength && !strings.ContainsFunc(term, isUnspacedScript) {
			terms[i] = " " + term
		}
	}
	return terms
}

// ContainsAll reports whether the folded text contains every one of terms.
func ContainsAll(text string, terms []string) bool {
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(text, term) })
}

// buildMatchQuery returns an FTS5 query for the trigrams that cover each of terms. A shorter term is its own token.
func buildMatchQuery(terms []string) string {
	var quoted []string
	for _, term := range terms {
		runes := []rune(strings.Replace(term, " ", "_", 1))
		for start := 0; start < len(runes); start += trigramLength {
			end := min(start+trigramLength, len(runes))
			quoted = append(quoted, `"`+string(runes[max(0, end-trigramLength):end])+`"`) // folded text has no quotes
		}
	}
	return strings.Join(quoted, " ")
}

// tokenize returns the FTS5 tokens of the folded text: each word's trigrams, with _ for the preceding space, and the shorter terms
// that ParseTerms can return.
func tokenize(text string) string {
	tokens := make([]byte, 0, 5*len(text))
	appendToken := func(runes ...rune) {
		for _, r := range runes {
			tokens = utf8.AppendRune(tokens, r)
		}
		tokens = append(tokens, ' ')
	}
	for word := range strings.FieldsSeq(text) {
		first, second := rune(0), '_'
		for _, third := range word {
			if first != 0 {
				appendToken(first, second, third)
			}
			if first == 0 || isUnspacedScript(second) || isUnspacedScript(third) {
				appendToken(second, third)
			}
			if isUnspacedScript(third) {
				appendToken(third)
			}
			first, second = second, third
		}
	}
	return string(tokens)
}
