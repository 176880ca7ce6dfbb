package purchase

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rail"
)

// These tests cover rail responses that neither the simulator nor the Stripe fake produces.

var startTime = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func newInFlightIntent(payment PaymentStatus, order OrderStatus) *Intent {
	return &Intent{Terms{AmountMinor: 1000}, Progress{Status: Processing, PaymentStatus: payment, OrderStatus: order, SubmittedAt: &startTime, ChangedAt: startTime}}
}

func (i *Intent) applyAndGetState(payment rail.Payment) []any {
	i.applyPaymentResult(payment, startTime)
	i.resolveStatus(startTime)
	return []any{i.Status, i.PaymentStatus, i.selectNextCall(attemptState{callsMade: callPlaceOrder}, startTime)}
}

func TestApplyPaymentResult_PartialAmountsAndStaleResponses(t *testing.T) {
	i := newInFlightIntent(PaymentAuthorized, OrderAccepted)
	assert.Equal(t, []any{Completed, PaymentPartiallyCaptured, noCall}, i.applyAndGetState(rail.Payment{State: rail.Captured, CapturedMinor: 600}))
	partly := []any{Completed, PaymentPartiallyRefunded, noCall}
	assert.Equal(t, partly, i.applyAndGetState(rail.Payment{State: rail.Captured, CapturedMinor: 600, RefundedMinor: 100}))
	for _, stale := range []rail.State{rail.Absent, rail.Authorized, rail.Declined, rail.Voided, rail.Captured} {
		assert.Equal(t, partly, i.applyAndGetState(rail.Payment{State: stale}), stale)
	}
	assert.True(t, i.Refundable())
}

func TestApplyPaymentResult_ExpiredHoldCancelsOrder(t *testing.T) {
	i := newInFlightIntent(PaymentAuthorized, OrderAccepted)
	assert.Equal(t, []any{Failed, PaymentVoided, callCancelOrder}, i.applyAndGetState(rail.Payment{State: rail.Voided}))
}

func TestApplyPaymentResult_LateCaptureIsRefunded(t *testing.T) {
	i := newInFlightIntent(PaymentUnknown, OrderQuoted)
	assert.Equal(t, []any{Failed, PaymentDeclined, noCall}, i.applyAndGetState(rail.Payment{State: rail.Declined}))
	assert.Equal(t, []any{Failed, PaymentDeclined, callVoid}, i.applyAndGetState(rail.Payment{State: rail.Authorized}))
	assert.Equal(t, []any{Failed, PaymentCaptured, callRefund}, i.applyAndGetState(rail.Payment{State: rail.Captured, CapturedMinor: 1000}))
}

func TestApplyPaymentResult_RestoredIntentLooksUpOrder(t *testing.T) {
	i := newInFlightIntent(PaymentSubmitting, OrderQuoted)
	i.applyAndGetState(rail.Payment{State: rail.Captured, CapturedMinor: 1000})
	assert.Equal(t, callLookupOrder, i.selectNextCall(attemptState{}, startTime))
	i.applyOrderResult(merchant.Order{State: merchant.Accepted})
	i.resolveStatus(startTime)
	assert.Equal(t, Completed, i.Status)
}
