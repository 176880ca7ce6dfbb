// Package banks serves the bank sync pages.
package banks

import (
	"embed"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/banksync"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

//go:embed *.html
var files embed.FS

var (
	listPage = page.Parse[[]linkView](files, "list.html", "status.html")
	linkPage = page.Parse[linkView](files, "link.html", "status.html")
)

// newAccountPrefix precedes an account type in the value of an option that creates an account.
const newAccountPrefix = "new:"

type pages struct {
	sync *banksync.Service
}

// Mount registers the pages under /banks.
func Mount(site *page.Site, sync *banksync.Service) {
	p := pages{sync}
	site.GET("/banks", p.listLinks)
	site.POST("/banks", p.connect, p.listLinks)
	site.GET("/banks/:id", p.showLink)
	site.POST("/banks/:id/accounts", p.assignAccounts, p.showLink)
	site.POST("/banks/:id/sync", p.syncNow, p.showLink)
	site.POST("/banks/:id/token", p.connect, p.showLink)
	site.POST("/banks/:id/resume", p.resumeLink, p.showLink)
	site.POST("/banks/:id/remove", p.removeLink, p.showLink)
}

type linkView struct {
	*banksync.Link
	Summary                api.LinkStatus
	Rows                   []feedView
	PossibleDuplicateCount int
}

type feedView struct {
	*banksync.Feed
	Health  api.LinkHealth
	Chosen  string
	Choices []page.Option
}

func (p pages) listLinks(r *page.Request) error {
	return page.Show(r, p.sync.Ledgers, listPage, func(v *ledger.View, views *[]linkView) error {
		links, err := banksync.ListLinks(v)
		for _, link := range links {
			*views = append(*views, linkView{Link: link, Summary: link.GetStatus(v)})
		}
		return err
	})
}

func (p pages) showLink(r *page.Request) error {
	return page.Show(r, p.sync.Ledgers, linkPage, func(v *ledger.View, view *linkView) (err error) {
		if view.Link, err = banksync.GetLink(v, r.Param("id")); err != nil {
			return err
		}
		duplicateCounts, err := importer.CountPossibleDuplicates(v)
		if err != nil {
			return err
		}
		view.Summary = view.GetStatus(v)
		for _, feed := range view.Feeds {
			row := feedView{Feed: feed, Health: view.GetHealth(feed, v.Now()), Choices: listAccountOptions(v, feed)}
			if feed.AccountID != nil {
				row.Chosen = *feed.AccountID
				view.PossibleDuplicateCount += duplicateCounts[row.Chosen]
			}
			view.Rows = append(view.Rows, row)
		}
		return nil
	})
}

// listAccountOptions returns the accounts that feed can be assigned to. None is preselected, because a second account for rows
// already imported from a file would count them twice.
func listAccountOptions(v *ledger.View, feed *banksync.Feed) (choices []page.Option) {
	for _, account := range v.Accounts() {
		if account.Currency == feed.Currency && (account.BankLinkID == "" || account.BankLinkID == feed.LinkID) {
			choices = append(choices, page.Option{Value: account.ID, Label: account.Name, Group: "An account you have"})
		}
	}
	for _, accountType := range ledger.AccountTypes {
		choices = append(choices, page.Option{Value: newAccountPrefix + string(accountType), Label: "New " + string(accountType) + " account", Group: "A new account"})
	}
	return choices
}

// connect creates a link, or replaces the token of the link in the URL.
func (p pages) connect(r *page.Request) error {
	token := r.Required("token")
	if err := r.Err(); err != nil {
		return err
	}
	id, err := p.sync.Connect(r.Ctx(), r.User.ID, r.Param("id"), token)
	if err != nil {
		return err
	}
	return r.RedirectWithFlash("/banks/"+id, "Connected.")
}

func (p pages) assignAccounts(r *page.Request) error {
	choices := map[string]banksync.Assignment{}
	for feedID := range r.Request.PostForm {
		if accountType, isNew := strings.CutPrefix(r.Text(feedID), newAccountPrefix); isNew {
			choices[feedID] = banksync.Assignment{NewType: ledger.AccountType(accountType)}
		} else {
			choices[feedID] = banksync.Assignment{AccountID: r.Text(feedID)}
		}
	}
	if err := p.updateLink(r, func(v *ledger.View, id string) error { return banksync.Assign(v, id, choices) }); err != nil {
		return err
	}
	err := p.sync.SyncNow(r.Ctx(), r.User.ID, r.Param("id"))
	if code := api.CodeOf(err); code == api.CodeRateLimited || code == api.CodeConflict {
		return r.RedirectWithFlash("/banks/"+r.Param("id"), "Saved. The rows will come with the next sync.")
	} else if err != nil {
		return err
	}
	return r.RedirectWithFlash("/banks/"+r.Param("id"), "Saved.")
}

func (p pages) syncNow(r *page.Request) error {
	if err := p.sync.SyncNow(r.Ctx(), r.User.ID, r.Param("id")); err != nil {
		return err
	}
	return r.RedirectWithFlash("/banks/"+r.Param("id"), "Checked with the bank just now.")
}

func (p pages) resumeLink(r *page.Request) error {
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := p.updateLink(r, banksync.Resume); err != nil {
		return err
	}
	return r.RedirectWithFlash("/banks/"+r.Param("id"), "Resumed.")
}

func (p pages) removeLink(r *page.Request) error {
	if err := p.updateLink(r, banksync.Remove); err != nil {
		return err
	}
	return r.RedirectWithFlash("/banks", "Link removed. Its accounts and transactions stay. Disable its token at your SimpleFIN server too.")
}

func (p pages) updateLink(r *page.Request, change func(v *ledger.View, linkID string) error) error {
	return p.sync.Ledgers.Write(r.Ctx(), ledger.Owner(r.User.ID), func(v *ledger.View) error { return change(v, r.Param("id")) })
}
