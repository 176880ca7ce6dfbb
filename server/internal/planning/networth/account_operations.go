package networth

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// ListAccounts implements list_accounts.
func ListAccounts(v *ledger.View, in api.ListAccountsInput) (api.Page[api.Account], error) {
	rows, err := ListAccountValues(v)
	if err != nil {
		return api.Page[api.Account]{}, err
	}
	accounts := []api.Account{}
	for _, row := range rows {
		if in.ConnectionID == "" || in.ConnectionID == row.BankLinkID {
			accounts = append(accounts, row.toAPI())
		}
	}
	return api.PaginateByID(accounts, in.Paged, func(a api.Account) string { return a.ID })
}

// GetAccount implements get_account.
func GetAccount(v *ledger.View, in api.ByID) (out api.Result[api.Account], err error) {
	row, err := GetAccountValue(v, in.ID)
	if err == nil {
		out.Data = row.toAPI()
	}
	return out, err
}

// GetAccountBalances implements get_account_balances.
func GetAccountBalances(v *ledger.View, in api.ByID) (out api.Result[api.AccountBalances], err error) {
	row, err := GetAccountValue(v, in.ID)
	if err != nil {
		return out, err
	}
	account := row.toAPI()
	out.Data = api.AccountBalances{
		AccountID: row.ID, AccountName: row.Name, Currency: row.Currency, DataThrough: row.DataThrough,
		Balance: account.Balance, AvailableBalance: account.AvailableBalance, Incomplete: row.Value == nil,
	}
	if row.Balance != nil {
		out.Data.AnchorDate = row.Balance.SnapshotDate
		if row.Value == nil || row.AddsHoldings() {
			out.Data.CashBalance = api.NewMoney(row.Balance.Amount, row.Currency)
		}
	}
	return out, nil
}

func (a AccountValue) toAPI() api.Account {
	out := api.Account{
		ID: a.ID, Name: a.Name, Type: string(a.Type), Subtype: a.Subtype, Currency: a.Currency, DataThrough: a.DataThrough,
		Mask: a.Mask, InstitutionName: a.Institution, ConnectionID: a.BankLinkID, Provider: a.Provider,
		Reconciliation: a.Reconciliation.Summarize(a.Currency),
	}
	if a.Value != nil {
		out.Balance = api.NewMoney(*a.Value, a.Currency)
	}
	if a.Balance != nil && a.Balance.Available != nil {
		out.AvailableBalance = api.NewMoney(*a.Balance.Available, a.Currency)
	}
	return out
}
