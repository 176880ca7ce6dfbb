package importer

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
)

// hasExternalID reports whether account is bound to a bank's account number under the current secret.
func hasExternalID(account *ledger.Account) bool {
	return account.ExternalID != "" && account.ExternalID != ledger.StaleExternalID
}

// findStaleAccount returns the one account with a stale ExternalID that has mask and
// source's currency, using the account type to break a tie. It returns nil if there is no such account.
func findStaleAccount(v *ledger.View, source *statement.Account, mask string) *ledger.Account {
	candidates := slices.DeleteFunc(v.Accounts(), func(account *ledger.Account) bool {
		return account.ExternalID != ledger.StaleExternalID || account.Mask != mask || !hasCompatibleCurrency(account, source)
	})
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(candidates, func(account *ledger.Account) bool { return account.Type != ledger.AccountType(source.Type) })
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}
