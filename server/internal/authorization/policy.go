package authorization

import (
	"context"
	"slices"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// Policies supplies the initial policy of a key or a consent, and stores changes to a policy.
type Policies struct {
	connections *connection.Store
	ledgers     *ledger.Store
}

// NewPolicies returns a Policies.
func NewPolicies(connections *connection.Store, ledgers *ledger.Store) *Policies {
	return &Policies{connections: connections, ledgers: ledgers}
}

// GetKeyDefaults returns the policy that a new API key starts from.
func (p *Policies) GetKeyDefaults(ctx context.Context, userID string) (connection.Policy, error) {
	return p.getInheritedPolicy(ctx, userID, connection.DefaultKeyRateLimit)
}

// GetConsentDefaults returns the policy that an unchanged consent form grants to clientID, and the
// client's existing connection or nil. The policy allows no changes, and never more than existing does.
func (p *Policies) GetConsentDefaults(ctx context.Context, userID, clientID string, offered api.Scopes) (
	policy connection.Policy, existing *connection.Connection, err error,
) {
	existing, err = p.connections.GetForClient(ctx, userID, clientID)
	if api.CodeOf(err) == api.CodeNotFound {
		policy, err = p.getInheritedPolicy(ctx, userID, connection.DefaultOAuthRateLimit)
		// A client that requests no ledger scope starts with the read scopes that it does request.
		if !slices.ContainsFunc(policy.Scopes, offered.Allow) {
			policy.Scopes = slices.DeleteFunc(slices.Clone(offered), api.Scope.IsWrite)
		}
		return policy, nil, err
	}
	if err != nil {
		return policy, nil, err
	}
	policy = existing.Policy
	policy.AllowChanges = false
	// An offered scope is selected if a granted scope implies it.
	policy.Scopes = slices.DeleteFunc(slices.Clone(offered), func(scope api.Scope) bool { return !existing.Policy.Scopes.Allow(scope) })
	return policy, existing, nil
}

// getInheritedPolicy returns the default policy with the privacy settings that the user
// chose last, without the exclusions of accounts and categories that no longer exist.
func (p *Policies) getInheritedPolicy(ctx context.Context, userID string, rateLimit int) (connection.Policy, error) {
	policy, err := p.connections.GetInitialPolicy(ctx, userID, rateLimit)
	if err != nil {
		return policy, err
	}
	settings := &policy.Privacy
	err = p.ledgers.Read(ctx, ledger.Owner(userID), func(v *ledger.View) error {
		settings.ExcludedAccounts = deleteUnknownIDs(settings.ExcludedAccounts, v.Account)
		settings.ExcludedCategories = deleteUnknownIDs(settings.ExcludedCategories, v.Category)
		return nil
	})
	DropUnusedExceptions(settings)
	return policy, err
}

func deleteUnknownIDs[T any](ids []string, find func(id string) (T, error)) []string {
	return slices.DeleteFunc(ids, func(id string) bool {
		_, err := find(id)
		return err != nil
	})
}

// DropUnusedExceptions clears ShowBalances and ShowUncategorized where they have no effect. Setting
// one would need no reauthentication, and it would weaken whatever the user hid later.
func DropUnusedExceptions(settings *privacy.Settings) {
	settings.ShowBalances = settings.ShowBalances && settings.BalancesLeakHiddenAmounts()
	settings.ShowUncategorized = settings.ShowUncategorized && len(settings.ExcludedCategories) > 0
}

// Update stores name and policy for current. It first calls reauthenticate if policy widens current's.
func (p *Policies) Update(ctx context.Context, current *connection.Connection, name string, policy connection.Policy, reauthenticate func() error) error {
	isWidening := policy.Widens(current.Policy)
	if isWidening {
		if err := reauthenticate(); err != nil {
			return err
		}
	}
	return p.connections.Update(ctx, current.UserID, current.ID, name, policy, isWidening)
}
