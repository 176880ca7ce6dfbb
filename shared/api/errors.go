package api

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
)

// Code is the stable identifier of an error type.
type Code string

// The error codes.
const (
	CodeValidation          Code = "VALIDATION"
	CodeRangeTooLarge       Code = "RANGE_TOO_LARGE"
	CodeTooLarge            Code = "TOO_LARGE"
	CodeInvalidCredential   Code = "INVALID_CREDENTIAL" //nolint:gosec // the name of an error
	CodeScopeDenied         Code = "SCOPE_DENIED"
	CodeWritesDisabled      Code = "WRITES_DISABLED"
	CodeTierRequired        Code = "TIER_REQUIRED"
	CodeDataExcluded        Code = "DATA_EXCLUDED"
	CodeForbidden           Code = "FORBIDDEN"
	CodeNotFound            Code = "NOT_FOUND"
	CodeConflict            Code = "CONFLICT"
	CodeVersionConflict     Code = "VERSION_CONFLICT"
	CodeIdempotencyConflict Code = "IDEMPOTENCY_CONFLICT"
	CodeApprovalRequired    Code = "APPROVAL_REQUIRED"
	CodeIntentExpired       Code = "INTENT_EXPIRED"
	CodeQuoteExpired        Code = "QUOTE_EXPIRED"
	CodeQuoteChanged        Code = "QUOTE_CHANGED"
	CodePolicyChanged       Code = "POLICY_CHANGED"
	CodeMandateRevoked      Code = "MANDATE_REVOKED"
	CodeCardUnavailable     Code = "CARD_UNAVAILABLE"
	CodeNoEligibleCard      Code = "NO_ELIGIBLE_CARD"
	CodeBudgetExceeded      Code = "BUDGET_EXCEEDED"
	CodePaymentDeclined     Code = "PAYMENT_DECLINED"
	CodePaymentPending      Code = "PAYMENT_PENDING"
	CodeSubmissionUnknown   Code = "SUBMISSION_UNKNOWN"
	CodeOrderRejected       Code = "ORDER_REJECTED"
	CodeFieldImmutable      Code = "FIELD_IMMUTABLE"
	CodeRateLimited         Code = "RATE_LIMITED"
	CodeInternal            Code = "INTERNAL"
	CodeUnavailable         Code = "UNAVAILABLE"
)

// CodeInfo contains the HTTP status, problem type and documentation of a Code.
type CodeInfo struct {
	Code    Code
	Status  int
	Slug    string
	Meaning string
}

// Codes describes every error code.
var Codes = []CodeInfo{
	{CodeValidation, http.StatusBadRequest, "validation", "An argument is missing, unknown or malformed. Correct it."},
	{CodeRangeTooLarge, http.StatusBadRequest, "range-too-large", "The date range is too long. Ask for a shorter one."},
	{CodeTooLarge, http.StatusRequestEntityTooLarge, "quota-exceeded", "The request passes the limit that the message names."},
	{CodeInvalidCredential, http.StatusUnauthorized, "invalid-credential", "The key or token is missing, unknown, expired or revoked."},
	{CodeScopeDenied, http.StatusForbidden, "insufficient-scope", "The connection lacks the operation's scope."},
	{CodeWritesDisabled, http.StatusForbidden, "writes-disabled", "Allow changes is off for the connection."},
	{CodeTierRequired, http.StatusForbidden, "tier-required", "The user may not connect agents. The operator can allow it."},
	{CodeDataExcluded, http.StatusForbidden, "data-excluded", "The privacy settings leave the operation nothing to say or do."},
	{CodeForbidden, http.StatusForbidden, "forbidden", "The call touches something that the connection may not."},
	{CodeNotFound, http.StatusNotFound, "not-found", "No such thing is visible to the connection."},
	{CodeConflict, http.StatusConflict, "conflict", "The call does not fit the current state. The message says why."},
	{CodeVersionConflict, http.StatusConflict, "conflict", "The row changed since it was read. Read it again."},
	{CodeIdempotencyConflict, http.StatusConflict, "conflict", "The key was used for another request. Use a new key."},
	{CodeApprovalRequired, http.StatusConflict, "conflict", "The user has not approved the purchase yet."},
	{CodeIntentExpired, http.StatusConflict, "conflict", "The intent ran out of time. Prepare a new one."},
	{CodeQuoteExpired, http.StatusConflict, "conflict", "The quote ran out of time. Ask for a new one."},
	{CodeQuoteChanged, http.StatusConflict, "conflict", "The price or cart changed. Quote and prepare again."},
	{CodePolicyChanged, http.StatusConflict, "conflict", "The user's rules changed after the decision. Start again."},
	{CodeMandateRevoked, http.StatusConflict, "conflict", "The mandate no longer holds. Prepare again and ask for approval."},
	{CodeCardUnavailable, http.StatusConflict, "conflict", "The card is paused, frozen or gone."},
	{CodeNoEligibleCard, http.StatusConflict, "conflict", "No card can pay for this."},
	{CodeBudgetExceeded, http.StatusConflict, "conflict", "The purchase passes a spending limit: see limit_minor and requested_minor."},
	{CodePaymentDeclined, http.StatusConflict, "conflict", "The charge was declined and nothing was paid."},
	{CodePaymentPending, http.StatusConflict, "conflict", "The charge is not settled. Poll get_purchase_status."},
	{CodeSubmissionUnknown, http.StatusConflict, "conflict", "The charge may have gone through. Poll get_purchase_status, and never pay again."},
	{CodeOrderRejected, http.StatusConflict, "conflict", "The merchant refused the order."},
	{CodeFieldImmutable, http.StatusUnprocessableEntity, "field-immutable", "That part cannot be changed."},
	{CodeRateLimited, http.StatusTooManyRequests, "rate-limited", "Too many calls. Wait retry_after_seconds."},
	{CodeInternal, http.StatusInternalServerError, "internal", "A fault in the server. Its log has the request id."},
	{CodeUnavailable, http.StatusServiceUnavailable, "unavailable", "The server cannot answer now. Try again, with the same idempotency key."},
}

// Info returns the entry of Codes for c, or that of CodeInternal if c is unknown.
func (c Code) Info() CodeInfo {
	for _, info := range Codes {
		if info.Code == c {
			return info
		}
	}
	return CodeInternal.Info()
}

// Error is an error that is safe to return to the API client.
type Error struct {
	Code Code
	// Message describes the problem and its remedy.
	Message string
	// Details are additional members of the error object, such as "field".
	Details map[string]any
}

// Errorf returns an Error with code and a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns a VALIDATION error for the argument or form field named field.
func Invalid(field, format string, args ...any) *Error {
	return Errorf(CodeValidation, format, args...).With("field", field)
}

// NotFound returns the error for an id that is unknown, excluded or owned by another user. The message
// omits the id, so that the three cases are indistinguishable.
func NotFound(noun string) *Error {
	return Errorf(CodeNotFound, "No such %s. Check the id against a fresh list.", noun)
}

// HiddenDataError returns the error for a call that would read or write data hidden by the privacy settings. It
// does not identify the data.
func HiddenDataError() *Error {
	return Errorf(CodeForbidden, "This call touches information that the user keeps from this connection. Leave that part out.")
}

// With returns a copy of the error with one more detail.
func (e *Error) With(name string, value any) *Error {
	details := map[string]any{name: value}
	maps.Copy(details, e.Details)
	return &Error{Code: e.Code, Message: e.Message, Details: details}
}

// Field returns the name of the invalid argument, or "".
func (e *Error) Field() string {
	field, _ := e.Details["field"].(string)
	return field
}

func (e *Error) Error() string { return e.Message }

// CodeOf returns the code of the Error in err's chain, "" if err is nil, and otherwise CodeInternal.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if apiErr, ok := errors.AsType[*Error](err); ok {
		return apiErr.Code
	}
	return CodeInternal
}

// MarshalJSON encodes the code, message and details as members of one object.
func (e *Error) MarshalJSON() ([]byte, error) {
	members := map[string]any{"code": e.Code, "message": e.Message}
	maps.Copy(members, e.Details)
	return Marshal(members)
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (e *Error) UnmarshalJSON(data []byte) error {
	members, err := parseObject(data)
	if err != nil {
		return err
	}
	code, _ := members["code"].(string)
	message, _ := members["message"].(string)
	delete(members, "code")
	delete(members, "message")
	*e = Error{Code: Code(code), Message: message, Details: members}
	return nil
}

// Problem is the RFC 9457 document that contains an Error in a REST response.
type Problem struct {
	Type      string `json:"type"`
	Title     string `json:"title"`
	Status    int    `json:"status"`
	Detail    string `json:"detail"`
	RequestID string `json:"request_id"`
	Error     *Error `json:"error"`
}
