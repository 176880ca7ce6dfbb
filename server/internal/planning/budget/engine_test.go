package budget

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/money"
)

var categories = []Category{
	{ID: "food", SystemKey: "food"},
	{ID: "groceries", ParentID: "food", SystemKey: "groceries"},
	{ID: "coffee", ParentID: "food", SystemKey: "coffee"},
	{ID: "housing", SystemKey: "housing"},
	{ID: "garage", ParentID: "housing"},
	{ID: "hobby"},
	{ID: "shows", SystemKey: "entertainment"},
	{ID: "fees", SystemKey: "fees"},
}

func newBudgetWithMethod(key string) *Budget {
	method, _ := FindMethod(key)
	return &Budget{StartMonth: "2026-01", Groups: method.newGroups(categories), Amounts: map[string]Timeline{}}
}

func findLine(m Month, id string) Line {
	for _, group := range m.Groups {
		for _, line := range group.Lines {
			if line.ID == id {
				return line
			}
		}
	}
	return Line{}
}

func TestReplayThrough_FiftyThirtyTwenty(t *testing.T) {
	month := newBudgetWithMethod("fifty_thirty_twenty").replayThrough("2026-04", categories, actuals{
		income: map[money.Month]int64{"2026-02": 4000, "2026-03": 6000, "2026-04": 100},
		spent:  map[money.Month]map[string]int64{"2026-04": {"groceries": 400, "housing": 1500, "garage": 100, "coffee": 30, "hobby": -20, "": 7}},
	})
	require.EqualValues(t, 5000, month.PlannedIncome)
	require.Equal(t, Balance{Allocated: 2500, Spent: 2000}, month.Groups[0].Balance)
	require.Equal(t, Balance{Allocated: 1500, Spent: 17}, month.Groups[1].Balance)
	require.Equal(t, Balance{Allocated: 1000}, month.Groups[2].Balance)
	require.EqualValues(t, 1983, month.LeftToSpend())
}

func TestReplayThrough_AppliesRolloverRule(t *testing.T) {
	history := actuals{spent: map[money.Month]map[string]int64{
		"2025-12": {"hobby": 900}, "2026-01": {"hobby": 70, "housing": 500}, "2026-02": {"hobby": 180}, "2026-03": {"hobby": 10},
	}}
	// With 100 a month: 30 is left in January, February ends 50 short, and March spends 10.
	for method, into := range map[string][]int64{"zero_based": {0, 0, 0}, "values_based": {30, 0, 90}, "envelope": {30, -50, 40}} {
		b := newBudgetWithMethod(method)
		b.Amounts["hobby"] = Timeline{{"2026-01", 100}}
		for i, expected := range into {
			month := b.replayThrough(b.StartMonth.Add(i+1), categories, history)
			require.Equal(t, expected, findLine(month, "hobby").Rollover, "%s into %s", method, month.Month)
			require.Equal(t, expected, month.Total.Rollover, "a category with no amount carries nothing")
		}
	}
}

func TestReplayThrough_FundedChildHasOwnLine(t *testing.T) {
	b := newBudgetWithMethod("custom")
	b.Amounts["food"], b.Amounts["coffee"] = Timeline{{"2026-01", 500}}, Timeline{{"2026-02", 40}}
	spent := map[string]int64{"groceries": 300, "coffee": 50}
	history := actuals{spent: map[money.Month]map[string]int64{"2026-01": spent, "2026-02": spent}}
	require.EqualValues(t, 350, findLine(b.replayThrough("2026-01", categories, history), "food").Spent)
	february := b.replayThrough("2026-02", categories, history)
	require.EqualValues(t, 300, findLine(february, "food").Spent)
	require.EqualValues(t, -10, findLine(february, "coffee").Remaining())
}

func TestTimeline_SetAmount(t *testing.T) {
	timeline := Timeline{}.setAmount("2026-01", 100, false).setAmount("2026-06", 150, false).setAmount("2026-03", 900, true).setAmount("2026-05", 120, false)
	for month, expected := range map[money.Month]int64{"2025-12": 0, "2026-02": 100, "2026-03": 900, "2026-04": 100, "2026-05": 120, "2027-01": 150} {
		require.Equal(t, expected, timeline.At(month), month)
	}
	require.Equal(t, Timeline{{"2026-07", 150}}, timeline.trimBefore("2026-07"))
}

func TestMethods_CountSpendingOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, method := range Methods {
		for range 20 {
			b := newBudgetWithMethod(method.Key)
			b.ExpectedIncome = 1_000_000
			spent := map[string]int64{}
			total := int64(0)
			for _, category := range append(categories, uncategorized) {
				spent[category.ID] = random.Int64N(90_000) - 5000
				total += spent[category.ID]
				if category.ID != "" && random.IntN(2) == 0 {
					b.Amounts[category.ID] = Timeline{{"2026-01", random.Int64N(100_000)}}
				}
			}
			month := b.replayThrough("2026-01", categories, actuals{spent: map[money.Month]map[string]int64{"2026-01": spent}})
			require.Equal(t, total, month.Total.Spent, method.Key)
			if method.Key != "envelope" && method.Key != "values_based" && method.Key != "custom" {
				require.Equal(t, b.ExpectedIncome, month.Total.Allocated, "%s assigns all income", method.Key)
			}
		}
	}
}
