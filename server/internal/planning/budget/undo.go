package budget

import (
	"encoding/json"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The kinds of change that this package records. An amount's id is its budget's and its category's, with a slash between.
const (
	KindBudget = "budget"
	KindAmount = "budget_amount"
	// Only merging categories changes an archived budget.
	kindArchivedAmount = "archived_budget_amount"
	kindStart          = "budget_start"
)

// budgetState is a budget in an undo record. Only creation and archiving can be undone.
type budgetState struct {
	Name           string              `json:"name"`
	Method         string              `json:"method"`
	ExpectedIncome string              `json:"expected_income"`
	ArchivedIn     money.Month         `json:"archived_in"`
	Groups         []Group             `json:"groups"`
	Amounts        map[string]Timeline `json:"amounts"`
}

func newBudgetState(b *Budget) budgetState {
	return budgetState{b.Name, b.Method, b.Currency.Format(b.ExpectedIncome), b.EndMonth, b.Groups, b.Amounts}
}

// amountState is one category's amounts in an undo record, keyed by the first month that each applies to.
type amountState struct {
	CategoryID string                 `json:"category_id"`
	Currency   money.Currency         `json:"currency"`
	Amounts    map[money.Month]string `json:"amounts"`
}

func newAmountState(b *Budget, categoryID string) amountState {
	s := amountState{categoryID, b.Currency, map[money.Month]string{}}
	for _, step := range b.Amounts[categoryID] {
		s.Amounts[step.Month] = b.Currency.Format(step.Amount)
	}
	return s
}

// Restorers undo the kinds of change that this package records.
func Restorers() map[string]ledger.Restorer {
	return map[string]ledger.Restorer{
		KindBudget:         {GetState: getCurrentState, Restore: restoreBudget},
		KindAmount:         {GetState: getCurrentState, Restore: restoreActiveAmount},
		kindArchivedAmount: {GetState: getCurrentState, Restore: restoreAmount},
		kindStart:          {GetState: getStartState, Restore: restoreStart},
	}
}

func getCurrentState(v *ledger.View, id string) (any, error) {
	budgetID, categoryID, isAmount := strings.Cut(id, "/")
	b, err := findWhere(v, "id = ?", budgetID)
	switch {
	case b == nil:
		return nil, err
	case isAmount:
		return newAmountState(b, categoryID), nil
	default:
		return newBudgetState(b), nil
	}
}

// startState is a budget's first month in an undo record.
type startState struct {
	StartMonth money.Month `json:"start_month"`
}

func getStartState(v *ledger.View, id string) (any, error) {
	b, err := findWhere(v, "id = ?", id)
	if b == nil {
		return nil, err
	}
	return startState{b.StartMonth}, nil
}

func restoreStart(v *ledger.View, id string, encoded json.RawMessage) error {
	var state startState
	if err := json.Unmarshal(encoded, &state); err != nil {
		return err
	}
	return v.DB.UserQuery().Model(&Budget{}).Where("id = ?", id).Update("start_month", state.StartMonth).Error
}

func restoreBudget(v *ledger.View, id string, encoded json.RawMessage) error {
	if encoded == nil {
		return Delete(v, id)
	}
	active, err := FindActive(v)
	if err != nil {
		return err
	}
	if active != nil {
		return api.Errorf(api.CodeConflict, "The budget that took its place has since been changed, and is still active.")
	}
	return v.DB.UserQuery().Model(&Budget{}).Where("id = ?", id).Update("end_month", "").Error
}

// restoreActiveAmount is restoreAmount, but rejects an archived budget, because its successor would retain the amount.
func restoreActiveAmount(v *ledger.View, id string, encoded json.RawMessage) error {
	budgetID, _, _ := strings.Cut(id, "/")
	b, err := Find(v, budgetID)
	if err == nil {
		err = b.checkActive()
	}
	if err != nil {
		return err
	}
	return restoreAmount(v, id, encoded)
}

func restoreAmount(v *ledger.View, id string, encoded json.RawMessage) error {
	var s amountState
	if err := json.Unmarshal(encoded, &s); err != nil {
		return err
	}
	budgetID, _, _ := strings.Cut(id, "/")
	b, err := Find(v, budgetID)
	if err != nil {
		return err
	}
	delete(b.Amounts, s.CategoryID)
	for month, decimal := range s.Amounts {
		amount, err := b.Currency.Parse(decimal)
		if err != nil {
			return err
		}
		b.Amounts[s.CategoryID] = b.Amounts[s.CategoryID].setAmount(month, amount, false)
	}
	return saveBudget(v, b)
}
