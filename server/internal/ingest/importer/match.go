package importer

import (
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// matchRows chooses the action for each row, and validates everything that could fail a later write.
func (accountPlan *accountPlan) matchRows(r *candidateLoader, feed *dedupe.FeedRequest) error {
	accountPlan.counts.Duplicates += accountPlan.DuplicateCount
	accountPlan.skipCorrectedRows(r.corrected[accountPlan.externalID])
	incoming, err := newEntries(accountPlan.Rows, accountPlan.account.Currency)
	if err != nil {
		return err
	}
	existing, err := r.loadCandidates(accountPlan.account, incoming)
	if err != nil {
		return err
	}
	if err := r.addTombstones(existing, accountPlan, incoming); err != nil {
		return err
	}
	m := dedupe.Match(&existing.Candidates, incoming, feed, newNameParser(), listReplacements(accountPlan.Rows)...)
	if err := accountPlan.cancelRows(r.View, m); err != nil {
		return err
	}
	pairs, err := accountPlan.settleByBalances(r.View, m, incoming, m.FindPossibleDuplicates())
	if err != nil {
		return err
	}
	accountPlan.inheritances = map[*statement.Row]dedupe.Inheritance{}
	for i, inherited := range m.MatchEditedHolds() {
		accountPlan.inheritances[&accountPlan.Rows[i]] = inherited
	}
	margin := m.ComputeDeferralLimit()
	accountPlan.actions = make([]rowAction, len(incoming))
	accountPlan.updatedRows = map[string]*statement.Row{}
	accountPlan.matches = make([]rowMatch, 0, m.MatchCount)
	for i := range incoming {
		row, old := &incoming[i], m.GetMatch(i)
		accountPlan.net += row.Amount
		switch {
		case row.Day < margin && !row.IsPending && (old == nil || !old.IsSameOrigin && !old.IsPending):
			accountPlan.actions[i] = actionDefer
			continue
		case old != nil && old.IsDeleted:
			accountPlan.actions[i] = actionSkipDeleted
			accountPlan.counts.PreviouslyDeleted++
			if !old.IsSameOrigin || row.HasUpdateFor(old) {
				accountPlan.tombstoneMatches = append(accountPlan.tombstoneMatches, rowMatch{int32(i), old.ID})
			}
			continue
		case (old == nil || old.IsVoided) && r.isCancelled(accountPlan.account, row):
			accountPlan.actions[i] = actionSkipDuplicate
			accountPlan.counts.Duplicates++
			continue
		case old == nil && (feed != nil || !m.IsExpired(row)):
			accountPlan.counts.Added++
		case old != nil && (row.HasUpdateFor(old) || old.IsVoided && (!row.IsPending || feed != nil)):
			accountPlan.actions[i] = actionUpdate
			accountPlan.updatedRows[old.ID.String()] = &accountPlan.Rows[i]
			accountPlan.counts.Updated++
		default:
			accountPlan.actions[i] = actionSkipDuplicate
			accountPlan.counts.Duplicates++
		}
		if old != nil && row.NeedsSourceRecord(old) {
			accountPlan.matches = append(accountPlan.matches, rowMatch{int32(i), old.ID})
		}
	}
	accountPlan.reservedIDs = map[*statement.Row]string{}
	for _, d := range pairs {
		if accountPlan.actions[d.Index] == actionAdd {
			accountPlan.possibleDuplicates = append(accountPlan.possibleDuplicates, d)
			accountPlan.reservedIDs[&accountPlan.Rows[d.Index]] = database.NewID()
		}
	}
	accountPlan.dateShifts = listDateShifts(m, incoming)
	accountPlan.obsoleteIDs = m.ListObsoleteIDs(accountPlan.Corrected)
	accountPlan.counts.Updated += len(accountPlan.obsoleteIDs)
	return accountPlan.addBalanceSnapshot()
}

func (accountPlan *accountPlan) addBalanceSnapshot() (err error) {
	if accountPlan.Balance == nil {
		return nil
	}
	snapshot := ledger.BalanceSnapshot{Date: accountPlan.Balance.Date, IsFromBank: true, IncludesHoldings: accountPlan.Balance.IncludesHoldings}
	if snapshot.Amount, err = accountPlan.Balance.Amount.Minor(accountPlan.account.Currency); err != nil {
		return api.Errorf(api.CodeValidation, "Nothing was imported: the balance %v.", err)
	}
	if accountPlan.Balance.Available != nil {
		if available, err := accountPlan.Balance.Available.Minor(accountPlan.account.Currency); err == nil {
			snapshot.Available = &available
		}
	}
	accountPlan.snapshots = append(accountPlan.snapshots, snapshot)
	return nil
}
