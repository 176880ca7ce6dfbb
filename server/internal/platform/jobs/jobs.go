// Package jobs runs periodic work. Each module stores its pending work in its own tables, so a job resumes
// after a crash and all replicas may run it concurrently.
package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// Job is periodic work that is idempotent and safe to run concurrently on several replicas.
type Job struct {
	Name     string
	Interval time.Duration
	Run      func(ctx context.Context) error
}

// initialDelay is short enough for a server that runs only briefly, and long enough not to slow startup.
const initialDelay = 5 * time.Second

// Run runs each of jobs at its interval until ctx is done, and returns when all have stopped.
func Run(ctx context.Context, jobs []Job) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() {
			for wait := min(job.Interval, initialDelay); ; wait = job.Interval {
				select {
				case <-ctx.Done():
					return
				case <-time.After(wait):
				}
				if err := runOnce(ctx, job); err != nil && ctx.Err() == nil {
					slog.Error("job failed", "job", job.Name, "error", err)
				}
			}
		})
	}
	running.Wait()
}

func runOnce(ctx context.Context, job Job) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return job.Run(ctx)
}
