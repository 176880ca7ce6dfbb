package api

import "github.com/finfence/finfence/shared/money"

// StaleAccount is an account whose data ends more than a week before the range of a report does.
type StaleAccount struct {
	AccountID   string     `json:"account_id" privacy:"open"`
	AccountName string     `json:"account_name" privacy:"open"`
	DataThrough money.Date `json:"data_through" privacy:"open"`
}

// AccountFreshness is the extent of the data of an account that files or a bank link supply.
type AccountFreshness struct {
	AccountID    string     `json:"account_id" privacy:"open"`
	AccountName  string     `json:"account_name" privacy:"open"`
	ConnectionID string     `json:"connection_id,omitempty" privacy:"open"`
	DataThrough  money.Date `json:"data_through" privacy:"open"`
	IsStale      bool       `json:"is_stale,omitempty" privacy:"open"`
}
