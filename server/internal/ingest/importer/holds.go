package importer

import (
	"slices"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// editedHold is a pending row whose edits or exclusion must reach the row that replaces it.
type editedHold struct {
	*ledger.Transaction
	isEdited bool
	// excludedBy are the settings of the connections that exclude one of its categories.
	excludedBy []privacy.Settings
}

// hasEdits reports whether the user or a connection has changed t since it was imported.
func hasEdits(t *ledger.Transaction) bool {
	hasAnnotations := t.Bank != nil || t.Memo != "" || len(t.Tags) > 0 || t.IsSplit() || t.Location != api.Location{}
	return t.EditLevel != ledger.Unedited || t.Version > 1 && hasAnnotations
}

// isEditedOrHiddenByEdit is hasEdits, but also counts a move to an excluded category by a connection or a rule.
func (r *candidateLoader) isEditedOrHiddenByEdit(t *ledger.Transaction) bool {
	return hasEdits(t) || t.Version > 1 && len(r.findExclusions(t)) > 0
}

// findExclusions returns the settings that exclude one of t's categories.
func (r *candidateLoader) findExclusions(t *ledger.Transaction) (excludedBy []privacy.Settings) {
	for _, settings := range r.privacySettings {
		for line := range t.Lines() {
			excluded := settings.ExcludedCategories
			if line.Category != nil && (slices.Contains(excluded, line.Category.ID) || slices.Contains(excluded, line.Category.ParentID)) {
				excludedBy = append(excludedBy, settings)
			}
		}
	}
	return excludedBy
}

// newEditedHold returns nil unless t is pending, and is edited or excluded.
func (r *candidateLoader) newEditedHold(t *ledger.Transaction) *editedHold {
	if !t.Pending {
		return nil
	}
	hold := &editedHold{t, r.isEditedOrHiddenByEdit(t), r.findExclusions(t)}
	if !hold.isEdited && !hold.isExcluded() {
		return nil
	}
	return hold
}

func (hold *editedHold) isExcluded() bool { return len(hold.excludedBy) > 0 }

// passTo copies to t, a new row, what scope selects. The hold retains its own edits.
func (hold *editedHold) passTo(t *ledger.Transaction, scope dedupe.InheritanceScope) {
	if scope == dedupe.InheritAll {
		// The hold may be another purchase, so its date, amount and transfer pair are not copied.
		source := *hold.Transaction
		bank := source.GetBankValues()
		bank.Date = source.Date
		bank.Amount = source.Amount
		source.Bank = &bank
		source.Pair = ledger.Pair{}
		t.InheritEdits(&source)
		t.EditLevel = ledger.Unedited
	}
	showsUncategorized := slices.ContainsFunc(hold.excludedBy, func(s privacy.Settings) bool { return !s.HidesUncategorized() })
	switch {
	case scope == dedupe.InheritExclusion && !showsUncategorized:
		t.Category = nil
		t.Splits = nil
	case hold.isExcluded() || hold.EditLevel == ledger.CategoryEdited:
		t.InheritCategory(hold.Transaction)
	}
}
