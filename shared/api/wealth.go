package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Worth is assets minus liabilities, both as positive amounts.
type Worth struct {
	NetWorth         string         `json:"net_worth,omitempty" privacy:"account.balance"`
	TotalAssets      string         `json:"total_assets,omitempty" privacy:"account.balance"`
	TotalLiabilities string         `json:"total_liabilities,omitempty" privacy:"account.balance"`
	LiquidNetWorth   string         `json:"liquid_net_worth,omitempty" privacy:"account.balance"`
	BaseCurrency     money.Currency `json:"base_currency" privacy:"open"`
	Unconverted      []Unconverted  `json:"unconverted,omitempty" privacy:"account.balance"`
}

// NetWorth is today's worth, by type of account.
type NetWorth struct {
	Worth
	Breakdown     []WorthByType       `json:"breakdown,omitempty" privacy:"account.balance"`
	Incomplete    []IncompleteAccount `json:"incomplete,omitempty" privacy:"account.balance"`
	StaleAccounts []StaleAccount      `json:"stale_accounts,omitempty" privacy:"open"`
}

// WorthByType is the sum of one type of account. Debts are negative.
type WorthByType struct {
	Type         string `json:"type" privacy:"open"`
	Amount       string `json:"amount" privacy:"open"`
	AccountCount int    `json:"account_count" privacy:"open"`
}

// IncompleteAccount is omitted from a total because its balance is unknown.
type IncompleteAccount struct {
	AccountID   string `json:"account_id" privacy:"open"`
	AccountName string `json:"account_name" privacy:"open"`
}

// WorthPoint is the worth at the end of a day.
type WorthPoint struct {
	Date money.Date `json:"date" privacy:"open"`
	Worth
}

// NetWorthHistory is worth over time, oldest point first.
type NetWorthHistory struct {
	Result[[]WorthPoint]
	// Change is from the first point to the last.
	Change        Money               `json:"change,omitzero" privacy:"account.balance"`
	Incomplete    []IncompleteAccount `json:"incomplete,omitempty" privacy:"account.balance"`
	StaleAccounts []StaleAccount      `json:"stale_accounts,omitempty" privacy:"open"`
}

// NetWorthHistoryInput chooses a period and a currency.
type NetWorthHistoryInput struct {
	Period       string `json:"period,omitempty" enum:"30d,6mo,1y"`
	BaseCurrency string `json:"base_currency,omitempty" max:"3"`
}

// Holding is an investment position. Its price identifies the security and, with the quantity, reveals the
// value, so the price is hidden if either is.
type Holding struct {
	ID          string `json:"id" privacy:"open"`
	AccountID   string `json:"account_id" privacy:"open"`
	AccountName string `json:"account_name" privacy:"open"`
	AssetType   string `json:"asset_type" privacy:"open"`
	Ticker      string `json:"ticker,omitempty" privacy:"holding.identity"`
	Name        string `json:"name,omitempty" privacy:"holding.identity"`
	Quantity    string `json:"quantity,omitempty" privacy:"holding.identity,holding.value"`
	// CostBasis is what the whole position cost.
	CostBasis    Money      `json:"cost_basis,omitzero" privacy:"holding.value"`
	CurrentPrice Money      `json:"current_price,omitzero" privacy:"holding.identity,holding.value"`
	CurrentValue Money      `json:"current_value,omitzero" privacy:"holding.value"`
	Gain         Money      `json:"gain,omitzero" privacy:"holding.value"`
	AsOf         money.Date `json:"as_of" privacy:"open"`
}

// Holdings is a page of holdings, and the value of all pages in each currency.
type Holdings struct {
	Page[Holding]
	Totals []Money `json:"totals,omitempty" privacy:"holding.value"`
}

// Liability is a credit or loan account with its terms. It has its account's id.
type Liability struct {
	ID        string `json:"id" privacy:"open"`
	AccountID string `json:"account_id" privacy:"open"`
	Name      string `json:"name" privacy:"open"`
	Type      string `json:"type" privacy:"open"`
	Principal string `json:"principal,omitempty" privacy:"account.balance"`
	// CurrentBalance is positive when money is owed.
	CurrentBalance string `json:"current_balance,omitempty" privacy:"account.balance"`
	// InterestRate is a yearly percentage.
	InterestRate   string         `json:"interest_rate,omitempty" privacy:"open"`
	MonthlyPayment string         `json:"monthly_payment,omitempty" privacy:"open"`
	TermMonths     int            `json:"term_months,omitempty" privacy:"open"`
	Currency       money.Currency `json:"currency" privacy:"open"`
}

// ByAccountInput paginates a list, optionally filtered by account.
type ByAccountInput struct {
	Paged
	AccountID string `json:"account_id,omitempty"`
}

// DebtSummary contains the total debt in each currency.
type DebtSummary struct {
	Summaries      []DebtTotal         `json:"summaries,omitempty" privacy:"account.balance"`
	TotalDebtCount int                 `json:"total_debt_count" privacy:"open"`
	Incomplete     []IncompleteAccount `json:"incomplete,omitempty" privacy:"account.balance"`
}

// DebtTotal is the total debt in one currency.
type DebtTotal struct {
	Currency                 money.Currency `json:"currency" privacy:"open"`
	TotalDebt                string         `json:"total_debt" privacy:"open"`
	DebtCount                int            `json:"debt_count" privacy:"open"`
	EstimatedMonthlyInterest string         `json:"estimated_monthly_interest" privacy:"open"`
	TotalMonthlyPayment      string         `json:"total_monthly_payment" privacy:"open"`
	// DebtsWithoutRate counts the debts that the interest estimate omits.
	DebtsWithoutRate int `json:"debts_without_rate,omitempty" privacy:"open"`
}

// PayoffPlanInput chooses debts, an order and a budget.
type PayoffPlanInput struct {
	LiabilityIDs        []string `json:"liability_ids,omitempty" max:"100"`
	Strategy            string   `json:"strategy,omitempty" enum:"snowball,avalanche,custom"`
	CustomOrder         []string `json:"custom_order,omitempty" max:"100"`
	TotalMonthlyBudget  string   `json:"total_monthly_budget,omitempty" max:"32"`
	ExtraMonthlyPayment string   `json:"extra_monthly_payment,omitempty" max:"32"`
}

// PayoffPlan is a debt repayment schedule. Dates and totals are omitted if the debts are never repaid.
type PayoffPlan struct {
	Strategy              string         `json:"strategy" privacy:"open"`
	Currency              money.Currency `json:"currency" privacy:"open"`
	PlanFeasible          bool           `json:"plan_feasible" privacy:"open"`
	MonthlyBudget         string         `json:"monthly_budget,omitempty" privacy:"account.balance"`
	MinimumRequiredBudget string         `json:"minimum_required_budget,omitempty" privacy:"account.balance"`
	PayoffOutcome
	// WithoutExtra is the same plan with no extra payment.
	WithoutExtra         PayoffOutcome `json:"without_extra,omitzero" privacy:"account.balance"`
	InterestSavedByExtra string        `json:"interest_saved_by_extra,omitempty" privacy:"account.balance"`
	MonthsSavedByExtra   int           `json:"months_saved_by_extra,omitempty" privacy:"account.balance"`
	// MinimumOnly pays only the minimum on each debt, and does not reallocate the payment of a repaid
	// debt.
	MinimumOnly            PayoffOutcome  `json:"minimum_only,omitzero" privacy:"account.balance"`
	InterestSavedVsMinimum string         `json:"interest_saved_vs_minimum,omitempty" privacy:"account.balance"`
	Debts                  []PayoffDebt   `json:"debts,omitempty" privacy:"account.balance"`
	Timeline               []PayoffPoint  `json:"timeline,omitempty" privacy:"account.balance"`
	Assumptions            []string       `json:"assumptions,omitempty" privacy:"account.balance"`
	Excluded               []ExcludedDebt `json:"excluded,omitempty" privacy:"account.balance"`
}

// PayoffOutcome is the end date and cost of a repayment strategy.
type PayoffOutcome struct {
	DebtFreeDate  money.Date `json:"debt_free_date,omitempty" privacy:"account.balance"`
	Months        int        `json:"months,omitempty" privacy:"account.balance"`
	TotalInterest string     `json:"total_interest,omitempty" privacy:"account.balance"`
	TotalPaid     string     `json:"total_paid,omitempty" privacy:"account.balance"`
}

// PayoffDebt is the repayment schedule of one debt.
type PayoffDebt struct {
	LiabilityID string `json:"liability_id" privacy:"open"`
	Name        string `json:"name" privacy:"open"`
	Balance     string `json:"balance" privacy:"open"`
	// PayoffOrder is the debt's priority for extra payments, starting at 1.
	PayoffOrder   int        `json:"payoff_order" privacy:"open"`
	PayoffDate    money.Date `json:"payoff_date,omitempty" privacy:"open"`
	TotalInterest string     `json:"total_interest,omitempty" privacy:"open"`
	TotalPaid     string     `json:"total_paid,omitempty" privacy:"open"`
	// NegativeAmortization indicates that the minimum payment does not exceed the interest.
	NegativeAmortization bool `json:"negative_amortization" privacy:"open"`
}

// PayoffPoint is the remaining balance after a payment, with the cumulative amount paid.
type PayoffPoint struct {
	Date          money.Date `json:"date" privacy:"open"`
	Balance       string     `json:"balance" privacy:"open"`
	TotalInterest string     `json:"total_interest" privacy:"open"`
	TotalPaid     string     `json:"total_paid" privacy:"open"`
}

// ExcludedDebt is a liability that a plan omits.
type ExcludedDebt struct {
	LiabilityID string `json:"liability_id" privacy:"open"`
	Name        string `json:"name" privacy:"open"`
	Reason      string `json:"reason" privacy:"open"`
}

// The operations on assets and debts.
var (
	GetNetWorth = declare[None, Result[NetWorth]](Operation{
		Name: "get_net_worth", Title: "Read net worth", Method: http.MethodGet, Path: "/net-worth",
		Scope: AssetsRead, RequiredFields: []Field{FieldBalance},
		Description: "Assets less liabilities (both positive) today, by account type. liquid_net_worth is cash less card debt. " +
			"Accounts under incomplete or unconverted are not counted.",
	})
	GetNetWorthHistory = declare[NetWorthHistoryInput, NetWorthHistory](Operation{
		Name: "get_net_worth_history", Title: "Read net worth over time", Method: http.MethodGet, Path: "/net-worth/history",
		Scope: AssetsRead, RequiredFields: []Field{FieldBalance},
		Description: "Net worth by day (30d) or month end (6mo, the default, or 1y), and its change.",
	})
	ListHoldings = declare[ByAccountInput, Holdings](Operation{
		Name: "list_holdings", Title: "List holdings", Method: http.MethodGet, Path: "/holdings", Scope: AssetsRead,
		Description: "Investments with value, cost and gain, at prices stored on as_of, not live ones. get_net_worth already counts them.",
	})
	ListLiabilities = declare[ByAccountInput, Page[Liability]](Operation{
		Name: "list_liabilities", Title: "List debts", Method: http.MethodGet, Path: "/liabilities", Scope: AssetsRead,
		Description: "Cards and loans: amount owed (positive), yearly interest rate in percent, monthly payment. " +
			"To plan, call compute_debt_payoff_plan.",
	})
	GetDebtSummary = declare[None, Result[DebtSummary]](Operation{
		Name: "get_debt_summary", Title: "Total debts", Method: http.MethodGet, Path: "/debt/summary",
		Scope: AssetsRead, RequiredFields: []Field{FieldBalance},
		Description: "Total owed (positive), monthly payments and estimated monthly interest, per currency.",
	})
	ComputeDebtPayoffPlan = declare[PayoffPlanInput, Result[PayoffPlan]](Operation{
		Name: "compute_debt_payoff_plan", Title: "Plan paying off debts", Method: http.MethodPost, Path: "/debt/payoff-plan",
		Scope: AssetsRead, RequiredFields: []Field{FieldBalance},
		Description: "When will debts be paid off, at what cost? Changes nothing. Defaults: all debts, avalanche (highest rate first), " +
			"a budget of the minimum payments. extra_monthly_payment adds to it and gives interest_saved_by_extra. " +
			"Amounts are positive decimals; custom_order takes liability ids.",
	})
)
