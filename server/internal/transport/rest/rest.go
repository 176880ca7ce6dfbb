// Package rest is the REST transport: one route under /v1 for each operation.
package rest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/gin-gonic/gin"

	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/shared/api"
)

// Handler serves the REST API.
type Handler struct {
	Executor      *pipeline.Executor
	BaseURL       string
	ReserveMemory MemoryReserver
	// Challenge returns the WWW-Authenticate header of a 401 response from resource.
	Challenge func(r *http.Request, resource string) string
}

// Mount registers the routes on router.
func (h *Handler) Mount(router gin.IRouter) {
	v1 := router.Group("/v1")
	for _, op := range api.Catalog() {
		v1.Handle(op.Method, strings.NewReplacer("{", ":", "}", "").Replace(op.Path), h.newOperationHandler(op))
	}
	v1.GET("/me", h.serveMe)
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(buildOpenAPI(h.BaseURL)) })
	v1.GET("/openapi.json", func(c *gin.Context) {
		body, err := document()
		if err != nil {
			panic(err) // the catalog is fixed, and a test builds this document
		}
		WriteResponse(c, http.StatusOK, "application/json", body)
	})
}

func (h *Handler) newOperationHandler(op *api.Operation) gin.HandlerFunc {
	return func(c *gin.Context) {
		caller, ok := h.Authenticate(c, pipeline.REST, op.Name)
		if !ok {
			return
		}
		c.Header(api.HeaderTools, caller.Connection.ToolsHash)
		if op.MaxBody > api.MaxBodyBytes && caller.Connection.Policy.Authorize(op) == nil {
			release, ok := h.ReserveBodyMemory(c, caller, op.MaxBody)
			if !ok {
				return
			}
			defer release()
		}
		reply, apiErr := h.Executor.Run(c.Request.Context(), caller, op, func() (api.Arguments, *api.Error) { return readArguments(c, op) })
		if apiErr != nil {
			WriteError(c, apiErr)
			return
		}
		if reply.Replayed {
			c.Header(api.HeaderReplayed, "true")
		}
		WriteResponse(c, http.StatusOK, "application/json", reply.Body)
	}
}

func (h *Handler) serveMe(c *gin.Context) {
	if caller, ok := h.Authenticate(c, pipeline.REST, ""); ok {
		c.Header(api.HeaderTools, caller.Connection.ToolsHash)
		c.Header("Cache-Control", "no-store")
		c.JSON(http.StatusOK, api.Result[api.Me]{Data: pipeline.DescribeConnection(caller.Connection)})
	}
}

// Authenticate returns the caller of the request. If authentication fails, it writes the error response
// and returns false.
func (h *Handler) Authenticate(c *gin.Context, transport pipeline.Transport, operation string) (pipeline.Caller, bool) {
	caller := pipeline.Caller{Transport: transport, RequestID: c.Writer.Header().Get(api.HeaderRequestID)}
	apiErr := h.Executor.Authenticate(c.Request.Context(), &caller, getCredential(c.Request), operation)
	if apiErr == nil {
		return caller, true
	}
	if apiErr.Code == api.CodeInvalidCredential {
		c.Header("WWW-Authenticate", h.Challenge(c.Request, transport.Resource()))
	}
	WriteError(c, apiErr)
	return caller, false
}

// getCredential returns the bearer token or API key of r. It reads only headers, because query strings are
// logged.
func getCredential(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	if key := r.Header.Get(api.HeaderAPIKey); strings.HasPrefix(key, api.KeyPrefix) {
		return key
	}
	return ""
}

// NoRoute responds to a request under /v1 that matches no operation.
func NoRoute(c *gin.Context) {
	WriteError(c, api.Errorf(api.CodeNotFound, "No operation has this method and path. /v1/openapi.json lists them all."))
}

// WriteError responds with apiErr as an RFC 9457 document and aborts the request.
func WriteError(c *gin.Context, apiErr *api.Error) {
	info := apiErr.Code.Info()
	if wait, ok := apiErr.Details["retry_after_seconds"]; ok {
		c.Header("Retry-After", fmt.Sprint(wait))
	}
	body, err := api.Marshal(api.Problem{
		Type: "/problems/" + info.Slug, Title: http.StatusText(info.Status), Status: info.Status, Detail: apiErr.Message,
		RequestID: c.Writer.Header().Get(api.HeaderRequestID), Error: apiErr,
	})
	if err != nil {
		panic(err) // details are plain values
	}
	WriteResponse(c, info.Status, "application/problem+json", body)
	c.Abort()
}

// WriteResponse responds with body and disables caching.
func WriteResponse(c *gin.Context, status int, contentType string, body []byte) {
	header := c.Writer.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	c.Data(status, contentType, body)
}
