package connector_test

import (
	"bufio"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/connector"
	"github.com/finfence/finfence/shared/api"
)

type object = map[string]any

// message is a line of the connector's output.
type message struct {
	ID     int
	Method string
	Params struct {
		Meta object `json:"_meta"`
	}
	Error  *struct{ Message string }
	Result struct {
		Tools             []struct{ Name string }
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
		IsError           bool
	}
}

// client exchanges raw JSON-RPC messages with a connector, so that tests see the exact output.
type client struct {
	t             *testing.T
	in            *io.PipeWriter
	lines         chan []byte
	lastID        int
	meta          object // set for protocol versions without a handshake
	notifications []message
}

func newConnector(t *testing.T, config connector.Config) *connector.Connector {
	t.Helper()
	c, err := connector.New(config)
	require.NoError(t, err)
	return c
}

func startClient(t *testing.T, config connector.Config) *client {
	t.Helper()
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	c := &client{t: t, in: in, lines: make(chan []byte, 100)}
	served := newConnector(t, config)
	go func() { serverOut.CloseWithError(served.Serve(t.Context(), serverIn, serverOut)) }()
	go func() {
		defer close(c.lines)
		for reader := bufio.NewReader(out); ; {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				return
			}
			c.lines <- line
		}
	}()
	t.Cleanup(func() {
		_ = in.Close()
		for line := range c.lines {
			require.True(t, json.Valid(line))
		}
	})
	return c
}

func startInitializedClient(t *testing.T, config connector.Config) *client {
	t.Helper()
	c := startClient(t, config)
	c.awaitResponse(c.send("initialize", object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "test"}}))
	return c
}

func (c *client) write(fields object) {
	fields["jsonrpc"] = "2.0"
	require.NoError(c.t, json.NewEncoder(c.in).Encode(fields))
}

func (c *client) send(method string, params object) (id int) {
	if c.meta != nil {
		params["_meta"] = c.meta
	}
	c.lastID++
	c.write(object{"id": c.lastID, "method": method, "params": params})
	return c.lastID
}

func (c *client) read() (m message) {
	line := <-c.lines
	require.NoError(c.t, json.Unmarshal(line, &m), "%s", line)
	return m
}

func (c *client) awaitResponse(id int) message {
	for {
		m := c.read()
		if m.ID == id {
			require.Nil(c.t, m.Error)
			return m
		}
		if m.Method != "" {
			c.notifications = append(c.notifications, m)
		}
	}
}

func (c *client) readNotification() message {
	if len(c.notifications) == 0 {
		return c.read()
	}
	next := c.notifications[0]
	c.notifications = c.notifications[1:]
	return next
}

func (c *client) listTools() (names []string) {
	for _, tool := range c.awaitResponse(c.send("tools/list", object{})).Result.Tools {
		names = append(names, tool.Name)
	}
	return names
}

func (c *client) startCall(tool string, arguments object) (id int) {
	return c.send("tools/call", object{"name": tool, "arguments": arguments})
}

// callForError calls tool and returns its error, or nil if it succeeded.
func (c *client) callForError(tool string, arguments object) *api.Error {
	result := c.awaitResponse(c.startCall(tool, arguments)).Result
	if !result.IsError {
		return nil
	}
	require.Empty(c.t, result.StructuredContent)
	var text struct{ Error *api.Error }
	require.NoError(c.t, json.Unmarshal([]byte(result.Content[0].Text), &text))
	return text.Error
}
