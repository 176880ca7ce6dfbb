package install

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var entry = Entry{Command: `C:\My "Tools"\finfence-mcp`, Env: map[string]string{"FF_BASE_URL": "https://money.example.com"}}

const expectedEntry = `{
      "args": [],
      "command": "C:\\My \"Tools\"\\finfence-mcp",
      "env": {
        "FF_BASE_URL": "https://money.example.com"
      },
      "type": "stdio"
    }`

func setTempHome(t *testing.T) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "AppData": home, "XDG_CONFIG_HOME": "", "CLAUDE_CONFIG_DIR": ""} {
		t.Setenv(name, value)
	}
	return home
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestWriteEntry_UsesConfigFileOfClient(t *testing.T) {
	home := setTempHome(t)
	config := map[string]string{"linux": ".config", "darwin": "Library/Application Support"}[runtime.GOOS]
	for client, expected := range map[string]struct{ path, section string }{
		"claude-desktop": {config + "/Claude/claude_desktop_config.json", "mcpServers"},
		"claude-code":    {".claude.json", "mcpServers"},
		"cursor":         {".cursor/mcp.json", "mcpServers"},
		"vscode":         {config + "/Code/User/mcp.json", "servers"},
	} {
		for range 2 {
			path, err := WriteEntry(client, entry)
			require.NoError(t, err)
			assert.Equal(t, filepath.Join(home, expected.path), path)
			assert.Equal(t, "{\n  \""+expected.section+"\": {\n    \"finfence\": "+expectedEntry+"\n  }\n}\n", readFile(t, path))
		}
	}
}

func TestEditConfig_PreservesOtherContent(t *testing.T) {
	const start = "// mine\n{\n  \"z\": 9007199254740993,\n  \"servers\": {\n    \"other\": {\"command\": \"x\"}"
	after, err := editConfig([]byte("\uFEFF"+start+", // why\n  },\n  \"a\": [1,],\n}"), "servers", entry)
	require.NoError(t, err)
	assert.Equal(t, start+", // why\n    \"finfence\": "+expectedEntry+"\n  },\n  \"a\": [1,],\n}", string(after))
}

func TestEditConfig_RetainsOnlyApplicableSettings(t *testing.T) {
	reinstall := func(before string) string {
		after, err := editConfig([]byte(`{"servers":{"finfence":`+before+`}}`), "servers", entry)
		require.NoError(t, err)
		return string(after)
	}
	assert.Contains(t, reinstall(`{"command":"old","env":{"FF_BASE_URL":"https://money.example.com","FF_API_KEY":"kept"}}`), "kept")
	assert.NotContains(t, reinstall(`{"command":"old","env":{"FF_API_KEY":"another server's"}}`), "FF_API_KEY")
	assert.NotContains(t, reinstall(`{"type":"http","url":"https://money.example.com/mcp"}`), `"url"`)
}

func TestWriteEntry_PreservesSymlinkModeAndInvalidFile(t *testing.T) {
	home := setTempHome(t)
	target := filepath.Join(home, "dotfiles.json")
	require.NoError(t, os.Symlink(target, filepath.Join(home, ".claude.json")))
	for _, broken := range []string{`{"mcpServers": {`, `[]`, `{"mcpServers": []}`} {
		require.NoError(t, os.WriteFile(target, []byte(broken), 0o600))
		_, err := WriteEntry("claude-code", entry)
		require.ErrorContains(t, err, "left as it is")
		assert.Equal(t, broken, readFile(t, target))
	}

	require.NoError(t, os.WriteFile(target, nil, 0o600))
	require.NoError(t, os.Chmod(target, 0o640))
	_, err := WriteEntry("claude-code", entry)
	require.NoError(t, err)
	assert.Contains(t, readFile(t, target), expectedEntry)
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o640), info.Mode())
}
