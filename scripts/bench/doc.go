// Package bench benchmarks the real programs against comparable software. Run it with `make bench`;
// docs/performance.md has the method and the results.
package bench
