//go:build reliability

package reliability

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

func writeStatement(s site, content string) (path string) {
	path = filepath.Join(s.Home, rand.Text()+".csv")
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func getImportArguments(path string) []string {
	return []string{"import", "--user", harness.Email, "--account", "Imported", "--type", "checking", "--sign", "keep", path}
}

// isWriteLocked reports whether a process holds the SQLite write lock.
func isWriteLocked(s site) bool {
	lock := flock.New(s.file + "-writer")
	acquired, err := lock.TryLock()
	require.NoError(s.t, err)
	require.NoError(s.t, lock.Unlock())
	return !acquired
}

// suspend sends signal to process, and waits until the process has stopped.
func suspend(t *testing.T, process *harness.Process, signal syscall.Signal) {
	require.NoError(t, syscall.Kill(process.PID(), signal))
	waitUntil(t, "the process stops", func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.PID()))
		require.NoError(t, err)
		return strings.Contains(string(status), "State:\tT")
	})
}

func TestReliabilitySuspendedImport(t *testing.T) {
	t.Parallel()
	const rowCount = 60_000
	s := newSite(t, t.TempDir())
	server, c := s.start()
	command := harness.Start(t, s.Command(s.Finfence, getImportArguments(writeStatement(s, buildStatement(0, rowCount)))...))
	resume := func() { _ = syscall.Kill(command.PID(), syscall.SIGCONT) } // it may have exited
	defer resume()
	waitForTransaction := func() {
		waitUntil(t, "the import is in a transaction", func() bool { return s.countRows("transactions") > 0 && isWriteLocked(s) })
	}

	// Ctrl-Z lets the transaction finish.
	waitForTransaction()
	suspend(t, command, syscall.SIGTSTP)
	call(c, api.ListAccounts, nil)
	assert.Equal(t, http.StatusOK, c.get("/healthz").status)

	// SIGSTOP cannot be deferred.
	for holdsLock := false; !holdsLock; holdsLock = isWriteLocked(s) {
		resume()
		waitForTransaction()
		suspend(t, command, syscall.SIGSTOP)
	}
	started := time.Now()
	response := c.send(api.ListAccounts.Operation, nil)
	t.Logf("the request failed after %s", time.Since(started))
	assert.Equal(t, http.StatusServiceUnavailable, response.status)
	assert.Contains(t, string(response.body), api.CodeUnavailable)
	server.Await("suspended finfence command")
	health := c.get("/healthz")
	assert.Equal(t, http.StatusServiceUnavailable, health.status)
	assert.Contains(t, string(health.body), "write lock")

	resume()
	require.NoError(t, command.Wait())
	assert.Equal(t, rowCount, s.countRows("transactions"))
	assert.Equal(t, http.StatusOK, c.get("/healthz").status)
	call(c, api.ListAccounts, nil)
}

func TestReliabilityImportLargerThanDisk(t *testing.T) {
	t.Parallel()
	disk := t.TempDir()
	harness.Output(t, harness.New(t).Command("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", disk))
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s := newSite(t, filepath.Join(disk, "data"))
	s.Key("Assistant")

	output, err := s.Command(s.Finfence, getImportArguments(writeStatement(s, buildStatement(0, 200_000)))...).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "disk is full")
	assert.Zero(t, s.countRows("transactions"))
	s.Run(s.Finfence, "key", "revoke", "--user", harness.Email, "Assistant")
	assert.Equal(t, 1, s.countRows("connections WHERE revoked_at IS NOT NULL"))
	s.Run(s.Finfence, getImportArguments(writeStatement(s, buildStatement(0, 100)))...)
	assert.Equal(t, 100, s.countRows("transactions"))
}

func TestReliabilityKilledBackup(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	s.Run(s.Finfence, getImportArguments(writeStatement(s, buildStatement(0, 30_000)))...)
	directory := t.TempDir()
	command := harness.Start(t, s.Command(s.Finfence, "backup", filepath.Join(directory, "killed.backup")))
	waitUntil(t, "the backup has opened its output", func() bool {
		descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", command.PID()))
		require.NoError(t, err)
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, directory+"/") {
				return true
			}
		}
		return false
	})
	require.Error(t, command.Signal(os.Kill))
	entries, err := os.ReadDir(directory)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestReliabilitySimultaneousImports(t *testing.T) {
	t.Parallel()
	const importCount = 5
	const fileBytes = 12 << 20
	const maxResidentMiB = 512
	_, server, c, _ := startWithMetrics(t)
	c.http = &http.Client{} // no timeout
	content := buildStatement(0, 330_000)
	content = content[:strings.LastIndexByte(content[:fileBytes], '\n')]
	statuses := make([]int, importCount)
	var imports sync.WaitGroup
	for i := range importCount {
		imports.Go(func() {
			statuses[i] = c.send(api.ImportStatement.Operation, buildImportArgs("Main", content)).status
		})
	}
	imports.Wait()
	assert.Contains(t, statuses, http.StatusOK)
	assert.Subset(t, []int{http.StatusOK, http.StatusServiceUnavailable}, statuses)

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.PID()))
	require.NoError(t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var peakKiB int
	_, err = fmt.Sscan(peak, &peakKiB)
	require.NoError(t, err)
	assert.Less(t, peakKiB>>10, maxResidentMiB)
	t.Logf("statuses %v, peak %d MiB resident", statuses, peakKiB>>10)
}
