package issuing

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/stripe/stripe-go/v87"

	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/shared/money"
)

// WebhookPath is the path that receives Stripe's events and real-time authorization requests.
const WebhookPath = "/webhooks/stripe"

const maxEventBytes = 1 << 20

// eventObject contains the fields that are read from an authorization or a transaction. They are identical in
// every API version, so the endpoint may use any version.
type eventObject struct {
	MerchantData   *stripe.IssuingAuthorizationMerchantData   `json:"merchant_data"`
	PendingRequest *stripe.IssuingAuthorizationPendingRequest `json:"pending_request"`
	Card           *stripe.IssuingCard                        `json:"card"`
}

// NewWebhookHandler returns the handler for WebhookPath, which forwards events to listener. It rejects requests
// without a valid Stripe signature.
func (r *Rail) NewWebhookHandler(listener rail.Listener) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		ctx := request.Context()
		event, ok := r.verifyEvent(w, request)
		if !ok {
			http.Error(w, "This is not a test-mode event with a valid, recent signature.", http.StatusBadRequest)
			return
		}
		eventType := string(event.Type)
		if !strings.HasPrefix(eventType, "issuing_authorization.") && !strings.HasPrefix(eventType, "issuing_transaction.") {
			return
		}
		var object eventObject
		if event.Data == nil || json.Unmarshal(event.Data.Raw, &object) != nil {
			http.Error(w, "The event holds no readable object.", http.StatusBadRequest)
			return
		}
		if event.Type != stripe.EventTypeIssuingAuthorizationRequest {
			if err := listener.Changed(ctx, extractChargeID(object.MerchantData)); err != nil {
				slog.ErrorContext(ctx, "failed to process a Stripe event", "error", err)
				http.Error(w, "Deliver this event again later.", http.StatusServiceUnavailable)
			}
			return
		}
		// Respond to an error with a decline. An error status would defer to the account's timeout setting, which
		// may approve.
		approved, err := r.evaluateAuthorization(ctx, listener, object)
		if err != nil {
			slog.ErrorContext(ctx, "failed to evaluate a Stripe authorization request", "error", err)
		}
		w.Header().Set("Stripe-Version", stripe.APIVersion)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]bool{"approved": approved && err == nil})
	})
}

func (r *Rail) verifyEvent(w http.ResponseWriter, request *http.Request) (stripe.Event, bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxEventBytes))
	if err != nil {
		return stripe.Event{}, false
	}
	for _, secret := range r.config.WebhookSecrets {
		event, err := stripe.ConstructEvent(body, request.Header.Get("Stripe-Signature"), secret, stripe.WithIgnoreAPIVersionMismatch())
		if err == nil {
			return event, !event.Livemode
		}
	}
	return stripe.Event{}, false
}

func (r *Rail) evaluateAuthorization(ctx context.Context, listener rail.Listener, object eventObject) (bool, error) {
	if object.Card == nil || object.PendingRequest == nil {
		return false, nil
	}
	var owner struct{ UserID, CardRef string }
	err := r.db.Query(ctx).Raw(`SELECT user_id, card_ref FROM issuing_cards WHERE id = ?`, object.Card.ID).Scan(&owner).Error
	if err != nil || owner.UserID == "" {
		return false, err
	}
	return listener.Permits(ctx, rail.AuthorizationRequest{
		ChargeID:    extractChargeID(object.MerchantData),
		UserID:      owner.UserID,
		CardRef:     owner.CardRef,
		AmountMinor: object.PendingRequest.Amount,
		Currency:    money.Currency(strings.ToUpper(string(object.PendingRequest.Currency))),
	})
}
