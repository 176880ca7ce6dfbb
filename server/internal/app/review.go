package app

import (
	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/transfer"
	"github.com/finfence/finfence/server/internal/planning/review"
)

// newReviewService returns the review service, with the source of each kind of item.
func newReviewService() *review.Service {
	return review.NewService(
		importer.NewBalanceMismatchSource(),
		importer.NewPossibleDuplicateSource(),
		importer.NewStalePendingSource(),
		transfer.NewReviewSource(),
		review.NewUncategorizedSource(),
		review.NewStaleAccountSource(),
		banksync.NewSyncErrorSource(),
	)
}
