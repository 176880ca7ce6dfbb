package limit

import (
	"context"
	"sync"
	"time"
)

// BudgetOptions configure a Budget.
type BudgetOptions struct {
	// Capacity is shared by all users, and UserCapacity is the most that one user can take.
	Capacity, UserCapacity int64
	Timeout                time.Duration
	// Observe, if set, is called with the sum of the reserved sizes whenever that changes.
	Observe func(reserved int64)
}

// Budget divides a quantity, such as bytes of memory, among users. Waiters are
// not queued in order: a small reservation that fits overtakes a large one that does not.
type Budget struct {
	options BudgetOptions

	mutex sync.Mutex
	// reserved sums the requested sizes, and charged the same sizes capped at UserCapacity.
	reserved, charged int64
	chargedByUser     map[string]int64
	// released is closed and replaced at each release.
	released chan struct{}
}

// NewBudget returns a Budget with nothing reserved.
func NewBudget(options BudgetOptions) *Budget {
	return &Budget{options: options, chargedByUser: map[string]int64{}, released: make(chan struct{})}
}

// Reserve reserves size for userID, and returns ErrTimeout if it does not fit
// within the timeout. A size above UserCapacity is charged as UserCapacity.
//
// The returned context records the reservation, so a nested call for the same
// work reserves only the amount by which its size is larger.
func (b *Budget) Reserve(ctx context.Context, userID string, size int64) (_ context.Context, release func(), err error) {
	inherited, _ := ctx.Value(b).(int64)
	if size <= inherited {
		return ctx, func() {}, nil
	}
	charge := min(size, b.options.UserCapacity) - min(inherited, b.options.UserCapacity)
	timeout := time.After(b.options.Timeout)
	for {
		released, ok := b.tryAdd(userID, size-inherited, charge)
		if ok {
			return context.WithValue(ctx, b, size), func() { b.subtract(userID, size-inherited, charge) }, nil
		}
		select {
		case <-released:
		case <-timeout:
			return nil, nil, ErrTimeout
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

// tryAdd records a reservation if it fits. Otherwise it returns a channel that closes at the next release.
func (b *Budget) tryAdd(userID string, size, charge int64) (released <-chan struct{}, ok bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.charged+charge > b.options.Capacity || b.chargedByUser[userID]+charge > b.options.UserCapacity {
		return b.released, false
	}
	b.updateTotals(userID, size, charge)
	return nil, true
}

func (b *Budget) subtract(userID string, size, charge int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.updateTotals(userID, -size, -charge)
	close(b.released)
	b.released = make(chan struct{})
}

func (b *Budget) updateTotals(userID string, size, charge int64) {
	b.reserved += size
	b.charged += charge
	b.chargedByUser[userID] += charge
	if b.chargedByUser[userID] == 0 {
		delete(b.chargedByUser, userID)
	}
	if b.options.Observe != nil {
		b.options.Observe(b.reserved)
	}
}
