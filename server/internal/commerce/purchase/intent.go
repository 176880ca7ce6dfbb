// Package purchase decides whether an agent may pay, and then pays exactly once.
//
// An Intent tracks a purchase from preparation to refund. Every update is a short transaction under the user's
// lock. Every call to a rail or a merchant runs between two transactions, after a commit that marks it as
// possibly in flight. Any process can therefore resume a purchase at any point, even concurrently with another.
package purchase

import (
	"fmt"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/platform/printable"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// IntentLifetime is how long an intent can be approved and executed, unless its quote expires sooner.
const IntentLifetime = 2 * time.Minute

// Intent is one purchase: its items, its authorization, and the status of its single payment and its order.
type Intent struct {
	Terms
	Progress
}

// Terms is the immutable part of an intent.
type Terms struct {
	ID             string
	UserID         string
	ConnectionID   string
	ConnectionName string
	QuoteID        string
	DecisionID     string
	Quote          merchant.Quote `gorm:"serializer:json"`
	CartHash       string
	AmountMinor    int64
	Currency       money.Currency
	CardRef        string
	CardName       string
	RewardMinor    int64
	FeeMinor       int64
	PolicyVersion  int64
	// MandateID is set if a mandate replaces the user's approval.
	MandateID  string
	Rail       string
	PreparedAt time.Time
	ExpiresAt  time.Time
}

// Progress is the mutable part of an intent.
type Progress struct {
	Status     IntentStatus
	ApprovedAt *time.Time
	// AccountID is the ledger account that the purchase posts to, or "" if its card is not linked.
	AccountID string
	// TransactionID is the id of the charge's ledger transaction.
	TransactionID string
	// Denied is set if the user, rather than an agent, cancelled the purchase.
	Denied bool
	// FailureReason is why the purchase must not continue. It is final once the intent has ended; until then, it is
	// cleared if the merchant accepts the order anyway.
	FailureReason *api.Error `gorm:"column:stop;serializer:json"`

	// PurchaseID and OrderID are assigned when the intent is executed.
	PurchaseID      string
	SubmittedAt     *time.Time
	PaymentStatus   PaymentStatus
	RailReference   string
	CapturedMinor   int64
	RefundedMinor   int64
	ChargedAt       *time.Time
	RefundRequested bool `gorm:"column:refund_wanted"`
	// OrphanedAuthorization is set if an authorization arrived after the payment attempt had ended.
	OrphanedAuthorization bool `gorm:"column:stray_hold"`

	OrderID        string
	OrderStatus    OrderStatus
	OrderReference string
	// ContinueURL is the merchant's page where the user must complete the order.
	ContinueURL string
	// OrderCancelSent is set once the merchant has responded to a request to cancel an accepted order.
	OrderCancelSent bool `gorm:"column:recall_sent"`

	ObservedRewardMinor *int64

	// ChangedAt is the time of the last payment or order transition. It determines the polling backoff.
	ChangedAt time.Time
	// NextCheckAt is when the reconciler should next process the intent, or nil if no work remains.
	NextCheckAt *time.Time
}

// Digest returns a hash of every term that an approval binds. The approval form submits it, which proves that the
// user approved the terms that were displayed.
func (t Terms) Digest() string {
	return secret.Hash(fmt.Sprintf("%q %d %d %d",
		[]string{t.ID, t.ConnectionID, t.Quote.Merchant.ID, t.QuoteID, t.CartHash, t.Quote.Hash(), string(t.Currency), t.CardRef, t.Rail},
		t.AmountMinor, t.PolicyVersion, t.ExpiresAt.Unix()))
}

// Items returns a one-line summary of the quote's lines, such as "2 × Cable, Studio Buds".
func (t Terms) Items() string {
	titles := make([]string, len(t.Quote.Lines))
	for n, line := range t.Quote.Lines {
		titles[n] = line.Title
		if line.Quantity > 1 {
			titles[n] = fmt.Sprintf("%d × %s", line.Quantity, line.Title)
		}
	}
	const maxRunes = 200
	return printable.SanitizeLine(strings.Join(titles, ", "), maxRunes)
}

// Refundable reports whether a refund can still be requested.
func (p Progress) Refundable() bool {
	return p.RefundedMinor < p.CapturedMinor && !p.RefundRequested && !p.Status.InFlight()
}

// Refunding reports whether a refund was requested and the rail has not yet confirmed it.
func (p Progress) Refunding() bool { return p.RefundRequested && p.RefundedMinor < p.CapturedMinor }

// applyExpiry marks the intent Expired if it is unexecuted and now has reached ExpiresAt. Every load calls it, so
// no response depends on the reconciler having stored the expiry.
func (i *Intent) applyExpiry(now time.Time) {
	if i.Status.Waiting() && !now.Before(i.ExpiresAt) {
		i.Status = Expired
		i.NextCheckAt = nil
		i.FailureReason = api.Errorf(api.CodeIntentExpired, "The intent expired and nothing was charged. Prepare the purchase again.")
	}
}

// abort cancels an unexecuted intent immediately. For an in-flight intent it records reason, unless one is already
// set, and the state machine then reverses what the merchant and the rail allow.
func (i *Intent) abort(reason *api.Error) {
	switch {
	case i.Status.Waiting():
		i.Status = Cancelled
		i.FailureReason = reason
		i.NextCheckAt = nil
	case i.Status.InFlight() && i.FailureReason == nil:
		i.FailureReason = reason
	}
}

func (i *Intent) toCharge() rail.Charge {
	return rail.Charge{
		ID: i.ID, UserID: i.UserID, CardRef: i.CardRef, AmountMinor: i.AmountMinor, Currency: i.Currency,
		MerchantName: i.Quote.Merchant.Name, MerchantMCC: i.Quote.Merchant.MCC, MerchantCountry: i.Quote.Merchant.Country,
		SubmittedAt: *i.SubmittedAt, Reference: i.RailReference,
	}
}
