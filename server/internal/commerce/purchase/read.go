package purchase

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
)

// Caller identifies the requester: the user in the dashboard, or one of the user's connections.
type Caller struct {
	userID string
	agent  *connection.Connection
}

// Owner returns the Caller for the user with userID, who sees every intent.
func Owner(userID string) Caller { return Caller{userID: userID} }

// Agent returns the Caller for agent, which is restricted by its policy.
func Agent(agent *connection.Connection) Caller { return Caller{userID: agent.UserID, agent: agent} }

// queryVisible returns a query for the intents that c may see. Every read on behalf of a caller starts from it.
func (c Caller) queryVisible(tx *gorm.DB) *gorm.DB {
	query := tx.Model(&Intent{}).Where("user_id = ?", c.userID)
	if c.agent == nil {
		return query
	}
	settings := c.agent.Policy.Privacy
	// A purchase reveals an amount, and its ledger transaction can be moved to any category. A connection with
	// hidden amounts or excluded categories therefore sees only its own purchases.
	if settings.Hides(api.FieldAmount) || len(settings.ExcludedCategories) > 0 {
		query = query.Where("connection_id = ?", c.agent.ID)
	}
	if excluded := settings.ExcludedAccounts; len(excluded) > 0 {
		// A connection's own purchases are filtered only by card. Otherwise, if the test purchases account is
		// excluded, a purchase on an unlinked card would disappear when charged and the agent might buy again.
		query = query.Where("(connection_id = ? OR account_id NOT IN ?)", c.agent.ID, excluded).
			Where("card_ref NOT IN (SELECT ref FROM cards WHERE user_id = ? AND account_id IN ?)", c.userID, excluded)
	}
	return query
}

func findVisible(tx *gorm.DB, caller Caller, noun, condition, id string) (*Intent, error) {
	intent, err := database.FindOne[Intent](caller.queryVisible(tx).Where(condition, id), noun)
	if err != nil {
		return nil, err
	}
	intent.applyExpiry(tx.NowFunc())
	return &intent, nil
}

func findIntent(tx *gorm.DB, caller Caller, id string) (*Intent, error) {
	return findVisible(tx, caller, "intent", "id = ?", id)
}

func findPurchase(tx *gorm.DB, caller Caller, id string) (*Intent, error) {
	return findVisible(tx, caller, "purchase", "purchase_id = ? AND purchase_id <> ''", id) // the second condition selects the partial index
}

// Get returns the intent with intentID, or NOT_FOUND if caller cannot see it.
func (s *Service) Get(ctx context.Context, caller Caller, intentID string) (*Intent, error) {
	return findIntent(s.DB.Query(ctx), caller, intentID)
}

func (s *Service) getOwnedIntent(ctx context.Context, caller Caller, intentID string) (*Intent, error) {
	intent, err := s.Get(ctx, caller, intentID)
	if err == nil && caller.agent != nil && caller.agent.ID != intent.ConnectionID {
		return nil, api.Errorf(api.CodeForbidden, "Only the connection that prepared an intent can execute or cancel it.")
	}
	return intent, err
}

// Watch is like Get, but waits up to timeout for the intent, payment or order status to change. It waits only
// while the intent is blocked on the user, the rail or the merchant.
func (s *Service) Watch(ctx context.Context, caller Caller, intentID string, timeout time.Duration) (*Intent, error) {
	intent, err := s.Get(ctx, caller, intentID)
	if err != nil {
		return nil, err
	}
	first := intent.Progress
	if first.Status != AwaitingApproval && !first.Status.InFlight() && !first.Refunding() {
		return intent, nil
	}
	return intent, s.waitUntil(ctx, intent, timeout, func() bool {
		return intent.Status != first.Status || intent.PaymentStatus != first.PaymentStatus || intent.OrderStatus != first.OrderStatus
	})
}

// SQL conditions for listIntents.
const (
	executedCondition  = "submitted_at IS NOT NULL"
	openOrderCondition = executedCondition + ` AND order_status IN ('SUBMITTING', 'UNKNOWN', 'ACCEPTED')
		AND status NOT IN ('FAILED', 'CANCELLED') AND payment_status <> 'REFUNDED'`
)

// ListExecuted returns a page of the executed intents of userID, newest first.
func (s *Service) ListExecuted(ctx context.Context, userID string, paging api.Paged) ([]*Intent, api.Pagination, error) {
	return listIntents(s.DB.Query(ctx), Owner(userID), paging, executedCondition)
}

// listIntents returns a page of the intents that match condition. The cursor is a purchase id, so it leaks nothing
// and is valid only for a caller who can see that purchase.
func listIntents(tx *gorm.DB, caller Caller, paging api.Paged, condition string) ([]*Intent, api.Pagination, error) {
	query := caller.queryVisible(tx).Where(condition)
	if paging.Cursor != "" {
		last, err := findPurchase(tx, caller, paging.Cursor)
		if api.CodeOf(err) == api.CodeNotFound {
			err = api.InvalidCursor()
		}
		if err != nil {
			return nil, api.Pagination{}, err
		}
		query = query.Where("(submitted_at, purchase_id) < (?, ?)", last.SubmittedAt, last.PurchaseID)
	}
	var intents []*Intent
	err := query.Order("submitted_at DESC, purchase_id DESC").Limit(paging.Size() + 1).Find(&intents).Error
	intents, pagination := api.Paginate(intents, paging.Size(), func(intent *Intent) string { return intent.PurchaseID })
	return intents, pagination, err
}

// ListAwaitingUser returns the five latest intents that need an approval or another action from userID.
func (s *Service) ListAwaitingUser(ctx context.Context, userID string) (intents []*Intent, err error) {
	err = s.DB.Query(ctx).Order("prepared_at DESC").Limit(5).
		Find(&intents, "user_id = ? AND status IN ('AWAITING_APPROVAL', 'REQUIRES_ACTION') AND (payment_status <> '' OR expires_at > ?)", userID, s.DB.Now()).Error
	return intents, err
}

// MandateOptions contains every value that a user can select in a mandate.
type MandateOptions struct {
	// Connections includes API keys and revoked connections, which a new mandate cannot use.
	Connections []*connection.Connection
	Merchants   []merchant.Merchant
	Cards       []wallet.Card
	Addresses   []merchant.Address
}

// ListMandateOptions returns the mandate options of userID.
func (s *Service) ListMandateOptions(ctx context.Context, userID string) (options MandateOptions, err error) {
	var errs [4]error
	options.Connections, errs[0] = connection.NewStore(s.DB).List(ctx, userID)
	options.Merchants, errs[1] = merchant.ListAll(s.DB.Query(ctx), userID)
	options.Cards, errs[2] = wallet.ListCards(s.DB.Query(ctx), userID)
	options.Addresses, errs[3] = merchant.ListAddresses(s.DB.Query(ctx), userID)
	return options, errors.Join(errs[:]...)
}
