package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Recurring is a recurring payment. An outflow is negative.
type Recurring struct {
	ID             string         `json:"id" privacy:"open"`
	Merchant       string         `json:"merchant,omitempty" privacy:"transaction.merchant"`
	ExpectedAmount string         `json:"expected_amount,omitempty" privacy:"transaction.amount"`
	YearlyAmount   string         `json:"yearly_amount,omitempty" privacy:"transaction.amount"`
	Currency       money.Currency `json:"currency" privacy:"open"`
	// IsVariable indicates that ExpectedAmount is an average of recent payments.
	IsVariable   bool          `json:"is_variable,omitempty" privacy:"transaction.amount"`
	Frequency    string        `json:"frequency" privacy:"open"`
	StreamType   string        `json:"stream_type" privacy:"open" enum:"income,expense,transfer"`
	Confidence   string        `json:"confidence" privacy:"open" enum:"low,medium,high"`
	Status       string        `json:"status" privacy:"open" enum:"active,ended"`
	LastPaid     money.Date    `json:"last_paid,omitempty" privacy:"open"`
	NextExpected money.Date    `json:"next_expected,omitempty" privacy:"open"`
	AccountID    string        `json:"account_id" privacy:"open"`
	AccountName  string        `json:"account_name" privacy:"open"`
	CategoryID   string        `json:"category_id,omitempty" privacy:"open"`
	CategoryName string        `json:"category_name,omitempty" privacy:"open"`
	PriceChanges []PriceChange `json:"price_changes,omitempty" privacy:"transaction.amount"`
}

// PriceChange is the first payment at a new price. Prices are positive, so an increase always means a
// larger payment.
type PriceChange struct {
	Date       money.Date `json:"date" privacy:"open"`
	Direction  string     `json:"direction" privacy:"open" enum:"up,down"`
	OldPrice   string     `json:"old_price" privacy:"open"`
	NewPrice   string     `json:"new_price" privacy:"open"`
	Percentage string     `json:"percentage" privacy:"open"`
}

// Bill is one expected payment of a recurring stream.
type Bill struct {
	RuleID         string         `json:"rule_id" privacy:"open"`
	Merchant       string         `json:"merchant,omitempty" privacy:"transaction.merchant"`
	ExpectedAmount string         `json:"expected_amount,omitempty" privacy:"transaction.amount"`
	Currency       money.Currency `json:"currency" privacy:"open"`
	ExpectedDate   money.Date     `json:"expected_date" privacy:"open"`
	// IsLate marks a payment that was due before today and is missing from the account's data for that date.
	IsLate       bool   `json:"is_late,omitempty" privacy:"open"`
	IsTransfer   bool   `json:"is_transfer,omitempty" privacy:"open"`
	AccountName  string `json:"account_name" privacy:"open"`
	CategoryName string `json:"category_name,omitempty" privacy:"open"`
}

// Bills lists upcoming payments, earliest first.
type Bills struct {
	Result[[]Bill]
	// Total excludes transfers, because a card payment would count the card's bills twice.
	Total         Money   `json:"total,omitzero" privacy:"transaction.amount"`
	TransferTotal Money   `json:"transfer_total,omitzero" privacy:"transaction.amount"`
	Unconverted   []Money `json:"unconverted,omitempty" privacy:"transaction.amount"`
	// UnconvertedTransfers lists the amounts that TransferTotal omits.
	UnconvertedTransfers []Money `json:"unconverted_transfers,omitempty" privacy:"transaction.amount"`
	// OmittedBills counts the bills that were truncated from a long response. The totals include them.
	OmittedBills  int            `json:"omitted_bills,omitempty" privacy:"open"`
	StaleAccounts []StaleAccount `json:"stale_accounts,omitempty" privacy:"open"`
}

// Horizon is the length of the period to project.
type Horizon struct {
	DaysAhead int `json:"days_ahead,omitempty" min:"1" max:"365"`
}

// The operations on recurring payments.
var (
	ListRecurring = declare[Paged, Page[Recurring]](Operation{
		Name: "list_recurring", Title: "List recurring payments", Method: http.MethodGet, Path: "/recurring", Scope: BudgetsRead,
		Description: "Subscriptions, bills, pay and transfers that repeat, soonest due first, with yearly cost. Money out is negative. " +
			"price_changes shows which went up or down, and when.",
	})
	ListUpcomingBills = declare[Horizon, Bills](Operation{
		Name: "list_upcoming_bills", Title: "List upcoming bills", Method: http.MethodGet, Path: "/bills/upcoming", Scope: BudgetsRead,
		Description: "Recurring payments out (negative) due in days_ahead (default 30), by date. total leaves out transfers and " +
			"card payments. For their effect on cash, call get_cash_flow_forecast.",
	})
)
