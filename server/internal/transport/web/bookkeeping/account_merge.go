package bookkeeping

import (
	"fmt"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

var accountMergePage = page.Parse[accountMergeView](files, "account_merge.html")

type accountMergeView struct {
	*ledger.Account
	Others  []page.Option
	Request importer.MergeRequest
	// Preview is nil until the user has chosen the account to keep.
	Preview *importer.MergePreview
}

func listMergeTargets(v *ledger.View, account *ledger.Account) []page.Option {
	return page.AccountOptions(slices.DeleteFunc(v.Accounts(), func(other *ledger.Account) bool {
		return other == account || other.Currency != account.Currency
	}))
}

func readMergeRequest(r *page.Request) importer.MergeRequest {
	return importer.MergeRequest{FromID: r.Param("id"), IntoID: r.Text("into"), KeepDuplicates: r.Has("into") && !r.Checked("drop_repeats")}
}

func (p pages) showAccountMerge(r *page.Request) error {
	request := readMergeRequest(r)
	var preview *importer.MergePreview
	if request.IntoID != "" {
		planned, err := p.accountMerger.Preview(r.Ctx(), r.User.ID, request)
		if err != nil {
			return err
		}
		preview = &planned
	}
	return page.Show(r, p.ledgers, accountMergePage, func(v *ledger.View, view *accountMergeView) error {
		account, err := v.Account(request.FromID)
		if err != nil {
			return err
		}
		*view = accountMergeView{Account: account, Others: listMergeTargets(v, account), Request: request, Preview: preview}
		return nil
	})
}

func (p pages) mergeAccount(r *page.Request) error {
	merged, err := p.accountMerger.Merge(r.Ctx(), r.User.ID, readMergeRequest(r))
	if err != nil {
		return err
	}
	return r.RedirectWithFlash("/accounts", fmt.Sprintf("Merged %s into %s: moved %s and combined %s.",
		merged.From.Name, merged.Into.Name, page.Count(merged.MovedCount, "transaction"), page.Count(merged.DuplicateCount, "duplicate")))
}

func (p pages) undoAccountMerge(r *page.Request) error {
	keptCount, err := p.accountMerger.Undo(r.Ctx(), r.User.ID, r.Param("merge"))
	if err != nil {
		return err
	}
	message := "The two accounts are separate again."
	if keptCount > 0 {
		message += " Later edits to " + page.Count(keptCount, "transaction") + " stay."
	}
	return r.RedirectWithFlash("/accounts", message)
}
