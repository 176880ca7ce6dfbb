package dedupe

import "slices"

// oneOffDays is the distance that a one-off purchase has from any other row with its amount. A monthly bill qualifies.
const oneOffDays = 21

// PossibleDuplicate is an unmatched incoming row and an existing row that may be the same transaction.
type PossibleDuplicate struct {
	Index         int
	Existing      *Entry
	existingIndex int
	// IsInRun indicates a run of equal purchases in two sources that date differently. The rows themselves do not show how many of
	// those purchases are in both sources.
	IsInRun bool
}

// dateShift contains the largest numbers of days by which a matched incoming row is dated earlier and later than its existing row.
type dateShift struct{ earlier, later int32 }

// FindPossibleDuplicates returns the pairs of posted rows that the rules leave undecided. Call it once, after the rules.
func (m *Matcher) FindPossibleDuplicates() []PossibleDuplicate {
	shift := m.measureDateShift()
	pairs := m.findPairs(false, rule{isOtherOrigin, getPostedAmountKey, shiftOffsets, m.isSameMerchant},
		rule{isAnyRow, getPostedAmountKey, shiftOffsets, func(existing, row *Entry) bool {
			return existing.Day == row.Day || m.canDifferInDate(existing, row) || m.ownRange.containsWholeDay(existing.Day)
		}})
	if shift != (dateShift{}) {
		pairs = append(pairs, m.findPairsInRuns(shift, pairs)...)
	}
	for _, pair := range pairs {
		m.removeMatch(pair.Index)
	}
	return pairs
}

// findPairsInRuns returns the undecided pairs in runs of equal purchases, other than those in found.
func (m *Matcher) findPairsInRuns(shift dateShift, found []PossibleDuplicate) []PossibleDuplicate {
	// If the source with the earlier dates starts first, a run has an unmatched row at each end of the overlap.
	pairs := m.findPairs(true, rule{isOtherOrigin, getPostedAmountKey, runOffsets, func(existing, row *Entry) bool {
		return m.period.First <= existing.Day+shift.later && existing.Day-shift.earlier <= m.period.Last &&
			existing.Period.First <= row.Day+shift.earlier && row.Day-shift.later <= existing.Period.Last && m.isConnectedByRun(existing, row)
	}})
	isPaired := map[int]bool{}
	for _, pair := range slices.Concat(found, pairs) {
		isPaired[pair.Index] = true
	}
	// If it starts last, a run is matched on too many days, and its last matches may be distinct purchases.
	for i := range m.incoming {
		row, existing := &m.incoming[i], m.GetMatch(i)
		if existing != nil && !isPaired[i] && isPostedInTwoSources(existing, row) && m.mayPostAfterOverlap(existing, row, shift) {
			pairs = append(pairs, PossibleDuplicate{i, existing, int(m.matches[i]), true})
		}
	}
	return pairs
}

// findPairs applies rules and returns their matches.
func (m *Matcher) findPairs(isInRun bool, rules ...rule) (pairs []PossibleDuplicate) {
	before := slices.Clone(m.matches)
	for _, r := range rules {
		m.applyRule(r)
	}
	for i := range before {
		if before[i] != m.matches[i] {
			pairs = append(pairs, PossibleDuplicate{i, m.GetMatch(i), int(m.matches[i]), isInRun})
		}
	}
	return pairs
}

func isPostedInTwoSources(existing, row *Entry) bool {
	return !existing.IsSameOrigin && !existing.IsManual && !existing.IsPending && !row.IsPending
}

func (m *Matcher) measureDateShift() (shift dateShift) {
	for i := range m.incoming {
		row, existing := &m.incoming[i], m.GetMatch(i)
		if existing != nil && isPostedInTwoSources(existing, row) && existing.Day != row.Day && m.isOneOffWithin(existing, row, MaxShiftDays) {
			shift.earlier = max(shift.earlier, min(existing.Day-row.Day, MaxShiftDays))
			shift.later = max(shift.later, min(row.Day-existing.Day, MaxShiftDays))
		}
	}
	return shift
}

// mayPostAfterOverlap reports whether the row in the source with the earlier dates may have posted after the other source ends.
// That requires a run from the start of its source, where the other source has a row that is then left without a match.
func (m *Matcher) mayPostAfterOverlap(existing, row *Entry, shift dateShift) bool {
	if existing.IsDeleted || row.hasStableID && row.bankID == existing.bankID {
		return false
	}
	mayPostAfter := func(e, other *Entry, days int32) bool {
		return days > 0 && e.Day+days > other.Period.Last && other.Period.First < e.Period.First+days &&
			!m.isOneOffWithin(e, other, MaxShiftDays) && m.isConnectedByRun(e, &Entry{Text: e.Text, Day: e.Period.First})
	}
	return mayPostAfter(row, existing, shift.earlier) || mayPostAfter(existing, row, shift.later)
}

// isOneOffWithin reports whether a and b are the only posted rows with their amount up to days before or after them.
func (m *Matcher) isOneOffWithin(a, b *Entry, days int32) bool {
	count := 0
	for day := min(a.Day, b.Day) - days; day <= max(a.Day, b.Day)+days; day++ {
		count += m.countPostings(a.Amount, day)
	}
	return count == 2
}

// IsOneOff reports whether the rows of pair have the same merchant, and no other row near them has their amount.
func (m *Matcher) IsOneOff(pair PossibleDuplicate) bool {
	row := &m.incoming[pair.Index]
	return m.isSameMerchant(pair.Existing, row) && m.isOneOffWithin(pair.Existing, row, oneOffDays)
}

// GetOverlap returns the days that the sources of both rows of pair cover.
func (m *Matcher) GetOverlap(pair PossibleDuplicate) DayRange {
	return DayRange{max(m.period.First, pair.Existing.Period.First), min(m.period.Last, pair.Existing.Period.Last)}
}

// ConfirmDuplicate matches the rows of pair.
func (m *Matcher) ConfirmDuplicate(pair PossibleDuplicate) {
	m.addMatch(pair.Index, pair.existingIndex)
}
