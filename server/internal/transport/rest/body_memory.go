package rest

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/shared/api"
)

// MemoryReserver reserves memory for a request body of size bytes. The returned context records the reservation.
type MemoryReserver func(ctx context.Context, userID string, size int64) (_ context.Context, release func(), err error)

// ReserveBodyMemory reserves memory for a body that is larger than api.MaxBodyBytes,
// before it is read, and replaces the request's context. maxBytes is the largest
// body that the caller may send. If ok is false, the error response has been written.
func (h *Handler) ReserveBodyMemory(c *gin.Context, caller pipeline.Caller, maxBytes int64) (release func(), ok bool) {
	size := c.Request.ContentLength
	if size < 0 {
		// A chunked body has no length, so a long one is charged as the largest. A read error recurs when the rest is read.
		head, _ := io.ReadAll(io.LimitReader(c.Request.Body, api.MaxBodyBytes+1))
		c.Request.Body = io.NopCloser(io.MultiReader(bytes.NewReader(head), c.Request.Body))
		if len(head) > api.MaxBodyBytes {
			size = maxBytes
		}
	}
	if size <= api.MaxBodyBytes || size > maxBytes {
		return func() {}, true
	}
	ctx, release, err := h.ReserveMemory(c.Request.Context(), caller.Connection.UserID, size)
	if err != nil {
		// A client that is still sending would see a reset connection instead of the response.
		_, _ = io.CopyN(io.Discard, c.Request.Body, size)
		if apiErr, ok := errors.AsType[*api.Error](err); ok {
			WriteError(c, apiErr)
		}
		return nil, false
	}
	c.Request = c.Request.WithContext(ctx)
	return release, true
}
