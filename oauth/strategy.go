package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/ory/fosite"

	"github.com/finfence/finfence/shared/api"
)

// The prefixes let users and secret scanners recognize a credential.
const (
	refreshTokenPrefix = "ff_rt_"
	codePrefix         = "ff_ac_"
	clientSecretPrefix = "ff_cs_"
)

// newSecret returns a credential of prefix and 260 random bits, and the hash to store for it.
func newSecret(prefix string) (secret, hashed string) {
	secret = prefix + rand.Text() + rand.Text()
	return secret, hashSecret(secret)
}

func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// tokenStrategy implements fosite's CoreStrategy for opaque tokens that are stored as hashes. The store
// returns a token only for an exact match and before its expiry, so the Validate methods have nothing to
// check.
type tokenStrategy struct{}

func generateToken(prefix string) (secret, hashed string, err error) {
	secret, hashed = newSecret(prefix)
	return secret, hashed, nil
}

func (tokenStrategy) GenerateAuthorizeCode(context.Context, fosite.Requester) (string, string, error) {
	return generateToken(codePrefix)
}

func (tokenStrategy) GenerateAccessToken(context.Context, fosite.Requester) (string, string, error) {
	return generateToken(api.AccessTokenPrefix)
}

func (tokenStrategy) GenerateRefreshToken(context.Context, fosite.Requester) (string, string, error) {
	return generateToken(refreshTokenPrefix)
}

func (tokenStrategy) AuthorizeCodeSignature(_ context.Context, code string) string {
	return hashSecret(code)
}
func (tokenStrategy) AccessTokenSignature(_ context.Context, token string) string {
	return hashSecret(token)
}
func (tokenStrategy) RefreshTokenSignature(_ context.Context, token string) string {
	return hashSecret(token)
}

func (tokenStrategy) ValidateAuthorizeCode(context.Context, fosite.Requester, string) error {
	return nil
}
func (tokenStrategy) ValidateAccessToken(context.Context, fosite.Requester, string) error { return nil }
func (tokenStrategy) ValidateRefreshToken(context.Context, fosite.Requester, string) error {
	return nil
}
