package purchase

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/shared/api"
)

// DuplicateIntent is another intent for the same cart and merchant that is unsettled, or was charged or denied in
// the last 24 hours. An agent that retries a purchase creates a new quote, so only the cart identifies a duplicate.
type DuplicateIntent struct {
	ID             string
	ConnectionName string
	Status         IntentStatus
	Denied         bool
	PreparedAt     time.Time
}

// ListDuplicates returns up to two duplicates of intent, the most significant first.
func (s *Service) ListDuplicates(ctx context.Context, intent *Intent) ([]DuplicateIntent, error) {
	return findDuplicates(s.DB.Query(ctx), intent.Terms, s.DB.Now())
}

func querySameCart(tx *gorm.DB, terms Terms) *gorm.DB {
	return tx.Model(&Intent{}).Where("user_id = ? AND cart_hash = ? AND id <> ?", terms.UserID, terms.CartHash, terms.ID)
}

func findDuplicates(tx *gorm.DB, terms Terms, now time.Time) (duplicates []DuplicateIntent, err error) {
	// Executed intents sort first, then denied, then waiting. The second row only indicates that there are more.
	const maxRows = 2
	err = querySameCart(tx, terms).Where(`(charged_at > @yesterday
		OR denied AND prepared_at > @yesterday
		OR status IN ('EXECUTING', 'PROCESSING', 'REQUIRES_ACTION')
		OR status IN ('AWAITING_APPROVAL', 'APPROVED') AND expires_at > @now)`, map[string]any{"now": now, "yesterday": now.Add(-day)}).
		Order("payment_status = '', status IN ('AWAITING_APPROVAL', 'APPROVED'), prepared_at").Limit(maxRows).Find(&duplicates).Error
	return duplicates, err
}

// hasDuplicate reports whether terms has a duplicate on any connection, just before a charge under a mandate. It
// ignores a waiting intent that was prepared later, because that one is the duplicate.
func hasDuplicate(tx *gorm.DB, terms Terms, now time.Time) (bool, error) {
	duplicates, err := findDuplicates(tx, terms, now)
	return slices.ContainsFunc(duplicates, func(duplicate DuplicateIntent) bool {
		return !duplicate.Status.Waiting() || !duplicate.PreparedAt.After(terms.PreparedAt)
	}), err
}

// hasVisibleDuplicate reports whether terms has a duplicate, at preparation. Preparing is free and could be used as
// a probe, so only agent's own intents count if it cannot see other connections' purchases. It also returns true if
// an execution of this cart by agent failed with APPROVAL_REQUIRED in the last 24 hours.
func hasVisibleDuplicate(tx *gorm.DB, terms Terms, agent *connection.Connection, now time.Time) (bool, error) {
	own := tx.Where("connection_id = ?", agent.ID).Session(&gorm.Session{})
	if settings := agent.Policy.Privacy; !settings.ShowsAllSpending() || settings.Hides(api.FieldDescription) {
		tx = own
	}
	if duplicates, err := findDuplicates(tx, terms, now); err != nil || len(duplicates) > 0 {
		return true, err
	}
	var rejectedCount int64
	err := querySameCart(own, terms).Where("prepared_at > ? AND stop LIKE ?", now.Add(-day), `%"`+string(api.CodeApprovalRequired)+`"%`).Count(&rejectedCount).Error
	return rejectedCount > 0, err
}
