// Package mcp is the hosted MCP transport: stateless Streamable HTTP with one tool per operation, which
// calls the pipeline in process.
package mcp

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"
	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/transport/rest"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/mcptool"
)

// envelopeBytes is the size allowance for the JSON-RPC message around a call's arguments.
const envelopeBytes = 64 << 10

// Mount serves /mcp and /mcp/. It reuses the REST transport's authentication and error responses.
func Mount(router gin.IRouter, restHandler *rest.Handler) {
	transport := newTransport(restHandler.Executor)
	serve := func(c *gin.Context) {
		caller, ok := restHandler.Authenticate(c, pipeline.MCP, "")
		if !ok {
			return
		}
		limit := getBodyLimit(caller)
		if c.Request.ContentLength > limit+envelopeBytes {
			rest.WriteError(c, api.Errorf(api.CodeTooLarge, "The request is over the limit of %d MiB.", limit>>20))
			return
		}
		if limit > api.MaxBodyBytes {
			release, ok := restHandler.ReserveBodyMemory(c, caller, limit+envelopeBytes)
			if !ok {
				return
			}
			defer release()
		}
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, limit+envelopeBytes)
		buffer := &responseBuffer{caller: caller, header: c.Writer.Header(), status: http.StatusOK}
		transport.ServeHTTP(buffer, c.Request.WithContext(context.WithValue(c.Request.Context(), responseBufferKey{}, buffer)))
		rest.WriteResponse(c, buffer.status, buffer.header.Get("Content-Type"), buffer.buildBody())
	}
	router.Any("/mcp", serve)
	router.Any("/mcp/", serve)
}

// getBodyLimit returns the largest body limit among the operations that caller may call.
func getBodyLimit(caller pipeline.Caller) int64 {
	limit := int64(api.MaxBodyBytes)
	for _, op := range api.Catalog() {
		if op.MaxBody > limit && caller.Connection.Policy.Authorize(op) == nil {
			limit = op.MaxBody
		}
	}
	return limit
}

func newTransport(g *pipeline.Executor) *server.StreamableHTTPServer {
	// mcp-go's tool filter would respond to a call of an unauthorized tool with "not found". The pipeline
	// must reject and audit that call, so only the list is filtered.
	hooks := &server.Hooks{}
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcpgo.ListToolsRequest, result *mcpgo.ListToolsResult) {
		result.Tools = result.Tools[:0]
		for _, name := range getResponseBuffer(ctx).caller.Connection.Policy.ListTools() {
			result.Tools = append(result.Tools, mcptool.GetTool(name))
		}
	})
	tools := server.NewMCPServer("finfence", api.Version,
		server.WithToolCapabilities(false), server.WithInstructions(mcptool.Instructions), server.WithHooks(hooks))

	call := func(ctx context.Context, op *api.Operation, arguments []byte) ([]byte, *api.Error) {
		buffer := getResponseBuffer(ctx)
		reply, apiErr := g.Run(ctx, buffer.caller, op, func() (api.Arguments, *api.Error) {
			if apiErr := op.CheckSize(int64(len(arguments))); apiErr != nil {
				return nil, apiErr
			}
			return api.ParseArguments(arguments)
		})
		return buffer.deferResult(reply.Body), apiErr
	}
	maxBodyBytes := int64(0)
	for _, op := range api.Catalog() {
		// A call needs only the tool's name, and building every schema would slow startup.
		tools.AddTool(mcpgo.Tool{Name: op.Name}, mcptool.NewHandler(op, call))
		maxBodyBytes = max(maxBodyBytes, op.MaxBody)
	}
	return server.NewStreamableHTTPServer(tools,
		server.WithStateLess(true), server.WithDisableStreaming(true), server.WithMaxRequestBodyBytes(maxBodyBytes+envelopeBytes),
		server.WithStreamableHTTPLogger(slog.Default()),
		// httpserver.OriginPolicy checks Host and Origin for every route. mcp-go's check would reject a
		// reverse proxy on the same host.
		server.WithDisableLocalhostProtection(true))
}
