package networth

import (
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// ListValuesOnDates returns, by account id, the value at the end of each of dates, which must be ascending, for accounts or else for
// all visible accounts. A value is the account's balance plus its holdings, unless the balance includes them. Holdings have no
// history, so their current value applies to every date. An account is omitted if it has neither a balance nor holdings, or if its
// value would reveal hidden holdings.
func ListValuesOnDates(v *ledger.View, dates []money.Date, accounts ...*ledger.Account) (map[string][]int64, error) {
	holdings, err := LoadHoldings(v)
	if err != nil {
		return nil, err
	}
	hidesHoldings := v.Privacy.Hides(api.FieldHoldingValue)
	holdingsValues := map[string]int64{}
	for _, h := range holdings {
		holdingsValues[h.AccountID] += h.Value
	}
	addends := holdingsValues
	if hidesHoldings {
		addends = nil
	}
	values, err := v.AccountBalances.ListOnDates(dates, addends, accounts...)
	if err != nil || len(holdings) == 0 {
		return values, err
	}
	balances, err := v.AccountBalances.List()
	for id, holdingsValue := range holdingsValues {
		balance, hasBalance := balances[id]
		switch {
		case hidesHoldings && !balance.IncludesHoldings:
			delete(values, id)
		case !hasBalance:
			values[id] = slices.Repeat([]int64{holdingsValue}, len(dates))
		}
	}
	return values, err
}

// AccountValue is an account with its value today.
type AccountValue struct {
	*ledger.Account
	// Value is nil if ListValuesOnDates omits the account.
	Value *int64
	// Balance is nil if the account has no balance snapshot.
	Balance *ledger.Balance
	// DataThrough is empty if the account is kept by hand.
	DataThrough    money.Date
	Reconciliation reconcile.Result
}

// AddsHoldings reports whether Value includes holdings that Balance does not.
func (a AccountValue) AddsHoldings() bool {
	return a.Value != nil && (a.Balance == nil || a.Balance.Amount != *a.Value)
}

// LatestMismatches returns the last few of the account's reconciliation mismatches.
func (a AccountValue) LatestMismatches() []reconcile.Mismatch {
	const limit = 3
	return a.Reconciliation.Mismatches[max(0, len(a.Reconciliation.Mismatches)-limit):]
}

// IsCounted reports whether net worth includes the account.
func (a AccountValue) IsCounted() bool { return a.Value != nil && holdsRealMoney(a.Account) }

func holdsRealMoney(account *ledger.Account) bool {
	return account.Provider != ledger.TestPurchasesProvider
}

// ListAccountValues returns the value of each visible account, sorted by name.
func ListAccountValues(v *ledger.View) (rows []AccountValue, err error) {
	values, err := ListValuesOnDates(v, []money.Date{v.Today()})
	if err != nil {
		return nil, err
	}
	balances, err := v.AccountBalances.List()
	if err != nil {
		return nil, err
	}
	reconciliations, err := reconcile.CheckAccounts(v)
	if err != nil {
		return nil, err
	}
	dataThrough, err := freshness.LoadDataThrough(v)
	for _, account := range v.Accounts() {
		row := AccountValue{Account: account, DataThrough: dataThrough[account.ID], Reconciliation: reconciliations[account.ID]}
		if value, hasValue := values[account.ID]; hasValue {
			row.Value = &value[0]
		}
		if balance, hasBalance := balances[account.ID]; hasBalance {
			row.Balance = &balance
		}
		rows = append(rows, row)
	}
	return rows, err
}

// GetAccountValue returns the value of the visible account with id, or a NOT_FOUND error.
func GetAccountValue(v *ledger.View, id string) (AccountValue, error) {
	account, err := v.Account(id)
	if err != nil {
		return AccountValue{}, err
	}
	rows, err := ListAccountValues(v)
	if err != nil {
		return AccountValue{}, err
	}
	return rows[slices.IndexFunc(rows, func(row AccountValue) bool { return row.Account == account })], nil
}
