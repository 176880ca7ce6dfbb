package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// The merchant, items and rewards below are "open" because a connection
// always sees them in its own purchases. The purchase package omits them from
// other connections' purchases when transaction.merchant is hidden.

// PreparePurchaseInput identifies the quote to buy and the decision that selected the card.
type PreparePurchaseInput struct {
	QuoteID    string `json:"quote_id" max:"64"`
	DecisionID string `json:"decision_id" max:"64" jsonschema:"From recommend_payment for this quote."`
}

// PreparedPurchase is an intent that has reserved its limits and charged nothing.
type PreparedPurchase struct {
	IntentID        string         `json:"intent_id" privacy:"open"`
	Status          string         `json:"status" privacy:"open"`
	Merchant        string         `json:"merchant" privacy:"open"`
	TotalMinor      int64          `json:"total_minor" privacy:"open"`
	Currency        money.Currency `json:"currency" privacy:"open"`
	SelectedCardRef string         `json:"selected_card_ref" privacy:"open"`
	Rail            string         `json:"rail" privacy:"open"`
	ExpiresAt       string         `json:"expires_at" privacy:"open"`
	ApprovalURL     string         `json:"approval_url" privacy:"open"`
}

// ByIntent is the input of an operation that takes only an intent.
type ByIntent struct {
	IntentID string `json:"intent_id" max:"64"`
}

// PurchaseStatusInput identifies an intent, and optionally waits for its next change.
type PurchaseStatusInput struct {
	ByIntent
	WaitSeconds int `json:"wait_seconds,omitempty" min:"0" max:"25" jsonschema:"While approval or an outcome is pending, wait up to this long for a change."`
}

// PurchaseStatus reports the separate statuses of the intent, the payment and the order.
type PurchaseStatus struct {
	IntentID     string `json:"intent_id" privacy:"open"`
	IntentStatus string `json:"intent_status" privacy:"open"`
	// PaymentStatus is null until the intent is executed.
	PaymentStatus   *string `json:"payment_status" privacy:"open"`
	OrderStatus     string  `json:"order_status" privacy:"open"`
	PaymentAttempts int     `json:"payment_attempts" privacy:"open"`
	Rail            string  `json:"rail" privacy:"open"`
	PurchaseID      string  `json:"purchase_id,omitempty" privacy:"open"`
	// ReasonCode is the error code for why the purchase did not, or will not, complete.
	ReasonCode Code `json:"reason_code,omitempty" privacy:"open"`
	// ActionURL is the dashboard page where the user can act on REQUIRES_ACTION.
	ActionURL string `json:"action_url,omitempty" privacy:"open"`
}

// IntentChange is the input of a write to one intent.
type IntentChange struct {
	ByIntent
	Keyed
}

// ExecutedPurchase is the outcome of the one payment attempt so far.
type ExecutedPurchase struct {
	IntentID        string         `json:"intent_id" privacy:"open"`
	Status          string         `json:"status" privacy:"open"`
	PaymentStatus   string         `json:"payment_status" privacy:"open"`
	OrderID         string         `json:"order_id" privacy:"open"`
	OrderStatus     string         `json:"order_status" privacy:"open"`
	SelectedCardRef string         `json:"selected_card_ref" privacy:"open"`
	TotalMinor      int64          `json:"total_minor" privacy:"open"`
	Currency        money.Currency `json:"currency" privacy:"open"`
	Rail            string         `json:"rail" privacy:"open"`
	PurchaseID      string         `json:"purchase_id" privacy:"open"`
	ActionURL       string         `json:"action_url,omitempty" privacy:"open"`
}

// CancelledPurchase is an intent's state after a request to cancel it.
type CancelledPurchase struct {
	IntentID string `json:"intent_id" privacy:"open"`
	Status   string `json:"status" privacy:"open"`
	Rail     string `json:"rail" privacy:"open"`
}

// Receipt is a completed purchase.
type Receipt struct {
	IntentID             string         `json:"intent_id" privacy:"open"`
	OrderID              string         `json:"order_id" privacy:"open"`
	Merchant             string         `json:"merchant,omitempty" privacy:"open"`
	SelectedCardRef      string         `json:"selected_card_ref" privacy:"open"`
	TotalMinor           int64          `json:"total_minor" privacy:"open"`
	Currency             money.Currency `json:"currency" privacy:"open"`
	ApprovalStatus       string         `json:"approval_status" privacy:"open"`
	EstimatedRewardMinor *int64         `json:"estimated_reward_minor,omitempty" privacy:"open"`
	ObservedRewardMinor  *int64         `json:"observed_reward_minor" privacy:"open"`
	Rail                 string         `json:"rail" privacy:"open"`
	PurchaseID           string         `json:"purchase_id" privacy:"open"`
	ApprovedBy           string         `json:"approved_by" enum:"user,mandate" privacy:"open"`
	RefundedMinor        int64          `json:"refunded_minor,omitempty" privacy:"open"`
}

// Purchase is an intent that was executed.
type Purchase struct {
	PurchaseID      string         `json:"purchase_id" privacy:"open"`
	IntentID        string         `json:"intent_id" privacy:"open"`
	OrderID         string         `json:"order_id" privacy:"open"`
	Merchant        string         `json:"merchant,omitempty" privacy:"open"`
	Items           string         `json:"items,omitempty" privacy:"open"`
	TotalMinor      int64          `json:"total_minor" privacy:"open"`
	RefundedMinor   int64          `json:"refunded_minor,omitempty" privacy:"open"`
	Currency        money.Currency `json:"currency" privacy:"open"`
	SelectedCardRef string         `json:"selected_card_ref" privacy:"open"`
	Status          string         `json:"status" privacy:"open"`
	PaymentStatus   string         `json:"payment_status" privacy:"open"`
	OrderStatus     string         `json:"order_status" privacy:"open"`
	Rail            string         `json:"rail" privacy:"open"`
	SubmittedAt     string         `json:"submitted_at" privacy:"open"`
}

// PurchasePage is a page of purchases, newest first.
type PurchasePage struct {
	Purchases  []Purchase `json:"purchases" privacy:"open"`
	Pagination Pagination `json:"pagination" privacy:"open"`
}

// OrderPage is a page of the purchases whose orders are still open.
type OrderPage struct {
	Orders     []Purchase `json:"orders" privacy:"open"`
	Pagination Pagination `json:"pagination" privacy:"open"`
}

// RefundPurchaseInput identifies the purchase to refund.
type RefundPurchaseInput struct {
	PurchaseID string `json:"purchase_id" max:"64" jsonschema:"From list_purchases."`
}

// Refund is the state of a purchase's one refund.
type Refund struct {
	PurchaseID      string         `json:"purchase_id" privacy:"open"`
	IntentID        string         `json:"intent_id" privacy:"open"`
	Status          string         `json:"status" enum:"REFUNDED,PROCESSING" privacy:"open"`
	PaymentStatus   string         `json:"payment_status" privacy:"open"`
	RefundedMinor   int64          `json:"refunded_minor" privacy:"open"`
	Currency        money.Currency `json:"currency" privacy:"open"`
	SelectedCardRef string         `json:"selected_card_ref" privacy:"open"`
	Rail            string         `json:"rail" privacy:"open"`
}

// The operations that make, track, cancel and refund a purchase.
var (
	PreparePurchase = declare[PreparePurchaseInput, PreparedPurchase](Operation{
		Name: "prepare_purchase", Title: "Prepare a purchase", Method: http.MethodPost, Path: "/intents", Scope: PurchasesWrite, Kind: Staged,
		Description: "Makes an intent that lasts two minutes and charges nothing. If AWAITING_APPROVAL, give the user approval_url " +
			"(only they can approve) and call get_purchase_status with wait_seconds. Once APPROVED, call execute_purchase.",
	})
	GetPurchaseStatus = declare[PurchaseStatusInput, PurchaseStatus](Operation{
		Name: "get_purchase_status", Title: "Check a purchase", Method: http.MethodGet, Path: "/intents/{intent_id}", Scope: PurchasesRead,
		Kind: Staged, // long polling must not hold a read transaction open
		Description: "The state of an intent, its payment and its order. Poll it for approval, and after PROCESSING, PAYMENT_PENDING " +
			"or SUBMISSION_UNKNOWN. An unknown state is neither success nor failure: wait, and do not buy again.",
	})
	ExecutePurchase = declare[IntentChange, ExecutedPurchase](Operation{
		Name: "execute_purchase", Title: "Pay for a purchase", Method: http.MethodPost, Path: "/intents/{intent_id}/execute", Scope: PurchasesWrite,
		Kind: Staged, Destructive: true, OpenWorld: true, PermanentKey: true,
		Description: "Charges the card for an APPROVED intent, at most once whatever the key. After a timeout or SUBMISSION_UNKNOWN, " +
			"poll get_purchase_status; never retry with a new quote or another card.",
	})
	CancelPurchase = declare[IntentChange, CancelledPurchase](Operation{
		Name: "cancel_purchase", Title: "Cancel a purchase", Method: http.MethodPost, Path: "/intents/{intent_id}/cancel", Scope: PurchasesWrite,
		Kind: Staged, Destructive: true, OpenWorld: true, PermanentKey: true,
		Description: "Cancels an intent. Before execution nothing is charged. After it, a void is requested but not promised: " +
			"check get_purchase_status. For a COMPLETED purchase use refund_purchase.",
	})
	GetReceipt = declare[ByIntent, Receipt](Operation{
		Name: "get_receipt", Title: "Read a receipt", Method: http.MethodGet, Path: "/intents/{intent_id}/receipt", Scope: PurchasesRead,
		Description: "The order, card, total and reward of a COMPLETED intent. The observed reward is null until the user records it.",
	})
	ListPurchases = declare[Paged, PurchasePage](Operation{
		Name: "list_purchases", Title: "List purchases", Method: http.MethodGet, Path: "/purchases", Scope: PurchasesRead,
		Description: "Executed purchases, newest first, failed ones included. Gives the purchase_id that refund_purchase takes.",
	})
	ListOpenOrders = declare[Paged, OrderPage](Operation{
		Name: "list_open_orders", Title: "List open orders", Method: http.MethodGet, Path: "/orders", Scope: PurchasesRead,
		Description: "Orders that are submitted or accepted and not yet fulfilled or refunded, newest first. Check it before buying a thing again.",
	})
	RefundPurchase = declare[RefundPurchaseInput, Refund](Operation{
		Name: "refund_purchase", Title: "Refund a purchase", Method: http.MethodPost, Path: "/purchases/{purchase_id}/refund", Scope: RefundsWrite,
		Kind: Staged, Destructive: true, OpenWorld: true,
		Description: "Refunds a completed purchase in full, to its card. Call it only when the user asked for that refund. " +
			"Safe to repeat: a purchase is refunded at most once.",
	})
)
