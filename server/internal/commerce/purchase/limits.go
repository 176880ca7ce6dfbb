package purchase

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const (
	day   = 24 * time.Hour
	month = 30 * day
)

// countedIntentsSQL selects the intents that count toward limits: those charged after @since, refunded or not, and
// those that can still be charged. An active intent is itself the reservation, so none can leak or be counted
// twice. Reservations are ordered: an unexecuted intent prepared after the intent @id does not count against it.
const countedIntentsSQL = `
	SELECT id, connection_id, mandate_id, currency, amount_minor, charged_at FROM intents
	WHERE user_id = @user AND charged_at > @since
	UNION ALL
	SELECT id, connection_id, mandate_id, currency, amount_minor, charged_at FROM intents
	WHERE user_id = @user AND status IN ('AWAITING_APPROVAL', 'APPROVED', 'EXECUTING', 'PROCESSING', 'REQUIRES_ACTION')
	  AND charged_at IS NULL AND (payment_status <> '' OR
	      expires_at > @now AND prepared_at <= COALESCE((SELECT prepared_at FROM intents WHERE id = @id), prepared_at))`

// Spent contains the amounts charged in the last 24 hours and 30 days, each including all reservations.
type Spent struct{ Day, Month int64 }

// sumSpendingExcluding returns the spending in terms.Currency of the user and of terms.ConnectionID, excluding the
// intent terms.ID.
func sumSpendingExcluding(tx *gorm.DB, terms Terms, now time.Time) (byUser, byConnection Spent, err error) {
	var rows []struct {
		ConnectionID     string
		LastDay, InMonth int64
	}
	err = tx.Raw(`
		SELECT connection_id, CAST(SUM(amount_minor) AS BIGINT) AS in_month,
		       CAST(SUM(CASE WHEN charged_at <= @yesterday THEN 0 ELSE amount_minor END) AS BIGINT) AS last_day
		FROM (`+countedIntentsSQL+`) counted WHERE currency = @currency AND id <> @id GROUP BY connection_id`,
		map[string]any{"user": terms.UserID, "id": terms.ID, "currency": terms.Currency, "now": now, "yesterday": now.Add(-day), "since": now.Add(-month)},
	).Scan(&rows).Error
	for _, row := range rows {
		byUser = Spent{byUser.Day + row.LastDay, byUser.Month + row.InMonth}
		if row.ConnectionID == terms.ConnectionID {
			byConnection = Spent{row.LastDay, row.InMonth}
		}
	}
	return byUser, byConnection, err
}

// checkAmount returns BUDGET_EXCEEDED if amount does not fit in limits after spent. The error omits the remaining
// allowance, which would reveal other connections' purchases.
func checkAmount(limits connection.SpendingLimits, scopeName string, spent Spent, amount int64, currency money.Currency) error {
	newLimitError := func(limit int64, format string, args ...any) error {
		return api.Errorf(api.CodeBudgetExceeded, format, args...).With("limit_minor", limit).With("requested_minor", amount)
	}
	if currency != limits.Currency {
		return newLimitError(0, "This purchase is in %s, but the spending limits set for %s are in %s.", currency, scopeName, limits.Currency)
	}
	for _, bound := range []struct {
		name        string
		limit, used int64
	}{
		{"per-purchase", limits.PerPurchase, 0},
		{"24-hour", limits.PerDay, spent.Day},
		{"30-day", limits.PerMonth, spent.Month},
	} {
		if amount > bound.limit-bound.used {
			return newLimitError(bound.limit, "This purchase is over the %s %s limit set for %s.", currency.Display(bound.limit), bound.name, scopeName)
		}
	}
	return nil
}

// checkLimits checks terms against the limits of agent and of the user. The caller must hold the user's lock,
// which serializes concurrent purchases. If countOthers is false, other connections' spending is ignored.
func checkLimits(tx *gorm.DB, terms Terms, agent *connection.Connection, countOthers bool, now time.Time) error {
	overall, err := loadLimits(tx, terms.UserID)
	if err != nil {
		return err
	}
	byUser, byConnection, err := sumSpendingExcluding(tx, terms, now)
	if err != nil {
		return err
	}
	if err := checkAmount(agent.Policy.Spending, "this agent", byConnection, terms.AmountMinor, terms.Currency); err != nil {
		return err
	}
	if !countOthers {
		byUser = byConnection
	}
	return checkAmount(overall, "all agents together", byUser, terms.AmountMinor, terms.Currency)
}

// loadLimits returns the stored limits of userID, or the defaults if there are none.
func loadLimits(tx *gorm.DB, userID string) (connection.SpendingLimits, error) {
	limits := connection.DefaultSpending
	err := tx.Raw(`SELECT currency, per_purchase, per_day, per_month FROM spending_limits WHERE user_id = ?`, userID).Scan(&limits).Error
	return limits, err
}

// GetLimits returns the limits across all connections of userID, and the spending that counts toward them.
func (s *Service) GetLimits(ctx context.Context, userID string) (limits connection.SpendingLimits, spent Spent, err error) {
	err = s.DB.Read(ctx, func(tx *gorm.DB) error {
		if limits, err = loadLimits(tx, userID); err != nil {
			return err
		}
		spent, _, err = sumSpendingExcluding(tx, Terms{UserID: userID, Currency: limits.Currency}, tx.NowFunc())
		return err
	})
	return limits, spent, err
}

// SetLimits replaces the limits across all connections of userID. Raising one requires confirmed, which means that
// the user reauthenticated. A change increments the policy version, which invalidates existing approvals.
func (s *Service) SetLimits(ctx context.Context, userID string, limits connection.SpendingLimits, confirmed bool) error {
	if min(limits.PerPurchase, limits.PerDay, limits.PerMonth) < 0 {
		return api.Errorf(api.CodeValidation, "A spending limit cannot be negative.")
	}
	return s.DB.WriteForUser(ctx, userID, func(tx *gorm.DB) error {
		before, err := loadLimits(tx, userID)
		if err != nil || limits == before {
			return err
		}
		if limits.Widens(before) && !confirmed {
			return api.Errorf(api.CodeForbidden, "Raising a limit needs your password or passkey.")
		}
		err = tx.Exec(`
			INSERT INTO spending_limits (user_id, currency, per_purchase, per_day, per_month) VALUES (?, ?, ?, ?, ?)
			ON CONFLICT (user_id) DO UPDATE SET currency = excluded.currency, per_purchase = excluded.per_purchase,
				per_day = excluded.per_day, per_month = excluded.per_month`,
			userID, limits.Currency, limits.PerPurchase, limits.PerDay, limits.PerMonth).Error
		if err != nil {
			return err
		}
		return wallet.IncrementPolicyVersion(tx, userID)
	})
}
