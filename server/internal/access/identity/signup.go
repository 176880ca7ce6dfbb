package identity

import (
	"context"
	"crypto/subtle"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/throttle"
)

// SetupLinkLifetime is how long the link that creates the first user is valid.
const SetupLinkLifetime = 30 * time.Minute

const setupPurpose = "set up"

var errInvalidSetupLink = api.Errorf(api.CodeForbidden,
	"This set-up link has been used or has run out. If the server has no user yet, restart it for a new link, or run “finfence user add”.")

// HasUsers reports whether the first user has been created.
func (s *Store) HasUsers(ctx context.Context) (exist bool, err error) {
	err = s.db.Query(ctx).Raw("SELECT EXISTS (SELECT 1 FROM users)").Scan(&exist).Error
	return exist, err
}

// CreateSetupLink returns a URL that creates the first user, or "" if a user exists.
func (a *Auth) CreateSetupLink(ctx context.Context) (string, error) {
	if exist, err := a.HasUsers(ctx); exist || err != nil {
		return "", err
	}
	token := secret.Token("")
	return a.baseURL.String() + "/setup?token=" + token, a.storeChallenge(ctx, token, setupPurpose, "", SetupLinkLifetime)
}

// CheckSetupLink returns an error if CreateFirstUser would reject token. It does not consume token.
func (a *Auth) CheckSetupLink(ctx context.Context, token string) error {
	var validCount int64
	err := a.db.Query(ctx).Model(&challenge{}).
		Where("hash = ? AND purpose = ? AND expires_at > ?", secret.Hash(token), setupPurpose, a.db.Now()).
		Where("NOT EXISTS (SELECT 1 FROM users)").Count(&validCount).Error
	if err == nil && validCount == 0 {
		return errInvalidSetupLink
	}
	return err
}

// CreateFirstUser consumes the setup token and creates user, with the right to connect agents.
func (a *Auth) CreateFirstUser(ctx context.Context, token string, user *User, password string) error {
	if err := a.CheckSetupLink(ctx, token); err != nil {
		return err
	}
	user.MayConnect = true
	return a.create(ctx, user, password, func(tx *gorm.DB) error {
		_, ok, err := consumeChallenge(tx, token, setupPurpose)
		if err == nil && !ok {
			return errInvalidSetupLink
		}
		return err
	})
}

// SignUpOpen reports whether the operator has set an access code.
func (a *Auth) SignUpOpen() bool { return a.accessCode != "" }

// SignUp creates user, with the right to connect agents, if accessCode matches the server's access code.
func (a *Auth) SignUp(ctx context.Context, accessCode string, user *User, password string, browser Browser) error {
	err := a.throttleAttempt(ctx, []attemptLimit{{"sign up " + throttle.NetworkOf(browser.Address), 10}, {"sign up", 200}}, func() error {
		if !a.SignUpOpen() || subtle.ConstantTimeCompare([]byte(secret.Hash(accessCode)), []byte(secret.Hash(a.accessCode))) != 1 {
			return newForbiddenError("access_code", "That is not this server's access code.")
		}
		return nil
	})
	if err != nil {
		return err
	}
	user.MayConnect = true
	return a.Create(ctx, user, password)
}
