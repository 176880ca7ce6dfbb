package listentest

import (
	"net"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
)

// Run starts program for the duration of the test, and waits until it listens at address.
func Run(t *testing.T, address, program string, args ...string) {
	t.Helper()
	harness.Start(t, exec.CommandContext(t.Context(), program, args...))
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 20*time.Millisecond, "%s did not start", program)
}
