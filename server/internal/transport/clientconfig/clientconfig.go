// Package clientconfig generates the configuration that connects an MCP or HTTP client with an API key.
package clientconfig

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Snippet is the configuration of one client.
type Snippet struct {
	Client string
	// Where tells the user how to apply Text.
	Where string
	Text  string
}

type object = map[string]any

// BuildSnippets returns a snippet for each supported client, for the server at baseURL and the API key. connector is
// the command that starts finfence-mcp.
func BuildSnippets(baseURL, key, connector string) []Snippet {
	endpoint := baseURL + "/mcp"
	bearer := "Bearer " + key
	remote := object{"url": endpoint, "headers": object{"Authorization": bearer}}
	return []Snippet{
		{"curl", "Run", fmt.Sprintf("curl -H %s %s", quoteShellArgument("Authorization: "+bearer), quoteShellArgument(baseURL+"/v1/accounts"))},
		{"Claude Code", "Run", fmt.Sprintf("claude mcp add --transport http finfence %s --header %s", quoteShellArgument(endpoint), quoteShellArgument("Authorization: "+bearer))},
		{"Claude Desktop", "Add to claude_desktop_config.json", formatServerConfig("mcpServers", object{
			"command": connector, "env": object{"FF_BASE_URL": baseURL, "FF_API_KEY": key},
		})},
		{"Cursor", "Add to ~/.cursor/mcp.json", formatServerConfig("mcpServers", remote)},
		{"VS Code", "Add to your user mcp.json", formatServerConfig("servers", object{"type": "http", "url": endpoint, "headers": remote["headers"]})},
		{"Strands Agents", "Use in TypeScript", fmt.Sprintf(strandsTemplate, endpoint, bearer)},
	}
}

const strandsTemplate = `import { McpClient } from "@strands-agents/sdk";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const finfence = new McpClient({
  transport: new StreamableHTTPClientTransport(new URL(%q), {
    requestInit: { headers: { Authorization: %q } },
  }),
});`

func formatServerConfig(section string, server object) string {
	text, _ := json.MarshalIndent(object{section: object{"finfence": server}}, "", "  ") // maps of strings always encode
	return string(text)
}

func quoteShellArgument(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
