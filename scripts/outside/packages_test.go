//go:build packages

package outside

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness"
	"github.com/finfence/finfence/shared/api"
)

// runWithHostEnv runs program in dir with the developer's environment, which has Go's caches.
func runWithHostEnv(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	harness.Output(t, cmd)
}

// installArchive verifies the checksums in dist, extracts the archive of version and starts its server.
func installArchive(t *testing.T, dist, version string) testServer {
	t.Helper()
	runWithHostEnv(t, dist, "sha256sum", "--check", "--strict", "SHA256SUMS")
	name := fmt.Sprintf("finfence-%s-%s-%s", version, runtime.GOOS, runtime.GOARCH)
	directory := t.TempDir()
	runWithHostEnv(t, directory, "tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
	notices, err := os.ReadFile(filepath.Join(directory, name, "THIRD-PARTY-LICENSES"))
	require.NoError(t, err)
	assert.Regexp(t, `ory/fosite =====\s+Apache License`, string(notices))

	// Run npm offline, because the project does not own these package names in a registry.
	site := harness.NewFrom(t, filepath.Join(directory, name), "npm_config_offline=true", "npm_config_update_notifier=false")
	assert.Contains(t, site.Run(site.Finfence, "version"), version)
	assert.Equal(t, "finfence-mcp "+version, site.Run(site.Connector, "version"))
	return startTestServer(site)
}

func TestPackagesLocal_RunFromArchiveAndNpx(t *testing.T) {
	dist := t.TempDir()
	runWithHostEnv(t, harness.Path(t), "make", "dist-local", "DIST="+dist)
	server := installArchive(t, dist, api.Version)

	t.Run("archive", func(t *testing.T) { startJob(server.withKey(t), "sdk", server.Connector).verifyReport() })
	t.Run("npx", func(t *testing.T) {
		startJob(server.withKey(t), "sdk", "npx", "-y", "file:"+filepath.Join(dist, "finfence-mcp-"+api.Version+".tgz")).verifyReport()
	})
}

func TestPackagesRelease_RunFromNpmAndBundle(t *testing.T) {
	const version = "9.8.7-rc.1"
	dist := t.TempDir()
	runWithHostEnv(t, harness.Path(t), "make", "dist", "DIST="+dist, "VERSION="+version, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	server := installArchive(t, dist, version)

	t.Run("npm", func(t *testing.T) {
		site := server.withKey(t)
		launcher := filepath.Join(site.Home, "node_modules", ".bin", "finfence-mcp")
		site.Run("npm", "install", "--prefix", site.Home, filepath.Join(dist, "npm", "finfence-mcp-"+version+".tgz"))
		out, err := site.Command(launcher, "version").CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(out), "FF_MCP_BINARY", "advice when the platform's package is missing")
		assert.Contains(t, site.With("FF_MCP_BINARY="+site.Connector).Run(launcher, "version"), version)

		tarballs, err := filepath.Glob(filepath.Join(dist, "npm", "*.tgz"))
		require.NoError(t, err)
		site.Run("npm", append([]string{"install", "--prefix", site.Home}, tarballs...)...)
		startJob(site, "sdk", launcher).verifyReport()
		require.Error(t, site.Command(launcher, "no-such-command").Run(), "the exit code comes through")

		// The connector ends cleanly on SIGTERM, so success shows that the launcher passed it on.
		cmd := site.Command(launcher)
		in, err := cmd.StdinPipe()
		require.NoError(t, err)
		process := harness.Start(t, cmd)
		fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		process.Await(`"result"`)
		assert.NoError(t, process.Signal(syscall.SIGTERM))
	})

	t.Run("bundle unpacked without execute permissions", func(t *testing.T) {
		site := server.In(t)
		directory := filepath.Join(t.TempDir(), "Claude Extensions")
		site.Run("unzip", "-q", filepath.Join(dist, "finfence-mcp-"+version+".mcpb"), "-d", directory)
		site.Run("find", directory, "-type", "f", "-exec", "chmod", "600", "{}", "+")
		site.Run(getToolPath(t, "mcpb"), "validate", filepath.Join(directory, "manifest.json"))
		start := decode[struct {
			Command string
			Args    []string
			Env     map[string]string
		}](t, site.Run("node", harness.Path(t, "scripts", "outside", "bundle.js"), directory, fmt.Sprintf(`{"base_url":%q,"api_key":%q}`, server.url, server.key)))
		for name, value := range start.Env {
			site = site.With(name + "=" + value)
		}
		startJob(site, "sdk", append([]string{start.Command}, start.Args...)...).verifyReport()
	})
}

func TestPackagesInstall_WorksWithoutCheckout(t *testing.T) {
	clone := t.TempDir()
	prefix := filepath.Join(t.TempDir(), "my programs")
	runWithHostEnv(t, clone, "git", "clone", "--quiet", "--depth=1", "file://"+harness.Path(t), ".")
	runWithHostEnv(t, clone, "make", "install", "PREFIX="+prefix)
	require.NoError(t, os.RemoveAll(filepath.Join(clone, "server")), "the programs must need nothing of the checkout")
	server := startTestServer(harness.NewFrom(t, filepath.Join(prefix, "bin")))

	// The client is given just what "install" wrote, and a key.
	server.Run(server.Connector, "install", "cursor")
	config, err := os.ReadFile(filepath.Join(server.Home, ".cursor", "mcp.json"))
	require.NoError(t, err)
	entry := decode[map[string]map[string]struct {
		Command string
		Env     map[string]string
	}](t, string(config))["mcpServers"]["finfence"]
	startJob(server.withKey(t).With("FF_BASE_URL="+entry.Env["FF_BASE_URL"]), "sdk", entry.Command).verifyReport()

	// systemd checks the unit, and that its program exists.
	unit, err := os.ReadFile(filepath.Join(clone, "scripts", "deploy", "finfence.service"))
	require.NoError(t, err)
	installed := filepath.Join(server.Home, "finfence.service")
	require.NoError(t, os.WriteFile(installed, []byte(strings.Replace(string(unit), "/usr/local/bin/finfence", `"`+server.Finfence+`"`, 1)), 0o644))
	findings, err := server.Command("systemd-analyze", "verify", installed).CombinedOutput()
	require.NoError(t, err, "%s", findings)
	assert.NotContains(t, string(findings), "finfence.service")
}

// Compose reads the file without a container engine.
func TestPackagesCompose_RequiresSecretAndBindsLoopback(t *testing.T) {
	site := harness.NewFrom(t, "")
	site.Run("cp", harness.Path(t, "scripts", "deploy", "compose.yaml"), ".")
	resolve := func(settings string) *exec.Cmd {
		require.NoError(t, os.WriteFile(filepath.Join(site.Home, ".env"), []byte(settings), 0o600))
		return site.Command("docker-compose", "config", "--format", "json")
	}
	out, err := resolve("POSTGRES_PASSWORD=p@ss/word\n").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "FF_SECRET", "there is no default secret")

	services := decode[struct {
		Services map[string]struct {
			Environment map[string]string
			Ports       []map[string]any
		}
	}](t, harness.Output(t, resolve("FF_SECRET=s\nPOSTGRES_PASSWORD=p@ss/word\nFF_ACCESS_CODE=friends\n"))).Services
	server := services["finfence"]
	database := services["database"]
	assert.Subset(t, server.Environment, map[string]string{"FF_SECRET": "s", "PGPASSWORD": "p@ss/word", "FF_ACCESS_CODE": "friends"})
	assert.Equal(t, "p@ss/word", database.Environment["POSTGRES_PASSWORD"])
	assert.Empty(t, database.Ports)
	require.Len(t, server.Ports, 1)
	assert.Equal(t, "127.0.0.1", server.Ports[0]["host_ip"], "plain HTTP stays on the machine")
}
