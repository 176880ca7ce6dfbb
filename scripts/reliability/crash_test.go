//go:build reliability

package reliability

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

// killAndRestart kills server, which uses SQLite, and starts a new one at the same address.
func (s site) killAndRestart(server *harness.Server) *harness.Server {
	require.Error(s.t, server.Signal(os.Kill))
	killed := time.Now()
	server = s.serve(server.Address)
	s.expireLeases(killed)
	return server
}

// expireLeases expires the leases of interrupted imports, which would block the next import for 20
// seconds.
func (s site) expireLeases(before time.Time) {
	s.exec("UPDATE batches SET touched_at = 0 WHERE state = 'staging' AND touched_at < ?", before.UnixMicro())
}

func (s site) verifyFile() {
	assert.Equal(s.t, []string{"ok"}, queryColumn[string](s, "PRAGMA integrity_check"))
	assert.Zero(s.t, s.countRows("pragma_foreign_key_check"))
}

func TestReliabilityKillUnderWrites_LosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t, t.TempDir())
	server, c := s.start()
	w := startWorkload(s, c)
	rounds := getEnvInt(t, "FF_TEST_KILLS", 10)
	random := rand.New(rand.NewPCG(1, 0))
	for range rounds {
		w.waitForWrites(5 + random.IntN(60))
		server = s.killAndRestart(server)
	}
	w.verify()
	s.verifyFile()
	t.Log(rounds, "kills")
}

func TestReliabilityFullDisk_FailsCleanlyAndRecovers(t *testing.T) {
	t.Parallel()
	const diskBytes = 64 << 20
	disk := t.TempDir()
	harness.Output(t, harness.New(t).Command("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk))
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	s := newSite(t, filepath.Join(disk, "data"))
	server, c := s.start()
	w := startWorkload(s, c)
	file := filepath.Join(s.Home, "statement.csv")
	require.NoError(t, os.WriteFile(file, []byte(buildStatement(0, 20_000)), 0o600))

	// The second time, the server is also killed while the disk is full.
	for _, killed := range []bool{false, true} {
		w.waitForWrites(30)
		fillerPath := filepath.Join(disk, "ballast")
		require.ErrorIs(t, os.WriteFile(fillerPath, make([]byte, diskBytes), 0o600), syscall.ENOSPC)
		var rejection httpResult
		waitUntil(t, "the database has no room", func() bool {
			rejection = c.send(api.ListAccounts.Operation, nil)
			return rejection.status != http.StatusOK
		})
		assert.Equal(t, http.StatusServiceUnavailable, rejection.status)
		assert.Contains(t, string(rejection.body), "disk is full")

		printed, err := s.Command(s.Finfence, "import", "--user", harness.Email, "--account", "No room", "--type", "checking", file).CombinedOutput()
		assert.Error(t, err)
		assert.Contains(t, string(printed), "disk is full")

		if killed {
			require.Error(t, server.Signal(os.Kill))
		}
		freed := time.Now()
		require.NoError(t, os.Remove(fillerPath))
		if killed {
			server = s.serve(server.Address)
		}
		s.expireLeases(freed)
	}
	w.waitForWrites(30)
	w.verify()
	s.verifyFile()
	assert.Len(t, call(c, api.ListAccounts, nil).Data, 2, "the failed imports left no account")
}
