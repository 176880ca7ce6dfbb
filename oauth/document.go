package oauth

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Bounds on the Cache-Control max-age of a metadata document. The minimum covers one consent flow, so that
// the user approves the metadata that was displayed.
const (
	minDocumentAge = 10 * time.Minute
	maxDocumentAge = 24 * time.Hour
)

// MetadataHost returns the host that serves the metadata document of clientID, which is the only verified
// property of a client. It returns "" for a dynamically registered client.
func MetadataHost(clientID string) string {
	u, ok := parseStrictURL(clientID)
	if !ok || u.Scheme != "https" || len(u.Path) < 2 {
		return ""
	}
	if segments := strings.Split(u.Path, "/"); slices.Contains(segments, ".") || slices.Contains(segments, "..") {
		return ""
	}
	return u.Host
}

// findClient loads the client with id. If id is the URL of a metadata document, it fetches the document
// when the stored copy is missing or stale.
func (s *Server) findClient(r *http.Request, id string) (*client, error) {
	row, err := s.store.getClient(r.Context(), id)
	now := s.config.DB.Now()
	isStale := errors.Is(err, errUnknownClient) || err == nil && row.FreshUntil != nil && now.After(*row.FreshUntil)
	if !isStale || MetadataHost(id) == "" {
		return row, err
	}
	if err := s.throttleNewClient(r); err != nil {
		return nil, err
	}
	metadata, age, err := s.fetchDocument(r.Context(), id)
	if err != nil {
		return nil, err
	}
	row = &client{
		ID: id, Name: metadata.Name, RedirectURIs: metadata.RedirectURIs,
		FreshUntil: new(now.Add(age)), ExpiresAt: now.Add(unusedClientLifetime),
	}
	return row, s.store.write(r.Context(), func(tx *gorm.DB) error {
		return tx.Clauses(clause.OnConflict{
			Columns:   []clause.Column{{Name: "id"}},
			DoUpdates: clause.AssignmentColumns([]string{"name", "redirect_uris", "fresh_until"}),
		}).Create(row).Error
	})
}

// fetchDocument fetches the Client ID Metadata Document at the URL id and returns it with its cache
// lifetime. Such a client is always public, regardless of its token_endpoint_auth_method.
func (s *Server) fetchDocument(ctx context.Context, id string) (metadata clientMetadata, age time.Duration, err error) {
	newDocumentError := func(reason string) error {
		return newBadRequestError("invalid_client", "The client's metadata document at "+MetadataHost(id)+" "+reason)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil) //nolint:gosec // Config.MetadataClient rejects non-public hosts
	if err != nil {
		return metadata, 0, err
	}
	request.Header.Set("Accept", "application/json")

	// Following a redirect would let another host supply metadata for this client id.
	nonRedirectingClient := *s.config.MetadataClient
	nonRedirectingClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := nonRedirectingClient.Do(request) //nolint:gosec // as above
	if urlErr, failed := errors.AsType[*url.Error](err); failed {
		// The cause is only logged, because it would reveal to an anonymous caller which private host
		// names exist.
		slog.WarnContext(ctx, "cannot fetch a client metadata document", "host", MetadataHost(id), "error", urlErr.Err)
		return metadata, 0, newDocumentError("could not be fetched. It must be on a public address that this server can reach; the server's log has the cause. " +
			"The app can use an API key instead.")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return metadata, 0, newDocumentError("answered with status " + strconv.Itoa(response.StatusCode) + ".")
	}

	metadata, err = readMetadata(response.Body)
	if protocolErr, ok := asProtocolError(err); ok {
		return metadata, 0, newDocumentError("is not valid. " + protocolErr.DescriptionField)
	}
	if metadata.ID != id || metadata.Name == "" {
		return metadata, 0, newDocumentError("must have a client_name, and its own address as client_id.")
	}
	return metadata, parseDocumentMaxAge(response.Header.Get("Cache-Control")), nil
}

func parseDocumentMaxAge(cacheControl string) time.Duration {
	for directive := range strings.SplitSeq(strings.ToLower(cacheControl), ",") {
		if text, ok := strings.CutPrefix(strings.TrimSpace(directive), "max-age="); ok {
			seconds, _ := strconv.ParseInt(text, 10, 32) // zero if malformed, clamped if huge
			return min(max(time.Duration(seconds)*time.Second, minDocumentAge), maxDocumentAge)
		}
	}
	return minDocumentAge
}
