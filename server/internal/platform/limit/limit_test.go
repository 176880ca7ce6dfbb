package limit_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/platform/limit"
)

func TestSemaphore_LimitsEachKeySeparately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := limit.NewSemaphore(1, time.Minute)
		release, err := slots.Acquire(t.Context(), "a")
		require.NoError(t, err)
		_, err = slots.Acquire(t.Context(), "b")
		require.NoError(t, err)

		started := time.Now()
		_, err = slots.Acquire(t.Context(), "a")
		require.ErrorIs(t, err, limit.ErrTimeout)
		assert.Equal(t, time.Minute, time.Since(started))

		time.AfterFunc(time.Second, release)
		_, err = slots.Acquire(t.Context(), "a")
		assert.NoError(t, err)
	})
}

func TestBudget_OneUserCannotTakeAllOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reserved int64
		budget := limit.NewBudget(limit.BudgetOptions{Capacity: 20, UserCapacity: 16, Timeout: time.Second, Observe: func(total int64) { reserved = total }})
		_, releaseLarge, err := budget.Reserve(t.Context(), "a", 200)
		require.NoError(t, err)
		_, _, err = budget.Reserve(t.Context(), "a", 1)
		require.ErrorIs(t, err, limit.ErrTimeout)
		_, _, err = budget.Reserve(t.Context(), "b", 5)
		require.ErrorIs(t, err, limit.ErrTimeout)
		_, _, err = budget.Reserve(t.Context(), "b", 4)
		require.NoError(t, err)
		assert.EqualValues(t, 204, reserved)

		time.AfterFunc(time.Millisecond, releaseLarge)
		_, _, err = budget.Reserve(t.Context(), "c", 16)
		require.NoError(t, err)
		assert.EqualValues(t, 20, reserved)
	})
}

func TestBudget_NestedReservationAddsOnlyTheDifference(t *testing.T) {
	var reserved int64
	budget := limit.NewBudget(limit.BudgetOptions{Capacity: 20, UserCapacity: 16, Observe: func(total int64) { reserved = total }})
	ctx, releaseOuter, err := budget.Reserve(t.Context(), "a", 12)
	require.NoError(t, err)
	for size, expected := range map[int64]int64{9: 12, 15: 15, 100: 100} {
		_, release, err := budget.Reserve(ctx, "a", size)
		require.NoError(t, err)
		assert.Equal(t, expected, reserved)
		release()
	}
	releaseOuter()
	assert.Zero(t, reserved)
}
