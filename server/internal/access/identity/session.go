package identity

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

const (
	// SessionLifetime is how long a browser stays signed in.
	SessionLifetime = 30 * 24 * time.Hour
	// signInAuthorizationWindow is how long a sign-in can authorize the request that prompted it.
	signInAuthorizationWindow = 5 * time.Minute
	// lastSeenUpdateInterval avoids a database write for every page view.
	lastSeenUpdateInterval = 10 * time.Minute
)

// ErrSignedOut indicates that a token matches no unexpired session.
var ErrSignedOut = errors.New("not signed in")

// Session is one signed-in browser.
type Session struct {
	ID        string
	UserID    string
	TokenHash string
	// Purpose identifies the request that prompted the sign-in. ConsumeSignIn clears it.
	Purpose    string
	Address    string
	UserAgent  string
	CreatedAt  time.Time
	LastSeenAt time.Time

	// ResumeSession sets these fields.
	User       *User `gorm:"-"`
	HasPasskey bool  `gorm:"->"`
}

// CanAuthorize reports whether the session's sign-in can still authorize purpose at the time now.
func (s *Session) CanAuthorize(purpose string, now time.Time) bool {
	return purpose != "" && s.Purpose == purpose && now.Sub(s.CreatedAt) < signInAuthorizationWindow
}

func (a *Auth) startSession(ctx context.Context, userID, purpose string, browser Browser) (string, error) {
	token := secret.Token("ff_ses_")
	return token, a.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Create(&Session{
			ID: database.NewID(), UserID: userID, TokenHash: secret.Hash(token + browser.Key), Purpose: purpose, LastSeenAt: tx.NowFunc(),
			Address: browser.Address, UserAgent: fmt.Sprintf("%.300s", strings.ToValidUTF8(browser.UserAgent, "")),
		}).Error
	})
}

func queryUnexpiredSessions(tx *gorm.DB) *gorm.DB {
	return tx.Model(&Session{}).Where("created_at > ?", tx.NowFunc().Add(-SessionLifetime))
}

// ResumeSession returns the session of token, with its user. key must be the Browser.Key that the session
// was created with. It returns ErrSignedOut if there is no such session.
func (a *Auth) ResumeSession(ctx context.Context, token, key string) (*Session, error) {
	var session Session
	err := a.db.Read(ctx, func(tx *gorm.DB) error {
		err := queryUnexpiredSessions(tx).Select("*, EXISTS (SELECT 1 FROM passkeys WHERE passkeys.user_id = sessions.user_id) AS has_passkey").
			Take(&session, "token_hash = ?", secret.Hash(token+key)).Error
		if err != nil {
			return err
		}
		return tx.Take(&session.User, "id = ?", session.UserID).Error
	})
	if database.IsNotFound(err) {
		return nil, ErrSignedOut
	}
	if now := a.db.Now(); err == nil && now.Sub(session.LastSeenAt) > lastSeenUpdateInterval {
		err = a.db.Exec(ctx, "UPDATE sessions SET last_seen_at = ? WHERE id = ?", now, session.ID)
	}
	return &session, err
}

// ConsumeSignIn reports whether the sign-in of session authorizes purpose. It returns true at most once
// per session.
func (a *Auth) ConsumeSignIn(ctx context.Context, session *Session, purpose string) (consumed bool, err error) {
	if !session.CanAuthorize(purpose, a.db.Now()) {
		return false, nil
	}
	session.Purpose = ""
	rowCount, err := a.db.ExecCount(ctx, "UPDATE sessions SET purpose = '' WHERE id = ? AND purpose = ?", session.ID, purpose)
	return rowCount == 1, err
}

// ListSessions returns the unexpired sessions of userID, most recently used first.
func (a *Auth) ListSessions(ctx context.Context, userID string) ([]Session, error) {
	var sessions []Session
	err := queryUnexpiredSessions(a.db.Query(ctx)).Order("last_seen_at DESC").Find(&sessions, "user_id = ?", userID).Error
	return sessions, err
}

// SignOut deletes session sessionID of userID.
func (a *Auth) SignOut(ctx context.Context, userID, sessionID string) error {
	return a.db.Exec(ctx, "DELETE FROM sessions WHERE user_id = ? AND id = ?", userID, sessionID)
}
