package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/money"
)

// peer is Actual Budget's library in a Node.js process, which times its own calls.
type peer struct{ *childProcess }

type peerRow struct {
	ID, Notes string
	Date      money.Date
	Amount    int64
}

func startPeer(b *testing.B, directory string) peer {
	return peer{spawn(b, exec.CommandContext(b.Context(), "node", harness.Path(b, "scripts", "bench", "peer", "peer.mjs"), directory))}
}

func (p peer) do(b *testing.B, work string, args object) (rows []peerRow, elapsed time.Duration) {
	const marker = "REPLY "
	var reply struct {
		MS    float64
		Value json.RawMessage
	}
	require.NoError(b, json.Unmarshal(bytes.TrimPrefix(p.sendLine(b, toJSON(b, object{"work": work, "args": args}), marker), []byte(marker)), &reply))
	if bytes.HasPrefix(reply.Value, []byte("[")) {
		require.NoError(b, json.Unmarshal(reply.Value, &rows))
	}
	return rows, time.Duration(reply.MS * float64(time.Millisecond))
}

// preparePeerBudget returns a directory with a new copy of rows in Actual's format, and Actual's load
// time. Loading takes minutes, so the first run caches both in .cache.
func preparePeerBudget(b *testing.B, rows ledger) (directory string, load time.Duration) {
	cache := harness.Path(b, ".cache", "bench")
	budget := filepath.Join(cache, "budget")
	stamp := filepath.Join(cache, "load-time")
	if _, err := os.Stat(stamp); err != nil {
		fmt.Println("Loading the ledger into Actual, which takes several minutes once.")
		require.NoError(b, os.RemoveAll(budget))
		require.NoError(b, os.MkdirAll(budget, 0o700))
		file := filepath.Join(b.TempDir(), "ledger.json")
		require.NoError(b, os.WriteFile(file, toJSON(b, rows), 0o600))
		loader := startPeer(b, budget)
		_, load = loader.do(b, "build", object{"file": file})
		loader.stop(b)
		require.NoError(b, os.WriteFile(stamp, []byte(load.String()), 0o600))
	}
	text, err := os.ReadFile(stamp)
	require.NoError(b, err)
	load, err = time.ParseDuration(string(text))
	require.NoError(b, err)
	directory = b.TempDir()
	require.NoError(b, os.CopyFS(directory, os.DirFS(budget)))
	return directory, load
}
