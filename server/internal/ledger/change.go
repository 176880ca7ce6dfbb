package ledger

import (
	"context"
	"encoding/json"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The kinds of change that this package records.
const (
	KindTransaction = "transaction"
	KindCategory    = "category"
)

// Change describes one entity that was created, updated or deleted. Before and After are its states, which are encoded as JSON.
// Before is nil for a creation, and After for a deletion.
type Change struct {
	Kind, ID      string
	Before, After any
}

// RecordChanges runs fn on the owner's view, and records its changes for undo under a new request id.
func (v *View) RecordChanges(fn func() error) error {
	v.RequestID = database.NewID()
	defer func() { v.RequestID = "" }()
	return fn()
}

func (v *View) isRecording() bool { return v.ConnectionID != "" || v.RequestID != "" }

// Record stores changes for the undo package. The owner's are stored only within RecordChanges.
func (v *View) Record(changes ...Change) error {
	if !v.isRecording() {
		return nil
	}
	var values []any
	for _, change := range changes {
		before, err := toJSON(change.Before)
		if err != nil {
			return err
		}
		after, err := toJSON(change.After)
		if err != nil {
			return err
		}
		if before != after {
			values = append(values, v.UserID, v.ConnectionID, v.RequestID, v.tx.NowFunc(), change.Kind, change.ID, before, after)
		}
	}
	return database.InsertRows(v.tx, "changes (user_id, connection_id, request_id, at, kind, target_id, old_state, new_state)", values, "")
}

// TransactionState is a transaction as undo compares and restores it.
type TransactionState struct {
	AccountID   string           `json:"account_id"`
	Date        money.Date       `json:"date"`
	Amount      string           `json:"amount"`
	Currency    money.Currency   `json:"currency"`
	Merchant    string           `json:"merchant"`
	Description string           `json:"description"`
	CategoryID  string           `json:"category_id"`
	Splits      []SplitLineState `json:"splits"`
	Tags        []string         `json:"tags"`
	Memo        string           `json:"memo"`
	Location    api.Location     `json:"location"`
	Pair        Pair             `json:"pair"`
	// MergedCategoryID is the deleted category that the row is stored under, if any.
	MergedCategoryID string `json:"merged_category_id,omitempty"`
	// Origin is set only for a deletion, and has the other fields that are needed to restore the row.
	Origin *Origin `json:"origin,omitempty"`
}

// SplitLineState is a SplitLine in a TransactionState.
type SplitLineState struct {
	Amount     string `json:"amount"`
	CategoryID string `json:"category_id"`
	Memo       string `json:"memo"`
	// MergedCategoryID is the deleted category that the line is stored under, if any.
	MergedCategoryID string `json:"merged_category_id,omitempty"`
}

// Origin is the part of a transaction that no connection can edit.
type Origin struct {
	Source      Source      `json:"source"`
	ExternalID  string      `json:"external_id"`
	CheckNumber string      `json:"check_number"`
	Pending     bool        `json:"pending"`
	Bank        *BankValues `json:"bank"`
	BatchNum    int64       `json:"batch_num"`
	Version     int         `json:"version"`
	EditLevel   EditLevel   `json:"edit_level,omitempty"`
	Evidence    Evidence    `json:"evidence,omitzero"`
	// VoidedAmounts are the amounts of a voided row's lines before Void.
	VoidedAmounts []int64 `json:"voided_amounts,omitempty"`
	// StoredAccountNum is the row's account_num, which can be that of a merged account.
	StoredAccountNum int64 `json:"stored_account_num,omitempty"`
	// DeletionID orders the deletion among merges, because ids sort by creation time.
	DeletionID string `json:"deletion_id,omitempty"`
}

func newTransactionState(t *Transaction) *TransactionState {
	if t == nil {
		return nil
	}
	currency := t.Account.Currency
	state := &TransactionState{
		AccountID: t.Account.ID, Date: t.Date, Amount: currency.Format(t.Amount), Currency: currency, Merchant: t.Merchant,
		Description: t.Description, CategoryID: t.Category.GetID(), Tags: t.Tags, Memo: t.Memo, Location: t.Location, Pair: t.Pair,
		MergedCategoryID: t.toLine().getMergedCategory().GetID(),
	}
	for _, line := range t.Splits {
		state.Splits = append(state.Splits, SplitLineState{
			Amount: currency.Format(line.Amount), CategoryID: line.Category.GetID(), Memo: line.Memo, MergedCategoryID: line.getMergedCategory().GetID(),
		})
	}
	return state
}

// GetStateBeforeDeletion returns the state from which TransactionRestorer can insert t again.
func GetStateBeforeDeletion(t *Transaction) any { return newTransactionChange(t, nil).Before }

func newTransactionChange(before, after *Transaction) Change {
	oldState := newTransactionState(before)
	if after != nil {
		return Change{Kind: KindTransaction, ID: after.ID, Before: oldState, After: newTransactionState(after)}
	}
	oldState.Origin = &Origin{
		Source: before.Source, ExternalID: before.ExternalID, CheckNumber: before.CheckNumber, Pending: before.Pending,
		Bank: before.Bank, BatchNum: before.BatchNum, Version: before.Version, EditLevel: before.EditLevel, Evidence: before.Evidence, VoidedAmounts: before.voidedAmounts,
		StoredAccountNum: before.stored.accountNum, DeletionID: database.NewID(),
	}
	return Change{Kind: KindTransaction, ID: before.ID, Before: oldState}
}

// Restorer reads and restores one kind of entity for undo, through the owner's view.
type Restorer struct {
	// GetState returns the entity's state in the form passed to Record, or nil if it does not exist.
	GetState func(v *View, id string) (any, error)
	// Restore creates or updates the entity from state, or deletes it if state is nil. An *api.Error contains the reason for the
	// user when that is not possible.
	Restore func(v *View, id string, state json.RawMessage) error
	// RemoveStaged replaces Restore for a creation that takes several transactions to undo.
	// It runs with no transaction open, and returns the number of edited rows that it retained.
	RemoveStaged func(ctx context.Context, userID, id string) (keptRowCount int, err error)
}
