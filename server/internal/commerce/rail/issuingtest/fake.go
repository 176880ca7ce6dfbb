// Package issuingtest is a stateful fake of the part of Stripe Issuing's test mode that Finfence uses, with
// idempotency keys, faults and webhooks. It follows Stripe's documentation, and where behaviour is unspecified it
// chooses the worst case for a client.
package issuingtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"time"
)

// The credentials that the fake accepts and signs with.
const (
	Key           = "sk_test_fake"
	WebhookSecret = "whsec_fake"
)

// keyLifetime is the minimum time for which Stripe retains an idempotency key.
const keyLifetime = 24 * time.Hour

// Fault is a failure mode of one request.
type Fault string

// The faults. Both kinds of 500 are stored under the request's key and replayed.
const (
	FailWithoutEffect Fault = "stored 500 without effect"
	FailAfterEffect   Fault = "stored 500 with effect"
	KeyInUse          Fault = "409"
	RateLimit         Fault = "429"
	// StaleListing makes a request for the list of authorizations return no rows.
	StaleListing Fault = "stale listing"
)

// Fake is an http.Handler. Set its fields before the first request.
type Fake struct {
	// Now is Stripe's clock.
	Now func() time.Time
	// InjectFault returns the fault for a request, or "" for none.
	InjectFault func(*http.Request) Fault
	// OnAuthorizationRequest delivers a real-time authorization request. If it is nil, every authorization is
	// approved, as in an account without such an endpoint.
	OnAuthorizationRequest func(Event) (*http.Response, error)
	// OnEvent receives every other event, and decides whether and when to deliver it.
	OnEvent func(Event)

	routes *http.ServeMux

	mu             sync.Mutex
	lastID         int
	keys           map[string]*storedReply
	cards          map[string]bool // whether each is active
	authorizations []*Authorization
}

type storedReply struct {
	request string
	at      time.Time
	reply   *reply // nil while the first request runs
}

type reply struct {
	status int
	body   any
}

type object = map[string]any

// New returns a Fake with an empty account.
func New() *Fake {
	f := &Fake{Now: time.Now, routes: http.NewServeMux(), keys: map[string]*storedReply{}, cards: map[string]bool{}}
	const helpers = "POST /v1/test_helpers/issuing"
	for pattern, handle := range map[string]func(*http.Request) reply{
		"POST /v1/issuing/cardholders":           f.createCardholder,
		"POST /v1/issuing/cards":                 f.createCard,
		"GET /v1/issuing/authorizations":         f.listAuthorizations,
		"GET /v1/issuing/authorizations/{id}":    f.getAuthorization,
		"GET /v1/issuing/transactions":           f.listRefunds,
		helpers + "/authorizations":              f.authorize,
		helpers + "/authorizations/{id}/capture": f.capture,
		helpers + "/authorizations/{id}/reverse": f.reverse,
		helpers + "/transactions/{id}/refund":    f.refund,
	} {
		f.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			outcome := f.dispatch(r, handle)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(outcome.status)
			_ = json.NewEncoder(w).Encode(outcome.body)
		})
	}
	return f
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) { f.routes.ServeHTTP(w, r) }

// RoundTrip makes the fake an http.RoundTripper, for tests that need no socket.
func (f *Fake) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	f.ServeHTTP(recorder, r.Clone(r.Context()))
	return recorder.Result(), nil
}

func (f *Fake) dispatch(r *http.Request, handle func(*http.Request) reply) reply {
	if r.Header.Get("Authorization") != "Bearer "+Key {
		return newErrorReply(http.StatusUnauthorized, "invalid_request_error", "")
	}
	if r.ParseForm() != nil {
		return newBadRequestReply("parameter_invalid_empty")
	}
	var fault Fault
	if f.InjectFault != nil {
		fault = f.InjectFault(r)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case fault == RateLimit:
		return newErrorReply(http.StatusTooManyRequests, "invalid_request_error", "rate_limit")
	case r.Method == http.MethodPost:
		return f.handleIdempotently(r, fault, handle)
	case fault == StaleListing && r.URL.Path == "/v1/issuing/authorizations":
		return newListReply(nil, r.Form)
	default:
		return handle(r)
	}
}

// handleIdempotently calls handle at most once per unexpired idempotency key, and replays the stored reply to
// retries.
func (f *Fake) handleIdempotently(r *http.Request, fault Fault, handle func(*http.Request) reply) reply {
	key := r.Header.Get("Idempotency-Key")
	request := r.URL.Path + "?" + r.Form.Encode()
	stored := f.keys[key]
	known := stored != nil && f.Now().Sub(stored.at) < keyLifetime
	switch {
	case fault == KeyInUse, known && stored.reply == nil:
		return newErrorReply(http.StatusConflict, "invalid_request_error", "idempotency_key_in_use")
	case known && stored.request != request:
		return newErrorReply(http.StatusBadRequest, "idempotency_error", "")
	case known:
		return *stored.reply
	}
	stored = &storedReply{request: request, at: f.Now()}
	f.keys[key] = stored
	outcome := newErrorReply(http.StatusInternalServerError, "api_error", "")
	if fault != FailWithoutEffect {
		if result := handle(r); fault != FailAfterEffect {
			outcome = result
		}
	}
	stored.reply = &outcome
	return outcome
}

func (f *Fake) newID(prefix string) string {
	f.lastID++
	return fmt.Sprintf("%s_%06d", prefix, f.lastID)
}

// newListReply returns the page of rows, sorted newest first, that form requests. Pages are short, so that a client
// that ignores has_more misses rows.
func newListReply(rows []object, form url.Values) reply {
	const size = 2
	for i, row := range rows {
		if row["id"] == form.Get("starting_after") {
			rows = rows[i+1:]
			break
		}
	}
	return reply{http.StatusOK, object{"object": "list", "data": append([]object{}, rows[:min(size, len(rows))]...), "has_more": len(rows) > size}}
}

func newBadRequestReply(code string) reply {
	return newErrorReply(http.StatusBadRequest, "invalid_request_error", code)
}

func newErrorReply(status int, kind, code string) reply {
	return reply{status, object{"error": object{"type": kind, "code": code, "message": http.StatusText(status)}}}
}
