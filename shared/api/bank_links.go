package api

import (
	"net/http"
	"time"
)

// BankLink is a provider connection that synchronizes accounts.
type BankLink struct {
	ID          string `json:"id" privacy:"open"`
	Provider    string `json:"provider" privacy:"open"`
	Institution string `json:"institution,omitempty" privacy:"connection.institution"`
	LinkHealth
	AccountCount int `json:"account_count" privacy:"open"`
}

// LinkHealth is the sync status of a bank link or of one of its accounts.
type LinkHealth struct {
	// Status is active, pending, stale, error, needs_reauth or suspended.
	Status       string    `json:"status" privacy:"open"`
	LastSyncedAt time.Time `json:"last_synced_at,omitzero" privacy:"open"`
	ErrorCode    string    `json:"error_code,omitempty" privacy:"open"`
	ErrorMessage string    `json:"error_message,omitempty" privacy:"connection.institution"`
}

// SyncStatus reports how recently the linked accounts were synchronized.
type SyncStatus struct {
	Connections    []LinkStatus `json:"connections" privacy:"open"`
	AllHealthy     bool         `json:"all_healthy" privacy:"open"`
	OldestSyncedAt time.Time    `json:"oldest_synced_at,omitzero" privacy:"open"`
	// Accounts lists the accounts that files or a link supply, and omits those that are kept by hand.
	Accounts []AccountFreshness `json:"accounts,omitempty" privacy:"open"`
}

// LinkStatus is one bank link's part of SyncStatus.
type LinkStatus struct {
	ConnectionID string `json:"connection_id" privacy:"open"`
	Institution  string `json:"institution,omitempty" privacy:"connection.institution"`
	LinkHealth
	Healthy  bool                `json:"healthy" privacy:"open"`
	Accounts []AccountSyncStatus `json:"accounts" privacy:"open"`
}

// AccountSyncStatus is one account's part of a LinkStatus.
type AccountSyncStatus struct {
	AccountID   string `json:"account_id" privacy:"open"`
	AccountName string `json:"account_name" privacy:"open"`
	LinkHealth
	// PossibleDuplicates counts imported rows that the link may have added again. The dashboard lists them.
	PossibleDuplicates int `json:"possible_duplicates,omitempty" privacy:"open"`
}

// The bank link operations.
var (
	ListConnections = declare[Paged, Page[BankLink]](Operation{
		Name: "list_connections", Title: "List bank links", Method: http.MethodGet, Path: "/connections", Scope: AccountsRead,
		Description: "Bank links and their status. Accounts fed by files have none. Pass an id to list_accounts as connection_id.",
	})
	GetSyncStatus = declare[None, Result[SyncStatus]](Operation{
		Name: "get_sync_status", Title: "Check bank sync", Method: http.MethodGet, Path: "/sync-status", Scope: AccountsRead,
		Description: "Each account's data_through, and each bank link's last sync and error. Use it when recent rows seem missing. Only the user can fix a link.",
	})
)
