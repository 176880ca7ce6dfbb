package networth

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

var assumptions = []string{
	"Interest is a twelfth of the yearly rate each month, on the balance before that month's payment.",
	"The first payment is a month from today. Rates and minimum payments stay as they are, and nothing more is borrowed.",
	"Each debt gets its minimum; the rest of the budget, with the minimums of cleared debts, goes to the debts in payoff_order.",
}

// ComputePayoffPlan implements compute_debt_payoff_plan.
func ComputePayoffPlan(v *ledger.View, in api.PayoffPlanInput) (out api.Result[api.PayoffPlan], err error) {
	p, err := newPlanner(v, in)
	if err != nil {
		return out, err
	}
	var minimums int64
	for _, d := range p.debts {
		minimums += d.minimum
	}
	budget, err := p.parseAmount("total_monthly_budget", in.TotalMonthlyBudget, minimums)
	if err != nil {
		return out, err
	}
	extra, err := p.parseAmount("extra_monthly_payment", in.ExtraMonthlyPayment, 0)
	if err != nil {
		return out, err
	}
	p.MonthlyBudget = p.Currency.Format(budget + extra)
	p.MinimumRequiredBudget = p.Currency.Format(minimums)
	switch {
	case len(p.debts) == 0 && p.hasIncompleteDebt:
		p.Assumptions = []string{"No plan could be made: the debts under excluded lack details that the user can add in the dashboard."}
	case len(p.debts) == 0:
		p.Assumptions = []string{"There is no debt to plan."}
	case budget+extra < minimums:
		p.Assumptions = []string{"The budget does not cover the minimum payments. Raise it to at least minimum_required_budget."}
	default:
		p.fillPlan(budget, extra, minimums)
	}
	out.Data = p.PayoffPlan
	return out, nil
}

// planner builds a payoff plan for the debts whose balance, rate and payment are known.
type planner struct {
	api.PayoffPlan
	today money.Date
	debts []debt
	names map[string]string
	// hasIncompleteDebt is set if an excluded liability may have a balance to repay.
	hasIncompleteDebt bool
}

func newPlanner(v *ledger.View, in api.PayoffPlanInput) (*planner, error) {
	p := &planner{today: v.Today(), names: map[string]string{}}
	p.Strategy = cmp.Or(in.Strategy, Avalanche)
	if in.Strategy == "" && len(in.CustomOrder) > 0 {
		p.Strategy = Custom
	}
	if (p.Strategy == Custom) != (len(in.CustomOrder) > 0) {
		return nil, api.Invalid("custom_order", "custom_order, a list of liability ids, goes with the custom strategy and no other.")
	}
	liabilities, err := LoadLiabilities(v)
	if err != nil {
		return nil, err
	}
	for _, l := range liabilities {
		p.names[l.Account.ID] = l.Account.Name
	}
	if slices.ContainsFunc(slices.Concat(in.LiabilityIDs, in.CustomOrder), func(id string) bool { return p.names[id] == "" }) {
		return nil, api.NotFound("liability")
	}
	liabilities = slices.DeleteFunc(liabilities, func(l Liability) bool {
		return len(in.LiabilityIDs) > 0 && !slices.Contains(in.LiabilityIDs, l.Account.ID)
	})
	p.Currency = GetPlanCurrency(v, liabilities)
	converter, err := v.Rates.Converter()
	if err != nil {
		return nil, err
	}
	for _, l := range liabilities {
		if reason := p.addDebt(l, converter); reason != "" {
			p.hasIncompleteDebt = p.hasIncompleteDebt || l.Owed == nil || *l.Owed > 0
			p.Excluded = append(p.Excluded, api.ExcludedDebt{LiabilityID: l.Account.ID, Name: l.Account.Name, Reason: reason})
		}
	}
	sortByPriority(p.debts, p.Strategy, in.CustomOrder)
	return p, nil
}

// GetPlanCurrency returns the currency that all liabilities share, or else the user's.
func GetPlanCurrency(v *ledger.View, liabilities []Liability) money.Currency {
	if len(liabilities) == 0 || slices.ContainsFunc(liabilities, func(l Liability) bool { return l.Account.Currency != liabilities[0].Account.Currency }) {
		return v.Currency()
	}
	return liabilities[0].Account.Currency
}

// addDebt adds l to the plan, or returns the reason for excluding it. It never estimates a rate or a payment.
func (p *planner) addDebt(l Liability, converter *exchangerate.Converter) (reason string) {
	switch {
	case l.Owed == nil:
		return "Its balance is not known."
	case *l.Owed <= 0:
		return "Nothing is owed."
	case l.Rate == nil:
		return "Its interest rate is not known."
	case l.getMonthlyPayment() == 0:
		return "Its monthly payment is not known."
	}
	balance, converted := converter.Convert(*l.Owed, l.Account.Currency, p.Currency, p.today.Month())
	minimum, _ := converter.Convert(l.getMonthlyPayment(), l.Account.Currency, p.Currency, p.today.Month())
	if !converted || max(balance, minimum) > money.MaxMinor {
		return fmt.Sprintf("No stored rate turns it into an amount of %s.", p.Currency)
	}
	p.debts = append(p.debts, debt{l.Account.ID, balance, *l.Rate, minimum})
	return ""
}

func (p *planner) parseAmount(field, decimal string, defaultAmount int64) (int64, error) {
	if decimal == "" {
		return defaultAmount, nil
	}
	amount, err := api.ParseAmount(field, decimal, p.Currency)
	if amount < 0 {
		return 0, api.Invalid(field, "%s cannot be negative.", field)
	}
	return amount, err
}

func (p *planner) fillPlan(budget, extra, minimums int64) {
	plan := amortize(p.debts, budget+extra)
	format := p.Currency.Format
	p.PlanFeasible, p.PayoffOutcome, p.Assumptions = plan.months > 0, p.toAPIOutcome(plan.payoffResult), assumptions
	for i, d := range p.debts {
		outcome := p.toAPIOutcome(plan.debts[i])
		p.Debts = append(p.Debts, api.PayoffDebt{
			LiabilityID: d.id, Name: p.names[d.id], Balance: format(d.balance), PayoffOrder: i + 1, PayoffDate: outcome.DebtFreeDate,
			TotalInterest: outcome.TotalInterest, TotalPaid: outcome.TotalPaid, NegativeAmortization: d.hasNegativeAmortization(),
		})
	}
	if !p.PlanFeasible {
		p.addAssumption("At this budget the debts are not cleared in 50 years.")
		return
	}
	// The timeline has every month of the first year and then every twelfth, to limit its size.
	for i, s := range plan.timeline {
		if month := i + 1; month <= 12 || month%12 == 0 || month == plan.months {
			p.Timeline = append(p.Timeline, api.PayoffPoint{
				Date: p.today.AddMonths(month), Balance: format(s.balance), TotalInterest: format(s.interest), TotalPaid: format(s.paid),
			})
		}
	}
	if slowest := amortizeMinimumPayments(p.debts); slowest.months > 0 {
		p.MinimumOnly = p.toAPIOutcome(slowest)
		p.InterestSavedVsMinimum = format(slowest.interest - plan.interest)
	} else {
		p.addAssumption("Minimum payments alone do not clear the debts in 50 years, so there is no figure for interest saved against them.")
	}
	if extra == 0 || budget < minimums {
		return
	}
	if without := amortize(p.debts, budget).payoffResult; without.months > 0 {
		p.WithoutExtra = p.toAPIOutcome(without)
		p.MonthsSavedByExtra = without.months - plan.months
		p.InterestSavedByExtra = format(without.interest - plan.interest)
	}
}

func (p *planner) addAssumption(text string) {
	p.Assumptions = append(slices.Clone(p.Assumptions), text)
}

func (p *planner) toAPIOutcome(c payoffResult) api.PayoffOutcome {
	if c.months == 0 {
		return api.PayoffOutcome{}
	}
	return api.PayoffOutcome{
		DebtFreeDate: p.today.AddMonths(c.months), Months: c.months,
		TotalInterest: p.Currency.Format(c.interest), TotalPaid: p.Currency.Format(c.paid),
	}
}
