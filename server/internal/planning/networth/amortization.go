package networth

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/finfence/finfence/shared/money"
)

// MaxMonths is the maximum length of a payoff plan: fifty years.
const MaxMonths = 600

// Rate is a yearly interest rate in thousandths of a percent: 6.875% is 6875.
type Rate int64

const rateScale = 100_000

// getMonthlyRate returns a twelfth of the yearly rate, as a fraction.
func (r Rate) getMonthlyRate() *big.Rat { return big.NewRat(int64(r), 12*rateScale) }

// computeInterest returns one month's interest on balance, rounded to the nearest minor unit. It splits balance so that the
// product cannot overflow.
func (r Rate) computeInterest(balance int64) int64 {
	const divisor = 12 * rateScale
	return balance/divisor*int64(r) + (balance%divisor*int64(r)+divisor/2)/divisor
}

// computeInstallment returns the constant monthly payment that repays principal in months. It rounds up, so that no remainder
// needs an additional month.
func (r Rate) computeInstallment(principal int64, months int) int64 {
	payment := big.NewRat(principal, int64(months))
	if r > 0 {
		one := big.NewRat(1, 1)
		n := big.NewInt(int64(months))
		growth := new(big.Rat).Add(one, r.getMonthlyRate())
		discount := new(big.Rat).SetFrac(new(big.Int).Exp(growth.Denom(), n, nil), new(big.Int).Exp(growth.Num(), n, nil))
		payment.SetInt64(principal).Mul(payment, r.getMonthlyRate()).Quo(payment, discount.Sub(one, discount))
	}
	whole, part := new(big.Int).QuoRem(payment.Num(), payment.Denom(), new(big.Int))
	return whole.Int64() + int64(part.Sign())
}

// debt is a liability converted to the plan's currency.
type debt struct {
	id      string
	balance int64 // owed, positive
	rate    Rate
	minimum int64
}

// hasNegativeAmortization reports whether the minimum payment fails to reduce the debt.
func (d debt) hasNegativeAmortization() bool { return d.minimum <= d.rate.computeInterest(d.balance) }

// The strategies decide which debt gets the money left after minimum payments.
const (
	Avalanche = "avalanche" // the highest rate first
	Snowball  = "snowball"  // the smallest balance first
	Custom    = "custom"    // a given order, then the highest rate
)

// sortByPriority sorts debts into the order in which they receive payments above the minimum.
func sortByPriority(debts []debt, strategy string, custom []string) {
	getCustomIndex := func(d debt) int {
		if i := slices.Index(custom, d.id); i >= 0 {
			return i
		}
		return len(custom)
	}
	slices.SortFunc(debts, func(a, b debt) int {
		byRate, byBalance := cmp.Compare(b.rate, a.rate), cmp.Compare(a.balance, b.balance)
		if strategy == Snowball {
			return cmp.Or(byBalance, byRate, cmp.Compare(a.id, b.id))
		}
		return cmp.Or(getCustomIndex(a)-getCustomIndex(b), byRate, byBalance, cmp.Compare(a.id, b.id))
	})
}

// payoffResult is the duration and cost of repaying one debt, or all debts.
type payoffResult struct {
	months   int // until it is repaid; 0 if it never is
	interest int64
	paid     int64
}

// monthlyBalance contains the totals of all debts at the end of a month.
type monthlyBalance struct{ balance, interest, paid int64 }

type amortizationSchedule struct {
	payoffResult
	debts    []payoffResult // in the order given
	timeline []monthlyBalance
}

// amortize simulates paying budget every month: interest accrues, each debt receives its minimum, and the remainder goes to debts
// in order. budget must cover the sum of the minimums.
func amortize(debts []debt, budget int64) amortizationSchedule {
	plan := amortizationSchedule{debts: make([]payoffResult, len(debts))}
	balances := make([]int64, len(debts))
	for i, d := range debts {
		balances[i] = d.balance
	}
	for month := 1; month <= MaxMonths; month++ {
		unspent := budget
		pay := func(i int, maxAmount int64) {
			amount := min(maxAmount, balances[i])
			balances[i] -= amount
			plan.debts[i].paid += amount
			plan.paid += amount
			unspent -= amount
		}
		for i, d := range debts {
			interest := d.rate.computeInterest(balances[i])
			balances[i] += interest
			plan.debts[i].interest += interest
			plan.interest += interest
			pay(i, d.minimum)
		}
		var owed int64
		for i := range debts {
			pay(i, unspent)
			owed += balances[i]
			if balances[i] == 0 && plan.debts[i].months == 0 {
				plan.debts[i].months = month
			}
		}
		plan.timeline = append(plan.timeline, monthlyBalance{owed, plan.interest, plan.paid})
		if owed == 0 {
			plan.months = month
			break
		}
		if owed > money.MaxMinor {
			break // the balance diverges
		}
	}
	return plan
}

// amortizeMinimumPayments returns the combined result of paying only each debt's minimum.
func amortizeMinimumPayments(debts []debt) payoffResult {
	var total payoffResult
	for _, d := range debts {
		alone := amortize([]debt{d}, d.minimum).payoffResult
		if alone.months == 0 {
			return payoffResult{}
		}
		total = payoffResult{max(total.months, alone.months), total.interest + alone.interest, total.paid + alone.paid}
	}
	return total
}
