package dedupe

import "slices"

// maxTippedPercent is the largest posted amount, as a percentage of its pending amount, that a tip explains.
const maxTippedPercent = 135

// matchPendingRows matches the remaining pending rows with their postings. A wrong match corrects itself, because the pending
// row's real posting is added when it arrives.
func (m *Matcher) matchPendingRows() {
	getConstantKey := func(*Entry) (uint64, bool) { return 0, true }
	m.applyRule(rule{isPending, getConstantKey, pendingOffsets, m.isPostingWithOtherAmount})
	if slices.ContainsFunc(m.incoming, func(e Entry) bool { return e.IsPending }) {
		m.applyRule(rule{isPosted, getConstantKey, pendingOffsets, m.isPostingWithOtherAmount})
	}
	m.applyRule(rule{isPending, getAmountKey, listOffsets(1, MaxPendingDays), func(existing, row *Entry) bool {
		return !row.IsPending && m.isNoLongerPending(existing)
	}})
}

// isSamePendingRow reports whether one of two rows is pending and the other is its posting, or its copy in another source.
func (m *Matcher) isSamePendingRow(existing, row *Entry) bool {
	switch {
	case existing.IsPending && row.IsPending:
		return (existing.Day == row.Day || m.canDifferInDate(existing, row)) && m.isSameMerchant(existing, row)
	case existing.IsPending:
		return row.Day >= existing.Day-1 && m.isSameMerchant(existing, row)
	}
	// An older file lists as pending a row that has since posted. Another source may date the hold a day later.
	return row.IsPending && (existing.Day >= row.Day || existing.Day == row.Day-1 && !existing.IsSameOrigin) && m.isSameMerchant(existing, row)
}

// isPostingWithOtherAmount is isSamePendingRow for amounts that differ by a tip or, if the feed has dropped the pending row, by any amount.
func (m *Matcher) isPostingWithOtherAmount(existing, row *Entry) bool {
	if existing.IsPending == row.IsPending {
		return false
	}
	pending, posted := existing, row
	if row.IsPending {
		pending, posted = row, existing
	}
	hasTip := posted.Amount < pending.Amount && 100*posted.Amount >= maxTippedPercent*pending.Amount
	return pending.Amount < 0 && posted.Amount < 0 &&
		(hasTip || existing.IsPending && existing.IsFeed && m.feed != nil && m.isNoLongerPending(existing)) && m.isSamePendingRow(existing, row)
}

// isNoLongerPending reports whether the source of e, an unmatched pending row, has since omitted it, or it is overdue.
func (m *Matcher) isNoLongerPending(e *Entry) bool {
	if e.IsFeed && m.feed != nil {
		return m.feed.ListsAllPending && (m.feed.PendingFrom == "" || e.Day >= m.calendar.GetDay(m.feed.PendingFrom))
	}
	return m.hasLaterCoverage(e, func(c CoverageRange) bool { return e.IsSameOrigin && c.IsSameOrigin && c.First < e.Day || e.isDueBy(c) })
}

// IsExpired reports whether e, an unmatched row, is a pending row that was cancelled or has posted under another name.
// isNoLongerPending is not enough, because no file may cover the days on which e could have posted.
func (m *Matcher) IsExpired(e *Entry) bool {
	if !e.IsPending || !m.isNoLongerPending(e) {
		return false
	}
	return e.IsFeed && m.feed != nil || m.hasPosting(e) || m.hasLaterCoverage(e, func(c CoverageRange) bool {
		return e.isDueBy(c) && c.First <= e.Day+MaxPendingDays ||
			e.IsSameOrigin && c.IsSameOrigin && c.First < e.Day && (c.ListsPending || c.Last >= e.Day+MaxPendingDays)
	})
}

// hasLaterCoverage reports whether a range that ends after e.AsOf satisfies predicate. It is false for a manual row.
func (m *Matcher) hasLaterCoverage(e *Entry, predicate func(CoverageRange) bool) bool {
	return !e.IsManual && slices.ContainsFunc(m.coverage, func(c CoverageRange) bool { return c.Last > e.AsOf && predicate(c) })
}

// isDueBy reports whether the pending row e should have posted by the end of c. A row that its own file lists as pending for
// more than MaxPendingDays has no due date.
func (e *Entry) isDueBy(c CoverageRange) bool {
	return e.AsOf < e.Day+MaxPendingDays && e.Day+MaxPendingDays <= c.Last
}

// hasPosting reports whether an existing row with the amount of e posted after e.AsOf and within MaxPendingDays of e.
func (m *Matcher) hasPosting(e *Entry) bool {
	if m.existingPostings == nil {
		m.existingPostings = countByAmountAndDay(m.Entries)
	}
	for day := e.AsOf + 1; day <= e.Day+MaxPendingDays; day++ {
		if m.existingPostings[AmountDay{e.Amount, day}] > 0 {
			return true
		}
	}
	return false
}
