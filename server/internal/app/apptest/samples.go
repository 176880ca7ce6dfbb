package apptest

import "github.com/finfence/finfence/shared/api"

// Sample returns arguments, without an idempotency key, with which an operation succeeds for a demo user's full-access client. It
// creates any record that the call consumes, so it can be called repeatedly.
type Sample func(u *User, c *Client) Args

// Samples contains the Sample of every operation. The catalog-wide tests need nothing else to cover a new operation.
var Samples = map[*api.Operation]Sample{}

// newFixedSample returns a Sample that always returns args.
func newFixedSample(args Args) Sample { return func(*User, *Client) Args { return args } }
