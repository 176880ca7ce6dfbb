package apptest

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/shared/api"
)

// Args are a call's arguments.
type Args = api.Arguments

// Client calls a Server over REST with a key or a token.
type Client struct {
	Server     *Server
	Token      string
	Connection *connection.Connection
}

// Response is an HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Err is nil for a success.
	Err *api.Error
}

// Code returns the error code, or "" on success.
func (a Response) Code() api.Code {
	if a.Err == nil {
		return ""
	}
	return a.Err.Code
}

// WithServer returns a copy of c that calls replica.
func (c *Client) WithServer(replica *Server) *Client {
	return &Client{Server: replica, Token: c.Token, Connection: c.Connection}
}

// UpdatePolicy applies options to the client's policy and saves it as a reauthenticated user.
func (c *Client) UpdatePolicy(options ...func(*connection.Policy)) {
	t := c.Server.T
	conn := c.Connection
	t.Helper()
	for _, option := range options {
		option(&conn.Policy)
	}
	require.NoError(t, c.Server.Connections.Update(t.Context(), conn.UserID, conn.ID, conn.Name, conn.Policy, true))
}

// WithIdempotencyKey returns a copy of args with a random idempotency key, if op takes one and args has none.
func WithIdempotencyKey(op *api.Operation, args Args) Args {
	keyed := Args{}
	if op.InputSchema().Properties[api.KeyArgument] != nil {
		keyed[api.KeyArgument] = rand.Text()
	}
	maps.Copy(keyed, args)
	return keyed
}

// Send calls op, adding a random idempotency key if it needs one.
func (c *Client) Send(op *api.Operation, args Args) Response {
	t := c.Server.T
	t.Helper()
	request, err := op.NewRequest(t.Context(), c.Server.URL, WithIdempotencyKey(op, args))
	require.NoError(t, err)
	return c.Do(request)
}

// Do sends request with the client's credential.
func (c *Client) Do(request *http.Request) Response {
	t := c.Server.T
	t.Helper()
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	httpResponse, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer httpResponse.Body.Close()
	response := Response{Status: httpResponse.StatusCode, Header: httpResponse.Header}
	response.Body, err = io.ReadAll(httpResponse.Body)
	require.NoError(t, err)
	if response.Status != http.StatusOK {
		response.Err = api.ParseErrorResponse(response.Status, response.Body)
	}
	return response
}

// Call calls op, requires success and returns the decoded result.
func Call[In, Out any](c *Client, op api.Op[In, Out], args Args) (out Out) {
	t := c.Server.T
	t.Helper()
	response := c.Send(op.Operation, args)
	require.Nil(t, response.Err, "%s: %s", op.Name, response.Body)
	require.NoError(t, json.Unmarshal(response.Body, &out))
	return out
}

// CallExpectingError calls op, requires an error with code and returns that error.
func CallExpectingError[In, Out any](c *Client, op api.Op[In, Out], args Args, code api.Code) *api.Error {
	t := c.Server.T
	t.Helper()
	response := c.Send(op.Operation, args)
	require.Equal(t, code, response.Code(), "%s: %s", op.Name, response.Body)
	return response.Err
}
