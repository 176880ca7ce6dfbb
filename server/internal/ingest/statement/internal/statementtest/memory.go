package statementtest

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/parser"
)

// measurePeakHeap returns the most that the live heap grew, at the end of any collection, while run was executing.
func measurePeakHeap(run func()) uint64 {
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtime.GC()
	metrics.Read(samples)
	baseline := samples[0].Value.Uint64()
	peak := baseline
	done := make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(time.Millisecond):
		}
		metrics.Read(samples)
		peak = max(peak, samples[0].Value.Uint64())
	}
	return peak - baseline
}

// AssertBoundedMemory parses content and asserts that the live heap grows by at most maxMebibytes. The result must be
// a limit error that contains expectedError or, if that is empty, a file with one row.
func AssertBoundedMemory(t *testing.T, content, expectedError string, maxMebibytes uint64) {
	t.Helper()
	data := []byte(content)
	var file *statement.File
	var err error
	peak := measurePeakHeap(func() { file, err = parser.Parse(data, statement.ParseOptions{}) })
	assert.LessOrEqual(t, peak>>20, maxMebibytes, "peak heap in MiB")
	if expectedError == "" {
		require.NoError(t, err)
		assert.Len(t, FormatRows(file), 1)
		return
	}
	var parseErr *statement.ParseError
	require.ErrorAs(t, err, &parseErr)
	assert.True(t, parseErr.TooLarge)
	assert.Contains(t, parseErr.Cause, expectedError)
}
