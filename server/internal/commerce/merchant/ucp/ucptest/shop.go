// Package ucptest is a stateful fake UCP shop on loopback. It shares no message type with the client, so that a
// mistake in one is not mirrored by the other.
package ucptest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const version = "2026-08-25"

type object = map[string]any

// Item is a product in the catalog.
type Item struct {
	ID, Title string
	Price     int64
	SoldOut   bool
}

// Settings configures the shop's behaviour.
type Settings struct {
	Items   []Item
	Version string
	Handler string // the payment handler that it accepts
	APIKey  string
	Warning string
	// Overcharge is added to the total only, so that the amounts do not sum.
	Overcharge int64
	// Outcome is the status of a checkout after completion.
	Outcome string
	// LoseRequest and LoseReply fail a completion before and after it takes effect.
	LoseRequest, LoseReply bool
	Down, Shipped          bool
}

// Exchange is one request and its response.
type Exchange struct {
	Route          string // such as "PUT /checkout-sessions/{id}"
	Header         http.Header
	Request, Reply []byte
	Status         int
}

// Shop is the running server. Delivery costs 500 or 1500, and tax is a tenth of the items.
type Shop struct {
	URL string

	mu        sync.Mutex
	settings  Settings
	sessions  map[string]*session
	replies   map[string]Exchange // by idempotency key
	exchanges []Exchange
	tokens    []string
}

// Start runs a shop that sells a kettle for 4000 and a mug for 900, until the test ends.
func Start(t testing.TB) *Shop {
	s := &Shop{sessions: map[string]*session{}, replies: map[string]Exchange{}, settings: Settings{
		Items:   []Item{{ID: "gid://shop/Variant/40000000000002", Title: "Steel Kettle", Price: 4000}, {ID: "mug", Title: "Stone Mug", Price: 900}},
		Version: version, Handler: "com.github.finfence.token", Outcome: "completed",
	}}
	mux := http.NewServeMux()
	for route, handle := range map[string]func(id string, body []byte) object{
		"GET /.well-known/ucp":                  s.getProfile,
		"POST /catalog/search":                  s.search,
		"POST /catalog/lookup":                  s.lookup,
		"POST /checkout-sessions":               s.createCheckout,
		"GET /checkout-sessions/{id}":           s.withSession(func(*session, []byte) {}),
		"PUT /checkout-sessions/{id}":           s.withSession(s.updateCheckout),
		"POST /checkout-sessions/{id}/complete": s.withSession(s.completeCheckout),
		"POST /checkout-sessions/{id}/cancel":   s.withSession(s.cancelCheckout),
		"GET /orders/{id}":                      s.getOrder,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handle) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Set applies change to the settings. Open checkouts use the new prices, and those in progress the new Outcome.
func (s *Shop) Set(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Tokens returns the payment token of every completion that took effect.
func (s *Shop) Tokens() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens
}

// Exchanges returns every request that the shop processed, with its response.
func (s *Shop) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.exchanges
}

func (s *Shop) serve(w http.ResponseWriter, r *http.Request, handle func(string, []byte) object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	completing := strings.HasSuffix(r.Pattern, "/complete")
	key := r.Header.Get("Idempotency-Key")
	exchange, repeated := s.replies[key]
	switch {
	case s.settings.Down || completing && s.settings.LoseRequest:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case r.Header.Get("X-API-Key") != s.settings.APIKey && r.URL.Path != "/.well-known/ucp":
		w.WriteHeader(http.StatusUnauthorized)
		return
	case repeated && !bytes.Equal(body, exchange.Request):
		w.WriteHeader(http.StatusConflict)
		return
	case !repeated:
		exchange = Exchange{Route: r.Pattern, Header: r.Header, Request: body, Status: http.StatusOK}
		exchange.Reply, _ = json.Marshal(handle(r.PathValue("id"), body))
		if r.Pattern == "POST /checkout-sessions" {
			exchange.Status = http.StatusCreated
		}
		s.exchanges = append(s.exchanges, exchange)
		if key != "" {
			s.replies[key] = exchange
		}
	}
	if completing && s.settings.LoseReply {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(exchange.Status)
	_, _ = w.Write(exchange.Reply)
}

func (s *Shop) renderMetadata() object {
	return object{"version": s.settings.Version, "payment_handlers": object{s.settings.Handler: []object{{"id": "ff_1", "version": version}}}}
}

func (s *Shop) getProfile(string, []byte) object {
	meta := s.renderMetadata()
	capabilities := object{}
	for _, name := range []string{"checkout", "fulfillment", "order", "catalog.search", "catalog.lookup"} {
		capabilities["dev.ucp.shopping."+name] = []object{{"version": version, "schema": "https://example.com/" + name}}
	}
	meta["capabilities"] = capabilities
	meta["services"] = object{"dev.ucp.shopping": []object{{"version": version, "transport": "rest", "endpoint": s.URL + "/"}}}
	return object{"ucp": meta}
}

func (i Item) render() object {
	price := object{"amount": i.Price, "currency": "USD"}
	description := object{"plain": "A fine " + i.Title + "."}
	return object{
		"id": "product/" + i.ID, "title": i.Title, "description": description, "price_range": object{"min": price, "max": price},
		"variants": []object{{
			"id": i.ID, "title": "Default", "description": description, "price": price,
			"availability": object{"available": !i.SoldOut}, "inputs": []object{{"id": i.ID}},
		}},
	}
}

// search returns one product per page, whatever limit was requested, to exercise cursors.
func (s *Shop) search(_ string, body []byte) object {
	var request struct {
		Query      string
		Pagination struct{ Cursor string }
	}
	_ = json.Unmarshal(body, &request)
	from, _ := strconv.Atoi(request.Pagination.Cursor)
	products := []object{}
	pagination := object{"has_next_page": false}
	for i, item := range s.settings.Items[from:] {
		if !strings.Contains(strings.ToLower(item.Title), strings.ToLower(request.Query)) {
			continue
		}
		if len(products) == 1 {
			pagination = object{"has_next_page": true, "cursor": strconv.Itoa(from + i)}
			break
		}
		products = append(products, item.render())
	}
	return object{"ucp": s.renderMetadata(), "products": products, "pagination": pagination}
}

func (s *Shop) lookup(_ string, body []byte) object {
	var request struct{ IDs []string }
	_ = json.Unmarshal(body, &request)
	products := []object{}
	for _, id := range request.IDs {
		if item, found := s.findItem(id); found {
			products = append(products, item.render())
		}
	}
	return object{"ucp": s.renderMetadata(), "products": products}
}

func (s *Shop) findItem(id string) (Item, bool) {
	for _, item := range s.settings.Items {
		if item.ID == id {
			return item, true
		}
	}
	return Item{}, false
}
