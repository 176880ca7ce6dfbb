// Package reviews contains the page that lists review items and answers them.
package reviews

import (
	"embed"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// The page shows the first maxItems items, each with its first maxRowsPerItem rows.
const (
	maxItems       = 40
	maxRowsPerItem = 6
)

//go:embed *.html
var files embed.FS

var listPage = page.Parse[listView](files, "list.html")

type listView struct {
	Items      []itemView
	TotalCount int
	Categories []page.Option
}

type itemView struct {
	review.Item
	Source   review.Source
	Accounts []*ledger.Account
	Rows     []*ledger.Transaction
}

type pages struct {
	ledgers *ledger.Store
	reviews *review.Service
}

// Mount adds the review page to site.
func Mount(site *page.Site, ledgers *ledger.Store, reviews *review.Service) {
	p := pages{ledgers, reviews}
	site.GET("/review", p.listItems)
	site.POST("/review/:id", p.resolveItem, p.listItems)
}

func (p pages) listItems(r *page.Request) error {
	return page.Show(r, p.ledgers, listPage, func(v *ledger.View, view *listView) error {
		items, err := p.reviews.ListItems(v, api.AllScopes, "")
		if err != nil {
			return err
		}
		view.TotalCount = len(items)
		view.Categories = page.CategoryOptions(v.Categories())
		items = items[:min(len(items), maxItems)]
		getShownIDs := func(item review.Item) []string {
			return item.TransactionIDs[:min(len(item.TransactionIDs), maxRowsPerItem)]
		}
		var shownIDs []string
		for _, item := range items {
			shownIDs = append(shownIDs, getShownIDs(item)...)
		}
		rowsByID, err := v.TransactionsByID(shownIDs...)
		for _, item := range items {
			shown := itemView{Item: item, Source: p.reviews.GetSource(item.Kind)}
			for _, id := range item.AccountIDs {
				account, _ := v.Account(id) // a listed item has only visible accounts
				shown.Accounts = append(shown.Accounts, account)
			}
			for _, id := range getShownIDs(item) {
				shown.Rows = append(shown.Rows, rowsByID[id])
			}
			view.Items = append(view.Items, shown)
		}
		return err
	})
}

func (p pages) resolveItem(r *page.Request) error {
	return page.WriteAndRedirect(r, p.ledgers, "/review", func(v *ledger.View) (string, error) {
		if !r.Has("resolution") {
			return "", api.Invalid("resolution", "Choose a category.")
		}
		return "Done.", p.reviews.Resolve(v, api.AllScopes, r.Param("id"), r.Text("resolution"))
	})
}
