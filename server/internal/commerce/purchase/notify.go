package purchase

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/server/internal/platform/safehttp"
	"github.com/finfence/finfence/server/internal/platform/secret"
	"github.com/finfence/finfence/shared/api"
)

// The values of NotificationTarget.Kind.
const (
	Ntfy    = "ntfy"
	Webhook = "webhook"
)

const (
	urlEncryptionPurpose = "notification address"
	notifyWorkers        = 8
)

// Notifier sends a link to each pending approval. A notification contains no purchase details.
type Notifier struct {
	DB      *database.DB
	Keys    secret.Keys
	BaseURL string
	// Client must reject non-public IP addresses.
	Client *http.Client
}

// NotificationTarget is the destination of a user's notifications.
type NotificationTarget struct {
	UserID string `gorm:"primaryKey"`
	Kind   string
	// Host is the only part of the URL that the dashboard displays.
	Host          string
	SealedAddress string
	// LastError is the error of the latest notification, or "" if it succeeded.
	LastError string
}

// GetTarget returns the notification target of userID, or nil if there is none.
func (n *Notifier) GetTarget(ctx context.Context, userID string) (*NotificationTarget, error) {
	var target NotificationTarget
	err := n.DB.Query(ctx).Take(&target, "user_id = ?", userID).Error
	if database.IsNotFound(err) {
		return nil, nil
	}
	return &target, err
}

// SetTarget sends a test notification to targetURL, and stores the target if that succeeds.
func (n *Notifier) SetTarget(ctx context.Context, userID, kind, targetURL string) error {
	if kind != Ntfy && kind != Webhook {
		return api.Invalid("kind", "Choose ntfy or a webhook.")
	}
	parsed, err := url.Parse(targetURL)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return api.Invalid("address", "Enter a whole address, such as https://ntfy.example.com/my-topic.")
	}
	if err := n.sendNotification(ctx, kind, targetURL, "test", "Approval requests will arrive here", n.BaseURL+"/purchases"); err != nil {
		return api.Invalid("address", "The trial notification failed: %v.", err)
	}
	target := NotificationTarget{UserID: userID, Kind: kind, Host: parsed.Host, SealedAddress: n.Keys.Seal(urlEncryptionPurpose, targetURL)}
	return n.DB.Write(ctx, func(tx *gorm.DB) error {
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&target).Error
	})
}

// RemoveTarget turns the user's notifications off.
func (n *Notifier) RemoveTarget(ctx context.Context, userID string) error {
	return n.DB.Exec(ctx, "DELETE FROM notification_targets WHERE user_id = ?", userID)
}

// NotifyPending sends one notification for each pending approval. Replicas claim each intent atomically.
func (n *Notifier) NotifyPending(ctx context.Context) error {
	var waiting []struct {
		IntentID string
		NotificationTarget
	}
	err := n.DB.Query(ctx).Raw(`
		SELECT intents.id AS intent_id, target.* FROM notification_targets target
		CROSS JOIN intents WHERE intents.user_id = target.user_id AND status = 'AWAITING_APPROVAL' AND NOT notified AND expires_at > ?`,
		n.DB.Now()).Scan(&waiting).Error
	if err != nil {
		return err
	}
	var workers errgroup.Group
	workers.SetLimit(notifyWorkers)
	for _, row := range waiting {
		workers.Go(func() error { return n.notifyOnce(ctx, row.NotificationTarget, row.IntentID) })
	}
	return workers.Wait()
}

func (n *Notifier) notifyOnce(ctx context.Context, target NotificationTarget, intentID string) error {
	claimedCount, err := n.DB.ExecCount(ctx, `UPDATE intents SET notified = TRUE WHERE id = ? AND NOT notified`, intentID)
	if err != nil || claimedCount == 0 {
		return err
	}
	targetURL, err := n.Keys.Open(urlEncryptionPurpose, target.SealedAddress)
	if err != nil {
		return err
	}
	lastError := ""
	if err := n.sendNotification(ctx, target.Kind, targetURL, "approval_requested", "A purchase is waiting for your approval", n.BaseURL+ApprovalPath(intentID)); err != nil {
		lastError = err.Error()
	}
	if lastError == target.LastError {
		return nil
	}
	return n.DB.Write(ctx, func(tx *gorm.DB) error { return tx.Model(&target).Update("last_error", lastError).Error })
}

func (n *Notifier) sendNotification(ctx context.Context, kind, targetURL, event, title, link string) error {
	body := []byte(link)
	header := http.Header{"Content-Type": {"text/plain"}, "Title": {title}, "Click": {link}, "Priority": {"high"}}
	if kind == Webhook {
		body, _ = json.Marshal(map[string]string{"event": event, "url": link})
		header = http.Header{"Content-Type": {"application/json"}}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, targetURL, bytes.NewReader(body))
	if err != nil {
		return safehttp.WithoutURL(err)
	}
	request.Header = header
	response, err := n.Client.Do(request)
	if err != nil {
		return safehttp.WithoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the address answered %d %s", response.StatusCode, strings.ToLower(http.StatusText(response.StatusCode)))
	}
	return nil
}
