package networth

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestComputeInstallment_MatchesFormula(t *testing.T) {
	// P·r / (1 - (1+r)^-n) is 1,199.1011 and 471.7808.
	require.EqualValues(t, 119911, Rate(6000).computeInstallment(20_000_000, 360))
	require.EqualValues(t, 47179, Rate(5000).computeInstallment(2_500_000, 60))
	require.EqualValues(t, 10000, Rate(0).computeInstallment(120_000, 12))
}

// The expected figures were computed independently, in decimal arithmetic.
func TestAmortize_FollowsStrategy(t *testing.T) {
	debts := []debt{{"car", 1_450_000, 6500, 39000}, {"card", 620_000, 22990, 18000}, {"clinic", 180_000, 0, 7500}}
	require.Equal(t, payoffResult{57, 576_551, 2_826_551}, amortizeMinimumPayments(debts))
	for _, c := range []struct {
		strategy string
		budget   int64
		order    []string
		months   []int
		interest []int64
	}{
		{Avalanche, 64500, []string{"card", "car", "clinic"}, []int{43, 42, 24}, []int64{343_177, 173_549, 0}},
		{Avalanche, 84500, []string{"card", "car", "clinic"}, []int{20, 30, 24}, []int64{130_601, 147_851, 0}},
		{Snowball, 84500, []string{"clinic", "card", "car"}, []int{7, 22, 31}, []int64{0, 166_124, 150_036}},
	} {
		sortByPriority(debts, c.strategy, nil)
		for i, actual := range amortize(debts, c.budget).debts {
			require.Equal(t, c.order[i], debts[i].id)
			require.Equal(t, payoffResult{c.months[i], c.interest[i], debts[i].balance + c.interest[i]}, actual)
		}
	}
	sortByPriority(debts, Custom, []string{"clinic"})
	require.Equal(t, []string{"clinic", "card", "car"}, []string{debts[0].id, debts[1].id, debts[2].id})
}

func TestAmortize_NegativeAmortization(t *testing.T) {
	payday := debt{"payday", 100_000, 400_000, 5000}
	require.True(t, payday.hasNegativeAmortization())
	require.Zero(t, amortizeMinimumPayments([]debt{payday}))
	runaway := amortize([]debt{payday}, 5000)
	require.Zero(t, runaway.months)
	require.Positive(t, runaway.interest, "no overflow")
	require.Equal(t, 2, amortize([]debt{payday}, 80_000).months) // 1333.33 - 800, then 711.11
}

func TestAmortize_MatchesClosedForm(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 500 {
		d := debt{balance: 100_000 + random.Int64N(50_000_000), rate: Rate(500 + random.Int64N(15000))}
		d.minimum = d.rate.computeInstallment(d.balance, 6+random.IntN(300)) + 1 + random.Int64N(5000)
		r, owed, payment := float64(d.rate)/1_200_000, float64(d.balance), float64(d.minimum)
		months := math.Ceil(-math.Log(1-r*owed/payment) / math.Log(1+r))
		growth := math.Pow(1+r, months)
		overpaid := payment*(growth-1)/r - owed*growth

		actual := amortize([]debt{d}, d.minimum)
		require.InDelta(t, months, actual.months, 1, "%+v", d)
		// Each month rounds by up to half a cent, and that compounds.
		require.InDelta(t, months*payment-overpaid-owed, actual.interest, (growth-1)/r/2+1, "%+v", d)
	}
}

func TestAmortize_ExtraPaymentAndAvalancheNeverCostMore(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 300 {
		var debts []debt
		var owed, budget int64
		for range 1 + random.IntN(5) {
			d := debt{balance: 10_000 + random.Int64N(3_000_000), rate: Rate(random.Int64N(30) * 1000)}
			d.minimum = d.rate.computeInstallment(d.balance, 12+random.IntN(120))
			debts = append(debts, d)
			owed = owed + d.balance
			budget = budget + d.minimum
		}
		extra := 1000 + random.Int64N(50_000)
		sortByPriority(debts, Snowball, nil)
		snowball := amortize(debts, budget+extra)
		sortByPriority(debts, Avalanche, nil)
		avalanche, plain := amortize(debts, budget+extra), amortize(debts, budget)

		require.Equal(t, owed+avalanche.interest, avalanche.paid)
		require.LessOrEqual(t, avalanche.interest, snowball.interest+int64(snowball.months))
		require.LessOrEqual(t, avalanche.interest, plain.interest)
		require.LessOrEqual(t, plain.interest, amortizeMinimumPayments(debts).interest)
	}
}
