package chart

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/finfence/finfence/shared/money"
)

func TestNewScale_CoversRangeInFewSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := rapid.Int64Range(-money.MaxMinor, money.MaxMinor).Draw(t, "low")
		high := rapid.Int64Range(low, money.MaxMinor).Draw(t, "high")
		axis := newScale(low, high, 100)
		require.LessOrEqual(t, axis.low, low)
		require.GreaterOrEqual(t, axis.high, high)
		require.Contains(t, []int64{1, 2, 3, 4, 5, 6}, (axis.high-axis.low)/axis.step)
	})
}

func TestRenderBars_StartAtZero(t *testing.T) {
	svg, err := Chart{Title: "<b>", Currency: "USD", Series: []string{"In", "Out"}, Points: []Point{
		{Label: "May", Name: "May 2026", Amounts: []int64{3000_00, -1000_00}},
	}}.RenderBars()
	require.NoError(t, err)
	// The axis spans 3k to −1k, so zero is at 75%.
	assert.Regexp(t, `class="series-1"[^>]* y="0.00%"[^>]* height="75.00%"`, svg)
	assert.Regexp(t, `class="series-2"[^>]* y="75.00%"[^>]* height="25.00%"`, svg)
	assert.Contains(t, svg, ">−1k<")
	assert.Contains(t, svg, "May 2026, in $3,000.00, out −$1,000.00")
	assert.NotContains(t, svg, "<b>")
}
