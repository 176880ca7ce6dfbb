// Package authorization decides which changes need the user's reauthentication:
// ledger writes that would show hidden rows to a connection, and changes that widen
// a connection's policy. It also supplies the policy that a new connection starts from.
package authorization

import (
	"context"
	"slices"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// WriteAuthorizer implements ledger.Authorizer. It reads the connections in the
// write's transaction, which holds the user's lock, so no policy can change meanwhile.
type WriteAuthorizer struct{}

// DisclosureError rejects a write by the user until WithConfirmation names all of Connections.
type DisclosureError struct {
	// Connections are those that the write would show rows to, and those already confirmed.
	Connections []*connection.Connection
}

func (*DisclosureError) Error() string { return ledger.ErrDisclosure.Error() }

func (*DisclosureError) Unwrap() error { return ledger.ErrDisclosure }

type confirmationKey struct{}

// WithConfirmation returns a context whose writes may show hidden rows to the connections
// with connectionIDs. The caller must have reauthenticated the user for this request.
func WithConfirmation(ctx context.Context, connectionIDs []string) context.Context {
	return context.WithValue(ctx, confirmationKey{}, connectionIDs)
}

// AuthorizeMoves rejects moves if one takes rows out of the exclusion of an unconfirmed connection.
// The error is a *DisclosureError for the user. For a connection it is FORBIDDEN, and names nothing.
func (WriteAuthorizer) AuthorizeMoves(ctx context.Context, v *ledger.View, moves []ledger.Move) error {
	connections, err := loadLiveConnections(v)
	if err != nil {
		return err
	}
	confirmedIDs, _ := ctx.Value(confirmationKey{}).([]string)
	isConfirmed := func(c *connection.Connection) bool { return slices.Contains(confirmedIDs, c.ID) }
	needsConfirmation := func(c *connection.Connection) bool { return !isConfirmed(c) && isDisclosedTo(c, moves...) }
	if !slices.ContainsFunc(connections, needsConfirmation) {
		return nil
	}
	if v.ConnectionID != "" {
		return api.Errorf(api.CodeForbidden, "Only the user can make this change, in the dashboard.")
	}
	// A write stops at its first rejected move, so a second rejection must repeat the first one's connections.
	return &DisclosureError{slices.DeleteFunc(connections, func(c *connection.Connection) bool { return !isConfirmed(c) && !needsConfirmation(c) })}
}

// IsDisclosure reports whether move takes rows out of the exclusion of any live connection.
func (WriteAuthorizer) IsDisclosure(v *ledger.View, move ledger.Move) (bool, error) {
	connections, err := loadLiveConnections(v)
	return slices.ContainsFunc(connections, func(c *connection.Connection) bool { return isDisclosedTo(c, move) }), err
}

// ExcludeNewAccount excludes account from each connection that excludes any account, because
// it may be an excluded account under another name. Revoked connections count, since the next
// connection may inherit their settings.
func (WriteAuthorizer) ExcludeNewAccount(v *ledger.View, account *ledger.Account) error {
	if account.Provider == ledger.TestPurchasesProvider { // it never contains a bank's rows
		return nil
	}
	connections, err := connection.LoadAll(v.DB.Tx(), v.UserID)
	if err != nil {
		return err
	}
	for _, c := range connections {
		if len(c.Policy.Privacy.ExcludedAccounts) == 0 || c.ID == v.ConnectionID {
			continue
		}
		if err := connection.ExcludeAccount(v.DB.Tx(), c, account.ID); err != nil {
			return err
		}
	}
	return nil
}

// ListPrivacySettings returns the settings of each live connection.
func (WriteAuthorizer) ListPrivacySettings(v *ledger.View) ([]privacy.Settings, error) {
	connections, err := loadLiveConnections(v)
	settings := make([]privacy.Settings, len(connections))
	for i, c := range connections {
		settings[i] = c.Policy.Privacy
	}
	return settings, err
}

func loadLiveConnections(v *ledger.View) ([]*connection.Connection, error) {
	connections, err := v.Memoize("connections", func() ([]*connection.Connection, error) { return connection.LoadAll(v.DB.Tx(), v.UserID) })
	return slices.DeleteFunc(slices.Clone(connections), func(c *connection.Connection) bool { return c.HasEnded(v.Now()) }), err
}

// isDisclosedTo reports whether one of moves leaves the exclusions of c. A move to uncategorized
// counts even if c hides uncategorized rows, because giving such a row a category does not.
func isDisclosedTo(c *connection.Connection, moves ...ledger.Move) bool {
	return slices.ContainsFunc(moves, func(move ledger.Move) bool {
		return isExcluded(c.Policy.Privacy, move.From) && !isExcluded(c.Policy.Privacy, move.To)
	})
}

func isExcluded(settings privacy.Settings, location ledger.Location) bool {
	return location.IsAnyAccount && len(settings.ExcludedAccounts) > 0 ||
		location.IsAnyCategory && len(settings.ExcludedCategories) > 0 ||
		slices.Contains(settings.ExcludedAccounts, location.AccountID) ||
		slices.Contains(settings.ExcludedCategories, location.CategoryID) ||
		slices.Contains(settings.ExcludedCategories, location.ParentCategoryID)
}
