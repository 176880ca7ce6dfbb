package wallet

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// A decision without a purchase is retained for 30 days, and only while it is among its connection's latest 1,000.
const (
	decisionRetention        = 30 * 24 * time.Hour
	maxUnreferencedDecisions = 1000
)

// Decision is the immutable selection of a card for one quote.
type Decision struct {
	ID            string         `json:"id"`
	UserID        string         `json:"user_id"`
	ConnectionID  string         `json:"connection_id"`
	QuoteID       string         `json:"quote_id"`
	CardRef       string         `json:"card_ref"`
	AmountMinor   int64          `json:"amount_minor"`
	Currency      money.Currency `json:"currency"`
	RewardMinor   int64          `json:"reward_minor"`
	FeeMinor      int64          `json:"fee_minor"`
	PolicyVersion int64          `json:"policy_version"`
	Mode          string         `json:"mode"` // the payment rail in use
	// Privacy contains the privacy settings of the connection when it made the decision.
	Privacy privacy.Settings `json:"sight"`
	Choice
}

type decisionRow struct {
	ID           string
	UserID       string
	ConnectionID string
	CreatedAt    time.Time
	Kept         bool
	Decision     Decision `gorm:"serializer:json"`
}

func (decisionRow) TableName() string { return "decisions" }

// SaveDecision stores a decision.
func SaveDecision(tx *gorm.DB, d Decision) error {
	return tx.Create(&decisionRow{ID: d.ID, UserID: d.UserID, ConnectionID: d.ConnectionID, Decision: d}).Error
}

// FindDecision returns the decision of userID with id, without applying privacy settings.
func FindDecision(tx *gorm.DB, userID, id string) (Decision, error) {
	row, err := database.FindOne[decisionRow](tx.Where("id = ? AND user_id = ?", id, userID), "decision")
	return row.Decision, err
}

// RetainDecision exempts the decision with id from purging, because a purchase references it.
func RetainDecision(tx *gorm.DB, id string) error {
	return tx.Exec("UPDATE decisions SET kept = TRUE WHERE id = ?", id).Error
}

// Decider creates, stores and purges decisions.
type Decider struct {
	DB      *database.DB
	Ledgers *ledger.Store
	// Mode is the name of the payment rail in use.
	Mode string
}

// Purge deletes the decisions past retention, except those from the last hour, whose quotes can still be paid.
func (d *Decider) Purge(ctx context.Context) error {
	now := d.DB.Now()
	return d.DB.DeleteInBatches(ctx, "decisions", "num", `NOT kept AND created_at < ? AND (created_at < ? OR num IN (
		SELECT num FROM (SELECT num, row_number() OVER (PARTITION BY connection_id ORDER BY num DESC) AS age FROM decisions WHERE NOT kept) aged
		WHERE age > ?))`, now.Add(-time.Hour), now.Add(-decisionRetention), maxUnreferencedDecisions)
}

// Recommend selects the card for quoteID and stores the decision. It reads the ledger from a snapshot, and takes
// the write lock only to store the result.
func (d *Decider) Recommend(ctx context.Context, viewer ledger.Viewer, quoteID string) (api.Decision, error) {
	var decision Decision
	err := d.Ledgers.Read(ctx, viewer, func(v *ledger.View) (err error) {
		decision, err = buildDecision(v, quoteID, d.Mode)
		return err
	})
	if err != nil {
		return api.Decision{}, err
	}
	return decision.toAPI(), d.DB.Write(ctx, func(tx *gorm.DB) error { return SaveDecision(tx, decision) })
}

// buildDecision ranks the cards for quoteID. The total and the currency are the only values from the shop that
// reach the engine.
func buildDecision(v *ledger.View, quoteID, mode string) (Decision, error) {
	quote, err := merchant.FindQuote(v.DB.Tx(), v.UserID, quoteID)
	switch {
	case err != nil:
		return Decision{}, err
	case !canSeeConnection(v, quote.ConnectionID):
		return Decision{}, api.NotFound("quote")
	case !v.Now().Before(quote.ExpiresAt):
		return Decision{}, api.Errorf(api.CodeQuoteExpired, "This quote has expired. Ask for a new one.")
	}
	policy, err := ReadPolicy(v.DB.Tx(), v.UserID)
	if err != nil {
		return Decision{}, err
	}
	choice, err := rankCards(v, rewards.Purchase{
		Date: v.Today(), AmountMinor: quote.TotalMinor, Currency: quote.Currency, Channel: rewards.Online,
		Category: rewards.CategoryFromMCC(quote.Merchant.MCC), Merchant: quote.Merchant.Name, Country: quote.Merchant.Country,
	}, string(quote.Merchant.Provenance))
	if err != nil {
		return Decision{}, err
	}
	best := choice.Ranking.Ranked[0]
	return Decision{
		ID: merchant.NewID("dec_"), UserID: v.UserID, ConnectionID: v.ConnectionID, QuoteID: quote.ID,
		CardRef: best.Ref, AmountMinor: quote.TotalMinor, Currency: quote.Currency, RewardMinor: best.RewardMinor, FeeMinor: best.FeeMinor,
		PolicyVersion: policy.Version, Mode: mode, Privacy: relevantPrivacySettings(v), Choice: choice,
	}, nil
}

func canSeeConnection(v *ledger.View, connectionID string) bool {
	return connectionID == v.ConnectionID || v.Privacy.ShowsAllSpending()
}

// relevantPrivacySettings returns the privacy settings of v that can affect a decision.
func relevantPrivacySettings(v *ledger.View) privacy.Settings {
	settings := v.Privacy
	settings.ShowBalances = true
	settings.Hidden = slices.DeleteFunc(slices.Clone(settings.Hidden), func(f api.Field) bool { return !slices.Contains(api.TransactionFields, f) })
	return settings
}

func (d Decision) toAPI() api.Decision {
	return api.Decision{
		DecisionID: d.ID, Mode: d.Mode, CardChoice: d.Choice.toAPI(), PolicyVersion: d.PolicyVersion,
		WalletSnapshotID: "snapshot_" + merchant.HashJSON(d.Input.Cards)[:16],
	}
}

// ExplainDecision returns a stored decision, and whether its stored input still reproduces it. It returns NOT_FOUND
// if the decision used any data that is now hidden from v.
func ExplainDecision(v *ledger.View, in api.DecisionInput) (api.ExplainedDecision, error) {
	d, err := FindDecision(v.DB.Tx(), v.UserID, in.DecisionID)
	if err != nil {
		return api.ExplainedDecision{}, err
	}
	cards, err := ListCards(v.DB.Tx(), v.UserID)
	if err != nil {
		return api.ExplainedDecision{}, err
	}
	namesHiddenCard := slices.ContainsFunc(cards, func(c Card) bool {
		return c.isHiddenFrom(v) && slices.ContainsFunc(d.Input.Cards, func(ranked rewards.Card) bool { return ranked.Ref == c.Ref })
	})
	if namesHiddenCard || !canSeeConnection(v, d.ConnectionID) || d.Privacy.Reveals(relevantPrivacySettings(v)) {
		return api.ExplainedDecision{}, api.NotFound("decision")
	}
	return api.ExplainedDecision{
		Decision: d.toAPI(), Reasoning: d.toAPIReasoning(), Reproduced: merchant.HashJSON(rewards.Rank(d.Input)) == merchant.HashJSON(d.Ranking),
	}, nil
}
