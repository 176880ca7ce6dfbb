package report

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

func TestProjectBalance_LowestPointIsBeforePayday(t *testing.T) {
	projection := projectBalance(200_000, "2026-06-20", 30, []movement{
		{"2026-06-18", -4000}, {"2026-07-01", -150_000}, {"2026-07-05", 300_000}, {"2026-07-21", -999},
	}, flow{out: 30_001})
	total := summarizeDays(projection)
	require.Equal(t, money.Date("2026-07-04"), total.lowest.date)
	require.EqualValues(t, 200_000-4000-150_000-14*1000, total.lowest.balance)
	require.EqualValues(t, 200_000-4000-150_000+300_000-30_001, total.last.balance)
}

func TestComputeMedianFlow_IgnoresOutliers(t *testing.T) {
	require.Equal(t, flow{out: 700}, computeMedianFlow([]flow{{out: 500}, {out: 2_000_600}, {in: 900_000, out: 700}}))
}

func TestSplitIntoBlocks_ShortHistoryHasNoEmptyBlocks(t *testing.T) {
	newest := ledger.Period{First: "2026-05-22", Last: "2026-06-20"}
	require.Equal(t, []ledger.Period{newest}, splitIntoBlocks(ledger.Period{First: "2026-06-10", Last: "2026-06-20"}))
	require.Equal(t, []ledger.Period{newest, {First: "2026-04-22", Last: "2026-05-21"}}, splitIntoBlocks(ledger.Period{First: "2026-04-22", Last: "2026-06-20"}))
}
