package banksync

import (
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/api"
)

// staleThreshold equals several missed syncs, as when the server was stopped.
const staleThreshold = 36 * time.Hour

// The statuses of a link or a feed.
const (
	Active      = "active"
	Pending     = "pending"
	Stale       = "stale"
	Failing     = "error"
	NeedsReauth = "needs_reauth"
	Suspended   = "suspended"
)

var statusesBySeverity = []string{Active, Pending, Stale, Failing, NeedsReauth, Suspended}

// GetHealth returns the status of feed at now.
func (l *Link) GetHealth(feed *Feed, now time.Time) api.LinkHealth {
	syncError := feed.SyncError
	if !syncError.hasFailed() && l.hasFailed() {
		syncError = l.SyncError
	}
	health := api.LinkHealth{Status: Active, ErrorCode: string(syncError.ErrorCode), ErrorMessage: syncError.ErrorMessage}
	if feed.LastSyncedAt != nil {
		health.LastSyncedAt = feed.LastSyncedAt.UTC().Truncate(time.Second)
	}
	switch {
	case l.SuspendedAt != nil:
		health.Status = Suspended
	case syncError.ErrorCode == simplefin.CodeRevoked || syncError.ErrorCode == simplefin.CodeLoginRequired:
		health.Status = NeedsReauth
	case syncError.hasFailed():
		health.Status = Failing
	case feed.LastSyncedAt == nil:
		health.Status = Pending
	case now.Sub(*feed.LastSyncedAt) > staleThreshold:
		health.Status = Stale
	}
	return health
}

// GetStatus returns the worst status and the oldest sync time among the link's accounts that v can see.
func (l *Link) GetStatus(v *ledger.View) api.LinkStatus {
	now := v.Now()
	status := api.LinkStatus{ConnectionID: l.ID, LinkHealth: l.GetHealth(&Feed{}, now)}
	var institutions []string
	for _, account := range v.Accounts() {
		index := slices.IndexFunc(l.Feeds, func(f *Feed) bool { return f.isAssignedTo(&account.ID) })
		if index < 0 {
			continue
		}
		health := redactHealth(v, l.GetHealth(l.Feeds[index], now))
		oldest := minNonZeroTime(status.LastSyncedAt, health.LastSyncedAt)
		if len(status.Accounts) == 0 || slices.Index(statusesBySeverity, health.Status) > slices.Index(statusesBySeverity, status.Status) {
			status.LinkHealth = health
		}
		status.LastSyncedAt = oldest
		status.Accounts = append(status.Accounts, api.AccountSyncStatus{AccountID: account.ID, AccountName: account.Name, LinkHealth: health})
		institutions = append(institutions, l.Feeds[index].Institution)
	}
	slices.Sort(institutions)
	status.LinkHealth = redactHealth(v, status.LinkHealth)
	status.Institution = strings.Join(slices.Compact(institutions), ", ")
	status.Healthy = status.Status == Active
	return status
}

// redactHealth replaces the server's error message for a restricted connection, because it can contain any account, number or
// amount.
func redactHealth(v *ledger.View, health api.LinkHealth) api.LinkHealth {
	if health.ErrorMessage != "" && isRestricted(v) {
		health.ErrorMessage = "The user can read the details on the dashboard's Bank links page."
	}
	return health
}

func isRestricted(v *ledger.View) bool {
	return v.Privacy.HasExclusions() || v.Privacy.HidesAny(api.AllFields...)
}

// minNonZeroTime returns the earlier of a and b, ignoring a zero time.
func minNonZeroTime(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// listVisibleLinks returns the user's links. If v excludes accounts, it omits each link that has no visible account.
func listVisibleLinks(v *ledger.View) ([]*Link, error) {
	links, err := ListLinks(v)
	return slices.DeleteFunc(links, func(link *Link) bool {
		return len(v.Privacy.ExcludedAccounts) > 0 && len(link.GetStatus(v).Accounts) == 0
	}), err
}

// ListConnections implements list_connections.
func ListConnections(v *ledger.View, in api.Paged) (api.Page[api.BankLink], error) {
	visible, err := listVisibleLinks(v)
	if err != nil {
		return api.Page[api.BankLink]{}, err
	}
	links := make([]api.BankLink, len(visible))
	for i, link := range visible {
		s := link.GetStatus(v)
		links[i] = api.BankLink{ID: link.ID, Provider: link.getProvider(), Institution: s.Institution, LinkHealth: s.LinkHealth, AccountCount: len(s.Accounts)}
	}
	return api.PaginateByID(links, in, func(link api.BankLink) string { return link.ID })
}

// GetSyncStatus implements get_sync_status.
func GetSyncStatus(v *ledger.View, _ api.None) (out api.Result[api.SyncStatus], err error) {
	duplicateCounts, err := importer.CountPossibleDuplicates(v)
	if err != nil {
		return out, err
	}
	if out.Data.Accounts, err = freshness.ListAccounts(v, v.Today()); err != nil {
		return out, err
	}
	links, err := listVisibleLinks(v)
	out.Data.AllHealthy = true
	for _, link := range links {
		status := link.GetStatus(v)
		for i, account := range status.Accounts {
			status.Accounts[i].PossibleDuplicates = duplicateCounts[account.AccountID]
		}
		out.Data.Connections = append(out.Data.Connections, status)
		out.Data.AllHealthy = out.Data.AllHealthy && status.Healthy
		out.Data.OldestSyncedAt = minNonZeroTime(out.Data.OldestSyncedAt, status.LastSyncedAt)
	}
	return out, err
}
