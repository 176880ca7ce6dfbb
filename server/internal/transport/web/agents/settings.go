package agents

import (
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

var settingsPage = page.Parse[settingsView](files, "settings.html", "policy.html", "status.html")

type settingsView struct {
	Agent agent
	// HasLimitedScopes indicates that the client requested only some of the scopes.
	HasLimitedScopes bool
	Form             *policyForm
	Mandates         []mandate
}

func (p Pages) showSettings(r *page.Request) error {
	a, err := p.findAgent(r)
	if err != nil {
		return err
	}
	view := settingsView{Agent: a, HasLimitedScopes: len(a.offered) < len(api.AllScopes)}
	if view.Form, err = p.buildPolicyForm(r, a.Policy, a.offered); err != nil {
		return err
	}
	if view.Mandates, err = p.listMandates(r, a.ID); err != nil {
		return err
	}
	return settingsPage.Render(r, view)
}

// saveSettings updates the connection. It requires reauthentication only if the new policy widens the old one.
func (p Pages) saveSettings(r *page.Request) error {
	if isPreviewRequest(r) {
		return p.showSettings(r)
	}
	a, err := p.findAgent(r)
	if err != nil {
		return err
	}
	name := r.Required("name")
	form, err := p.readPolicyForm(r, a.Policy, a.offered)
	if err != nil {
		return err
	}
	if err := r.Err(); err != nil {
		return err
	}
	if err := p.Policies.Update(r.Ctx(), a.Connection, name, form.Policy, r.Reauthenticate); err != nil {
		return err
	}
	return r.RedirectWithFlash("/agents/"+a.ID, "Saved. It holds from the agent's next call.")
}

func (p Pages) revokeConnection(r *page.Request) error {
	if err := p.Connections.Revoke(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash("/agents", "Revoked. The agent's next call will be refused.")
}

func (p Pages) resumeConnection(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := p.Connections.Resume(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash("/agents/"+r.Param("id"), "Resumed.")
}
