package pipeline

import (
	"context"
	"encoding/json"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

const idempotencyKeyTTL = 24 * time.Hour

// idempotencyRecord maps an idempotency key to one request, within a connection and an operation.
type idempotencyRecord struct {
	ConnectionID, Operation, Key   string
	RequestHash, AttemptID, Result string
	ExpiresAt                      *time.Time
}

// loadIdempotencyRecord returns the stored record of the call's key and sets Replayed, or returns a new, unsaved record. The caller must hold
// the user's lock.
func (inv *invocation) loadIdempotencyRecord(tx *gorm.DB) (idempotencyRecord, error) {
	record := idempotencyRecord{ConnectionID: inv.Connection.ID, Operation: inv.op.Name, AttemptID: database.NewID()}
	keyed, ok := inv.input.(interface{ Key() string })
	if !ok {
		return record, nil
	}
	// Decode has normalized the arguments, so a request has the same hash on every transport.
	request, err := json.Marshal(inv.args)
	if err != nil {
		return record, err
	}
	// The key is arbitrary client text, so only its hash is stored.
	record.Key = secret.Hash(keyed.Key())
	record.RequestHash = secret.Hash(string(request))
	if !inv.op.PermanentKey {
		record.ExpiresAt = new(tx.NowFunc().Add(idempotencyKeyTTL))
	}

	var storedHash string
	err = tx.Raw(`
		SELECT request_hash, attempt_id, result FROM idempotency_keys
		WHERE connection_id = ? AND operation = ? AND idempotency_key = ? AND (expires_at IS NULL OR expires_at > ?)`,
		record.ConnectionID, record.Operation, record.Key, tx.NowFunc()).Row().Scan(&storedHash, &record.AttemptID, &record.Result)
	switch {
	case database.IsNotFound(err):
		return record, nil
	case err == nil && storedHash != record.RequestHash:
		return record, api.Errorf(api.CodeIdempotencyConflict, "This idempotency key was used with other arguments. Send the same ones, or use a new key.")
	}
	inv.Replayed = err == nil
	return record, err
}

// save upserts the record with result, the unredacted result of an atomic write. It does nothing if the call has no key.
func (record idempotencyRecord) save(tx *gorm.DB, result any) error {
	if record.Key == "" {
		return nil
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return tx.Exec(`
		INSERT INTO idempotency_keys (connection_id, operation, idempotency_key, request_hash, attempt_id, result, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (connection_id, operation, idempotency_key) DO UPDATE SET
			request_hash = excluded.request_hash, attempt_id = excluded.attempt_id, result = excluded.result, expires_at = excluded.expires_at`,
		record.ConnectionID, record.Operation, record.Key, record.RequestHash, record.AttemptID, string(encoded), record.ExpiresAt).Error
}

// PruneIdempotencyKeys deletes expired idempotency keys.
func (e *Executor) PruneIdempotencyKeys(ctx context.Context) error {
	for {
		removedCount, err := e.db.ExecCount(ctx, `
				DELETE FROM idempotency_keys WHERE expires_at <= ? AND (connection_id, operation, idempotency_key) IN
					(SELECT connection_id, operation, idempotency_key FROM idempotency_keys WHERE expires_at <= ? LIMIT 500)`, e.db.Now(), e.db.Now())
		if err != nil || removedCount == 0 {
			return err
		}
	}
}
