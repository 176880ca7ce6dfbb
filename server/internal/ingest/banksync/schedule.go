package banksync

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

const (
	syncInterval  = 6 * time.Hour
	leaseDuration = 15 * time.Minute
	// maxParallelLinks prevents one slow server from delaying every other link.
	maxParallelLinks = 4
)

// The SimpleFIN Bridge allows about 24 requests a day, and disables a token that repeatedly exceeds that. Each link has a token
// bucket of size quotaBurst that gains one request per quotaRefillInterval, so it makes at most 24 in any 24 hours.
const (
	quotaBurst          = 12
	quotaRefillInterval = 2 * time.Hour
	// quotaReserve is the number of requests that backfilling leaves for recent rows.
	quotaReserve = 3
)

// countRemainingRequests returns the number of requests that the link may make at now.
func (l *Link) countRemainingRequests(now time.Time) int {
	debt := max(0, l.QuotaSpentTo.Sub(now))
	return quotaBurst - int((debt+quotaRefillInterval-1)/quotaRefillInterval)
}

// getNextRequestTime returns the time at which a link with no remaining requests gains one.
func (l *Link) getNextRequestTime() time.Time {
	return l.QuotaSpentTo.Add(-(quotaBurst - 1) * quotaRefillInterval)
}

// consumeQuota records a request before it is sent, so that it counts after a crash.
func (s *Service) consumeQuota(ctx context.Context, link *Link) error {
	if now := s.DB.Now(); link.QuotaSpentTo.Before(now) {
		link.QuotaSpentTo = now
	}
	link.QuotaSpentTo = link.QuotaSpentTo.Add(quotaRefillInterval)
	return s.DB.Write(ctx, func(tx *gorm.DB) error { return tx.Select("quota_spent_to").Updates(link).Error })
}

// SyncNow fetches a link's recent rows. An error of the server or a bank is stored on the link and not returned. Older rows are
// fetched in the background.
func (s *Service) SyncNow(ctx context.Context, userID, linkID string) error {
	return s.withLease(ctx, userID, linkID, func(ctx context.Context, r *syncRun) error {
		if r.link.countRemainingRequests(r.now) < 1 {
			return api.Errorf(api.CodeRateLimited, "This link has used its requests for now, and more could get it disabled. Try again after %s.",
				r.link.getNextRequestTime().In(r.now.Location()).Format("15:04"))
		}
		return r.fetchRecent(ctx)
	})
}

// SyncDue syncs every link that is due. Replicas can run it concurrently.
func (s *Service) SyncDue(ctx context.Context) error {
	var due []Link
	now := s.DB.Now()
	err := s.DB.Query(ctx).Order("next_sync_at").
		Find(&due, "next_sync_at <= ? AND busy_until <= ? AND suspended_at IS NULL AND sealed_url <> ''", now, now).Error
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(maxParallelLinks)
	for _, link := range due {
		group.Go(func() error {
			err := s.withLease(ctx, link.UserID, link.ID, func(ctx context.Context, r *syncRun) error { return r.fetchDue(ctx) })
			if code := api.CodeOf(err); code == api.CodeConflict || code == api.CodeNotFound {
				return nil // another replica has it, or the user removed it
			}
			return err
		})
	}
	return group.Wait()
}

func (r *syncRun) fetchDue(ctx context.Context) error {
	if !r.link.getRecentFetchTime().After(r.now) && r.link.countRemainingRequests(r.now) > 0 {
		if err := r.fetchRecent(ctx); err != nil {
			return err
		}
	}
	for r.link.needsBackfill() && r.link.countRemainingRequests(r.now) > quotaReserve {
		if err := r.fetchOlder(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *Link) getRecentFetchTime() time.Time {
	isNeverSynced := func(f *Feed) bool { return f.AccountID != nil && f.LastSyncedAt == nil && !f.hasFailed() }
	if l.FetchedAt == nil || !l.hasFailed() && slices.ContainsFunc(l.Feeds, isNeverSynced) {
		return time.Time{}
	}
	return l.FetchedAt.Add(syncInterval)
}

func (l *Link) needsBackfill() bool {
	return !l.hasFailed() && slices.ContainsFunc(l.Feeds, (*Feed).IsBackfilling)
}

// getNextSyncTime returns nil if the link needs an action by the user.
func (l *Link) getNextSyncTime(now time.Time) *time.Time {
	switch {
	case l.ErrorCode == simplefin.CodeRevoked, len(l.Feeds) > 0 && !l.hasAssignedFeed():
		return nil
	case l.needsBackfill() && l.countRemainingRequests(now) > quotaReserve:
		return &now
	case l.getRecentFetchTime().After(l.getNextRequestTime()):
		return new(l.getRecentFetchTime())
	}
	return new(l.getNextRequestTime())
}

func (l *Link) hasAssignedFeed() bool {
	return slices.ContainsFunc(l.Feeds, func(f *Feed) bool { return f.AccountID != nil })
}

// withLease runs work while no other request or replica syncs the link, then
// sets the time of its next sync.
func (s *Service) withLease(ctx context.Context, userID, linkID string, work func(context.Context, *syncRun) error) error {
	r := &syncRun{Service: s}
	err := s.Ledgers.Write(ctx, ledger.Owner(userID), func(v *ledger.View) (err error) {
		r.now = v.Now()
		switch r.link, err = getNonSampleLink(v, linkID); {
		case err != nil:
			return err
		case r.link.SuspendedAt != nil:
			return api.Errorf(api.CodeConflict, "This link was suspended by a restore. Resume it first.")
		case r.link.BusyUntil.After(r.now):
			return api.Errorf(api.CodeConflict, "This link is syncing now. Look again in a minute.")
		}
		return v.DB.Tx().Model(r.link).Update("busy_until", r.now.Add(leaseDuration)).Error
	})
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, leaseDuration-time.Minute)
	defer cancel()
	failure := work(limited, r)

	err = s.Ledgers.Write(context.WithoutCancel(ctx), ledger.Owner(userID), func(v *ledger.View) error {
		link, err := GetLink(v, linkID) // reloaded, because the user may have changed it
		if err != nil {
			return err
		}
		link.BusyUntil, link.NextSyncAt = r.now, link.getNextSyncTime(r.now)
		if api.CodeOf(failure) == api.CodeInternal {
			link.NextSyncAt = new(r.now.Add(quotaRefillInterval)) // an internal error must not exhaust the quota
		}
		return v.DB.Tx().Select("busy_until", "next_sync_at").Updates(link).Error
	})
	return errors.Join(failure, err)
}
