package web_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/descope/virtualwebauthn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/app/apptest"
)

// device simulates passkey.js and an authenticator.
type device struct {
	t             testing.TB
	visitor       *pagetest.Visitor
	party         virtualwebauthn.RelyingParty
	authenticator virtualwebauthn.Authenticator
	credential    virtualwebauthn.Credential
}

func addPasskey(user *apptest.User) *device {
	t := user.Server.T
	d := &device{
		t: t, visitor: user.SignIn(), party: virtualwebauthn.RelyingParty{ID: "localhost", Origin: user.Server.URL},
		authenticator: virtualwebauthn.NewAuthenticatorWithOptions(virtualwebauthn.AuthenticatorOptions{UserHandle: []byte(user.ID)}),
		credential:    virtualwebauthn.NewCredential(virtualwebauthn.KeyTypeEC2),
	}
	options, err := virtualwebauthn.ParseAttestationOptions(d.visitor.Post("/settings/security/challenge", nil).OK().Body)
	require.NoError(t, err)
	form := d.visitor.Get("/settings/security").Form("Add passkey").
		Fill(fields{"name": "Laptop", "new_passkey": virtualwebauthn.CreateAttestationResponse(d.party, d.authenticator, d.credential, *options)})
	require.Equal(t, http.StatusForbidden, form.Send().Status, "a cookie alone adds no passkey")
	form.Fill(fields{"password": user.Password}).Send().OK()
	return d
}

func (d *device) signChallenge(challenge *pagetest.Page) string {
	options, err := virtualwebauthn.ParseAssertionOptions(challenge.OK().Body)
	require.NoError(d.t, err)
	return virtualwebauthn.CreateAssertionResponse(d.party, d.authenticator, d.credential, *options)
}

func (d *device) signForm(form *pagetest.Form) *pagetest.Form {
	return form.Fill(fields{"passkey": d.signChallenge(d.visitor.Post("/passkeys/confirm?action="+url.QueryEscape(form.Action), form.Values))})
}

func TestPasskey_ConfirmsOneFormOnce(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	d, stranger := addPasskey(user), addPasskey(s.NewUser())
	download := func() *pagetest.Form { return d.visitor.Get("/settings/data").Form("Download") }

	for name, sendInvalid := range map[string]func() *pagetest.Page{
		"the password": func() *pagetest.Page {
			return d.visitor.Post("/settings/data/export", url.Values{"password": {user.Password}})
		},
		"a changed field": func() *pagetest.Page { return d.signForm(download()).Fill(fields{"format": "json"}).Send() },
		"another address": func() *pagetest.Page {
			return d.visitor.Post("/settings/security/passkeys/remove", d.signForm(download()).Values)
		},
		"another browser": func() *pagetest.Page {
			return user.SignIn().Post("/settings/data/export", d.signForm(download()).Values)
		},
		"a replay": func() *pagetest.Page {
			form := d.signForm(download())
			assert.Contains(t, form.Send().OK().Header.Get("Content-Type"), "text/csv")
			return form.Send()
		},
		"a late answer": func() *pagetest.Page {
			form := d.signForm(download())
			s.Clock.Advance(6 * time.Minute)
			return form.Send()
		},
		"another user's passkey": func() *pagetest.Page {
			stranger.visitor = d.visitor
			return stranger.signForm(download()).Send()
		},
		"another origin": func() *pagetest.Page {
			elsewhere := *d
			elsewhere.party.Origin = "http://localhost:1"
			return elsewhere.signForm(download()).Send()
		},
		"no user verification": func() *pagetest.Page {
			unverified := *d
			unverified.authenticator.Options.UserNotVerified = true
			return unverified.signForm(download()).Send()
		},
	} {
		assert.Equal(t, http.StatusForbidden, sendInvalid().Status, name)
	}

	d.signForm(d.visitor.Get("/settings/security").Form("Remove passkey")).Send().OK()
	download().Fill(fields{"password": user.Password}).Send().OK()
}

func TestPasskey_PasswordSignInDoesNotConfirm(t *testing.T) {
	s := apptest.Start(t)
	user := s.NewUser()
	d := addPasskey(user)
	confirms := func(proof identity.Credentials, after time.Duration) bool {
		proof.Purpose = "a request"
		token, err := s.Auth.SignIn(t.Context(), user.Email, proof, identity.Browser{})
		require.NoError(t, err)
		session, err := s.Auth.ResumeSession(t.Context(), token, "")
		require.NoError(t, err)
		s.Clock.Advance(after)
		spent, err := s.Auth.ConsumeSignIn(t.Context(), session, proof.Purpose)
		require.NoError(t, err)
		return spent
	}
	byPasskey := func() identity.Credentials {
		return identity.Credentials{Passkey: d.signChallenge(d.visitor.Post("/signin/challenge", nil))}
	}

	assert.False(t, confirms(identity.Credentials{Password: user.Password}, 0))
	assert.True(t, confirms(byPasskey(), 0))
	assert.False(t, confirms(byPasskey(), 6*time.Minute))

	require.NoError(t, s.Users.ResetPassword(t.Context(), user.ID, user.Password))
	assert.False(t, isSignedIn(d.visitor))
	assert.True(t, confirms(identity.Credentials{Password: user.Password}, 0), "the operator's reset removes passkeys")
}
