package backup

import (
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/platform/secret"
)

// sealedColumnResets maps each encrypted column to the statement that retires
// its values once they cannot be decrypted. A test checks it against the schema.
var sealedColumnResets = map[string]string{
	// The link keeps its feeds, their accounts and their progress. The demo's link has no URL.
	"bank_links.sealed_url": `UPDATE bank_links SET error_code = 'revoked', next_sync_at = NULL,
		error_message = 'This link was stored under another secret. Connect again with a new setup token.' WHERE sealed_url <> ''`,
	// Once its link is connected again, a feed is matched by its name, institution and currency.
	"bank_feeds.sealed_key":               "UPDATE bank_feeds SET sealed_key = ''",
	"notification_targets.sealed_address": "DELETE FROM notification_targets",
	// The row stays, because past orders refer to it.
	"outside_shops.sealed_link":           "UPDATE outside_shops SET removed = TRUE",
	"form_submissions.sealed_response":    "DELETE FROM form_submissions",
	"import_upload_chunks.sealed_content": "DELETE FROM import_uploads",
}

// ResetSecret binds the database to keys in place of a lost secret, and retires the values that depended on that one.
func ResetSecret(tx *gorm.DB, keys secret.Keys) error {
	for _, statement := range sealedColumnResets {
		if err := tx.Exec(statement).Error; err != nil {
			return err
		}
	}
	if err := ledger.InvalidateExternalIDs(tx); err != nil {
		return err
	}
	return keys.StoreFingerprint(tx)
}
