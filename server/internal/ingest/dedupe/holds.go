package dedupe

import "slices"

// MaxHoldDays is how long after an edited hold a row of the same merchant can be its posting.
const MaxHoldDays = 31

// Inheritance is what an added row takes from a hold whose posting it may be.
type Inheritance struct {
	Hold  *Entry
	Scope InheritanceScope
}

// InheritanceScope selects the inherited fields.
type InheritanceScope uint8

const (
	// InheritExclusion is for a row under another name. It is only kept out of visible categories.
	InheritExclusion InheritanceScope = iota + 1
	// InheritCategory is for one of several rows of the hold's merchant.
	InheritCategory
	// InheritAll is for the only row of the hold's merchant.
	InheritAll
)

func (e *Entry) isProtectedHold() bool { return e.IsEditedHold || e.IsExcludedHold }

// MatchEditedHolds runs after the other rules. It matches an edited hold that is no longer pending with the only unmatched row
// of its merchant, at any amount. For each other row that may be a hold's posting it returns, by index, what that row inherits.
func (m *Matcher) MatchEditedHolds() map[int]Inheritance {
	m.matchDeletedHolds()
	if !slices.ContainsFunc(m.Entries, func(e Entry) bool { return e.isProtectedHold() }) {
		return nil
	}
	unmatchedByDay := map[int32][]int{}
	isResolved := make([]bool, len(m.Entries))
	for i := range m.incoming {
		row := &m.incoming[i]
		if old := m.GetMatch(i); old != nil {
			isResolved[m.matches[i]] = row.IsPending || row.Amount == old.Amount || row.hasStableID && row.bankID == old.bankID
		} else if !row.IsPending {
			unmatchedByDay[row.Day] = append(unmatchedByDay[row.Day], i)
		}
	}

	inheritances := map[int]Inheritance{}
	holdCounts := map[int]int{}     // by index in m.incoming
	soleCandidates := map[int]int{} // by index in m.Entries
	for index := range m.Entries {
		hold := &m.Entries[index]
		if !hold.isProtectedHold() || isResolved[index] || m.isCancelled[index] {
			continue
		}
		similar, others := m.findPostingCandidates(hold, unmatchedByDay)
		addInheritance := func(row int, scope InheritanceScope) {
			if earlier, exists := inheritances[row]; !exists || hold.IsExcludedHold && (!earlier.Hold.IsExcludedHold || scope > earlier.Scope) {
				inheritances[row] = Inheritance{hold, scope}
			}
		}
		for _, row := range similar {
			holdCounts[row]++
			addInheritance(row, InheritCategory)
		}
		switch {
		case m.isMatched[index] || !hold.IsEditedHold:
		case len(similar) == 1 && !hold.IsDeleted:
			soleCandidates[index] = similar[0]
		case len(similar) == 0 && hold.IsExcludedHold:
			for _, row := range others {
				addInheritance(row, InheritExclusion)
			}
		}
	}
	for index, row := range soleCandidates {
		hold := &m.Entries[index]
		switch {
		case holdCounts[row] > 1 || inheritances[row].Hold != hold:
		case m.isNoLongerPending(hold):
			m.addMatch(row, index)
			delete(inheritances, row)
		default:
			inheritances[row] = Inheritance{hold, InheritAll}
		}
	}
	return inheritances
}

// findPostingCandidates returns the indexes of the unmatched posted rows that could be the posting of hold: similar has those of
// the same merchant, and others the rest.
func (m *Matcher) findPostingCandidates(hold *Entry, unmatchedByDay map[int32][]int) (similar, others []int) {
	for day := hold.Day - 1; day <= hold.Day+MaxHoldDays; day++ {
		for _, i := range unmatchedByDay[day] {
			switch row := &m.incoming[i]; {
			case (row.Amount < 0) != (hold.Amount < 0):
			case m.isSameMerchant(hold, row):
				similar = append(similar, i)
			case day <= hold.Day+MaxPendingDays:
				others = append(others, i)
			}
		}
	}
	return similar, others
}
