package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// SpendingInput chooses a period and a grouping.
type SpendingInput struct {
	StartDate money.Date `json:"start_date"`
	EndDate   money.Date `json:"end_date"`
	GroupBy   string     `json:"group_by,omitempty" enum:"category,merchant,tag"`
	AccountID string     `json:"account_id,omitempty"`
}

// Validate checks the date range.
func (in SpendingInput) Validate() *Error { return CheckRange(in.StartDate, in.EndDate) }

// SpendingRow is the spending of one group: a category, a merchant or a tag.
type SpendingRow struct {
	CategoryID   string         `json:"category_id,omitempty" privacy:"open"`
	CategoryName string         `json:"category_name,omitempty" privacy:"open"`
	ParentName   string         `json:"parent_name,omitempty" privacy:"open"`
	Merchant     string         `json:"merchant,omitempty" privacy:"transaction.merchant"`
	Tag          string         `json:"tag,omitempty" privacy:"transaction.tags"`
	Amount       string         `json:"amount,omitempty" privacy:"transaction.amount"`
	Currency     money.Currency `json:"currency" privacy:"open"`
	Percentage   string         `json:"percentage,omitempty" privacy:"transaction.amount"`
}

// Spending is a period's spending, largest group first.
type Spending struct {
	Result[[]SpendingRow]
	Total Money `json:"total,omitzero" privacy:"transaction.amount"`
	// OmittedGroups counts the smallest groups, which are truncated from a long response. Total includes
	// them.
	OmittedGroups int `json:"omitted_groups,omitempty" privacy:"open"`
	// Unconverted is spending in currencies that have no stored rate. Total does not include it.
	Unconverted   []Money        `json:"unconverted,omitempty" privacy:"transaction.amount"`
	StaleAccounts []StaleAccount `json:"stale_accounts,omitempty" privacy:"open"`
}

// GetSpendingByCategory totals spending on the server.
var GetSpendingByCategory = declare[SpendingInput, Spending](Operation{
	Name: "get_spending_by_category", Title: "Total spending", Method: http.MethodGet, Path: "/insights/spending-by-category",
	Scope: InsightsRead, RequiredFields: []Field{FieldAmount},
	Description: "Spending between two dates, both included, by category, merchant or tag, with the total. " +
		"Spending is positive here; refunds are netted and transfers left out. Call it once per period to compare.",
})
