package ledger

import (
	"cmp"
	"encoding/json"

	"github.com/finfence/finfence/shared/api"
)

// TransactionRestorer returns the Restorer for transactions.
func TransactionRestorer() Restorer {
	return Restorer{GetState: getTransactionState, Restore: restoreTransaction}
}

func getTransactionState(v *View, id string) (any, error) {
	found, err := v.TransactionsByID(id)
	return newTransactionState(found[id]), err
}

func restoreTransaction(v *View, id string, encoded json.RawMessage) error {
	found, err := v.TransactionsByID(id)
	if err != nil {
		return err
	}
	t := found[id]
	if encoded == nil {
		return v.Delete(t)
	}
	var state TransactionState
	if err := json.Unmarshal(encoded, &state); err != nil {
		return err
	}
	if t != nil {
		if err := applyState(v, t, state); err != nil {
			return err
		}
		return v.Save(t)
	}

	origin := state.Origin
	t = &Transaction{
		ID: id, Source: origin.Source, ExternalID: origin.ExternalID, CheckNumber: origin.CheckNumber, Pending: origin.Pending, Evidence: origin.Evidence,
		Bank: origin.Bank, BatchNum: origin.BatchNum, Version: origin.Version, EditLevel: origin.EditLevel, voidedAmounts: origin.VoidedAmounts,
	}
	// The row returns under the record that it was stored under, whatever has been merged or unmerged since.
	if account := v.snapshot.accountByNum[origin.StoredAccountNum]; account != nil {
		t.stored.accountNum = origin.StoredAccountNum
		state.AccountID = account.ID
	} else if record := v.snapshot.findAccountRecord(state.AccountID); record != nil {
		t.stored.accountNum = record.Num
	}
	if err := applyState(v, t, state); err != nil {
		return err
	}
	if err := v.Batches.requireRestorable(t); err != nil {
		return err
	}
	return v.Insert(t)
}

func applyState(v *View, t *Transaction, state TransactionState) (err error) {
	t.Date, t.Merchant, t.Description, t.Tags, t.Memo = state.Date, state.Merchant, state.Description, state.Tags, state.Memo
	t.Location, t.Pair = state.Location, state.Pair
	t.Splits = make([]SplitLine, len(state.Splits))
	if t.Account, err = v.ResolveAccount(state.AccountID); err != nil {
		return api.Errorf(api.CodeConflict, "Its account has since been deleted.")
	}
	if t.Pair.ID != "" {
		partners, err := v.TransactionsByID(t.Pair.ID)
		if err != nil {
			return err
		}
		if partner := partners[t.Pair.ID]; partner != nil {
			t.Pair.AccountID = partner.Account.ID // its account may have been merged since
		}
	}
	line, err := decodeLineState(v, SplitLineState{Amount: state.Amount, CategoryID: state.CategoryID, MergedCategoryID: state.MergedCategoryID}, t.Account)
	t.Amount = line.Amount
	t.Category, t.mergedCategory = line.Category, line.mergedCategory
	for i := 0; i < len(t.Splits) && err == nil; i++ {
		t.Splits[i], err = decodeLineState(v, state.Splits[i], t.Account)
	}
	return err
}

func decodeLineState(v *View, state SplitLineState, account *Account) (SplitLine, error) {
	storedID := cmp.Or(state.MergedCategoryID, state.CategoryID)
	merged := v.snapshot.findMergedCategory(storedID)
	if merged != nil {
		storedID = merged.mergeTarget.GetID()
	}
	category, err := v.OptionalCategory(storedID)
	if err != nil {
		return SplitLine{}, api.Errorf(api.CodeConflict, "Its earlier category has since been deleted.")
	}
	amount, err := account.Currency.Parse(state.Amount)
	return SplitLine{Amount: amount, Category: category, Memo: state.Memo, mergedCategory: merged}, err
}

// requireRestorable returns an error if the deleted row t cannot be restored: its import has been undone, or a running import may
// have found it missing.
func (s BatchService) requireRestorable(t *Transaction) error {
	if t.BatchNum == 0 {
		return nil
	}
	if s.view.snapshot.hasStagingBatch {
		return newImportRunningError()
	}
	isPublished, err := s.IsPublished(t.BatchNum)
	if err == nil && !isPublished {
		return api.Errorf(api.CodeConflict, "The import that brought it has since been undone.")
	}
	return err
}

// CategoryRestorer returns the Restorer for categories. It does not delete a created category that one of usageChecks reports as
// in use.
func CategoryRestorer(usageChecks ...func(v *View, categoryID string) (bool, error)) Restorer {
	return Restorer{GetState: getCategoryState, Restore: func(v *View, id string, encoded json.RawMessage) error {
		for i := 0; i < len(usageChecks) && encoded == nil; i++ {
			used, err := usageChecks[i](v, id)
			if err != nil {
				return err
			}
			if used {
				return api.Errorf(api.CodeConflict, "It has since been given a rule, a budget amount or a recurring payment.")
			}
		}
		return restoreCategory(v, id, encoded)
	}}
}

func getCategoryState(v *View, id string) (any, error) { return v.snapshot.categoryByID[id], nil }

func restoreCategory(v *View, id string, encoded json.RawMessage) error {
	current := v.snapshot.categoryByID[id]
	if encoded == nil {
		used, err := v.ListTransactions(Filter{Category: current, withTests: true}, 1)
		if err != nil {
			return err
		}
		if len(used) > 0 {
			return api.Errorf(api.CodeConflict, "Transactions have since been put in it.")
		}
		_, err = v.Metadata.DeleteCategory(id, "")
		return err
	}
	var category Category
	if err := json.Unmarshal(encoded, &category); err != nil {
		return err
	}
	if current != nil {
		return v.Metadata.UpdateCategory(category)
	}
	if merged := v.snapshot.findMergedCategory(id); merged != nil {
		return v.Metadata.unmergeCategory(merged)
	}
	_, err := v.Metadata.insertCategory(category)
	return err
}
