package oauth

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/ory/fosite"
)

// newProtocolError returns an OAuth error that is safe to send to the client.
func newProtocolError(status int, code, description string) *fosite.RFC6749Error {
	return &fosite.RFC6749Error{CodeField: status, ErrorField: code, DescriptionField: description}
}

func newBadRequestError(code, description string) *fosite.RFC6749Error {
	return newProtocolError(http.StatusBadRequest, code, description)
}

var (
	errUnknownClient = newProtocolError(http.StatusUnauthorized, "invalid_client",
		"This server does not know the client, or its secret is wrong. Register it again.")
	errInvalidGrant   = newBadRequestError("invalid_grant", "This authorization has ended. Sign in again.")
	errTooManyClients = newProtocolError(http.StatusTooManyRequests, "too_many_requests",
		"This address has introduced "+strconv.Itoa(clientsPerWindow)+" clients within an hour, which is the limit. Try again later.")
	errTooManyTokens = newProtocolError(http.StatusTooManyRequests, "too_many_requests",
		"This authorization has had "+strconv.Itoa(exchangesPerWindow)+" tokens within an hour, which is the limit. Use the last one until it expires.")
)

// asProtocolError reports whether err is a client error (status below 500). A server failure must never be
// reported as one, because clients discard their credentials on invalid_client and invalid_grant.
func asProtocolError(err error) (*fosite.RFC6749Error, bool) {
	protocolErr, ok := errors.AsType[*fosite.RFC6749Error](err)
	return protocolErr, ok && protocolErr.CodeField < http.StatusInternalServerError
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	protocolErr, ok := asProtocolError(err)
	if !ok {
		slog.ErrorContext(r.Context(), "OAuth request failed",
			"path", r.URL.Path, "error", err.Error(), "cause", fosite.ErrorToRFC6749Error(err).Debug())
		protocolErr = newProtocolError(http.StatusInternalServerError, "server_error", "The server could not finish the request. Try again.")
	}
	switch protocolErr.CodeField {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Basic realm="Finfence"`)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", strconv.Itoa(int(throttleWindow.Seconds())))
	}
	writeJSON(w, protocolErr.CodeField, protocolErr)
}
