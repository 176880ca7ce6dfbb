// Package wallet stores a user's cards, loads their cap usage from the ledger, and records each card
// selection. It never stores a card number.
//
// Functions that take a ledger.View apply its privacy settings: a card linked to an excluded account is omitted.
package wallet

import (
	"cmp"
	"slices"

	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/commerce/rewards"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Status indicates whether agents may pay with a card.
type Status string

// The user can pause a card, and an agent can freeze one. Only the user can reactivate it.
const (
	Active Status = "ACTIVE"
	Paused Status = "PAUSED"
	Frozen Status = "FROZEN"
)

// Card is one card in a wallet.
type Card struct {
	Num      int64 `gorm:"primaryKey"`
	UserID   string
	Ref      string // unique within the wallet
	Nickname string
	// Product is an id in the rewards catalog, or "" for a custom card.
	Product string
	// AccountID is the ledger account whose spending counts toward the caps, or "".
	AccountID string
	Status    Status
	IsDefault bool
	// OwnTerms contains the full terms if Product is empty. Otherwise it adds caps and rules to the product's, and
	// may override its point value.
	OwnTerms rewards.Terms      `gorm:"serializer:json"`
	Choices  rewards.Choices    `gorm:"serializer:json"`
	Offers   []rewards.Offer    `gorm:"serializer:json;not null"`
	Prefills map[string]Prefill `gorm:"serializer:json;not null"` // by cap id
}

// Prefill is spending that is missing from the ledger. It counts in the period that contains Date.
type Prefill struct {
	Date        money.Date `json:"date"`
	AmountMinor int64      `json:"amount_minor"`
}

// Terms returns the effective terms of c: the catalog product's, merged with OwnTerms.
func (c Card) Terms() rewards.Terms {
	terms, inCatalog := rewards.BuiltInCatalog().Cards[c.Product]
	if !inCatalog {
		return c.OwnTerms
	}
	terms.Caps = slices.Concat(terms.Caps, c.OwnTerms.Caps)
	terms.Rules = slices.Concat(terms.Rules, c.OwnTerms.Rules)
	if terms.PointValue > 0 {
		terms.PointValue = cmp.Or(c.OwnTerms.PointValue, terms.PointValue)
	}
	return terms
}

// ListCards returns all cards of userID in insertion order.
func ListCards(tx *gorm.DB, userID string) ([]Card, error) {
	var cards []Card
	err := tx.Where("user_id = ?", userID).Order("num").Find(&cards).Error
	return cards, err
}

// FindCard returns the card of userID with ref, without applying privacy settings.
func FindCard(tx *gorm.DB, userID, ref string) (Card, error) {
	return database.FindOne[Card](tx.Where("user_id = ? AND ref = ?", userID, ref), "card")
}

func (c Card) isHiddenFrom(v *ledger.View) bool {
	return slices.Contains(v.Privacy.ExcludedAccounts, c.AccountID)
}

func listVisibleCards(v *ledger.View) ([]Card, error) {
	cards, err := ListCards(v.DB.Tx(), v.UserID)
	return slices.DeleteFunc(cards, func(c Card) bool { return c.isHiddenFrom(v) }), err
}

func findVisibleCard(v *ledger.View, ref string) (Card, error) {
	card, err := FindCard(v.DB.Tx(), v.UserID, ref)
	if err == nil && card.isHiddenFrom(v) {
		return Card{}, api.NotFound("card")
	}
	return card, err
}

// GetSummary returns the cards visible to v and the policy version.
func GetSummary(v *ledger.View, _ api.None) (api.Wallet, error) {
	policy, err := ReadPolicy(v.DB.Tx(), v.UserID)
	if err != nil {
		return api.Wallet{}, err
	}
	cards, err := listVisibleCards(v)
	summary := api.Wallet{PolicyVersion: policy.Version, Frozen: policy.Frozen}
	for _, c := range cards {
		summary.Cards = append(summary.Cards, api.WalletCard{CardRef: c.Ref, Nickname: c.Nickname, IsDefault: c.IsDefault, Status: string(c.Status)})
	}
	return summary, err
}

// FollowMerge moves the card of account removed to the account that it was merged into, unless that account
// already has a card.
func FollowMerge(v *ledger.View, removed, into *ledger.Account) error {
	if into == nil {
		return nil
	}
	return v.DB.Tx().Exec(`
		UPDATE cards SET account_id = @into WHERE user_id = @user AND account_id = @removed
		AND NOT EXISTS (SELECT 1 FROM cards WHERE user_id = @user AND account_id = @into)`,
		map[string]any{"user": v.UserID, "removed": removed.ID, "into": into.ID}).Error
}
