package agents

import (
	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/transport/clientconfig"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

var (
	newKeyPage = page.Parse[newKeyView](files, "new_key.html", "policy.html")
	keyPage    = page.Parse[keyView](files, "key.html")
)

type newKeyView struct {
	Days, MaxDays int
	Form          *policyForm
}

type keyView struct {
	*connection.Connection
	Key      string
	Snippets []clientconfig.Snippet
}

func (p Pages) getKeyDefaults(r *page.Request) (connection.Policy, error) {
	if err := requireMayConnect(r); err != nil {
		return connection.Policy{}, err
	}
	return p.Policies.GetKeyDefaults(r.Ctx(), r.User.ID)
}

func (p Pages) showNewKey(r *page.Request) error {
	initial, err := p.getKeyDefaults(r)
	if err != nil {
		return err
	}
	form, err := p.buildPolicyForm(r, initial, api.AllScopes)
	if err != nil {
		return err
	}
	return newKeyPage.Render(r, newKeyView{Days: connection.DefaultKeyDays, MaxDays: connection.MaxKeyDays, Form: form})
}

// createKey renders the key in its response, because a redirect would require storing it.
func (p Pages) createKey(r *page.Request) error {
	if isPreviewRequest(r) {
		return p.showNewKey(r)
	}
	initial, err := p.getKeyDefaults(r)
	if err != nil {
		return err
	}
	name := r.Required("name")
	days := r.Int("days", 1, connection.MaxKeyDays)
	form, err := p.readPolicyForm(r, initial, api.AllScopes)
	if err != nil {
		return err
	}
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	created, key, err := p.Connections.CreateKeyFromForm(r.Ctx(), r.User.ID, name, form.Policy, days)
	if err != nil {
		return err
	}
	return keyPage.Render(r, keyView{Connection: created, Key: key, Snippets: clientconfig.BuildSnippets(p.BaseURL, key, "finfence-mcp")})
}
