package importer

import (
	"context"
	"errors"
	"time"

	"github.com/finfence/finfence/server/internal/platform/limit"
	"github.com/finfence/finfence/shared/api"
)

// The memory budget counts bytes of input, to which an import's heap is proportional.
const (
	// memoryBudgetBytes is less than twice userMemoryBytes, so larger files are imported one at a time.
	memoryBudgetBytes = 20 << 20
	userMemoryBytes   = 16 << 20
	memoryTimeout     = 5 * time.Second
	// feedRowBytes is the size charged for a row of a feed, about that of a row in a file.
	feedRowBytes = 100
)

// MemoryBudget bounds the memory of all imports in a process, by whichever path they arrive.
type MemoryBudget struct{ budget *limit.Budget }

// NewMemoryBudget returns an empty budget. observe, if set, is called with the bytes of input in memory whenever that changes.
func NewMemoryBudget(observe func(inputBytes int64)) MemoryBudget {
	return MemoryBudget{limit.NewBudget(limit.BudgetOptions{
		Capacity: memoryBudgetBytes, UserCapacity: userMemoryBytes, Timeout: memoryTimeout, Observe: observe,
	})}
}

// Reserve reserves the memory to import inputBytes of input for userID, or
// returns UNAVAILABLE. Call it before loading the input, and pass the returned context to Import.
func (m MemoryBudget) Reserve(ctx context.Context, userID string, inputBytes int64) (_ context.Context, release func(), err error) {
	ctx, release, err = m.budget.Reserve(ctx, userID, inputBytes)
	if errors.Is(err, limit.ErrTimeout) {
		err = api.Errorf(api.CodeUnavailable, "Nothing was imported: other imports are using the server's memory. Try again when they have finished.").
			With("retry_after_seconds", 10)
	}
	return ctx, release, err
}

// ReserveUserShare is Reserve for a large input of unknown size. It takes all that one user may.
func (m MemoryBudget) ReserveUserShare(ctx context.Context, userID string) (_ context.Context, release func(), err error) {
	return m.Reserve(ctx, userID, userMemoryBytes)
}
