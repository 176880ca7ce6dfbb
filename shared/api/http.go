package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// MaxBodyBytes is the limit on a request's body, unless its operation raises it.
const MaxBodyBytes = 1 << 20

// Prefixes of the credentials that the server issues.
const (
	KeyPrefix         = "ff_ak_"
	AccessTokenPrefix = "ff_at_"
)

// Headers of the REST API.
const (
	HeaderAPIKey         = "X-API-Key" //nolint:gosec // the name of a header
	HeaderIdempotencyKey = "Idempotency-Key"
	HeaderReplayed       = "Idempotency-Replayed"
	HeaderRequestID      = "X-Request-Id"
	// HeaderTools contains a hash of the connection's visible tools in every response.
	HeaderTools = "Finfence-Tools"
)

// Me is the response of GET /v1/me. It describes the permissions of the calling connection.
type Me struct {
	ConnectionID string     `json:"connection_id"`
	Name         string     `json:"name"`
	Scopes       Scopes     `json:"scopes"`
	AllowChanges bool       `json:"allow_changes"`
	RateLimit    int        `json:"rate_limit"`
	ExpiresAt    *time.Time `json:"expires_at,omitempty"`
	Tools        []string   `json:"tools"`
}

// MeSchema returns the JSON Schema of the response of GET /v1/me.
func MeSchema() *jsonschema.Schema { return buildSchema(reflect.TypeFor[Result[Me]](), false) }

// HasBody reports whether arguments are sent as a JSON body instead of in the query.
func (op *Operation) HasBody() bool {
	return op.Method != http.MethodGet && op.Method != http.MethodDelete
}

// CheckSize returns a TOO_LARGE error if size exceeds op.MaxBody.
func (op *Operation) CheckSize(size int64) *Error {
	if size > op.MaxBody {
		return Errorf(CodeTooLarge, "The request is over the limit of %d MiB for %s.", op.MaxBody>>20, op.Name)
	}
	return nil
}

// NewRequest returns the HTTP request that calls op with args on the server at baseURL. It leaves
// validation to the server, and returns an *Error only if a path parameter is missing.
func (op *Operation) NewRequest(ctx context.Context, baseURL string, args Arguments) (*http.Request, error) {
	remaining := Arguments{}
	maps.Copy(remaining, args)
	path := op.Path
	for _, name := range op.PathParams() {
		segment := formatArgument(args[name])
		if strings.Trim(segment, ".") == "" {
			return nil, Invalid(name, "%s is required.", name)
		}
		path = strings.Replace(path, "{"+name+"}", url.PathEscape(segment), 1)
		delete(remaining, name)
	}
	requestURL := baseURL + "/v1" + path

	if !op.HasBody() {
		query := url.Values{}
		for name, value := range remaining {
			if value != nil {
				query.Set(name, formatArgument(value))
			}
		}
		if len(query) > 0 {
			requestURL += "?" + query.Encode()
		}
		return http.NewRequestWithContext(ctx, op.Method, requestURL, nil)
	}

	body, err := Marshal(remaining)
	if err != nil {
		return nil, fmt.Errorf("encode the arguments: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, op.Method, requestURL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

func formatArgument(value any) string {
	if value == nil {
		return ""
	}
	if typed := reflect.ValueOf(value); typed.Kind() == reflect.String {
		return typed.String()
	}
	text, _ := json.Marshal(value) // parsed JSON always encodes
	return string(text)
}

// ParseErrorResponse returns the error in a REST response. A body that is not a Finfence problem document, such as
// a proxy's error page, yields an UNAVAILABLE error.
func ParseErrorResponse(status int, body []byte) *Error {
	var problem Problem
	if err := json.Unmarshal(body, &problem); err != nil || problem.Error == nil || problem.Error.Code == "" {
		return Errorf(CodeUnavailable, "The server's address answered HTTP %d with no Finfence error. Try again later.", status)
	}
	return problem.Error
}
