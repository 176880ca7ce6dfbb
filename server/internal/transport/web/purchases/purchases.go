// Package purchases serves the pages on which a user approves, tracks and limits agents' purchases.
package purchases

import (
	"embed"
	"fmt"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

//go:embed *.html
var files embed.FS

var (
	listPage   = page.Parse[listData](files, "list.html", "shared.html")
	detailPage = page.Parse[detailData](files, "detail.html", "shared.html")
)

type pages struct {
	service  *purchase.Service
	notifier *purchase.Notifier
}

// Mount registers the pages on site.
func Mount(site *page.Site, service *purchase.Service, notifier *purchase.Notifier) {
	p := pages{service: service, notifier: notifier}
	site.AddNoticeSource(p.listNotices)

	site.GET(purchase.ApprovalPath(":id"), p.showApproval)
	site.POST(purchase.ApprovalPath(":id"), p.approve, p.showApproval)

	site.GET("/purchases", p.listPurchases)
	site.POST("/purchases/limits", p.setLimits, p.listPurchases)
	site.GET(purchase.DetailPath(":id"), p.showPurchase)
	site.POST(purchase.DetailPath(":id/cancel"), p.cancelPurchase, p.showPurchase)
	site.POST(purchase.DetailPath(":id/refund"), p.refundPurchase, p.showPurchase)
	site.POST(purchase.DetailPath(":id/reward"), p.setObservedReward, p.showPurchase)

	site.GET("/mandates", p.listMandates)
	site.POST("/mandates", p.createMandate, p.listMandates)
	site.POST("/mandates/:id/revoke", p.revokeMandate, p.listMandates)
	site.POST("/mandates/:id/resume", p.resumeMandate, p.listMandates)

	site.GET("/settings/notifications", p.showNotifications)
	site.POST("/settings/notifications", p.setTarget, p.showNotifications)
	site.POST("/settings/notifications/off", p.removeTarget, p.showNotifications)
}

func (p pages) listNotices(r *page.Request) (notices []page.Notice, err error) {
	intents, err := p.service.ListAwaitingUser(r.Ctx(), r.User.ID)
	for _, intent := range intents {
		summary := fmt.Sprintf("%s at %s", page.Money(intent.AmountMinor, intent.Currency), intent.Quote.Merchant.Name)
		notice := page.Notice{Text: intent.ConnectionName + " wants to spend " + summary + ".", Link: purchase.ApprovalPath(intent.ID), Action: "Review", Until: intent.ExpiresAt}
		if intent.Status == purchase.RequiresAction {
			notice = page.Notice{Text: "The order for " + summary + " needs a step from you.", Link: purchase.DetailPath(intent.ID), Action: "Open"}
		}
		notices = append(notices, notice)
	}
	return notices, err
}

type listData struct {
	Purchases  []*purchase.Intent
	Pagination api.Pagination
	Limits     connection.SpendingLimits
	Spent      purchase.Spent
}

func (p pages) listPurchases(r *page.Request) (err error) {
	var data listData
	if data.Purchases, data.Pagination, err = p.service.ListExecuted(r.Ctx(), r.User.ID, api.Paged{Cursor: r.Query("cursor")}); err != nil {
		return err
	}
	if data.Limits, data.Spent, err = p.service.GetLimits(r.Ctx(), r.User.ID); err != nil {
		return err
	}
	return listPage.Render(r, data)
}

func (p pages) setLimits(r *page.Request) error {
	currency := r.Currency("currency")
	limits := connection.SpendingLimits{
		Currency: currency, PerPurchase: r.Amount("per_purchase", currency), PerDay: r.Amount("per_day", currency), PerMonth: r.Amount("per_month", currency),
	}
	if err := r.Err(); err != nil {
		return err
	}
	err := p.service.SetLimits(r.Ctx(), r.User.ID, limits, false)
	if api.CodeOf(err) == api.CodeForbidden {
		if err = r.Reauthenticate(); err == nil {
			err = p.service.SetLimits(r.Ctx(), r.User.ID, limits, true)
		}
	}
	if err != nil {
		return err
	}
	return r.RedirectWithFlash("/purchases", "Limits saved.")
}

type detailData struct {
	*purchase.Intent
	ObservedReward string
}

// failureMessages maps each failure code to a message for the user.
var failureMessages = map[api.Code]string{
	api.CodeIntentExpired:    "The request ran out of time.",
	api.CodeConflict:         "The agent cancelled it.",
	api.CodePolicyChanged:    "Your rules for this agent changed after it asked.",
	api.CodeCardUnavailable:  "The card was paused, frozen or removed.",
	api.CodeMandateRevoked:   "Its mandate no longer held.",
	api.CodeApprovalRequired: "Its mandate no longer covered it.",
	api.CodeBudgetExceeded:   "It no longer fitted the spending limits.",
	api.CodeQuoteChanged:     "The price, the cart or the delivery changed.",
	api.CodePaymentDeclined:  "The payment was declined, or was not confirmed in time.",
	api.CodeOrderRejected:    "The merchant did not take the order.",
}

// DescribeFailure returns why the purchase failed and whether the card was charged.
func (d detailData) DescribeFailure() string {
	reason := failureMessages[d.FailureReason.Code]
	if d.Denied {
		reason = "You said no."
	}
	switch {
	case d.Status.InFlight():
		return reason + " Finfence is undoing the purchase."
	case d.CapturedMinor == 0:
		return reason + " Nothing was charged."
	default:
		return reason
	}
}

func (p pages) loadIntent(r *page.Request) (*purchase.Intent, error) {
	return p.service.Get(r.Ctx(), purchase.Owner(r.User.ID), r.Param("id"))
}

func (p pages) showPurchase(r *page.Request) error {
	intent, err := p.loadIntent(r)
	if err != nil {
		return err
	}
	data := detailData{Intent: intent}
	if minor := intent.ObservedRewardMinor; minor != nil {
		data.ObservedReward = intent.Currency.Format(*minor)
	}
	return detailPage.Render(r, data)
}

func (p pages) cancelPurchase(r *page.Request) error {
	intent, err := p.service.Cancel(r.Ctx(), purchase.Owner(r.User.ID), r.Param("id"))
	if err != nil {
		return err
	}
	if intent.Status.InFlight() {
		return r.RedirectWithFlash(purchase.DetailPath(intent.ID), "Cancelling. The merchant may already have taken the order.")
	}
	return r.RedirectWithFlash(purchase.DetailPath(intent.ID), "The purchase is off.")
}

func (p pages) refundPurchase(r *page.Request) error {
	intent, err := p.loadIntent(r)
	if err == nil {
		intent, err = p.service.Refund(r.Ctx(), purchase.Owner(r.User.ID), intent.PurchaseID)
	}
	if err != nil {
		return err
	}
	if intent.Refunding() {
		return r.RedirectWithFlash(purchase.DetailPath(intent.ID), "The refund is under way.")
	}
	return r.RedirectWithFlash(purchase.DetailPath(intent.ID), "Refunded.")
}

func (p pages) setObservedReward(r *page.Request) error {
	intent, err := p.loadIntent(r)
	if err != nil {
		return err
	}
	var minor *int64
	if r.Has("reward") {
		minor = new(r.Amount("reward", intent.Currency))
	}
	if err := r.Err(); err != nil {
		return err
	}
	if err := p.service.SetObservedReward(r.Ctx(), r.User.ID, intent.ID, minor); err != nil {
		return err
	}
	return r.RedirectWithFlash(purchase.DetailPath(intent.ID), "Reward saved.")
}
