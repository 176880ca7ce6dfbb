package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// Previews are rendered from the JSON that the executor would send to the agent, so they contain no privacy logic of their own.

var previewPage = page.Parse[previewView](files, "view.html")

// previewResult is the result or the error that an agent would receive.
type previewResult[T any] struct {
	Result T
	Err    *api.Error
}

func previewCall[T any](p Pages, r *page.Request, conn *connection.Connection, op *api.Operation, args api.Arguments) (s previewResult[T], err error) {
	body, err := p.Executor.Preview(r.Ctx(), conn, op, args)
	if rejection, ok := errors.AsType[*api.Error](err); ok {
		return previewResult[T]{Err: rejection}, nil
	} else if err != nil {
		return s, err
	}
	err = json.Unmarshal(body, &s.Result)
	return s, err
}

// sampleTransaction is the newest transaction that a policy allows.
type sampleTransaction struct {
	// Readable indicates that the policy allows listing transactions.
	Readable bool
	Fields   []sampleField
}

type sampleField struct {
	Label, Value string
	Hidden       bool
}

func (p Pages) loadSample(r *page.Request, policy connection.Policy) (sampleTransaction, error) {
	conn := &connection.Connection{UserID: r.User.ID, Policy: policy}
	list, err := previewCall[api.TransactionPage](p, r, conn, api.ListTransactions.Operation, api.Arguments{"page_size": json.Number("1")})
	s := sampleTransaction{Readable: list.Err == nil}
	if err != nil || len(list.Result.Data) == 0 {
		return s, err
	}
	row := list.Result.Data[0]
	add := func(label, value string, field api.Field) {
		if hidden := slices.Contains(list.Result.RedactedFields, field); hidden || value != "" {
			s.Fields = append(s.Fields, sampleField{label, value, hidden})
		}
	}
	joinWords := func(parts ...string) string { return strings.Join(strings.Fields(strings.Join(parts, " ")), " ") }
	add("Date", page.Date(row.Date), "")
	add("Amount", joinWords(row.Amount.Amount, string(row.Amount.Currency)), api.FieldAmount)
	add("Merchant", row.Merchant, api.FieldMerchant)
	add("Description", row.Description, api.FieldDescription)
	add("Account", row.AccountName, "")
	add("Category", row.CategoryName, "")
	add("Note", row.Memo, api.FieldMemo)
	add("Tags", strings.Join(row.Tags, ", "), api.FieldTags)
	add("Location", joinWords(row.Location.Street, row.Location.City, row.Location.State, row.Location.PostalCode, row.Location.Country), api.FieldLocation)
	return s, nil
}

type previewView struct {
	Agent        agent
	Accounts     previewResult[api.Page[api.Account]]
	Transactions previewResult[api.TransactionPage]
	// Reads are the tools that the page can call. Tool is the selected one, and JSON is its response.
	Reads      []page.Option
	Tool, JSON string
	Allowed    []*api.Operation
}

// Hides reports whether field is hidden from the agent.
func (v previewView) Hides(field api.Field) bool { return v.Agent.Policy.Privacy.Hides(field) }

// showPreview renders the "See what this agent sees" page.
func (p Pages) showPreview(r *page.Request) (err error) {
	view := previewView{Tool: r.Text("tool")}
	if view.Agent, err = p.findAgent(r); err != nil {
		return err
	}
	conn := view.Agent.Connection
	if view.Accounts, err = previewCall[api.Page[api.Account]](p, r, conn, api.ListAccounts.Operation, api.Arguments{"page_size": json.Number("500")}); err != nil {
		return err
	}
	paging := api.Arguments{"page_size": json.Number("25"), "cursor": r.Text("cursor")}
	if view.Transactions, err = previewCall[api.TransactionPage](p, r, conn, api.ListTransactions.Operation, paging); err != nil {
		return err
	}
	for _, name := range conn.Policy.ListTools() {
		op := api.Lookup(name)
		view.Allowed = append(view.Allowed, op)
		args, ok := buildMonthArguments(r, op)
		if !ok {
			continue
		}
		view.Reads = append(view.Reads, page.Option{Value: name, Label: op.Title})
		if name == view.Tool {
			if view.JSON, err = p.formatResponse(r, conn, op, args); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(view.Reads, func(a, b page.Option) int { return cmp.Compare(a.Label, b.Label) })
	return previewPage.Render(r, view)
}

// buildMonthArguments returns arguments that cover the current month. ok is false unless op is a local read whose required arguments are all
// dates.
func buildMonthArguments(r *page.Request, op *api.Operation) (args api.Arguments, ok bool) {
	today := r.Today()
	dates := map[string]string{"start_date": string(today.Month().First()), "end_date": string(today), "month": string(today.Month())}
	args = api.Arguments{}
	for _, name := range op.InputSchema().Required {
		if args[name], ok = dates[name]; !ok {
			return nil, false
		}
	}
	return args, op.Kind == api.Read && !op.OpenWorld
}

func (p Pages) formatResponse(r *page.Request, conn *connection.Connection, op *api.Operation, args api.Arguments) (string, error) {
	s, err := previewCall[json.RawMessage](p, r, conn, op, args)
	if err != nil {
		return "", err
	} else if s.Err != nil {
		return s.Err.Message, nil
	}
	var text bytes.Buffer
	err = json.Indent(&text, s.Result, "", "  ")
	return text.String(), err
}
