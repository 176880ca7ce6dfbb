// Package issuing implements rail.Rail on Stripe Issuing in test mode. Each wallet card maps to a virtual test
// card, and Stripe's test helpers simulate the merchant's side of the card network.
package issuing

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v87"

	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/baseurl"
)

// clockSkewMargin widens the creation-time filter of list requests, in case the server's clock is ahead of
// Stripe's.
const clockSkewMargin = time.Hour

// Config contains the operator's Stripe settings.
type Config struct {
	// Key is a test-mode secret key or restricted key.
	Key string
	// WebhookSecrets are the signing secrets of the webhook endpoints that target this server.
	WebhookSecrets []string
	// FinancialAccount is sent on card creation, for sandboxes that require one.
	FinancialAccount string
	// URL overrides Stripe's base URL with that of a mock server on loopback.
	URL string
	// Client replaces stripe-go's HTTP client.
	Client *http.Client
}

// Rail implements rail.Rail on Stripe Issuing.
type Rail struct {
	db     *database.DB
	client *stripe.Client
	config Config
}

// New validates config and returns a Rail, without sending a request. It rejects any key that is not a test key.
func New(db *database.DB, config Config) (*Rail, error) {
	if !strings.HasPrefix(config.Key, "sk_test_") && !strings.HasPrefix(config.Key, "rk_test_") {
		return nil, errors.New("the Stripe key must be a test-mode key, starting sk_test_ or rk_test_: Finfence moves no real money")
	}
	backend := &stripe.BackendConfig{
		HTTPClient:      config.Client,
		EnableTelemetry: new(false),
		// The SDK logs error bodies, which can quote a request.
		LeveledLogger: &stripe.LeveledLogger{Level: stripe.LevelNull},
		// A retry must first recheck the purchase's authorization, which the SDK cannot do.
		MaxNetworkRetries: new(int64(0)),
	}
	if config.URL != "" {
		if parsed, err := url.Parse(config.URL); err != nil || !baseurl.IsLoopback(parsed.Hostname()) {
			return nil, errors.New("the Stripe API URL must have a loopback host, such as http://127.0.0.1:12111")
		}
		backend.URL = &config.URL
	}
	client := stripe.NewClient(config.Key, stripe.WithBackends(stripe.NewBackendsWithConfig(backend)))
	return &Rail{db: db, client: client, config: config}, nil
}

// Name implements rail.Rail.
func (*Rail) Name() string { return "stripe_issuing_test" }

// Authorize implements rail.Rail. A Stripe authorization accepts no metadata, so charge.ID is sent as the
// merchant's terminal id.
func (r *Rail) Authorize(ctx context.Context, charge rail.Charge) (rail.Payment, error) {
	cardID, err := r.ensureCard(ctx, charge)
	if err != nil {
		return declineIfRejected(err)
	}
	params := &stripe.TestHelpersIssuingAuthorizationCreateParams{
		Card:                &cardID,
		Amount:              &charge.AmountMinor,
		Currency:            toStripeCurrency(charge),
		AuthorizationMethod: new("online"),
		MerchantData: &stripe.TestHelpersIssuingAuthorizationCreateMerchantDataParams{
			Category:   new(toStripeCategory(charge.MerchantMCC)),
			Name:       &charge.MerchantName,
			Country:    &charge.MerchantCountry,
			TerminalID: &charge.ID,
		},
	}
	params.SetIdempotencyKey(buildIdempotencyKey(rail.MethodAuthorize, charge))
	authorization, err := r.client.V1TestHelpersIssuingAuthorizations.Create(ctx, params)
	if err != nil {
		return declineIfRejected(err)
	}
	return toPayment(authorization), nil
}

// Lookup implements rail.Rail.
func (r *Rail) Lookup(ctx context.Context, charge rail.Charge) (rail.Payment, error) {
	authorization, err := r.findAuthorization(ctx, charge)
	return toPayment(authorization), err
}

// Capture implements rail.Rail.
func (r *Rail) Capture(ctx context.Context, charge rail.Charge) (rail.Payment, error) {
	return r.closeHold(ctx, charge, func(id string) (*stripe.IssuingAuthorization, error) {
		params := &stripe.TestHelpersIssuingAuthorizationCaptureParams{CaptureAmount: &charge.AmountMinor, CloseAuthorization: new(true)}
		params.SetIdempotencyKey(buildIdempotencyKey(rail.MethodCapture, charge))
		return r.client.V1TestHelpersIssuingAuthorizations.Capture(ctx, id, params)
	})
}

// Void implements rail.Rail.
func (r *Rail) Void(ctx context.Context, charge rail.Charge) (rail.Payment, error) {
	return r.closeHold(ctx, charge, func(id string) (*stripe.IssuingAuthorization, error) {
		// Reversal is idempotent, so each attempt uses a new key from the SDK and is not blocked by a failure that
		// Stripe cached under an earlier key.
		return r.client.V1TestHelpersIssuingAuthorizations.Reverse(ctx, id, &stripe.TestHelpersIssuingAuthorizationReverseParams{})
	})
}

// closeHold calls send with the authorization's id if the payment is still Authorized. It looks the payment up
// first because Stripe may expire an idempotency key after a day, and would then treat a retry as a new request.
func (r *Rail) closeHold(ctx context.Context, charge rail.Charge, send func(id string) (*stripe.IssuingAuthorization, error)) (rail.Payment, error) {
	authorization, err := r.findAuthorization(ctx, charge)
	if payment := toPayment(authorization); err != nil || payment.State != rail.Authorized {
		return payment, err
	}
	if authorization, err = send(authorization.ID); err != nil {
		return rail.Payment{}, redactError(err)
	}
	return toPayment(authorization), nil
}

// Refund implements rail.Rail.
func (r *Rail) Refund(ctx context.Context, charge rail.Charge) (rail.Payment, error) {
	authorization, err := r.findAuthorization(ctx, charge)
	payment := toPayment(authorization)
	if err != nil || payment.State != rail.Captured {
		return payment, err
	}
	listed, err := r.sumListedRefunds(ctx, authorization)
	payment.RefundedMinor = max(payment.RefundedMinor, listed)
	if err != nil || payment.RefundedMinor >= payment.CapturedMinor {
		return payment, err
	}
	params := &stripe.TestHelpersIssuingTransactionRefundParams{RefundAmount: new(payment.CapturedMinor - payment.RefundedMinor)}
	params.SetIdempotencyKey(buildIdempotencyKey(rail.MethodRefund, charge))
	if _, err := r.client.V1TestHelpersIssuingTransactions.Refund(ctx, findCaptureID(authorization), params); err != nil {
		return payment, redactError(err)
	}
	payment.RefundedMinor = payment.CapturedMinor
	return payment, nil
}

// sumListedRefunds returns the total refunded against authorization, from the card's transaction list. Stripe does
// not guarantee that authorization.Transactions includes refunds.
func (r *Rail) sumListedRefunds(ctx context.Context, authorization *stripe.IssuingAuthorization) (total int64, err error) {
	params := &stripe.IssuingTransactionListParams{
		ListParams:   stripe.ListParams{Limit: new(int64(100))},
		Card:         &authorization.Card.ID,
		Type:         new(string(stripe.IssuingTransactionTypeRefund)),
		CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: authorization.Created},
	}
	for refund, err := range r.client.V1IssuingTransactions.List(ctx, params).All(ctx) {
		if err != nil {
			return 0, redactError(err)
		}
		linked := refund.Authorization != nil && refund.Authorization.ID == authorization.ID
		if chargeID := extractChargeID(refund.MerchantData); linked || chargeID != "" && chargeID == extractChargeID(authorization.MerchantData) {
			total += abs(refund.Amount)
		}
	}
	return total, nil
}

// findAuthorization returns the authorization for charge, or nil if Stripe has none.
func (r *Rail) findAuthorization(ctx context.Context, charge rail.Charge) (found *stripe.IssuingAuthorization, err error) {
	if charge.Reference != "" {
		if found, err = r.client.V1IssuingAuthorizations.Retrieve(ctx, charge.Reference, nil); err != nil {
			return nil, redactError(err)
		}
		return found, nil
	}
	cardID, err := r.findCardID(ctx, charge)
	if err != nil || cardID == "" {
		return nil, err
	}
	params := &stripe.IssuingAuthorizationListParams{
		ListParams:   stripe.ListParams{Limit: new(int64(100))},
		Card:         &cardID,
		CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: charge.SubmittedAt.Add(-clockSkewMargin).Unix()},
	}
	for authorization, err := range r.client.V1IssuingAuthorizations.List(ctx, params).All(ctx) {
		if err != nil {
			return nil, redactError(err)
		}
		if extractChargeID(authorization.MerchantData) == charge.ID {
			return authorization, nil
		}
	}
	return nil, nil
}

// buildIdempotencyKey returns the idempotency key of method for charge.
func buildIdempotencyKey(method rail.Method, charge rail.Charge) string {
	return "finfence-" + string(method) + "-" + charge.ID
}

func toStripeCurrency(charge rail.Charge) *string {
	return new(strings.ToLower(string(charge.Currency)))
}

// declineIfRejected returns a Declined payment if err is a permanent rejection by Stripe, and an error if the
// outcome is unknown.
func declineIfRejected(err error) (rail.Payment, error) {
	stripeErr, ok := errors.AsType[*stripe.Error](err)
	if !ok {
		return rail.Payment{}, err
	}
	status := stripeErr.HTTPStatusCode
	noRetry := stripeErr.LastResponse != nil && stripeErr.LastResponse.Header.Get("Stripe-Should-Retry") == "false"
	transient := status == http.StatusConflict || status == http.StatusTooManyRequests && !noRetry
	if status >= http.StatusInternalServerError || transient || stripeErr.Type == stripe.ErrorTypeIdempotency {
		return rail.Payment{}, redactError(err)
	}
	return rail.Payment{State: rail.Declined, DeclineReason: redactError(err).Error()}, nil
}

// redactError removes the message from a Stripe error, because it can quote part of the API key or the request.
// Stripe's request log has the details.
func redactError(err error) error {
	stripeErr, ok := errors.AsType[*stripe.Error](err)
	if !ok {
		return err
	}
	details := fmt.Sprintln(stripeErr.HTTPStatusCode, stripeErr.Type, stripeErr.Code, stripeErr.Param, stripeErr.RequestID)
	return errors.New("status " + strings.Join(strings.Fields(details), " ") + " from Stripe")
}
