package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
)

func TestSession_RequiresItsBrowserKey(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	visitor := pagetest.New(t, s.URL)
	own, other := "browser="+strings.Repeat("a", 32), "browser="+strings.Repeat("b", 32)
	send := func(method, address, from string, form url.Values) *pagetest.Page {
		request, err := http.NewRequestWithContext(t.Context(), method, s.URL+address, strings.NewReader(form.Encode()))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Referer", s.URL+from)
		return visitor.Do(request)
	}
	send(http.MethodPost, "/signin", "/signin?"+own, url.Values{"email": {user.Email}, "password": {user.Password}}).OK()

	for _, c := range []struct {
		address, from string
		signedIn      bool
	}{
		{"/accounts", "/?" + own, true},
		{"/accounts?" + own, "/", true},
		{"/transactions?q=tea&" + other, "/transactions?q=cake&" + own, true},
		{"/accounts", "/", false},
		{"/accounts?browser=", "/", false},
		{"/accounts?" + other, "/", false},
		{"/accounts", "/?" + other, false},
	} {
		body := send(http.MethodGet, c.address, c.from, nil).OK().Body
		assert.Equal(t, c.signedIn, strings.Contains(body, user.Email), "%+v", c)
		assert.NotContains(t, body, own, "no page repeats the key")
	}

	assert.Equal(t, http.StatusForbidden, send(http.MethodPost, "/signout", "/", nil).Status, "a form without the key does nothing")

	base, err := url.Parse(s.URL)
	require.NoError(t, err)
	cookie := visitor.Client.Jar.Cookies(base)[0]
	cookie.Value = strings.TrimSuffix(cookie.Value, ".keyed")
	visitor.Client.Jar.SetCookies(base, []*http.Cookie{cookie})
	assert.Equal(t, "/signin", visitor.Get("/accounts").URL.Path, "nor does the token alone")
}
