package issuingtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"
)

// Event is the body of one webhook.
type Event []byte

// NewRequest returns a POST of e to url, signed with secret and the timestamp at. Stripe signs each delivery with
// the current time, whatever the event's age.
func (e Event) NewRequest(url, secret string, at time.Time) *http.Request {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "%d.%s", at.Unix(), []byte(e))
	request := httptest.NewRequest(http.MethodPost, url, bytes.NewReader(e))
	request.RequestURI = "" // http.Client rejects a request with RequestURI set
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Stripe-Signature", fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil)))
	return request
}

// Deliver passes e to handler in process, and returns the response.
func (e Event) Deliver(handler http.Handler) *http.Response {
	recorder := httptest.NewRecorder()
	handler.ServeHTTP(recorder, e.NewRequest("/", WebhookSecret, time.Now()))
	return recorder.Result()
}

// evaluateAuthorization runs Stripe's own checks on a and then calls OnAuthorizationRequest. It releases f.mu
// during that call, so other requests are served meanwhile.
func (f *Fake) evaluateAuthorization(a *Authorization, cardActive bool) (approved bool, reason string) {
	if !cardActive {
		return false, "card_inactive"
	}
	if f.OnAuthorizationRequest == nil {
		return true, "card_active"
	}
	pending := a.render()
	pending["amount"] = 0
	pending["pending_request"] = object{"amount": a.Amount, "currency": a.Currency}
	event := f.encodeEvent("issuing_authorization.request", pending)
	f.mu.Unlock()
	defer f.mu.Lock()
	response, err := f.OnAuthorizationRequest(event)
	if err != nil {
		return false, "webhook_timeout"
	}
	defer func() { _ = response.Body.Close() }()
	var outcome struct{ Approved *bool }
	switch err := json.NewDecoder(response.Body).Decode(&outcome); {
	case err != nil, outcome.Approved == nil, response.StatusCode != http.StatusOK, response.Header.Get("Stripe-Version") == "":
		return false, "webhook_error"
	case *outcome.Approved:
		return true, "webhook_approved"
	default:
		return false, "webhook_declined"
	}
}

// emitEvent passes a new event to OnEvent. It runs with f.mu held, so OnEvent must not call the fake.
func (f *Fake) emitEvent(kind string, subject object) {
	if f.OnEvent != nil {
		f.OnEvent(f.encodeEvent(kind, subject))
	}
}

// encodeEvent encodes an event of type kind. Its API version differs from the SDK's, as a Stripe account's can.
func (f *Fake) encodeEvent(kind string, subject object) Event {
	body, _ := json.Marshal(object{
		"id": f.newID("evt"), "object": "event", "api_version": "2026-09-30.endive", "livemode": false,
		"created": f.Now().Unix(), "type": kind, "data": object{"object": subject},
	})
	return body
}
