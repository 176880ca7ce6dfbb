package ledger

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Limits on a transaction's text.
const (
	MaxTextLength = 2000
	MaxTags       = 20
	MaxTagLength  = 50
)

// cleanText returns text trimmed, as valid UTF-8 with no NUL, and with card numbers and IBANs masked.
func cleanText(text string) string {
	return money.MaskIBANsAndCards(strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "")))
}

// accountNumberPurpose is the HashText purpose of an account's ExternalID.
const accountNumberPurpose = "bank account ids"

// maskAccountNumbers masks each long number in texts that ends in the last four digits of
// a visible account. For a viewer who may not see those digits, only the complete account
// number is masked, because the result would otherwise disclose them.
func (v *View) maskAccountNumbers(texts ...*string) {
	isAccountNumber := func(digits string) bool {
		return slices.ContainsFunc(v.snapshot.accounts, func(a *Account) bool {
			return a.Mask == digits[len(digits)-4:] && v.isAccountVisible(a) &&
				(!v.Privacy.Hides(api.FieldMask) || a.ExternalID == v.HashText(accountNumberPurpose, digits))
		})
	}
	for _, text := range texts {
		*text = money.MaskAccountNumbers(*text, isAccountNumber)
	}
}

// cleanName is like cleanText, but also replaces each run of whitespace with one space.
func cleanName(name string) string { return cleanText(strings.Join(strings.Fields(name), " ")) }

func validateName(name string, limit int) (string, error) {
	name = cleanName(name)
	if name == "" || utf8.RuneCountInString(name) > limit {
		return "", api.Invalid("name", "Give a name of 1 to %d characters.", limit)
	}
	return name, nil
}

// ValidateLabel sanitizes text, a single line that another package stores, such as a goal's name. It returns an error for field if
// the length is outside minLength to maxLength.
func ValidateLabel(field, text string, minLength, maxLength int) (string, error) {
	text = cleanName(text)
	if length := utf8.RuneCountInString(text); length < minLength || length > maxLength {
		return "", api.Invalid(field, "The %s must have %d to %d characters.", field, minLength, maxLength)
	}
	return text, nil
}

func validateText(field string, text *string) error {
	*text = cleanText(*text)
	if len(*text) > MaxTextLength && utf8.RuneCountInString(*text) > MaxTextLength {
		return api.Invalid(field, "%s is longer than the limit of %d characters.", field, MaxTextLength)
	}
	return nil
}

// validateTags returns tags without blank and duplicate entries, or an error if they exceed the limits.
func validateTags(tags []string) ([]string, error) {
	var uniqueTags []string
	for _, tag := range tags {
		tag = cleanName(tag)
		if tag != "" && !hasTag(uniqueTags, tag) {
			uniqueTags = append(uniqueTags, tag)
		}
		if utf8.RuneCountInString(tag) > MaxTagLength || len(uniqueTags) > MaxTags {
			return nil, api.Invalid("tags", "A transaction has at most %d tags, of at most %d characters each.", MaxTags, MaxTagLength)
		}
	}
	return uniqueTags, nil
}

func hasTag(tags []string, tag string) bool {
	return slices.ContainsFunc(tags, func(existing string) bool { return strings.EqualFold(existing, tag) })
}
