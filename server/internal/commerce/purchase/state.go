package purchase

import "slices"

// IntentStatus is the state of a purchase and its approval.
type IntentStatus string

// The states of an intent.
const (
	AwaitingApproval IntentStatus = "AWAITING_APPROVAL"
	Approved         IntentStatus = "APPROVED"
	Executing        IntentStatus = "EXECUTING"
	Processing       IntentStatus = "PROCESSING"
	RequiresAction   IntentStatus = "REQUIRES_ACTION"
	Completed        IntentStatus = "COMPLETED"
	Failed           IntentStatus = "FAILED"
	Cancelled        IntentStatus = "CANCELLED"
	Expired          IntentStatus = "EXPIRED"
)

// PaymentStatus is the state of the charge on the card.
type PaymentStatus string

// The states of a payment attempt. An intent that was never executed has NoPayment.
const (
	NoPayment                PaymentStatus = ""
	PaymentSubmitting        PaymentStatus = "SUBMITTING"
	PaymentUnknown           PaymentStatus = "SUBMISSION_UNKNOWN"
	PaymentAuthorized        PaymentStatus = "AUTHORIZED"
	PaymentDeclined          PaymentStatus = "DECLINED"
	PaymentVoided            PaymentStatus = "VOIDED"
	PaymentPartiallyCaptured PaymentStatus = "PARTIALLY_CAPTURED"
	PaymentCaptured          PaymentStatus = "CAPTURED"
	PaymentPartiallyRefunded PaymentStatus = "PARTIALLY_REFUNDED"
	PaymentRefunded          PaymentStatus = "REFUNDED"
)

// OrderStatus is the state of the merchant's acceptance.
type OrderStatus string

// The states of an order.
const (
	OrderQuoted     OrderStatus = "QUOTED"
	OrderSubmitting OrderStatus = "SUBMITTING"
	OrderUnknown    OrderStatus = "UNKNOWN"
	OrderAccepted   OrderStatus = "ACCEPTED"
	OrderFulfilled  OrderStatus = "FULFILLED"
	OrderRejected   OrderStatus = "REJECTED"
	OrderCancelled  OrderStatus = "CANCELLED"
)

// transitionTable maps each state to its direct successors.
type transitionTable[State comparable] map[State][]State

var (
	intentTransitions = transitionTable[IntentStatus]{
		AwaitingApproval: {Approved, Expired, Cancelled},
		Approved:         {Executing, Expired, Cancelled},
		Executing:        {Completed, Processing, RequiresAction, Failed},
		Processing:       {Completed, RequiresAction, Failed, Cancelled},
		RequiresAction:   {Completed, Processing, Failed, Cancelled},
	}
	paymentTransitions = transitionTable[PaymentStatus]{
		NoPayment:                {PaymentSubmitting},
		PaymentSubmitting:        {PaymentAuthorized, PaymentDeclined, PaymentUnknown},
		PaymentUnknown:           {PaymentAuthorized, PaymentDeclined, PaymentVoided},
		PaymentAuthorized:        {PaymentVoided, PaymentPartiallyCaptured, PaymentCaptured},
		PaymentPartiallyCaptured: {PaymentCaptured, PaymentPartiallyRefunded},
		PaymentCaptured:          {PaymentPartiallyRefunded},
		PaymentPartiallyRefunded: {PaymentRefunded},
	}
	orderTransitions = transitionTable[OrderStatus]{
		OrderQuoted:     {OrderSubmitting},
		OrderSubmitting: {OrderAccepted, OrderRejected, OrderUnknown},
		OrderUnknown:    {OrderAccepted, OrderRejected, OrderSubmitting},
		OrderAccepted:   {OrderFulfilled, OrderCancelled},
	}
)

// advance sets *current to target if target is reachable from it, and reports whether it did. A stale response
// therefore changes nothing.
func (m transitionTable[State]) advance(current *State, target State) bool {
	reachable := slices.Clone(m[*current])
	for i := 0; i < len(reachable); i++ {
		if reachable[i] == target {
			*current = target
			return true
		}
		for _, next := range m[reachable[i]] {
			if !slices.Contains(reachable, next) {
				reachable = append(reachable, next)
			}
		}
	}
	return false
}

// Waiting reports whether the intent is active and has not been executed.
func (s IntentStatus) Waiting() bool { return s == AwaitingApproval || s == Approved }

// InFlight reports whether the intent was executed and has no outcome yet.
func (s IntentStatus) InFlight() bool {
	return s == Executing || s == Processing || s == RequiresAction
}

// isUndecided reports whether it is unknown if the rail has an authorization.
func (s PaymentStatus) isUndecided() bool { return s == PaymentSubmitting || s == PaymentUnknown }

// isUnpaid reports whether the payment attempt ended without a charge.
func (s PaymentStatus) isUnpaid() bool { return s == PaymentDeclined || s == PaymentVoided }

// isUndecided reports whether it is unknown if the merchant accepted the order.
func (s OrderStatus) isUndecided() bool { return s == OrderSubmitting || s == OrderUnknown }

func (s OrderStatus) isAccepted() bool { return s == OrderAccepted || s == OrderFulfilled }
