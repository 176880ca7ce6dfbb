package purchase

import (
	"context"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rail"
)

const (
	callTimeout = 15 * time.Second
	// leaseDuration is how long the reconciler skips an intent while another process makes a call for it. It only
	// avoids duplicate work: concurrent processing of one intent is safe.
	leaseDuration = 10 * time.Second
	// pollInterval is how often a waiting request reloads the intent, which any replica may update.
	pollInterval = 200 * time.Millisecond
)

// transitionFunc updates an intent inside a transaction, and returns the next call to make.
type transitionFunc func(tx *gorm.DB, now time.Time) (externalCall, error)

// runDetached runs the state machine for a request. Once started, it continues even if ctx is cancelled.
func (s *Service) runDetached(ctx context.Context, intent *Intent, transition transitionFunc) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.runStateMachine(context.WithoutCancel(ctx), intent, transition)
}

// runStateMachine alternates transactions and external calls, starting with transition, until intent needs no call
// or one that this run has already made. Each transaction applies the last response, selects the next call, and
// schedules the reconciler in case this process crashes.
func (s *Service) runStateMachine(ctx context.Context, intent *Intent, transition transitionFunc) error {
	var run attemptState
	for {
		var call externalCall
		err := s.updateIntent(ctx, intent, func(tx *gorm.DB, now time.Time) (err error) {
			call, err = transition(tx, now)
			if call != noCall {
				intent.NextCheckAt = new(now.Add(leaseDuration))
			}
			return err
		})
		if err != nil || call == noCall {
			return err
		}
		payment, order, callErr := s.performCall(ctx, intent, call)
		if callErr != nil {
			slog.WarnContext(ctx, "external call for a purchase failed; its outcome is unknown", "intent", intent.ID, "error", callErr)
		}
		run.callsMade |= call
		run.orderNotPlaced = order.State == merchant.NotPlaced
		transition = func(tx *gorm.DB, now time.Time) (externalCall, error) {
			before := intent.Progress
			switch {
			case callErr != nil:
				intent.applyUnknownOutcome(call)
			case call.isMerchantCall():
				intent.OrderCancelSent = intent.OrderCancelSent || call == callCancelOrder && !intent.Status.InFlight()
				intent.applyOrderResult(order)
			default:
				intent.applyPaymentResult(payment, now)
			}
			if intent.hasProgressedSince(before) {
				intent.ChangedAt = now
			}
			return intent.planNextCall(tx, run, now)
		}
	}
}

// planNextCall returns the next call of the run. If there is none, it schedules the reconciler and returns noCall.
func (i *Intent) planNextCall(tx *gorm.DB, run attemptState, now time.Time) (externalCall, error) {
	i.resolveStatus(now)
	if call := i.selectNextCall(run, now); call.requiresAuthorization() && !run.hasCalled(call) {
		if err := i.abortIfUnauthorized(tx, now); err != nil {
			return noCall, err
		}
	}
	call := i.selectNextCall(run, now)
	if call == noCall || run.hasCalled(call) {
		i.markPending()
		i.NextCheckAt = i.computeNextCheck(now)
		return noCall, nil
	}
	if call == callPlaceOrder && i.OrderStatus == OrderQuoted {
		i.OrderStatus = OrderSubmitting
	}
	return call, nil
}

// performCall performs call for intent. No transaction may be open.
func (s *Service) performCall(ctx context.Context, intent *Intent, call externalCall) (payment rail.Payment, order merchant.Order, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	r, err := s.findRail(intent)
	if err != nil {
		return payment, order, err
	}
	switch call {
	case callLookupPayment:
		payment, err = r.Lookup(ctx, intent.toCharge())
	case callAuthorize:
		payment, err = r.Authorize(ctx, intent.toCharge())
	case callCapture:
		payment, err = r.Capture(ctx, intent.toCharge())
	case callVoid:
		payment, err = r.Void(ctx, intent.toCharge())
	case callRefund:
		payment, err = r.Refund(ctx, intent.toCharge())
	case callLookupOrder:
		order, err = s.Checkout.Lookup(ctx, intent.Quote)
	case callPlaceOrder:
		// The token is derived from the terms, so it is identical on every retry and replica.
		order, err = s.Checkout.Place(ctx, intent.Quote, merchant.Payment{Token: "fft_" + s.Keys.MAC("payment token", intent.Digest())})
	case callCancelOrder:
		order, err = s.Checkout.Cancel(ctx, intent.Quote)
	}
	return payment, order, err
}

// waitUntil reloads intent until done returns true, timeout elapses or ctx is cancelled.
func (s *Service) waitUntil(ctx context.Context, intent *Intent, timeout time.Duration, done func() bool) error {
	for deadline := time.Now().Add(timeout); !done() && time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(min(pollInterval, time.Until(deadline))):
		}
		stored, err := loadProgress(s.DB.Query(ctx), intent.ID)
		if err != nil {
			return err
		}
		intent.Progress = stored
		intent.applyExpiry(s.DB.Now())
	}
	return nil
}
