package pipeline

import (
	"context"
	"reflect"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// Call is the context that a handler receives.
type Call struct {
	Ctx        context.Context
	Connection *connection.Connection
	// View is the connection's filtered view, in the call's transaction. It is nil in a staged write, which opens its own views
	// with Viewer.
	View   *ledger.View
	Viewer ledger.Viewer
	// AttemptID is a UUID that is unique to a staged write and shared by its replays.
	AttemptID string
	// Replayed indicates that the idempotency key was used by an earlier call.
	Replayed bool
}

func newCall(ctx context.Context, caller Caller) Call {
	c := caller.Connection
	viewer := ledger.Viewer{UserID: c.UserID, Privacy: c.Policy.Privacy, ConnectionID: c.ID, RequestID: caller.RequestID}
	return Call{Ctx: ctx, Connection: c, Viewer: viewer}
}

// handler is a type-erased operation function. Inputs and results are pointers.
type handler struct {
	run            func(call *Call, input any) (any, error)
	filterReplayed func(v *ledger.View, result any) error
	// unauditedArguments lists the arguments that are omitted from the audit log.
	unauditedArguments []string
}

// Binding is a registered handler, returned for further configuration.
type Binding[Out any] struct{ handler *handler }

// Bind registers fn as the handler of op, a read or an atomic write.
func Bind[In, Out any](e *Executor, op api.Op[In, Out], fn func(*ledger.View, In) (Out, error)) Binding[Out] {
	return BindCall(e, op, func(call *Call, in In) (Out, error) { return fn(call.View, in) })
}

// BindCall registers fn as the handler of op, which may be of any kind.
func BindCall[In, Out any](e *Executor, op api.Op[In, Out], fn func(*Call, In) (Out, error)) Binding[Out] {
	h := &handler{run: func(call *Call, input any) (any, error) {
		in, _ := input.(*In)
		out, err := fn(call, *in)
		return &out, err
	}}
	for _, field := range reflect.VisibleFields(op.Input) {
		if field.Tag.Get("audit") == "-" {
			h.unauditedArguments = append(h.unauditedArguments, api.JSONName(field))
		}
	}
	e.handlers[op.Operation] = h
	return Binding[Out]{h}
}

// OnReplay sets filter to apply the current exclusions to an atomic write's stored result when it is replayed. Without one, the
// executor only rejects a result that contains the id of an excluded account or category.
func (b Binding[Out]) OnReplay(filter func(*ledger.View, *Out) error) {
	b.handler.filterReplayed = func(v *ledger.View, result any) error {
		out, _ := result.(*Out)
		return filter(v, out)
	}
}
