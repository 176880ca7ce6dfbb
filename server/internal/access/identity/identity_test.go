package identity_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/descope/virtualwebauthn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/platform/database/databasetest"
	"github.com/finfence/finfence/shared/api"
)

const (
	origin     = "https://money.example.com"
	accessCode = "access code"
	email      = "user@example.com"
	password   = "café au lait"
)

var browser = identity.Browser{Address: "192.0.2.1", Key: "browser key"}

type fixture struct {
	*identity.Auth
	t *testing.T
}

// runWithAuth runs test on an empty database in a synctest bubble, where time.Sleep advances the clock.
func runWithAuth(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	options := databasetest.Options(t)
	synctest.Test(t, func(t *testing.T) {
		base, err := url.Parse(origin)
		require.NoError(t, err)
		store := identity.NewStore(databasetest.OpenWith(t, options), identity.TestHashCost, func(*gorm.DB, string) error { return nil })
		test(t, fixture{identity.NewAuth(store, base, accessCode), t})
	})
}

func (f fixture) createUser() *identity.User {
	f.t.Helper()
	user := &identity.User{Email: email}
	require.NoError(f.t, f.Create(f.t.Context(), user, password))
	return user
}

func (f fixture) signIn(purpose string) (token string) {
	f.t.Helper()
	token, err := f.SignIn(f.t.Context(), email, identity.Credentials{Password: password, Purpose: purpose}, browser)
	require.NoError(f.t, err)
	return token
}

func (f fixture) resumeSession(token string) *identity.Session {
	f.t.Helper()
	session, err := f.ResumeSession(f.t.Context(), token, browser.Key)
	require.NoError(f.t, err)
	return session
}

func (f fixture) requireSignedOut(token, key string) {
	f.t.Helper()
	_, err := f.ResumeSession(f.t.Context(), token, key)
	require.ErrorIs(f.t, err, identity.ErrSignedOut)
}

// tryPassword returns the error code of a sign-in from address, or "" if it succeeds.
func (f fixture) tryPassword(password, address string) api.Code {
	_, err := f.SignIn(f.t.Context(), email, identity.Credentials{Password: password}, identity.Browser{Address: address})
	return api.CodeOf(err)
}

func (f fixture) encodeOptions(options any, err error) string {
	f.t.Helper()
	require.NoError(f.t, err)
	encoded, err := json.Marshal(options)
	require.NoError(f.t, err)
	return string(encoded)
}

func TestCreate_ValidatesFields(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		f.createUser()
		for _, c := range []struct{ email, timeZone, password, expectedField string }{
			{" USER@example.com ", "", password, "email"},
			{"Name <other@example.com>", "", password, "email"},
			{"other@example.com", "Local", password, "time_zone"},
			{"other@example.com", "Mars/Olympus", password, "time_zone"},
			{"other@example.com", "", "ééééééé", "password"},
		} {
			var apiErr *api.Error
			require.ErrorAs(t, f.Create(t.Context(), &identity.User{Email: c.email, TimeZone: c.timeZone}, c.password), &apiErr)
			assert.Equal(t, c.expectedField, apiErr.Field(), "%+v", c)
		}
		user := &identity.User{Email: "other@example.com", TimeZone: "America/New York"}
		require.NoError(t, f.Create(t.Context(), user, password))
		assert.Equal(t, "America/New_York", user.Location().String())
	})
}

func TestSignIn_VerifiesHashWithItsStoredCost(t *testing.T) {
	db := databasetest.Open(t)
	createLedger := func(*gorm.DB, string) error { return nil }
	user := &identity.User{Email: email}
	require.NoError(t, identity.NewStore(db, identity.DefaultHashCost, createLedger).Create(t.Context(), user, password))
	assert.Regexp(t, `^\$argon2id\$v=19\$m=19456,t=2,p=1\$`, user.PasswordHash)

	f := fixture{identity.NewAuth(identity.NewStore(db, identity.TestHashCost, createLedger), &url.URL{}, ""), t}
	assert.Empty(t, f.tryPassword("cafe\u0301 au lait", browser.Address), "the decomposed form of the password must match")
}

func TestSignIn_ThrottlesFailuresPerAccountAndNetwork(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		f.createUser()
		for i := range 10 {
			require.Empty(t, f.tryPassword(password, "2001:db8::1"), "a success must not count")
			require.Equal(t, api.CodeForbidden, f.tryPassword("wrong", fmt.Sprint("2001:db8::", i+1)))
		}
		assert.Empty(t, f.tryPassword(password, "2001:db8:0:1::1"), "another /64 has its own counter")

		time.Sleep(14 * time.Minute)
		_, err := f.SignIn(t.Context(), email, identity.Credentials{Password: password}, identity.Browser{Address: "2001:db8::ff"})
		var apiErr *api.Error
		require.ErrorAs(t, err, &apiErr)
		assert.Equal(t, api.CodeRateLimited, apiErr.Code)
		assert.Equal(t, 60, apiErr.Details["retry_after_seconds"])

		time.Sleep(time.Minute)
		assert.Empty(t, f.tryPassword(password, "2001:db8::1"))
	})
}

func TestResumeSession_RequiresBrowserKeyAndExpires(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		user := f.createUser()
		token := f.signIn("")
		f.requireSignedOut(token, "")
		time.Sleep(30*24*time.Hour - time.Second)
		require.NoError(t, f.DeleteExpired(t.Context()))
		assert.Equal(t, user.ID, f.resumeSession(token).User.ID)
		time.Sleep(time.Second)
		f.requireSignedOut(token, browser.Key)
	})
}

func TestConsumeSignIn_AuthorizesOnePurposeOnceWithinFiveMinutes(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		f.createUser()
		consume := func(session *identity.Session, purpose string) bool {
			consumed, err := f.ConsumeSignIn(t.Context(), session, purpose)
			require.NoError(t, err)
			return consumed
		}
		token := f.signIn("export")
		session := f.resumeSession(token)
		concurrentCopy := f.resumeSession(token)
		assert.False(t, consume(session, "approve"))
		assert.True(t, consume(session, "export"))
		assert.False(t, consume(concurrentCopy, "export"))

		session = f.resumeSession(f.signIn("export"))
		time.Sleep(5 * time.Minute)
		assert.False(t, consume(session, "export"))
	})
}

func TestChangePassword_DeletesOtherSessions(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		f.createUser()
		current := f.signIn("")
		other := f.signIn("")
		require.NoError(t, f.ChangePassword(t.Context(), f.resumeSession(current), "a new password"))
		f.resumeSession(current)
		f.requireSignedOut(other, browser.Key)
		assert.Equal(t, api.CodeForbidden, f.tryPassword(password, browser.Address))
		assert.Empty(t, f.tryPassword("a new password", browser.Address))
	})
}

func TestCreateFirstUser_RequiresUnexpiredLinkAndNoUser(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		createToken := func() string {
			link, err := f.CreateSetupLink(t.Context())
			require.NoError(t, err)
			return strings.TrimPrefix(link, origin+"/setup?token=")
		}
		createUser := func(token, email string) api.Code {
			return api.CodeOf(f.CreateFirstUser(t.Context(), token, &identity.User{Email: email}, password))
		}
		expired := createToken()
		time.Sleep(30 * time.Minute)
		assert.Equal(t, api.CodeForbidden, createUser(expired, email))

		unused := createToken()
		assert.Empty(t, createUser(createToken(), email))
		assert.Equal(t, api.CodeForbidden, createUser(unused, "other@example.com"))
		assert.Empty(t, createToken())
	})
}

func TestSignUp_RequiresAccessCode(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		user := &identity.User{Email: email}
		assert.Equal(t, api.CodeForbidden, api.CodeOf(f.SignUp(t.Context(), "wrong", user, password, browser)))
		disabled := identity.NewAuth(f.Store, &url.URL{}, "")
		assert.Equal(t, api.CodeForbidden, api.CodeOf(disabled.SignUp(t.Context(), "", user, password, browser)))
		require.NoError(t, f.SignUp(t.Context(), accessCode, user, password, browser))
		assert.True(t, user.MayConnect)
	})
}

func TestReauthenticate_RequiresPasskeyOnceUserHasOne(t *testing.T) {
	runWithAuth(t, func(t *testing.T, f fixture) {
		user := f.createUser()
		token := f.signIn("")
		session := f.resumeSession(token)
		require.NoError(t, f.Reauthenticate(t.Context(), session, identity.Credentials{Password: password}))

		party := virtualwebauthn.RelyingParty{ID: "money.example.com", Origin: origin}
		authenticator := virtualwebauthn.NewAuthenticatorWithOptions(virtualwebauthn.AuthenticatorOptions{UserHandle: []byte(user.ID)})
		credential := virtualwebauthn.NewCredential(virtualwebauthn.KeyTypeEC2)
		creation, err := virtualwebauthn.ParseAttestationOptions(f.encodeOptions(f.BeginPasskeyRegistration(t.Context(), session)))
		require.NoError(t, err)
		require.NoError(t, f.AddPasskey(t.Context(), session, "Laptop", virtualwebauthn.CreateAttestationResponse(party, authenticator, credential, *creation)))

		session = f.resumeSession(token)
		require.Error(t, f.Reauthenticate(t.Context(), session, identity.Credentials{Password: password}))
		assert.Empty(t, f.resumeSession(f.signIn("export")).Purpose, "a password sign-in must not authorize a request")

		request, err := virtualwebauthn.ParseAssertionOptions(f.encodeOptions(f.BeginPasskeyReauthentication(t.Context(), session, "export")))
		require.NoError(t, err)
		assertion := virtualwebauthn.CreateAssertionResponse(party, authenticator, credential, *request)
		require.Error(t, f.Reauthenticate(t.Context(), session, identity.Credentials{Passkey: assertion, Purpose: "approve"}))
		require.NoError(t, f.Reauthenticate(t.Context(), session, identity.Credentials{Passkey: assertion, Purpose: "export"}))
		require.Error(t, f.Reauthenticate(t.Context(), session, identity.Credentials{Passkey: assertion, Purpose: "export"}), "replay")
	})
}
