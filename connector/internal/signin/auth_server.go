package signin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/baseurl"
)

const (
	resourcePath = "/v1"
	// The server accepts any port on a registered loopback redirect (RFC 8252, section 7.3).
	registeredRedirect = "http://127.0.0.1" + callbackPath
	maxResponseBytes   = 64 << 10
)

var errUnknownClient = errors.New("the server does not know this client")

// authServer is a client of Finfence's OAuth endpoints. Their URLs are derived only from base, so that no
// response can redirect a token to another host.
type authServer struct {
	base   *url.URL
	scopes []string
	client *http.Client
}

func (a authServer) newConfig(clientID string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: clientID,
		Scopes:   a.scopes,
		Endpoint: oauth2.Endpoint{TokenURL: a.base.String() + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}
}

func (a authServer) withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, a.client)
}

// fetchIssuer returns the server's origin from its resource metadata (RFC 9728). It must equal base,
// except that loopback host names are interchangeable.
func (a authServer) fetchIssuer(ctx context.Context) (string, error) {
	var metadata struct {
		Resource string `json:"resource"`
	}
	if err := a.send(ctx, http.MethodGet, "/.well-known/oauth-protected-resource"+resourcePath, "", nil, &metadata); err != nil {
		return "", err
	}
	issuer, err := baseurl.Parse(strings.TrimSuffix(metadata.Resource, resourcePath))
	if err != nil {
		return "", errors.New("the server's OAuth metadata names no usable address: check FF_BASE_URL")
	}
	alias := baseurl.IsLoopback(issuer.Hostname()) && baseurl.IsLoopback(a.base.Hostname()) && issuer.Port() == a.base.Port()
	if issuer.String() != a.base.String() && !alias {
		return "", fmt.Errorf("the server calls itself %s: give it and the connector the same FF_BASE_URL", issuer)
	}
	return issuer.String(), nil
}

// register registers a public client (RFC 7591).
func (a authServer) register(ctx context.Context) (clientID string, err error) {
	body, err := json.Marshal(map[string]any{
		"client_name":                "Finfence connector",
		"software_version":           api.Version,
		"application_type":           "native",
		"redirect_uris":              []string{registeredRedirect},
		"grant_types":                []string{"authorization_code", "refresh_token"},
		"token_endpoint_auth_method": "none",
	})
	if err != nil {
		return "", err
	}
	var client struct {
		ID string `json:"client_id"`
	}
	err = a.send(ctx, http.MethodPost, "/oauth/register", "application/json", body, &client)
	return client.ID, err
}

// checkClient returns errUnknownClient if clientID is no longer registered, an error that the consent page
// could not report to the connector. It revokes a nonexistent token, which has no effect and succeeds only
// for a known client (RFC 7009).
func (a authServer) checkClient(ctx context.Context, clientID string) error {
	if clientID == "" {
		return errUnknownClient
	}
	return a.revoke(ctx, clientID, "none")
}

func (a authServer) revoke(ctx context.Context, clientID, refreshToken string) error {
	form := url.Values{"client_id": {clientID}, "token": {refreshToken}, "token_type_hint": {"refresh_token"}}
	return a.send(ctx, http.MethodPost, "/oauth/revoke", "application/x-www-form-urlencoded", []byte(form.Encode()), nil)
}

// refresh exchanges the refresh token of l. It returns ErrSignedOut only if the server reports that the
// grant or client is invalid.
func (a authServer) refresh(ctx context.Context, l login) (*oauth2.Token, error) {
	token, err := a.newConfig(l.ClientID).TokenSource(a.withClient(ctx), &oauth2.Token{RefreshToken: l.Token.RefreshToken}).Token()
	oauthErr, isOAuthErr := errors.AsType[*oauth2.RetrieveError](err)
	if isOAuthErr && oauthErr.Response.StatusCode < http.StatusInternalServerError &&
		slices.Contains([]string{"invalid_grant", "invalid_client", "unauthorized_client"}, oauthErr.ErrorCode) {
		return nil, ErrSignedOut
	}
	return token, removeResponseBody(err)
}

// removeResponseBody removes the response body that oauth2 includes in err, because a proxy's error page
// may echo the request and its token.
func removeResponseBody(err error) error {
	if oauthErr, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return newStatusError(oauthErr.Response, oauthErr.ErrorCode)
	}
	return err
}

func newStatusError(response *http.Response, code string) error {
	return fmt.Errorf("%s answered %s", response.Request.URL.Path, strings.TrimSpace(response.Status+" "+code))
}

func (a authServer) send(ctx context.Context, method, path, contentType string, body []byte, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, a.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxResponseBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		var oauthErr struct {
			Code string `json:"error"`
		}
		if decoder.Decode(&oauthErr) == nil && oauthErr.Code == "invalid_client" {
			return errUnknownClient
		}
		return newStatusError(response, oauthErr.Code)
	}
	if result != nil && decoder.Decode(result) != nil {
		return fmt.Errorf("%s did not answer as Finfence does: check FF_BASE_URL", path)
	}
	return nil
}
