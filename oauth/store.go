package oauth

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"time"

	"github.com/ory/fosite"
	"gorm.io/gorm"
)

// token is an authorization code, access token or refresh token. A used token is stored until it expires,
// so that a replay can be detected.
type token struct {
	Hash      string `gorm:"primaryKey"`
	Kind      fosite.TokenType
	GrantID   string
	Grant     grant
	ExpiresAt time.Time
	SpentAt   *time.Time

	// These fields are set only for an authorization code.
	RedirectURI   string
	CodeChallenge string
}

func (token) TableName() string { return "oauth_tokens" }

// session passes a token's grant through fosite.
type session struct {
	fosite.DefaultSession
	grant grant
}

func (s *session) Clone() fosite.Session {
	clone := *s
	clone.ExpiresAt = maps.Clone(s.ExpiresAt)
	return &clone
}

// toFositeRequest converts t to a fosite request. The request id is the grant id.
func (t *token) toFositeRequest() fosite.Requester {
	return &fosite.Request{
		ID: t.GrantID, Client: newFositeClient(t.Grant.ClientID), Session: &session{grant: t.Grant},
		Form: url.Values{
			"redirect_uri":          {t.RedirectURI},
			"code_challenge":        {t.CodeChallenge},
			"code_challenge_method": {"S256"},
		},
	}
}

// store implements fosite's storage interfaces.
type store struct {
	// fosite requires a ClientManager for its request parser and client authentication. This package
	// replaces both, so it is never called.
	fosite.ClientManager

	db Database
}

type transactionKey struct{}

// withTransaction runs fn in a transaction. Store calls that receive fn's context join that transaction.
func (s *store) withTransaction(ctx context.Context, fn func(context.Context, *gorm.DB) error) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return fn(context.WithValue(ctx, transactionKey{}, tx), tx) })
}

func (s *store) query(ctx context.Context) *gorm.DB {
	if tx, ok := ctx.Value(transactionKey{}).(*gorm.DB); ok {
		return tx
	}
	return s.db.Query(ctx)
}

func (s *store) write(ctx context.Context, fn func(*gorm.DB) error) error {
	if tx, ok := ctx.Value(transactionKey{}).(*gorm.DB); ok {
		return fn(tx)
	}
	return s.db.Write(ctx, fn)
}

func (s *store) createToken(ctx context.Context, kind fosite.TokenType, hashed string, request fosite.Requester, lifetime time.Duration) error {
	return s.write(ctx, func(tx *gorm.DB) error {
		return tx.Omit("Grant").Create(&token{
			Hash: hashed, Kind: kind, GrantID: request.GetID(), ExpiresAt: s.db.Now().Add(lifetime),
			RedirectURI: request.GetRequestForm().Get("redirect_uri"),
		}).Error
	})
}

func (s *store) findToken(ctx context.Context, kind fosite.TokenType, hashed string) (*token, error) {
	var t token
	err := s.query(ctx).InnerJoins("Grant").Take(&t, "hash = ? AND kind = ? AND oauth_tokens.expires_at > ?", hashed, kind, s.db.Now()).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, fosite.ErrNotFound
	}
	return &t, err
}

func (s *store) exec(ctx context.Context, statement string, values ...any) error {
	return s.write(ctx, func(tx *gorm.DB) error { return tx.Exec(statement, values...).Error })
}

func (s *store) CreateAuthorizeCodeSession(ctx context.Context, hashed string, request fosite.Requester) error {
	return s.createToken(ctx, fosite.AuthorizeCode, hashed, request, codeLifetime)
}

// GetAuthorizeCodeSession returns a used code together with an error, which makes fosite revoke its grant.
func (s *store) GetAuthorizeCodeSession(ctx context.Context, hashed string, _ fosite.Session) (fosite.Requester, error) {
	code, err := s.findToken(ctx, fosite.AuthorizeCode, hashed)
	if err != nil {
		return nil, err
	} else if code.SpentAt != nil {
		return code.toFositeRequest(), fosite.ErrInvalidatedAuthorizeCode
	}
	return code.toFositeRequest(), nil
}

// InvalidateAuthorizeCodeSession marks a code as used. A code cannot be used twice: fosite reloads it just
// before this call, while the exchange holds the grant's row lock.
func (s *store) InvalidateAuthorizeCodeSession(ctx context.Context, hashed string) error {
	return s.markUsed(ctx, hashed)
}

// markUsed records the time of a token's first use, which starts a refresh token's grace period.
func (s *store) markUsed(ctx context.Context, hashed string) error {
	return s.exec(ctx, "UPDATE oauth_tokens SET spent_at = ? WHERE hash = ? AND spent_at IS NULL", s.db.Now(), hashed)
}

func (s *store) CreatePKCERequestSession(ctx context.Context, hashed string, request fosite.Requester) error {
	return s.setChallenge(ctx, hashed, request.GetRequestForm().Get("code_challenge"))
}

func (s *store) GetPKCERequestSession(ctx context.Context, hashed string, _ fosite.Session) (fosite.Requester, error) {
	code, err := s.findToken(ctx, fosite.AuthorizeCode, hashed)
	if err != nil {
		return nil, err
	} else if code.CodeChallenge == "" {
		return nil, fosite.ErrNotFound
	}
	return code.toFositeRequest(), nil
}

// DeletePKCERequestSession clears the code challenge, so that each code allows one verifier attempt.
func (s *store) DeletePKCERequestSession(ctx context.Context, hashed string) error {
	return s.setChallenge(ctx, hashed, "")
}

func (s *store) setChallenge(ctx context.Context, hashed, challenge string) error {
	return s.exec(ctx, "UPDATE oauth_tokens SET code_challenge = ? WHERE hash = ?", challenge, hashed)
}

func (s *store) CreateAccessTokenSession(ctx context.Context, hashed string, request fosite.Requester) error {
	return s.createToken(ctx, fosite.AccessToken, hashed, request, accessLifetime)
}

func (s *store) GetAccessTokenSession(ctx context.Context, hashed string, _ fosite.Session) (fosite.Requester, error) {
	access, err := s.findToken(ctx, fosite.AccessToken, hashed)
	if err != nil {
		return nil, err
	}
	return access.toFositeRequest(), nil
}

func (s *store) CreateRefreshTokenSession(ctx context.Context, hashed, _ string, request fosite.Requester) error {
	return s.createToken(ctx, fosite.RefreshToken, hashed, request, refreshLifetime)
}

// GetRefreshTokenSession returns a token whose grace period has ended together with an error, which makes
// fosite revoke its grant. A revocation passes a nil refreshSession and receives no error, because the
// error would abort it and leave the grant valid.
func (s *store) GetRefreshTokenSession(ctx context.Context, hashed string, refreshSession fosite.Session) (fosite.Requester, error) {
	refresh, err := s.findToken(ctx, fosite.RefreshToken, hashed)
	if err != nil {
		return nil, err
	} else if refreshSession != nil && refresh.SpentAt != nil && s.db.Now().Sub(*refresh.SpentAt) > refreshGracePeriod {
		return refresh.toFositeRequest(), fosite.ErrInactiveToken
	}
	return refresh.toFositeRequest(), nil
}

// RotateRefreshToken marks a refresh token as used. The grant's other tokens remain valid, because another
// process of the client may be using them.
func (s *store) RotateRefreshToken(ctx context.Context, _, hashed string) error {
	return s.markUsed(ctx, hashed)
}

// RevokeRefreshToken deletes the grant and all its tokens in one atomic statement.
func (s *store) RevokeRefreshToken(ctx context.Context, grantID string) error {
	return s.exec(ctx, "DELETE FROM oauth_grants WHERE id = ?", grantID)
}

// fosite calls these methods only together with RevokeRefreshToken, which deletes the tokens. If a
// replayed token were deleted first and the revocation then failed, the replay could no longer be
// detected.

func (*store) RevokeAccessToken(context.Context, string) error         { return nil }
func (*store) DeleteAccessTokenSession(context.Context, string) error  { return nil }
func (*store) DeleteRefreshTokenSession(context.Context, string) error { return nil }
