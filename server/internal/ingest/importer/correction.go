package importer

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/shared/money"
)

// corrections contains the bank ids that a file replaced or deleted, by the hash of their account number.
type corrections map[string][]string

// correctedIDs maps each corrected bank id to the date of its correction. A later row with that id is another transaction.
type correctedIDs map[string]money.Date

// listStableCorrectedIDs returns the ids in a.Corrected that identify a transaction across files.
func listStableCorrectedIDs(a *statement.Account) []string {
	return slices.DeleteFunc(slices.Clone(a.Corrected), func(id string) bool { return !dedupe.IsStableID(id) })
}

func (p *plan) listCorrections() corrections {
	all := corrections{}
	for _, accountPlan := range p.accountPlans {
		if ids := listStableCorrectedIDs(accountPlan.Account); len(ids) > 0 && accountPlan.externalID != "" {
			all[accountPlan.externalID] = ids
		}
	}
	return all
}

// skipCorrectedRows removes the rows that an earlier import corrected, and counts them as duplicates. It retains a replacement
// that reuses its id.
func (accountPlan *accountPlan) skipCorrectedRows(corrected correctedIDs) {
	if len(corrected) == 0 {
		return
	}
	before := len(accountPlan.Rows)
	accountPlan.Rows = slices.DeleteFunc(slices.Clone(accountPlan.Rows), func(row statement.Row) bool {
		return row.Date <= corrected[row.BankID] && row.Details().Replaces != row.BankID
	})
	accountPlan.counts.Duplicates += before - len(accountPlan.Rows)
}

func listReplacements(rows []statement.Row) (found []dedupe.Replacement) {
	for i := range rows {
		if id := rows[i].Details().Replaces; id != "" {
			found = append(found, dedupe.Replacement{Index: i, BankID: id})
		}
	}
	return found
}

func (r *candidateLoader) addCorrections(file Record) {
	for account, ids := range file.Corrections {
		if r.corrected[account] == nil {
			r.corrected[account] = correctedIDs{}
		}
		for _, id := range ids {
			r.corrected[account][id] = money.DateOf(file.CreatedAt).AddDays(1) // the user's time zone may be ahead
		}
	}
}
