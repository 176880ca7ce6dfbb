package dedupe

import "slices"

const (
	// MaxShiftDays is the largest difference between two sources' dates for one transaction: the purchase date, and the posting
	// date after a long weekend.
	MaxShiftDays = 5
	// MaxPendingDays is the longest time that a row usually takes to post.
	MaxPendingDays = 10
	// MaxRunDays is the longest distance between the two ends of a run of equal purchases.
	MaxRunDays = 90
)

// Matcher matches incoming rows with existing rows, one to one. Two equal purchases on one day therefore stay two rows, and a
// repeated import adds neither.
type Matcher struct {
	*Candidates
	assignment
	incoming []Entry
	feed     *FeedRequest    // nil for a file
	period   DayRange        // the range that the source of the incoming rows has covered
	coverage []CoverageRange // the account's ranges, and that of the incoming rows
	ownRange DayRange        // the range of the incoming rows alone
	names    *NameParser
	calendar Calendar
	// existingPostings counts the existing posted rows, and postingCounts also the incoming ones. They are built on first use.
	existingPostings, postingCounts map[AmountDay]int
	isCancelled                     map[int]bool // by index in Entries
}

// Match matches incoming with candidates, applying the most reliable rule first. It sets the Source of each incoming row. feed is
// nil for a file.
func Match(candidates *Candidates, incoming []Entry, feed *FeedRequest, names *NameParser, replacements ...Replacement) *Matcher {
	m := newMatcher(candidates, incoming, feed, names)
	// Banks reuse ids, so an equal id is not enough unless the bank itself refers to the row by it.
	m.applyRule(rule{isAnyRow, func(e *Entry) (uint64, bool) { return e.bankID ^ hashAmount(e), e.bankID != 0 }, sameDayOffsets, nil})
	m.matchReplacements(replacements)
	m.applyRule(rule{isAnyRow, func(e *Entry) (uint64, bool) { return e.bankID, e.hasStableID }, pendingOffsets, m.isSameByID})
	m.applyRule(rule{isAnyRow, func(e *Entry) (uint64, bool) { return e.hashText() ^ hashAmount(e), true }, sameDayOffsets, func(a, b *Entry) bool {
		return a.IsPending == b.IsPending
	}})
	m.applyRule(rule{isAnyRow, getPostedAmountKey, sameDayOffsets, m.isSameMerchant})
	m.matchShiftedDates()
	m.applyRule(rule{isOtherOrigin, getPostedAmountKey, runOffsets, m.areEndsOfRun})
	m.applyRule(rule{isAnyRow, getAmountKey, pendingOffsets, m.isSamePendingRow})
	m.matchByAmountOnly()
	m.matchPendingRows()
	// Two formats may share no text, and the import reports each row that it skips because of a tombstone.
	m.applyRule(rule{func(e *Entry) bool { return e.IsDeleted && !e.IsSameOrigin }, getPostedAmountKey, sameDayOffsets, nil})
	return m
}

func newMatcher(candidates *Candidates, incoming []Entry, feed *FeedRequest, names *NameParser) *Matcher {
	m := &Matcher{
		Candidates: candidates, incoming: incoming, feed: feed, names: names, calendar: Calendar{},
		assignment: assignment{matches: slices.Repeat([]int32{unmatched}, len(incoming)), isMatched: make([]bool, len(candidates.Entries))},
	}
	own := CoverageRange{DayRange: ComputeRange(incoming), IsSameOrigin: true}
	own.ListsPending = slices.ContainsFunc(incoming, func(e Entry) bool { return e.IsPending })
	if feed == nil {
		m.period = own.MergeAdjacent(m.Coverage, func(c CoverageRange) bool { return c.IsSameOrigin })
	} else {
		m.period = m.computeFeedPeriod(min(own.First, m.FeedPeriod.First))
		own.DayRange = EmptyRange
		if feed.IsComplete {
			own.DayRange = DayRange{max(m.period.First, m.calendar.GetDay(feed.From)), m.calendar.GetDay(feed.To)}
		}
	}
	m.ownRange = own.DayRange
	m.coverage = append(slices.Clip(m.Coverage), own)
	source := &Source{Period: m.period, AsOf: own.Last, IsSameOrigin: true, IsFeed: feed != nil}
	for i := range incoming {
		incoming[i].Source = source
	}
	return m
}

// GetMatch returns the existing row that the incoming row at index matched, or nil.
func (m *Matcher) GetMatch(index int) *Entry {
	if m.matches[index] == unmatched {
		return nil
	}
	return &m.Entries[m.matches[index]]
}

// MatchSameDayAmounts matches the remaining posted rows that have equal days and amounts. It is for rows that the user has
// declared to be of one account.
func (m *Matcher) MatchSameDayAmounts() {
	m.applyRule(rule{isAnyRow, getPostedAmountKey, sameDayOffsets, nil})
}

// MatchNearbyAmounts matches the remaining rows that have equal amounts and merchants and are at most MaxShiftDays apart.
func (m *Matcher) MatchNearbyAmounts() {
	m.applyRule(rule{isAnyRow, getAmountKey, shiftOffsets, m.isSameMerchant})
}

// isSameByID reports whether two rows with one bank id are one transaction whose date or amount the bank has changed.
func (m *Matcher) isSameByID(existing, row *Entry) bool {
	if (existing.Amount < 0) != (row.Amount < 0) {
		return false // a refund can have its purchase's id
	}
	if existing.IsPending || row.IsPending || existing.IsFeed && existing.IsSameOrigin {
		return existing.Amount == row.Amount || m.isSameMerchant(existing, row)
	}
	return existing.Amount == row.Amount && m.isSameMerchant(existing, row) && (!existing.IsSameOrigin || m.isInOverlap(existing, row))
}

// matchShiftedDates matches the rows that two sources date differently. One source is consistently later, so the direction that
// matches more rows is applied first. In a run of equal purchases, a match in the wrong direction leaves two other rows unmatched.
func (m *Matcher) matchShiftedDates() {
	if !slices.ContainsFunc(m.Entries, func(e Entry) bool { return !e.IsSameOrigin }) {
		return
	}
	newRule := func(offsets []int32) rule {
		return rule{isOtherOrigin, getPostedAmountKey, offsets, func(existing, row *Entry) bool {
			return m.canDifferInDate(existing, row) && m.isSameMerchant(existing, row)
		}}
	}
	earlier := m.simulateRule(newRule(listOffsets(MaxShiftDays, 0)))
	later := m.simulateRule(newRule(listOffsets(0, MaxShiftDays)))
	if earlier.MatchCount > later.MatchCount {
		m.assignment = earlier
	} else if later.MatchCount > earlier.MatchCount {
		m.assignment = later
	}
	m.applyRule(newRule(shiftOffsets))
}

// canDifferInDate reports whether existing and row can be one transaction despite their dates. Files with one layout date a
// transaction consistently, so there two dates mean two transactions.
func (m *Matcher) canDifferInDate(existing, row *Entry) bool {
	return existing.IsManual || !existing.IsSameOrigin && (existing.Day == row.Day || m.isInOverlap(existing, row))
}

// areEndsOfRun reports whether existing and row are the unmatched ends of a run of equal purchases that one source dates later.
// Monday to Friday in one source and Wednesday to Sunday in the other match on three days, and the remaining rows are more than
// MaxShiftDays apart.
func (m *Matcher) areEndsOfRun(existing, row *Entry) bool {
	isOmitted := m.period.containsWholeDay(existing.Day) && !m.isInFeedGap(existing.Day) && existing.Period.IsNear(row.Day) ||
		existing.Period.containsWholeDay(row.Day)
	return isOmitted && m.isConnectedByRun(existing, row)
}

// isConnectedByRun reports whether a and b have one merchant, and rows of their amount lead from one to the other in steps of at
// most MaxShiftDays.
func (m *Matcher) isConnectedByRun(a, b *Entry) bool {
	if !m.isSameMerchant(a, b) {
		return false
	}
	reached, end := min(a.Day, b.Day), max(a.Day, b.Day)
	for day := reached + 1; day <= reached+MaxShiftDays && day < end; day++ {
		if m.countPostings(a.Amount, day) > 0 {
			reached = day
		}
	}
	return end <= reached+MaxShiftDays
}

// countPostings returns the number of existing and incoming posted rows with amount on day. A row that is only dated on day by
// another source counts if there is no other.
func (m *Matcher) countPostings(amount int64, day int32) int {
	if m.postingCounts == nil {
		m.postingCounts = countByAmountAndDay(m.Entries, m.incoming)
		for _, posting := range m.AlternateDays {
			m.postingCounts[posting] = max(m.postingCounts[posting], 1)
		}
	}
	return m.postingCounts[AmountDay{amount, day}]
}

func countByAmountAndDay(lists ...[]Entry) map[AmountDay]int {
	counts := map[AmountDay]int{}
	for _, entries := range lists {
		for i := range entries {
			if e := &entries[i]; !e.IsPending {
				counts[AmountDay{e.Amount, e.Day}]++
			}
		}
	}
	return counts
}

// matchByAmountOnly matches rows whose texts have nothing in common, such as a budgeting app's payees or reworded descriptions.
// A single match may be a coincidence, so the matches are kept only if the sources agree on most of their common period.
func (m *Matcher) matchByAmountOnly() {
	before := m.assignment
	m.assignment = m.simulateRule(rule{isAnyRow, getPostedAmountKey, shiftOffsets, func(existing, row *Entry) bool {
		if existing.IsSameOrigin {
			return existing.Day == row.Day && (!existing.hasStableID || !row.hasStableID)
		}
		return !existing.IsManual && m.canDifferInDate(existing, row)
	}})
	if m.MatchCount < 2 || !m.IsMostlyMatched() {
		m.assignment = before
	}
}
