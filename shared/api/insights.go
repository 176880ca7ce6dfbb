package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// CashFlow contains income and expenses, both positive, excluding transfers.
type CashFlow struct {
	Income   string `json:"income,omitempty" privacy:"transaction.amount"`
	Expenses string `json:"expenses,omitempty" privacy:"transaction.amount"`
	Net      string `json:"net,omitempty" privacy:"transaction.amount"`
	// SavingsRate is Net as a percentage of Income.
	SavingsRate string         `json:"savings_rate,omitempty" privacy:"transaction.amount"`
	Currency    money.Currency `json:"currency" privacy:"open"`
}

// MonthRow is the cash flow of the part of one month that is in the requested range.
type MonthRow struct {
	Month money.Month `json:"month" privacy:"open"`
	CashFlow
}

// IncomeVsExpenses is a period's cash flow, oldest month first.
type IncomeVsExpenses struct {
	Result[[]MonthRow]
	Total         CashFlow       `json:"total" privacy:"open"`
	Unconverted   []Unconverted  `json:"unconverted,omitempty" privacy:"transaction.amount"`
	StaleAccounts []StaleAccount `json:"stale_accounts,omitempty" privacy:"open"`
}

// PeriodInput is an inclusive date range.
type PeriodInput struct {
	StartDate money.Date `json:"start_date"`
	EndDate   money.Date `json:"end_date"`
}

// Validate checks the date range.
func (in PeriodInput) Validate() *Error { return CheckRange(in.StartDate, in.EndDate) }

// MonthInput chooses a month.
type MonthInput struct {
	Month money.Month `json:"month"`
}

// MonthSummary summarizes one month.
type MonthSummary struct {
	Month            money.Month    `json:"month" privacy:"open"`
	Currency         money.Currency `json:"currency" privacy:"open"`
	TotalIncome      string         `json:"total_income,omitempty" privacy:"transaction.amount"`
	TotalExpenses    string         `json:"total_expenses,omitempty" privacy:"transaction.amount"`
	NetSavings       string         `json:"net_savings,omitempty" privacy:"transaction.amount"`
	SavingsRate      string         `json:"savings_rate,omitempty" privacy:"transaction.amount"`
	TransactionCount int            `json:"transaction_count" privacy:"open"`
	PreviousMonth    MonthRow       `json:"previous_month,omitzero" privacy:"transaction.amount"`
	Unconverted      []Unconverted  `json:"unconverted,omitempty" privacy:"transaction.amount"`
	StaleAccounts    []StaleAccount `json:"stale_accounts,omitempty" privacy:"open"`
}

// ForecastInput selects the horizon and the account of a forecast.
type ForecastInput struct {
	Horizon
	AccountID string `json:"account_id,omitempty"`
}

// Forecast is the projected cash balance over time.
type Forecast struct {
	Currency            money.Currency `json:"currency" privacy:"open"`
	Accounts            []string       `json:"accounts" privacy:"open"`
	StartingBalance     string         `json:"starting_balance,omitempty" privacy:"account.balance"`
	ProjectedEndBalance string         `json:"projected_end_balance,omitempty" privacy:"account.balance"`
	LowestBalance       string         `json:"lowest_balance,omitempty" privacy:"account.balance"`
	LowestBalanceDate   money.Date     `json:"lowest_balance_date,omitempty" privacy:"account.balance"`
	TotalIncome         string         `json:"total_income,omitempty" privacy:"transaction.amount"`
	TotalExpenses       string         `json:"total_expenses,omitempty" privacy:"transaction.amount"`
	// EverydayIncome and EverydayExpenses are the non-recurring amounts per 30 days. The points include
	// them.
	EverydayIncome   string              `json:"everyday_income,omitempty" privacy:"transaction.amount"`
	EverydayExpenses string              `json:"everyday_expenses,omitempty" privacy:"transaction.amount"`
	Months           []ForecastMonth     `json:"months,omitempty" privacy:"transaction.amount"`
	Points           []ForecastPoint     `json:"points,omitempty" privacy:"transaction.amount"`
	RecurringItems   []ForecastItem      `json:"recurring_items,omitempty" privacy:"transaction.amount"`
	Incomplete       []IncompleteAccount `json:"incomplete,omitempty" privacy:"account.balance"`
	// UnconvertedAccounts are omitted because their currency has no stored exchange rate.
	UnconvertedAccounts []string `json:"unconverted_accounts,omitempty" privacy:"open"`
	Unconverted         []Money  `json:"unconverted,omitempty" privacy:"account.balance"`
	// UnimportedChange is the estimated net flow between the end of each account's data and today. Today's point includes it.
	UnimportedChange string         `json:"unimported_change,omitempty" privacy:"transaction.amount"`
	StaleAccounts    []StaleAccount `json:"stale_accounts,omitempty" privacy:"open"`
}

// ForecastMonth is the part of a forecast that falls in one calendar month.
type ForecastMonth struct {
	Month             money.Month `json:"month" privacy:"open"`
	Through           money.Date  `json:"through" privacy:"open"`
	Income            string      `json:"income" privacy:"open"`
	Expenses          string      `json:"expenses" privacy:"open"`
	LowestBalance     string      `json:"lowest_balance,omitempty" privacy:"account.balance"`
	LowestBalanceDate money.Date  `json:"lowest_balance_date,omitempty" privacy:"account.balance"`
}

// ForecastPoint is the balance at the end of a day, with the inflow and outflow since the previous point.
type ForecastPoint struct {
	Date             money.Date `json:"date" privacy:"open"`
	ProjectedBalance string     `json:"projected_balance,omitempty" privacy:"account.balance"`
	Income           string     `json:"income" privacy:"open"`
	Expenses         string     `json:"expenses" privacy:"open"`
}

// ForecastItem is a recurring stream with Count expected payments in the forecast.
type ForecastItem struct {
	RuleID       string     `json:"rule_id" privacy:"open"`
	Merchant     string     `json:"merchant,omitempty" privacy:"transaction.merchant"`
	CategoryName string     `json:"category_name,omitempty" privacy:"open"`
	Amount       string     `json:"amount" privacy:"open"`
	Frequency    string     `json:"frequency" privacy:"open"`
	NextExpected money.Date `json:"next_expected" privacy:"open"`
	Count        int        `json:"count" privacy:"open"`
}

// The reports on income and cash.
var (
	GetIncomeVsExpenses = declare[PeriodInput, IncomeVsExpenses](Operation{
		Name: "get_income_vs_expenses", Title: "Compare income and spending", Method: http.MethodGet, Path: "/insights/income-vs-expenses",
		Scope: InsightsRead, RequiredFields: []Field{FieldAmount},
		Description: "Income, expenses (both positive), net and savings rate for each month between two dates, and in total. " +
			"Refunds are netted; transfers and card payments are left out.",
	})
	GetMonthSummary = declare[MonthInput, Result[MonthSummary]](Operation{
		Name: "get_month_summary", Title: "Summarize a month", Method: http.MethodGet, Path: "/insights/month-summary",
		Scope: InsightsRead, RequiredFields: []Field{FieldAmount},
		Description: "A month's (YYYY-MM) income, expenses (positive) and savings, beside the month before. " +
			"For where it went, call get_spending_by_category.",
	})
	GetCashFlowForecast = declare[ForecastInput, Result[Forecast]](Operation{
		Name: "get_cash_flow_forecast", Title: "Forecast cash", Method: http.MethodGet, Path: "/insights/cash-flow-forecast",
		Scope: InsightsRead, RequiredFields: []Field{FieldAmount},
		Description: "Can I afford it? Projects cash accounts (or account_id) days_ahead (default 30; use 62 to cover next month) from " +
			"recurring items and everyday spending. Compare the cost with lowest_balance, given overall and per month. " +
			"expenses are positive and include card payments.",
	})
)
