package pipeline_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/connector"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/shared/api"
)

type args = apptest.Args

// callResult is the result or error of a call, on any transport.
type callResult struct {
	body []byte
	err  *api.Error
}

func (a callResult) getCode() api.Code { return apptest.Response{Err: a.err}.Code() }

type transportClient struct {
	name string
	call func(op *api.Operation, arguments args) callResult
	// listTools returns the names of the visible tools, or of the allowed operations for REST.
	listTools func() []string
}

// newTransportClients returns REST, hosted MCP and connector clients that use c's credential.
func newTransportClients(t *testing.T, c *apptest.Client) []transportClient {
	t.Helper()
	rest := transportClient{name: "rest"}
	rest.call = func(op *api.Operation, arguments args) callResult {
		response := c.Send(op, arguments)
		if response.Err != nil {
			return callResult{err: response.Err}
		}
		return callResult{body: response.Body}
	}
	rest.listTools = func() []string {
		var me api.Result[api.Me]
		require.NoError(t, json.Unmarshal(c.Do(newRequest(t, c, http.MethodGet, "/v1/me", "")).Body, &me))
		return me.Data.Tools
	}
	return []transportClient{rest, newMCPClient(t, "hosted", newHostedSender(t, c)), newMCPClient(t, "connector", newConnectorSender(t, c))}
}

func newRequest(t testing.TB, c *apptest.Client, method, path, body string) *http.Request {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, c.Server.URL+path, bytes.NewBufferString(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	return request
}

// rpcSender sends one JSON-RPC request. It returns an error if the request is rejected at the HTTP level.
type rpcSender func(method string, params any) (json.RawMessage, *api.Error)

func encodeRPCRequest(t testing.TB, method string, params any) string {
	t.Helper()
	message, err := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	require.NoError(t, err)
	return string(message)
}

func newHostedSender(t testing.TB, c *apptest.Client) rpcSender {
	return func(method string, params any) (json.RawMessage, *api.Error) {
		response := c.Do(newRequest(t, c, http.MethodPost, "/mcp", encodeRPCRequest(t, method, params)))
		var message struct{ Result json.RawMessage }
		if response.Err == nil {
			require.NoError(t, json.Unmarshal(response.Body, &message))
			require.NotNil(t, message.Result, "%s", response.Body)
		}
		return message.Result, response.Err
	}
}

// countingTransport counts the requests that pass through it.
type countingTransport struct{ calls atomic.Int64 }

func (c *countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c.calls.Add(1)
	return http.DefaultTransport.RoundTrip(request)
}

// newConnectorSender runs the real connector over pipes, and requires exactly one HTTP request per message.
func newConnectorSender(t testing.TB, c *apptest.Client) rpcSender {
	t.Helper()
	transport := &countingTransport{}
	program, err := connector.New(connector.Config{BaseURL: c.Server.URL, APIKey: c.Token, HTTPClient: &http.Client{Transport: transport}})
	require.NoError(t, err)
	stdin, send := io.Pipe()
	receive, stdout := io.Pipe()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		_ = program.Serve(t.Context(), stdin, stdout) // it returns when the test ends
	}()
	t.Cleanup(func() {
		assert.NoError(t, send.Close())
		assert.NoError(t, receive.Close())
		<-stopped
	})
	lines := bufio.NewReader(receive)
	return func(method string, params any) (json.RawMessage, *api.Error) {
		before := transport.calls.Load()
		_, err := io.WriteString(send, encodeRPCRequest(t, method, params)+"\n")
		require.NoError(t, err)
		for {
			line, err := lines.ReadBytes('\n')
			require.NoError(t, err)
			var message struct{ ID, Result json.RawMessage }
			require.NoError(t, json.Unmarshal(line, &message))
			if message.ID != nil {
				require.NotNil(t, message.Result, "%s", line)
				if !bytes.Contains(line, []byte(api.CodeTooLarge)) { // rejected by the connector without a request
					require.EqualValues(t, 1, transport.calls.Load()-before, "HTTP requests for %s %v", method, params)
				}
				return message.Result, nil
			}
		}
	}
}

func newMCPClient(t *testing.T, name string, send rpcSender) transportClient {
	call := func(op *api.Operation, arguments args) callResult {
		raw, rejection := send("tools/call", args{"name": op.Name, "arguments": apptest.WithIdempotencyKey(op, arguments)})
		if rejection != nil {
			return callResult{err: rejection}
		}
		var result struct {
			Content           []struct{ Text string }
			StructuredContent json.RawMessage
			IsError           bool
		}
		require.NoError(t, json.Unmarshal(raw, &result))
		require.Len(t, result.Content, 1)
		text := result.Content[0].Text
		if !result.IsError {
			require.JSONEq(t, text, string(result.StructuredContent), "text and structured content must be equal")
			return callResult{body: []byte(text)}
		}
		require.Nil(t, result.StructuredContent, "clients would check it against the success schema")
		var apiErr struct{ Error *api.Error }
		require.NoError(t, json.Unmarshal([]byte(text), &apiErr))
		return callResult{err: apiErr.Error}
	}
	tools := func() []string {
		raw, rejection := send("tools/list", args{})
		require.Nil(t, rejection)
		var result struct{ Tools []struct{ Name string } }
		require.NoError(t, json.Unmarshal(raw, &result))
		names := []string{}
		for _, tool := range result.Tools {
			names = append(names, tool.Name)
		}
		return names
	}
	return transportClient{name: name, call: call, listTools: tools}
}
