// Package submission records dashboard form submissions in the database, so
// that each takes effect at most once across all replicas.
package submission

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

const (
	// ReplayWindow is how long after completion a duplicate receives the stored response.
	ReplayWindow = time.Minute
	// Retention is how long a duplicate is recognized.
	Retention = 24 * time.Hour

	waitTimeout  = 30 * time.Second
	pollInterval = 25 * time.Millisecond
	keyPurpose   = "form submission"
)

// ErrNoResponse reports a duplicate for which no response can be replayed: the original
// failed, is still running, is older than ReplayWindow or was followed by another submission.
var ErrNoResponse = errors.New("duplicate submission with no response to replay")

// Key identifies a submission.
type Key struct {
	// UserID is the user with whom the record is deleted. It is nil for a public form.
	UserID *string
	// Owner is the user's id, or any other value that groups submissions.
	Owner string
	// Token is the random value that the form was rendered with. It is never stored.
	Token string
	// Digest identifies the URL and the submitted values.
	Digest string
}

type record struct {
	ID             string
	UserID         *string
	OwnerHash      string
	IsComplete     bool
	SealedResponse string
	UpdatedAt      time.Time
}

func (record) TableName() string { return "form_submissions" }

// Store records submissions.
type Store struct {
	db   *database.DB
	keys secret.Keys
}

// NewStore returns a Store.
func NewStore(db *database.DB, keys secret.Keys) *Store { return &Store{db: db, keys: keys} }

func (s *Store) computeID(key Key) string {
	return s.keys.MAC(keyPurpose, key.Owner+" "+key.Digest+" "+key.Token)
}

// Claim returns isClaimed if key is new, and the caller must then call Complete or Release.
// For a duplicate it waits for the original, and returns its response or ErrNoResponse.
func (s *Store) Claim(ctx context.Context, key Key) (isClaimed bool, response string, err error) {
	id := s.computeID(key)
	timeout := time.After(waitTimeout)
	for {
		var existing record
		if err := s.db.Query(ctx).Limit(1).Find(&existing, "id = ?", id).Error; err != nil {
			return false, "", err
		}
		switch {
		case existing.ID == "":
			if isClaimed, err := s.insert(ctx, id, key); isClaimed || err != nil {
				return isClaimed, "", err
			}
		case !existing.IsComplete:
		case existing.SealedResponse == "" || s.db.Now().Sub(existing.UpdatedAt) > ReplayWindow:
			return false, "", ErrNoResponse
		default:
			response, err := s.keys.Open(keyPurpose+" "+key.Token, existing.SealedResponse)
			return false, response, err
		}
		select {
		case <-ctx.Done():
			return false, "", ctx.Err()
		case <-timeout:
			return false, "", ErrNoResponse
		case <-time.After(pollInterval):
		}
	}
}

// insert ignores the cancellation of ctx, which could otherwise leave a committed claim with no caller.
func (s *Store) insert(ctx context.Context, id string, key Key) (isInserted bool, err error) {
	err = s.db.Write(context.WithoutCancel(ctx), func(tx *gorm.DB) error {
		result := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&record{ID: id, UserID: key.UserID, OwnerHash: s.keys.MAC(keyPurpose, key.Owner), UpdatedAt: tx.NowFunc()})
		isInserted = result.RowsAffected == 1
		return result.Error
	})
	return isInserted && err == nil, err
}

// Complete stores response, which may be empty, for duplicates of key. It erases the
// owner's earlier responses, because this submission may have made them untrue.
func (s *Store) Complete(ctx context.Context, key Key, response string) error {
	if response != "" {
		response = s.keys.Seal(keyPurpose+" "+key.Token, response)
	}
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		err := tx.Exec("UPDATE form_submissions SET sealed_response = '' WHERE owner_hash = ? AND sealed_response <> ''", s.keys.MAC(keyPurpose, key.Owner)).Error
		if err != nil {
			return err
		}
		return tx.Model(&record{ID: s.computeID(key)}).Updates(record{IsComplete: true, SealedResponse: response}).Error
	})
}

// Release deletes the claim of a submission that had no effect, so that it can be submitted again.
func (s *Store) Release(ctx context.Context, key Key) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Delete(&record{ID: s.computeID(key)}).Error })
}

// DeleteExpired deletes the submissions that are older than Retention.
func (s *Store) DeleteExpired(ctx context.Context) error {
	return s.db.Exec(ctx, "DELETE FROM form_submissions WHERE updated_at < ?", s.db.Now().Add(-Retention))
}

// IssueTicket stores key as a ticket that RedeemTicket accepts once, within ReplayWindow.
func (s *Store) IssueTicket(ctx context.Context, key Key) error {
	_, err := s.insert(ctx, s.computeID(key), key)
	return err
}

// RedeemTicket deletes the ticket for key, and reports whether it existed and had not expired.
func (s *Store) RedeemTicket(ctx context.Context, key Key) (isValid bool, err error) {
	rowCount, err := s.db.ExecCount(ctx, "DELETE FROM form_submissions WHERE id = ? AND updated_at >= ?", s.computeID(key), s.db.Now().Add(-ReplayWindow))
	return rowCount == 1, err
}
