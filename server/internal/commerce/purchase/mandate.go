package purchase

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// MaxMandateDays is the maximum of Mandate.PeriodDays.
const MaxMandateDays = 366

// Mandate is a recurring authorization: a purchase that it covers needs no individual approval.
type Mandate struct {
	ID               string
	UserID           string
	ConnectionID     string
	Currency         money.Currency
	PerPurchaseMinor int64
	// TotalMinor and MaxCount apply to every rolling window of PeriodDays days.
	TotalMinor int64
	MaxCount   int
	PeriodDays int
	Allowed    MandateAllowlist `gorm:"serializer:json"`
	StartsAt   time.Time
	EndsAt     time.Time
	CreatedAt  time.Time
	RevokedAt  *time.Time
	// SuspendedAt is set by a restore, because a backup lacks later revocations and spending.
	SuspendedAt *time.Time
}

// MandateAllowlist contains the allowlists of a mandate. An empty list allows nothing.
type MandateAllowlist struct {
	// A merchant is allowed by its id or by its category.
	Merchants  []string `json:"merchants"`
	Categories []string `json:"categories"`
	Cards      []string `json:"cards"`
	Addresses  []string `json:"addresses"`
}

// MandateState indicates whether a mandate is active, or why it is not.
type MandateState string

// The states of a mandate.
const (
	MandateActive    MandateState = "active"
	MandateScheduled MandateState = "scheduled"
	MandateSuspended MandateState = "suspended"
	MandateEnded     MandateState = "ended"
	MandateRevoked   MandateState = "revoked"
)

// State returns the state of m at now.
func (m *Mandate) State(now time.Time) MandateState {
	switch {
	case m.RevokedAt != nil:
		return MandateRevoked
	case !now.Before(m.EndsAt):
		return MandateEnded
	case m.SuspendedAt != nil:
		return MandateSuspended
	case now.Before(m.StartsAt):
		return MandateScheduled
	default:
		return MandateActive
	}
}

// MandateUsage is a mandate's spending in the last PeriodDays days, including reservations.
type MandateUsage struct {
	TotalMinor    int64
	PurchaseCount int
}

// allowsTerms reports whether terms matches the connection, currency, per-purchase limit and allowlists of m.
func (m *Mandate) allowsTerms(terms Terms) bool {
	seller := terms.Quote.Merchant
	address := terms.Quote.Delivery.Address.ID
	return terms.ConnectionID == m.ConnectionID && !seller.External &&
		terms.Currency == m.Currency && terms.AmountMinor <= m.PerPurchaseMinor &&
		(slices.Contains(m.Allowed.Merchants, seller.ID) || slices.Contains(m.Allowed.Categories, string(rewards.CategoryFromMCC(seller.MCC)))) &&
		slices.Contains(m.Allowed.Cards, terms.CardRef) &&
		(address == "" || slices.Contains(m.Allowed.Addresses, address))
}

// coversTerms reports whether m is active at now, allows terms, and has enough count and total left after usage.
func (m *Mandate) coversTerms(terms Terms, usage MandateUsage, now time.Time) bool {
	return m.State(now) == MandateActive && m.allowsTerms(terms) && usage.PurchaseCount < m.MaxCount && terms.AmountMinor <= m.TotalMinor-usage.TotalMinor
}

// sumMandateUsageExcluding returns the usage of mandates by id, excluding the intent intentID. All mandates must
// belong to one user.
func sumMandateUsageExcluding(tx *gorm.DB, mandates []*Mandate, intentID string, now time.Time) (map[string]MandateUsage, error) {
	if len(mandates) == 0 {
		return nil, nil
	}
	values := map[string]any{"user": mandates[0].UserID, "id": intentID, "now": now, "since": now.Add(-MaxMandateDays * day)}
	var inPeriod strings.Builder
	for n, m := range mandates {
		fmt.Fprintf(&inPeriod, " WHEN @mandate%d THEN charged_at IS NULL OR charged_at > @start%[1]d", n)
		values[fmt.Sprint("mandate", n)], values[fmt.Sprint("start", n)] = m.ID, now.Add(-time.Duration(m.PeriodDays)*day)
	}
	var rows []struct {
		MandateID string
		MandateUsage
	}
	err := tx.Raw(`
		SELECT mandate_id, CAST(SUM(amount_minor) AS BIGINT) AS total_minor, COUNT(*) AS purchase_count
		FROM (`+countedIntentsSQL+`) counted WHERE id <> @id AND CASE mandate_id`+inPeriod.String()+` END GROUP BY mandate_id`, values).Scan(&rows).Error
	usageByID := make(map[string]MandateUsage, len(rows))
	for _, row := range rows {
		usageByID[row.MandateID] = row.MandateUsage
	}
	return usageByID, err
}

func (m *Mandate) validate(now time.Time) error {
	switch {
	case m.PerPurchaseMinor <= 0:
		return api.Invalid("per_purchase", "The most for one purchase must be above zero.")
	case m.TotalMinor < m.PerPurchaseMinor:
		return api.Invalid("total", "The total cannot be less than the most for one purchase.")
	case m.MaxCount < 1:
		return api.Invalid("max_count", "Allow at least one purchase.")
	case m.PeriodDays < 1 || m.PeriodDays > MaxMandateDays:
		return api.Invalid("period_days", "The period must be from 1 to %d days.", MaxMandateDays)
	case len(m.Allowed.Merchants)+len(m.Allowed.Categories) == 0:
		return api.Invalid("merchants", "Choose at least one merchant or category.")
	case len(m.Allowed.Cards) == 0:
		return api.Invalid("cards", "Choose at least one card.")
	case !m.EndsAt.After(m.StartsAt) || !m.EndsAt.After(now):
		return api.Invalid("ends", "The end must be after the start, and in the future.")
	}
	return nil
}

// CreateMandate validates and stores mandate, and sets its ID. The caller must have reauthenticated the user.
func (s *Service) CreateMandate(ctx context.Context, mandate *Mandate) error {
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := mandate.validate(tx.NowFunc()); err != nil {
			return err
		}
		agent, err := connection.Load(tx, mandate.ConnectionID)
		if _, internalErr := splitAPIError(err); internalErr != nil {
			return internalErr
		}
		if agent == nil || agent.UserID != mandate.UserID || agent.IsKey() || agent.RevokedAt != nil {
			return api.Invalid("connection_id", "Choose an agent that you connected by signing in. A purchase made with an API key always waits for approval.")
		}
		mandate.ID = merchant.NewID("man_")
		return tx.Create(mandate).Error
	})
}

// RevokeMandate permanently revokes the mandate with id, which blocks every payment and order not yet sent.
func (s *Service) RevokeMandate(ctx context.Context, userID, id string) error {
	return s.updateMandate(ctx, userID, id, "revoked_at", gorm.Expr("COALESCE(revoked_at, ?)", s.DB.Now()))
}

// ResumeMandate clears the suspension of the mandate with id. The caller must have reauthenticated the user.
func (s *Service) ResumeMandate(ctx context.Context, userID, id string) error {
	return s.updateMandate(ctx, userID, id, "suspended_at", nil)
}

func (s *Service) updateMandate(ctx context.Context, userID, id, column string, value any) error {
	return s.DB.WriteForUser(ctx, userID, func(tx *gorm.DB) error {
		result := tx.Model(&Mandate{}).Where("user_id = ? AND id = ?", userID, id).Update(column, value)
		if result.Error == nil && result.RowsAffected == 0 {
			return api.NotFound("mandate")
		}
		return result.Error
	})
}

// MandateWithUsage is a mandate with its current usage.
type MandateWithUsage struct {
	*Mandate
	Used MandateUsage
}

// ListMandates returns the mandates of userID, newest first, except those revoked or ended over 30 days ago.
func (s *Service) ListMandates(ctx context.Context, userID string) (results []MandateWithUsage, err error) {
	err = s.DB.Read(ctx, func(tx *gorm.DB) error {
		var mandates []*Mandate
		now := tx.NowFunc()
		if err := tx.Order("created_at DESC, id").Find(&mandates, "user_id = ? AND COALESCE(revoked_at, ends_at) > ?", userID, now.Add(-month)).Error; err != nil {
			return err
		}
		usageByID, err := sumMandateUsageExcluding(tx, mandates, "", now)
		for _, mandate := range mandates {
			results = append(results, MandateWithUsage{mandate, usageByID[mandate.ID]})
		}
		return err
	})
	return results, err
}
