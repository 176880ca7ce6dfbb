package purchase

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/shared/api"
)

// Execute starts the single payment attempt of an approved intent. A repeated call starts nothing and reports the
// status of that attempt. It returns the intent only if it is Completed, Processing or RequiresAction.
func (s *Service) Execute(ctx context.Context, caller Caller, intentID string) (*Intent, error) {
	intent, err := s.getOwnedIntent(ctx, caller, intentID)
	if err != nil {
		return nil, err
	}
	if intent.Status == Approved {
		if err := s.submitPayment(ctx, intent); err != nil {
			return nil, err
		}
	}
	if err := s.waitUntil(ctx, intent, s.WaitTimeout, func() bool { return intent.Status != Executing }); err != nil {
		return nil, err
	}
	var rejection *api.Error
	switch {
	case intent.Status == AwaitingApproval:
		rejection = api.Errorf(api.CodeApprovalRequired, "The user has not approved this purchase. Give them approval_url, and wait with get_purchase_status.").
			With("approval_url", s.BaseURL+ApprovalPath(intent.ID))
	case intent.PaymentStatus == PaymentUnknown:
		rejection = api.Errorf(api.CodeSubmissionUnknown, "The charge may or may not have gone through. Poll get_purchase_status, and do not buy again or use another card.")
	case intent.Status == Executing:
		rejection = api.Errorf(api.CodePaymentPending, "The payment is under way. Poll get_purchase_status.")
	case intent.Status == Completed, intent.Status.InFlight():
		return intent, nil
	default:
		rejection = intent.FailureReason
	}
	return nil, rejection.With("intent_id", intent.ID)
}

// submitPayment repeats all checks and stores the payment attempt in one transaction. Among concurrent calls, only one
// finds the intent Approved.
func (s *Service) submitPayment(ctx context.Context, intent *Intent) error {
	if _, err := s.findRail(intent); err != nil {
		return err
	}
	recheckCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	recheckErr := s.Checkout.Recheck(recheckCtx, intent.Quote)

	return s.runDetached(ctx, intent, func(tx *gorm.DB, now time.Time) (externalCall, error) {
		if intent.Status != Approved {
			return noCall, nil
		}
		rejection, err := splitAPIError(checkExecution(tx, intent.Terms, now))
		switch {
		case err != nil:
			return noCall, err
		case rejection != nil:
			intent.abort(rejection)
			return noCall, nil
		case errors.Is(recheckErr, merchant.ErrQuoteChanged):
			intent.abort(api.Errorf(api.CodeQuoteChanged, "The merchant changed the price or the cart, and nothing was charged. Start again from create_quote."))
			return noCall, nil
		case recheckErr != nil:
			return noCall, api.Errorf(api.CodeUnavailable, "The merchant did not confirm the price, and nothing was charged. Try again before the intent expires.")
		}
		intent.Status = Executing
		intent.PaymentStatus = PaymentSubmitting
		intent.PurchaseID = merchant.NewID("pur_")
		intent.OrderID = merchant.NewID("ord_")
		intent.SubmittedAt = &now
		intent.ChangedAt = now
		return callAuthorize, errors.Join(merchant.RetainQuote(tx, intent.QuoteID), wallet.RetainDecision(tx, intent.DecisionID))
	})
}

// Cancel cancels intentID. It always succeeds before execution, and afterwards unless the merchant has accepted
// the order.
func (s *Service) Cancel(ctx context.Context, caller Caller, intentID string) (*Intent, error) {
	intent, err := s.getOwnedIntent(ctx, caller, intentID)
	if err != nil {
		return nil, err
	}
	err = s.runDetached(ctx, intent, func(tx *gorm.DB, now time.Time) (externalCall, error) {
		if intent.FailureReason != nil || intent.Status == Completed {
			return noCall, nil
		}
		intent.Denied = caller.agent == nil
		if intent.Denied {
			intent.abort(api.Errorf(api.CodeConflict, "The user said no to this purchase. Do not prepare it again unless they ask."))
		} else {
			intent.abort(api.Errorf(api.CodeConflict, "This intent was cancelled."))
		}
		if !intent.Status.InFlight() {
			return noCall, nil
		}
		return intent.planNextCall(tx, attemptState{}, now)
	})
	if err == nil && intent.Status == Completed {
		err = api.Errorf(api.CodeConflict, "The purchase is complete, so it cannot be cancelled. It can be refunded.").With("purchase_id", intent.PurchaseID)
	}
	return intent, err
}

// Refund refunds the full charge of purchaseID. It is idempotent. If the rail does not respond, the reconciler
// completes the refund.
func (s *Service) Refund(ctx context.Context, caller Caller, purchaseID string) (*Intent, error) {
	intent, err := findPurchase(s.DB.Query(ctx), caller, purchaseID)
	if err != nil {
		return nil, err
	}
	switch {
	case intent.Status.InFlight():
		return nil, api.Errorf(api.CodePaymentPending, "The purchase is not settled yet. Poll get_purchase_status, or call cancel_purchase.")
	case intent.CapturedMinor == 0:
		return nil, api.Errorf(api.CodeConflict, "Nothing was charged for this purchase, so there is nothing to refund.")
	case intent.Refundable():
		if _, err := s.findRail(intent); err != nil {
			return nil, err
		}
		err := s.runDetached(ctx, intent, func(_ *gorm.DB, now time.Time) (externalCall, error) {
			if !intent.Refundable() {
				return noCall, nil
			}
			intent.RefundRequested = true
			intent.ChangedAt = now
			return callRefund, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return intent, s.waitUntil(ctx, intent, s.WaitTimeout, func() bool { return intent.PaymentStatus == PaymentRefunded })
}

// SetObservedReward stores the reward, in minor units, that the user read on the card's statement. A nil minor
// clears it.
func (s *Service) SetObservedReward(ctx context.Context, userID, intentID string, minor *int64) error {
	if minor != nil && *minor < 0 {
		return api.Invalid("reward", "A reward cannot be negative.")
	}
	intent, err := s.Get(ctx, Owner(userID), intentID)
	if err != nil {
		return err
	}
	return s.updateIntent(ctx, intent, func(*gorm.DB, time.Time) error {
		if intent.Status != Completed {
			return api.Errorf(api.CodeConflict, "Only a completed purchase earns a reward.")
		}
		intent.ObservedRewardMinor = minor
		return nil
	})
}
