package merchant

import (
	"crypto/rand"
	"strings"

	"golang.org/x/text/language"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

const maxTextRunes = 100

// NewID returns prefix followed by 128 random bits. Unlike a timestamp or a counter, the id leaks nothing about
// other rows.
func NewID(prefix string) string { return prefix + strings.ToLower(rand.Text()) }

// ValidateText normalizes *text in place. It returns a validation error for field if the text is too long, contains
// a card number, or is empty and required.
func ValidateText(field string, text *string, required bool) (err error) {
	if err := api.RejectCardNumber(field, *text); err != nil {
		return err
	}
	minLength := 0
	if required {
		minLength = 1
	}
	*text, err = ledger.ValidateLabel(field, *text, minLength, maxTextRunes)
	return err
}

// ParseCountry converts code, a two- or three-letter ISO 3166 code or "UK", to its two-letter form.
func ParseCountry(field, code string) (string, error) {
	region, err := language.ParseRegion(strings.TrimSpace(code))
	if err != nil || !region.Canonicalize().IsCountry() {
		return "", api.Invalid(field, "Give the country as a two-letter code, such as US or DE.")
	}
	return region.Canonicalize().String(), nil
}
