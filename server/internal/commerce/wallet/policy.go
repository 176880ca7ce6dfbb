package wallet

import (
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// Policy contains the settings that apply to all of a user's agent spending.
type Policy struct {
	// Version increases with each change, which invalidates earlier decisions and approvals. A change to one card
	// does not increment it, because every connection sees the version but not every card. A purchase rechecks its
	// card instead.
	Version int64 `gorm:"column:policy_version"`
	// Frozen stops all agent spending.
	Frozen bool
}

// ReadPolicy returns the policy of userID, or the default if none is stored.
func ReadPolicy(tx *gorm.DB, userID string) (Policy, error) {
	policy := Policy{Version: 1}
	err := tx.Table("wallets").Where("user_id = ?", userID).Limit(1).Find(&policy).Error
	return policy, err
}

// IncrementPolicyVersion increments the policy version of userID, for a change stored elsewhere such as a spending
// limit.
func IncrementPolicyVersion(tx *gorm.DB, userID string) error {
	return tx.Exec(`
		INSERT INTO wallets (user_id, policy_version, frozen) VALUES (?, 2, FALSE)
		ON CONFLICT (user_id) DO UPDATE SET policy_version = wallets.policy_version + 1`, userID).Error
}

// SetFrozen disables or enables all agent spending.
func SetFrozen(v *ledger.View, frozen bool) error {
	policy, err := ReadPolicy(v.DB.Tx(), v.UserID)
	if err != nil || policy.Frozen == frozen {
		return err
	}
	if err := IncrementPolicyVersion(v.DB.Tx(), v.UserID); err != nil {
		return err
	}
	return v.DB.UserQuery().Table("wallets").Update("frozen", frozen).Error
}

// SetStatus pauses, freezes or resumes one card.
func SetStatus(v *ledger.View, ref string, status Status) error {
	card, err := findVisibleCard(v, ref)
	if err != nil {
		return err
	}
	return v.DB.Tx().Model(&card).Update("status", status).Error
}

// Freeze freezes the card in.CardRef, or all agent spending if that is empty.
func Freeze(v *ledger.View, in api.FreezeInput) (api.Frozen, error) {
	var err error
	if in.CardRef == "" {
		err = SetFrozen(v, true)
	} else {
		err = SetStatus(v, in.CardRef, Frozen)
	}
	if err != nil {
		return api.Frozen{}, err
	}
	policy, err := ReadPolicy(v.DB.Tx(), v.UserID)
	return api.Frozen{CardRef: in.CardRef, Status: string(Frozen), PolicyVersion: policy.Version}, err
}
