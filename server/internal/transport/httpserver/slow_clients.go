package httpserver

import (
	"io"
	"net/http"
	"time"
)

const (
	// An upload may lag by maxUploadLag behind a rate of minUploadRate bytes per second.
	maxUploadLag  = 15 * time.Second
	minUploadRate = 64 << 10
	// responseTimeout starts at the end of the request. It allows for a large import and a slow reader.
	responseTimeout = 10 * time.Minute
)

// limitSlowClients aborts a request whose client stalls. It ignores errors from setting deadlines, which
// indicate only that the connection is closed.
func limitSlowClients(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		connection := http.NewResponseController(w)
		if r.ContentLength == 0 {
			_ = connection.SetWriteDeadline(time.Now().Add(responseTimeout))
			next.ServeHTTP(w, r)
			return
		}
		body := &minRateBody{ReadCloser: r.Body, connection: connection, timeBudget: maxUploadLag}
		body.setDeadlines(time.Now()) // net/http drains any part of the body that the handler does not read
		wrappedRequest := *r
		wrappedRequest.Body = body
		next.ServeHTTP(w, &wrappedRequest)
	})
}

// minRateBody enforces minUploadRate. Its time budget grows with the bytes received, not with
// Content-Length, and shrinks only while Read is blocked.
type minRateBody struct {
	io.ReadCloser
	connection *http.ResponseController
	timeBudget time.Duration
	ended      bool
}

func (b *minRateBody) Read(p []byte) (int, error) {
	// After the body, a read deadline would cancel the request's context.
	if b.ended {
		return b.ReadCloser.Read(p)
	}
	started := time.Now()
	b.setDeadlines(started)
	n, err := b.ReadCloser.Read(p)
	b.timeBudget = min(maxUploadLag, b.timeBudget-time.Since(started)+time.Duration(n)*time.Second/minUploadRate)
	b.ended = err != nil
	return n, err
}

func (b *minRateBody) setDeadlines(now time.Time) {
	_ = b.connection.SetReadDeadline(now.Add(b.timeBudget))
	_ = b.connection.SetWriteDeadline(now.Add(b.timeBudget + responseTimeout))
}
