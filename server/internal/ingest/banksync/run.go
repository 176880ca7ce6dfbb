package banksync

import (
	"context"
	"errors"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/banksync/simplefin"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

const (
	// windowDays plus a one-day margin at each end is below the 45 days at which the SimpleFIN Bridge warns. It truncates a window
	// at 90 days.
	windowDays = 42
	// overlapDays is the overlap of adjacent windows, so that the matcher receives both sides of their boundary.
	overlapDays   = importer.FeedMarginDays
	historyMonths = 24
)

// syncRun is one sync of a link, under its lease.
type syncRun struct {
	*Service
	link *Link
	now  time.Time // in the user's zone
}

// window is the range of dates that one request covers completely. last is empty for the latest window.
type window struct{ first, last money.Date }

func (w window) isLatest() bool { return w.last == "" }

// buildQuery adds a day at each end, because the bank's time zone may differ from the user's. The rows of those days are
// discarded, because a partial day could contain only one of two equal purchases.
func (w window) buildQuery() simplefin.Query {
	query := simplefin.Query{Start: w.first.AddDays(-1).Time()}
	if !w.isLatest() {
		query.End = w.last.AddDays(2).Time()
	}
	return query
}

// fetchRecent requests a whole window, which uses no more quota than one day and includes rows that a bank reports late.
func (r *syncRun) fetchRecent(ctx context.Context) error {
	today := money.DateOf(r.now)
	w := window{first: today.AddDays(1 - windowDays)}
	query := w.buildQuery()
	if !r.link.hasAssignedFeed() {
		query = simplefin.Query{}
	}
	r.link.FetchedAt = &r.now
	return r.fetch(ctx, w, query, func(*Feed) bool { return true }, func(feed *Feed) {
		if feed.LastSyncedAt == nil {
			feed.CoveredFrom, feed.WantedFrom = w.first, today.AddMonths(-historyMonths).AddDays(-overlapDays)
		} else if from, gap := feed.findGapBefore(w); gap {
			if feed.CoveredFrom <= feed.WantedFrom {
				feed.WantedFrom = from
			}
			feed.CoveredFrom = w.first
		}
		feed.LastSyncedAt = &r.now
	})
}

// findGapBefore reports whether rows are missing between the feed's last sync and w, and from which date. One overlap is for rows
// that a bank reports late, and one for the first days of w, which the importer may defer.
func (f *Feed) findGapBefore(w window) (from money.Date, gap bool) {
	if f.LastSyncedAt == nil {
		return "", false
	}
	from = money.DateOf(*f.LastSyncedAt).AddDays(-2 * overlapDays)
	return from, from < w.first
}

// fetchOlder requests the latest window that any feed has not fetched.
func (r *syncRun) fetchOlder(ctx context.Context) error {
	var oldestCovered money.Date
	for _, feed := range r.link.Feeds {
		if feed.IsBackfilling() {
			oldestCovered = max(oldestCovered, feed.CoveredFrom)
		}
	}
	w := window{oldestCovered.AddDays(overlapDays - windowDays), oldestCovered.AddDays(overlapDays - 1)}
	needsWindow := func(feed *Feed) bool { return feed.IsBackfilling() && feed.CoveredFrom > w.first }
	return r.fetch(ctx, w, w.buildQuery(), needsWindow, func(feed *Feed) { feed.CoveredFrom = w.first })
}

// fetch makes one request, and imports its rows for the feeds that pass filter. It calls advance for each feed whose rows are
// complete.
func (r *syncRun) fetch(ctx context.Context, w window, query simplefin.Query, filter func(*Feed) bool, advance func(*Feed)) error {
	releaseMemory := func() {}
	defer func() { releaseMemory() }()
	query.OnLargeResponse = func() error {
		reserved, release, err := r.Memory.ReserveUserShare(ctx, r.link.UserID)
		if err != nil {
			return &simplefin.Problem{Code: simplefin.CodeUnavailable, Message: "Imports were using the server's memory. Try again later."}
		}
		ctx = reserved
		releaseMemory = release
		return nil
	}
	reply, err := r.requestAccounts(ctx, query)
	if problem, ok := errors.AsType[*simplefin.Problem](err); ok && ctx.Err() == nil {
		r.link.SyncError = newSyncError(problem)
		return r.save(ctx)
	} else if err != nil {
		return err
	}
	if err := r.Ledgers.Read(ctx, ledger.Owner(r.link.UserID), r.reloadAssignments); err != nil {
		return err
	}
	r.link.SyncError = newSyncError(reply.FindGeneralProblem())
	r.matchFeeds(r.link, reply)
	for _, feed := range r.link.Feeds {
		if feed.AccountID == nil || !filter(feed) {
			continue
		}
		feed.SyncError = newSyncError(reply.FindAccountProblem(feed.key))
		if feed.remoteAccount == nil {
			if !feed.hasFailed() && !r.link.hasFailed() {
				feed.SyncError = SyncError{codeMissing, "The SimpleFIN server no longer lists this account."}
			}
			continue
		}
		// An error that names no account could be about any of them.
		isComplete := !feed.hasFailed() && !r.link.hasFailed()
		if err := r.importAccount(ctx, feed, w, isComplete); err != nil {
			return err
		}
		if isComplete && !feed.hasFailed() {
			advance(feed)
		}
	}
	return r.save(ctx)
}

func (r *syncRun) requestAccounts(ctx context.Context, query simplefin.Query) (*simplefin.Response, error) {
	accessURL, err := r.Keys.Open(sealPurpose, r.link.SealedURL)
	if err != nil {
		return nil, &simplefin.Problem{Code: simplefin.CodeRevoked, Message: "This link was stored under another secret. Connect again with a new setup token."}
	}
	if err := r.consumeQuota(ctx, r.link); err != nil {
		return nil, err
	}
	return r.Client.FetchAccounts(ctx, accessURL, query)
}

// reloadAssignments loads the account assignments that the user has changed since the run began.
func (r *syncRun) reloadAssignments(v *ledger.View) error {
	stored, err := GetLink(v, r.link.ID)
	if err != nil {
		return err
	}
	for _, current := range stored.Feeds {
		for _, feed := range r.link.Feeds {
			if feed.ID != current.ID {
				continue
			}
			feed.WasAssigned = current.WasAssigned
			if !feed.isAssignedTo(current.AccountID) {
				feed.AccountID = current.AccountID
				feed.Progress = current.Progress
			}
		}
	}
	return nil
}

// save stores the state of the link and its feeds, preserving concurrent changes by the user.
func (r *syncRun) save(ctx context.Context) error {
	return r.Ledgers.Write(context.WithoutCancel(ctx), ledger.Owner(r.link.UserID), func(v *ledger.View) error {
		if err := r.reloadAssignments(v); err != nil {
			return err
		}
		for _, feed := range r.link.Feeds {
			if err := v.DB.Tx().Save(feed).Error; err != nil {
				return err
			}
		}
		return v.DB.Tx().Select("error_code", "error_message", "fetched_at").Updates(r.link).Error
	})
}
