package pipeline

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// executeAtomicWrite commits a change with its idempotency, undo and audit rows. The user's lock serializes concurrent calls, so all
// but the first find the stored key.
func (e *Executor) executeAtomicWrite(inv *invocation) (result any, err error) {
	err = e.ledgers.Write(inv.Ctx, inv.Viewer, func(v *ledger.View) error {
		inv.View = v
		if err := inv.recheckAuthorization(v.DB.Tx()); err != nil {
			return err
		}
		key, err := inv.loadIdempotencyRecord(v.DB.Tx())
		if err != nil {
			return err
		}
		if inv.Replayed {
			result, err = inv.decodeStoredResult(key.Result)
		} else if result, err = inv.handler.run(&inv.Call, inv.input); err == nil {
			err = key.save(v.DB.Tx(), result)
		}
		if err != nil {
			return err
		}
		return inv.appendAuditRecord(v.DB.Tx(), inv.getOutcome(nil))
	})
	inv.isAudited = err == nil
	return result, err
}

// executeStagedWrite commits the idempotency key and a STARTED audit record, then runs the handler with no transaction open.
func (e *Executor) executeStagedWrite(inv *invocation) (any, error) {
	err := e.db.WriteForUser(inv.Ctx, inv.Viewer.UserID, func(tx *gorm.DB) error {
		if err := inv.recheckAuthorization(tx); err != nil {
			return err
		}
		key, err := inv.loadIdempotencyRecord(tx)
		if err == nil && !inv.Replayed {
			err = key.save(tx, nil)
		}
		if err != nil {
			return err
		}
		inv.AttemptID = key.AttemptID
		return inv.appendAuditRecord(tx, audit.Started)
	})
	if err != nil {
		return nil, err
	}
	inv.isAudited = true
	return inv.handler.run(&inv.Call, inv.input)
}

// recheckAuthorization reloads the connection in tx and authorizes the call again, because a client can delay its request body until after a
// revocation or a policy change.
func (inv *invocation) recheckAuthorization(tx *gorm.DB) error {
	current, err := connection.Load(tx, inv.Connection.ID)
	if err != nil {
		return err
	}
	if rejection := cmp.Or(current.CheckUsable(tx.NowFunc()), current.Policy.Authorize(inv.op)); rejection != nil {
		return rejection
	}
	if inv.Connection.Policy.Privacy.Reveals(current.Policy.Privacy) {
		return api.Errorf(api.CodeConflict, "The user has just changed this connection's privacy settings. Send the call again.")
	}
	return nil
}

// appendAuditRecord writes the audit record in tx. It returns an error, which rolls tx back, if the call exceeds the rate limit.
func (inv *invocation) appendAuditRecord(tx *gorm.DB, outcome string) error {
	inv.record.Outcome = outcome
	if err := audit.Append(tx, &inv.record); err != nil {
		return err
	}
	if inv.record.Rejection != nil {
		return inv.record.Rejection
	}
	return nil
}

// decodeStoredResult decodes the stored result of an earlier call and applies the connection's current exclusions.
func (inv *invocation) decodeStoredResult(stored string) (any, error) {
	result := reflect.New(inv.op.Output).Interface()
	if err := json.Unmarshal([]byte(stored), result); err != nil {
		return nil, err
	}
	if inv.handler.filterReplayed != nil {
		if err := inv.handler.filterReplayed(inv.View, result); err != nil {
			return nil, err
		}
	}
	filtered, err := json.Marshal(result)
	if slices.ContainsFunc(inv.View.ListExcludedIDs(), func(id string) bool { return strings.Contains(string(filtered), id) }) {
		return nil, api.NotFound("record")
	}
	return result, err
}
