package identity

import (
	"context"
	"errors"
	"net/url"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/throttle"
)

// Auth implements sign-up, sign-in, and the reauthentication that is required to widen an agent's access.
type Auth struct {
	*Store
	baseURL    *url.URL
	accessCode string
}

// NewAuth returns an Auth for the server at baseURL. An empty accessCode disables sign-up.
func NewAuth(users *Store, baseURL *url.URL, accessCode string) *Auth {
	return &Auth{Store: users, baseURL: baseURL, accessCode: accessCode}
}

// Browser identifies the client of a request.
type Browser struct {
	Address, UserAgent string
	// Key is an optional browser secret. A session that was created with it cannot be resumed without it.
	Key string
}

// Credentials are the values that a user submits to authenticate.
type Credentials struct {
	Password string
	// Passkey is a WebAuthn assertion in JSON.
	Passkey string
	// Purpose identifies the request that the credentials authorize.
	Purpose string
}

// SignIn verifies credentials.Passkey or, if it is empty, email and credentials.Password, and returns the
// token of a new session. The session can authorize credentials.Purpose once, provided that the sign-in
// used the factor that Reauthenticate requires.
func (a *Auth) SignIn(ctx context.Context, email string, credentials Credentials, browser Browser) (token string, err error) {
	if credentials.Passkey != "" {
		userID, err := a.verifyPasskey(ctx, credentials.Passkey, signInPurpose, "")
		if err != nil {
			return "", err
		}
		return a.startSession(ctx, userID, credentials.Purpose, browser)
	}

	// The lowest limit applies to the account and network pair, so that an attacker cannot easily lock a
	// user out.
	email = normalizeEmail(email)
	network := throttle.NetworkOf(browser.Address)
	limits := []attemptLimit{{"account " + email + " from " + network, 10}, {"account " + email, 50}, {"network " + network, 50}}
	var user User
	err = a.throttleAttempt(ctx, limits, func() error {
		if err := a.db.Query(ctx).Limit(1).Find(&user, "email = ?", email).Error; err != nil {
			return err
		}
		if !a.verifyPassword(user.PasswordHash, credentials.Password) {
			return api.Errorf(api.CodeForbidden, "That email address and password do not match.")
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	passkeys, err := a.ListPasskeys(ctx, user.ID)
	if err != nil {
		return "", err
	}
	if len(passkeys) > 0 {
		credentials.Purpose = ""
	}
	return a.startSession(ctx, user.ID, credentials.Purpose, browser)
}

// Reauthenticate verifies credentials for the user of session. It requires a passkey if the user has one,
// and the password otherwise.
func (a *Auth) Reauthenticate(ctx context.Context, session *Session, credentials Credentials) error {
	if session.HasPasskey {
		if credentials.Passkey == "" {
			return newForbiddenError("passkey", "This takes your passkey. Send the form again to use it.")
		}
		_, err := a.verifyPasskey(ctx, credentials.Passkey, formatReauthenticationPurpose(session, credentials.Purpose), session.UserID)
		return err
	}
	if credentials.Password == "" {
		return newForbiddenError("password", "Enter your password to confirm this.")
	}
	// The counter is keyed by the password hash, so that a password reset ends a lockout.
	return a.throttleAttempt(ctx, []attemptLimit{{"confirm " + session.User.PasswordHash, 10}}, func() error {
		if !a.verifyPassword(session.User.PasswordHash, credentials.Password) {
			return newForbiddenError("password", "That is not your password.")
		}
		return nil
	})
}

// DeleteExpired deletes expired sessions, challenges and attempt counters.
func (a *Auth) DeleteExpired(ctx context.Context) error {
	return a.db.Write(ctx, func(tx *gorm.DB) error {
		now := tx.NowFunc()
		return errors.Join(
			tx.Delete(&Session{}, "created_at <= ?", now.Add(-SessionLifetime)).Error,
			tx.Delete(&challenge{}, "expires_at <= ?", now).Error,
			attemptTable.DeleteExpired(tx),
		)
	})
}

func newForbiddenError(field, message string) error {
	return api.Errorf(api.CodeForbidden, "%s", message).With("field", field)
}
