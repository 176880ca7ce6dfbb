package ledger

import (
	"crypto/rand"

	"gorm.io/gorm"
)

// StaleExternalID is the ExternalID of an account whose bank id was hashed under
// a lost secret. The next import that matches the account by its Mask replaces it.
const StaleExternalID = "stale"

// InvalidateExternalIDs sets the ExternalID of every account that has one to StaleExternalID, in all ledgers.
func InvalidateExternalIDs(tx *gorm.DB) error {
	if err := tx.Exec("UPDATE accounts SET external_id = ? WHERE external_id <> ''", StaleExternalID).Error; err != nil {
		return err
	}
	return tx.Exec("UPDATE ledgers SET revision = ?", rand.Text()).Error
}
