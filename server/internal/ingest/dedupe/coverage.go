package dedupe

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// MaxDay is a day number after every date. Adding a small offset to it does not overflow.
const MaxDay = 1 << 30

// Calendar converts dates to day numbers. It caches them, because a large file has few distinct dates.
type Calendar map[money.Date]int32

// GetDay returns the number of days from money.MinDate to date.
func (c Calendar) GetDay(date money.Date) int32 {
	day, isCached := c[date]
	if !isCached {
		day = int32(date.DaysSince(money.MinDate))
		c[date] = day
	}
	return day
}

// DayRange is an inclusive range of day numbers.
type DayRange struct{ First, Last int32 }

// EmptyRange contains no day.
var EmptyRange = DayRange{MaxDay, -MaxDay}

// ComputeRange returns the range of entries. It starts at the first posted row, because a pending row can precede the period of its file.
func ComputeRange(entries []Entry) DayRange {
	r := EmptyRange
	for i := range entries {
		r.Last = max(r.Last, entries[i].Day)
		if !entries[i].IsPending {
			r.First = min(r.First, entries[i].Day)
		}
	}
	return r
}

// ExtendTo returns the smallest range that contains r and day.
func (r DayRange) ExtendTo(day int32) DayRange { return DayRange{min(r.First, day), max(r.Last, day)} }

// containsWholeDay reports whether day is in r and is not its last day, of which a file may contain only a part.
func (r DayRange) containsWholeDay(day int32) bool { return r.First <= day && day < r.Last }

// IsNear reports whether day is at most MaxShiftDays outside r.
func (r DayRange) IsNear(day int32) bool {
	return r.First-MaxShiftDays <= day && day <= r.Last+MaxShiftDays
}

// MergeAdjacent returns r extended by those of ranges that pass filter and that overlap or adjoin it, transitively.
func (r DayRange) MergeAdjacent(ranges []CoverageRange, filter func(CoverageRange) bool) DayRange {
	r.First = min(r.First, r.Last)
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(c CoverageRange) bool { return !filter(c) })
	slices.SortFunc(ranges, func(a, b CoverageRange) int { return cmp.Compare(a.First, b.First) })
	for _, c := range ranges {
		if c.First <= r.Last+1 {
			r.Last = max(r.Last, c.Last)
		}
	}
	for _, c := range slices.Backward(ranges) {
		if c.Last >= r.First-1 {
			r.First = min(r.First, c.First)
		}
	}
	return r
}

// CoverageRange is the range from the first row to the last row of one file or feed.
type CoverageRange struct {
	DayRange
	Layout       string
	IsSameOrigin bool
	// ListsPending indicates that the source is known to include pending rows.
	ListsPending bool
}

// FeedRequest describes the request to a bank feed that returned the incoming rows.
type FeedRequest struct {
	// From and To are the requested dates.
	From, To money.Date
	// IsComplete indicates that the bank reported no error.
	IsComplete bool
	// ListsAllPending indicates that the response has every pending row dated PendingFrom or later, so the others were cancelled.
	ListsAllPending bool
	PendingFrom     money.Date
}

// FeedCoverage describes the dates that a feed has fetched: all up to To, except those from GapFrom to the day before From. It is
// zero before the first complete response.
type FeedCoverage struct{ GapFrom, From, To money.Date }

// Intersect returns the parts of period that the feed has fetched.
func (c FeedCoverage) Intersect(period DayRange, calendar Calendar) []DayRange {
	if c.To == "" {
		return nil
	}
	period.Last = min(period.Last, calendar.GetDay(c.To))
	parts := []DayRange{period}
	if c.GapFrom < c.From {
		parts = []DayRange{
			{period.First, min(period.Last, calendar.GetDay(c.GapFrom)-1)},
			{max(period.First, calendar.GetDay(c.From)), period.Last},
		}
	}
	return slices.DeleteFunc(parts, func(r DayRange) bool { return r.First > r.Last })
}

// isInOverlap reports whether one source would have listed both rows if they were two transactions. Otherwise they may be equal
// purchases on both sides of the boundary between the sources.
func (m *Matcher) isInOverlap(existing, row *Entry) bool {
	if existing.Day < row.Day {
		return existing.Day >= m.period.First || row.Day < existing.Period.Last
	}
	return row.Day >= existing.Period.First || existing.Day < m.period.Last
}

// IsMostlyMatched reports whether most of the incoming rows within the periods of the existing rows are matched.
func (m *Matcher) IsMostlyMatched() bool {
	isVisited := map[DayRange]bool{}
	isCovered := map[int32]bool{}
	for i := range m.Entries {
		if period := m.Entries[i].Period; !isVisited[period] {
			isVisited[period] = true
			for day := period.First; period.containsWholeDay(day); day++ {
				isCovered[day] = true
			}
		}
	}
	unmatchedCount := 0
	for i := range m.incoming {
		if m.matches[i] == unmatched && isCovered[m.incoming[i].Day] {
			unmatchedCount++
		}
	}
	return m.MatchCount > unmatchedCount
}

// computeFeedPeriod returns the range that a feed covers, where firstRowDay is the day of the first row that it has ever listed.
// A response does not indicate whether earlier days had no rows or precede the bank's history. They are covered if the feed has
// exactly one row for each existing row in them.
func (m *Matcher) computeFeedPeriod(firstRowDay int32) DayRange {
	from := m.calendar.GetDay(m.feed.From)
	existingCounts := map[int64]int{}
	for i := range m.Entries {
		if e := &m.Entries[i]; from <= e.Day && e.Day < firstRowDay && !e.IsPending && !e.IsManual {
			existingCounts[e.Amount]++
		}
	}
	incomingCounts := map[int64]int{}
	for i := range m.incoming {
		if e := &m.incoming[i]; e.Day <= firstRowDay+2*MaxShiftDays {
			incomingCounts[e.Amount]++
		}
	}
	for amount, count := range existingCounts {
		if count != 1 || incomingCounts[amount] != 1 {
			return DayRange{firstRowDay, MaxDay}
		}
	}
	return DayRange{min(from, firstRowDay), MaxDay}
}

// isInFeedGap reports whether day is in a gap that the incoming feed will fill later. After a pause, a feed requests the newest
// days first.
func (m *Matcher) isInFeedGap(day int32) bool {
	c := m.FeedCoverage
	if m.feed == nil || c.To == "" {
		return false
	}
	date := money.MinDate.AddDays(int(day))
	return date < m.feed.From && (date > c.To || c.GapFrom <= date && date < c.From)
}

// ComputeDeferralLimit returns the day before which a feed's rows are left to the request for the preceding dates. Rows are deferred
// only if another source has a row near the first MaxShiftDays of the request.
func (m *Matcher) ComputeDeferralLimit() int32 {
	if m.feed == nil {
		return -MaxDay
	}
	from := m.calendar.GetDay(m.feed.From)
	margin := DayRange{from, from + MaxShiftDays - 1}
	if !slices.ContainsFunc(m.Entries, func(e Entry) bool { return !e.IsSameOrigin && margin.IsNear(e.Day) }) {
		return -MaxDay
	}
	return margin.Last + 1
}
