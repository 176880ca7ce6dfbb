// Package limit bounds the share of a resource that one user can take. Every
// wait in it has a timeout.
package limit

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// ErrTimeout reports that a resource did not become available within the timeout.
var ErrTimeout = errors.New("timed out")

// Semaphore is a set of FIFO counting semaphores of equal capacity, one for each key.
type Semaphore struct {
	capacity int64
	timeout  time.Duration

	mutex   sync.Mutex
	entries map[string]*semaphoreEntry
}

type semaphoreEntry struct {
	slots *semaphore.Weighted
	// references counts holders and waiters. The entry is deleted at zero.
	references int
}

// NewSemaphore returns a Semaphore that admits capacity holders per key and makes others wait up to timeout.
func NewSemaphore(capacity int, timeout time.Duration) *Semaphore {
	return &Semaphore{capacity: int64(capacity), timeout: timeout, entries: map[string]*semaphoreEntry{}}
}

// Acquire takes one of key's slots. It returns ErrTimeout after the timeout, or the error of ctx.
func (s *Semaphore) Acquire(ctx context.Context, key string) (release func(), err error) {
	entry := s.addReference(key)
	if !entry.slots.TryAcquire(1) {
		ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, ErrTimeout)
		defer cancel()
		if entry.slots.Acquire(ctx, 1) != nil {
			s.removeReference(key)
			return nil, context.Cause(ctx)
		}
	}
	return func() {
		entry.slots.Release(1)
		s.removeReference(key)
	}, nil
}

func (s *Semaphore) addReference(key string) *semaphoreEntry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.entries[key] == nil {
		s.entries[key] = &semaphoreEntry{slots: semaphore.NewWeighted(s.capacity)}
	}
	s.entries[key].references++
	return s.entries[key]
}

func (s *Semaphore) removeReference(key string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.entries[key].references--
	if s.entries[key].references == 0 {
		delete(s.entries, key)
	}
}
