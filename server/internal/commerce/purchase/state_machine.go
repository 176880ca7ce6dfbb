package purchase

import (
	"time"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/shared/api"
)

// This file is the purchase state machine, without I/O: how each external response updates an intent, and which
// call comes next. The sequence is authorize, place the order, then capture, or void if the order fails.

// Timeouts, measured from Progress.SubmittedAt.
const (
	// submitTimeout bounds how long after execution a payment or an order can still be started.
	submitTimeout = 5 * time.Minute
	// absentPaymentTimeout is the delay after which a payment that the rail has no record of is treated as voided.
	absentPaymentTimeout = submitTimeout + time.Minute
	// orderTimeout is how long a merchant has to decide before the order is cancelled.
	orderTimeout = 30 * time.Minute
	// abandonTimeout is the delay after which the hold is released although the merchant never responded.
	abandonTimeout = 7 * 24 * time.Hour
	// fulfilmentTimeout is how long an accepted order is polled for fulfilment.
	fulfilmentTimeout = 30 * 24 * time.Hour
)

// lateAuthorizationTimeout is how long a payment that ended without a rail record is polled for a late
// authorization.
const lateAuthorizationTimeout = 24 * time.Hour

// externalCall identifies a call to a rail or a merchant. The values are bit flags.
type externalCall uint

const (
	noCall            externalCall = 0
	callLookupPayment externalCall = 1 << iota
	callAuthorize
	callCapture
	callVoid
	callRefund
	callLookupOrder
	callPlaceOrder
	callCancelOrder
)

// attemptState is the state of one run of the state machine in one process. A run makes each call at most once, and
// leaves the remaining work to the reconciler.
type attemptState struct {
	callsMade externalCall // bit set
	// orderNotPlaced is set if the last response reported that the merchant has no such order.
	orderNotPlaced bool
}

func (a attemptState) hasCalled(calls externalCall) bool { return a.callsMade&calls != 0 }

// requiresAuthorization reports whether the call creates a new obligation for the user, so that the purchase's
// authorization must be rechecked first.
func (c externalCall) requiresAuthorization() bool { return c == callAuthorize || c == callPlaceOrder }

func (c externalCall) isMerchantCall() bool {
	return c&(callPlaceOrder|callLookupOrder|callCancelOrder) != 0
}

// selectNextCall returns the call that the intent needs next, or noCall.
func (i *Intent) selectNextCall(run attemptState, now time.Time) externalCall {
	abandoned := i.isOlderThan(abandonTimeout, now) && run.hasCalled(callCancelOrder)
	awaitsMerchant := i.OrderStatus.isUndecided() && !abandoned
	switch {
	case i.PaymentStatus.isUndecided() && i.FailureReason == nil:
		return callAuthorize
	case i.PaymentStatus.isUndecided(), i.OrphanedAuthorization:
		return callVoid
	case awaitsMerchant && i.FailureReason != nil:
		return callCancelOrder
	case awaitsMerchant && (run.orderNotPlaced || run.hasCalled(callPlaceOrder)):
		return callPlaceOrder
	case awaitsMerchant:
		return callLookupOrder
	case i.PaymentStatus == PaymentAuthorized && i.OrderStatus.isAccepted():
		return callCapture
	case i.PaymentStatus == PaymentAuthorized && i.FailureReason == nil:
		return callPlaceOrder
	case i.PaymentStatus == PaymentAuthorized:
		return callVoid
	case i.Refunding():
		return callRefund
	case i.OrderStatus != OrderAccepted || i.isOlderThan(fulfilmentTimeout, now):
		return noCall
	case i.RefundedMinor < i.CapturedMinor && !run.hasCalled(callPlaceOrder|callCancelOrder):
		return callLookupOrder
	case i.RefundedMinor >= i.CapturedMinor && !i.OrderCancelSent:
		return callCancelOrder
	default:
		return noCall
	}
}

// computeNextCheck returns when the reconciler should next process the intent, or nil if no work remains. The delay
// grows with the time since ChangedAt.
func (i *Intent) computeNextCheck(now time.Time) *time.Time {
	idleTime := now.Sub(i.ChangedAt)
	switch next := i.selectNextCall(attemptState{}, now); {
	case next == callLookupOrder && i.Status == Completed:
		return new(now.Add(min(max(idleTime, time.Minute), 6*time.Hour)))
	case next != noCall, i.PaymentStatus.isUnpaid() && i.RailReference == "" && idleTime < lateAuthorizationTimeout:
		return new(now.Add(min(max(idleTime/2, time.Second), time.Hour)))
	default:
		return nil
	}
}

// hasProgressedSince reports whether p has progressed from before. A change between the two undecided order states
// does not count.
func (p Progress) hasProgressedSince(before Progress) bool {
	return p.PaymentStatus != before.PaymentStatus || p.OrphanedAuthorization != before.OrphanedAuthorization ||
		p.OrderStatus != before.OrderStatus && !p.OrderStatus.isUndecided()
}

func (i *Intent) isOlderThan(window time.Duration, now time.Time) bool {
	return now.Sub(*i.SubmittedAt) > window
}

// applyPaymentResult updates the intent from a rail's response. Amounts only increase and states only advance, so
// responses can be applied in any order.
func (i *Intent) applyPaymentResult(payment rail.Payment, now time.Time) {
	if i.RailReference == "" {
		i.RailReference = payment.Reference
	}
	switch payment.State {
	case rail.Absent:
		paymentTransitions.advance(&i.PaymentStatus, PaymentUnknown)
		if i.PaymentStatus.isUndecided() && i.FailureReason != nil && i.isOlderThan(absentPaymentTimeout, now) {
			i.PaymentStatus = PaymentVoided
		}
	case rail.Authorized:
		i.OrphanedAuthorization = i.PaymentStatus.isUnpaid()
		paymentTransitions.advance(&i.PaymentStatus, PaymentAuthorized)
	case rail.Declined:
		if paymentTransitions.advance(&i.PaymentStatus, PaymentDeclined) {
			i.abort(api.Errorf(api.CodePaymentDeclined, "The card was declined (%s) and nothing was charged. "+
				"Tell the user; another try needs a new quote.", payment.DeclineReason))
		}
	case rail.Voided:
		i.OrphanedAuthorization = false
		if paymentTransitions.advance(&i.PaymentStatus, PaymentVoided) {
			i.abort(api.Errorf(api.CodePaymentDeclined, "The hold on the card was released and nothing was charged."))
		}
	case rail.Captured:
		i.applyCapture(payment, now)
	}
}

// applyCapture records a captured payment even if the attempt had already ended, so that no charge goes unrecorded.
func (i *Intent) applyCapture(payment rail.Payment, now time.Time) {
	i.CapturedMinor = max(i.CapturedMinor, payment.CapturedMinor)
	i.RefundedMinor = max(i.RefundedMinor, payment.RefundedMinor)
	i.OrphanedAuthorization = false
	if i.ChargedAt == nil {
		i.ChargedAt = &now
	}
	if i.Status.InFlight() && i.OrderStatus == OrderQuoted {
		// Only a restored backup lags the rail this far. The order may exist.
		i.OrderStatus = OrderUnknown
	}
	switch {
	case i.RefundedMinor >= i.CapturedMinor:
		i.PaymentStatus = PaymentRefunded
	case i.RefundedMinor > 0:
		i.PaymentStatus = PaymentPartiallyRefunded
	case i.CapturedMinor < i.AmountMinor:
		i.PaymentStatus = PaymentPartiallyCaptured
	default:
		i.PaymentStatus = PaymentCaptured
	}
}

// applyOrderResult updates the intent from a merchant's response.
func (i *Intent) applyOrderResult(order merchant.Order) {
	if order.Reference != "" {
		i.OrderReference = order.Reference
	}
	i.ContinueURL = ""
	switch order.State {
	case merchant.NotPlaced:
		orderTransitions.advance(&i.OrderStatus, OrderUnknown)
	case merchant.InProgress, merchant.RequiresAction:
		if orderTransitions.advance(&i.OrderStatus, OrderSubmitting) {
			i.ContinueURL = order.ContinueURL
		}
	case merchant.Accepted:
		orderTransitions.advance(&i.OrderStatus, OrderAccepted)
	case merchant.Fulfilled:
		orderTransitions.advance(&i.OrderStatus, OrderFulfilled)
	case merchant.Rejected, merchant.Cancelled:
		if orderTransitions.advance(&i.OrderStatus, OrderRejected) || orderTransitions.advance(&i.OrderStatus, OrderCancelled) {
			rejection := api.Errorf(api.CodeOrderRejected, "The merchant did not take the order, so the payment is undone. Another try needs a new quote.")
			if order.Reason != "" {
				// The merchant's text is untrusted, so it goes in a detail and not in the message.
				rejection = rejection.With("merchant_reason", order.Reason)
			}
			i.abort(rejection)
		}
	}
}

// applyUnknownOutcome sets PaymentStatus or OrderStatus to unknown after call returned an error or timed out.
func (i *Intent) applyUnknownOutcome(call externalCall) {
	switch {
	case i.PaymentStatus.isUndecided():
		i.PaymentStatus = PaymentUnknown
	case call.isMerchantCall() && i.OrderStatus.isUndecided():
		i.OrderStatus = OrderUnknown
	}
}

// resolveStatus applies the timeouts at now, and sets a terminal Status once the payment and the order are both
// resolved.
func (i *Intent) resolveStatus(now time.Time) {
	switch {
	case i.OrderStatus == OrderQuoted && i.isOlderThan(submitTimeout, now):
		i.abort(api.Errorf(api.CodePaymentDeclined, "The payment was not confirmed in time, so it is undone. Another try needs a new quote."))
	case i.OrderStatus.isUndecided() && i.isOlderThan(orderTimeout, now):
		i.abort(api.Errorf(api.CodeOrderRejected, "The merchant did not confirm the order in time, so the payment is undone."))
	}
	charged := i.CapturedMinor > 0
	switch {
	case !i.Status.InFlight(), !charged && !i.PaymentStatus.isUnpaid():
	case charged && i.OrderStatus.isAccepted():
		i.Status = Completed
		i.FailureReason = nil
	case i.OrderStatus.isUndecided() && !i.isOlderThan(abandonTimeout, now):
	default:
		i.abort(api.Errorf(api.CodeOrderRejected, "The card was charged without an order, so the charge is refunded."))
		i.Status = Cancelled
		if i.FailureReason.Code == api.CodePaymentDeclined || i.FailureReason.Code == api.CodeOrderRejected {
			i.Status = Failed
		}
	}
	if charged && (i.Status == Failed || i.Status == Cancelled) {
		i.RefundRequested = true
	}
}

// markPending sets Status to RequiresAction or Processing if the intent is still in flight at the end of a run.
func (i *Intent) markPending() {
	if i.ContinueURL != "" && i.FailureReason == nil {
		intentTransitions.advance(&i.Status, RequiresAction)
	} else {
		intentTransitions.advance(&i.Status, Processing)
	}
}
