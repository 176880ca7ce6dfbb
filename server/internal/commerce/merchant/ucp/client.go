// Package ucp is a client for external shops that implement the REST binding of the Universal Commerce Protocol.
package ucp

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/platform/printable"
	"github.com/finfence/finfence/server/internal/platform/safehttp"
)

// Version is the only protocol version that the client supports.
const Version = "2026-08-25"

// Limits on the data that a shop can make the server store or display.
const (
	MaxResponseBytes = 2 << 20
	maxListEntries   = 20_000 // across all the arrays of one response
	maxIDBytes       = 256
	maxTitleRunes    = 200
	maxTextRunes     = 1000
	maxEntries       = 20 // of totals, messages, delivery options and shipments
)

// Client implements merchant.Protocol.
type Client struct {
	// HTTP must reject private IP addresses and limit response sizes, because shops choose their own endpoints.
	HTTP *http.Client
	// ProfileURL is the public URL of ServeProfile.
	ProfileURL string
}

// Open returns the shop for link, without sending a request.
func (c Client) Open(link merchant.ShopConfig) merchant.Shop { return shop{c, link} }

type shop struct {
	client Client
	link   merchant.ShopConfig
}

func (s shop) hasCapability(capability string) bool {
	return slices.Contains(s.link.Capabilities, capability)
}

// request is one HTTP call. Only writes have an idempotency key.
type request struct {
	method, path, idempotencyKey string
	body                         any
}

func (s shop) call(ctx context.Context, r request, reply any) error {
	var body []byte
	if r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, r.method, s.link.Endpoint+r.path, bytes.NewReader(body))
	if err != nil {
		return safehttp.WithoutURL(err)
	}
	for name, value := range map[string]string{
		"Content-Type": "application/json", "Accept": "application/json",
		"UCP-Agent": fmt.Sprintf("profile=%q", s.client.ProfileURL), "Request-Id": uuid.NewString(),
		"Idempotency-Key": r.idempotencyKey, "X-API-Key": s.link.APIKey,
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	response, err := s.client.HTTP.Do(req)
	if err != nil {
		return safehttp.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return statusError(response.StatusCode)
	}
	if err := decodeResponse(response.Body, reply); err != nil {
		return fmt.Errorf("the shop's answer is not a UCP message: %s", printable.SanitizeLine(err.Error(), maxTitleRunes))
	}
	return nil
}

// decodeResponse unmarshals body into reply. It first limits the number of array elements, because two bytes of
// JSON can allocate a 200-byte struct.
func decodeResponse(body io.Reader, reply any) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	// These options accept everything that json.Unmarshal does, so the count cannot stop early.
	tokens := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for elementCount := 0; elementCount <= maxListEntries; {
		container, _ := tokens.StackIndex(tokens.StackDepth())
		token, err := tokens.ReadToken()
		if err != nil { // end of input, or a syntax error that Unmarshal reports
			return json.Unmarshal(data, reply)
		}
		if container == '[' && token.Kind() != ']' {
			elementCount++
		}
	}
	return fmt.Errorf("its lists hold more than %d entries", maxListEntries)
}

// statusError is an HTTP error status from a shop. A rejected purchase is reported with status 200 instead.
type statusError int

func (e statusError) Error() string {
	hint := map[statusError]string{
		http.StatusUnauthorized:     ": it wants an API key",
		http.StatusForbidden:        ": it refuses this API key",
		http.StatusFailedDependency: ": it could not fetch this server's profile",
	}[e]
	return fmt.Sprintf("the shop answered HTTP %d%s", int(e), hint)
}

func newRejectionError(format string, args ...any) error {
	return &merchant.RejectionError{Reason: fmt.Sprintf(format, args...)}
}

// isValidID reports whether id can be stored and sent back unchanged. Ids are never masked, because one in ten long
// serial numbers passes the card number checksum.
func isValidID(id string) bool {
	return id != "" && len(id) <= maxIDBytes && !strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsGraphic(r) })
}
