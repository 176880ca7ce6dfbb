package app

import (
	"time"

	"github.com/finfence/finfence/server/internal/platform/jobs"
)

func listJobs(s *Services) []jobs.Job {
	return []jobs.Job{
		{Name: "prune the audit log", Interval: time.Hour, Run: s.Audit.Prune},
		{Name: "prune idempotency keys", Interval: time.Hour, Run: s.Executor.PruneIdempotencyKeys},
		{Name: "prune undo records", Interval: time.Hour, Run: s.Undo.Prune},
		{Name: "delete abandoned imports", Interval: time.Minute, Run: s.Ledgers.SweepBatches},
		{Name: "delete expired sessions", Interval: time.Hour, Run: s.Auth.DeleteExpired},
		{Name: "delete expired form submissions", Interval: time.Hour, Run: s.Submissions.DeleteExpired},
		{Name: "purge expired OAuth rows", Interval: time.Hour, Run: s.OAuth.DeleteExpired},
		{Name: "prune uploaded statements", Interval: 10 * time.Minute, Run: s.Importer.PruneUploads},
		{Name: "prune the source records of deleted rows", Interval: time.Hour, Run: s.Importer.PruneSourceRecords},
		{Name: "sync bank links", Interval: time.Minute, Run: s.BankSync.SyncDue},
		{Name: "purge unused quotes", Interval: time.Hour, Run: s.Shops.PurgeQuotes},
		{Name: "reconcile purchases", Interval: time.Second, Run: s.Purchases.Reconcile},
		{Name: "send approval notifications", Interval: time.Second, Run: s.Notifier.NotifyPending},
		{Name: "purge unused intents", Interval: time.Hour, Run: s.Purchases.PurgeUnexecuted},
		{Name: "purge unused decisions", Interval: time.Hour, Run: s.Decider.Purge},
	}
}
