package issuing

import (
	"context"
	"fmt"
	"time"

	"github.com/stripe/stripe-go/v87"

	"github.com/finfence/finfence/server/internal/commerce/rail"
)

// maxAuthorizationMinor is Stripe's maximum, in minor units. A card without any limit gets Stripe's default daily
// limit, which would override the user's.
const maxAuthorizationMinor = 1_000_000

// ensureCard returns the id of the virtual card for charge.CardRef, and creates it on first use. The id is stored
// because a sandbox can issue only a few cards a week.
func (r *Rail) ensureCard(ctx context.Context, charge rail.Charge) (string, error) {
	if id, err := r.findCardID(ctx, charge); err != nil || id != "" {
		return id, err
	}
	id, err := r.createCard(ctx, charge)
	if err != nil {
		return "", err
	}
	err = r.db.Exec(ctx, `INSERT INTO issuing_cards (id, user_id, card_ref, currency) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		id, charge.UserID, charge.CardRef, charge.Currency)
	if err != nil {
		return "", err
	}
	// A concurrent purchase may have stored its card first, and Lookup reads the stored one.
	return r.findCardID(ctx, charge)
}

func (r *Rail) findCardID(ctx context.Context, charge rail.Charge) (id string, err error) {
	err = r.db.Query(ctx).Raw(`SELECT id FROM issuing_cards WHERE user_id = ? AND card_ref = ? AND currency = ?`,
		charge.UserID, charge.CardRef, charge.Currency).Scan(&id).Error
	return id, err
}

// createCard creates a cardholder and a virtual card, and returns the card's id. The cardholder is a placeholder,
// so no personal data is sent.
func (r *Rail) createCard(ctx context.Context, charge rail.Charge) (string, error) {
	// Concurrent purchases share the idempotency keys, and therefore one card. The keys change every 10 minutes,
	// so that a failure which Stripe cached under them is not replayed forever.
	suffix := fmt.Sprint(charge.UserID, "-", charge.CardRef, "-", charge.Currency, "-", charge.SubmittedAt.Truncate(10*time.Minute).Unix())
	holderParams := &stripe.IssuingCardholderCreateParams{
		Name:       new("Finfence Test"),
		Type:       new("individual"),
		Individual: &stripe.IssuingCardholderCreateIndividualParams{FirstName: new("Finfence"), LastName: new("Test")},
		Billing: &stripe.IssuingCardholderCreateBillingParams{Address: &stripe.AddressParams{
			Line1: new("1 Example Street"), City: new("San Francisco"), State: new("CA"), PostalCode: new("94111"), Country: new("US"),
		}},
	}
	holderParams.SetIdempotencyKey("finfence-holder-" + suffix)
	holder, err := r.client.V1IssuingCardholders.Create(ctx, holderParams)
	if err != nil {
		return "", err
	}
	params := &stripe.IssuingCardCreateParams{
		Cardholder: &holder.ID,
		Currency:   toStripeCurrency(charge),
		Type:       new("virtual"),
		Status:     new("active"),
		SpendingControls: &stripe.IssuingCardCreateSpendingControlsParams{
			SpendingLimits: []*stripe.IssuingCardCreateSpendingControlsSpendingLimitParams{
				{Amount: new(int64(maxAuthorizationMinor)), Interval: new("per_authorization")},
			},
		},
	}
	if r.config.FinancialAccount != "" {
		params.AddExtra("financial_account_v2", r.config.FinancialAccount)
	}
	params.SetIdempotencyKey("finfence-card-" + suffix)
	card, err := r.client.V1IssuingCards.Create(ctx, params)
	if err != nil {
		return "", err
	}
	return card.ID, nil
}
