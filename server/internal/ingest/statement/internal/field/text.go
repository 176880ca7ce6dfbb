package field

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/finfence/finfence/server/internal/ingest/statement"
)

// IsDigit reports whether c is an ASCII digit.
func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

// HasNonzeroDigit reports whether text contains a digit from 1 to 9.
func HasNonzeroDigit(text string) bool { return strings.ContainsAny(text, "123456789") }

// CutDigits splits text into its leading digits and the rest.
func CutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && IsDigit(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

// IsAllDigits reports whether text is not empty and contains only ASCII digits.
func IsAllDigits(text string) bool {
	digits, rest := CutDigits(text)
	return digits != "" && rest == ""
}

// IsWordRune reports whether r is a letter or a combining mark.
func IsWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

// ParseCheckNumber returns text if it is a nonzero check number, or else "".
func ParseCheckNumber(text string) string {
	if text = strings.TrimSuffix(text, ".0"); !IsAllDigits(text) || strings.Trim(text, "0") == "" || len(text) > 20 {
		return ""
	}
	return text
}

// ParseMCC returns text if it is a four-digit merchant category code, or else "".
func ParseMCC(text string) string {
	if len(text) != 4 {
		return ""
	}
	return ParseCheckNumber(text)
}

// ParseCategory returns the category called name in group. name may include its group, as in "Food: Groceries".
func ParseCategory(group, name string) statement.Category {
	if before, after, found := strings.Cut(name, ":"); found {
		group, name = cmp.Or(group, before), after
	}
	if name = statement.CleanText(name); name == "" {
		return statement.Category{Name: statement.CleanText(group)}
	}
	return statement.Category{Group: statement.CleanText(group), Name: name}
}

// ParseTags returns the distinct tags in text, which are separated by commas, semicolons or colons.
func ParseTags(text string) []string {
	var tags []string
	for tag := range strings.FieldsFuncSeq(statement.CleanText(text), func(r rune) bool { return r == ',' || r == ';' || r == ':' }) {
		if tag = strings.TrimSpace(tag); tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}
