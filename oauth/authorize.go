package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"uuid"

	"github.com/ory/fosite"
	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/api"
)

// codeChallengePattern matches a SHA-256 digest in unpadded base64url.
var codeChallengePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// Request is a valid authorization request that awaits the user's consent.
type Request struct {
	ClientID string
	// ClientName is the name that the client supplied. It is not verified.
	ClientName string
	// Redirect is the URL that receives the authorization response.
	Redirect *url.URL
	// Offered contains the scopes that the user may grant.
	Offered api.Scopes

	resource Resource
	query    url.Values
}

// AuthorizeError describes an invalid authorization request.
type AuthorizeError struct {
	Status  int
	Message string
	// Location is the redirect URL that reports the error to the client. It is nil if the client or its
	// redirect URI is invalid, in which case the error may be shown only to the user.
	Location *url.URL
}

func (r *AuthorizeError) Error() string { return r.Message }

// ParseRequest validates the query of r, a request to AuthorizePath, and returns an *AuthorizeError if it
// is invalid. All checks run before the user is asked for consent. It replaces fosite's parser, which
// requires a state and a fixed port.
func (s *Server) ParseRequest(r *http.Request) (*Request, error) {
	query := r.URL.Query()
	row, err := s.findClient(r, query.Get("client_id"))
	if errors.Is(err, errUnknownClient) {
		return nil, &AuthorizeError{Status: http.StatusBadRequest,
			Message: "This server does not know the app that sent you here. Remove Finfence from the app and add it again."}
	} else if protocolErr, ok := asProtocolError(err); ok {
		return nil, &AuthorizeError{Status: protocolErr.CodeField, Message: protocolErr.DescriptionField}
	} else if err != nil {
		return nil, err
	}
	redirect, ok := matchRedirect(row.RedirectURIs, query.Get("redirect_uri"))
	if !ok {
		return nil, &AuthorizeError{Status: http.StatusBadRequest,
			Message: "The app asked for the answer at an address (redirect_uri) that it did not register."}
	}

	request := &Request{
		ClientID: row.ID, ClientName: cmp.Or(row.Name, "Unnamed app"),
		Redirect: redirect, Offered: parseOfferedScopes(query.Get("scope")), query: query,
	}
	if err = checkParameters(query); err == nil {
		request.resource, err = s.parseResource(query["resource"], MCP)
	}
	if protocolErr, ok := asProtocolError(err); ok {
		return nil, &AuthorizeError{Status: protocolErr.CodeField, Message: protocolErr.DescriptionField, Location: s.buildRedirectURL(request, protocolErr.ToValues())}
	}
	return request, nil
}

func checkParameters(query url.Values) error {
	for _, name := range []string{"client_id", "redirect_uri", "response_type", "scope", "state", "code_challenge", "code_challenge_method"} {
		if len(query[name]) > 1 {
			return newBadRequestError("invalid_request", "The "+name+" parameter is repeated.")
		}
	}
	switch {
	case query.Get("response_type") != "code":
		return newBadRequestError("unsupported_response_type", "The response_type must be code.")
	case cmp.Or(query.Get("response_mode"), "query") != "query":
		return newBadRequestError("invalid_request", "The response_mode must be query.")
	case query.Get("code_challenge_method") != "S256" || !codeChallengePattern.MatchString(query.Get("code_challenge")):
		return newBadRequestError("invalid_request", "PKCE is required: send a code_challenge of 43 characters, with code_challenge_method S256.")
	}
	return nil
}

// parseOfferedScopes returns the scopes in the parameter scope and the scopes that they imply. It returns
// all scopes if the parameter contains no known scope.
func parseOfferedScopes(scope string) api.Scopes {
	requested, _ := api.ParseScopes(scope)
	if len(requested) == 0 {
		return api.AllScopes
	}
	return intersectScopes(requested, api.AllScopes)
}

// intersectScopes returns the elements of scopes that bound allows.
func intersectScopes(bound, scopes api.Scopes) api.Scopes {
	return slices.DeleteFunc(slices.Clone(scopes), func(scope api.Scope) bool { return !bound.Allow(scope) })
}

// allowsAllScopes reports whether bound allows every element of scopes.
func allowsAllScopes(bound, scopes api.Scopes) bool {
	return len(intersectScopes(bound, scopes)) == len(scopes)
}

// Approve issues an authorization code for connectionID, to which the user has granted the scopes in
// granted. It returns the URL to redirect the browser to.
func (s *Server) Approve(ctx context.Context, request *Request, connectionID string, granted api.Scopes) (*url.URL, error) {
	if !allowsAllScopes(request.Offered, granted) {
		return nil, fmt.Errorf("oauth: granting %q exceeds the request for %q", granted, request.Offered)
	}
	authorize := fosite.NewAuthorizeRequest()
	authorize.ID = uuid.NewV4().String()
	authorize.Client = newFositeClient(request.ClientID)
	authorize.ResponseTypes = responseTypes
	authorize.RedirectURI = request.Redirect
	authorize.Form = request.query

	var response fosite.AuthorizeResponder
	err := s.store.withTransaction(ctx, func(ctx context.Context, tx *gorm.DB) error {
		err := tx.Create(&grant{
			ID: authorize.ID, ConnectionID: connectionID, ClientID: request.ClientID,
			Resource: request.resource, Offered: request.Offered, ExpiresAt: s.config.DB.Now().Add(codeLifetime),
		}).Error
		if err != nil {
			return err
		}
		response, err = s.provider.NewAuthorizeResponse(ctx, authorize, &session{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return s.buildRedirectURL(request, url.Values{"code": {response.GetCode()}}), nil
}

// Deny returns the redirect URL that reports access_denied to the client.
func (s *Server) Deny(request *Request) *url.URL {
	return s.buildRedirectURL(request, newBadRequestError("access_denied", "The user declined.").ToValues())
}

// buildRedirectURL appends parameters, iss and state to the redirect URI of request. The URI's existing
// query is not re-encoded.
func (s *Server) buildRedirectURL(request *Request, parameters url.Values) *url.URL {
	parameters.Set("iss", s.issuer)
	if request.query.Has("state") {
		parameters.Set("state", request.query.Get("state"))
	}
	location := *request.Redirect
	if location.RawQuery != "" {
		location.RawQuery += "&"
	}
	location.RawQuery += parameters.Encode()
	return &location
}
