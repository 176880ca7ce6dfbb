package connection

import (
	"slices"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// Rate limits, in calls per minute.
const (
	DefaultKeyRateLimit   = 30
	DefaultOAuthRateLimit = 120
	MaxRateLimit          = 1_000_000
)

// Policy is the permissions and limits that the user sets for a connection.
type Policy struct {
	Scopes       api.Scopes       `json:"scopes"`
	AllowChanges bool             `json:"allow_changes"`
	Privacy      privacy.Settings `json:"privacy"`
	// RateLimit is in calls per minute, across all transports and replicas.
	RateLimit int            `json:"rate_limit"`
	Spending  SpendingLimits `json:"spending"`
}

// SpendingLimits bound purchases, in minor units.
type SpendingLimits struct {
	Currency    money.Currency `json:"currency"`
	PerPurchase int64          `json:"per_purchase"`
	// PerDay covers the last 24 hours, and PerMonth the last 30 days.
	PerDay   int64 `json:"per_day"`
	PerMonth int64 `json:"per_month"`
}

// DefaultSpending applies until the user sets other limits.
var DefaultSpending = SpendingLimits{Currency: "USD", PerPurchase: 200_00, PerDay: 500_00, PerMonth: 2000_00}

// Widens reports whether l allows a purchase that before did not.
func (l SpendingLimits) Widens(before SpendingLimits) bool {
	return l.Currency != before.Currency || l.PerPurchase > before.PerPurchase || l.PerDay > before.PerDay || l.PerMonth > before.PerMonth
}

// NewDefaultPolicy returns a read-only policy with the ledger scopes and rateLimit.
func NewDefaultPolicy(rateLimit int) Policy {
	return Policy{Scopes: slices.Clone(api.LedgerReads), RateLimit: rateLimit, Spending: DefaultSpending}
}

// NewFullAccessPolicy returns a policy with every scope, changes allowed and rateLimit.
func NewFullAccessPolicy(rateLimit int) Policy {
	return Policy{Scopes: slices.Clone(api.AllScopes), AllowChanges: true, RateLimit: rateLimit, Spending: DefaultSpending}
}

// Authorize returns an error if the policy denies op. Both the tool list and each call use it, so they are consistent.
func (p Policy) Authorize(op *api.Operation) *api.Error {
	switch {
	case !p.Scopes.Allow(op.Scope):
		return api.Errorf(api.CodeScopeDenied, "This connection lacks the scope %s. The user can grant it in the dashboard, under Agents.", op.Scope).
			With("scope", op.Scope)
	case op.Scope.IsWrite() && !p.AllowChanges:
		return api.Errorf(api.CodeWritesDisabled, "Allow changes is off for this connection. The user can turn it on in the dashboard, under Agents.")
	case p.Privacy.HidesAny(op.RequiredFields...), p.Privacy.HidesAll(op.RequiredAnyField...), op.RequiresUnfilteredLedger && p.Privacy.HasExclusions():
		return api.Errorf(api.CodeDataExcluded, "The user's privacy settings keep what %s needs from this connection.", op.Name)
	}
	return nil
}

// ListTools returns the names of the operations that the policy allows, in catalog order.
func (p Policy) ListTools() []string {
	names := []string{}
	for _, op := range api.Catalog() {
		if p.Authorize(op) == nil {
			names = append(names, op.Name)
		}
	}
	return names
}

// Widens reports whether p allows anything that before did not. Such a change requires reauthentication.
func (p Policy) Widens(before Policy) bool {
	return slices.ContainsFunc(p.Scopes, func(scope api.Scope) bool { return !before.Scopes.Allow(scope) }) ||
		p.AllowChanges && !before.AllowChanges ||
		p.RateLimit > before.RateLimit ||
		p.Privacy.Reveals(before.Privacy) ||
		p.Spending.Widens(before.Spending)
}

func (p Policy) clone() Policy {
	p.Scopes = slices.Clone(p.Scopes)
	p.Privacy.Hidden = slices.Clone(p.Privacy.Hidden)
	p.Privacy.ExcludedAccounts, p.Privacy.ExcludedCategories = slices.Clone(p.Privacy.ExcludedAccounts), slices.Clone(p.Privacy.ExcludedCategories)
	return p
}

func (p Policy) validate() error {
	if _, unknown := api.ParseScopes(p.Scopes.String()); len(unknown) > 0 {
		return api.Invalid("scopes", "%q is not a scope. The scopes are: %s.", unknown[0], api.AllScopes)
	}
	for _, field := range p.Privacy.Hidden {
		if !slices.Contains(api.AllFields, field) {
			return api.Invalid("hidden", "%q is not a field that can be hidden. The fields are: %v.", field, api.AllFields)
		}
	}
	if p.RateLimit < 1 || p.RateLimit > MaxRateLimit {
		return api.Invalid("rate_limit", "The rate limit must be from 1 to %d calls a minute.", MaxRateLimit)
	}
	if _, err := money.ParseCurrency(string(p.Spending.Currency)); err != nil {
		return api.Invalid("spending", "The spending limits need a currency: %v.", err)
	}
	if min(p.Spending.PerPurchase, p.Spending.PerDay, p.Spending.PerMonth) < 0 {
		return api.Invalid("spending", "A spending limit cannot be negative.")
	}
	return nil
}
