package app

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/telemetry"
	"github.com/finfence/finfence/server/internal/transport/rest"
	"github.com/finfence/finfence/shared/api"
)

// maxInFlight limits concurrent requests, which bounds memory use and queueing delay.
const maxInFlight = 1024

// newHealthHandler returns a handler that responds with 503 if db fails its health check.
func newHealthHandler(db *database.DB) gin.HandlerFunc {
	return func(c *gin.Context) {
		ctx, cancel := context.WithTimeout(c.Request.Context(), 2*time.Second)
		defer cancel()
		switch err := db.CheckHealth(ctx); {
		case errors.Is(err, database.ErrLocked):
			c.String(http.StatusServiceUnavailable, "%v\n", err)
		case err != nil:
			c.String(http.StatusServiceUnavailable, "the database is unavailable\n")
		default:
			c.String(http.StatusOK, "ok\n")
		}
	}
}

// traceRequest assigns a request id and logs the request. It recovers from panics itself, because gin's
// recovery middleware would log the request's headers.
func traceRequest(c *gin.Context) {
	id := telemetry.NewRequestID()
	started := time.Now()
	c.Header(api.HeaderRequestID, id)
	defer func() {
		cause := recover()
		if cause == http.ErrAbortHandler { //nolint:errorlint // a panic's value, which is never wrapped
			panic(cause)
		}
		if cause != nil {
			slog.Error("request panicked", "request_id", id, "cause", cause, "stack", string(debug.Stack()))
			rest.WriteError(c, api.Errorf(api.CodeInternal, "The server failed. Its operator can find request %s in the log.", id))
		}
		telemetry.LogRequest(c.Request.Context(), id, c.Request.Method, c.FullPath(), c.Writer.Status(), time.Since(started))
	}()
	c.Next()
}

// newLoadShedder returns middleware that rejects requests beyond maxInFlight.
func newLoadShedder(monitor *telemetry.Monitor) gin.HandlerFunc {
	var inFlight atomic.Int64
	return func(c *gin.Context) {
		defer inFlight.Add(-1)
		if inFlight.Add(1) > maxInFlight {
			monitor.Shed.Inc()
			rest.WriteError(c, api.Errorf(api.CodeUnavailable, "The server is too busy. Nothing was done: try again.").With("retry_after_seconds", 1))
			return
		}
		c.Next()
	}
}
