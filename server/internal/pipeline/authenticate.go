package pipeline

import (
	"context"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/shared/api"
)

// Transport identifies the protocol of a request. The connector uses REST.
type Transport string

// The transports. Their values are stored in the audit log and used as metric labels.
const (
	REST Transport = "rest"
	MCP  Transport = "mcp"
)

// Resource returns the path that an access token must have been issued for.
func (t Transport) Resource() string {
	if t == MCP {
		return "/mcp"
	}
	return "/v1"
}

// Caller identifies the sender of a request.
type Caller struct {
	Connection *connection.Connection
	Transport  Transport
	RequestID  string

	authenticatedAt time.Time
}

// Authenticate sets caller.Connection from credential, an API key or access token. A known credential that is no longer usable is
// audited under operation, which is empty if the transport has not parsed it yet.
func (e *Executor) Authenticate(ctx context.Context, caller *Caller, credential, operation string) *api.Error {
	if credential == "" {
		return api.Errorf(api.CodeInvalidCredential, "Send an API key or an access token, as Authorization: Bearer.")
	}
	found, err := e.findConnection(ctx, credential, caller.Transport)
	if api.CodeOf(err) == api.CodeNotFound {
		return api.Errorf(api.CodeInvalidCredential, "The key or token is not valid here. Sign in again, or make a new key in the dashboard.")
	}
	if err != nil {
		return toAPIError(ctx, caller.RequestID, err)
	}
	caller.authenticatedAt = e.db.Now()
	rejection := found.CheckUsable(caller.authenticatedAt)
	if rejection == nil {
		caller.Connection = found
		return nil
	}
	rejected := Caller{Connection: found, Transport: caller.Transport, RequestID: caller.RequestID}
	record := e.newAuditRecord(rejected, operation)
	record.Outcome = string(rejection.Code)
	_ = e.commitAuditRecord(ctx, rejected, &record) // the response is the rejection even if this fails
	return rejection
}

func (e *Executor) findConnection(ctx context.Context, credential string, transport Transport) (*connection.Connection, error) {
	if strings.HasPrefix(credential, api.KeyPrefix) {
		return e.connections.GetByKey(ctx, credential)
	}
	id, err := e.verifyToken(ctx, credential, transport.Resource())
	if err != nil {
		return nil, err
	}
	return e.connections.GetByID(ctx, id)
}

// DescribeConnection returns the permissions of c. It is not rate limited, because clients call it to list their tools.
func DescribeConnection(c *connection.Connection) api.Me {
	return api.Me{
		ConnectionID: c.ID, Name: c.Name, Scopes: append(api.Scopes{}, c.Policy.Scopes...), AllowChanges: c.Policy.AllowChanges,
		RateLimit: c.Policy.RateLimit, ExpiresAt: c.ExpiresAt, Tools: c.Policy.ListTools(),
	}
}
