// Package activity serves the pages that describe every agent call and undo an agent's changes.
package activity

import (
	"embed"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/access/audit"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/undo"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

const (
	callsPerPage   = 40
	changesPerCall = 100
)

//go:embed *.html
var files embed.FS

var (
	listPage       = page.Parse[listView](files, "list.html", "change.html")
	undoReportPage = page.Parse[undoReportView](files, "kept.html", "change.html")
)

// Pages contains the dependencies of the activity pages.
type Pages struct {
	Audit       *audit.Log
	Undo        *undo.Service
	Connections *connection.Store
	Ledgers     *ledger.Store
}

// Mount registers the pages on site.
func (p Pages) Mount(site *page.Site) {
	site.GET("/activity", p.listCalls)
	site.POST("/activity/undo/:request", p.undoCall, p.listCalls)
	site.POST("/activity/undo-since", p.undoSince, p.listCalls)
}

type listView struct {
	Calls            []callView
	Connections      []page.Option
	Connection, Show string
	NextPageURL      string
}

func (p Pages) listCalls(r *page.Request) error {
	view := listView{Connection: r.Text("connection"), Show: r.Text("show")}
	query := audit.Query{UserID: r.User.ID, ConnectionID: view.Connection, Limit: callsPerPage + 1}
	query.Before, _ = strconv.ParseInt(r.Text("before"), 10, 64) // an invalid value selects the first page
	if view.Show == "changes" {
		query.Operations = audit.ListWriteOperations()
	}
	entries, err := p.Audit.List(r.Ctx(), query)
	if err != nil {
		return err
	}
	if len(entries) > callsPerPage {
		entries = entries[:callsPerPage]
		before := strconv.FormatInt(entries[callsPerPage-1].ID, 10)
		view.NextPageURL = "/activity?" + url.Values{"connection": {view.Connection}, "show": {view.Show}, "before": {before}}.Encode()
	}

	connections, err := p.Connections.List(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	agentNames := map[string]string{}
	for _, c := range connections {
		agentNames[c.ID] = c.Name
		if c.RevokedAt != nil {
			agentNames[c.ID] += " (revoked)"
		}
		view.Connections = append(view.Connections, page.Option{Value: c.ID, Label: agentNames[c.ID]})
	}
	if view.Calls, err = p.describeCalls(r, entries, agentNames); err != nil {
		return err
	}
	return listPage.Render(r, view)
}

func (p Pages) describeCalls(r *page.Request, entries []audit.Entry, agentNames map[string]string) ([]callView, error) {
	var requestIDs, texts []string
	for _, entry := range entries {
		requestIDs = append(requestIDs, entry.RequestID)
		texts = append(texts, entry.Arguments)
	}
	changes, err := p.Undo.ListChanges(r.Ctx(), r.User.ID, requestIDs, changesPerCall)
	if err != nil {
		return nil, err
	}
	entities, err := p.loadEntities(r, changes, texts...)
	if err != nil {
		return nil, err
	}
	byRequest := map[string][]changeView{}
	for _, recorded := range changes {
		byRequest[recorded.RequestID] = append(byRequest[recorded.RequestID], entities.describeChange(recorded))
	}
	calls := make([]callView, len(entries))
	for i, entry := range entries {
		calls[i] = entities.describeCall(entry, agentNames[entry.ConnectionID], byRequest[entry.RequestID])
	}
	return calls, nil
}

func (p Pages) undoCall(r *page.Request) error {
	report, err := p.Undo.UndoRequest(r.Ctx(), r.User.ID, r.Param("request"))
	if err != nil {
		return err
	}
	if r.Has("return_to") {
		return p.respondWithReport(r, report, page.SanitizeLocalURL(r.Text("return_to")))
	}
	_, query, _ := strings.Cut(r.GetRefererURL(), "?")
	return p.respondWithReport(r, report, "/activity?"+query)
}

func (p Pages) undoSince(r *page.Request) error {
	connectionID := r.Required("agent")
	day := r.Date("date").Time()
	clock, err := time.Parse("15:04", r.Text("time"))
	if err != nil {
		r.AddFieldError("time", "Enter a time of day, such as 14:30.")
	}
	if err := r.Err(); err != nil {
		return err
	}
	since := time.Date(day.Year(), day.Month(), day.Day(), clock.Hour(), clock.Minute(), 0, 0, r.User.Location())
	report, err := p.Undo.UndoSince(r.Ctx(), r.User.ID, connectionID, since)
	if err != nil {
		return err
	}
	return p.respondWithReport(r, report, "/activity?"+url.Values{"connection": {connectionID}}.Encode())
}

type undoReportView struct {
	Undone, Kept, KeptRowCount int
	// Changes are the first changesPerCall of the changes that were not undone.
	Changes []changeView
}

// respondWithReport redirects to returnURL with a summary, or renders the changes that were not undone, if there are any.
func (p Pages) respondWithReport(r *page.Request, report undo.Report, returnURL string) error {
	var keptRows string
	if report.KeptRowCount > 0 {
		keptRows = " Kept " + page.Count(report.KeptRowCount, "transaction") + " edited since the import."
	}
	switch {
	case len(report.Skipped) == 0 && report.UndoneCount == 0:
		return r.RedirectWithFlash(returnURL, "There was nothing to undo.")
	case len(report.Skipped) == 0:
		return r.RedirectWithFlash(returnURL, "Undid "+page.Count(report.UndoneCount, "change")+"."+keptRows)
	}
	view := undoReportView{Undone: report.UndoneCount, Kept: len(report.Skipped), KeptRowCount: report.KeptRowCount}
	shown := report.Skipped[:min(len(report.Skipped), changesPerCall)]
	var changes []undo.Change
	for _, kept := range shown {
		changes = append(changes, kept.Change)
	}
	entities, err := p.loadEntities(r, changes)
	if err != nil {
		return err
	}
	for _, kept := range shown {
		described := entities.describeChange(kept.Change)
		described.Reason = kept.Reason
		view.Changes = append(view.Changes, described)
	}
	return undoReportPage.Render(r, view)
}
