package connector_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/zalando/go-keyring"
	"golang.org/x/oauth2"

	"github.com/finfence/finfence/shared/api"
)

const testKey = "ff_ak_test"

// fakeServer simulates outages and rejections; the suites under scripts/ use the real server. It is
// stricter than the real server: any reuse of a refresh token revokes the grant.
type fakeServer struct {
	*httptest.Server

	mu        sync.Mutex
	overrides map[string]http.HandlerFunc // by path
	requests  []string
	tools     []string
	clients   map[string]bool
	challenge string
	access    string
	refresh   string
}

func newFakeServer(t *testing.T) *fakeServer {
	t.Helper()
	s := &fakeServer{tools: []string{"list_accounts"}, clients: map[string]bool{}, overrides: map[string]http.HandlerFunc{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var override http.HandlerFunc
		s.withLock(func() {
			s.requests = append(s.requests, r.URL.Path)
			if override = s.overrides[r.URL.Path]; override == nil {
				s.serve(w, r)
			}
		})
		if override != nil {
			override(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *fakeServer) withLock(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *fakeServer) listRequestPaths() (paths []string) {
	s.withLock(func() { paths = append(paths, s.requests...) })
	return paths
}

func (s *fakeServer) override(path string, handler http.HandlerFunc) {
	s.withLock(func() { s.overrides[path] = handler })
}

func (s *fakeServer) countRequests(path string) (n int) {
	s.withLock(func() {
		for _, seen := range s.requests {
			if seen == path {
				n++
			}
		}
	})
	return n
}

func (s *fakeServer) serve(w http.ResponseWriter, r *http.Request) {
	answer := func(status int, body any) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
	type object = map[string]any
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch path := r.URL.Path; {
	case path == "/.well-known/oauth-protected-resource/v1":
		answer(http.StatusOK, object{"resource": s.URL + "/v1"})
	case path == "/oauth/register":
		id := rand.Text()
		s.clients[id] = true
		answer(http.StatusCreated, object{"client_id": id})
	case strings.HasPrefix(path, "/oauth/") && !s.clients[r.FormValue("client_id")]:
		answer(http.StatusUnauthorized, object{"error": "invalid_client"})
	case path == "/oauth/authorize":
		s.challenge = r.FormValue("code_challenge")
		back := url.Values{"code": {"code"}, "state": {r.FormValue("state")}, "iss": {s.URL}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusSeeOther)
	case path == "/oauth/token":
		redeemed := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == s.challenge && r.FormValue("resource") == s.URL+"/v1"
		s.challenge = ""
		if !redeemed && (s.refresh == "" || r.FormValue("refresh_token") != s.refresh) {
			s.access = ""
			s.refresh = ""
			answer(http.StatusBadRequest, object{"error": "invalid_grant"})
			return
		}
		s.access = "ff_at_" + rand.Text()
		s.refresh = "ff_rt_" + rand.Text()
		answer(http.StatusOK, object{"access_token": s.access, "refresh_token": s.refresh, "token_type": "bearer", "expires_in": 3600})
	case path == "/oauth/revoke":
		if r.FormValue("token") == s.refresh {
			s.access = ""
			s.refresh = ""
		}
	case bearer != testKey && bearer != s.access:
		answer(http.StatusUnauthorized, api.Problem{Error: api.Errorf(api.CodeInvalidCredential, "Unknown credential.")})
	default:
		w.Header().Set(api.HeaderTools, fmt.Sprint(s.tools))
		answer(http.StatusOK, object{"data": api.Me{Tools: s.tools}})
	}
}

// fakeKeyring stores entries in memory. before runs before each call and can fail or block it.
type fakeKeyring struct {
	entries sync.Map
	before  func(call string) error
}

func (k *fakeKeyring) runBeforeHook(call string) error {
	if k.before == nil {
		return nil
	}
	return k.before(call)
}

func (k *fakeKeyring) Get(_, user string) (string, error) {
	if err := k.runBeforeHook("get"); err != nil {
		return "", err
	}
	if secret, ok := k.entries.Load(user); ok {
		return fmt.Sprint(secret), nil
	}
	return "", keyring.ErrNotFound
}

func (k *fakeKeyring) Set(_, user, secret string) error {
	err := k.runBeforeHook("set")
	if err == nil {
		k.entries.Store(user, secret)
	}
	return err
}

func (k *fakeKeyring) Delete(_, user string) error {
	k.entries.Delete(user)
	return nil
}

func (k *fakeKeyring) dumpEntries() (all string) {
	for _, secret := range k.entries.Range {
		all += fmt.Sprint(secret)
	}
	return all
}
