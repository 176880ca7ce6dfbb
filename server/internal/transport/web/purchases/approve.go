package purchases

import (
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/planning/budget"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

var approvalPage = page.ParseFocused[approvalData](files, "approve.html", "shared.html")

type approvalData struct {
	*purchase.Intent
	Duplicates []purchase.DuplicateIntent
	Budget     *budget.PurchaseEffect
}

func (p pages) showApproval(r *page.Request) error {
	intent, err := p.loadIntent(r)
	if err != nil {
		return err
	}
	if intent.Status != purchase.AwaitingApproval {
		return r.RedirectWithFlash(purchase.DetailPath(intent.ID), "")
	}
	data := approvalData{Intent: intent}
	if data.Duplicates, err = p.service.ListDuplicates(r.Ctx(), intent); err != nil {
		return err
	}
	if data.Budget, err = p.service.GetBudgetEffect(r.Ctx(), intent); err != nil {
		return err
	}
	return approvalPage.Render(r, data)
}

// approve is the only code path that approves a purchase. The form contains the digest of the terms, so a passkey challenge is
// bound to the displayed terms.
func (p pages) approve(r *page.Request) error {
	if err := r.ReauthenticateForURL(); err != nil {
		return err
	}
	if err := p.service.Approve(r.Ctx(), r.User.ID, r.Param("id"), r.Text("terms")); err != nil {
		return err
	}
	return r.RedirectWithFlash(purchase.DetailPath(r.Param("id")), "Approved. Your agent can now pay.")
}
