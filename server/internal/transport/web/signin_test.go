package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

type fields = pagetest.Fields

const (
	newEmail    = "first@example.com"
	newPassword = "correct horse"
)

func signIn(s *apptest.Server, email, password string) *pagetest.Page {
	return pagetest.New(s.T, s.URL).Post("/signin", url.Values{"email": {email}, "password": {password}})
}

func isSignedIn(visitor *pagetest.Visitor) bool {
	return visitor.Get("/settings").URL.Path == "/settings"
}

func TestSetupLink_CreatesOneUserAndExpires(t *testing.T) {
	s := apptest.Start(t)
	visitor := pagetest.New(t, s.URL)
	assert.Contains(t, visitor.Get("/").Text(), "This server has no user yet")
	assert.Equal(t, http.StatusForbidden, visitor.Post("/setup", url.Values{"email": {newEmail}, "password": {newPassword}}).Status)

	stale, err := s.Auth.CreateSetupLink(t.Context())
	require.NoError(t, err)
	s.Clock.Advance(31 * time.Minute)
	assert.Contains(t, visitor.Get(stale).Problems(), "has been used or has run out")

	link, err := s.Auth.CreateSetupLink(t.Context())
	require.NoError(t, err)
	spare, err := s.Auth.CreateSetupLink(t.Context())
	require.NoError(t, err)
	spareForm := visitor.Get(spare).OK()
	short := visitor.Get(link).Press("Create account", fields{"email": newEmail, "password": "short", "currency": "eur", "time_zone": "Europe/Berlin"})
	assert.Equal(t, "Choose a password of at least 8 characters.", short.Problems())
	assert.Equal(t, "/welcome", short.Press("Create account", fields{"password": newPassword}).OK().URL.Path)

	assert.Equal(t, http.StatusForbidden, spareForm.Press("Create account", fields{"email": "second@example.com", "password": newPassword}).Status)
	users, err := s.Users.List(t.Context())
	require.NoError(t, err)
	require.Len(t, users, 1)
	assert.Equal(t, "EUR Europe/Berlin true", fmt.Sprint(users[0].Currency, " ", users[0].TimeZone, " ", users[0].MayConnect))
}

func TestSignUp_RequiresAccessCode(t *testing.T) {
	closed := pagetest.New(t, apptest.Start(t).URL)
	assert.Equal(t, http.StatusForbidden, closed.Get("/signup").Status)
	assert.Equal(t, http.StatusForbidden, closed.Post("/signup", url.Values{"access_code": {""}, "email": {newEmail}, "password": {newPassword}}).Status)

	s := apptest.Start(t, apptest.Env{"FF_ACCESS_CODE": "open sesame"})
	form := pagetest.New(t, s.URL).Get("/signin").Follow("Create your account")
	join := func(code, email string) *pagetest.Page {
		return form.Press("Create account", fields{"access_code": code, "email": email, "password": newPassword})
	}
	assert.Contains(t, join("open sesame", newEmail).OK().Text(), "Make a key")
	assert.Contains(t, join("open sesame", "FIRST@example.com").Problems(), "already a user")
	for range 10 {
		assert.Equal(t, "That is not this server's access code.", join("guess", newEmail).Problems())
	}
	assert.Equal(t, http.StatusTooManyRequests, join("open sesame", "second@example.com").Status)
}

func TestSignIn_ThrottlesConcurrentAttemptsAcrossReplicas(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	other := s.NewUser()
	servers := []*apptest.Server{s, s.StartReplica()}
	assert.Equal(t, signIn(s, "nobody@example.com", "wrong").Problems(), signIn(s, other.Email, "wrong").Problems())

	var checked atomic.Int32
	var guessing sync.WaitGroup
	for i := range 24 {
		guessing.Go(func() {
			if signIn(servers[i%2], user.Email, "wrong").Status != http.StatusTooManyRequests {
				checked.Add(1)
			}
		})
	}
	guessing.Wait()
	assert.EqualValues(t, 10, checked.Load())

	locked := signIn(s, user.Email, user.Password)
	assert.Equal(t, http.StatusTooManyRequests, locked.Status)
	assert.NotEmpty(t, locked.Header.Get("Retry-After"))
	for range 12 {
		signIn(s, other.Email, other.Password).OK()
	}
	_, err := s.Auth.SignIn(t.Context(), user.Email, identity.Credentials{Password: user.Password}, identity.Browser{Address: "192.0.2.1"})
	assert.NoError(t, err, "a stranger's guesses do not lock the user out elsewhere")
	s.Clock.Advance(15 * time.Minute)
	signIn(s, user.Email, user.Password).OK()
}

func TestSignIn_ThrottlesByAccountAndNetwork(t *testing.T) {
	s := apptest.Start(t)
	for name, attempt := range map[string]func(i int) (email, address string){
		"one account": func(i int) (string, string) { return newEmail, fmt.Sprint("192.0.2.", i) },
		"one network": func(i int) (string, string) { return fmt.Sprint(i, "@example.com"), fmt.Sprint("2001:db8::", i) },
	} {
		var codes []api.Code
		for i := range 51 {
			email, address := attempt(i)
			_, err := s.Auth.SignIn(t.Context(), email, identity.Credentials{Password: "wrong"}, identity.Browser{Address: address})
			codes = append(codes, api.CodeOf(err))
		}
		assert.Equal(t, []api.Code{api.CodeForbidden, api.CodeRateLimited}, codes[49:], name)
	}
}

func TestReauthentication_IsThrottled(t *testing.T) {
	user := apptest.Start(t).NewUser()
	form := user.SignIn().Get("/settings/data")
	for range 10 {
		assert.Equal(t, http.StatusForbidden, form.Press("Download", fields{"password": "wrong"}).Status)
	}
	assert.Equal(t, http.StatusTooManyRequests, form.Press("Download", fields{"password": user.Password}).Status)
}

func TestSession_EndsOnExpiryOrSignOut(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	phone := user.SignIn()
	laptop := user.SignIn()
	laptop.Get("/settings/security").Press("Sign it out").OK()
	assert.False(t, isSignedIn(phone))

	phone = user.SignIn()
	laptop.Get("/settings/security").Press("Change password", fields{"password": user.Password, "new_password": "cafe\u0301 au lait"}).OK()
	assert.False(t, isSignedIn(phone))
	assert.Equal(t, http.StatusForbidden, signIn(s, user.Email, user.Password).Status)

	user.Password = "caf\u00e9 au lait"
	phone = user.SignIn()
	copied := pagetest.New(t, s.URL)
	copied.Client.Jar.SetCookies(s.BaseURL, phone.Client.Jar.Cookies(s.BaseURL))
	require.True(t, isSignedIn(copied))
	phone.Get("/settings").Press("Sign out").OK()
	assert.False(t, isSignedIn(copied))

	s.Clock.Advance(29 * 24 * time.Hour)
	s.RunJobs()
	assert.True(t, isSignedIn(laptop))
	s.Clock.Advance(24 * time.Hour)
	assert.False(t, isSignedIn(laptop))
}

func TestSignIn_StatesWhatItConfirms(t *testing.T) {
	visitor := pagetest.New(t, apptest.Start(t).URL)
	for _, next := range []string{"/approve/pi_1", "/%61pprove/pi_1", "/oauth/authorize?client_id=1"} {
		assert.Contains(t, visitor.Get("/signin?next="+url.QueryEscape(next)).Text(), "Signing in confirms", next)
	}
}

func TestSignIn_RedirectsOnlyWithinSite(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	destination := pagetest.New(t, s.URL).Post("/signin", url.Values{"email": {user.Email}, "password": {user.Password}, "next": {"//example.com/"}})
	assert.Equal(t, s.URL+"/", destination.OK().URL.String())
}
