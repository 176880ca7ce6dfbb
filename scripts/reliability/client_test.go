//go:build reliability

package reliability

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/shared/api"
)

// waitTimeout is long because only a failing test reaches it.
const waitTimeout = 2 * time.Minute

type args = api.Arguments

// withIdempotencyKey adds a new idempotency key to arguments.
func withIdempotencyKey(arguments args) args {
	arguments[api.KeyArgument] = rand.Text()
	return arguments
}

// httpResult is an HTTP response. If the request failed, status is 0 and body contains the error.
type httpResult struct {
	status int
	header http.Header
	body   []byte
}

func (r httpResult) String() string { return fmt.Sprintf("%d %.500s", r.status, r.body) }

// isOutage reports whether r is one of the failures that a crash or restart may cause.
func (r httpResult) isOutage() bool {
	return r.status == 0 || r.status == http.StatusBadGateway || r.status == http.StatusServiceUnavailable
}

// client calls the API with one credential and its own connection pool. It is safe for concurrent use.
type client struct {
	t          *testing.T
	url, token string
	http       *http.Client
	// retryCount counts the calls that were retried.
	retryCount *atomic.Int64
}

func newClient(t *testing.T, url, token string) client {
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	return client{t, url, token, &http.Client{Transport: transport, Timeout: waitTimeout}, new(atomic.Int64)}
}

// do sends request. err is the error from building it, so that a constructor call can be passed directly.
func (c client) do(request *http.Request, err error) httpResult {
	if err != nil {
		panic(err)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return httpResult{body: []byte(err.Error())}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return httpResult{body: []byte(err.Error())}
	}
	return httpResult{response.StatusCode, response.Header, body}
}

func (c client) get(path string) httpResult {
	return c.do(http.NewRequestWithContext(c.t.Context(), http.MethodGet, c.url+path, nil))
}

func (c client) post(path, contentType string, body io.Reader) httpResult {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.url+path, body)
	if err == nil {
		request.Header = http.Header{"Content-Type": {contentType}, "Accept": {"application/json, text/event-stream"}}
	}
	return c.do(request, err)
}

// send calls op once.
func (c client) send(op *api.Operation, arguments args) httpResult {
	return c.do(op.NewRequest(c.t.Context(), c.url, arguments))
}

// sendWithRetry calls op, and retries while the server is unavailable.
func (c client) sendWithRetry(op *api.Operation, arguments args) httpResult {
	return c.retryWhile(func() httpResult { return c.send(op, arguments) }, httpResult.isOutage)
}

func (c client) retryWhile(try func() httpResult, shouldRetry func(httpResult) bool) httpResult {
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(50 * time.Millisecond) {
		if r := try(); !shouldRetry(r) || c.t.Context().Err() != nil || time.Now().After(deadline) {
			return r
		}
		c.retryCount.Add(1)
	}
}

// decode reads a successful reply.
func decode[Out any](r httpResult) (out Out, err error) {
	if r.status/100 != 2 {
		return out, fmt.Errorf("unexpected response %s", r)
	}
	return out, json.Unmarshal(r.body, &out)
}

// call calls op once and requires success. Use it only on the test's goroutine.
func call[In, Out any](c client, op api.Op[In, Out], arguments args) Out {
	c.t.Helper()
	out, err := decode[Out](c.send(op.Operation, arguments))
	require.NoError(c.t, err, op.Name)
	return out
}
