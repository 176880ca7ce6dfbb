package harness

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// waitTimeout is long because only a failing test reaches it.
	waitTimeout = 2 * time.Minute
	stopTimeout = 10 * time.Second
)

// Process is a child process that is stopped when the test ends.
type Process struct {
	t      testing.TB
	cmd    *exec.Cmd
	log    syncBuffer
	exited chan struct{}
	err    error
}

// Start runs cmd, from Site.Command, in the background. Log captures its standard error, and its standard
// output unless cmd.Stdout is set.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &p.log
	if cmd.Stdout == nil {
		cmd.Stdout = &p.log
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	require.NoError(t, cmd.Start())
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		if t.Failed() {
			t.Logf("%s printed:\n%s", cmd, p.Log())
		}
	})
	return p
}

// Log returns the output captured so far.
func (p *Process) Log() string { return p.log.String() }

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Await waits until the log matches pattern, and returns the last submatch.
func (p *Process) Await(pattern string) string {
	p.t.Helper()
	var match []string
	expression := regexp.MustCompile(pattern)
	p.waitUntil("print "+pattern, func() bool {
		match = expression.FindStringSubmatch(p.Log())
		return match != nil
	})
	return match[len(match)-1]
}

// Wait waits for the process to exit.
func (p *Process) Wait() error {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(waitTimeout):
		p.t.Fatalf("%s did not end", p.cmd)
	}
	return p.err
}

// Signal sends a signal, such as os.Kill or os.Interrupt, and waits for the program to end.
func (p *Process) Signal(signal os.Signal) error {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	return p.Wait()
}

func (p *Process) waitUntil(description string, done func() bool) {
	p.t.Helper()
	deadline := time.After(waitTimeout)
	for !done() {
		select {
		case <-p.exited:
			require.True(p.t, done(), "%s ended (%v) and did not %s", p.cmd, p.err, description)
			return
		case <-deadline:
			p.t.Fatalf("%s did not %s", p.cmd, description)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Server is a running finfence.
type Server struct {
	*Process
	// Address is the server's FF_LISTEN, and URL is its default base URL.
	Address, URL string
}

// Serve starts "finfence serve" on a free port. A second call starts a replica.
func (s *Site) Serve() *Server {
	s.T.Helper()
	return s.ServeAt(FreeAddress(s.T), "serve")
}

// ServeAt runs command, "serve" or "demo", at address and waits until it is ready.
func (s *Site) ServeAt(address, command string) *Server {
	s.T.Helper()
	_, port, err := net.SplitHostPort(address)
	require.NoError(s.T, err)
	process := Start(s.T, s.With("FF_LISTEN="+address).Command(s.Finfence, command))
	process.waitUntil("become ready", func() bool {
		response, err := http.Get("http://" + address + "/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return &Server{Process: process, Address: address, URL: "http://localhost:" + port}
}

// reservedAddresses prevents parallel tests from receiving the same port before either has bound it.
var reservedAddresses sync.Map

// FreeAddress returns an unused loopback address.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	if _, taken := reservedAddresses.LoadOrStore(listener.Addr().String(), true); taken {
		return FreeAddress(t)
	}
	return listener.Addr().String()
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
