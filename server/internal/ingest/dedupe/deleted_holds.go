package dedupe

import "slices"

// matchDeletedHolds matches each deleted hold that is no longer pending with its posting, at any amount. A wrong match would omit
// a real purchase, so the posting must be the only row of its merchant, incoming or existing, within MaxPendingDays.
func (m *Matcher) matchDeletedHolds() {
	for index := range m.Entries {
		hold := &m.Entries[index]
		if !hold.IsDeleted || !hold.IsPending || m.isMatched[index] || m.isCancelled[index] || !m.isNoLongerPending(hold) {
			continue
		}
		isRelated := func(e Entry) bool {
			isInRange := e.Day <= hold.Day+MaxPendingDays && (e.Day >= hold.Day-1 || e.IsPending && e.Day >= hold.Day-MaxPendingDays)
			return isInRange && e.ID != hold.ID && (e.Amount < 0) == (hold.Amount < 0) && m.isSameMerchant(hold, &e)
		}
		row := slices.IndexFunc(m.incoming, isRelated)
		if row < 0 || m.incoming[row].IsPending || m.GetMatch(row) != nil {
			continue
		}
		if !slices.ContainsFunc(m.incoming[row+1:], isRelated) && !slices.ContainsFunc(m.Entries, isRelated) {
			m.addMatch(row, index)
		}
	}
}
