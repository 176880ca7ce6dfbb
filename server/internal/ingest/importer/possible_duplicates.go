package importer

import (
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/money"
)

// maxPairsPerGroup limits a review item, so that its resolution is a short transaction.
const maxPairsPerGroup = 200

// duplicateGroup contains the pairs of rows of one review item. ExistingIDs[i] may be the same transaction as AddedIDs[i].
type duplicateGroup struct {
	ID, UserID string

	ExistingIDs []string `gorm:"column:existing_ids;serializer:json"`
	// AddedIDs is empty in a group that was migrated from a feed, which stored only the existing rows.
	AddedIDs []string `gorm:"column:added_ids;serializer:json"`
}

func (duplicateGroup) TableName() string { return "possible_duplicates" }

func toDate(day int32) money.Date { return money.MinDate.AddDays(int(day)) }

// listDateShifts returns the matched posted rows whose date in incoming differs from that of their existing row.
func listDateShifts(m *dedupe.Matcher, incoming []dedupe.Entry) (shifts []reconcile.DateShift) {
	for i := range incoming {
		row, existing := &incoming[i], m.GetMatch(i)
		if existing != nil && existing.Day != row.Day && !row.IsPending && !existing.IsDeleted && !row.HasUpdateFor(existing) {
			shifts = append(shifts, reconcile.DateShift{
				TransactionID: existing.ID.String(), Amount: row.Amount, LedgerDate: toDate(existing.Day), SourceDate: toDate(row.Day),
			})
		}
	}
	return shifts
}

// settleByBalances uses the account's stated balances to decide which of pairs are one transaction, and matches those in m. It
// returns the pairs that remain undecided.
func (accountPlan *accountPlan) settleByBalances(v *ledger.View, m *dedupe.Matcher, incoming []dedupe.Entry, pairs []dedupe.PossibleDuplicate) (
	[]dedupe.PossibleDuplicate, error,
) {
	if len(pairs) == 0 {
		return nil, nil
	}
	history, err := reconcile.LoadHistory(v, accountPlan.account, accountPlan.statedBalances...)
	if err != nil {
		return nil, err
	}
	history.Shifts = append(listDateShifts(m, incoming), history.Shifts...)
	// The bank's balances include deleted rows.
	for i := range incoming {
		if row, existing := &incoming[i], m.GetMatch(i); !row.IsPending && (existing == nil || existing.IsPending || existing.IsDeleted) {
			history.DailySums[toDate(row.Day)] += row.Amount
		}
	}
	candidates := make([]reconcile.Pair, len(pairs))
	for i, pair := range pairs {
		candidate := reconcile.Pair{Amount: pair.Existing.Amount, ExistingDate: toDate(pair.Existing.Day), IncomingDate: toDate(incoming[pair.Index].Day)}
		if pair.Existing.IsDeleted {
			history.DailySums[candidate.ExistingDate] += candidate.Amount
		}
		if overlap := m.GetOverlap(pair); pair.IsInRun {
			candidate.First = toDate(overlap.First - dedupe.MaxShiftDays)
			candidate.Last = toDate(overlap.Last + dedupe.MaxShiftDays)
		}
		candidates[i] = candidate
	}
	counts, isSettled := history.CountDuplicates(candidates)
	if !isSettled {
		return pairs, nil
	}
	for _, pair := range pairs {
		if counts[pair.Existing.Amount] > 0 {
			counts[pair.Existing.Amount]--
			m.ConfirmDuplicate(pair)
		}
	}
	return nil, nil
}

// savePossibleDuplicates stores the undecided pairs of accountPlan as review items. Pairs are grouped by whether they are likely
// to have one answer: those in a run of equal purchases by their day, and all the others together.
func (accountPlan *accountPlan) savePossibleDuplicates(v *ledger.View) error {
	pairsByDay := map[int32][]dedupe.PossibleDuplicate{}
	for _, pair := range accountPlan.possibleDuplicates {
		var day int32
		if pair.IsInRun {
			day = pair.Existing.Day
		}
		pairsByDay[day] = append(pairsByDay[day], pair)
	}
	var groups []duplicateGroup
	for _, day := range slices.Sorted(maps.Keys(pairsByDay)) {
		for pairs := range slices.Chunk(pairsByDay[day], maxPairsPerGroup) {
			group := duplicateGroup{ID: database.NewID(), UserID: v.UserID}
			for _, pair := range pairs {
				group.ExistingIDs = append(group.ExistingIDs, pair.Existing.ID.String())
				group.AddedIDs = append(group.AddedIDs, accountPlan.reservedIDs[&accountPlan.Rows[pair.Index]])
			}
			groups = append(groups, group)
		}
	}
	return v.DB.Tx().CreateInBatches(groups, idsPerQuery).Error
}
