package importer

import (
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
)

// cancellations contains, by account id, the keyed hashes of the rows that a file cancelled. They prevent an earlier file that is
// imported later from adding those rows again.
type cancellations map[string][]string

func hashCancelledRow(v *ledger.View, e *dedupe.Entry) string {
	return v.HashText("import cancellations", fmt.Sprint(e.Day, e.Amount, e.IsPending, " ", dedupe.NormalizeText(e.Text)))
}

// cancelRows marks in m the existing rows that the file lists as cancelled, and records the hashes of their earlier versions.
func (accountPlan *accountPlan) cancelRows(v *ledger.View, m *dedupe.Matcher) error {
	cancelled, err := newEntries(accountPlan.Cancelled, accountPlan.account.Currency)
	if err != nil {
		return err
	}
	for _, existing := range m.MatchCancelledRows(cancelled) {
		accountPlan.cancelledHashes = append(accountPlan.cancelledHashes, hashCancelledRow(v, existing))
	}
	// Only the pending version is implied, because a declined payment may be followed by an equal one that succeeds.
	for _, e := range cancelled {
		e.IsPending = true
		accountPlan.cancelledHashes = append(accountPlan.cancelledHashes, hashCancelledRow(v, &e))
	}
	return nil
}

// isCancelled reports whether an earlier import into account cancelled row.
func (r *candidateLoader) isCancelled(account *ledger.Account, row *dedupe.Entry) bool {
	hashes := r.cancelledHashes[account.ID]
	return len(hashes) > 0 && hashes[hashCancelledRow(r.View, row)]
}

func (r *candidateLoader) addCancellations(file Record) {
	for id, hashes := range file.Cancellations {
		account, notFound := r.ResolveAccount(id)
		if notFound != nil {
			continue
		}
		if r.cancelledHashes[account.ID] == nil {
			r.cancelledHashes[account.ID] = map[string]bool{}
		}
		for _, hash := range hashes {
			r.cancelledHashes[account.ID][hash] = true
		}
	}
}

func (p *plan) listCancellations() cancellations {
	all := cancellations{}
	for _, accountPlan := range p.accountPlans {
		if len(accountPlan.cancelledHashes) > 0 {
			all[accountPlan.account.ID] = slices.Compact(slices.Sorted(slices.Values(accountPlan.cancelledHashes)))
		}
	}
	return all
}
