package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Account is an asset or liability account.
type Account struct {
	ID               string         `json:"id" privacy:"open"`
	Name             string         `json:"name" privacy:"open"`
	Type             string         `json:"type" privacy:"open"`
	Subtype          string         `json:"subtype,omitempty" privacy:"open"`
	Currency         money.Currency `json:"currency" privacy:"open"`
	Balance          Money          `json:"balance,omitzero" privacy:"account.balance"`
	AvailableBalance Money          `json:"available_balance,omitzero" privacy:"account.balance"`
	Mask             string         `json:"mask,omitempty" privacy:"account.mask"`
	InstitutionName  string         `json:"institution_name,omitempty" privacy:"connection.institution"`
	ConnectionID     string         `json:"connection_id,omitempty" privacy:"open"`
	Provider         string         `json:"provider,omitempty" privacy:"open"`
	// DataThrough is the date of the latest data from a statement or a bank feed. It is empty for an account that is kept by hand.
	DataThrough money.Date `json:"data_through,omitempty" privacy:"open"`
	// Reconciliation is absent until the account has two stated balances.
	Reconciliation Reconciliation `json:"reconciliation,omitzero" privacy:"account.balance"`
}

// Reconciliation is the result of checking an account's rows against the balances that its statements and feed state.
type Reconciliation struct {
	ReconciledThrough money.Date `json:"reconciled_through,omitempty" privacy:"account.balance"`
	// OffBy is the latest of MismatchCount differences: the change in the stated balance from From to To, minus the rows.
	OffBy         Money      `json:"off_by,omitzero" privacy:"account.balance"`
	From          money.Date `json:"from,omitempty" privacy:"account.balance"`
	To            money.Date `json:"to,omitempty" privacy:"account.balance"`
	MismatchCount int        `json:"mismatch_count,omitempty" privacy:"account.balance"`
}

// AccountBalances contains the balances of an account.
type AccountBalances struct {
	AccountID        string         `json:"account_id" privacy:"open"`
	AccountName      string         `json:"account_name" privacy:"open"`
	Currency         money.Currency `json:"currency" privacy:"open"`
	Balance          Money          `json:"balance,omitzero" privacy:"account.balance"`
	AvailableBalance Money          `json:"available_balance,omitzero" privacy:"account.balance"`
	// CashBalance is set if the account's value is the sum of it and the account's holdings.
	CashBalance Money      `json:"cash_balance,omitzero" privacy:"account.balance"`
	DataThrough money.Date `json:"data_through,omitempty" privacy:"open"`
	// AnchorDate is the date of the latest balance snapshot.
	AnchorDate money.Date `json:"anchor_date,omitempty" privacy:"account.balance"`
	// Incomplete indicates that the balance is unknown.
	Incomplete bool `json:"incomplete,omitempty" privacy:"account.balance"`
}

// ListAccountsInput filters accounts.
type ListAccountsInput struct {
	Paged
	ConnectionID string `json:"connection_id,omitempty" jsonschema:"A bank link's id."`
}

// The account operations.
var (
	ListAccounts = declare[ListAccountsInput, Page[Account]](Operation{
		Name: "list_accounts", Title: "List accounts", Method: http.MethodGet, Path: "/accounts", Scope: AccountsRead,
		Description: "All accounts with their balances. Debts are negative; a balance that is not known is left out. " +
			"Rows after data_through are not imported yet. Pass an id to list_transactions as account_id.",
	})
	GetAccount = declare[ByID, Result[Account]](Operation{
		Name: "get_account", Title: "Read an account", Method: http.MethodGet, Path: "/accounts/{id}", Scope: AccountsRead,
		Description: "One account, by its id from list_accounts.",
	})
	GetAccountBalances = declare[ByID, Result[AccountBalances]](Operation{
		Name: "get_account_balances", Title: "Read an account's balance", Method: http.MethodGet, Path: "/accounts/{id}/balances",
		Scope: AccountsRead, RequiredFields: []Field{FieldBalance},
		Description: "One account's current and available balance, and the date that it was last confirmed. Debts are negative.",
	})
)
