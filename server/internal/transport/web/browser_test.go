//go:build browser

package web_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/transport/web/browsertest"
	"github.com/finfence/finfence/shared/api"
)

func openSignedIn(t *testing.T, user *apptest.User, path string) *browsertest.Browser {
	b := browsertest.New(t, user.Server.URL)
	b.Open(path)
	b.SignIn(user.Email, user.Password)
	return b
}

func TestBrowserSetup_ImportsAndCreatesKey(t *testing.T) {
	s := apptest.Start(t)
	link, err := s.Auth.CreateSetupLink(t.Context())
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "checking.csv")
	require.NoError(t, os.WriteFile(file, []byte(statement), 0o600))

	b := browsertest.New(t, s.URL)
	b.Open(link)
	b.Check("set-up")
	b.Fill("email", newEmail)
	b.Fill("password", newPassword)
	b.Press("Create account")
	b.Check("get-started")

	b.Press("Choose a file")
	b.Upload("file", file)
	b.Press("Preview")
	b.Press("Import this file")
	require.Contains(t, b.Text(), "Imported: checking.csv")
	b.Press("See the overview")
	assert.Contains(t, b.Text(), "Groceries $41.20")
	b.Check("first-overview")

	b.Press("Connect an assistant")
	b.Press("Make a key")
	b.Fill("name", "Assistant")
	b.Fill("password", newPassword)
	b.Press("Create key")
	agent := &apptest.Client{Server: s, Token: regexp.MustCompile(`ff_ak_\w+`).FindString(b.Text())}
	assert.Len(t, listVisibleRows(agent), 2)

	b.Open("/welcome")
	assert.Contains(t, b.Text(), "You are set up")
}

func TestBrowserPages_AreAccessible(t *testing.T) {
	user, _ := createPopulatedUser(t)
	b := openSignedIn(t, user, "/")
	found := crawlPages(user, 1)
	for _, route := range slices.Sorted(maps.Keys(found)) {
		b.Open(found[route][0].URL.String())
		b.Check("page" + strings.NewReplacer("/", "-", ":", "").Replace(route))
	}
	b.Open("/nowhere")
	b.Check("not-found")
}

func TestBrowserActivity_UndoesChange(t *testing.T) {
	h := newHousehold(t)
	row := h.AddTransaction(h.checking, "2026-03-04", -5_00, markup, "coffee")
	apptest.Call(h.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "category_id": h.GetCategory("pets").ID})

	b := openSignedIn(t, h.User, "/activity")
	assert.Contains(t, b.Text(), markup)
	b.Press("Undo")
	assert.Contains(t, b.Text(), "Undid 1 change.")
	assert.Equal(t, "Coffee", h.getTransaction(row).CategoryName)
}

func TestBrowserPasskey_AddUseAndRemove(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	b := openSignedIn(t, user, "/settings/security")
	b.AddAuthenticator()
	b.Click("summary")
	b.Fill("name", "Laptop")
	b.Fill("password", user.Password)
	b.Press("Add passkey")
	assert.Contains(t, b.Text(), "Added the passkey.")
	b.Check("passkeys")

	b.Open("/agents/new")
	b.Fill("name", "Script")
	b.Press("Create key")
	assert.Contains(t, b.Text(), "ff_ak_")

	b.Press("Sign out")
	b.Open("/settings/security")
	b.Check("sign-in")
	b.Press("Use a passkey")
	b.Click("details + details > summary")
	b.Press("Remove passkey")
	assert.Contains(t, b.Text(), "Removed the passkey.")
}

func TestBrowserDisclosure_RequiresReauthentication(t *testing.T) {
	h := newHousehold(t)
	row := h.AddTransaction(h.checking, "2026-03-04", -80_00, "Clinic", "health")
	restricted := h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("health").ID))

	b := openSignedIn(t, h.User, "/transactions/"+row.ID)
	b.Press("Mark as a transfer")
	b.Check("reveal")
	b.Fill("password", h.Password)
	b.Press("Go ahead")
	assert.Len(t, listVisibleRows(restricted), 1)
}

func TestBrowserSession_IsUnusableFromAnotherPort(t *testing.T) {
	h := newHousehold(t)
	received := make(chan http.Header, 1)
	otherServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			received <- r.Header
		}
		_, _ = fmt.Fprintf(w, `<!doctype html><a href="%s/accounts#main">Accounts</a>`, h.Server.URL)
	}))
	defer otherServer.Close()

	b := openSignedIn(t, h.User, "/")
	b.Follow(strings.Replace(otherServer.URL, "127.0.0.1", "localhost", 1))
	replay, err := http.NewRequestWithContext(t.Context(), http.MethodGet, h.Server.URL+"/accounts", nil)
	require.NoError(t, err)
	replay.Header = <-received
	replay.Header.Del("Accept-Encoding")
	require.Contains(t, replay.Header.Get("Cookie"), "ff_ses_")
	assert.Contains(t, pagetest.New(t, h.Server.URL).Do(replay).Body, "You signed in with JavaScript on")

	b.Press("Accounts")
	assert.Contains(t, b.Text(), h.Email, "a link from outside needs no new sign-in")

	b.DisableScripts()
	b.Open("/accounts")
	b.Press("Sign in without it")
	b.SignIn(h.Email, h.Password)
	assert.Contains(t, b.Text(), h.checking.Name)
}

func TestBrowserSignIn_RequiresBrowserKeyWithScripts(t *testing.T) {
	s := apptest.Start(t)
	b := openSignedIn(t, s.NewUser(), "/signin?long="+strings.Repeat("a", 5000))
	assert.Contains(t, b.Text(), "the browser did not send its key")
	assert.Equal(t, "same-origin", pagetest.New(t, s.URL).Get("/signin").Header.Get("Cross-Origin-Opener-Policy"))
}
