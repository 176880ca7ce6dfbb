package dedupe

import "slices"

// A rule compares one incoming row with at most maxCandidatesPerDay existing rows of each day, and maxCandidates in all. The
// limits prevent quadratic time for thousands of equal rows.
const (
	maxCandidatesPerDay = 64
	maxCandidates       = 1024
)

const unmatched = -1

// rule is one condition under which two rows are the same transaction. Their keys must be equal, their days must differ by one of
// offsets, and they must pass accept unless it is nil.
type rule struct {
	// filter selects the existing rows. The others do not count toward maxCandidates.
	filter  func(existing *Entry) bool
	key     func(*Entry) (key uint64, hasKey bool)
	offsets []int32 // the incoming row's day minus the existing row's
	accept  func(existing, incoming *Entry) bool
}

// assignment is a one-to-one mapping between incoming and existing rows.
type assignment struct {
	matches   []int32 // for each incoming row, the index of its existing row
	isMatched []bool  // for each existing row
	// MatchCount is the number of matched incoming rows.
	MatchCount int
}

func (a *assignment) addMatch(incomingIndex, existingIndex int) {
	a.matches[incomingIndex] = int32(existingIndex)
	a.isMatched[existingIndex] = true
	a.MatchCount++
}

func (a *assignment) removeMatch(incomingIndex int) {
	a.isMatched[a.matches[incomingIndex]] = false
	a.matches[incomingIndex] = unmatched
	a.MatchCount--
}

type dayKey struct {
	key uint64
	day int32
}

// listOffsets returns the offsets from -before to after, nearest first.
func listOffsets(before, after int32) []int32 {
	offsets := []int32{0}
	for days := int32(1); days <= max(before, after); days++ {
		if days <= after {
			offsets = append(offsets, days)
		}
		if days <= before {
			offsets = append(offsets, -days)
		}
	}
	return offsets
}

var (
	sameDayOffsets = listOffsets(0, 0)
	shiftOffsets   = listOffsets(MaxShiftDays, MaxShiftDays)
	pendingOffsets = listOffsets(MaxPendingDays, MaxPendingDays)
	runOffsets     = listOffsets(MaxRunDays, MaxRunDays)
)

func hashAmount(e *Entry) uint64 { return uint64(e.Amount) * 0x9e3779b97f4a7c15 }

func getAmountKey(e *Entry) (uint64, bool) { return hashAmount(e), true }

func getPostedAmountKey(e *Entry) (uint64, bool) { return hashAmount(e), !e.IsPending }

func isAnyRow(*Entry) bool { return true }

func isOtherOrigin(e *Entry) bool { return !e.IsSameOrigin }

func isPending(e *Entry) bool { return e.IsPending }

func isPosted(e *Entry) bool { return !e.IsPending }

// simulateRule returns the assignment that applyRule(r) would produce, without changing m.
func (m *Matcher) simulateRule(r rule) assignment {
	before := m.assignment
	defer func() { m.assignment = before }()
	m.matches = slices.Clone(m.matches)
	m.isMatched = slices.Clone(m.isMatched)
	m.applyRule(r)
	return m.assignment
}

// applyRule matches the unmatched rows that satisfy r, at the nearest offset first.
func (m *Matcher) applyRule(r rule) {
	if m.MatchCount == min(len(m.Entries), len(m.incoming)) {
		return
	}
	// The unmatched existing rows with one key and day form a linked list. Its nodes are indexes plus one, and zero ends it.
	heads := map[dayKey]int32{}
	next := make([]int32, len(m.Entries)+1)
	for i := range m.Entries {
		if m.isMatched[i] || !r.filter(&m.Entries[i]) {
			continue
		}
		if key, hasKey := r.key(&m.Entries[i]); hasKey {
			list := dayKey{key, m.Entries[i].Day}
			next[i+1] = heads[list]
			heads[list] = int32(i + 1)
		}
	}
	rowIndexes := m.findCandidateRows(r, heads)
	comparisonCounts := make([]uint16, len(rowIndexes))
	for _, offset := range r.offsets {
		for n, i := range rowIndexes {
			row := &m.incoming[i]
			if m.matches[i] != unmatched {
				continue
			}
			key, _ := r.key(row)
			list := dayKey{key, row.Day - offset}
			limit := min(comparisonCounts[n]+maxCandidatesPerDay, maxCandidates)
			for previous, node := int32(0), heads[list]; node != 0 && comparisonCounts[n] < limit; comparisonCounts[n]++ {
				if r.accept != nil && !r.accept(&m.Entries[node-1], row) {
					previous, node = node, next[node]
					continue
				}
				next[previous] = next[node]
				if previous == 0 {
					heads[list] = next[node]
				}
				m.addMatch(int(i), int(node-1))
				break
			}
		}
	}
}

// findCandidateRows returns the indexes of the unmatched incoming rows that have a key. If r has several offsets, the key must
// also occur in heads, in the same or an adjacent bucket of MaxRunDays days.
func (m *Matcher) findCandidateRows(r rule, heads map[dayKey]int32) (indexes []int32) {
	buckets := map[dayKey]bool{}
	if len(r.offsets) > 1 {
		for list := range heads {
			buckets[dayKey{list.key, list.day / MaxRunDays}] = true
		}
	}
	for i := 0; i < len(m.incoming) && len(heads) > 0; i++ {
		if m.matches[i] != unmatched {
			continue
		}
		key, hasKey := r.key(&m.incoming[i])
		bucket := m.incoming[i].Day / MaxRunDays
		if hasKey && (len(r.offsets) == 1 || buckets[dayKey{key, bucket - 1}] || buckets[dayKey{key, bucket}] || buckets[dayKey{key, bucket + 1}]) {
			indexes = append(indexes, int32(i))
		}
	}
	return indexes
}
