//go:build unix

package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// deferSuspension makes Ctrl-Z (SIGTSTP) take effect only between db's write
// transactions, so that a suspended command holds no lock. Call stop before exiting.
func deferSuspension(db *database.DB) (stop func()) {
	requests := make(chan os.Signal, 1)
	signal.Notify(requests, syscall.SIGTSTP)
	go func() {
		for range requests {
			db.WithWritesPaused(suspendProcess)
		}
	}()
	return func() {
		signal.Stop(requests)
		close(requests)
	}
}

// suspendProcess stops this process, and returns when it is continued.
func suspendProcess() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
		slog.Error("suspend the process", "error", err)
		return
	}
	<-continued // Kill can return before this thread has stopped
}
