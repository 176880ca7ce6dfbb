package identity

import (
	"context"
	"errors"
	"math"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/throttle"
)

var attemptTable = throttle.Table{
	Name: "guess_counts", SubjectColumn: "subject", CountColumn: "guesses", ExpiryColumn: "resets_at", Window: 15 * time.Minute,
}

// attemptLimit is the number of failed attempts that subject may make in one window.
type attemptLimit struct {
	subject     string
	maxAttempts int
}

// throttleAttempt calls verify unless one of limits has been reached. It increments the counters first
// and decrements them after a success, so that concurrent attempts cannot exceed a limit.
func (a *Auth) throttleAttempt(ctx context.Context, limits []attemptLimit, verify func() error) error {
	if err := a.countAttempt(ctx, limits...); err != nil {
		return err
	}
	if err := verify(); err != nil {
		return err
	}
	return a.db.Write(ctx, func(tx *gorm.DB) error {
		for _, limit := range limits { // same order as countAttempt, to avoid a deadlock
			if err := attemptTable.Decrement(tx, secret.Hash(limit.subject)); err != nil {
				return err
			}
		}
		return nil
	})
}

// countAttempt increments the counters of all limits. If one has been reached, it increments none and
// returns a RATE_LIMITED error.
func (a *Auth) countAttempt(ctx context.Context, limits ...attemptLimit) error {
	err := a.db.Write(ctx, func(tx *gorm.DB) error {
		for _, limit := range limits {
			if err := attemptTable.Increment(tx, secret.Hash(limit.subject), limit.maxAttempts); err != nil {
				return err
			}
		}
		return nil
	})
	if limitErr, ok := errors.AsType[*throttle.LimitError](err); ok {
		return api.Errorf(api.CodeRateLimited, "Too many attempts. Try again in %.0f min.", math.Ceil(limitErr.RetryAfter.Minutes())).
			With("retry_after_seconds", int(math.Ceil(limitErr.RetryAfter.Seconds())))
	}
	return err
}
