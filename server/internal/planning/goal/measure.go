package goal

import (
	"math/big"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type datedAmount struct {
	date   money.Date
	amount int64
}

type datedAmounts []datedAmount

func toDatedAmounts(contributions []Contribution) (all datedAmounts) {
	for _, c := range contributions {
		all = append(all, datedAmount{c.Date, c.Amount})
	}
	return all
}

func (e datedAmounts) sumThrough(date money.Date) (sum int64) {
	for _, one := range e {
		if one.date <= date {
			sum += one.amount
		}
	}
	return sum
}

// measurement contains a goal's saved amount at the end of each of several dates.
type measurement struct {
	// amounts is nil if the tracked balance or income is hidden or unknown.
	amounts []int64
	// income is the income that an IncomeShare goal takes a share of.
	income      datedAmounts
	unconverted []api.Money
}

// revealsHiddenField reports whether the saved amount of g would reveal a field that v hides.
func (g *Goal) revealsHiddenField(v *ledger.View) bool {
	return g.Mode == Mirror && v.Privacy.Hides(api.FieldBalance) || g.Mode == IncomeShare && v.Privacy.Hides(api.FieldAmount)
}

// isMeasurable reports whether the balance or income that g tracks exists and is visible to v.
func (g *Goal) isMeasurable(v *ledger.View) bool {
	return !g.revealsHiddenField(v) && (g.Mode == Contributions || g.AccountID == "" || g.findAccount(v) != nil)
}

// progressInputs contains the data needed to measure several goals, loaded once for all of them.
type progressInputs struct {
	view *ledger.View
	// dates is ascending, and none is after today.
	dates         []money.Date
	recorded      map[string][]Contribution
	balances      map[string][]int64
	incomeEntries []ledger.IncomeEntry
	converter     *exchangerate.Converter
}

func loadProgressInputs(v *ledger.View, dates []money.Date, goals ...*Goal) (s progressInputs, err error) {
	var mirrored []*ledger.Account
	var daysBeforeStart []money.Date
	for _, g := range goals {
		switch {
		case !g.isMeasurable(v):
		case g.Mode == Mirror:
			mirrored = append(mirrored, g.findAccount(v))
		case g.Mode == IncomeShare:
			daysBeforeStart = append(daysBeforeStart, g.StartDate.AddDays(-1))
		}
	}
	s = progressInputs{view: v, dates: dates}
	if s.recorded, err = loadContributions(v, goals...); err != nil {
		return s, err
	}
	if len(mirrored) > 0 {
		if s.balances, err = networth.ListValuesOnDates(v, dates, mirrored...); err != nil {
			return s, err
		}
	}
	if len(daysBeforeStart) > 0 {
		if s.converter, err = v.Rates.Converter(); err != nil {
			return s, err
		}
		s.incomeEntries, err = v.Totals.ListIncomeEntries(append(daysBeforeStart, dates...))
	}
	return s, err
}

func (s progressInputs) measureGoal(g *Goal) (m measurement) {
	switch {
	case !g.isMeasurable(s.view):
		return m
	case g.Mode == Mirror:
		return measurement{amounts: s.balances[g.AccountID]}
	case g.Mode == IncomeShare:
		m.income, m.unconverted = s.convertIncome(g)
	}
	contributed := toDatedAmounts(s.recorded[g.ID])
	for _, date := range s.dates {
		m.amounts = append(m.amounts, contributed.sumThrough(date)+g.computeIncomeShare(m.income.sumThrough(date)))
	}
	return m
}

func (g *Goal) computeIncomeShare(income int64) int64 {
	return money.Round(new(big.Rat).Mul(big.NewRat(income, 1), big.NewRat(int64(g.IncomePercent), 100)))
}

// convertIncome converts each month's running total, so that rounding does not depend on the dates asked for.
func (s progressInputs) convertIncome(g *Goal) (income datedAmounts, unconverted []api.Money) {
	type incomeBucketKey struct {
		month    money.Month
		currency money.Currency
	}
	bucketTotals := map[incomeBucketKey]int64{}
	converted := map[incomeBucketKey]int64{}
	unconvertedSum := s.converter.NewSum(g.Currency)
	for _, entry := range s.incomeEntries {
		if entry.Date < g.StartDate || entry.Date > s.dates[len(s.dates)-1] || g.AccountID != "" && entry.Account.ID != g.AccountID {
			continue
		}
		bucket := incomeBucketKey{entry.Date.Month(), entry.Account.Currency}
		bucketTotals[bucket] += entry.Amount
		total, _ := s.converter.Convert(bucketTotals[bucket], bucket.currency, g.Currency, bucket.month)
		income = append(income, datedAmount{entry.Date, total - converted[bucket]})
		converted[bucket] = total
	}
	for bucket, amount := range bucketTotals {
		unconvertedSum.Add(amount, bucket.currency, bucket.month)
	}
	return income, unconvertedSum.Unconverted()
}
