package connector

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/mcptool"
)

const (
	// maxConcurrentCalls is large enough that calls waiting for an approval do not block other calls.
	maxConcurrentCalls = 32
	// drainTimeout is how long active calls may continue after the input reaches EOF.
	drainTimeout = 5 * time.Second
)

// mcpSession is the connector's state for one MCP client.
type mcpSession struct {
	*Connector
	// ctx is cancelled when the session ends. background tracks the goroutines that use it.
	ctx        context.Context
	background sync.WaitGroup
	inputEnded atomic.Bool

	notifier toolChangeNotifier
	signIn   pendingSignIn
}

// Serve serves MCP on in and out until in reaches EOF or ctx is done. The handshake requires neither the
// keyring nor the server.
func (c *Connector) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	session := &mcpSession{Connector: c, ctx: ctx}
	// An active token refresh must be saved to the keyring before the process exits.
	defer session.background.Wait()
	defer cancel()

	// Register every tool, so that the server rejects and audits a call to an unlisted one. Schemas are
	// omitted here and built only for the tools that are listed.
	var tools []server.ServerTool
	for _, op := range api.Catalog() {
		tools = append(tools, server.ServerTool{Tool: mcp.Tool{Name: op.Name}, Handler: mcptool.NewHandler(op, session.callTool)})
	}
	hooks := &server.Hooks{}
	session.notifier.registerHooks(hooks)
	hooks.AddAfterListTools(func(ctx context.Context, _ any, _ *mcp.ListToolsRequest, result *mcp.ListToolsResult) {
		result.Tools = session.listTools(ctx)
	})
	mcpServer := server.NewMCPServer("finfence", api.Version,
		server.WithToolCapabilities(true), server.WithInstructions(mcptool.Instructions), server.WithHooks(hooks))
	mcpServer.AddTools(tools...)

	stdio := server.NewStdioServer(mcpServer)
	server.WithWorkerPoolSize(maxConcurrentCalls)(stdio)
	if err := stdio.Listen(ctx, eofReader{in, &session.inputEnded}, out); ctx.Err() == nil {
		return err
	}
	return nil
}

// callTool sends the request for op with arguments and returns the response body.
func (s *mcpSession) callTool(ctx context.Context, op *api.Operation, arguments []byte) ([]byte, *api.Error) {
	ctx, cancel := s.newCallContext(ctx)
	defer cancel()
	// Check the size locally: the server closes the connection on an oversized body, so its error could be
	// lost.
	if apiErr := op.CheckSize(int64(len(arguments))); apiErr != nil {
		return nil, apiErr
	}
	args, apiErr := api.ParseArguments(arguments)
	if apiErr != nil {
		return nil, apiErr
	}
	response, err := s.send(ctx, func(ctx context.Context) (*http.Request, error) { return op.NewRequest(ctx, s.base, args) })
	if errors.Is(err, ErrSignedOut) {
		return nil, s.newSignInError(ctx)
	}
	if err != nil {
		apiErr = s.toAPIError(err)
		if _, sent := errors.AsType[unknownOutcomeError](err); sent && op.Scope.IsWrite() {
			apiErr.Message += " The change may have been made: repeat the call with the very same arguments, which never makes it twice."
		}
		return nil, apiErr
	}
	s.notifier.notifyIfChanged(response.toolsHash)
	return response.getResult()
}

// newCallContext returns a context that is cancelled when the client cancels request. mcp-go also cancels
// requests at EOF, which would abort the last calls of a piped script, so in that case cancellation is
// delayed by drainTimeout.
func (s *mcpSession) newCallContext(request context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	stop := context.AfterFunc(request, func() {
		if s.inputEnded.Load() {
			time.AfterFunc(drainTimeout, cancel)
		} else {
			cancel()
		}
	})
	return ctx, func() { stop(); cancel() }
}

// eofReader sets ended when reader returns an error, including io.EOF.
type eofReader struct {
	reader io.Reader
	ended  *atomic.Bool
}

func (w eofReader) Read(p []byte) (int, error) {
	n, err := w.reader.Read(p)
	if err != nil {
		w.ended.Store(true)
	}
	return n, err
}
