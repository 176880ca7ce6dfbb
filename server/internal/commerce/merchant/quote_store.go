package merchant

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// quoteRetention is how long an unused quote is stored after expiry, so that it is reported as expired and not as
// unknown.
const quoteRetention = day

type quoteRow struct {
	ID        string
	UserID    string
	ExpiresAt time.Time
	Kept      bool
	Quote     Quote `gorm:"serializer:json"`
}

func (quoteRow) TableName() string { return "quotes" }

// SaveQuote stores quote until quoteRetention after its expiry.
func SaveQuote(tx *gorm.DB, quote Quote) error {
	return tx.Create(&quoteRow{ID: quote.ID, UserID: quote.UserID, ExpiresAt: quote.ExpiresAt, Quote: quote}).Error
}

// FindQuote returns the quote of userID with id, even if it has expired.
func FindQuote(tx *gorm.DB, userID, id string) (Quote, error) {
	row, err := database.FindOne[quoteRow](tx.Where("id = ? AND user_id = ?", id, userID), "quote")
	return row.Quote, err
}

// RetainQuote exempts the quote with id from purging, because a purchase or a booking references it.
func RetainQuote(tx *gorm.DB, id string) error {
	return tx.Exec("UPDATE quotes SET kept = TRUE WHERE id = ?", id).Error
}

// PurgeQuotes deletes the unreferenced quotes that are past quoteRetention.
func (s *Service) PurgeQuotes(ctx context.Context) error {
	return s.db.DeleteInBatches(ctx, "quotes", "num", "NOT kept AND expires_at < ?", s.db.Now().Add(-quoteRetention))
}

// CreateDepositQuote stores and retains the quote for a deposit on slot, whose Quantity is the party size.
func (r Restaurant) CreateDepositQuote(tx *gorm.DB, userID, connectionID string, slot Item, at time.Time) (Quote, error) {
	title := "Deposit per guest, " + at.Format("Jan 2, 2006 at 15:04")
	total := r.DepositMinor * int64(slot.Quantity)
	quote := Quote{ID: NewID("q_"), UserID: userID, ConnectionID: connectionID, Merchant: r.Merchant, Terms: Terms{
		Lines:      []Line{{Item: slot, Title: title, UnitMinor: r.DepositMinor, TotalMinor: total}},
		TotalMinor: total, Currency: r.Currency, ExpiresAt: computeExpiry(tx.NowFunc(), time.Time{}), ServedAt: at.UTC(),
	}}
	if err := SaveQuote(tx, quote); err != nil {
		return Quote{}, err
	}
	return quote, RetainQuote(tx, quote.ID)
}

// computeExpiry returns the earlier of now + quoteLifetime and shopExpiry, which is ignored if zero.
func computeExpiry(now, shopExpiry time.Time) time.Time {
	expiresAt := now.Add(quoteLifetime)
	if !shopExpiry.IsZero() && shopExpiry.Before(expiresAt) {
		expiresAt = shopExpiry
	}
	return expiresAt.UTC().Truncate(time.Second)
}
