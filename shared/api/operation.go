// Package api is Finfence's public contract. Each operation is declared once,
// in the file of its topic; the REST routes, the OpenAPI document, the MCP tools and
// the tool reference all derive from those declarations.
//
// Input and output types describe themselves with struct tags:
//
//	json        the field's name; without omitempty or omitzero it is required
//	jsonschema  its description
//	min, max    bounds on a number, or on the length of a string or list
//	enum        the allowed values, separated by commas
//	privacy     on an output, "open" or the Fields that hide it; on an input,
//	            the Fields that make using it forbidden
//	audit       "-" omits an input from the audit log
package api

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// Version is the product's version. Release builds set it with -ldflags.
var Version = "0.1.0"

// Kind specifies how an operation uses database transactions.
type Kind int

const (
	// Read runs on a snapshot, and is audited before the response is sent.
	Read Kind = iota
	// Atomic commits with its idempotency, undo and audit rows in one transaction.
	Atomic
	// Staged commits its idempotency key, does long-running or external work outside a transaction, then
	// commits the outcome. A replay runs the handler again, which returns the current state of the same
	// attempt.
	Staged
)

// Operation is one REST route and one MCP tool.
type Operation struct {
	Name string
	// Title is the user-facing name of the operation, such as "List accounts".
	Title string
	// Description is static text for a model: when to use the tool, and what to call next.
	Description string
	Method      string
	// Path is the route under /v1. A {name} segment is the input field of that name.
	Path  string
	Scope Scope
	Kind  Kind
	// Destructive marks a call that removes, replaces or spends something.
	Destructive bool
	// OpenWorld marks a call that can reach a service outside this server.
	OpenWorld bool
	// PermanentKey retains idempotency keys indefinitely instead of for one day.
	PermanentKey bool
	// RequiredFields lists the fields that must all be visible for the operation to be available.
	RequiredFields []Field
	// RequiredAnyField lists fields of which at least one must be visible.
	RequiredAnyField []Field
	// RequiresUnfilteredLedger makes the operation unavailable to a connection with any exclusion.
	RequiresUnfilteredLedger bool
	// MaxBody raises the limit on the request's size above MaxBodyBytes.
	MaxBody int64

	Input, Output reflect.Type

	inputSchema, outputSchema func() *jsonschema.Schema
}

// Op is an Operation with its input and output types, so that a handler with the wrong signature does not
// compile.
type Op[In, Out any] struct{ *Operation }

var catalog = map[string]*Operation{}

// declare adds an operation to the catalog.
func declare[In, Out any](op Operation) Op[In, Out] {
	op.Input = reflect.TypeFor[In]()
	op.Output = reflect.TypeFor[Out]()
	op.MaxBody = cmp.Or(op.MaxBody, MaxBodyBytes)
	// Schemas are built on first use, to reduce the startup time of both programs.
	op.inputSchema = sync.OnceValue(func() *jsonschema.Schema { return buildSchema(op.Input, true) })
	op.outputSchema = sync.OnceValue(func() *jsonschema.Schema { return buildSchema(op.Output, false) })
	if catalog[op.Name] != nil {
		panic("api: " + op.Name + " is declared twice")
	}
	catalog[op.Name] = &op
	return Op[In, Out]{&op}
}

var sortedCatalog = sync.OnceValue(func() []*Operation {
	return slices.SortedFunc(maps.Values(catalog), func(a, b *Operation) int { return strings.Compare(a.Name, b.Name) })
})

// Catalog returns all operations, sorted by name. Callers must not modify the result.
func Catalog() []*Operation { return sortedCatalog() }

// Lookup returns the operation called name, or nil.
func Lookup(name string) *Operation { return catalog[name] }

// InputSchema returns the JSON Schema of the arguments. Callers must not modify it.
func (op *Operation) InputSchema() *jsonschema.Schema { return op.inputSchema() }

// OutputSchema returns the JSON Schema of the result. Callers must not modify it.
func (op *Operation) OutputSchema() *jsonschema.Schema { return op.outputSchema() }

// PathParams returns the names of the input fields that are sent in the path.
func (op *Operation) PathParams() []string {
	var names []string
	for segment := range strings.SplitSeq(op.Path, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok {
			names = append(names, strings.TrimSuffix(name, "}"))
		}
	}
	return names
}

// None is the input of an operation that takes no arguments.
type None struct{}

// ByID is the input of an operation that takes only an id.
type ByID struct {
	ID string `json:"id"`
}

// KeyArgument is the name of the idempotency key among a call's arguments.
const KeyArgument = "idempotency_key"

// Keyed is embedded in the input of each write that takes an idempotency key.
type Keyed struct {
	IdempotencyKey string `json:"idempotency_key" min:"1" max:"128" audit:"-" jsonschema:"Any text unique to this change. Send the same key when you retry it."`
}

// Key returns the idempotency key.
func (k Keyed) Key() string { return k.IdempotencyKey }
