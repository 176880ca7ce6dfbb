package connector

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/mcptool"
)

// listToolsTimeout is how long a tool list waits for the keyring and the server. Clients allow a server
// only a few seconds to start.
const listToolsTimeout = 2 * time.Second

// listTools returns the tools that the server allows for this connection. When signed out or offline, it
// returns the tools that FF_SCOPES implies, so that a call can report the problem.
func (s *mcpSession) listTools(ctx context.Context) []mcp.Tool {
	type meResult struct {
		me   api.Me
		hash string
		err  error
	}
	results := make(chan meResult)
	abandoned := make(chan struct{})
	s.background.Go(func() {
		var result meResult
		result.me, result.hash, result.err = s.fetchMe(s.ctx)
		select {
		case results <- result:
		case <-abandoned:
			s.notifier.notifyIfChanged(result.hash)
		}
	})
	defer close(abandoned)

	ctx, cancel := s.newCallContext(ctx)
	defer cancel()
	visible := func(op *api.Operation) bool { return s.scopes.Allow(op.Scope) }
	hash := ""
	// Building schemas dominates the latency of the first list, so build the likely ones while the request
	// is in flight.
	for _, op := range api.Catalog() {
		if visible(op) {
			go mcptool.GetTool(op.Name)
		}
	}
	select {
	case result := <-results:
		if result.err == nil {
			visible = func(op *api.Operation) bool { return slices.Contains(result.me.Tools, op.Name) }
			hash = result.hash
		}
	case <-time.After(listToolsTimeout):
	case <-ctx.Done():
	}
	s.notifier.recordList(hash)

	tools := []mcp.Tool{}
	for _, op := range api.Catalog() {
		if visible(op) {
			tools = append(tools, mcptool.GetTool(op.Name))
		}
	}
	return tools
}

// toolChangeNotifier notifies the client when its tool list is stale. mcp-go's stdio transport does not
// track subscriptions, so this type does: a client that sent initialize is always notified, and any other
// client only on its subscriptions/listen streams.
type toolChangeNotifier struct {
	mu            sync.Mutex
	hasList       bool
	hash          string // hash of the client's tool list; empty for a fallback list
	session       server.ClientSession
	initialized   bool
	subscriptions []any
}

func (c *toolChangeNotifier) registerHooks(hooks *server.Hooks) {
	hooks.AddOnRegisterSession(func(_ context.Context, session server.ClientSession) { c.session = session })
	hooks.AddAfterInitialize(func(context.Context, any, *mcp.InitializeRequest, *mcp.InitializeResult) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.initialized = true
	})
	hooks.AddBeforeSubscriptionsListen(func(_ context.Context, id any, request *mcp.SubscriptionsListenRequest) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if request.Params.Notifications.ToolsListChanged {
			c.subscriptions = append(c.subscriptions, id)
		}
	})
	hooks.AddAfterSubscriptionsListen(func(_ context.Context, id any, _ *mcp.SubscriptionsListenRequest, _ *mcp.SubscriptionsListenResult) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.subscriptions = slices.DeleteFunc(c.subscriptions, func(open any) bool { return open == id })
	})
}

// recordList records the hash of the tool list that is sent to the client.
func (c *toolChangeNotifier) recordList(hash string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasList = true
	c.hash = hash
}

// notifyIfChanged notifies the client once if hash, from a server response, differs from the recorded
// hash.
func (c *toolChangeNotifier) notifyIfChanged(hash string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.hasList || hash == "" || hash == c.hash {
		return
	}
	c.hash = hash
	if c.initialized {
		c.sendNotification(nil)
	}
	for _, id := range c.subscriptions {
		c.sendNotification(map[string]any{mcp.MetaKeySubscriptionID: id})
	}
}

func (c *toolChangeNotifier) sendNotification(meta map[string]any) {
	notification := mcp.Notification{Method: mcp.MethodNotificationToolsListChanged, Params: mcp.NotificationParams{Meta: meta}}
	select {
	case c.session.NotificationChannel() <- mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: notification}:
	default: // the client has stopped reading, and already has notifications queued
	}
}
