// Package report computes income and expense reports and the cash flow forecast.
package report

import (
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/freshness"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// A range of up to paddedMonths lists every month. A longer range, such as "since 1970", omits the empty months at both ends and
// may then span maxMonths.
const (
	paddedMonths = 120
	maxMonths    = 360
)

// GetIncomeVsExpenses implements get_income_vs_expenses.
func GetIncomeVsExpenses(v *ledger.View, in api.PeriodInput) (out api.IncomeVsExpenses, err error) {
	totals, err := v.Totals.ListByMonth(in.StartDate, in.EndDate)
	if err != nil {
		return out, err
	}
	converter, err := v.Rates.Converter()
	if err != nil {
		return out, err
	}
	if out.StaleAccounts, err = freshness.ListStaleAccounts(v, in.EndDate); err != nil {
		return out, err
	}
	currency := v.Currency()
	income, expenses := converter.NewSum(currency), converter.NewSum(currency)
	byMonth := map[money.Month]flow{}
	for _, total := range totals {
		earned, _ := income.Add(total.Income, total.Currency, total.Month)
		spent, _ := expenses.Add(total.Expenses, total.Currency, total.Month)
		month := byMonth[total.Month]
		month.merge(flow{earned, spent})
		byMonth[total.Month] = month
	}
	out.Total = flow{income.Minor, expenses.Minor}.toAPI(currency)
	out.Unconverted = append(api.NewUnconverted("income", income.Unconverted()), api.NewUnconverted("expenses", expenses.Unconverted())...)

	first, last := in.StartDate.Month(), in.EndDate.Month()
	if first.Add(paddedMonths) <= last {
		if len(totals) == 0 {
			return out, nil
		}
		first, last = totals[0].Month, totals[len(totals)-1].Month
	}
	if first.Add(maxMonths) <= last {
		return out, api.Errorf(api.CodeRangeTooLarge, "That is more than %d months. Ask for a shorter range.", maxMonths)
	}
	for month := first; month <= last; month = month.Add(1) {
		out.Data = append(out.Data, api.MonthRow{Month: month, CashFlow: byMonth[month].toAPI(currency)})
	}
	return out, nil
}

func (f flow) toAPI(currency money.Currency) api.CashFlow {
	return api.CashFlow{
		Income: currency.Format(f.in), Expenses: currency.Format(f.out), Net: currency.Format(f.in - f.out),
		SavingsRate: money.Percent(f.in-f.out, max(0, f.in)), Currency: currency,
	}
}

// GetMonthSummary implements get_month_summary.
func GetMonthSummary(v *ledger.View, in api.MonthInput) (out api.Result[api.MonthSummary], err error) {
	flowIn := func(month money.Month) (api.IncomeVsExpenses, error) {
		return GetIncomeVsExpenses(v, api.PeriodInput{StartDate: month.First(), EndDate: month.Last()})
	}
	current, err := flowIn(in.Month)
	if err != nil {
		return out, err
	}
	previous, err := flowIn(in.Month.Add(-1))
	if err != nil {
		return out, err
	}
	for _, unconverted := range previous.Unconverted {
		current.Unconverted = append(current.Unconverted, api.Unconverted{Money: unconverted.Money, Kind: "earlier_" + unconverted.Kind})
	}
	count, err := v.CountBetween(in.Month.First(), in.Month.Last())
	out.Data = api.MonthSummary{
		Month: in.Month, Currency: current.Total.Currency, TotalIncome: current.Total.Income, TotalExpenses: current.Total.Expenses,
		NetSavings: current.Total.Net, SavingsRate: current.Total.SavingsRate, TransactionCount: count,
		PreviousMonth: previous.Data[0], Unconverted: current.Unconverted, StaleAccounts: current.StaleAccounts,
	}
	return out, err
}
