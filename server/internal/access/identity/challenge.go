package identity

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/secret"
)

// challenge is a single-use random value that the server issued for one purpose.
type challenge struct {
	Hash      string `gorm:"primaryKey"`
	Purpose   string
	State     string
	ExpiresAt time.Time
}

func (a *Auth) storeChallenge(ctx context.Context, value, purpose, state string, lifetime time.Duration) error {
	return a.db.Write(ctx, func(tx *gorm.DB) error {
		return tx.Create(&challenge{Hash: secret.Hash(value), Purpose: purpose, State: state, ExpiresAt: tx.NowFunc().Add(lifetime)}).Error
	})
}

// consumeChallenge deletes the unexpired challenge with value and purpose, and returns its stored state.
// ok is false if there is none.
func consumeChallenge(tx *gorm.DB, value, purpose string) (state string, ok bool, err error) {
	result := tx.Raw("DELETE FROM challenges WHERE hash = ? AND purpose = ? AND expires_at > ? RETURNING state",
		secret.Hash(value), purpose, tx.NowFunc()).Scan(&state)
	return state, result.RowsAffected == 1, result.Error
}
