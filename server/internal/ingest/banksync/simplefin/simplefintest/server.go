// Package simplefintest is a SimpleFIN server on loopback. It is written from
// the protocol's text and shares no type with the client.
package simplefintest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// maxWindow is the length to which the SimpleFIN Bridge truncates a request's window.
const maxWindow = 90 * 24 * 60 * 60

// Account is an account at a bank.
type Account struct {
	Bank, ID, Name, Currency, Balance string
	Rows                              []Row
}

// Row is a transaction. A pending one is sent with a posted time of zero.
type Row struct {
	ID, Amount, Description string
	At                      time.Time
	Pending                 bool
}

// Fault is an error that the server reports inside its replies.
type Fault struct{ Code, Message, Bank, Account string }

// State is everything that a test can set or inspect.
type State struct {
	Version  int // the highest that the server speaks
	Accounts []Account
	Faults   []Fault
	// Status, unless zero, is the HTTP status of every accounts response.
	Status int
	// CutShort truncates each response to half its length.
	CutShort bool
	// Requests contains the query of each authorized accounts request.
	Requests []url.Values
}

// Server is a running fake.
type Server struct {
	url   string
	clock func() time.Time

	mu        sync.Mutex
	state     State
	unclaimed map[string]bool
	passwords map[string]bool
}

// Start serves until the test ends.
func Start(t testing.TB, clock func() time.Time, state State) *Server {
	s := &Server{clock: clock, state: state, unclaimed: map[string]bool{}, passwords: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /simplefin/claim/{token}", s.claim)
	mux.HandleFunc("GET /simplefin/accounts", s.accounts)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Change(func(*State) { mux.ServeHTTP(w, r) })
	}))
	t.Cleanup(server.Close)
	s.url = server.URL + "/simplefin"
	return s
}

// Change calls fn with the state locked.
func (s *Server) Change(fn func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn(&s.state)
}

// Requests lists the queries received so far.
func (s *Server) Requests() (queries []url.Values) {
	s.Change(func(state *State) { queries = slices.Clone(state.Requests) })
	return queries
}

// SetupToken returns a token that can be claimed once.
func (s *Server) SetupToken() string {
	token := rand.Text()
	s.Change(func(*State) { s.unclaimed[token] = true })
	return base64.StdEncoding.EncodeToString([]byte(s.url + "/claim/" + token))
}

// Revoke invalidates every access URL issued so far.
func (s *Server) Revoke() { s.Change(func(*State) { clear(s.passwords) }) }

func (s *Server) claim(w http.ResponseWriter, r *http.Request) {
	if !s.unclaimed[r.PathValue("token")] {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	delete(s.unclaimed, r.PathValue("token"))
	password := rand.Text()
	s.passwords[password] = true
	_, _ = w.Write([]byte(strings.Replace(s.url, "://", "://user:"+password+"@", 1) + "\n"))
}

type object = map[string]any

func (s *Server) accounts(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); !s.passwords[password] {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	query := r.URL.Query()
	s.state.Requests = append(s.state.Requests, query)
	if s.state.Status != 0 {
		w.WriteHeader(s.state.Status)
		return
	}
	body, _ := json.Marshal(s.accountSet(query)) // maps of strings and numbers always encode
	if s.state.CutShort {
		body = body[:len(body)/2]
	}
	_, _ = w.Write(body)
}

func (s *Server) accountSet(query url.Values) object {
	second := s.state.Version == 2 && query.Get("version") == "2"
	accounts := []object{}
	connections := []object{}
	faults := []object{}
	messages := []string{}
	for _, a := range s.state.Accounts {
		account := object{"id": a.ID, "name": a.Name, "currency": a.Currency, "balance": a.Balance, "balance-date": s.clock().Unix()}
		if query.Get("balances-only") != "1" {
			account["transactions"] = s.transactions(a.Rows, query)
		}
		if second {
			account["conn_id"] = "CON-" + a.Bank
			connections = append(connections, object{"conn_id": "CON-" + a.Bank, "name": a.Bank, "org_id": a.Bank, "sfin_url": s.url})
		} else {
			account["org"] = object{"name": a.Bank, "sfin-url": s.url}
		}
		accounts = append(accounts, account)
	}
	for _, f := range s.state.Faults {
		fault := object{"code": f.Code, "msg": f.Message}
		if f.Bank != "" {
			fault["conn_id"] = "CON-" + f.Bank
		}
		if f.Account != "" {
			fault["account_id"] = f.Account
		}
		faults = append(faults, fault)
		messages = append(messages, f.Message)
	}
	if second {
		return object{"errlist": faults, "connections": connections, "accounts": accounts}
	}
	return object{"errors": messages, "accounts": accounts}
}

func (s *Server) transactions(rows []Row, query url.Values) []object {
	start, _ := strconv.ParseInt(query.Get("start-date"), 10, 64)
	end, err := strconv.ParseInt(query.Get("end-date"), 10, 64)
	if err != nil {
		end = s.clock().Unix() + 1
	}
	start = max(start, end-maxWindow)
	list := []object{}
	for _, row := range slices.SortedStableFunc(slices.Values(rows), func(a, b Row) int { return a.At.Compare(b.At) }) {
		at := row.At.Unix()
		if at < start || at >= end || row.Pending && !query.Has("pending") {
			continue
		}
		sent := object{"id": row.ID, "posted": at, "amount": row.Amount, "description": row.Description}
		if row.Pending {
			sent["pending"], sent["posted"], sent["transacted_at"] = true, 0, at
		}
		list = append(list, sent)
	}
	return list
}
