package identity

import (
	"context"
	"encoding/json"
	"net"
	"time"
	"unicode/utf8"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/throttle"
)

const (
	challengeLifetime    = 5 * time.Minute
	maxPasskeyNameLength = 60
	signInPurpose        = "sign in"
)

var errInvalidPasskey = newForbiddenError("passkey", "The passkey was not accepted. Try again.")

// Passkey is a WebAuthn credential. A user who has one must reauthenticate with it instead of the
// password.
type Passkey struct {
	ID         string
	UserID     string
	Name       string
	Credential webauthn.Credential `gorm:"serializer:json"`
	CreatedAt  time.Time
	LastUsedAt *time.Time
}

func passkeyID(credentialID []byte) string { return secret.Hash(string(credentialID)) }

func formatReauthenticationPurpose(session *Session, purpose string) string {
	return "confirm " + session.ID + " " + purpose
}

func formatRegistrationPurpose(session *Session) string { return "add " + session.ID }

// webAuthnUser implements webauthn.User.
type webAuthnUser struct {
	id, email string
	passkeys  []Passkey
}

func (h webAuthnUser) WebAuthnID() []byte          { return []byte(h.id) }
func (h webAuthnUser) WebAuthnName() string        { return h.email }
func (h webAuthnUser) WebAuthnDisplayName() string { return h.email }

func (h webAuthnUser) WebAuthnCredentials() []webauthn.Credential {
	credentials := make([]webauthn.Credential, len(h.passkeys))
	for i, passkey := range h.passkeys {
		credentials[i] = passkey.Credential
	}
	return credentials
}

// newRelyingParty returns a relying party that requires user verification, so that possession of the
// device is not sufficient.
func (a *Auth) newRelyingParty() (*webauthn.WebAuthn, error) {
	if net.ParseIP(a.baseURL.Hostname()) != nil {
		return nil, api.Errorf(api.CodeConflict, "Passkeys do not work at an IP address. Set FF_BASE_URL to a name, such as localhost.")
	}
	return webauthn.New(&webauthn.Config{
		RPID: a.baseURL.Hostname(), RPDisplayName: "Finfence", RPOrigins: []string{a.baseURL.Scheme + "://" + a.baseURL.Host},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: new(true),
			UserVerification: protocol.VerificationRequired,
		},
	})
}

// ListPasskeys returns the passkeys of userID, oldest first.
func (a *Auth) ListPasskeys(ctx context.Context, userID string) ([]Passkey, error) {
	var passkeys []Passkey
	err := a.db.Query(ctx).Order("created_at").Find(&passkeys, "user_id = ?", userID).Error
	return passkeys, err
}

// BeginPasskeySignIn returns the options for navigator.credentials.get. Any user's passkey can respond.
func (a *Auth) BeginPasskeySignIn(ctx context.Context, browser Browser) (any, error) {
	if err := a.countAttempt(ctx, attemptLimit{"passkey " + throttle.NetworkOf(browser.Address), 100}); err != nil {
		return nil, err
	}
	return a.beginCeremony(ctx, signInPurpose, func(party *webauthn.WebAuthn) (any, *webauthn.SessionData, error) {
		return party.BeginDiscoverableLogin()
	})
}

// BeginPasskeyReauthentication returns the options for navigator.credentials.get. The resulting assertion
// is valid only for purpose and only in session.
func (a *Auth) BeginPasskeyReauthentication(ctx context.Context, session *Session, purpose string) (any, error) {
	passkeys, err := a.ListPasskeys(ctx, session.UserID)
	if err != nil {
		return nil, err
	}
	if len(passkeys) == 0 {
		return nil, api.Errorf(api.CodeConflict, "You no longer have a passkey. Reload the page.")
	}
	return a.beginCeremony(ctx, formatReauthenticationPurpose(session, purpose), func(party *webauthn.WebAuthn) (any, *webauthn.SessionData, error) {
		return party.BeginLogin(webAuthnUser{id: session.UserID, passkeys: passkeys})
	})
}

// BeginPasskeyRegistration returns the options for navigator.credentials.create.
func (a *Auth) BeginPasskeyRegistration(ctx context.Context, session *Session) (any, error) {
	passkeys, err := a.ListPasskeys(ctx, session.UserID)
	if err != nil {
		return nil, err
	}
	user := webAuthnUser{id: session.UserID, email: session.User.Email, passkeys: passkeys}
	return a.beginCeremony(ctx, formatRegistrationPurpose(session), func(party *webauthn.WebAuthn) (any, *webauthn.SessionData, error) {
		return party.BeginRegistration(user, webauthn.WithExclusions(webauthn.Credentials(user.WebAuthnCredentials()).CredentialDescriptors()))
	})
}

// beginCeremony calls start, stores the ceremony's state as a challenge for purpose, and returns the browser options.
func (a *Auth) beginCeremony(ctx context.Context, purpose string, start func(*webauthn.WebAuthn) (any, *webauthn.SessionData, error)) (any, error) {
	party, err := a.newRelyingParty()
	if err != nil {
		return nil, err
	}
	options, ceremony, err := start(party)
	if err != nil {
		return nil, err
	}
	state, err := json.Marshal(ceremony)
	if err != nil {
		return nil, err
	}
	return options, a.storeChallenge(ctx, ceremony.Challenge, purpose, string(state), challengeLifetime)
}

// finishCeremony consumes challenge and calls verify with its stored ceremony state, in one transaction.
func (a *Auth) finishCeremony(ctx context.Context, challenge, purpose string, verify func(*gorm.DB, *webauthn.WebAuthn, webauthn.SessionData) error) error {
	party, err := a.newRelyingParty()
	if err != nil {
		return err
	}
	return a.db.Write(ctx, func(tx *gorm.DB) error {
		state, ok, err := consumeChallenge(tx, challenge, purpose)
		if err != nil {
			return err
		}
		var ceremony webauthn.SessionData
		if !ok || json.Unmarshal([]byte(state), &ceremony) != nil {
			return errInvalidPasskey
		}
		return verify(tx, party, ceremony)
	})
}

// AddPasskey stores the credential in response, the browser's result for BeginPasskeyRegistration. The
// caller must have reauthenticated the user.
func (a *Auth) AddPasskey(ctx context.Context, session *Session, name, response string) error {
	if name == "" || utf8.RuneCountInString(name) > maxPasskeyNameLength {
		return api.Invalid("name", "Give the passkey a name of up to %d characters.", maxPasskeyNameLength)
	}
	created, err := protocol.ParseCredentialCreationResponseBytes([]byte(response))
	if err != nil {
		return errInvalidPasskey
	}
	err = a.finishCeremony(ctx, created.Response.CollectedClientData.Challenge, formatRegistrationPurpose(session),
		func(tx *gorm.DB, party *webauthn.WebAuthn, ceremony webauthn.SessionData) error {
			credential, err := party.CreateCredential(webAuthnUser{id: session.UserID}, ceremony, created)
			if err != nil {
				return errInvalidPasskey
			}
			return tx.Create(&Passkey{ID: passkeyID(credential.ID), UserID: session.UserID, Name: name, Credential: *credential}).Error
		})
	if database.IsDuplicate(err) {
		return api.Errorf(api.CodeConflict, "That passkey has been added already.")
	}
	return err
}

// RemovePasskey deletes passkey id of userID. The caller must have reauthenticated the user.
func (a *Auth) RemovePasskey(ctx context.Context, userID, id string) error {
	return a.db.Exec(ctx, "DELETE FROM passkeys WHERE user_id = ? AND id = ?", userID, id)
}

// verifyPasskey verifies the assertion in response against a challenge issued for purpose, and returns the
// id of the passkey's owner. If userID is not empty, the passkey must belong to that user.
func (a *Auth) verifyPasskey(ctx context.Context, response, purpose, userID string) (string, error) {
	assertion, err := protocol.ParseCredentialRequestResponseBytes([]byte(response))
	if err != nil {
		return "", errInvalidPasskey
	}
	var passkey Passkey
	err = a.finishCeremony(ctx, assertion.Response.CollectedClientData.Challenge, purpose,
		func(tx *gorm.DB, party *webauthn.WebAuthn, ceremony webauthn.SessionData) error {
			if err := tx.Where(&Passkey{ID: passkeyID(assertion.RawID), UserID: userID}).Take(&passkey).Error; err != nil {
				return err
			}
			// The query identified the passkey's owner, who is unknown when a sign-in ceremony begins.
			ceremony.UserID = []byte(passkey.UserID)
			ceremony.AllowedCredentialIDs = nil
			credential, err := party.ValidateLogin(webAuthnUser{id: passkey.UserID, passkeys: []Passkey{passkey}}, ceremony, assertion)
			if err != nil || credential.Authenticator.CloneWarning {
				return errInvalidPasskey
			}
			return tx.Model(&passkey).Updates(Passkey{Credential: *credential, LastUsedAt: new(tx.NowFunc())}).Error
		})
	if database.IsNotFound(err) {
		return "", newForbiddenError("passkey", "This server does not know that passkey.")
	}
	return passkey.UserID, err
}
