package operations

import (
	"cmp"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// AnnotateTransaction implements annotate_transaction.
func AnnotateTransaction(v *ledger.View, in api.AnnotateTransactionInput) (api.Result[api.Transaction], error) {
	return editTransaction(v, in.ID, 0, func(t *ledger.Transaction) error { return applyAnnotations(v, t, in.Annotations) })
}

// UpdateTransaction implements update_transaction.
func UpdateTransaction(v *ledger.View, in api.UpdateTransactionInput) (api.Result[api.Transaction], error) {
	return editTransaction(v, in.ID, in.ExpectedVersion, func(t *ledger.Transaction) (err error) {
		if t.IsTest() && (in.Amount != nil || in.Date != "") {
			return api.Errorf(api.CodeFieldImmutable, "A purchase's amount and date are those of its charge, and cannot change.")
		}
		if err := revertToBankValues(v, t, in.RevertToProvider); err != nil {
			return err
		}
		if in.Amount != nil {
			if t.IsSplit() {
				return ledger.NewSplitConflictError()
			}
			if t.Amount, err = api.ParseAmount("amount", *in.Amount, t.Account.Currency); err != nil {
				return err
			}
		}
		t.Date = cmp.Or(in.Date, t.Date)
		setIfPresent(&t.Merchant, in.Merchant)
		setIfPresent(&t.Description, in.Description)
		return applyAnnotations(v, t, in.Annotations)
	})
}

// SplitTransaction implements split_transaction.
func SplitTransaction(v *ledger.View, in api.SplitTransactionInput) (api.Result[api.Transaction], error) {
	return editTransaction(v, in.ID, in.ExpectedVersion, func(t *ledger.Transaction) error {
		if t.IsSplit() && v.ConnectionID != "" { // only the user may split a row again
			return ledger.NewSplitConflictError()
		}
		t.Category = nil
		t.Splits = nil
		for _, line := range in.Slices {
			amount, err := api.ParseAmount("slices", line.Amount, t.Account.Currency)
			if err != nil {
				return err
			}
			category, err := v.Category(line.CategoryID)
			if err != nil {
				return err
			}
			t.Splits = append(t.Splits, ledger.SplitLine{Amount: amount, Category: category, Memo: line.Memo})
		}
		return nil
	})
}

// editTransaction loads the transaction with id, applies change and saves it. An expectedVersion of 0 matches any version.
func editTransaction(v *ledger.View, id string, expectedVersion int, change func(*ledger.Transaction) error) (out api.Result[api.Transaction], err error) {
	t, err := v.Transaction(id)
	if err != nil {
		return out, err
	}
	if expectedVersion != 0 && expectedVersion != t.Version {
		return out, api.Errorf(api.CodeVersionConflict, "The transaction is now at version %d. Read it again, and retry with a new idempotency key.", t.Version).
			With("current_version", t.Version)
	}
	if err := change(t); err != nil {
		return out, err
	}
	if err := v.SaveEdited(t); err != nil {
		return out, err
	}
	out.Data = PresentTransaction(v, t)
	return out, nil
}

func applyAnnotations(v *ledger.View, t *ledger.Transaction, in api.Annotations) (err error) {
	if in.CategoryID != nil {
		if t.IsSplit() {
			return ledger.NewSplitConflictError()
		}
		if t.Category, err = v.OptionalCategory(*in.CategoryID); err != nil {
			return err
		}
	}
	setIfPresent(&t.Tags, in.Tags)
	setIfPresent(&t.Memo, in.Memo)
	setIfPresent(&t.Location, in.Location)
	if in.ClearLocation {
		t.Location = api.Location{}
	}
	return nil
}

// revertToBankValues resets the named fields of t to the values that the bank stated.
func revertToBankValues(v *ledger.View, t *ledger.Transaction, fields []string) error {
	bank := t.GetBankValues()
	for _, field := range fields {
		if v.Privacy.Hides(api.Field("transaction." + field)) {
			return api.HiddenDataError()
		}
		if !t.IsFromBank() {
			return api.Invalid("revert_to_provider", "This transaction did not come from a bank, so it has no values to go back to.")
		}
		switch field {
		case "amount":
			if t.IsSplit() {
				return ledger.NewSplitConflictError()
			}
			t.Amount = bank.Amount
		case "date":
			t.Date = bank.Date
		case "merchant":
			t.Merchant = bank.Merchant
		case "description":
			t.Description = bank.Description
		}
	}
	return nil
}

// CreateTransaction implements create_transaction.
func CreateTransaction(v *ledger.View, in api.CreateTransactionInput) (out api.Result[api.Transaction], err error) {
	t := &ledger.Transaction{Date: in.Date, Merchant: in.Merchant, Description: in.Description, Tags: in.Tags, Memo: in.Memo, Location: in.Location}
	if t.Account, err = v.Account(in.AccountID); err != nil {
		return out, err
	}
	if in.CurrencyCode != "" && !strings.EqualFold(in.CurrencyCode, string(t.Account.Currency)) {
		return out, api.Invalid("currency_code", "%s holds %s. Give the amount in that currency.", t.Account.Name, t.Account.Currency)
	}
	if t.Amount, err = api.ParseAmount("amount", in.Amount, t.Account.Currency); err != nil {
		return out, err
	}
	if t.Category, err = v.OptionalCategory(in.CategoryID); err != nil {
		return out, err
	}
	if v.ConnectionID == "" && t.Category != nil {
		t.EditLevel = ledger.CategoryEdited
	}
	if err := v.Insert(t); err != nil {
		return out, err
	}
	out.Data = PresentTransaction(v, t)
	return out, nil
}

// DeleteTransaction implements delete_transaction.
func DeleteTransaction(v *ledger.View, in api.DeleteInput) (out api.Result[api.Deleted], err error) {
	t, err := v.Transaction(in.ID)
	if err != nil {
		return out, err
	}
	if t.Source == ledger.FromBankSync && !t.IsVoided() || t.Source == ledger.FromPurchase {
		return out, api.Errorf(api.CodeFieldImmutable, "A transaction from a bank feed or a purchase cannot be deleted. It can be edited instead.")
	}
	out.Data = api.Deleted{ID: t.ID, Deleted: true}
	return out, v.Delete(t)
}

// CategorizeTransactions implements categorize_transactions.
func CategorizeTransactions(v *ledger.View, in api.CategorizeTransactionsInput) (out api.Result[api.Categorized], err error) {
	ids := make([]string, len(in.Items))
	for i, item := range in.Items {
		ids[i] = item.TransactionID
	}
	rows, err := v.TransactionsByID(ids...)
	if err != nil {
		return out, err
	}
	var changed []*ledger.Transaction
	assigned := map[string]bool{}
	for _, item := range in.Items {
		t := rows[item.TransactionID]
		category, categoryErr := v.Category(item.CategoryID)
		result := api.CategorizeResult{TransactionID: item.TransactionID}
		switch {
		case t == nil:
			result.Status = "not_found"
		case categoryErr != nil:
			result.Status = "invalid_category"
		case t.IsSplit():
			result.Status = "split"
		case item.ExpectedVersion != 0 && item.ExpectedVersion != t.Version:
			result.Status = "version_conflict"
		case assigned[t.ID]:
			return out, api.Invalid("items", "Transaction %s is listed twice. Give each one once.", t.ID)
		default:
			result.Status = "applied"
			t.Category = category
			assigned[t.ID] = true
			changed = append(changed, t)
		}
		out.Data.Results = append(out.Data.Results, result)
	}
	if err := v.SaveEdited(changed...); err != nil {
		return out, err
	}
	out.Data.AppliedCount = len(changed)
	for i, result := range out.Data.Results {
		if t := rows[result.TransactionID]; t != nil {
			out.Data.Results[i].Version = t.Version
		}
	}
	return out, nil
}
