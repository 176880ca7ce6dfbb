package pipeline

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Limits on the size of each argument in the audit log.
const (
	maxAuditTextBytes = 200
	maxAuditListItems = 10
)

func (e *Executor) newAuditRecord(caller Caller, operation string) audit.Record {
	c := caller.Connection
	return audit.Record{
		Entry: audit.Entry{
			UserID: c.UserID, ConnectionID: c.ID, RequestID: caller.RequestID, At: e.db.Now(),
			Transport: string(caller.Transport), Operation: operation, Arguments: "{}",
		},
		RateLimit: c.Policy.RateLimit,
	}
}

// commitAuditRecord audits a read or a failed call. If it returns an error, that error replaces the call's response.
func (e *Executor) commitAuditRecord(ctx context.Context, caller Caller, record *audit.Record) *api.Error {
	if caller.Connection.Usage.GetCallCount(record.At) >= record.RateLimit+audit.MaxRejectionsPerWindow {
		return nil // execute has rejected the call, and this window's rejections are no longer audited
	}
	if err := e.auditLog.Commit(ctx, record); err != nil {
		return toAPIError(ctx, caller.RequestID, err)
	}
	return record.Rejection
}

// encodeAuditArguments returns args as JSON for the audit log, without those named in omitted.
func encodeAuditArguments(args api.Arguments, omitted []string) string {
	logged := make(map[string]any, len(args))
	for name, value := range args {
		if !slices.Contains(omitted, name) {
			logged[name] = sanitizeValue(name, value)
		}
	}
	text, _ := json.Marshal(logged) // parsed JSON always encodes
	return string(text)
}

var credentialPattern = regexp.MustCompile(`ff_[a-z]{2}_[\w.-]+`)

// freeTextArguments may contain an account number. The audit log has no ledger view
// to recognize one, so it masks every long number in them.
var freeTextArguments = []string{"memo", "description", "merchant", "name", "tags", "q", "street", "account"}

// sanitizeValue returns a truncated copy of the argument name's value, with credentials and account numbers masked.
func sanitizeValue(name string, value any) any {
	switch typed := value.(type) {
	case string:
		text := money.MaskIBANsAndCards(typed)
		if slices.Contains(freeTextArguments, name) && uuid.Validate(text) != nil {
			text = money.MaskAccountNumbers(text, func(string) bool { return true })
		}
		if strings.Contains(text, "ff_") {
			text = credentialPattern.ReplaceAllString(text, "[credential]")
		}
		if len(text) > maxAuditTextBytes {
			text = strings.ToValidUTF8(text[:maxAuditTextBytes], "") + "…"
		}
		return text
	case []any:
		items := slices.Clone(typed[:min(len(typed), maxAuditListItems)])
		for i, item := range items {
			items[i] = sanitizeValue(name, item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(typed))
		for name, member := range typed {
			members[name] = sanitizeValue(name, member)
		}
		return members
	}
	return value
}
