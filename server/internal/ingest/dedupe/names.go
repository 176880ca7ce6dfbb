package dedupe

import (
	"regexp"
	"strings"
	"unicode"
)

// The lengths of a Name's Prefix, in letters. A shorter one than MinPrefixLength is not searched for in other texts.
const (
	MinPrefixLength = 3
	MaxPrefixLength = 5
)

const maxCachedNames = 100_000

// partlyMaskedIBAN matches the start of a stored IBAN whose middle groups were masked as a card number.
var partlyMaskedIBAN = regexp.MustCompile(`(?i)\b[a-z]{2}\d\d(?: \w{4})* \*{4}`)

// Name contains the lower-case letters of a description, and the first letters of its merchant.
type Name struct{ Prefix, Letters string }

// NameParser extracts the Name of descriptions. It caches them, because a large file has few distinct ones.
type NameParser struct {
	extractMerchant func(description string) string
	cache           map[string]Name
}

// NewNameParser returns a NameParser that finds merchants with extractMerchant. It is not safe for concurrent use.
func NewNameParser(extractMerchant func(description string) string) *NameParser {
	return &NameParser{extractMerchant, map[string]Name{}}
}

// Parse returns the Name of text.
func (p *NameParser) Parse(text string) Name {
	name, isCached := p.cache[text]
	if isCached {
		return name
	}
	comparedText := text
	if strings.Contains(text, "****") {
		comparedText = partlyMaskedIBAN.ReplaceAllString(text, "****")
	}
	merchant := []rune(extractLetters(p.extractMerchant(text)))
	name = Name{Prefix: string(merchant[:min(len(merchant), MaxPrefixLength)]), Letters: extractLetters(comparedText)}
	if len(p.cache) == maxCachedNames {
		clear(p.cache)
	}
	p.cache[text] = name
	return name
}

func extractLetters(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }), "")
}

// isSameMerchant reports whether the merchant prefix of a or b occurs in the text of the other. A shared city or a word such as
// PURCHASE is therefore not enough.
func (m *Matcher) isSameMerchant(a, b *Entry) bool {
	x, y := m.names.Parse(a.Text), m.names.Parse(b.Text)
	containsPrefix := func(name Name, prefix string) bool {
		return len(prefix) >= MinPrefixLength && strings.Contains(name.Letters, prefix)
	}
	return x.Letters == y.Letters || x.Prefix != "" && x.Prefix == y.Prefix || containsPrefix(x, y.Prefix) || containsPrefix(y, x.Prefix)
}
