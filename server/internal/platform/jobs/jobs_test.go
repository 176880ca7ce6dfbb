package jobs_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/finfence/finfence/server/internal/platform/jobs"
)

func TestRun_RepeatsJobAfterPanicUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		start := time.Now()
		var offsets []time.Duration
		jobs.Run(ctx, []jobs.Job{{Name: "test", Interval: time.Minute, Run: func(context.Context) error {
			offsets = append(offsets, time.Since(start))
			panic("test panic")
		}}})
		assert.Equal(t, []time.Duration{5 * time.Second, 65 * time.Second, 125 * time.Second}, offsets)
	})
}
