package api

import (
	"net/http"

	"github.com/finfence/finfence/shared/money"
)

// Goal is an amount that the user is saving toward.
type Goal struct {
	ID           string `json:"id" privacy:"open"`
	Name         string `json:"name,omitempty" privacy:"goal.name"`
	Description  string `json:"description,omitempty" privacy:"goal.name"`
	TargetAmount string `json:"target_amount" privacy:"open"`
	// CurrentAmount and Status are omitted if the tracked value is hidden or unknown.
	CurrentAmount string         `json:"current_amount,omitempty" privacy:"open"`
	Status        string         `json:"status,omitempty" privacy:"open" enum:"active,completed"`
	Currency      money.Currency `json:"currency" privacy:"open"`
	TargetDate    money.Date     `json:"target_date,omitempty" privacy:"open"`
	TrackingMode  string         `json:"tracking_mode" privacy:"open"`
	// IncomePercentage is a rule_split goal's share of IncomeReceived since it began.
	IncomePercentage string     `json:"income_percentage,omitempty" privacy:"open"`
	IncomeReceived   string     `json:"income_received,omitempty" privacy:"transaction.amount"`
	AccountLinks     []GoalLink `json:"account_links,omitempty" privacy:"open"`
	Unconverted      []Money    `json:"unconverted,omitempty" privacy:"open"`
}

// GoalLink is the account whose balance or income a goal tracks.
type GoalLink struct {
	AccountID   string `json:"account_id" privacy:"open"`
	AccountName string `json:"account_name" privacy:"open"`
	Balance     Money  `json:"balance,omitzero" privacy:"account.balance"`
}

// GoalProgress is a goal with its projected completion.
type GoalProgress struct {
	Goal
	RemainingAmount string `json:"remaining_amount,omitempty" privacy:"open"`
	ProgressPct     string `json:"progress_pct,omitempty" privacy:"open"`
	// MonthlyPace is the average growth over recent whole months.
	MonthlyPace               string     `json:"monthly_pace,omitempty" privacy:"open"`
	ProjectedCompletionDate   money.Date `json:"projected_completion_date,omitempty" privacy:"open"`
	MonthlyContributionNeeded string     `json:"monthly_contribution_needed,omitempty" privacy:"open"`
	OnTrack                   *bool      `json:"on_track,omitempty" privacy:"open"`
}

// GoalPoint is the amount of a goal at the end of a day.
type GoalPoint struct {
	Date   money.Date `json:"date" privacy:"open"`
	Amount string     `json:"amount" privacy:"open"`
}

// GoalHistory is a goal's growth, oldest point first.
type GoalHistory struct {
	Result[[]GoalPoint]
	Currency    money.Currency `json:"currency" privacy:"open"`
	Resolution  string         `json:"resolution" privacy:"open"`
	Unconverted []Money        `json:"unconverted,omitempty" privacy:"open"`
}

// Contribution is an amount added to a goal. A negative amount is a withdrawal.
type Contribution struct {
	ID          string         `json:"id" privacy:"open"`
	GoalID      string         `json:"goal_id" privacy:"open"`
	Amount      string         `json:"amount" privacy:"open"`
	Currency    money.Currency `json:"currency" privacy:"open"`
	PeriodStart money.Date     `json:"period_start" privacy:"open"`
	Source      string         `json:"source" privacy:"open" enum:"manual,income_share"`
	Note        string         `json:"note,omitempty" privacy:"goal.name"`
}

// Contributions is a page of a goal's contributions, with the income that all pages omit because it has no
// exchange rate.
type Contributions struct {
	Page[Contribution]
	Unconverted []Money `json:"unconverted,omitempty" privacy:"open"`
}

// RecordedContribution is a new contribution, and its goal afterwards.
type RecordedContribution struct {
	Contribution
	Goal Goal `json:"goal" privacy:"open"`
}

// GoalHistoryInput chooses a goal and a period.
type GoalHistoryInput struct {
	ByID
	StartDate  money.Date `json:"start_date"`
	EndDate    money.Date `json:"end_date,omitempty"`
	Resolution string     `json:"resolution,omitempty" enum:"daily,weekly,monthly"`
}

// Validate checks the date range.
func (in GoalHistoryInput) Validate() *Error { return CheckRange(in.StartDate, in.EndDate) }

// ListContributionsInput chooses a goal.
type ListContributionsInput struct {
	ByID
	Paged
}

// CreateGoalInput describes a new goal.
type CreateGoalInput struct {
	Keyed
	Name             string     `json:"name" min:"1" max:"100" privacy:"goal.name"`
	TargetAmount     string     `json:"target_amount" max:"32" jsonschema:"Positive decimal."`
	CurrencyCode     string     `json:"currency_code,omitempty" max:"3" jsonschema:"Default: the account's, or else the user's."`
	TargetDate       money.Date `json:"target_date,omitempty"`
	Description      string     `json:"description,omitempty" max:"500" privacy:"goal.name"`
	TrackingMode     string     `json:"tracking_mode,omitempty" enum:"budget_driven,balance_mirror,rule_split"`
	AccountID        string     `json:"account_id,omitempty"`
	IncomePercentage int        `json:"income_percentage,omitempty" min:"1" max:"100" jsonschema:"For rule_split. Default 10."`
}

// UpdateGoalInput contains the goal fields to change.
type UpdateGoalInput struct {
	ByID
	Keyed
	Name            *string    `json:"name,omitempty" min:"1" max:"100" privacy:"goal.name"`
	Description     *string    `json:"description,omitempty" max:"500" privacy:"goal.name"`
	TargetAmount    *string    `json:"target_amount,omitempty" max:"32" jsonschema:"Positive decimal."`
	TargetDate      money.Date `json:"target_date,omitempty"`
	ClearTargetDate bool       `json:"clear_target_date,omitempty"`
}

// Validate rejects conflicting arguments and an empty update.
func (in UpdateGoalInput) Validate() *Error {
	if in.ClearTargetDate && in.TargetDate != "" {
		return Invalid("clear_target_date", "Give target_date or clear_target_date, not both.")
	}
	if in == (UpdateGoalInput{ByID: in.ByID, Keyed: in.Keyed}) {
		return newEmptyUpdateError()
	}
	return nil
}

// RecordContributionInput describes money put toward a goal.
type RecordContributionInput struct {
	ByID
	Keyed
	Amount       string     `json:"amount" max:"32" jsonschema:"Positive adds to the goal; negative takes back."`
	CurrencyCode string     `json:"currency_code,omitempty" max:"3" jsonschema:"Default: the goal's. Another converts at the user's stored rate."`
	Note         string     `json:"note,omitempty" max:"500" privacy:"goal.name"`
	PeriodStart  money.Date `json:"period_start,omitempty" jsonschema:"The date it counts from. Default today."`
}

// The goal operations.
var (
	ListGoals = declare[Paged, Page[Goal]](Operation{
		Name: "list_goals", Title: "List goals", Method: http.MethodGet, Path: "/goals", Scope: GoalsRead,
		Description: "Savings goals with target and current amounts. For pace and finish date, call get_goal_progress.",
	})
	GetGoal = declare[ByID, Result[Goal]](Operation{
		Name: "get_goal", Title: "Read a goal", Method: http.MethodGet, Path: "/goals/{id}", Scope: GoalsRead,
		Description: "One goal, by its id from list_goals.",
	})
	GetGoalProgress = declare[ByID, Result[GoalProgress]](Operation{
		Name: "get_goal_progress", Title: "Check a goal", Method: http.MethodGet, Path: "/goals/{id}/progress", Scope: GoalsRead,
		Description: "Is a goal on track? What remains, the finish date at the recent pace, and the monthly amount that meets its target date.",
	})
	GetGoalHistory = declare[GoalHistoryInput, GoalHistory](Operation{
		Name: "get_goal_history", Title: "Read a goal's history", Method: http.MethodGet, Path: "/goals/{id}/history", Scope: GoalsRead,
		Description: "A goal's amount at the end of each day, week or month (default) from start_date to end_date (default today).",
	})
	ListGoalContributions = declare[ListContributionsInput, Contributions](Operation{
		Name: "list_goal_contributions", Title: "List a goal's contributions", Method: http.MethodGet, Path: "/goals/{id}/contributions",
		Scope:       GoalsRead,
		Description: "Money put toward a goal, newest first; withdrawals are negative. A balance_mirror goal has none: use get_goal_history.",
	})
	CreateGoal = declare[CreateGoalInput, Result[Goal]](Operation{
		Name: "create_goal", Title: "Create a goal", Method: http.MethodPost, Path: "/goals", Scope: PlansWrite, Kind: Atomic,
		RequiredFields: []Field{FieldGoalName},
		Description: "Add a savings goal. budget_driven (default) counts recorded contributions; balance_mirror follows account_id's " +
			"balance; rule_split counts income_percentage of income from today on, in account_id if given. No money moves.",
	})
	UpdateGoal = declare[UpdateGoalInput, Result[Goal]](Operation{
		Name: "update_goal", Title: "Change a goal", Method: http.MethodPatch, Path: "/goals/{id}", Scope: GoalsWrite, Kind: Atomic,
		Description: "Change a goal's name, description, target amount or date. To add money, call record_goal_contribution.",
	})
	RecordGoalContribution = declare[RecordContributionInput, Result[RecordedContribution]](Operation{
		Name: "record_goal_contribution", Title: "Record a contribution", Method: http.MethodPost, Path: "/goals/{id}/contributions",
		Scope: GoalsWrite, Kind: Atomic,
		Description: "Note money that the user put toward a goal or took back. No money moves and no transaction is made. " +
			"A balance_mirror goal refuses: it follows its account.",
	})
)
