// Package agents serves the pages that set a connection's policy: OAuth consent, new API keys, and each connection's settings and
// preview.
package agents

import (
	"embed"
	"slices"
	"strings"

	"github.com/finfence/finfence/oauth"
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/authorization"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/pipeline"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

//go:embed *.html
var files embed.FS

// resumePath receives the only form on the settings page that has no policy fields.
const resumePath = "/agents/:id/resume"

var listPage = page.Parse[listView](files, "list.html", "status.html")

// Pages contains the dependencies of the agent pages.
type Pages struct {
	BaseURL     string
	OAuth       *oauth.Server
	Connections *connection.Store
	Policies    *authorization.Policies
	Ledgers     *ledger.Store
	Executor    *pipeline.Executor
	Purchases   *purchase.Service
}

// Mount registers the pages on site.
func (p Pages) Mount(site *page.Site) {
	site.Public().GET(oauth.AuthorizePath, p.showConsent)
	site.POST(oauth.AuthorizePath, p.submitConsent, p.showConsent)

	site.AddNoticeSource(p.listNotices)
	site.GET("/agents", p.listAgents)
	site.GET("/agents/new", p.showNewKey)
	site.POST("/agents/new", p.createKey, p.showNewKey)
	site.GET("/agents/:id", p.showSettings)
	site.POST("/agents/:id", p.saveSettings, p.showSettings)
	site.POST("/agents/:id/revoke", p.revokeConnection, nil)
	site.POST(resumePath, p.resumeConnection, p.showSettings)
	site.GET("/agents/:id/view", p.showPreview)
}

// agent is a connection with its display status.
type agent struct {
	*connection.Connection
	// Status is empty for a usable connection.
	Status string
	// Ended indicates that the connection is revoked or expired.
	Ended bool
	// offered is the largest set of scopes that the connection can be granted.
	offered api.Scopes
}

// Publisher returns the host of the OAuth client's metadata document, or "" if it has none.
func (a agent) Publisher() string { return oauth.MetadataHost(a.ClientID) }

// CanWrite reports whether the agent can call any write operation.
func (a agent) CanWrite() bool {
	return a.Policy.AllowChanges && slices.ContainsFunc(a.Policy.Scopes, api.Scope.IsWrite)
}

// CanPurchase reports whether the agent can request purchases.
func (a agent) CanPurchase() bool {
	return a.Policy.AllowChanges && a.Policy.Scopes.Allow(api.PurchasesWrite)
}

// PrivacySummary returns the counts of the privacy settings, such as "2 details, 1 account".
func (a agent) PrivacySummary() string {
	var parts []string
	add := func(count int, noun string) {
		if count > 0 {
			parts = append(parts, page.Count(count, noun))
		}
	}
	add(len(a.Policy.Privacy.Hidden), "detail")
	add(len(a.Policy.Privacy.ExcludedAccounts), "account")
	add(len(a.Policy.Privacy.ExcludedCategories), "category")
	return strings.Join(parts, ", ")
}

func (p Pages) buildAgents(r *page.Request, connections ...*connection.Connection) ([]agent, error) {
	var ids []string
	for _, c := range connections {
		ids = append(ids, c.ID)
	}
	offers, err := p.OAuth.ListOfferedScopes(r.Ctx(), ids...)
	var agents []agent
	for _, c := range connections {
		a := agent{Connection: c, offered: api.AllScopes}
		offered, signedIn := offers[c.ID]
		if signedIn {
			a.offered = offered
		}
		switch state := c.State(r.Now()); {
		case state != connection.Active:
			a.Status = page.Humanize(state)
			a.Ended = c.HasEnded(r.Now())
		case !c.IsKey() && !signedIn:
			a.Status = "Signed out"
		}
		agents = append(agents, a)
	}
	return agents, err
}

// findAgent returns the user's connection whose id is in the URL.
func (p Pages) findAgent(r *page.Request) (agent, error) {
	found, err := p.Connections.Get(r.Ctx(), r.User.ID, r.Param("id"))
	if err != nil {
		return agent{}, err
	}
	agents, err := p.buildAgents(r, found)
	return agents[0], err
}

// mandate is a mandate that is neither revoked nor ended.
type mandate struct {
	purchase.MandateWithUsage
	State purchase.MandateState
}

func (p Pages) listMandates(r *page.Request, connectionID string) ([]mandate, error) {
	all, err := p.Purchases.ListMandates(r.Ctx(), r.User.ID)
	var mandates []mandate
	for _, m := range all {
		state := m.State(r.Now())
		if m.ConnectionID == connectionID && state != purchase.MandateRevoked && state != purchase.MandateEnded {
			mandates = append(mandates, mandate{m, state})
		}
	}
	return mandates, err
}

type listView struct {
	Live, Ended []agent
	MayConnect  bool
	MCPURL      string
}

func (p Pages) listAgents(r *page.Request) error {
	connections, err := p.Connections.List(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	agents, err := p.buildAgents(r, connections...)
	if err != nil {
		return err
	}
	view := listView{MayConnect: r.User.MayConnect, MCPURL: p.BaseURL + string(oauth.MCP)}
	for _, a := range agents {
		if a.Ended {
			view.Ended = append(view.Ended, a)
		} else {
			view.Live = append(view.Live, a)
		}
	}
	return listPage.Render(r, view)
}

func requireMayConnect(r *page.Request) error {
	if r.User.MayConnect {
		return nil
	}
	return api.Errorf(api.CodeTierRequired, "Your account may not connect agents. Ask whoever runs this server to allow it.")
}
