// Package rail defines the payment interface that purchases use, and a simulator that implements it.
package rail

import (
	"context"
	"time"

	"github.com/finfence/finfence/shared/money"
)

// Rail processes payments. An error from any method means that the outcome is unknown, never that the call had no
// effect. Every method is idempotent per Charge.ID, including across goroutines and processes. Each returns the
// payment's current state, which may differ from the requested state.
type Rail interface {
	// Name returns the value of the "rail" field in purchase results.
	Name() string
	// Authorize places a hold for charge.AmountMinor on the card.
	Authorize(ctx context.Context, charge Charge) (Payment, error)
	// Lookup returns the payment without modifying it.
	Lookup(ctx context.Context, charge Charge) (Payment, error)
	// Capture captures the authorized amount.
	Capture(ctx context.Context, charge Charge) (Payment, error)
	// Void releases the hold. The state Absent means that no hold exists now, but a delayed Authorize may still
	// create one.
	Void(ctx context.Context, charge Charge) (Payment, error)
	// Refund refunds the full captured amount.
	Refund(ctx context.Context, charge Charge) (Payment, error)
}

// Charge is one payment attempt. It is stored before the first call, and every call passes the same values except
// Reference.
type Charge struct {
	ID          string
	UserID      string
	CardRef     string
	AmountMinor int64
	Currency    money.Currency

	MerchantName    string
	MerchantMCC     string
	MerchantCountry string

	// SubmittedAt is when the attempt was stored.
	SubmittedAt time.Time
	// Reference is Payment.Reference, or "" until the rail has returned one.
	Reference string
}

// State is the state of a payment on the rail. A refunded payment stays Captured.
type State string

// The states of a payment on a rail.
const (
	// Absent means that the rail has no record, although a request may be in flight.
	Absent     State = "ABSENT"
	Authorized State = "AUTHORIZED"
	Declined   State = "DECLINED"
	Voided     State = "VOIDED"
	Captured   State = "CAPTURED"
)

// Payment is a rail's record of a charge.
type Payment struct {
	State State
	// Reference is the rail's own id. It is empty if the rail stored no record, as after a rejected request.
	Reference     string
	CapturedMinor int64
	RefundedMinor int64
	// DeclineReason is short and safe to show, such as insufficient_funds.
	DeclineReason string
}

// AuthorizationRequest is a real-time authorization request, which a rail sends while it processes Authorize.
type AuthorizationRequest struct {
	ChargeID    string
	UserID      string
	CardRef     string
	AmountMinor int64
	Currency    money.Currency
}

// Listener receives a rail's callbacks.
type Listener interface {
	// Permits reports whether request is approved.
	Permits(ctx context.Context, request AuthorizationRequest) (bool, error)
	// Changed signals that the charge with chargeID should be looked up. It carries no state, so late, duplicate
	// and reordered events are harmless.
	Changed(ctx context.Context, chargeID string) error
}
