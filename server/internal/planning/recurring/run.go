package recurring

import (
	"math"
	"slices"
)

// minPayments is the minimum length of a run, except for one that isPlausiblePair accepts.
const minPayments = 3

// paymentRun is a series of payments at one frequency, oldest first.
type paymentRun struct {
	frequency Frequency
	payments  []Payment
}

// countSkips returns the number of periods with no payment.
func (r paymentRun) countSkips() (count int) {
	for i, p := range r.payments[1:] {
		if p.day-r.payments[i].day > cadences[r.frequency].maxGap {
			count++
		}
	}
	return count
}

// computeDrift returns the relative difference between the run's average interval and that of its frequency.
func (r paymentRun) computeDrift() float64 {
	span := r.payments[len(r.payments)-1].day - r.payments[0].day
	gap := float64(span) / float64(len(r.payments)-1+r.countSkips())
	return math.Abs(gap*float64(cadences[r.frequency].perYear)/365.25 - 1)
}

// isLowFrequency reports whether r repeats at most twice a year, so that its price may change at every renewal.
func (r paymentRun) isLowFrequency() bool { return cadences[r.frequency].perYear <= 2 }

// hasSteadyAmounts reports whether each amount is similar to the previous one.
func (r paymentRun) hasSteadyAmounts() bool {
	for i, p := range r.payments[1:] {
		if !isSimilarAmount(r.payments[i].Amount, p.Amount) {
			return false
		}
	}
	return true
}

// hasFixedPrice reports whether r has a price that changes occasionally, as opposed to a variable amount. If there are too few
// payments for a price to repeat, it checks for typical price endings such as .99.
func (r paymentRun) hasFixedPrice() bool {
	changes := 0
	listPrices := true
	for i, p := range r.payments {
		if i > 0 && p.Amount != r.payments[i-1].Amount {
			changes++
		}
		listPrices = listPrices && slices.Contains([]int64{0, 49, 50, 90, 95, 99}, abs(p.Amount)%100)
	}
	if r.isLowFrequency() && changes == len(r.payments)-1 {
		return listPrices && r.hasSteadyAmounts()
	}
	return changes <= max(1, (len(r.payments)-1)/3)
}

func (r paymentRun) meetsThreshold() bool {
	switch count := len(r.payments); {
	case count < minPayments || r.isRefund():
		return false
	case r.hasFixedPrice() || r.payments[0].Type != Expense || r.isLowFrequency() && r.hasSteadyAmounts():
		return true
	default:
		// Variable expenses need more payments, and weekly or biweekly ones are routine shopping, not bills.
		return count > minPayments && cadences[r.frequency].perYear <= 13
	}
}

// isRefund reports whether r consists of inflows in an expense category.
func (r paymentRun) isRefund() bool { return r.payments[0].Type == Expense && r.payments[0].Amount > 0 }

// isPlausiblePair reports whether a run of exactly two payments looks like a new monthly subscription or a yearly bill.
// Two dates are weak evidence, so the category decides how closely the amounts must agree.
func (r paymentRun) isPlausiblePair() bool {
	if len(r.payments) != 2 || r.isRefund() {
		return false
	}
	first, last := r.payments[0], r.payments[1]
	switch {
	case last.prior == unlikelyBill:
		return false
	case r.frequency == Monthly:
		return first.Amount == last.Amount
	case r.frequency != Yearly || last.Amount > 0:
		return false
	default:
		return r.hasFixedPrice() || last.prior == likelyBill && r.hasSteadyAmounts()
	}
}

// billPrior is how likely a payment is to recur, judged by its category alone.
type billPrior int

const (
	unknownPrior billPrior = iota
	likelyBill
	unlikelyBill
)

// billPriors is keyed by system category key. A category that is not listed has the prior of its parent.
var billPriors = map[string]billPrior{
	"housing": likelyBill, "utilities": likelyBill, "insurance": likelyBill, "taxes": likelyBill, "fees": likelyBill,
	"loans": likelyBill, "education": likelyBill, "streaming": likelyBill, "subscriptions": likelyBill, "fitness": likelyBill,
	"home": unknownPrior, "travel": unlikelyBill, "food": unlikelyBill, "clothing": unlikelyBill, "gas": unlikelyBill,
}
