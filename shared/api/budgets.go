package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Budget is a monthly plan for spending. Its amounts are positive.
type Budget struct {
	ID                    string         `json:"id" privacy:"open"`
	Name                  string         `json:"name" privacy:"open"`
	MethodType            string         `json:"method_type" privacy:"open"`
	PeriodType            string         `json:"period_type" privacy:"open"`
	IsActive              bool           `json:"is_active" privacy:"open"`
	Currency              money.Currency `json:"currency" privacy:"open"`
	ExpectedMonthlyIncome string         `json:"expected_monthly_income,omitempty" privacy:"open"`
	StartMonth            money.Month    `json:"start_month" privacy:"open"`
	// Month is the month whose amounts TargetGroups shows.
	Month         money.Month    `json:"month,omitempty" privacy:"open"`
	TargetGroups  []BudgetGroup  `json:"target_groups,omitempty" privacy:"open"`
	Unconverted   []Unconverted  `json:"unconverted,omitempty" privacy:"transaction.amount"`
	StaleAccounts []StaleAccount `json:"stale_accounts,omitempty" privacy:"open"`
}

// BudgetGroup is a set of categories that share an allocation.
type BudgetGroup struct {
	ID             string `json:"id" privacy:"open"`
	Name           string `json:"name" privacy:"open"`
	AllocationType string `json:"allocation_type" privacy:"open" enum:"percentage,fixed,remainder"`
	// AllocationValue is a percentage of income, or the sum of the items.
	AllocationValue string       `json:"allocation_value,omitempty" privacy:"open"`
	Rollover        string       `json:"rollover" privacy:"open" enum:"none,surplus,full"`
	IsSavings       bool         `json:"is_savings,omitempty" privacy:"open"`
	Items           []BudgetItem `json:"items,omitempty" privacy:"open"`
}

// BudgetItem is the allocation of one category in a budget.
type BudgetItem struct {
	ID              string `json:"id" privacy:"open"`
	CategoryID      string `json:"category_id" privacy:"open"`
	CategoryName    string `json:"category_name" privacy:"open"`
	AllocatedAmount string `json:"allocated_amount" privacy:"open"`
	SpentAmount     string `json:"spent_amount,omitempty" privacy:"transaction.amount"`
}

// BudgetProgress is a month's spending against its budget.
type BudgetProgress struct {
	BudgetID    string     `json:"budget_id" privacy:"open"`
	PeriodStart money.Date `json:"period_start" privacy:"open"`
	// PeriodEnd is the first day of the next month.
	PeriodEnd   money.Date     `json:"period_end" privacy:"open"`
	Currency    money.Currency `json:"currency" privacy:"open"`
	TotalIncome string         `json:"total_income,omitempty" privacy:"transaction.amount"`
	// PlannedIncome is the base of percentage allocations.
	PlannedIncome  string `json:"planned_income,omitempty" privacy:"transaction.amount"`
	TotalAllocated string `json:"total_allocated,omitempty" privacy:"transaction.amount"`
	TotalRollover  string `json:"total_rollover,omitempty" privacy:"transaction.amount"`
	TotalSpent     string `json:"total_spent,omitempty" privacy:"transaction.amount"`
	Remaining      string `json:"remaining,omitempty" privacy:"transaction.amount"`
	// LeftToSpend is Remaining minus the amount allocated to savings.
	LeftToSpend   string          `json:"left_to_spend,omitempty" privacy:"transaction.amount"`
	Groups        []GroupProgress `json:"groups,omitempty" privacy:"transaction.amount"`
	Anomalies     []Anomaly       `json:"anomalies,omitempty" privacy:"transaction.amount"`
	Unconverted   []Unconverted   `json:"unconverted,omitempty" privacy:"transaction.amount"`
	StaleAccounts []StaleAccount  `json:"stale_accounts,omitempty" privacy:"open"`
}

// GroupProgress is a month's spending against one group's allocation.
type GroupProgress struct {
	GroupID   string `json:"group_id" privacy:"open"`
	GroupName string `json:"group_name" privacy:"open"`
	IsSavings bool   `json:"is_savings,omitempty" privacy:"open"`
	CategoryBalance
	UpcomingRecurringTotal string         `json:"upcoming_recurring_total" privacy:"open"`
	Items                  []ItemProgress `json:"items,omitempty" privacy:"open"`
}

// ItemProgress is a month's spending in one category. For a category without its own allocation, only
// Spent is set.
type ItemProgress struct {
	CategoryID   string `json:"category_id,omitempty" privacy:"open"`
	CategoryName string `json:"category_name" privacy:"open"`
	CategoryBalance
}

// CategoryBalance satisfies Allocated + RolloverAmount - Spent = Remaining.
type CategoryBalance struct {
	Allocated       string `json:"allocated,omitempty" privacy:"transaction.amount"`
	RolloverAmount  string `json:"rollover_amount,omitempty" privacy:"transaction.amount"`
	Spent           string `json:"spent,omitempty" privacy:"transaction.amount"`
	Remaining       string `json:"remaining,omitempty" privacy:"transaction.amount"`
	SpentPercentage string `json:"spent_percentage,omitempty" privacy:"transaction.amount"`
}

// Anomaly is spending that exceeds the available or the typical amount by Amount.
type Anomaly struct {
	Type       string `json:"type" privacy:"open" enum:"over_budget,above_usual"`
	Name       string `json:"name" privacy:"open"`
	GroupID    string `json:"group_id" privacy:"open"`
	CategoryID string `json:"category_id,omitempty" privacy:"open"`
	Amount     string `json:"amount,omitempty" privacy:"transaction.amount"`
}

// ListBudgetsInput filters budgets.
type ListBudgetsInput struct {
	Paged
	Active *bool `json:"active,omitempty"`
}

// BudgetProgressInput chooses a budget and a month.
type BudgetProgressInput struct {
	ByID
	Month money.Month `json:"month,omitempty"`
}

// SwitchBudgetMethodInput chooses the method of a new budget.
type SwitchBudgetMethodInput struct {
	Keyed
	Method  string `json:"method" enum:"fifty_thirty_twenty,pay_yourself_first,zero_based,envelope,kakeibo,fire,values_based,custom"`
	Confirm bool   `json:"confirm" jsonschema:"Must be true: the user has agreed to archive the active budget."`
}

// Validate returns an error unless the switch is confirmed.
func (in SwitchBudgetMethodInput) Validate() *Error {
	if !in.Confirm {
		return Invalid("confirm", "Switching archives the active budget. Ask the user, then pass confirm: true.")
	}
	return nil
}

// SetBudgetAmountsInput sets the monthly amounts of categories.
type SetBudgetAmountsInput struct {
	ByID
	Keyed
	Month         money.Month    `json:"month"`
	Items         []BudgetAmount `json:"items" min:"1" max:"200"`
	OnlyThisMonth bool           `json:"only_this_month,omitempty" jsonschema:"Later months keep the amounts that they had."`
}

// BudgetAmount is the monthly allocation of one category.
type BudgetAmount struct {
	CategoryID string `json:"category_id"`
	Amount     string `json:"amount" max:"32" jsonschema:"Zero or more, in the budget's currency."`
}

// The budget operations.
var (
	ListBudgets = declare[ListBudgetsInput, Page[Budget]](Operation{
		Name: "list_budgets", Title: "List budgets", Method: http.MethodGet, Path: "/budgets", Scope: BudgetsRead,
		Description: "The active budget with its groups, then archived ones. Pass an id to get_budget_progress.",
	})
	GetBudget = declare[ByID, Result[Budget]](Operation{
		Name: "get_budget", Title: "Read a budget", Method: http.MethodGet, Path: "/budgets/{id}", Scope: BudgetsRead,
		Description: "One budget's groups, with each category's amount and spending this month, both positive.",
	})
	GetBudgetProgress = declare[BudgetProgressInput, Result[BudgetProgress]](Operation{
		Name: "get_budget_progress", Title: "Check a budget", Method: http.MethodGet, Path: "/budgets/{id}/progress",
		Scope: BudgetsRead, RequiredFields: []Field{FieldAmount},
		Description: "Am I on budget? Allocated, spent (positive) and remaining by group and category for a month (default: this one), " +
			"with rollover, bills still due and overspending. left_to_spend keeps savings aside.",
	})
	SwitchBudgetMethod = declare[SwitchBudgetMethodInput, Result[Budget]](Operation{
		Name: "switch_budget_method", Title: "Switch the budget method", Method: http.MethodPost, Path: "/budgets/method-switch",
		Scope: BudgetsWrite, Kind: Atomic, Destructive: true, RequiresUnfilteredLedger: true,
		Description: "Archive the active budget, if any, and start one with another method this month. Category amounts and " +
			"expected income carry over; groups and rollover start afresh. Ask the user first.",
	})
	SetBudgetAmounts = declare[SetBudgetAmountsInput, Result[Budget]](Operation{
		Name: "set_budget_amounts", Title: "Set budget amounts", Method: http.MethodPost, Path: "/budgets/{id}/amounts",
		Scope: PlansWrite, Kind: Atomic,
		Description: "Set what expense categories may spend in the active budget, from month until an amount set for a later month. " +
			"Amounts are positive. Other categories keep theirs. Check the effect with get_budget_progress.",
	})
)
