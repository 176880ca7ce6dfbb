package review

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/api"
)

// NewStaleAccountSource returns the source of one item per stale account. A dismissed item recurs only after newer data becomes stale.
func NewStaleAccountSource() Source {
	return Source{Kind: StaleAccount, Scope: api.AccountsRead, Compute: listStaleAccounts}
}

func listStaleAccounts(v *ledger.View) (items []Item, err error) {
	accounts, err := freshness.ListStaleAccounts(v, v.Today())
	for _, account := range accounts {
		items = append(items, Item{
			Key: account.AccountID + " " + string(account.DataThrough), Date: account.DataThrough, AccountIDs: []string{account.AccountID},
			Reason: "This account has no data after " + string(account.DataThrough) + ". Import a newer statement or check its bank link.",
		})
	}
	return items, err
}
