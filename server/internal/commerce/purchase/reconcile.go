package purchase

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/platform/database"
)

const reconcileBatchSize = 200

// Reconcile processes the intents whose NextCheckAt has passed: it expires them, resolves unknown outcomes, voids
// payments whose order failed, completes refunds and polls orders. Its whole work queue is the intents table, so
// any replica can run it, including after a crash.
func (s *Service) Reconcile(ctx context.Context) error {
	var due []*Intent
	err := s.DB.Query(ctx).Order("next_check_at, prepared_at").Limit(reconcileBatchSize).Find(&due, "next_check_at <= ?", s.DB.Now()).Error
	if err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(s.WorkerCount)
	for _, intent := range due {
		workers.Go(func() error {
			return s.runStateMachine(ctx, intent, func(_ *gorm.DB, now time.Time) (externalCall, error) {
				// The intent was only scheduled to expire, or another process has already handled it.
				if intent.PaymentStatus == NoPayment || intent.NextCheckAt == nil || intent.NextCheckAt.After(now) {
					return noCall, nil
				}
				return callLookupPayment, nil
			})
		})
	}
	return workers.Wait()
}

// PurgeUnexecuted deletes up to 5,000 unexecuted intents that expired more than 30 days ago.
func (s *Service) PurgeUnexecuted(ctx context.Context) error {
	return s.DB.Exec(ctx, `DELETE FROM intents WHERE id IN (SELECT id FROM intents WHERE payment_status = '' AND expires_at < ? LIMIT 5000)`,
		s.DB.Now().Add(-month))
}

// Permits implements rail.Listener. It approves request only if it exactly matches an in-flight payment attempt
// that is still authorized.
func (s *Service) Permits(ctx context.Context, request rail.AuthorizationRequest) (permitted bool, err error) {
	err = s.DB.Read(ctx, func(tx *gorm.DB) error {
		intent, err := findIntent(tx, Owner(request.UserID), request.ChargeID)
		if err != nil {
			return err
		}
		now := tx.NowFunc()
		if !intent.PaymentStatus.isUndecided() || intent.FailureReason != nil || intent.isOlderThan(submitTimeout, now) ||
			request.CardRef != intent.CardRef || request.AmountMinor != intent.AmountMinor || request.Currency != intent.Currency {
			return nil
		}
		_, err = checkAuthorization(tx, intent.Terms, now)
		permitted = err == nil
		return err
	})
	_, err = splitAPIError(err)
	return permitted, err
}

// Changed implements rail.Listener by scheduling the intent for reconciliation now. It ignores an Executing
// intent, because the event most likely results from that intent's own call.
func (s *Service) Changed(ctx context.Context, chargeID string) error {
	var intent Intent
	err := s.DB.Query(ctx).Select("id", "user_id").Take(&intent, "id = ? AND payment_status <> '' AND status <> ?", chargeID, Executing).Error
	if database.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.updateIntent(ctx, &intent, func(_ *gorm.DB, now time.Time) error {
		intent.NextCheckAt = &now
		return nil
	})
}
