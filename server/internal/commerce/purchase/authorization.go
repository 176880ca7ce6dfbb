package purchase

import (
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/commerce/wallet"
	"github.com/finfence/finfence/shared/api"
)

// These checks return an *api.Error if the purchase must not continue, and any other error if they cannot run.

// checkAuthorization verifies the connection, the wallet freeze, the card, the policy version and the mandate of
// terms, and returns the connection. It runs before every step that creates an obligation for the user.
func checkAuthorization(tx *gorm.DB, terms Terms, now time.Time) (*connection.Connection, error) {
	agent, err := connection.Load(tx, terms.ConnectionID)
	if err != nil {
		return nil, err
	}
	if agent.CheckUsable(now) != nil || agent.Policy.Authorize(api.ExecutePurchase.Operation) != nil {
		return nil, api.Errorf(api.CodePolicyChanged, "The connection lost its right to make purchases, so this one was stopped.")
	}
	policy, err := wallet.ReadPolicy(tx, terms.UserID)
	if err != nil {
		return nil, err
	}
	if policy.Frozen {
		return nil, api.Errorf(api.CodeCardUnavailable, "The Finfence card is frozen, which stops all agent spending. Only the user can unfreeze it, in the dashboard.")
	}
	if _, err := findUsableCard(tx, agent, terms.CardRef); err != nil {
		return nil, err
	}
	if policy.Version != terms.PolicyVersion {
		return nil, api.Errorf(api.CodePolicyChanged, "The user's rules changed after the card was chosen. Call recommend_payment and prepare the purchase again.")
	}
	if terms.MandateID == "" {
		return agent, nil
	}
	mandate, err := loadMandate(tx, terms)
	if err == nil && mandate.State(now) != MandateActive {
		err = api.Errorf(api.CodeMandateRevoked, "The mandate for this purchase no longer holds. Prepare it again and ask the user to approve.")
	}
	return agent, err
}

func findUsableCard(tx *gorm.DB, agent *connection.Connection, ref string) (wallet.Card, error) {
	card, err := wallet.FindCard(tx, agent.UserID, ref)
	missing, err := splitAPIError(err)
	if err == nil && (missing != nil || card.Status != wallet.Active || slices.Contains(agent.Policy.Privacy.ExcludedAccounts, card.AccountID)) {
		err = api.Errorf(api.CodeCardUnavailable, "The chosen card cannot be used now. Call recommend_payment and prepare the purchase again.")
	}
	return card, err
}

// checkExecution verifies the authorization, the spending limits and the mandate's coverage of terms. It runs at
// approval, and again just before the charge.
func checkExecution(tx *gorm.DB, terms Terms, now time.Time) error {
	agent, err := checkAuthorization(tx, terms, now)
	if err != nil {
		return err
	}
	if err := checkLimits(tx, terms, agent, true, now); err != nil || terms.MandateID == "" {
		return err
	}
	mandate, err := loadMandate(tx, terms)
	if err != nil {
		return err
	}
	usageByID, err := sumMandateUsageExcluding(tx, []*Mandate{&mandate}, terms.ID, now)
	if err != nil {
		return err
	}
	isDuplicate, err := hasDuplicate(tx, terms, now)
	if err == nil && (isDuplicate || !mandate.coversTerms(terms, usageByID[mandate.ID], now)) {
		err = api.Errorf(api.CodeApprovalRequired, "The mandate no longer covers this purchase. Prepare it again and ask the user to approve.")
	}
	return err
}

func loadMandate(tx *gorm.DB, terms Terms) (mandate Mandate, err error) {
	err = tx.Take(&mandate, "id = ?", terms.MandateID).Error
	return mandate, err
}

// chooseMandate returns the id of the oldest mandate that covers terms, or "" if none does.
func chooseMandate(tx *gorm.DB, terms Terms, agent *connection.Connection, now time.Time) (string, error) {
	var mandates []*Mandate
	err := tx.Order("created_at, id").
		Find(&mandates, "user_id = ? AND connection_id = ? AND revoked_at IS NULL AND ends_at > ?", terms.UserID, terms.ConnectionID, now).Error
	if err != nil || len(mandates) == 0 {
		return "", err
	}
	if isDuplicate, err := hasVisibleDuplicate(tx, terms, agent, now); err != nil || isDuplicate {
		return "", err
	}
	usageByID, err := sumMandateUsageExcluding(tx, mandates, terms.ID, now)
	for _, mandate := range mandates {
		if mandate.coversTerms(terms, usageByID[mandate.ID], now) {
			return mandate.ID, err
		}
	}
	return "", err
}
