package issuing_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuing"
	"github.com/finfence/finfence/server/internal/commerce/rail/issuingtest"
	"github.com/finfence/finfence/server/internal/commerce/rail/railtest"
	"github.com/finfence/finfence/server/internal/platform/database"
)

// startRail returns a Rail whose Stripe API is handler, served on loopback.
func startRail(t *testing.T, db *database.DB, handler http.Handler) *issuing.Rail {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	stripe, err := issuing.New(db, issuing.Config{Key: issuingtest.Key, WebhookSecrets: []string{"whsec_other", issuingtest.WebhookSecret}, URL: server.URL})
	require.NoError(t, err)
	return stripe
}

func TestRail_MeetsRailContract(t *testing.T) {
	db := railtest.OpenDatabase(t)
	railtest.RunContractTests(t, db, startRail(t, db, issuingtest.New()))
}

// New sends no request, so these URLs are only parsed.
func TestNew_RejectsLiveKeysAndNonLoopbackURLs(t *testing.T) {
	for _, key := range []string{"sk_live_abc", "rk_live_abc", "pk_test_abc", "abc", ""} {
		_, err := issuing.New(nil, issuing.Config{Key: key, URL: "http://127.0.0.1"})
		require.ErrorContains(t, err, "test-mode key", key)
		assert.NotContains(t, err.Error(), "abc")
	}
	_, err := issuing.New(nil, issuing.Config{Key: "rk_test_abc", URL: "https://mock.invalid"})
	assert.ErrorContains(t, err, "loopback")
}

func TestRail_RetriesAfterFailuresTakeEffectOnce(t *testing.T) {
	db := railtest.OpenDatabase(t)
	fake := issuingtest.New()
	var fault issuingtest.Fault
	fake.InjectFault = func(r *http.Request) issuingtest.Fault {
		if strings.Contains(r.URL.Path, "test_helpers") {
			return fault
		}
		return ""
	}
	stripe := startRail(t, db, fake)
	assertUnknownOutcome := func(send rail.CallFunc, charge rail.Charge, with issuingtest.Fault) {
		t.Helper()
		fault = with
		_, err := send(t.Context(), charge)
		require.Error(t, err)
		fault = ""
	}

	charge := railtest.NewCharge(db)
	assertUnknownOutcome(stripe.Authorize, charge, issuingtest.RateLimit)
	assertUnknownOutcome(stripe.Authorize, charge, issuingtest.KeyInUse)
	railtest.AssertPayment(t, stripe.Lookup, charge, railtest.Absent)
	assertUnknownOutcome(stripe.Authorize, charge, issuingtest.FailAfterEffect)
	assertUnknownOutcome(stripe.Authorize, charge, "") // the 500 is replayed
	railtest.AssertPayment(t, stripe.Lookup, charge, railtest.Authorized)
	assertUnknownOutcome(stripe.Capture, charge, issuingtest.FailAfterEffect)
	assertUnknownOutcome(stripe.Refund, charge, issuingtest.FailAfterEffect)

	fake.Now = func() time.Time { return time.Now().Add(25 * time.Hour) } // the idempotency keys have expired
	railtest.AssertPayment(t, stripe.Capture, charge, railtest.Refunded)
	railtest.AssertPayment(t, stripe.Refund, charge, railtest.Refunded)
	record := fake.Authorizations()
	require.Len(t, record, 1)
	assert.Len(t, record[0].Captures, 1)
	assert.Len(t, record[0].Refunds, 1)
}

func TestAuthorize_PermanentRejectionIsDecline(t *testing.T) {
	db := railtest.OpenDatabase(t)
	stripe := startRail(t, db, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = w.Write([]byte(`{"error":{"type":"invalid_request_error","message":"Invalid API Key provided: sk_test_fake"}}`))
	}))
	railtest.AssertPayment(t, stripe.Authorize, railtest.NewCharge(db), rail.Payment{State: rail.Declined, DeclineReason: "status 401 invalid_request_error from Stripe"})
}

type recordingListener struct {
	permit     bool
	err        error
	requests   []rail.AuthorizationRequest
	changedIDs []string
}

func (l *recordingListener) Permits(_ context.Context, request rail.AuthorizationRequest) (bool, error) {
	l.requests = append(l.requests, request)
	return l.permit, l.err
}

func (l *recordingListener) Changed(_ context.Context, chargeID string) error {
	l.changedIDs = append(l.changedIDs, chargeID)
	return l.err
}

func TestWebhook_VerifiesAndForwardsEvents(t *testing.T) {
	db := railtest.OpenDatabase(t)
	fake := issuingtest.New()
	recorded := &recordingListener{permit: true}
	stripe := startRail(t, db, fake)
	webhook := stripe.NewWebhookHandler(recorded)
	var events []issuingtest.Event
	fake.OnAuthorizationRequest = func(event issuingtest.Event) (*http.Response, error) { return event.Deliver(webhook), nil }
	fake.OnEvent = func(event issuingtest.Event) { events = append(events, event) }

	charge := railtest.NewCharge(db)
	railtest.AssertPayment(t, stripe.Authorize, charge, railtest.Authorized)
	assert.Equal(t, []rail.AuthorizationRequest{{ChargeID: charge.ID, UserID: railtest.UserID, CardRef: "card_bce", AmountMinor: 16499, Currency: "USD"}}, recorded.requests)

	status := func(event issuingtest.Event, secret string, age time.Duration) int {
		recorder := httptest.NewRecorder()
		webhook.ServeHTTP(recorder, event.NewRequest(issuing.WebhookPath, secret, time.Now().Add(-age)))
		return recorder.Code
	}
	live := bytes.Replace(events[0], []byte(`"livemode":false`), []byte(`"livemode":true`), 1)
	assert.Equal(t, http.StatusBadRequest, status(events[0], "whsec_wrong", 0))
	assert.Equal(t, http.StatusBadRequest, status(events[0], "", 0))
	assert.Equal(t, http.StatusBadRequest, status(events[0], issuingtest.WebhookSecret, 6*time.Minute))
	assert.Equal(t, http.StatusBadRequest, status(live, issuingtest.WebhookSecret, 0))
	assert.Empty(t, recorded.changedIDs)
	assert.Equal(t, http.StatusOK, status(events[0], issuingtest.WebhookSecret, 0))
	assert.Equal(t, []string{charge.ID}, recorded.changedIDs)

	declined := rail.Payment{State: rail.Declined, DeclineReason: "webhook_declined"}
	recorded.err = errors.New("database unavailable")
	railtest.AssertPayment(t, stripe.Authorize, railtest.NewCharge(db), declined)
	assert.Equal(t, http.StatusServiceUnavailable, status(events[0], issuingtest.WebhookSecret, 0))
	recorded.permit = false
	recorded.err = nil
	railtest.AssertPayment(t, stripe.Authorize, railtest.NewCharge(db), declined)
}
