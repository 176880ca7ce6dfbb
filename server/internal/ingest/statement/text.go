package statement

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxTextBytes = 500 // bytes stored of one text
	// MaxRawTextBytes is the length of the prefix of a text that CleanText reads. A parser may discard the rest.
	MaxRawTextBytes = 8 * maxTextBytes
)

// CleanText normalizes text for storage: NFC, on one line, with single spaces and no control characters, and at most
// maxTextBytes long.
func CleanText(text string) string {
	text = strings.TrimSpace(text[:min(len(text), MaxRawTextBytes)])
	if !isNormalizedASCII(text) {
		text = strings.Join(strings.FieldsFunc(norm.NFC.String(text), IsBlank), " ")
	}
	return strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "")
}

func isNormalizedASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return !strings.Contains(text, "  ")
}

// IsBlank reports whether r is white space, a control character or a byte-order mark.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\ufeff' }

// JoinText cleans texts and joins them with spaces, omitting any that another contains.
func JoinText(texts ...string) string {
	joined := ""
	for _, text := range texts {
		switch text = CleanText(text); {
		case strings.Contains(text, joined):
			joined = text
		case !strings.Contains(joined, text):
			joined = CleanText(joined + " " + text)
		}
	}
	return joined
}
