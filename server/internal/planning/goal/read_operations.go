package goal

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const maxPoints = 400

// List implements list_goals.
func List(v *ledger.View, in api.Paged) (api.Page[api.Goal], error) {
	goals, err := ListAll(v)
	if err != nil {
		return api.Page[api.Goal]{}, err
	}
	rows, err := toAPIGoals(v, goals...)
	if err != nil {
		return api.Page[api.Goal]{}, err
	}
	return api.PaginateByID(rows, in, func(g api.Goal) string { return g.ID })
}

// Get implements get_goal.
func Get(v *ledger.View, in api.ByID) (out api.Result[api.Goal], err error) {
	g, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	rows, err := toAPIGoals(v, g)
	if err == nil {
		out.Data = rows[0]
	}
	return out, err
}

// toAPIGoals converts goals to their API representation, with today's amounts.
func toAPIGoals(v *ledger.View, goals ...*Goal) (rows []api.Goal, err error) {
	s, err := loadProgressInputs(v, []money.Date{v.Today()}, goals...)
	if err != nil {
		return nil, err
	}
	for _, g := range goals {
		rows = append(rows, g.toAPI(v, s.measureGoal(g)))
	}
	return rows, nil
}

// GetProgress implements get_goal_progress.
func GetProgress(v *ledger.View, in api.ByID) (out api.Result[api.GoalProgress], err error) {
	g, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	progress, err := ListProgress(v, g)
	if err == nil {
		out.Data = progress[0]
	}
	return out, err
}

// ListProgress returns the progress of goals, which must come from v.
func ListProgress(v *ledger.View, goals ...*Goal) (progress []api.GoalProgress, err error) {
	var dates []money.Date
	for monthsBack := paceMonths + 1; monthsBack > 0; monthsBack-- {
		dates = append(dates, v.Today().Month().Add(-monthsBack).Last())
	}
	s, err := loadProgressInputs(v, append(dates, v.Today()), goals...)
	if err != nil {
		return nil, err
	}
	for _, g := range goals {
		progress = append(progress, g.computeProgress(v, s.measureGoal(g), s.recorded[g.ID]))
	}
	return progress, nil
}

// computeProgress returns the progress of g. m has an amount for each of the last paceMonths+1 month ends, and one for today.
func (g *Goal) computeProgress(v *ledger.View, m measurement, recorded []Contribution) api.GoalProgress {
	out := api.GoalProgress{Goal: g.toAPI(v, m)}
	if m.amounts == nil {
		return out
	}
	today := v.Today()
	format := g.Currency.Format
	saved := m.amounts[paceMonths+1]
	remaining := max(0, g.Target-saved)
	out.RemainingAmount, out.ProgressPct = format(remaining), money.Percent(saved, g.Target)
	if remaining == 0 {
		return out
	}
	if g.TargetDate != "" {
		out.MonthlyContributionNeeded = format(computeMonthlyContribution(today, g.TargetDate, remaining))
	}
	// The pace uses only full months since the goal started or received its first contribution.
	months := int64(paceMonths)
	if began := g.StartDate; g.Mode != Mirror {
		if len(recorded) > 0 {
			began = min(began, recorded[0].Date)
		}
		months = min(months, countWholeMonths(began.Month().First(), today))
	}
	if months > 0 {
		pace := (m.amounts[paceMonths] - m.amounts[paceMonths-months]) / months
		out.MonthlyPace = format(pace)
		out.ProjectedCompletionDate = projectCompletionDate(today, remaining, pace)
		if g.TargetDate != "" {
			out.OnTrack = new(out.ProjectedCompletionDate != "" && out.ProjectedCompletionDate <= g.TargetDate)
		}
	}
	return out
}

// toAPI converts g to its API representation. The last amount in m must be today's.
func (g *Goal) toAPI(v *ledger.View, m measurement) api.Goal {
	out := api.Goal{
		ID: g.ID, Name: g.Name, Description: g.Description, TargetAmount: g.Currency.Format(g.Target), Currency: g.Currency,
		TargetDate: g.TargetDate, TrackingMode: string(g.Mode), Unconverted: m.unconverted,
	}
	if account := g.findAccount(v); account != nil {
		out.AccountLinks = []api.GoalLink{{AccountID: account.ID, AccountName: account.Name}}
	}
	if g.Mode == IncomeShare {
		out.IncomePercentage = strconv.Itoa(g.IncomePercent)
	}
	if m.amounts == nil {
		return out
	}
	saved := m.amounts[len(m.amounts)-1]
	out.CurrentAmount, out.Status = g.Currency.Format(saved), "active"
	if saved >= g.Target {
		out.Status = "completed"
	}
	switch g.Mode {
	case Mirror:
		out.AccountLinks[0].Balance = api.NewMoney(saved, g.Currency)
	case IncomeShare:
		out.IncomeReceived = g.Currency.Format(m.income.sumThrough(money.MaxDate))
	case Contributions:
	}
	return out
}

// GetHistory implements get_goal_history.
func GetHistory(v *ledger.View, in api.GoalHistoryInput) (out api.GoalHistory, err error) {
	g, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	if g.revealsHiddenField(v) {
		return out, api.Errorf(api.CodeDataExcluded, "This goal follows figures that the user keeps from this connection.")
	}
	out.Currency = g.Currency
	out.Resolution = cmp.Or(in.Resolution, "monthly")
	today := v.Today()
	end := min(cmp.Or(in.EndDate, today), today)
	if g.Mode == Mirror && v.Privacy.BalancesLeakHiddenAmounts() {
		out.Resolution = "monthly"
		if end < today {
			end = end.AddDays(1).Month().Add(-1).Last()
		}
	}
	dates := listPeriodEnds(in.StartDate, end, out.Resolution)
	if len(dates) > maxPoints {
		return out, api.Errorf(api.CodeRangeTooLarge, "That is more than %d points. Ask for a shorter range or a coarser resolution.", maxPoints)
	}
	if len(dates) == 0 {
		return out, nil
	}
	s, err := loadProgressInputs(v, dates, g)
	if err != nil {
		return out, err
	}
	m := s.measureGoal(g)
	for i, amount := range m.amounts {
		out.Data = append(out.Data, api.GoalPoint{Date: dates[i], Amount: g.Currency.Format(amount)})
	}
	out.Unconverted = m.unconverted
	return out, nil
}

// listPeriodEnds returns the last date of each day, week (a Sunday) or month from start to end; the final element is end. It stops
// after maxPoints+1 dates.
func listPeriodEnds(start, end money.Date, resolution string) (dates []money.Date) {
	for date := start; date <= end && len(dates) <= maxPoints; date = date.AddDays(1) {
		switch resolution {
		case "weekly":
			date = date.AddDays((7 - int(date.Time().Weekday())) % 7)
		case "monthly":
			date = date.Month().Last()
		}
		dates = append(dates, min(date, end))
	}
	return dates
}

// ListContributions implements list_goal_contributions. A share of income is listed as one contribution per month.
func ListContributions(v *ledger.View, in api.ListContributionsInput) (out api.Contributions, err error) {
	g, err := Find(v, in.ID)
	if err != nil {
		return out, err
	}
	s, err := loadProgressInputs(v, listPeriodEnds(min(g.StartDate, v.Today()), v.Today(), "monthly"), g)
	if err != nil {
		return out, err
	}
	var rows []api.Contribution
	for _, c := range s.recorded[g.ID] {
		rows = append(rows, g.toAPIContribution(c))
	}
	m := s.measureGoal(g)
	var before int64
	for _, end := range s.dates {
		if start, shared := max(end.Month().First(), g.StartDate), g.computeIncomeShare(m.income.sumThrough(end)); shared != before {
			row := g.toAPIContribution(Contribution{Date: start, Amount: shared - before})
			row.ID = uuid.NewSHA1(uuid.NameSpaceOID, []byte(g.ID+string(start))).String()
			row.Source = "income_share"
			rows = append(rows, row)
			before = shared
		}
	}
	slices.SortFunc(rows, func(a, b api.Contribution) int {
		return cmp.Or(cmp.Compare(b.PeriodStart, a.PeriodStart), cmp.Compare(b.ID, a.ID))
	})
	out.Unconverted = m.unconverted
	out.Page, err = api.PaginateByID(rows, in.Paged, func(c api.Contribution) string { return c.ID })
	return out, err
}

func (g *Goal) toAPIContribution(c Contribution) api.Contribution {
	return api.Contribution{
		ID: c.ID, GoalID: g.ID, Amount: g.Currency.Format(c.Amount), Currency: g.Currency, PeriodStart: c.Date, Source: "manual", Note: c.Note,
	}
}
