// Package ledger stores accounts, categories, transactions and balances. All access goes through a View, which applies a
// connection's exclusions to every query, so callers never write that filter themselves.
package ledger

import (
	"context"
	"crypto/cipher"
	"crypto/rand"

	lru "github.com/hashicorp/golang-lru/v2"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

const snapshotCacheSize = 512

// Viewer identifies the user, and the connection if any, that accesses a ledger.
type Viewer struct {
	UserID  string
	Privacy privacy.Settings
	// ConnectionID and RequestID are empty for the owner. A connection's changes are recorded for undo.
	ConnectionID string
	RequestID    string
}

// Owner returns the Viewer for userID with no exclusions.
func Owner(userID string) Viewer { return Viewer{UserID: userID} }

// Hook moves or deletes another package's rows just before removed is deleted (into is nil) or merged.
type Hook[T any] func(v *View, removed, into *T) error

// Hooks lists the hooks of the packages that refer to accounts and categories.
// Their order is unspecified, so a hook must not depend on another's writes.
type Hooks struct {
	AccountRemoved  []Hook[Account]
	CategoryRemoved []Hook[Category]
}

// Store opens views.
type Store struct {
	db         *database.DB
	authorizer Authorizer
	keys       secret.Keys
	cursors    cipher.Block
	snapshots  *lru.Cache[int64, *metadataSnapshot]
	derived    *lru.Cache[string, any]
	hooks      Hooks
}

// NewStore returns a Store whose writes must pass authorizer.
func NewStore(db *database.DB, keys secret.Keys, authorizer Authorizer, hooks Hooks) *Store {
	snapshots, _ := lru.New[int64, *metadataSnapshot](snapshotCacheSize) // it fails only for a size below 1
	derived, _ := lru.New[string, any](derivedCacheSize)
	return &Store{authorizer: authorizer, hooks: hooks, derived: derived, db: db, keys: keys, cursors: keys.Cipher("transaction cursors"), snapshots: snapshots}
}

// HashText returns a keyed hash of text that is specific to purpose and to the view's user.
func (v *View) HashText(purpose, text string) string {
	return v.store.keys.MAC(purpose, v.UserID+" "+text)
}

// Create creates the ledger of userID, with the system categories.
func Create(tx *gorm.DB, userID string) error {
	if err := tx.Exec("INSERT INTO ledgers (user_id, revision, next_sequence) VALUES (?, ?, 0)", userID, rand.Text()).Error; err != nil {
		return err
	}
	return tx.Create(newSystemCategories(userID)).Error
}

// Read runs fn on one snapshot of a ledger.
func (s *Store) Read(ctx context.Context, viewer Viewer, fn func(*View) error) error {
	return s.db.ReadForUser(ctx, viewer.UserID, func(tx *gorm.DB) error {
		return s.runWithView(tx, viewer, func(v *View) error {
			v.memoized = map[string]any{}
			return fn(v)
		})
	})
}

// Write runs fn in a transaction that holds the user's write lock.
func (s *Store) Write(ctx context.Context, viewer Viewer, fn func(*View) error) error {
	return s.db.WriteForUser(ctx, viewer.UserID, func(tx *gorm.DB) error { return s.runWithView(tx, viewer, fn) })
}

func (s *Store) runWithView(tx *gorm.DB, viewer Viewer, fn func(*View) error) error {
	v, err := s.Open(tx, viewer)
	if err != nil {
		return err
	}
	return fn(v)
}

// Open returns a view in tx. To write through it, the caller must first call database.LockUser.
func (s *Store) Open(tx *gorm.DB, viewer Viewer) (*View, error) {
	v := newView(s, tx, viewer)
	err := v.refresh()
	v.Rates = exchangerate.NewTable(v.DB, v.currency)
	return v, err
}
