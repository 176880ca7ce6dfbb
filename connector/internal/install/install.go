// Package install adds the connector to an MCP client's configuration file. It preserves the rest of the
// file, including comments.
package install

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/tailscale/hujson"

	"github.com/finfence/finfence/shared/baseurl"
)

const (
	entryName = "finfence"
	indent    = "  "
)

// Entry is the configuration with which a client starts the connector.
type Entry struct {
	Command string
	// Env is added to the variables that the entry already has.
	Env map[string]string
}

// WriteEntry writes entry to the configuration file of client, and returns the file's path.
func WriteEntry(client string, entry Entry) (string, error) {
	path, section, err := locateConfig(client)
	if err != nil {
		return "", err
	}
	// The file may be a symlink into a dotfiles repository.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, err := os.ReadFile(path) //nolint:gosec // the client's own file, in the user's home
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	after, err := editConfig(before, section, entry)
	if err != nil {
		return "", fmt.Errorf("%s was left as it is, because it is not a configuration that can be edited: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, atomic.WriteFile(path, bytes.NewReader(after))
}

// locateConfig returns the user-level configuration file of client, and the JSON member that lists
// servers.
func locateConfig(client string) (path, section string, err error) {
	home, homeErr := os.UserHomeDir()
	config, configErr := os.UserConfigDir()
	switch client {
	case "claude-desktop":
		return filepath.Join(config, "Claude", "claude_desktop_config.json"), "mcpServers", configErr
	case "claude-code":
		return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"), "mcpServers", homeErr
	case "cursor":
		return filepath.Join(home, ".cursor", "mcp.json"), "mcpServers", homeErr
	case "vscode":
		return filepath.Join(config, "Code", "User", "mcp.json"), "servers", configErr
	}
	return "", "", fmt.Errorf("%q is not a client that can be set up", client)
}

func editConfig(file []byte, section string, entry Entry) ([]byte, error) {
	file = bytes.TrimPrefix(file, []byte("\uFEFF")) // byte order mark, which Notepad adds
	if len(bytes.TrimSpace(file)) == 0 {
		file = []byte("{}\n")
	}
	root, err := hujson.Parse(file)
	if err != nil {
		return nil, err
	}
	servers, err := getOrAddMember(&root, section, 1)
	if err != nil {
		return nil, err
	}
	entryValue, err := getOrAddMember(servers, entryName, 2)
	if err != nil {
		return nil, err
	}

	var settings map[string]any
	previous := entryValue.Clone()
	previous.Standardize()
	if json.Unmarshal(previous.Pack(), &settings) != nil || settings["command"] == nil {
		settings = map[string]any{} // no setting of an HTTP entry applies
	}
	env, _ := settings["env"].(map[string]any)
	if env == nil {
		env = map[string]any{}
	}
	// An API key belongs to one server, so remove it if the entry's server changes.
	oldURL, _ := env["FF_BASE_URL"].(string)
	if newURL, set := entry.Env["FF_BASE_URL"]; set && newURL != cmp.Or(strings.TrimRight(oldURL, "/"), baseurl.Default) {
		delete(env, "FF_API_KEY")
	}
	for name, value := range entry.Env {
		env[name] = value
	}
	settings["type"] = "stdio"
	settings["command"] = entry.Command
	settings["args"] = []string{}
	settings["env"] = env

	text, err := json.MarshalIndent(settings, indent+indent, indent)
	if err != nil {
		return nil, err
	}
	replacement, err := hujson.Parse(text)
	entryValue.Value = replacement.Value
	return root.Pack(), err
}

// getOrAddMember returns the member of parent called name, appending an empty object if there is none. If
// name occurs more than once it returns the last, as the clients' parsers do.
func getOrAddMember(parent *hujson.Value, name string, depth int) (*hujson.Value, error) {
	object, ok := parent.Value.(*hujson.Object)
	if !ok {
		return nil, fmt.Errorf("%q must go in a JSON object", name)
	}
	for i := len(object.Members) - 1; i >= 0; i-- {
		if literal, _ := object.Members[i].Name.Value.(hujson.Literal); literal.String() == name {
			return &object.Members[i].Value, nil
		}
	}
	// Comments before the closing brace stay with the member that they follow.
	comments := strings.TrimRight(string(object.AfterExtra), " \t\r\n")
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(comments + "\n" + strings.Repeat(indent, depth)), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: &hujson.Object{}},
	})
	object.AfterExtra = hujson.Extra("\n" + strings.Repeat(indent, depth-1))
	return &object.Members[len(object.Members)-1].Value, nil
}
