package oauth

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

// grant is one user approval. It owns an authorization code and all tokens derived from it, and deleting
// it deletes them. A connection has several grants if its client signs in on several machines.
type grant struct {
	ID           string
	ConnectionID string
	ClientID     string
	Resource     Resource
	Offered      api.Scopes `gorm:"serializer:json"`
	ExpiresAt    time.Time
}

func (grant) TableName() string { return "oauth_grants" }

// RevokeNarrowerGrants deletes the grants of connectionID whose requested scopes do not include granted.
// Call it before widening the connection, so that their tokens never have the wider scopes.
func (s *Server) RevokeNarrowerGrants(ctx context.Context, connectionID string, granted api.Scopes) error {
	return s.store.write(ctx, func(tx *gorm.DB) error {
		var grants []grant
		if err := tx.Find(&grants, "connection_id = ?", connectionID).Error; err != nil {
			return err
		}
		var narrower []string
		for _, g := range grants {
			if !allowsAllScopes(g.Offered, granted) {
				narrower = append(narrower, g.ID)
			}
		}
		return tx.Delete(&grant{}, "id IN ?", narrower).Error
	})
}

// ListOfferedScopes returns, by connection id, the scopes that can be granted without a new authorization
// request. A connection without an unexpired grant is omitted.
func (s *Server) ListOfferedScopes(ctx context.Context, connectionIDs ...string) (map[string]api.Scopes, error) {
	var grants []grant
	err := s.store.query(ctx).Find(&grants, "connection_id IN ? AND expires_at > ?", connectionIDs, s.config.DB.Now()).Error
	offers := map[string]api.Scopes{}
	for _, g := range grants {
		if earlier, ok := offers[g.ConnectionID]; ok {
			g.Offered = intersectScopes(earlier, g.Offered)
		}
		offers[g.ConnectionID] = g.Offered
	}
	return offers, err
}

// DeleteExpired deletes expired tokens, grants, clients and throttle counters. Correctness does not depend
// on when it runs, and replicas may run it concurrently.
func (s *Server) DeleteExpired(ctx context.Context) error {
	for _, table := range []string{"oauth_tokens", "oauth_grants", "oauth_clients", "oauth_throttles"} {
		if err := s.store.exec(ctx, "DELETE FROM "+table+" WHERE expires_at <= ?", s.config.DB.Now()); err != nil {
			return err
		}
	}
	return nil
}
