//go:build keyring

package outside

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
)

// busConfig names no service directory, so the bus can start nothing, such as an unlock prompt.
const busConfig = `<busconfig><type>session</type><listen>%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// desktop is a site with its own session bus and an unlocked GNOME keyring.
type desktop struct {
	*harness.Site
	bus    *dbus.Conn
	daemon *harness.Process
}

func newDesktop(site *harness.Site) desktop {
	t := site.T
	runtimeDir, err := os.MkdirTemp("", "bus") // a socket's path must be short
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(runtimeDir) })
	address := "unix:path=" + filepath.Join(runtimeDir, "bus")
	config := filepath.Join(runtimeDir, "bus.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, busConfig, address), 0o600))
	d := desktop{Site: site.With("DBUS_SESSION_BUS_ADDRESS="+address, "XDG_RUNTIME_DIR="+runtimeDir)}
	harness.Start(t, d.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)).Await("guid=")
	d.bus, err = dbus.Connect(address)
	require.NoError(t, err)
	t.Cleanup(func() { d.bus.Close() })

	daemon := d.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("keyring password")
	d.daemon = harness.Start(t, daemon)
	require.Eventually(t, func() bool {
		locked, err := d.getSecretsObject("/collection/login").GetProperty("org.freedesktop.Secret.Collection.Locked")
		return err == nil && locked.Value() == false
	}, time.Minute, 20*time.Millisecond)
	return d
}

func (d desktop) getSecretsObject(path dbus.ObjectPath) dbus.BusObject {
	return d.bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets"+path)
}

// editEntries replaces each of the connector's keyring entries with the result of edit, and returns the
// previous values.
func (d desktop) editEntries(edit func(string) string) (entries []string) {
	var items []dbus.ObjectPath
	var session dbus.ObjectPath
	require.NoError(d.T, d.getSecretsObject("/collection/login").Call("org.freedesktop.Secret.Collection.SearchItems", 0, map[string]string{"service": "finfence-mcp"}).Store(&items))
	require.NoError(d.T, d.getSecretsObject("").Call("org.freedesktop.Secret.Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(new(dbus.Variant), &session))
	for _, path := range items {
		var secret struct {
			Session           dbus.ObjectPath
			Parameters, Value []byte
			ContentType       string
		}
		item := d.bus.Object("org.freedesktop.secrets", path)
		require.NoError(d.T, item.Call("org.freedesktop.Secret.Item.GetSecret", 0, session).Store(&secret))
		entries = append(entries, string(secret.Value))
		secret.Value = []byte(edit(string(secret.Value)))
		require.NoError(d.T, item.Call("org.freedesktop.Secret.Item.SetSecret", 0, secret).Err)
	}
	return entries
}

func (d desktop) listEntries() []string {
	return d.editEntries(func(entry string) string { return entry })
}

// expireTokens moves the expiry of each stored access token into the past.
func (d desktop) expireTokens() {
	d.editEntries(func(entry string) string {
		return regexp.MustCompile(`"expiry":"\d{4}`).ReplaceAllString(entry, `"expiry":"2001`)
	})
}

// mcpSession is a connector process to which a test sends requests.
type mcpSession struct {
	*harness.Process
	in     *json.Encoder
	lastID int
}

func startSession(site *harness.Site) *mcpSession {
	cmd := site.Command(site.Connector)
	in, err := cmd.StdinPipe()
	require.NoError(site.T, err)
	c := &mcpSession{Process: harness.Start(site.T, cmd), in: json.NewEncoder(in)}
	c.send("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	c.awaitResponse()
	return c
}

func (c *mcpSession) send(method, params string) {
	c.lastID++
	_ = c.in.Encode(map[string]any{"jsonrpc": "2.0", "id": c.lastID, "method": method, "params": json.RawMessage(params)}) // awaitResponse reports a process that has exited
}

func (c *mcpSession) awaitResponse() string {
	return c.Await(fmt.Sprintf(`"id":%d,"result":(.*)}\n`, c.lastID))
}

func (c *mcpSession) startCall() { c.send("tools/call", `{"name":"list_categories"}`) }

func (c *mcpSession) call() string {
	c.startCall()
	return c.awaitResponse()
}

// getSignInURL returns the sign-in URL from the error text of a tool call, which is what a model reads.
func (c *mcpSession) getSignInURL(t *testing.T) string {
	var result struct{ Content []struct{ Text string } }
	require.NoError(t, json.Unmarshal([]byte(c.call()), &result))
	return regexp.MustCompile(`http://[^\s"]+`).FindString(result.Content[0].Text)
}

const successMarker = `"structuredContent":{"data":[`

func TestKeyringLogin_IsSharedBetweenProcesses(t *testing.T) {
	// The proxy counts token requests, and keeps running while the server is down.
	address := harness.FreeAddress(t)
	var tokenRequests atomic.Int32
	proxyURL := startProxy(t, address, func(r *http.Request) {
		if r.URL.Path == "/oauth/token" {
			tokenRequests.Add(1)
		}
	})
	d := newDesktop(harness.New(t, "FF_BASE_URL="+proxyURL))
	server := d.ServeAt(address, "serve")
	d.AddUser()
	assert.Contains(t, runExpectingError(t, d.Command(d.Connector, "status")), "run finfence-mcp login")

	login := harness.Start(t, d.Command(d.Connector, "login"))
	approveSignIn(t, login, nil)
	require.NoError(t, login.Wait())
	assert.Regexp(t, `Changes: +not allowed\nTools: +30`, d.Run(d.Connector, "status"))
	require.Len(t, d.listEntries(), 1)
	assert.Less(t, len(d.listEntries()[0]), 2560, "the most that Windows stores")

	t.Log("Processes that find the token expired refresh it once between them.")
	var all []*mcpSession
	for range 3 {
		d.expireTokens()
		tokenRequests.Store(0)
		round := []*mcpSession{startSession(d.Site), startSession(d.Site), startSession(d.Site), startSession(d.Site)}
		all = append(all, round...)
		for _, c := range round {
			c.startCall()
		}
		for _, c := range round {
			require.Contains(t, c.awaitResponse(), successMarker)
		}
		assert.EqualValues(t, 1, tokenRequests.Load())
	}
	for _, c := range all {
		require.Contains(t, c.call(), successMarker)
	}

	t.Log("An outage does not delete the login.")
	require.NoError(t, server.Signal(os.Interrupt))
	d.expireTokens()
	survivingSession := startSession(d.Site)
	assert.Contains(t, survivingSession.call(), "UNAVAILABLE")
	server = d.ServeAt(address, "serve")
	require.Contains(t, survivingSession.call(), successMarker)

	t.Log("Logging out reaches running processes, and a call then leads to a sign-in.")
	secrets := regexp.MustCompile(`_token":"([^"]+)`).FindAllStringSubmatch(d.listEntries()[0], -1)
	require.Len(t, secrets, 2)
	d.Run(d.Connector, "logout")
	assert.Empty(t, d.listEntries())
	link := survivingSession.getSignInURL(t)
	require.Eventually(t, func() bool {
		opened, _ := os.ReadFile(filepath.Join(d.Home, "opened"))
		return strings.Contains(string(opened), link)
	}, time.Minute, 20*time.Millisecond)
	browser := harness.Visit(t, link)
	browser.Press("Approve", nil)
	assert.Contains(t, browser.Text(), "Connected")
	require.Contains(t, survivingSession.call(), successMarker)
	require.Contains(t, all[0].call(), successMarker)

	t.Log("The connector printed only protocol, and no token is in any file or log.")
	for line := range strings.Lines(survivingSession.Log()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
	written := bytes.NewBufferString(login.Log() + survivingSession.Log() + server.Log())
	require.NoError(t, filepath.WalkDir(d.Home, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // fails for a directory
		written.Write(content)
		return err
	}))
	for _, secret := range secrets {
		assert.False(t, bytes.Contains(written.Bytes(), []byte(secret[1])))
	}
}

func TestKeyringUnavailable_SuggestsAPIKey(t *testing.T) {
	assertSuggestsAPIKey := func(site *harness.Site) {
		login := harness.Start(site.T, site.Command(site.Connector, "login"))
		c := startSession(site)
		assert.Contains(site.T, c.call(), "FF_API_KEY")
		assert.NoError(site.T, c.Signal(syscall.SIGTERM))
		require.Error(site.T, login.Wait())
		assert.Contains(site.T, login.Log(), "FF_API_KEY")
	}
	site := harness.New(t, "FF_BASE_URL=http://"+harness.FreeAddress(t))
	t.Run("no bus", func(t *testing.T) { assertSuggestsAPIKey(site.In(t)) })
	t.Run("locked", func(t *testing.T) {
		d := newDesktop(site.In(t))
		require.NoError(t, d.getSecretsObject("").Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{d.getSecretsObject("/collection/login").Path()}).Err)
		assertSuggestsAPIKey(d.Site)
	})
	t.Run("never answers", func(t *testing.T) {
		d := newDesktop(site.In(t))
		require.NoError(t, syscall.Kill(d.daemon.PID(), syscall.SIGSTOP))
		defer func() { require.NoError(t, syscall.Kill(d.daemon.PID(), syscall.SIGCONT)) }()
		assertSuggestsAPIKey(d.Site)
	})
}

func runExpectingError(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s", out)
	return string(out)
}
