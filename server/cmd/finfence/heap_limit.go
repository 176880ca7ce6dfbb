package main

import "runtime/debug"

const (
	// While more than largeImportBytes of files are being imported, the heap's
	// soft limit is heapPerImportByte times their size, and at least minHeapLimit.
	largeImportBytes  = 4 << 20
	heapPerImportByte = 5
	minHeapLimit      = 384 << 20
)

// newHeapLimiter returns a function that sets the garbage collector's memory limit
// for importBytes of files in memory. Without a limit, the heap would grow to a
// multiple of the live data. A lower GOMEMLIMIT is never raised.
func newHeapLimiter() func(importBytes int64) {
	configured := debug.SetMemoryLimit(-1)
	current := configured
	return func(importBytes int64) {
		limit := configured
		if importBytes > largeImportBytes {
			limit = min(configured, max(minHeapLimit, heapPerImportByte*importBytes))
		}
		if limit != current { // setting the limit stops the world
			current = limit
			debug.SetMemoryLimit(limit)
		}
	}
}
