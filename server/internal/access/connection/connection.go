// Package connection stores each grant from a user to a client, with its policy. Keys and tokens only reference a connection,
// which is reloaded for every call, so an edit or a revocation applies immediately on every replica.
package connection

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// Connection is one grant from one user to one client, by OAuth or by API key.
type Connection struct {
	ID     string
	UserID string
	Name   string
	// ClientID is the OAuth client, or empty for an API key.
	ClientID string
	// KeyHint is the last four characters of the API key, for display.
	KeyHint     string
	Policy      Policy
	CreatedAt   time.Time
	ExpiresAt   *time.Time
	RevokedAt   *time.Time
	SuspendedAt *time.Time
	// HasNewExclusions indicates that an account was excluded automatically since the user last saved the connection.
	HasNewExclusions bool
	// MayConnect indicates that the user is allowed to connect agents.
	MayConnect bool
	Usage      Usage
	// ToolsHash changes when the connection's visible tools do.
	ToolsHash string
}

// IsKey reports whether the connection is an API key.
func (c *Connection) IsKey() bool { return c.ClientID == "" }

// State indicates whether a connection can be used.
type State string

// The states.
const (
	Active    State = "active"
	Revoked   State = "revoked"
	Expired   State = "expired"
	Suspended State = "suspended"
)

// State returns the connection's state at now.
func (c *Connection) State(now time.Time) State {
	switch {
	case c.RevokedAt != nil:
		return Revoked
	case c.ExpiresAt != nil && !now.Before(*c.ExpiresAt):
		return Expired
	case c.SuspendedAt != nil:
		return Suspended
	}
	return Active
}

// HasEnded reports whether the connection can never be used after now.
func (c *Connection) HasEnded(now time.Time) bool {
	state := c.State(now)
	return state == Revoked || state == Expired
}

var stateMessages = map[State]string{
	Revoked:   "The user revoked this connection. Connect again, or ask for a new key.",
	Expired:   "This key has expired. Make a new one in the dashboard, under Agents.",
	Suspended: "This connection is suspended after a restore. The user can resume it in the dashboard, under Agents.",
}

// CheckUsable returns an error if the connection is not active at now or its user may not connect agents.
func (c *Connection) CheckUsable(now time.Time) *api.Error {
	if state := c.State(now); state != Active {
		return &api.Error{Code: api.CodeInvalidCredential, Message: stateMessages[state]}
	}
	if !c.MayConnect {
		return newAgentsDisabledError()
	}
	return nil
}

func newAgentsDisabledError() *api.Error {
	return api.Errorf(api.CodeTierRequired, "This user may not connect agents. The server's operator can allow it with `finfence user agents on`.")
}

// Store reads and writes connections.
type Store struct{ db *database.DB }

// NewStore returns a Store on db.
func NewStore(db *database.DB) *Store { return &Store{db: db} }

// GetByKey returns the connection of an API key, in any state.
func (s *Store) GetByKey(ctx context.Context, key string) (*Connection, error) {
	return queryConnection(s.db.Query(ctx), "c.key_hash = ?", secret.Hash(key))
}

// GetByID returns connection id, in any state.
func (s *Store) GetByID(ctx context.Context, id string) (*Connection, error) {
	return Load(s.db.Query(ctx), id)
}

// GetScopes returns the scopes of connection id, or nil if it is revoked or does not exist. It ignores MayConnect:
// the executor rejects calls while that is off, and the client need not sign in again afterwards.
func (s *Store) GetScopes(ctx context.Context, id string) (api.Scopes, error) {
	found, err := s.GetByID(ctx, id)
	if api.CodeOf(err) == api.CodeNotFound {
		return nil, nil
	}
	if err != nil || found.RevokedAt != nil {
		return nil, err
	}
	return found.Policy.Scopes, nil
}

// Load returns connection id, in any state, from tx.
func Load(tx *gorm.DB, id string) (*Connection, error) { return queryConnection(tx, "c.id = ?", id) }

// Get returns connection id if it belongs to userID.
func (s *Store) Get(ctx context.Context, userID, id string) (*Connection, error) {
	return queryConnection(s.db.Query(ctx), "c.user_id = ? AND c.id = ?", userID, id)
}

// GetForClient returns userID's unrevoked connection with the OAuth client clientID.
func (s *Store) GetForClient(ctx context.Context, userID, clientID string) (*Connection, error) {
	return loadForClient(s.db.Query(ctx), userID, clientID)
}

func loadForClient(tx *gorm.DB, userID, clientID string) (*Connection, error) {
	return queryConnection(tx, "c.user_id = ? AND c.client_id = ? AND c.client_id <> '' AND c.revoked_at IS NULL", userID, clientID)
}

// List returns userID's connections, including revoked ones, newest first.
func (s *Store) List(ctx context.Context, userID string) ([]*Connection, error) {
	return LoadAll(s.db.Query(ctx), userID)
}

// LoadAll is List within tx.
func LoadAll(tx *gorm.DB, userID string) ([]*Connection, error) {
	return queryConnections(tx, "c.user_id = ? ORDER BY c.created_at DESC, c.id", userID)
}

// GetInitialPolicy returns the initial policy of a consent or key form: the default policy with the user's most recently chosen privacy
// settings, so that reconnecting loses none of them.
func (s *Store) GetInitialPolicy(ctx context.Context, userID string, rateLimit int) (Policy, error) {
	policy := NewDefaultPolicy(rateLimit)
	var err error
	policy.Privacy, err = loadLatestPrivacy(s.db.Query(ctx), userID)
	return policy, err
}

// loadLatestPrivacy returns the privacy settings of the connection with the latest changed_at. That column is set only by a choice
// for which the user was shown the previous one.
func loadLatestPrivacy(tx *gorm.DB, userID string) (privacy.Settings, error) {
	latest, err := queryConnections(tx, "c.user_id = ? ORDER BY c.changed_at DESC, c.id DESC LIMIT 1", userID)
	if len(latest) == 0 {
		return privacy.Settings{}, err
	}
	return latest[0].Policy.Privacy, err
}

func queryConnection(tx *gorm.DB, condition string, args ...any) (*Connection, error) {
	found, err := queryConnections(tx, condition, args...)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, api.NotFound("connection")
	}
	return found[0], nil
}

// queryConnections returns the connections that match condition. It runs before every call, so it scans rows without gorm's reflection.
func queryConnections(tx *gorm.DB, condition string, args ...any) ([]*Connection, error) {
	var found []*Connection
	query := tx.Raw(`
		SELECT c.id, c.user_id, c.name, c.client_id, c.key_hint, c.fence, c.created_at, c.expires_at, c.revoked_at,
		       c.suspended_at, c.has_new_exclusions, users.may_connect, used.window_start, used.calls, used.last_used_at
		FROM connections c
		JOIN users ON users.id = c.user_id
		JOIN connection_usage used ON used.connection_id = c.id
		WHERE `+condition, args...)
	err := database.EachRow(query, func(rows *sql.Rows) error {
		c := &Connection{}
		var policy string
		if err := rows.Scan(&c.ID, &c.UserID, &c.Name, &c.ClientID, &c.KeyHint, &policy, &c.CreatedAt, &c.ExpiresAt,
			&c.RevokedAt, &c.SuspendedAt, &c.HasNewExclusions, &c.MayConnect, &c.Usage.WindowStart, &c.Usage.Calls, &c.Usage.LastUsedAt); err != nil {
			return err
		}
		found = append(found, c)
		return c.decodePolicy(policy)
	})
	return found, err
}

// policyCache maps a policy's stored JSON to its decoded form and tools hash, so that each call need not recompute them. An entry
// depends only on its key.
var policyCache, _ = lru.New[string, cachedPolicy](1024)

type cachedPolicy struct {
	Policy
	toolsHash string
}

func (c *Connection) decodePolicy(stored string) error {
	known, ok := policyCache.Get(stored)
	if !ok {
		if err := json.Unmarshal([]byte(stored), &known.Policy); err != nil {
			return err
		}
		known.toolsHash = secret.Hash(strings.Join(known.ListTools(), " "))[:16]
		policyCache.Add(stored, known)
	}
	c.Policy = known.clone()
	c.ToolsHash = known.toolsHash
	return nil
}
