// Package pipeline executes every operation, on every transport, in these steps:
//
//	authenticate > rate limit > authorize > validate > idempotency > handler > redact > audit
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// TokenVerifier returns the connection id of an OAuth access token issued for resource, or "" if token is invalid.
type TokenVerifier func(ctx context.Context, token, resource string) (connectionID string, err error)

// CallObserver receives the outcome and duration of each finished call.
type CallObserver func(transport, operation, outcome string, duration time.Duration)

// Executor runs operations.
type Executor struct {
	db          *database.DB
	ledgers     *ledger.Store
	connections *connection.Store
	auditLog    *audit.Log
	verifyToken TokenVerifier
	observeCall CallObserver
	handlers    map[*api.Operation]*handler
}

// New returns an Executor with no handlers. Bind and BindCall add them.
func New(db *database.DB, ledgers *ledger.Store, connections *connection.Store, log *audit.Log, verifyToken TokenVerifier, observeCall CallObserver) *Executor {
	return &Executor{
		db: db, ledgers: ledgers, connections: connections, auditLog: log,
		verifyToken: verifyToken, observeCall: observeCall, handlers: map[*api.Operation]*handler{},
	}
}

// Response is the result of a successful call.
type Response struct {
	// Body is JSON.
	Body []byte
	// Replayed indicates that an earlier call with the same idempotency key made the change.
	Replayed bool
}

// invocation is the state of one call during its execution.
type invocation struct {
	Call
	op      *api.Operation
	handler *handler
	args    api.Arguments
	input   any
	record  audit.Record
	// isAudited is set once record is committed.
	isAudited bool
	// authenticatedAt is zero in a preview.
	authenticatedAt time.Time
}

// A read reloads its connection if more than authRecheckThreshold has passed since authentication. Writes always reload it.
const authRecheckThreshold = 100 * time.Millisecond

// Run executes op for an authenticated caller. It calls readArguments only if caller is authorized for op, and returns no result
// before the call is audited.
func (e *Executor) Run(ctx context.Context, caller Caller, op *api.Operation, readArguments func() (api.Arguments, *api.Error)) (Response, *api.Error) {
	started := time.Now()
	inv := &invocation{Call: newCall(ctx, caller), op: op, handler: e.handlers[op], record: e.newAuditRecord(caller, op.Name)}
	inv.authenticatedAt = caller.authenticatedAt
	body, err := e.execute(inv, readArguments)
	apiErr := toAPIError(ctx, caller.RequestID, err)
	inv.record.Outcome = inv.getOutcome(apiErr)

	if !inv.isAudited {
		if rejection := e.commitAuditRecord(ctx, caller, &inv.record); rejection != nil {
			apiErr = rejection
		}
	} else if op.Kind == api.Staged {
		// The write has run and its start is audited, so its result is returned even if this update fails.
		if err := e.auditLog.UpdateOutcome(ctx, inv.record.Entry); err != nil {
			slog.ErrorContext(ctx, "update the audit outcome", "request_id", caller.RequestID, "error", err)
		}
	}
	e.observeCall(string(caller.Transport), op.Name, inv.getOutcome(apiErr), time.Since(started))
	if apiErr != nil {
		return Response{}, apiErr
	}
	return Response{Body: body, Replayed: inv.Replayed}, nil
}

func (inv *invocation) getOutcome(apiErr *api.Error) string {
	switch {
	case apiErr != nil:
		return string(apiErr.Code)
	case inv.Replayed:
		return audit.Replayed
	}
	return audit.OK
}

func (e *Executor) execute(inv *invocation, readArguments func() (api.Arguments, *api.Error)) (body []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	// This check avoids the work of a call that is already over the limit. The authoritative count is taken when the audit record
	// is written.
	if usage := inv.Connection.Usage; usage.GetCallCount(inv.record.At) >= inv.record.RateLimit {
		return nil, usage.NewLimitError(inv.record.RateLimit, inv.record.At)
	}
	if rejection := inv.authorizeAndDecode(readArguments); rejection != nil {
		return nil, rejection
	}

	var result any
	switch inv.op.Kind {
	case api.Read:
		result, err = e.executeRead(inv)
	case api.Atomic:
		result, err = e.executeAtomicWrite(inv)
	case api.Staged:
		result, err = e.executeStagedWrite(inv)
	}
	if err != nil {
		return nil, err
	}
	return inv.redactAndEncode(result)
}

// authorizeAndDecode checks the connection's policy, then reads and validates the arguments.
func (inv *invocation) authorizeAndDecode(readArguments func() (api.Arguments, *api.Error)) (rejection *api.Error) {
	policy := inv.Connection.Policy
	if rejection = policy.Authorize(inv.op); rejection != nil {
		return rejection
	}
	if inv.args, rejection = readArguments(); rejection != nil {
		return rejection
	}
	if inv.input, rejection = inv.op.Decode(inv.args); rejection != nil {
		return rejection
	}
	inv.record.Arguments = encodeAuditArguments(inv.args, inv.handler.unauditedArguments)
	if policy.Privacy.SetsHiddenField(inv.input) {
		return api.HiddenDataError()
	}
	return nil
}

func (inv *invocation) redactAndEncode(result any) ([]byte, error) {
	inv.Connection.Policy.Privacy.Redact(result)
	return api.Encode(result)
}

func (e *Executor) executeRead(inv *invocation) (result any, err error) {
	err = e.ledgers.Read(inv.Ctx, inv.Viewer, func(v *ledger.View) error {
		inv.View = v
		// A new account commits together with its exclusion, so the policy must be as recent as the snapshot.
		excludesAccounts := len(v.Privacy.ExcludedAccounts) > 0
		if !inv.authenticatedAt.IsZero() && (excludesAccounts || e.db.Now().Sub(inv.authenticatedAt) > authRecheckThreshold) {
			if err := inv.recheckAuthorization(v.DB.Tx()); err != nil {
				return err
			}
		}
		result, err = inv.handler.run(&inv.Call, inv.input)
		return err
	})
	return result, err
}

// Preview returns the JSON that conn would receive from the read op, for display to its user. conn need not be stored, and the
// call is neither counted nor audited.
func (e *Executor) Preview(ctx context.Context, conn *connection.Connection, op *api.Operation, args api.Arguments) ([]byte, error) {
	if op.Kind != api.Read {
		return nil, fmt.Errorf("%s is not a read", op.Name)
	}
	inv := &invocation{Call: newCall(ctx, Caller{Connection: conn}), op: op, handler: e.handlers[op]}
	if rejection := inv.authorizeAndDecode(func() (api.Arguments, *api.Error) { return args, nil }); rejection != nil {
		return nil, rejection
	}
	result, err := e.executeRead(inv)
	if err != nil {
		return nil, err
	}
	return inv.redactAndEncode(result)
}

// toAPIError returns err if it is an *api.Error. It logs any other error and replaces it with one that is safe to send to a client.
func toAPIError(ctx context.Context, requestID string, err error) *api.Error {
	if err == nil {
		return nil
	}
	if apiErr, ok := errors.AsType[*api.Error](err); ok {
		return apiErr
	}
	if ctx.Err() == nil {
		slog.ErrorContext(ctx, "call failed", "request_id", requestID, "error", err)
	}
	switch {
	case database.IsFull(err):
		return api.Errorf(api.CodeUnavailable, "The server's disk is full, so the call was not made. Its operator must free some space.")
	case database.IsUnavailable(err):
		return api.Errorf(api.CodeUnavailable, "The server's database cannot be used just now. Try again, with the same idempotency key if there is one.")
	}
	return api.Errorf(api.CodeInternal, "The server failed. Its operator can find request %s in the log.", requestID)
}
