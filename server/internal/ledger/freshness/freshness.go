// Package freshness determines the date through which each account's data is complete, and which accounts are stale.
package freshness

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// maxLagDays is how far a report's range may extend past an account's data before the account is stale.
const maxLagDays = 7

// LoadDataThrough returns, by account id, the date of the latest data that a statement or a bank feed supplied. No date is after
// today. It omits accounts that are kept by hand, and depends only on what v can see.
func LoadDataThrough(v *ledger.View) (map[string]money.Date, error) {
	return v.Memoize("data_through", func() (map[string]money.Date, error) { return queryDataThrough(v) })
}

func queryDataThrough(v *ledger.View) (map[string]money.Date, error) {
	dates, err := v.ListLatestBankDates()
	// A statement that states no period ends on the date of its last row, which may be in an excluded category.
	if err != nil || len(v.Privacy.ExcludedCategories) > 0 {
		return dates, err
	}
	statementEnds, err := reconcile.LoadStatementEnds(v)
	for id, end := range statementEnds {
		dates[id] = max(dates[id], min(end, v.Today()))
	}
	return dates, err
}

// ListAccounts returns the freshness on the date end of each visible account that is not kept by hand. An end after today counts
// as today, because no account has data for the future.
func ListAccounts(v *ledger.View, end money.Date) (rows []api.AccountFreshness, err error) {
	dataThrough, err := LoadDataThrough(v)
	end = min(end, v.Today())
	for _, account := range v.Accounts() {
		if date, hasDate := dataThrough[account.ID]; hasDate {
			rows = append(rows, api.AccountFreshness{
				AccountID: account.ID, AccountName: account.Name, ConnectionID: account.BankLinkID,
				DataThrough: date, IsStale: end.DaysSince(date) > maxLagDays,
			})
		}
	}
	return rows, err
}

// ListStaleAccounts returns those of accounts, or of all visible accounts if accounts is empty, that are stale for a report whose
// range ends on end.
func ListStaleAccounts(v *ledger.View, end money.Date, accounts ...*ledger.Account) (stale []api.StaleAccount, err error) {
	rows, err := ListAccounts(v, end)
	for _, row := range rows {
		isSelected := len(accounts) == 0 || slices.ContainsFunc(accounts, func(a *ledger.Account) bool { return a.ID == row.AccountID })
		if row.IsStale && isSelected {
			stale = append(stale, api.StaleAccount{AccountID: row.AccountID, AccountName: row.AccountName, DataThrough: row.DataThrough})
		}
	}
	return stale, err
}
