package purchase

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rail"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// Service prepares, approves, executes and reconciles purchases. All its state is in the database.
type Service struct {
	DB     *database.DB
	Ledger *ledger.Store
	// Rails lists the rail for new purchases first. The others only settle and refund their existing purchases.
	Rails    []rail.Rail
	Checkout merchant.Checkout
	Keys     secret.Keys
	// BaseURL is the dashboard's public URL, without a trailing slash.
	BaseURL string
	// WaitTimeout is how long a repeated call waits for the outcome of the first call.
	WaitTimeout time.Duration
	// WorkerCount is the number of intents that Reconcile processes concurrently.
	WorkerCount int
}

// ApprovalPath returns the path of the dashboard page that approves intentID. The path grants no access.
func ApprovalPath(intentID string) string { return "/approve/" + intentID }

// DetailPath returns the path of the dashboard page that shows intentID.
func DetailPath(intentID string) string { return "/purchases/" + intentID }

// updateIntent reloads intent.Progress under the user's lock, calls edit, and saves any change in the same
// transaction. On success, intent contains the committed state.
func (s *Service) updateIntent(ctx context.Context, intent *Intent, edit func(tx *gorm.DB, now time.Time) error) error {
	return s.DB.WriteForUser(ctx, intent.UserID, func(tx *gorm.DB) error {
		stored, err := loadProgress(tx, intent.ID)
		if err != nil {
			return err
		}
		now := tx.NowFunc()
		intent.Progress = stored
		intent.applyExpiry(now)
		if err := edit(tx, now); err != nil || intent.Progress == stored {
			return err
		}
		if err := s.postToLedger(tx, intent, stored); err != nil {
			return err
		}
		return intent.saveProgress(tx)
	})
}

func loadProgress(tx *gorm.DB, intentID string) (stored Progress, err error) {
	err = tx.Table("intents").Take(&stored, "id = ?", intentID).Error
	return stored, err
}

func (i *Intent) saveProgress(tx *gorm.DB) error {
	return tx.Table("intents").Where("id = ?", i.ID).Select("*").Updates(&i.Progress).Error
}

func (s *Service) findRail(intent *Intent) (rail.Rail, error) {
	for _, r := range s.Rails {
		if r.Name() == intent.Rail {
			return r, nil
		}
	}
	return nil, api.Errorf(api.CodeUnavailable, "This purchase is on the rail %s, which the server is no longer set up for.", intent.Rail)
}

// splitAPIError returns err as an *api.Error if it is one, which ends a purchase. Otherwise it returns err as the
// second result: an internal error, which must not end a purchase.
func splitAPIError(err error) (*api.Error, error) {
	if rejection, ok := errors.AsType[*api.Error](err); ok {
		return rejection, nil
	}
	return nil, err
}
