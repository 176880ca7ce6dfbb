// Package privacy defines a connection's hidden fields and exclusions, and redacts hidden fields from results. Ledger views apply
// the exclusions.
package privacy

import (
	"slices"

	"github.com/finfence/finfence/shared/api"
)

// Settings are the privacy settings of one connection. The zero value hides nothing.
type Settings struct {
	Hidden             []api.Field `json:"hidden,omitempty"`
	ExcludedAccounts   []string    `json:"excluded_accounts,omitempty"`
	ExcludedCategories []string    `json:"excluded_categories,omitempty"`
	// ShowBalances keeps balances visible although they include hidden amounts.
	ShowBalances bool `json:"show_balances,omitempty"`
	// ShowUncategorized keeps uncategorized rows visible although they may belong to an excluded category.
	ShowUncategorized bool `json:"show_uncategorized,omitempty"`
}

// Hides reports whether field is hidden, either explicitly or because it would disclose hidden data.
func (s Settings) Hides(field api.Field) bool {
	switch {
	case slices.Contains(s.Hidden, field):
		return true
	case field == api.FieldDescription:
		return slices.Contains(s.Hidden, api.FieldMerchant)
	case field == api.FieldBalance:
		return s.BalancesLeakHiddenAmounts() && !s.ShowBalances
	}
	return false
}

// HidesAny reports whether any of fields is hidden.
func (s Settings) HidesAny(fields ...api.Field) bool { return slices.ContainsFunc(fields, s.Hides) }

// HidesAll reports whether fields is non-empty and all of them are hidden.
func (s Settings) HidesAll(fields ...api.Field) bool {
	return len(fields) > 0 && !slices.ContainsFunc(fields, func(field api.Field) bool { return !s.Hides(field) })
}

// BalancesLeakHiddenAmounts reports whether a balance includes amounts that the connection cannot see.
func (s Settings) BalancesLeakHiddenAmounts() bool {
	return len(s.ExcludedCategories) > 0 || slices.Contains(s.Hidden, api.FieldAmount)
}

// HidesUncategorized reports whether uncategorized transactions are excluded.
func (s Settings) HidesUncategorized() bool {
	return len(s.ExcludedCategories) > 0 && !s.ShowUncategorized
}

// HasExclusions reports whether any account or category is excluded.
func (s Settings) HasExclusions() bool { return len(s.ExcludedAccounts)+len(s.ExcludedCategories) > 0 }

// ShowsAllSpending reports whether the connection can see every merchant and amount. If not, it sees only the
// quotes, card decisions and bookings that it created.
func (s Settings) ShowsAllSpending() bool {
	return !s.HasExclusions() && !s.HidesAny(api.FieldMerchant, api.FieldAmount)
}

// Reveals reports whether s shows anything that before hides or excludes.
func (s Settings) Reveals(before Settings) bool {
	hasRemovedID := func(oldIDs, newIDs []string) bool {
		return slices.ContainsFunc(oldIDs, func(id string) bool { return !slices.Contains(newIDs, id) })
	}
	return slices.ContainsFunc(api.AllFields, func(field api.Field) bool { return before.Hides(field) && !s.Hides(field) }) ||
		hasRemovedID(before.ExcludedAccounts, s.ExcludedAccounts) ||
		hasRemovedID(before.ExcludedCategories, s.ExcludedCategories) ||
		before.HidesUncategorized() && !s.HidesUncategorized()
}
