package connection

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// The lifetime of an API key, in days.
const (
	DefaultKeyDays = 30
	MaxKeyDays     = 365
)

const maxNameLength = 100

// CreateKey creates a connection for the command line and returns it with its API key, which expires after days. Only the key's
// hash is stored.
func (s *Store) CreateKey(ctx context.Context, userID, name string, policy Policy, days int) (*Connection, string, error) {
	columns := map[string]any{}
	// Unlike a form, a command does not start from the user's latest privacy settings, so a key that hides nothing must not become
	// the default of the next consent form.
	if len(policy.Privacy.Hidden) == 0 && !policy.Privacy.HasExclusions() {
		columns["changed_at"] = time.Unix(0, 0)
	}
	return s.createKey(ctx, userID, name, policy, days, columns)
}

// CreateKeyFromForm is CreateKey for a policy that the user chose in a form. The next form starts from its privacy settings.
func (s *Store) CreateKeyFromForm(ctx context.Context, userID, name string, policy Policy, days int) (*Connection, string, error) {
	return s.createKey(ctx, userID, name, policy, days, map[string]any{})
}

func (s *Store) createKey(ctx context.Context, userID, name string, policy Policy, days int, columns map[string]any) (created *Connection, key string, err error) {
	if days < 1 || days > MaxKeyDays {
		return nil, "", api.Invalid("days", "A key lasts from 1 to %d days.", MaxKeyDays)
	}
	key = secret.Token(api.KeyPrefix)
	maps.Copy(columns, map[string]any{"client_id": "", "key_hash": secret.Hash(key), "key_hint": key[len(key)-4:]})
	err = s.db.Write(ctx, func(tx *gorm.DB) error {
		columns["expires_at"] = tx.NowFunc().AddDate(0, 0, days)
		created, err = insertConnection(tx, userID, name, policy, columns)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return created, key, nil
}

// GrantOAuthClient records the user's consent to the OAuth client clientID. An existing connection with that client is updated, so it
// retains its counters and history.
func (s *Store) GrantOAuthClient(ctx context.Context, userID, clientID, name string, policy Policy) (granted *Connection, err error) {
	err = s.db.WriteForUser(ctx, userID, func(tx *gorm.DB) error {
		granted, err = loadForClient(tx, userID, clientID)
		if api.CodeOf(err) == api.CodeNotFound {
			granted, err = insertConnection(tx, userID, name, policy, map[string]any{"client_id": clientID, "key_hint": ""})
			return err
		}
		if err != nil {
			return err
		}
		if !granted.MayConnect {
			return newAgentsDisabledError()
		}
		columns, err := buildColumns(tx, name, policy)
		if err != nil {
			return err
		}
		columns["suspended_at"] = nil
		if err := tx.Table("connections").Where("id = ?", granted.ID).Updates(columns).Error; err != nil {
			return err
		}
		granted, err = Load(tx, granted.ID)
		return err
	})
	return granted, err
}

// Update sets the name and policy of connection id. It rejects a policy that widens the stored one unless isReauthenticated is
// true.
func (s *Store) Update(ctx context.Context, userID, id, name string, policy Policy, isReauthenticated bool) error {
	return s.updateColumns(ctx, userID, id, func(tx *gorm.DB, current *Connection) (map[string]any, error) {
		if !isReauthenticated && policy.Widens(current.Policy) {
			return nil, api.Errorf(api.CodeForbidden, "This change lets the connection do more, so it needs your password or passkey.")
		}
		latestPrivacy, err := loadLatestPrivacy(tx, userID)
		if err != nil {
			return nil, err
		}
		columns, err := buildColumns(tx, name, policy)
		if !isReauthenticated && policy.Privacy.Reveals(latestPrivacy) {
			// Renaming an old, unrestricted key must not weaken the defaults of the next consent form.
			delete(columns, "changed_at")
		}
		return columns, err
	})
}

// ExcludeAccount adds accountID to the exclusions of c, which must have been loaded in tx under the user's lock.
func ExcludeAccount(tx *gorm.DB, c *Connection, accountID string) error {
	c.Policy.Privacy.ExcludedAccounts = append(c.Policy.Privacy.ExcludedAccounts, accountID)
	encoded, err := json.Marshal(c.Policy)
	if err != nil {
		return err
	}
	return tx.Table("connections").Where("id = ?", c.ID).Updates(map[string]any{"fence": string(encoded), "has_new_exclusions": true}).Error
}

// Revoke permanently disables connection id.
func (s *Store) Revoke(ctx context.Context, userID, id string) error {
	return s.updateColumns(ctx, userID, id, func(tx *gorm.DB, _ *Connection) (map[string]any, error) {
		return map[string]any{"revoked_at": gorm.Expr("COALESCE(revoked_at, ?)", tx.NowFunc())}, nil
	})
}

// Resume clears the suspension that a restore set on connection id.
func (s *Store) Resume(ctx context.Context, userID, id string) error {
	return s.updateColumns(ctx, userID, id, func(*gorm.DB, *Connection) (map[string]any, error) {
		return map[string]any{"suspended_at": nil}, nil
	})
}

// updateColumns writes the columns that edit returns to connection id. It holds the user's lock, so it is serialized with the
// authorization checks of a purchase.
func (s *Store) updateColumns(ctx context.Context, userID, id string, edit func(*gorm.DB, *Connection) (map[string]any, error)) error {
	return s.db.WriteForUser(ctx, userID, func(tx *gorm.DB) error {
		current, err := queryConnection(tx, "c.user_id = ? AND c.id = ?", userID, id)
		if err != nil {
			return err
		}
		columns, err := edit(tx, current)
		if err != nil {
			return err
		}
		return tx.Table("connections").Where("id = ?", id).Updates(columns).Error
	})
}

// insertConnection creates a connection. Values in overrides replace the default columns.
func insertConnection(tx *gorm.DB, userID, name string, policy Policy, overrides map[string]any) (*Connection, error) {
	columns, err := buildColumns(tx, name, policy)
	if err != nil {
		return nil, err
	}
	maps.Copy(columns, map[string]any{"id": database.NewID(), "user_id": userID, "created_at": tx.NowFunc()})
	maps.Copy(columns, overrides)
	id, _ := columns["id"].(string)
	if err := tx.Table("connections").Create(columns).Error; err != nil {
		return nil, err
	}
	if err := tx.Exec("INSERT INTO connection_usage (connection_id, window_start, calls) VALUES (?, ?, 0)", id, time.Unix(0, 0)).Error; err != nil {
		return nil, err
	}
	created, err := Load(tx, id)
	if err == nil && !created.MayConnect {
		return nil, newAgentsDisabledError()
	}
	return created, err
}

// buildColumns validates name and policy, and returns them as column values.
func buildColumns(tx *gorm.DB, name string, policy Policy) (map[string]any, error) {
	name = strings.Join(strings.Fields(name), " ")
	if name == "" || utf8.RuneCountInString(name) > maxNameLength {
		return nil, api.Invalid("name", "Give the connection a name of 1 to %d characters.", maxNameLength)
	}
	if err := policy.validate(); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(policy)
	return map[string]any{"name": name, "fence": string(encoded), "changed_at": tx.NowFunc(), "has_new_exclusions": false}, err
}
