package activity

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Calls and changes are described from their JSON, so a new operation or kind of change needs no code here.

// maxListItems is the maximum number of list items that are displayed.
const maxListItems = 8

// omittedFields are the fields that are not displayed, because they are meaningless to the user.
var omittedFields = []string{
	api.KeyArgument, "cursor", "page_size", "fields", "expected_version", "wait_seconds", "origin", "currency", "pair", "groups",
	"quote_id", "decision_id", "purchase_id", "booking_id", "merged_category_id",
}

// errorExplanations explain error codes to the user. The descriptions in package api are written for the agent.
var errorExplanations = map[api.Code]string{
	api.CodeValidation:          "The request was malformed.",
	api.CodeInvalidCredential:   "Its access was revoked, suspended or expired.",
	api.CodeScopeDenied:         "You have not given it this permission.",
	api.CodeWritesDisabled:      "Allow changes is off for it.",
	api.CodeDataExcluded:        "You keep this from it.",
	api.CodeForbidden:           "It touched something that you keep from it.",
	api.CodeNotFound:            "That does not exist, or you keep it out of its sight.",
	api.CodeConflict:            "It did not fit how things stood.",
	api.CodeIdempotencyConflict: "It sent a different request as a repeat of an earlier one.",
	api.CodeApprovalRequired:    "You had not approved the purchase.",
	api.CodeBudgetExceeded:      "It would have passed a spending limit.",
	api.CodeRateLimited:         "It made too many calls in a minute.",
}

type callView struct {
	audit.Entry
	Agent, Title, ArgumentSummary string
	// Purchase is the path of the purchase that the call refers to, if any.
	Purchase string
	// Verdict, Tone and Explanation are empty for a successful call.
	Verdict, Tone, Explanation string
	Changes                    []changeView
}

// CanUndo reports whether any of the call's changes has not been undone.
func (c callView) CanUndo() bool {
	return slices.ContainsFunc(c.Changes, func(change changeView) bool { return !change.Undone })
}

// IsTruncated reports whether Changes may be incomplete.
func (c callView) IsTruncated() bool { return len(c.Changes) == changesPerCall }

func (entities entityIndex) describeCall(entry audit.Entry, agent string, changes []changeView) callView {
	c := callView{Entry: entry, Agent: agent, Title: page.Humanize(entry.Operation), Changes: changes}
	if op := api.Lookup(entry.Operation); op != nil {
		c.Title = op.Title
	}
	arguments := decodeObject(entry.Arguments)
	if id, ok := arguments["intent_id"].(string); ok && entry.Outcome == audit.OK {
		c.Purchase = purchase.DetailPath(url.PathEscape(id))
		delete(arguments, "intent_id")
	}
	if len(changes) == 0 {
		c.ArgumentSummary = entities.formatValue(arguments, "", " · ")
	}
	switch code := api.Code(entry.Outcome); entry.Outcome {
	case audit.OK:
	case audit.Replayed:
		c.Verdict, c.Explanation = "Repeat", "It had already been done, and was not done again."
	case audit.Started:
		c.Verdict, c.Tone, c.Explanation = "Unfinished", "warn", "It began, and has not reported back."
	case string(api.CodePaymentPending), string(api.CodeSubmissionUnknown):
		c.Verdict = "Unsettled"
		c.Tone = "warn"
		c.Explanation = "The charge may have gone through. See Purchases for how it ended."
	case string(api.CodeInternal), string(api.CodeUnavailable):
		c.Verdict, c.Tone, c.Explanation = "Failed", "warn", "The server could not answer."
	default:
		summary, _, _ := strings.Cut(code.Info().Meaning, ".")
		c.Verdict, c.Tone, c.Explanation = "Refused", "bad", cmp.Or(errorExplanations[code], summary+".")
	}
	return c
}

type changeView struct {
	entityLink
	Verb   string
	Fields []fieldChange
	Undone bool
	// Reason explains why an undo skipped the change.
	Reason string
}

type fieldChange struct{ Label, Before, After string }

func (entities entityIndex) describeChange(recorded undo.Change) changeView {
	before, after := decodeObject(recorded.OldState), decodeObject(recorded.NewState)
	c := changeView{entityLink: entities[recorded.TargetID], Undone: recorded.UndoneAt != nil}
	state := after
	switch {
	case before == nil:
		c.Verb = "Added"
	case after == nil:
		c.Verb = "Deleted"
		state = before
	}
	if c.Name == "" {
		c.Name = page.Humanize(recorded.Kind)
		if c.Verb != "" {
			c.Name = strings.ToLower(c.Name)
		}
		if subject := entities.formatValue(cmp.Or(state["merchant"], state["name"], state["category_id"], state["goal_id"]), "", ""); subject != "" {
			c.Name += ": " + subject
		}
	}
	currency, _ := state["currency"].(string)
	allFields := map[string]any{}
	maps.Copy(allFields, before)
	maps.Copy(allFields, after)
	for _, name := range slices.Sorted(maps.Keys(allFields)) {
		// A budget's state includes all its amounts when it is created or deleted. They are not a change.
		if name == "id" || name == "amounts" && recorded.Kind == budget.KindBudget ||
			slices.Contains(omittedFields, name) || reflect.DeepEqual(before[name], after[name]) {
			continue
		}
		unit := getFieldCurrency(name, money.Currency(currency))
		if f := (fieldChange{formatLabel(name), entities.formatValue(before[name], unit, ", "), entities.formatValue(after[name], unit, ", ")}); f.Before != f.After {
			c.Fields = append(c.Fields, f)
		}
	}
	return c
}

// decodeObject parses text as a JSON object. It returns nil for anything else, such as truncated arguments.
func decodeObject(text string) (object map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&object)
	return object
}

func formatLabel(name string) string {
	if name == "q" {
		return "Search"
	}
	return page.Humanize(strings.TrimSuffix(strings.TrimSuffix(name, "_id"), "_ids"))
}

// compareFieldNames compares field names alphabetically, except that end_* sorts after start_*.
func compareFieldNames(a, b string) int {
	return strings.Compare(strings.Replace(a, "end_", "start_~", 1), strings.Replace(b, "end_", "start_~", 1))
}

// getFieldCurrency returns currency if the field name can contain an amount, and otherwise "".
func getFieldCurrency(name string, currency money.Currency) money.Currency {
	if _, err := money.ParseMonth(name); err == nil || strings.Contains(name, "amount") || name == "splits" {
		return currency
	}
	return ""
}

// formatValue formats a JSON value for display, with names in place of ids and separator between an object's members. If currency is
// set, decimal strings are formatted as money.
func (entities entityIndex) formatValue(value any, currency money.Currency, separator string) string {
	var parts []string
	switch value := value.(type) {
	case nil:
	case bool:
		return map[bool]string{true: "yes", false: "no"}[value]
	case string:
		if minor, err := currency.Parse(value); err == nil && currency != "" {
			return page.Money(minor, currency)
		}
		if date, err := money.ParseDate(value); err == nil {
			return page.Date(date)
		}
		return cmp.Or(entities[value].Name, value)
	case []any:
		for _, item := range value[:min(len(value), maxListItems)] {
			parts = append(parts, entities.formatValue(item, currency, ", "))
		}
		if len(value) > maxListItems {
			parts = append(parts, fmt.Sprintf("and %d more", len(value)-maxListItems))
		}
		separator = "; "
	case map[string]any:
		for _, name := range slices.SortedFunc(maps.Keys(value), compareFieldNames) {
			text := entities.formatValue(value[name], getFieldCurrency(name, currency), ", ")
			switch {
			case text == "" || slices.Contains(omittedFields, name):
			case name == "id":
				parts = append(parts, text)
			default:
				parts = append(parts, cmp.Or(entities[name].Name, formatLabel(name))+": "+text)
			}
		}
	default:
		return fmt.Sprint(value)
	}
	return strings.Join(parts, separator)
}
