package ledger

import (
	"cmp"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// validateTransaction sanitizes t's text. It returns an error if t is invalid or would be invisible to the view.
func (v *View) validateTransaction(t *Transaction) (err error) {
	if t.Account == nil {
		return api.Invalid("account_id", "Choose an account.")
	}
	if t.Account, err = v.Account(t.Account.ID); err != nil {
		return err
	}
	if _, err := money.ParseDate(string(t.Date)); err != nil {
		return api.Invalid("date", "date: %v.", err)
	}
	if t.Tags, err = validateTags(t.Tags); err != nil {
		return err
	}
	location := &t.Location
	err = cmp.Or(validateText("merchant", &t.Merchant), validateText("description", &t.Description), validateText("memo", &t.Memo),
		validateText("check_number", &t.CheckNumber), validateText("location", &location.Street), validateText("location", &location.City),
		validateText("location", &location.State), validateText("location", &location.PostalCode), validateText("location", &location.Country))
	if err != nil {
		return err
	}
	v.maskAccountNumbers(&t.Merchant, &t.Description, &t.Memo, &t.Location.Street)
	for i := range t.Tags {
		v.maskAccountNumbers(&t.Tags[i])
	}
	return v.validateLines(t)
}

func (v *View) validateLines(t *Transaction) error {
	if t.IsSplit() && t.Category != nil {
		return NewSplitConflictError()
	}
	for i := range t.Splits {
		if err := validateText("memo", &t.Splits[i].Memo); err != nil {
			return err
		}
		v.maskAccountNumbers(&t.Splits[i].Memo)
	}
	var sum int64
	for line := range t.Lines() {
		if max(line.Amount, -line.Amount, t.Amount, -t.Amount) > money.MaxMinor {
			return api.Invalid("amount", "An amount can be at most %s.", t.Account.Currency.Format(money.MaxMinor))
		}
		if line.Category == nil && !v.isCategoryVisible(nil) {
			return api.Errorf(api.CodeForbidden, "This connection cannot see uncategorized transactions, so it cannot make one. Give a category_id.")
		}
		if line.Category != nil {
			if _, err := v.Category(line.Category.ID); err != nil {
				return err
			}
		}
		sum += line.Amount
	}
	if sum != t.Amount {
		currency := t.Account.Currency
		return api.Invalid("slices", "The slices add up to %s, and the transaction's amount is %s. They must be equal.", currency.Format(sum), currency.Format(t.Amount))
	}
	return nil
}

// NewSplitConflictError returns the error for setting the category or amount of a split transaction.
func NewSplitConflictError() error {
	return api.Errorf(api.CodeConflict, "This transaction is split, so its categories and amount belong to its slices. The user can change them in the dashboard.")
}
