// Package imports serves the pages that upload and preview a statement, and list and undo imports.
package imports

import (
	"embed"

	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

const (
	maxListedImports = 100
	// multipartOverheadBytes is the size allowance for the multipart encoding around a file.
	multipartOverheadBytes = 1 << 20
)

//go:embed *.html
var files embed.FS

var (
	listPage    = page.Parse[[]importer.Record](files, "list.html")
	deletedPage = page.Parse[[]importer.DeletedRow](files, "deleted.html")
	importPage  = page.Parse[*importer.Record](files, "import.html", "summary.html")
)

type pages struct {
	ledgers  *ledger.Store
	importer *importer.Importer
}

// Mount registers the pages on site.
func Mount(site *page.Site, ledgers *ledger.Store, imports *importer.Importer) {
	p := pages{ledgers, imports}
	site.GET("/import", p.listImports)
	site.Upload("/import", statement.MaxBytes+multipartOverheadBytes, p.saveUpload, p.listImports)
	// An import has the id of its upload, so one URL serves the preview, the progress and the result.
	site.GET("/import/:id", p.showImport)
	site.POST("/import/:id", p.startImport, p.showImport)
	site.POST("/import/:id/discard", p.discardUpload, nil)
	site.POST("/import/:id/undo", p.undoImport, p.showImport)
	site.GET("/deleted-transactions", p.listDeleted)
	site.POST("/deleted-transactions/:id/allow", p.allowDeleted, p.listDeleted)
}

func (p pages) listImports(r *page.Request) error {
	return page.Show(r, p.ledgers, listPage, func(v *ledger.View, records *[]importer.Record) (err error) {
		*records, err = importer.ListRecords(v, maxListedImports)
		return err
	})
}

func (p pages) showImport(r *page.Request) error {
	upload, err := p.importer.GetUpload(r.Ctx(), r.User.ID, r.Param("id"))
	if err == nil {
		return p.showPreview(r, upload)
	}
	if api.CodeOf(err) != api.CodeNotFound {
		return err
	}
	return page.Show(r, p.ledgers, importPage, func(v *ledger.View, record **importer.Record) (err error) {
		*record, err = importer.GetRecord(v, r.Param("id"))
		return err
	})
}

func (p pages) undoImport(r *page.Request) error {
	keptRowCount, err := p.importer.Undo(r.Ctx(), r.User.ID, r.Param("id"))
	if err != nil {
		return err
	}
	message := "The import was undone."
	if keptRowCount > 0 {
		message += " Kept " + page.Count(keptRowCount, "transaction") + " edited since the import."
	}
	return r.RedirectWithFlash("/import", message)
}

func (p pages) listDeleted(r *page.Request) error {
	return page.Show(r, p.ledgers, deletedPage, func(v *ledger.View, rows *[]importer.DeletedRow) (err error) {
		*rows, err = importer.ListDeletedRows(v)
		return err
	})
}

func (p pages) allowDeleted(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/deleted-transactions", func(v *ledger.View) (string, error) {
		return "Allowed. The next file or sync that lists it will add it.", importer.AllowDeletedRow(v, r.Param("id"))
	})
}
