package purchase

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/merchant"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/shared/api"
)

// Prepare creates an intent for quoteID, which reserves its amount against the limits and charges nothing. If the
// quote already has an active or executed intent, it returns that one.
func (s *Service) Prepare(ctx context.Context, agent *connection.Connection, quoteID, decisionID string) (intent *Intent, err error) {
	err = s.DB.WriteForUser(ctx, agent.UserID, func(tx *gorm.DB) error {
		now := tx.NowFunc()
		quote, decision, err := findQuoteAndDecision(tx, agent, quoteID, decisionID)
		if err != nil {
			return err
		}
		if intent, err = findReusableIntent(tx, agent, quoteID, now); err != nil || intent != nil {
			return err
		}
		if intent, err = s.newIntent(tx, agent, quote, decision, now); err != nil {
			return err
		}
		return tx.Create(intent).Error
	})
	return intent, err
}

// findQuoteAndDecision loads the quote and the decision, and verifies that both belong to agent and that the
// decision is for the quote.
func findQuoteAndDecision(tx *gorm.DB, agent *connection.Connection, quoteID, decisionID string) (quote merchant.Quote, decision wallet.Decision, err error) {
	if quote, err = merchant.FindQuote(tx, agent.UserID, quoteID); err != nil {
		return quote, decision, err
	}
	if quote.ConnectionID != agent.ID {
		return quote, decision, api.NotFound("quote")
	}
	decision, err = wallet.FindDecision(tx, agent.UserID, decisionID)
	switch {
	case err != nil:
	case decision.ConnectionID != agent.ID:
		err = api.NotFound("decision")
	case decision.QuoteID != quote.ID:
		err = api.Invalid("decision_id", "That decision is for another quote. Call recommend_payment with this quote_id.")
	}
	return quote, decision, err
}

// findReusableIntent returns the active or executed intent for quoteID, or nil if a new one can be created. It ends
// an existing intent that has expired or is no longer authorized.
func findReusableIntent(tx *gorm.DB, agent *connection.Connection, quoteID string, now time.Time) (*Intent, error) {
	var found []*Intent
	err := tx.Find(&found, "quote_id = ? AND (payment_status <> '' OR status IN ('AWAITING_APPROVAL', 'APPROVED'))", quoteID).Error
	if err != nil || len(found) == 0 {
		return nil, err
	}
	intent := found[0]
	if intent.PaymentStatus != NoPayment {
		return findIntent(tx, Agent(agent), intent.ID)
	}
	intent.applyExpiry(now)
	if intent.Status.Waiting() {
		if err := intent.abortIfUnauthorized(tx, now); err != nil || intent.Status.Waiting() {
			return intent, err
		}
	}
	return nil, intent.saveProgress(tx)
}

func (s *Service) newIntent(tx *gorm.DB, agent *connection.Connection, quote merchant.Quote, decision wallet.Decision, now time.Time) (*Intent, error) {
	switch {
	case !now.Before(quote.ExpiresAt):
		return nil, api.Errorf(api.CodeQuoteExpired, "The quote has expired. Call create_quote for a new one.")
	case quote.TotalMinor <= 0:
		return nil, api.Invalid("quote_id", "The quote has nothing to pay, and an order cannot be placed without a payment.")
	}
	terms := Terms{
		ID: merchant.NewID("pi_"), UserID: agent.UserID, ConnectionID: agent.ID, ConnectionName: agent.Name,
		QuoteID: quote.ID, DecisionID: decision.ID, Quote: quote, CartHash: quote.CartHash(),
		AmountMinor: quote.TotalMinor, Currency: quote.Currency,
		CardRef: decision.CardRef, RewardMinor: decision.RewardMinor, FeeMinor: decision.FeeMinor, PolicyVersion: decision.PolicyVersion,
		Rail: s.Rails[0].Name(), PreparedAt: now,
		// Truncate to seconds, so that the reported expires_at is exactly the enforced time.
		ExpiresAt: now.Add(min(IntentLifetime, quote.ExpiresAt.Sub(now))).Truncate(time.Second),
	}
	agent, err := checkAuthorization(tx, terms, now)
	if err != nil {
		return nil, err
	}
	// Preparing is free, so limit errors could be used to measure hidden purchases exactly. For a connection that
	// cannot see those purchases, they count only at approval and execution.
	seesOthers := !agent.Policy.Privacy.HasExclusions() && !agent.Policy.Privacy.Hides(api.FieldAmount)
	if err := checkLimits(tx, terms, agent, seesOthers, now); err != nil {
		return nil, err
	}
	card, err := findUsableCard(tx, agent, terms.CardRef)
	if err != nil {
		return nil, err
	}
	terms.CardName = card.Nickname
	if !agent.IsKey() {
		if terms.MandateID, err = chooseMandate(tx, terms, agent, now); err != nil {
			return nil, err
		}
	}
	progress := Progress{Status: AwaitingApproval, AccountID: card.AccountID, OrderStatus: OrderQuoted, ChangedAt: now, NextCheckAt: &terms.ExpiresAt}
	if terms.MandateID != "" {
		progress.Status = Approved
		progress.ApprovedAt = &now
	}
	return &Intent{Terms: terms, Progress: progress}, nil
}

// Approve records the user's approval of intentID, if digest matches its Digest. Only the approval page may call
// it, and only after reauthentication.
func (s *Service) Approve(ctx context.Context, userID, intentID, digest string) error {
	intent, err := s.Get(ctx, Owner(userID), intentID)
	if err != nil {
		return err
	}
	if digest != intent.Digest() {
		return api.Errorf(api.CodeConflict, "That approval was for something else. Read the purchase again.")
	}
	err = s.updateIntent(ctx, intent, func(tx *gorm.DB, now time.Time) error {
		if intent.Status != AwaitingApproval {
			return nil
		}
		if err := intent.abortOnRejection(checkExecution(tx, intent.Terms, now)); err != nil {
			return err
		}
		if intentTransitions.advance(&intent.Status, Approved) {
			intent.ApprovedAt = &now
		}
		return nil
	})
	if err == nil && intent.FailureReason != nil {
		return intent.FailureReason
	}
	return err
}

func (i *Intent) abortIfUnauthorized(tx *gorm.DB, now time.Time) error {
	_, err := checkAuthorization(tx, i.Terms, now)
	return i.abortOnRejection(err)
}

// abortOnRejection aborts the purchase if checkErr is an *api.Error, and returns any other error.
func (i *Intent) abortOnRejection(checkErr error) error {
	rejection, err := splitAPIError(checkErr)
	if rejection != nil {
		i.abort(rejection)
	}
	return err
}
