package dedupe

import "slices"

// Replacement indicates that the incoming row at Index corrects the row with BankID.
type Replacement struct {
	Index  int
	BankID string
}

// findByBankID maps the hash of each of ids to the index of the earliest existing row of the same origin that has it. A later
// refund can have its purchase's id.
func (m *Matcher) findByBankID(ids []string) map[uint64]int {
	isRequested := map[uint64]bool{}
	for _, id := range ids {
		isRequested[hashBankID(id)] = true
	}
	indexes := map[uint64]int{}
	for i := 0; i < len(m.Entries) && len(ids) > 0; i++ {
		e := &m.Entries[i]
		if other, exists := indexes[e.bankID]; isRequested[e.bankID] && e.IsSameOrigin && e.hasStableID && (!exists || e.Day < m.Entries[other].Day) {
			indexes[e.bankID] = i
		}
	}
	return indexes
}

// matchReplacements matches each row with the one that it corrects, whatever their values, and records whether they differ.
func (m *Matcher) matchReplacements(replacements []Replacement) {
	var ids []string
	for _, r := range replacements {
		ids = append(ids, r.BankID)
	}
	indexes := m.findByBankID(ids)
	for _, r := range replacements {
		bankID := hashBankID(r.BankID)
		if index, exists := indexes[bankID]; exists && m.matches[r.Index] == unmatched && !m.isMatched[index] {
			m.addMatch(r.Index, index)
		}
		if row, old := &m.incoming[r.Index], m.GetMatch(r.Index); old != nil && old.bankID == bankID {
			row.isCorrection = row.bankID != old.bankID || row.Amount != old.Amount || row.Day != old.Day || row.hashText() != old.hashText()
		}
	}
}

// MatchCancelledRows finds and returns the unmatched existing rows that are earlier versions of cancelled, the rows that the
// source lists as cancelled, reverted or declined.
func (m *Matcher) MatchCancelledRows(cancelled []Entry) (earlierVersions []*Entry) {
	if len(cancelled) == 0 {
		return nil
	}
	sub := *m
	sub.incoming = cancelled
	sub.assignment = assignment{matches: slices.Repeat([]int32{unmatched}, len(cancelled)), isMatched: m.isMatched}
	isCounted := func(e *Entry) bool { return !e.IsDeleted && !e.IsVoided && !e.IsManual }
	sub.applyRule(rule{isCounted, func(e *Entry) (uint64, bool) { return e.bankID ^ hashAmount(e), e.hasStableID }, pendingOffsets, nil})
	sub.applyRule(rule{isCounted, getAmountKey, pendingOffsets, func(existing, row *Entry) bool {
		if !m.isSameMerchant(existing, row) {
			return false
		}
		if existing.IsPending {
			return row.Day >= existing.Day-1
		}
		// A posted row may be the successful repeat of a declined payment, unless this source omits it.
		return existing.IsSameOrigin && (existing.Day == row.Day || m.ownRange.containsWholeDay(existing.Day))
	}})
	m.isCancelled = map[int]bool{}
	for _, index := range sub.matches {
		if index != unmatched {
			m.isCancelled[int(index)] = true
			earlierVersions = append(earlierVersions, &m.Entries[index])
		}
	}
	return earlierVersions
}

// ListObsoleteIDs returns the ids of the existing rows that must stop counting: cancelled rows, expired pending rows, and unmatched
// rows with one of correctedBankIDs.
func (m *Matcher) ListObsoleteIDs(correctedBankIDs []string) (ids []string) {
	isCorrected := map[int]bool{}
	for _, index := range m.findByBankID(correctedBankIDs) {
		isCorrected[index] = true
	}
	for i := range m.Entries {
		e := &m.Entries[i]
		if m.isCancelled[i] || !m.isMatched[i] && !e.IsDeleted && !e.IsVoided && (isCorrected[i] || m.IsExpired(e) && (m.feed == nil || m.feed.IsComplete)) {
			ids = append(ids, e.ID.String())
		}
	}
	return ids
}
