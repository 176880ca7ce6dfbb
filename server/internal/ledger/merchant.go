package ledger

import (
	"strings"

	"github.com/finfence/finfence/server/internal/platform/database"
)

// MerchantKey returns merchant with ASCII letters in lower case. Other letters are unchanged, because the merchant index must
// compute the same key on both databases.
func MerchantKey(merchant string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, merchant)
}

// buildMerchantPrefixSQL returns the key expression of the merchant index for the SQL expression merchant.
func buildMerchantPrefixSQL(v *View, merchant string) string {
	if database.IsPostgres(v.tx) {
		return `lower(substr(` + merchant + `, 1, 24) COLLATE "C")`
	}
	return "lower(substr(" + merchant + ", 1, 24))"
}
