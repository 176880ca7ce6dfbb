// Package keyword matches labels against multilingual keyword lists.
package keyword

import (
	"strings"

	"github.com/finfence/finfence/server/internal/platform/textfold"
)

const maxLabelBytes = 500

// Fold reduces label to lower-case words separated by single spaces, without accents or punctuation.
func Fold(label string) string {
	label = label[:min(len(label), maxLabelBytes)]
	return strings.TrimPrefix(textfold.Fold(label, ""), " ")
}

// List is a set of keywords. A keyword matches whole words of a folded label. A star at either end lifts the word
// boundary there, for compounds and scripts without spaces. A leading = requires the whole label to match.
type List []string

// NewList parses keywords separated by commas or line breaks.
func NewList(list string) List {
	var parsed List
	for term := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		term = strings.TrimSpace(term)
		before, after := " ", " "
		switch {
		case term == "":
			continue
		case term[0] == '=':
			before, after = "^ ", " $"
		case term[0] == '*':
			before = ""
		}
		if strings.HasSuffix(term, "*") {
			after = ""
		}
		parsed = append(parsed, before+Fold(term)+after)
	}
	return parsed
}

// Match reports whether any keyword occurs in folded, a result of Fold.
func (t List) Match(folded string) bool {
	padded := "^ " + folded + " $"
	for _, term := range t {
		if strings.Contains(padded, term) {
			return true
		}
	}
	return false
}
