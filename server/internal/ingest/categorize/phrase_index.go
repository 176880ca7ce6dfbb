package categorize

import (
	"slices"
	"strings"
)

// phraseIndex finds known word sequences in a foldedText. It is keyed by the first bucketBytes bytes of each
// phrase. A phrase without a trailing space also matches as the prefix of a longer word.
type phraseIndex[T any] map[uint32][]phrase[T]

type phrase[T any] struct {
	folded string
	value  T
}

// bucketBytes is the length of the shortest phrase: two letters and a space.
const bucketBytes = 3

// toBucketKey packs the first bucketBytes bytes of text.
func toBucketKey(text string) uint32 {
	return uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2])
}

// add inserts a phrase. Each bucket is sorted by descending length, so "CAR WASH" is tried before "CAR".
func (p phraseIndex[T]) add(folded string, value T) {
	bucket := p[toBucketKey(folded)]
	position, _ := slices.BinarySearchFunc(bucket, len(folded)-1, func(other phrase[T], length int) int {
		return length - len(other.folded)
	})
	p[toBucketKey(folded)] = slices.Insert(bucket, position, phrase[T]{folded, value})
}

// findLongest returns the longest phrase that starts at word index i of t, or nil.
func (p phraseIndex[T]) findLongest(t *foldedText, i int) *phrase[T] {
	return p.findPrefixOf(t.suffixAt(i))
}

// findPrefixOf returns the longest phrase that is a prefix of text, or nil.
func (p phraseIndex[T]) findPrefixOf(text string) *phrase[T] {
	if len(text) < bucketBytes {
		return nil
	}
	bucket := p[toBucketKey(text)]
	for j := range bucket {
		if strings.HasPrefix(text, bucket[j].folded) {
			return &bucket[j]
		}
	}
	return nil
}

// countWords returns the number of words that p matches.
func (p *phrase[T]) countWords() int {
	return strings.Count(strings.TrimSuffix(p.folded, " "), " ") + 1
}
