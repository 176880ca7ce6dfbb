// Package settings serves the pages for the user's region, credentials, data export and account deletion.
package settings

import (
	"embed"

	"github.com/finfence/finfence/server/internal/access/identity"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

//go:embed *.html
var files embed.FS

var generalPage = page.Parse[*identity.User](files, "general.html")

type pages struct {
	auth      *identity.Auth
	downloads *backup.Downloads
}

// Mount registers the pages on site.
func Mount(site *page.Site, auth *identity.Auth, ledgers *ledger.Store) {
	p := pages{auth, backup.NewDownloads(ledgers)}
	site.GET("/settings", p.showGeneral)
	site.POST("/settings", p.setRegion, p.showGeneral)

	site.GET(securityPath, p.showSecurity)
	site.POST(securityPath+"/password", p.changePassword, p.showSecurity)
	site.POST(securityPath+"/challenge", p.createRegistrationChallenge, nil)
	site.POST(securityPath+"/passkeys", p.addPasskey, p.showSecurity)
	site.POST(securityPath+"/passkeys/remove", p.removePasskey, p.showSecurity)
	site.POST(securityPath+"/browsers/:id/signout", p.signOut, p.showSecurity)

	site.GET("/settings/data", p.showData)
	site.POST("/settings/data/export", page.WithReauthenticatedDownload(p.exportData), p.showData)
	site.POST("/settings/data/delete", p.deleteUser, p.showData)
}

func (p pages) showGeneral(r *page.Request) error { return generalPage.Render(r, r.User) }

func (p pages) setRegion(r *page.Request) error {
	currency := r.Currency("currency")
	if err := r.Err(); err != nil {
		return err
	}
	if err := p.auth.SetRegion(r.Ctx(), r.User.ID, r.Text("time_zone"), currency); err != nil {
		return err
	}
	return r.RedirectWithFlash("/settings", "Saved.")
}
