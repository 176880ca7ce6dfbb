package categorize

import (
	"slices"
	"strings"
)

// Lengths in bytes of the compact text.
const (
	// maxShortKey is the length up to which the generated table marks every key as a common word.
	maxShortKey = 4
	// minRunInKey is the shortest key that matches with other text appended, as in "POUNDLANDLEEDS".
	minRunInKey = 7
	// minTruncatedKey is the shortest prefix that identifies a truncated brand name.
	minTruncatedKey = 12
	// minForeignKey is the shortest key that matches outside the brand's own countries.
	minForeignKey = 6
)

// brand is one spelling of a merchant that is known by name.
type brand struct {
	key      string // in the form of foldedText.compact
	name     string
	category string
	// wordCount is the number of words in the spelling. It is zero in the generated table.
	wordCount int
	// isCommonWord marks a key that is also an ordinary word, a personal name or an abbreviation, such as Shell.
	isCommonWord bool
	// isPrefix allows any letters after key.
	isPrefix bool
}

// brandMatch is an occurrence of a brand in a foldedText. The zero value is no match.
type brandMatch struct {
	brand
	span wordSpan
	// isInexact is true if the match ignored a word boundary or the end of the key.
	isInexact bool
	locality  locality
}

func (m brandMatch) isFound() bool { return m.key != "" }

// brandIndex contains the brands of data/brands.txt by the first two bytes of their key, longest key first.
type brandIndex map[uint32][]brand

func toBrandBucketKey(key string) uint32 { return uint32(key[0])<<8 | uint32(key[1]) }

func (index brandIndex) add(b brand) {
	bucketKey := toBrandBucketKey(b.key)
	position, _ := slices.BinarySearchFunc(index[bucketKey], len(b.key)-1, func(other brand, length int) int {
		return length - len(other.key)
	})
	index[bucketKey] = slices.Insert(index[bucketKey], position, b)
}

// findAt returns the longest brand that starts at word index i of t.
func (index brandIndex) findAt(t *foldedText, i int) (best brandMatch) {
	rest := t.compactAt(i)
	if len(rest) < 2 {
		return brandMatch{}
	}
	bucket := index[toBrandBucketKey(rest)]
	for j := range bucket {
		b := &bucket[j]
		if len(b.key) > len(rest) || b.key[len(b.key)-1] != rest[len(b.key)-1] || !strings.HasPrefix(rest, b.key) {
			continue
		}
		// Spellings that differ only in spaces have the same key. The exact one is preferred.
		if match := b.matchAt(t, i); !best.isFound() || best.isInexact && match.key == best.key && !match.isInexact {
			best = match
		}
	}
	return best
}

// findAfter returns the first brand after word index start, such as Costa in "MOTO TAMWORTH COSTA".
// Only exact matches of distinctive names count there.
func (index brandIndex) findAfter(t *foldedText, start int) brandMatch {
	for i := start + 1; i < len(t.words); i++ {
		if match := index.findAt(t, i); match.isFound() && !match.isCommonWord && !match.isInexact {
			return match
		}
	}
	return brandMatch{}
}

// matchAt returns the match of b at word index i, where the compact text of t starts with b.key. It returns
// no match if b.key ends inside a word, unless the remaining letters are plausibly appended text.
func (b *brand) matchAt(t *foldedText, i int) brandMatch {
	end, remainder := t.findSpanEnd(i, len(b.key))
	match := brandMatch{brand: *b, span: wordSpan{start: i, end: end}}
	// "SAFE WAY" and "LIFETIME" can be other words than Safeway and Life Time.
	match.isInexact = b.wordCount != 0 && (end-i > b.wordCount || end-i < b.wordCount && len(b.key) < minTruncatedKey)
	switch {
	case match.isInexact && end-i > 1 && t.gapBefore(end-1) == ".": // "TES.CO.UK"
		return brandMatch{}
	case remainder == "" || b.isPrefix:
		return match
	case b.isCommonWord:
		return brandMatch{}
	case len(b.key) > maxShortKey && slices.Contains([]string{"S", "COM", "COUK", "UK", "USA", "LTD", "INC", "PLC", "STORE", "STORES"}, remainder),
		len(b.key) >= minRunInKey && len(remainder) >= 3 && len(t.wordAt(end-1))-len(remainder) >= maxShortKey:
		match.isInexact = true
		return match
	}
	return brandMatch{}
}

// findGeneratedBrand returns the best match in brandTable at the start of name: a local brand before a foreign
// one, then the longest, then the closest to r.
func findGeneratedBrand(t *foldedText, name nameField, r region) (best brandMatch) {
	rest := t.compactAt(name.start)
	bestLength := 0
	consider := func(key, fields string) {
		length := countCommonPrefix(key, rest)
		if length < len(key) && !isTruncatedKey(t, name, key, length) {
			return
		}
		countries, fields := cutAt(fields, '\t')
		mark, fields := cutAt(fields, '\t')
		b := brand{key: key[:length], isCommonWord: mark != "", isPrefix: length < len(key)}
		b.category, b.name = cutAt(fields, '\t')
		match := b.matchAt(t, name.start)
		match.isInexact = match.isInexact || b.isPrefix
		match.locality = r.rank(countries)
		isLocal, isBestLocal := match.locality > foreign, best.locality > foreign
		if match.isFound() && (isLocal && !isBestLocal ||
			isLocal == isBestLocal && (length > bestLength || length == bestLength && match.locality > best.locality)) {
			best = match
			bestLength = length
		}
	}
	// A short key matches only whole words, and every longer key shares a prefix with rest.
	for end := name.start + 1; end <= name.end && len(t.compactOf(wordSpan{start: name.start, end: end})) <= maxShortKey; end++ {
		shortKey := t.compactOf(wordSpan{start: name.start, end: end})
		for key, fields := range brandTable.scanPrefix(shortKey) {
			if key != shortKey {
				break
			}
			consider(key, fields)
		}
	}
	if len(rest) > maxShortKey {
		for key, fields := range brandTable.scanPrefix(rest[:maxShortKey+1]) {
			consider(key, fields)
		}
	}
	return best
}

// isTruncatedKey reports whether name can be key cut off by the field width after length bytes.
func isTruncatedKey(t *foldedText, name nameField, key string, length int) bool {
	if length < minTruncatedKey || length*3 < len(key)*2 {
		return false
	}
	end, remainder := t.findSpanEnd(name.start, length)
	width := int(t.words[end-1].rawEnd) - len(remainder) - name.origin
	return width >= minFieldWidth && (end >= name.end && remainder == "" || slices.Contains(fieldWidths, width))
}

func countCommonPrefix(a, b string) int {
	length := 0
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}
