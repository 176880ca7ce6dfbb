// Package simplefin is a client of the SimpleFIN protocol, versions 1 and 2.
package simplefin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/platform/safehttp"
)

const (
	maxURLBytes = 4096
	// maxValues bounds the memory of a decoded response: "{}," is three bytes, and a decoded account is over two hundred. It
	// allows about 25,000 rows.
	maxValues = 250_000
)

// Client sends requests to SimpleFIN servers. Its errors are of type *Problem and never contain a URL, because claim and access
// URLs are credentials.
type Client struct {
	// HTTP restricts the destinations, the duration and the response size.
	HTTP *http.Client
}

// Claim exchanges setupToken, which is valid once, for an access URL.
func (c Client) Claim(ctx context.Context, setupToken string) (accessURL string, err error) {
	// Copying from a page or an email can wrap the token and lose its padding.
	packed := strings.TrimRight(strings.Join(strings.Fields(setupToken), ""), "=")
	decoded, err := base64.RawStdEncoding.DecodeString(packed)
	parsedURL, ok := parseURL(string(decoded))
	if err != nil || !ok {
		return "", &Problem{CodeBadToken, "That is not a SimpleFIN setup token. Copy the whole token again."}
	}
	err = c.sendRequest(ctx, http.MethodPost, parsedURL, func(body io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(body, maxURLBytes+1))
		access, ok := parseURL(string(text))
		if err != nil || !ok || access.User == nil {
			return errors.Join(err, errors.New("no access URL"))
		}
		accessURL = access.String()
		return nil
	})
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Code == CodeRevoked {
		return "", &Problem{CodeBadToken, "This token is unknown or was already used. If you did not use it, " +
			"someone else may have: disable it at your SimpleFIN server. Then make a new one."}
	}
	return accessURL, err
}

// Query selects the rows to request. The zero Query requests only balances.
type Query struct {
	// Start is inclusive and End is exclusive. If End is zero, the range is open and includes pending rows.
	Start, End time.Time
	// OnLargeResponse, if set, is called before more than largeReplyBytes of the reply are read. An error ends the request.
	OnLargeResponse func() error
}

const largeResponseBytes = 1 << 20

// FetchAccounts returns every account of accessURL. Errors of individual banks and accounts are part of the Response.
func (c Client) FetchAccounts(ctx context.Context, accessURL string, query Query) (*Response, error) {
	parsedURL, ok := parseURL(accessURL)
	if !ok {
		return nil, &Problem{CodeRevoked, "The stored access address is not valid. Connect again with a new setup token."}
	}
	// A version 1 server ignores "version", and both response formats are decoded. pending=0 is never sent, because some servers
	// treat any value as true.
	values := url.Values{"version": {"2"}}
	switch {
	case query.Start.IsZero():
		values.Set("balances-only", "1")
	case query.End.IsZero():
		values.Set("start-date", strconv.FormatInt(query.Start.Unix(), 10))
		values.Set("pending", "1")
	default:
		values.Set("start-date", strconv.FormatInt(query.Start.Unix(), 10))
		values.Set("end-date", strconv.FormatInt(query.End.Unix(), 10))
	}
	parsedURL = parsedURL.JoinPath("accounts")
	parsedURL.RawQuery = values.Encode()

	var set accountSet
	var rejection error
	err := c.sendRequest(ctx, http.MethodGet, parsedURL, func(body io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(body, largeResponseBytes))
		if err == nil && len(text) == largeResponseBytes {
			if query.OnLargeResponse != nil {
				if rejection = query.OnLargeResponse(); rejection != nil {
					return rejection
				}
			}
			text, err = io.ReadAll(io.MultiReader(bytes.NewReader(text), body))
		}
		if err != nil || bytes.Count(text, []byte(",")) > maxValues {
			return errors.Join(err, errors.New("too large"))
		}
		if err := json.Unmarshal(text, &set); err != nil {
			return err
		}
		if set.Accounts == nil && len(set.Errors)+len(set.ErrList) == 0 {
			return errors.New("no account set")
		}
		return nil
	})
	if err != nil {
		return nil, cmp.Or(rejection, err)
	}
	return set.toResponse(), nil
}

func parseURL(text string) (*url.URL, bool) {
	parsedURL, err := url.Parse(strings.TrimSpace(text))
	ok := err == nil && len(text) <= maxURLBytes && parsedURL.Host != "" && (parsedURL.Scheme == "https" || parsedURL.Scheme == "http")
	return parsedURL, ok
}

// sendRequest passes the response body to read. net/http takes the Basic credentials from parsedURL.
func (c Client) sendRequest(ctx context.Context, method string, parsedURL *url.URL, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, parsedURL.String(), http.NoBody)
	if err != nil {
		return newNetworkProblem(err)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return newNetworkProblem(err)
	}
	defer response.Body.Close()

	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden, http.StatusUnauthorized:
		return &Problem{CodeRevoked, "The SimpleFIN server no longer accepts this link. Connect again with a new setup token."}
	case http.StatusPaymentRequired:
		return &Problem{CodePaymentRequired, "The SimpleFIN server asks for payment. Check your subscription there."}
	case http.StatusTooManyRequests:
		return &Problem{CodeRateLimited, "The SimpleFIN server has had too many requests. Try again later."}
	default:
		return &Problem{CodeUnavailable, "The SimpleFIN server answered with status " + strconv.Itoa(response.StatusCode) + ". Try again later."}
	}
	if read(response.Body) != nil {
		return &Problem{CodeBadResponse, "The SimpleFIN server's reply was cut short, too large or not SimpleFIN. Try again later."}
	}
	return nil
}

func newNetworkProblem(err error) *Problem {
	if errors.Is(err, safehttp.ErrBlocked) {
		return &Problem{CodeUnavailable, "Finfence will not contact this SimpleFIN server: " + safehttp.WithoutURL(err).Error() + "."}
	}
	return &Problem{CodeUnavailable, "The SimpleFIN server could not be reached over a verified connection. Try again later."}
}
