// Package printable sanitizes text from an external server for storage and display.
package printable

import (
	"strings"
	"unicode"

	"github.com/finfence/finfence/shared/money"
)

// SanitizeLine returns text as one line of at most limit characters. It masks card numbers and removes non-graphic
// characters, such as bidirectional controls.
func SanitizeLine(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, text)
	runes := []rune(money.MaskIBANsAndCards(strings.Join(strings.Fields(text), " ")))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}
