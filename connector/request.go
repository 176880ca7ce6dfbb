package connector

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/finfence/finfence/connector/internal/signin"
	"github.com/finfence/finfence/shared/api"
)

const (
	// callTimeout is below the common client timeout of one minute, so that the client receives an
	// actionable error.
	callTimeout      = 55 * time.Second
	maxResponseBytes = 16 << 20
)

// serverResponse is the server's response to one request.
type serverResponse struct {
	status    int
	body      []byte
	toolsHash string
}

// getResult returns the unparsed body of a successful response, or the error that the response contains.
func (r serverResponse) getResult() ([]byte, *api.Error) {
	switch {
	case r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest:
		return nil, api.Errorf(api.CodeUnavailable,
			"The server's address answered with a redirect, which credentials never follow. Set FF_BASE_URL to the final address.")
	case r.status != http.StatusOK:
		return nil, api.ParseErrorResponse(r.status, r.body)
	case len(r.body) == 0 || r.body[0] != '{' || !json.Valid(r.body):
		// The body is embedded in a JSON-RPC message verbatim, so reject anything else, such as a captive
		// portal's page.
		return nil, api.Errorf(api.CodeUnavailable, "The server's address did not answer as Finfence does. Check FF_BASE_URL and the network.")
	}
	return r.body, nil
}

// Me returns the permissions of the connection (GET /v1/me).
func (c *Connector) Me(ctx context.Context) (api.Me, error) {
	me, _, err := c.fetchMe(ctx)
	if err != nil && !errors.Is(err, ErrSignedOut) {
		return me, c.toAPIError(err)
	}
	return me, err
}

func (c *Connector) fetchMe(ctx context.Context) (me api.Me, toolsHash string, err error) {
	response, err := c.send(ctx, func(ctx context.Context) (*http.Request, error) {
		return http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/v1/me", nil)
	})
	if err != nil {
		return me, "", err
	}
	body, apiErr := response.getResult()
	if apiErr != nil {
		return me, "", apiErr
	}
	var result api.Result[api.Me]
	err = json.Unmarshal(body, &result)
	return result.Data, response.toolsHash, err
}

// send sends the request that build returns. It retries once, after a token refresh, only if the server
// rejected the access token. That is safe because the server did not process the first request.
func (c *Connector) send(ctx context.Context, build func(context.Context) (*http.Request, error)) (serverResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if c.UsesKey() {
		return c.sendWithCredential(ctx, c.apiKey, build)
	}
	token, err := c.session.AccessToken(ctx, "")
	if err != nil {
		return serverResponse{}, err
	}
	response, err := c.sendWithCredential(ctx, token, build)
	if err != nil || response.status != http.StatusUnauthorized {
		return response, err
	}
	if token, err = c.session.AccessToken(ctx, token); err != nil {
		return serverResponse{}, err
	}
	return c.sendWithCredential(ctx, token, build)
}

func (c *Connector) sendWithCredential(ctx context.Context, credential string, build func(context.Context) (*http.Request, error)) (serverResponse, error) {
	request, err := build(ctx)
	if err != nil {
		return serverResponse{}, err
	}
	request.Header.Set("Authorization", "Bearer "+credential)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "finfence-mcp/"+api.Version)
	response, err := c.client.Do(request)
	if err != nil {
		return serverResponse{}, wrapRequestError(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	if err != nil {
		return serverResponse{}, wrapRequestError(err)
	}
	return serverResponse{status: response.StatusCode, body: body, toolsHash: response.Header.Get(api.HeaderTools)}, nil
}

// unknownOutcomeError wraps the error of a request that may have reached the server.
type unknownOutcomeError struct{ error }

func wrapRequestError(err error) error {
	if opErr, ok := errors.AsType[*net.OpError](err); ok && opErr.Op == "dial" {
		return err
	}
	return unknownOutcomeError{err}
}

func (e unknownOutcomeError) Unwrap() error { return e.error }

// toAPIError converts a transport or keyring error to an API error.
func (c *Connector) toAPIError(err error) *api.Error {
	if apiErr, ok := errors.AsType[*api.Error](err); ok {
		return apiErr
	}
	if _, ok := errors.AsType[*signin.KeyringError](err); ok {
		return api.Errorf(api.CodeInvalidCredential, "The connector cannot sign in, because %v.", err)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // omit the URL, whose query contains the arguments
	}
	return api.Errorf(api.CodeUnavailable, "Finfence at %s is not available (%v). Check that it is running, then try again.", c.base, err)
}
