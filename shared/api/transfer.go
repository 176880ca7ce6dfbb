package api

import "net/http"

// SetTransferInput marks or clears a transfer.
type SetTransferInput struct {
	ByID
	Keyed
	CounterpartID string `json:"counterpart_id,omitempty" max:"64" jsonschema:"The other side, in another account."`
	Clear         bool   `json:"clear,omitempty" jsonschema:"Make both sides count as income or spending again."`
}

// MarkedTransfer is the result of set_transfer.
type MarkedTransfer struct {
	Transaction Transaction `json:"transaction" privacy:"open"`
	// Candidates are the possible other sides, if none was clear.
	Candidates []Transaction `json:"candidates,omitempty" privacy:"open"`
}

// SetTransfer marks both sides of a transfer.
var SetTransfer = declare[SetTransferInput, Result[MarkedTransfer]](Operation{
	Name: "set_transfer", Title: "Mark a transfer", Method: http.MethodPost, Path: "/transactions/{id}/transfer", Scope: BulkWrite, Kind: Atomic,
	Description: "Mark a transaction as a transfer between the user's own accounts, and pair it with counterpart_id or its one clear match. " +
		"If it returns candidates, call again with the right one.",
})
