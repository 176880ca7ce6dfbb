package oauth

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/shared/throttle"
)

const (
	throttleWindow = time.Hour
	// clientsPerWindow limits registrations and metadata fetches per IP address, because they need no authentication.
	clientsPerWindow = 60
	// exchangesPerWindow limits token requests per grant. A used refresh token is stored until it expires,
	// so a client that refreshed in a loop would fill the disk.
	exchangesPerWindow = 600
)

var throttleTable = throttle.Table{
	Name: "oauth_throttles", SubjectColumn: "address", CountColumn: "attempts", ExpiryColumn: "expires_at", Window: throttleWindow,
}

// throttleNewClient counts a new client against the remote IP address of r.
func (s *Server) throttleNewClient(r *http.Request) error {
	address, _, _ := net.SplitHostPort(r.RemoteAddr) // requests without an address share one counter
	return s.countAttempt(r.Context(), throttle.NetworkOf(address), clientsPerWindow, errTooManyClients)
}

// countAttempt counts one attempt by subject. It returns limitErr if subject has reached limit.
func (s *Server) countAttempt(ctx context.Context, subject string, limit int, limitErr error) error {
	err := s.store.write(ctx, func(tx *gorm.DB) error { return throttleTable.Increment(tx, subject, limit) })
	if _, limited := errors.AsType[*throttle.LimitError](err); limited {
		return limitErr
	}
	return err
}
