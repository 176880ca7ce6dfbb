package oauth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ory/fosite"
	"gorm.io/gorm"
)

// Client authentication methods of the token endpoint.
const (
	authNone  = "none"
	authPost  = "client_secret_post"
	authBasic = "client_secret_basic"
)

const (
	maxNameRunes = 60

	// A client expires a week after registration unless a user approves it. Clients store their id long
	// after their tokens expire, so an approved client is retained for a year.
	unusedClientLifetime = 7 * 24 * time.Hour
	usedClientLifetime   = 365 * 24 * time.Hour
)

// client is an OAuth client that registered dynamically or whose metadata document was fetched.
type client struct {
	ID           string
	Name         string
	RedirectURIs []string `gorm:"column:redirect_uris;serializer:json"`
	SecretHash   string
	FreshUntil   *time.Time // when to fetch its document again
	ExpiresAt    time.Time
}

func (client) TableName() string { return "oauth_clients" }

// newFositeClient returns a client with id and the grant types that all clients share. This package
// validates scopes, resources and redirect URIs itself, because fosite's checks reject requests that real
// clients send.
func newFositeClient(id string) fosite.Client {
	return &fosite.DefaultClient{ID: id, GrantTypes: grantTypes, ResponseTypes: responseTypes}
}

// clientMetadata contains the fields of a registration request or metadata document that the server uses.
// Other fields are ignored: clients list grant types, scopes and methods for every server that they
// support, and rejecting one would prevent them from connecting.
type clientMetadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name,omitempty"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
}

// readMetadata decodes client metadata from body, removes unsafe redirect URIs and sanitizes the name for
// display.
func readMetadata(body io.Reader) (clientMetadata, error) {
	var metadata clientMetadata
	if err := json.NewDecoder(io.LimitReader(body, MaxBodyBytes)).Decode(&metadata); err != nil {
		return metadata, newBadRequestError("invalid_client_metadata",
			fmt.Sprintf("Client metadata must be a JSON object of at most %d KiB, with redirect_uris as a list.", MaxBodyBytes>>10))
	}
	metadata.RedirectURIs = slices.DeleteFunc(metadata.RedirectURIs, func(text string) bool {
		_, ok := parseRedirect(text)
		return !ok
	})
	if len(metadata.RedirectURIs) == 0 {
		return metadata, newBadRequestError("invalid_redirect_uri",
			"redirect_uris needs an address that is https, http on localhost, or an app's own scheme, with no fragment.")
	}
	// Bidirectional control characters could reorder the sentence that displays the name.
	words := strings.FieldsFunc(metadata.Name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	metadata.Name = fmt.Sprintf("%.*s", maxNameRunes, strings.Join(words, " "))
	return metadata, nil
}

// registrationResponse is the response of RFC 7591. Clients reject null and empty fields in it.
type registrationResponse struct {
	clientMetadata
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt *int64   `json:"client_secret_expires_at,omitempty"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
}

func (s *Server) serveRegister(w http.ResponseWriter, r *http.Request) {
	response, err := s.register(r)
	if err != nil {
		writeError(w, r, err)
		return
	}
	writeJSON(w, http.StatusCreated, response)
}

func (s *Server) register(r *http.Request) (*registrationResponse, error) {
	metadata, err := readMetadata(r.Body)
	if err != nil {
		return nil, err
	}
	if err := s.throttleNewClient(r); err != nil {
		return nil, err
	}
	now := s.config.DB.Now()
	metadata.ID = rand.Text()
	response := &registrationResponse{clientMetadata: metadata, IssuedAt: now.Unix(), GrantTypes: grantTypes, ResponseTypes: responseTypes}
	row := &client{ID: metadata.ID, Name: metadata.Name, RedirectURIs: metadata.RedirectURIs, ExpiresAt: now.Add(unusedClientLifetime)}

	// Issue a secret only on request: some clients fail if a requested secret is missing, and others fail
	// if they receive one that they did not request.
	if metadata.AuthMethod == authPost || metadata.AuthMethod == authBasic {
		response.Secret, row.SecretHash = newSecret(clientSecretPrefix)
		response.SecretExpiresAt = new(int64) // zero means no expiry
	} else {
		response.AuthMethod = authNone
	}
	return response, s.store.write(r.Context(), func(tx *gorm.DB) error { return tx.Create(row).Error })
}

// authenticateClient verifies the client credentials in r or form. It replaces fosite's implementation,
// which reports a database outage as an unknown client.
func (s *Server) authenticateClient(ctx context.Context, r *http.Request, form url.Values) (fosite.Client, error) {
	id := form.Get("client_id")
	secret := form.Get("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		// Both values are form-encoded. A value that fails to decode becomes empty and matches nothing.
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	row, err := s.store.getClient(ctx, id)
	if err != nil {
		return nil, err
	}
	if row.SecretHash != "" && subtle.ConstantTimeCompare([]byte(hashSecret(secret)), []byte(row.SecretHash)) != 1 {
		return nil, errUnknownClient
	}
	return newFositeClient(row.ID), nil
}

func (s *store) getClient(ctx context.Context, id string) (*client, error) {
	// PostgreSQL rejects some other bytes with an error, which would be reported as an outage.
	if strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errUnknownClient
	}
	var row client
	err := s.query(ctx).Take(&row, "id = ?", id).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, errUnknownClient
	}
	return &row, err
}
