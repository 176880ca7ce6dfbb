package ledger

import (
	"context"
	"errors"
	"slices"

	"github.com/finfence/finfence/server/internal/access/privacy"
)

// ErrDisclosure matches the error of a write by the user that would move rows out
// of a connection's exclusion. It is not an *api.Error, so that code which skips
// rejected items, such as undo, stops and lets the user confirm.
var ErrDisclosure = errors.New("the change would show hidden transactions to a connection, and must be confirmed in the dashboard")

// Authorizer applies the policies of a user's connections to the ledger's writes.
// Each method runs in the transaction of v.
type Authorizer interface {
	// AuthorizeMoves returns an error unless the caller in ctx may make every one of moves.
	AuthorizeMoves(ctx context.Context, v *View, moves []Move) error
	// IsDisclosure reports whether move takes rows out of any connection's exclusion.
	IsDisclosure(v *View, move Move) (bool, error)
	// ExcludeNewAccount is called when account becomes visible for the first time.
	ExcludeNewAccount(v *View, account *Account) error
	// ListPrivacySettings returns the settings of each connection that is neither revoked nor expired.
	ListPrivacySettings(v *View) ([]privacy.Settings, error)
}

// Location contains all that decides whether a policy excludes a row or a split line.
// An empty field matches no exclusion.
type Location struct {
	AccountID        string
	CategoryID       string
	ParentCategoryID string
	// IsAnyAccount and IsAnyCategory match every exclusion of their kind, for rows of unknown origin.
	IsAnyAccount  bool
	IsAnyCategory bool
}

// Move is a change of location for any number of rows.
type Move struct{ From, To Location }

func locateCategory(category *Category) Location {
	if category == nil {
		return Location{}
	}
	return Location{CategoryID: category.ID, ParentCategoryID: category.ParentID}
}

func locateLine(t *Transaction, line SplitLine) Location {
	location := locateCategory(line.Category)
	location.AccountID = t.Account.ID
	return location
}

// listMoves returns each move that may have turned before into after. Split lines have no
// identity, so every line that is gone is taken to have moved to every line that is new.
func listMoves(before, after *Transaction) (moves []Move) {
	oldLines := slices.Collect(before.Lines())
	newLines := slices.Collect(after.Lines())
	hasSameCategories := slices.EqualFunc(oldLines, newLines, func(a, b SplitLine) bool { return getCategoryNum(a.Category) == getCategoryNum(b.Category) })
	// Only the bank changes the total of a split row, and the lines follow it.
	if hasSameCategories && (!after.IsSplit() || after.Amount != before.Amount) && after.Account.ID == before.Account.ID {
		return nil
	}
	removed := slices.Clone(oldLines)
	var added []SplitLine
	for _, line := range newLines {
		if index := slices.IndexFunc(removed, func(old SplitLine) bool { return areLinesEqual(old, line) }); index >= 0 {
			removed = slices.Delete(removed, index, index+1)
			moves = append(moves, Move{locateLine(before, line), locateLine(after, line)})
		} else {
			added = append(added, line)
		}
	}
	// Even an added line of zero shows the row's date and merchant.
	if len(removed) == 0 {
		removed = oldLines
	}
	for _, from := range removed {
		for _, to := range added {
			moves = append(moves, Move{locateLine(before, from), locateLine(after, to)})
		}
	}
	return moves
}

// authorizeMoves passes to the Authorizer those of moves that it has not yet allowed in v.
func (s DisclosureService) authorizeMoves(moves ...Move) error {
	moves = slices.DeleteFunc(moves, func(move Move) bool { return move.From == move.To || s.view.authorizedMoves[move] })
	if len(moves) == 0 {
		return nil
	}
	if err := s.view.store.authorizer.AuthorizeMoves(s.view.tx.Statement.Context, s.view, moves); err != nil {
		return err
	}
	for _, move := range moves {
		s.view.authorizedMoves[move] = true
	}
	return nil
}

// authorizeEdit checks the change from before to after, both with all their split lines.
// A publishing batch has no user to ask, so there after reverts to the categories of before.
func (s DisclosureService) authorizeEdit(before, after *Transaction) error {
	err := s.AuthorizeReplacement(before, after)
	if s.view.isPublishing && errors.Is(err, ErrDisclosure) {
		after.InheritCategory(before)
		return s.AuthorizeReplacement(before, after)
	}
	return err
}

// AuthorizeReplacement checks that the content of replaced may appear in replacement.
func (s DisclosureService) AuthorizeReplacement(replaced, replacement *Transaction) error {
	return s.authorizeMoves(listMoves(replaced, replacement)...)
}

// authorizeAccountMove checks that all rows of from may move to into.
func (s DisclosureService) authorizeAccountMove(from, into *Account) error {
	return s.authorizeMoves(Move{Location{AccountID: from.ID}, Location{AccountID: into.ID}})
}

// authorizeAccountUnmerge checks the undo of merge. Each duplicate returns in its own
// category, although its survivor may be in any other.
func (s DisclosureService) authorizeAccountUnmerge(merge *AccountMerge) error {
	hasDuplicates := len(s.view.Merges.listDuplicatesAliasNums(merge)) > 0
	return s.authorizeMoves(Move{Location{AccountID: merge.IntoID, IsAnyCategory: hasDuplicates}, Location{AccountID: merge.FromID}})
}

// AuthorizeBankHistory checks that a bank feed may bring its history to account. The
// history may be that of an excluded account, through an earlier link or a file.
func (s DisclosureService) AuthorizeBankHistory(account *Account) error {
	return s.authorizeMoves(Move{Location{IsAnyAccount: true}, Location{AccountID: account.ID}})
}

// AuthorizeReimport checks that rows may be added to account again. Their earlier
// copies may have been moved to any category, and the new ones will not be.
func (s DisclosureService) AuthorizeReimport(account *Account) error {
	return s.authorizeMoves(Move{Location{IsAnyCategory: true}, Location{AccountID: account.ID}})
}

// AuthorizeCategoryOverride checks that rows of any category may move to into.
func (s DisclosureService) AuthorizeCategoryOverride(into *Category) error {
	return s.authorizeMoves(Move{Location{IsAnyCategory: true}, locateCategory(into)})
}

// AuthorizeCategoryMove checks that all rows of from may move to into. Nil is uncategorized.
func (s DisclosureService) AuthorizeCategoryMove(from, into *Category) error {
	return s.authorizeMoves(Move{locateCategory(from), locateCategory(into)})
}

// IsCategoryMoveDisclosure reports whether any connection excludes from but not into. Nil is uncategorized.
func (s DisclosureService) IsCategoryMoveDisclosure(from, into *Category) (bool, error) {
	return s.view.store.authorizer.IsDisclosure(s.view, Move{locateCategory(from), locateCategory(into)})
}

// IsCategoryExcluded reports whether any connection excludes category or its parent.
func (s DisclosureService) IsCategoryExcluded(category *Category) (bool, error) {
	return s.IsCategoryMoveDisclosure(category, nil)
}

// IsAccountExcluded reports whether any connection excludes account.
func (s DisclosureService) IsAccountExcluded(account *Account) (bool, error) {
	return s.view.store.authorizer.IsDisclosure(s.view, Move{From: Location{AccountID: account.ID}})
}

// ListPrivacySettings returns the settings of each of the user's connections that is neither revoked nor expired.
func (s DisclosureService) ListPrivacySettings() ([]privacy.Settings, error) {
	return s.view.store.authorizer.ListPrivacySettings(s.view)
}
