package purchases

import (
	"github.com/finfence/finfence/server/internal/commerce/purchase"
	"github.com/finfence/finfence/server/internal/transport/web/page"
)

var notificationsPage = page.Parse[*purchase.NotificationTarget](files, "notifications.html")

func (p pages) showNotifications(r *page.Request) error {
	target, err := p.notifier.GetTarget(r.Ctx(), r.User.ID)
	if err != nil {
		return err
	}
	return notificationsPage.Render(r, target)
}

// setTarget requires reauthentication, because it makes the server send requests to a new URL.
func (p pages) setTarget(r *page.Request) error {
	kind := r.Required("kind")
	targetURL := r.Required("address")
	if err := r.Reauthenticate(); err != nil {
		return err
	}
	if err := p.notifier.SetTarget(r.Ctx(), r.User.ID, kind, targetURL); err != nil {
		return err
	}
	return r.RedirectWithFlash("/settings/notifications", "Saved. A trial notification was sent.")
}

func (p pages) removeTarget(r *page.Request) error {
	if err := p.notifier.RemoveTarget(r.Ctx(), r.User.ID); err != nil {
		return err
	}
	return r.RedirectWithFlash("/settings/notifications", "Notifications are off.")
}
