package database

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/gofrs/flock"

	"github.com/finfence/finfence/server/internal/platform/limit"
)

const lockPollInterval = time.Millisecond

// writeLock serializes SQLite's writers, first in this process and then among
// processes. SQLite polls its own lock with exponential backoff, so a command
// that imports in many short transactions would starve a running server.
type writeLock struct {
	queue *limit.Semaphore
	// A process holds next while it waits for writer. File locks are not fair, so
	// without it the process that releases writer takes it again before another wakes.
	next, writer *flock.Flock
	// timedOutAt is when the file locks last timed out, or zero after a success. queue guards it.
	timedOutAt time.Time
}

func newWriteLock(databasePath string) *writeLock {
	return &writeLock{queue: limit.NewSemaphore(1, queueTimeout), next: flock.New(databasePath + "-next"), writer: flock.New(databasePath + "-writer")}
}

// acquire waits up to queueTimeout for this process's writers, then up to timeout for other processes.
//
// One timeout also fails the writers queued behind it and shortens the next
// writer's wait, so that a stalled process costs a request one timeout in all.
func (l *writeLock) acquire(ctx context.Context, timeout time.Duration) (release func(), err error) {
	queuedAt := time.Now()
	dequeue, err := l.queue.Acquire(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("wait for this process's other write transactions: %w", err)
	}
	switch {
	case l.timedOutAt.After(queuedAt):
		dequeue()
		return nil, ErrLocked
	case time.Since(l.timedOutAt) < timeout:
		timeout /= 20
	}
	if err := l.lockFiles(ctx, timeout); err != nil {
		if errors.Is(err, ErrLocked) {
			l.timedOutAt = time.Now()
		}
		dequeue()
		return nil, err
	}
	l.timedOutAt = time.Time{}
	return func() {
		unlockFile(l.writer)
		dequeue()
	}, nil
}

func (l *writeLock) lockFiles(ctx context.Context, timeout time.Duration) error {
	lockCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := l.next.TryLockContext(lockCtx, lockPollInterval)
	if err == nil {
		defer unlockFile(l.next)
		_, err = l.writer.TryLockContext(lockCtx, lockPollInterval)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return ErrLocked
	}
	return err
}

func unlockFile(file *flock.Flock) {
	if err := file.Unlock(); err != nil {
		slog.Error("release a database file lock", "path", file.Path(), "error", err)
	}
}

// checkAvailable returns ErrLocked if another process holds the lock until the deadline of ctx.
func (l *writeLock) checkAvailable(ctx context.Context) error {
	if l.writer.Locked() {
		return nil
	}
	release, err := l.acquire(ctx, queueTimeout)
	switch {
	case err == nil:
		release()
	case l.writer.Locked(): // a long transaction of this process began meanwhile
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		return ErrLocked
	}
	return err
}
