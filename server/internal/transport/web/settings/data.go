package settings

import (
	"fmt"
	"io"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/backup"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/money"
)

var dataPage = page.Parse[string](files, "data.html")

func (p pages) showData(r *page.Request) error { return dataPage.Render(r, r.User.Email) }

func (p pages) exportData(r *page.Request) error {
	format := "json"
	contentType := "application/json"
	write := backup.ExportJSON
	if r.Text("format") == "csv" {
		format = "csv"
		contentType = "text/csv; charset=utf-8"
		write = backup.ExportCSV
	}
	var today money.Date
	export := func(v *ledger.View, w io.Writer) error {
		today = v.Today()
		return write(v, w)
	}
	return p.downloads.Send(r.Ctx(), r.User.ID, export, func(content io.Reader) error {
		r.Header("Content-Type", contentType)
		r.Header("Content-Disposition", fmt.Sprintf(`attachment; filename="finfence-%s.%s"`, today, format))
		_, err := io.Copy(r.Writer, content)
		return err
	})
}

func (p pages) deleteUser(r *page.Request) error {
	if !strings.EqualFold(r.Text("email"), r.User.Email) {
		r.AddFieldError("email", "This is not your email address, so nothing was deleted.")
	}
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := p.auth.Remove(r.Ctx(), r.User.ID); err != nil {
		return err
	}
	r.SetSessionCookie("")
	return r.RedirectWithFlash("/signin", "Your account and all its data have been deleted.")
}
