package recurring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/money"
)

const today money.Date = "2026-06-20"

func newPayment(merchant string, date money.Date, amount int64) Payment {
	kind := Expense
	if amount > 0 {
		kind = Income
	}
	return Payment{ID: fmt.Sprint(merchant, date, amount), AccountID: "checking", Merchant: merchant, Date: date, Amount: amount, Type: kind}
}

// newMonthlyPayments returns one payment per element of amounts, a month apart, starting on first.
func newMonthlyPayments(merchant string, first money.Date, amounts ...int64) (payments []Payment) {
	for i, amount := range amounts {
		payments = append(payments, newPayment(merchant, first.AddMonths(i), amount))
	}
	return payments
}

func newPaymentsOn(merchant string, amount int64, dates string) (payments []Payment) {
	for date := range strings.FieldsSeq(dates) {
		payments = append(payments, newPayment(merchant, money.Date(date), amount))
	}
	return payments
}

func repeatAmount(count int, amount int64) []int64 { return slices.Repeat([]int64{amount}, count) }

// newRandomPurchases returns count payments with random amounts on random days of the last two years.
func newRandomPurchases(random *rand.Rand, merchant string, count int) (payments []Payment) {
	for range count {
		payments = append(payments, newPayment(merchant, today.AddDays(-random.IntN(730)), -500-random.Int64N(12000)))
	}
	return payments
}

func detectAndSchedule(payments ...[]Payment) []Stream {
	return assignDueDates(detectStreams(slices.Concat(payments...)), map[string]Coverage{"checking": {End: today}}, today)
}

// newDetectionResult detects the streams among payments, all of which it puts in a category named Rent if they are to Maple Court.
func newDetectionResult(payments []Payment) detectionResult {
	for i, p := range payments {
		if p.Merchant == "Maple Court" {
			payments[i].categoryName = "Rent"
		}
	}
	return detectionResult{streams: detectAndSchedule(payments)}
}

func TestDetectStreams_InfersSchedule(t *testing.T) {
	for name, c := range map[string]struct {
		dates     string
		frequency Frequency
		due       []money.Date
	}{
		"weekly":                  {"2026-05-29 2026-06-05 2026-06-12 2026-06-19", Weekly, []money.Date{"2026-06-26", "2026-07-03"}},
		"biweekly over a holiday": {"2026-05-08 2026-05-22 2026-06-05 2026-06-18", Biweekly, []money.Date{"2026-07-03", "2026-07-17"}},
		"15th and last":           {"2026-03-13 2026-03-31 2026-04-15 2026-04-30 2026-05-15 2026-05-29 2026-06-15", Semimonthly, []money.Date{"2026-06-30", "2026-07-15", "2026-07-31"}},
		"four-weekly":             {"2026-03-10 2026-04-07 2026-05-05 2026-06-02", FourWeekly, []money.Date{"2026-06-30", "2026-07-28"}},
		"month end":               {"2026-01-31 2026-02-28 2026-03-31 2026-04-30 2026-05-31", Monthly, []money.Date{"2026-06-30", "2026-07-31"}},
		"the 1st, paid early":     {"2026-03-01 2026-04-01 2026-05-01 2026-05-29", Monthly, []money.Date{"2026-07-01", "2026-08-01"}},
		"a skipped month":         {"2025-12-09 2026-01-09 2026-02-09 2026-04-09 2026-05-09 2026-06-09", Monthly, []money.Date{"2026-07-09"}},
		"new subscription":        {"2026-05-03 2026-06-03", Monthly, []money.Date{"2026-07-03"}},
		"quarterly":               {"2025-10-06 2026-01-06 2026-04-06", Quarterly, []money.Date{"2026-07-06", "2026-10-06"}},
		"yearly":                  {"2024-08-14 2025-08-14", Yearly, []money.Date{"2026-08-14", "2027-08-14"}},
	} {
		t.Run(name, func(t *testing.T) {
			streams := detectAndSchedule(newPaymentsOn("Payee", -1000, c.dates))
			require.Len(t, streams, 1)
			require.Equal(t, c.frequency, streams[0].Frequency)
			require.Equal(t, c.due, streams[0].ListDueDates(c.due[len(c.due)-1]))
		})
	}
}

func TestDetectStreams_FindsPriceChanges(t *testing.T) {
	for name, c := range map[string]struct {
		amounts  []int64
		expected int64
		changes  []PriceChange
	}{
		"a rise":          {append(repeatAmount(8, -1549), repeatAmount(4, -1799)...), -1799, []PriceChange{{"2026-03-05", -1549, -1799}}},
		"this month":      {append(repeatAmount(11, -999), -1199), -1199, []PriceChange{{"2026-06-05", -999, -1199}}},
		"one odd payment": {slices.Concat(repeatAmount(5, -4000), []int64{-8900}, repeatAmount(6, -4000)), -4000, nil},
		"a utility bill":  {[]int64{-91, -102, -130, -95, -80, -77, -120, -140, -111, -90, -100, -110}, -100, nil},
	} {
		t.Run(name, func(t *testing.T) {
			streams := detectAndSchedule(newMonthlyPayments("Payee", "2025-07-05", c.amounts...))
			require.Len(t, streams, 1)
			require.Equal(t, c.expected, streams[0].Amount)
			require.Equal(t, c.changes, streams[0].Changes)
		})
	}
}

func TestDetectStreams_YearlyPriceChangeOrVariableAmount(t *testing.T) {
	twice := func(first, second int64) Stream {
		return detectAndSchedule([]Payment{newPayment("Payee", "2024-08-14", first), newPayment("Payee", "2025-08-14", second)})[0]
	}
	require.Equal(t, []PriceChange{{"2025-08-14", -11900, -13900}}, twice(-11900, -13900).Changes)
	premiums := []Payment{newPayment("Payee", "2024-08-14", -120635), newPayment("Payee", "2025-08-14", -121841)}
	require.Empty(t, detectAndSchedule(premiums), "two unequal payments with no category")
	premiums[1].prior = likelyBill
	require.Empty(t, detectAndSchedule(premiums)[0].Changes)
	require.True(t, detectAndSchedule(premiums)[0].Variable)
}

func TestDetectStreams_SeparatesSubscriptionsByPrice(t *testing.T) {
	// With no merchant, as when it is hidden, the same must be found.
	for _, merchant := range []string{"App Store", ""} {
		streams := detectAndSchedule(
			newMonthlyPayments(merchant, "2025-07-01", repeatAmount(12, -299)...),
			newMonthlyPayments(merchant, "2025-07-15", append(repeatAmount(11, -1099), -1199)...))
		require.Len(t, streams, 2)
		require.Equal(t, []int64{-299, -1199}, []int64{streams[0].Amount, streams[1].Amount})
		require.Equal(t, []PriceChange{{"2026-06-15", -1099, -1199}}, streams[1].Changes)
		require.NotEqual(t, streams[0].ID, streams[1].ID)
	}
}

func TestDetectStreams_SeparatesVariablePaymentsByDay(t *testing.T) {
	streams := detectAndSchedule(newMonthlyPayments("Bank", "2026-01-05", -910, -420, -700, -300, -600, -900), newMonthlyPayments("Bank", "2026-01-09", -430, -880, -310, -100, -200, -300))
	require.Len(t, streams, 2)
	require.Equal(t, []any{money.Date("2026-07-05"), int64(-600), money.Date("2026-07-09"), int64(-200)},
		[]any{streams[0].Next, streams[0].Amount, streams[1].Next, streams[1].Amount})
}

func TestDetectStreams_IgnoresFrequentShopping(t *testing.T) {
	var groceries, fares []Payment
	for week := range 40 {
		groceries = append(groceries, newPayment("Grocer", today.AddDays(-7*week), int64(-9000-week*37%1000)))
	}
	for day := range 200 {
		if date := today.AddDays(-day); date.Time().Weekday() != time.Sunday {
			fares = append(fares, newPayment("Metro", date, -275))
		}
	}
	require.Empty(t, detectAndSchedule(groceries, fares))
}

func TestAssignDueDates_HandlesLateEndedAndUnimportedPayments(t *testing.T) {
	late := detectAndSchedule(newMonthlyPayments("Gym", "2026-01-15", repeatAmount(5, -4000)...))
	due := ListDuePayments(late, today, "2026-07-15")
	require.Len(t, due, 2)
	require.Equal(t, []any{today, true, money.Date("2026-07-15"), false}, []any{due[0].Date, due[0].Late, due[1].Date, due[1].Late})

	lapsed := newMonthlyPayments("Gym", "2026-01-02", repeatAmount(5, -4000)...)
	require.Equal(t, Ended, detectAndSchedule(lapsed)[0].Status)
	require.Empty(t, ListDuePayments(detectAndSchedule(lapsed), today, "2026-12-31"))
	require.Equal(t, money.Date("2026-07-02"), assignDueDates(detectStreams(lapsed), map[string]Coverage{"checking": {End: "2026-05-31", AwaitsImport: true}}, today)[0].Next, "June's statement has not been imported")
}

func TestApplyRules_ReplacesMatchingStream(t *testing.T) {
	rule := Rule{ID: "rule", AccountID: "checking", Merchant: "Rent", Amount: -150000, Frequency: Monthly, FirstDue: "2026-06-21"}
	streams := applyRules(newDetectionResult(newMonthlyPayments("Maple Court", "2026-01-19", repeatAmount(6, -150000)...)), []Rule{rule}, today)
	require.Len(t, streams, 1)
	require.Equal(t, money.Date("2026-07-21"), streams[0].Next, "June is paid")

	require.Len(t, applyRules(newDetectionResult(newMonthlyPayments("Tuition", "2026-01-05", repeatAmount(6, -150000)...)), []Rule{rule}, today), 2)

	rule.Merchant = "App Store"
	require.Len(t, applyRules(newDetectionResult(newMonthlyPayments("App Store", "2026-01-05", repeatAmount(6, -299)...)), []Rule{rule}, today), 2, "another subscription there")

	rule.Merchant = "maple court"
	rule.Ended = true
	streams = applyRules(newDetectionResult(newMonthlyPayments("Maple Court", "2026-01-05", repeatAmount(6, -160000)...)), []Rule{rule}, today)
	require.Empty(t, ListDuePayments(streams, today, "2026-12-31"))
}

func TestDetectStreams_FindsSubscriptionAmongShopping(t *testing.T) {
	falseStreams, wrong := 0, 0
	const households = 100
	for seed := range uint64(households) {
		random := rand.New(rand.NewPCG(seed, 1))
		first := today.AddMonths(-17).AddDays(-random.IntN(28))
		payments := slices.Concat(newRandomPurchases(random, "Bazaar", 120), newMonthlyPayments("Bazaar", first, append(repeatAmount(10, -1299), repeatAmount(8, -1499)...)...))
		for shop := range 20 {
			payments = append(payments, newRandomPurchases(random, fmt.Sprint("Shop ", shop), 1+random.IntN(40))...)
		}
		streams := detectAndSchedule(payments)
		random.Shuffle(len(payments), func(i, j int) { payments[i], payments[j] = payments[j], payments[i] })
		require.Equal(t, streams, detectAndSchedule(payments), "seed %d: the order of rows must not matter", seed)

		i := slices.IndexFunc(streams, func(s Stream) bool { return s.Amount == -1499 })
		require.GreaterOrEqual(t, i, 0, "seed %d", seed)
		if !slices.Equal(streams[i].Changes, []PriceChange{{first.AddMonths(10), -1299, -1499}}) {
			wrong++
		}
		falseStreams += len(streams) - 1
	}
	t.Logf("%d false streams and %d wrong price histories in %d households", falseStreams, wrong, households)
	require.LessOrEqual(t, falseStreams, households/20)
	require.LessOrEqual(t, wrong, households/20)
}

func BenchmarkDetect(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var payments []Payment
	for shop := range 500 {
		payments = append(payments, newRandomPurchases(random, fmt.Sprint("Shop ", shop), 40)...)
	}
	for b.Loop() {
		detectStreams(payments)
	}
}
