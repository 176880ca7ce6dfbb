package categorize

import "github.com/finfence/finfence/server/internal/ledger"

// UsesCategory reports whether a rule of the user assigns the category id.
func UsesCategory(v *ledger.View, id string) (bool, error) {
	var count int64
	err := v.DB.UserQuery().Model(&Rule{}).Where("category_id = ?", id).Count(&count).Error
	return count > 0, err
}
