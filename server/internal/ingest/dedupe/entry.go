// Package dedupe decides which incoming rows of a file or a bank feed an account already contains. It uses no storage: the
// importer loads the existing rows and applies the result.
package dedupe

import (
	"hash/maphash"
	"strings"

	"github.com/google/uuid"

	"github.com/finfence/finfence/shared/money"
)

// minStableIDLength is the length of the shortest bank id that is not a row number within one file.
const minStableIDLength = 5

// Entry contains the fields of an existing or incoming row that matching compares. They have the source's values, regardless of
// the user's edits.
type Entry struct {
	*Source
	ID          uuid.UUID // set for an existing row
	Text        string
	Amount      int64
	bankID      uint64 // a hash, or zero for none
	Day         int32
	IsPending   bool
	hasStableID bool
	// IsFromSourceRecord indicates that the values are those of a source other than the one that created the row.
	IsFromSourceRecord bool
	// isCorrection indicates that an incoming row corrects the existing row that it matched.
	isCorrection bool
	// IsDeleted indicates a tombstone, and IsVoided an edited row that its bank cancelled.
	IsDeleted, IsVoided bool
	// IsEditedHold and IsExcludedHold indicate a pending row whose edits or exclusion must reach the row that replaces it.
	IsEditedHold, IsExcludedHold bool
}

// Source describes the file, feed or manual entry that some rows came from.
type Source struct {
	// Period is the range of the feed, or of the file and the adjacent files with its layout.
	Period DayRange
	// AsOf is the last day on which a pending row was known to be pending.
	AsOf int32
	// IsSameOrigin indicates the same file layout or feed as the incoming rows.
	IsSameOrigin     bool
	IsFeed, IsManual bool
}

// Candidates contains an account's rows near the dates of some incoming rows.
type Candidates struct {
	Entries []Entry
	// Coverage contains the ranges of the account's files and feed.
	Coverage []CoverageRange
	// FeedPeriod is the range from the first to the last posted row of the account's feed.
	FeedPeriod   DayRange
	FeedCoverage FeedCoverage
	// AlternateDays contains both dates of each posted row that two sources date differently.
	AlternateDays []AmountDay
}

// AmountDay is an amount on one day.
type AmountDay struct {
	Amount int64
	Day    int32
}

var hashSeed = maphash.MakeSeed()

// SetBankID sets the id that the bank assigned to e.
func (e *Entry) SetBankID(id string) {
	e.bankID = hashBankID(id)
	e.hasStableID = IsStableID(id)
}

// IsStableID reports whether id is long enough to identify one transaction across files.
func IsStableID(id string) bool { return len(strings.TrimLeft(id, "0")) >= minStableIDLength }

func hashBankID(id string) uint64 {
	if id == "" {
		return 0
	}
	return maphash.String(hashSeed, id)
}

// HasUpdateFor reports whether e, an incoming row, has new values for existing, the row that it matched.
func (e *Entry) HasUpdateFor(existing *Entry) bool {
	if existing.IsPending != e.IsPending {
		return existing.IsPending
	}
	isChanged := e.Amount != existing.Amount || e.Day != existing.Day && !existing.IsFromSourceRecord
	return e.isCorrection || existing.IsSameOrigin && (existing.IsPending || existing.IsFeed) && isChanged
}

// NeedsSourceRecord reports whether the values of e, which matched existing, must be stored. A feed lists the same rows in every
// sync, so its unchanged rows are not stored again.
func (e *Entry) NeedsSourceRecord(existing *Entry) bool {
	if !existing.IsFeed || !existing.IsSameOrigin {
		return true
	}
	return existing.IsFromSourceRecord && (e.Amount != existing.Amount || e.Day != existing.Day || e.bankID != existing.bankID)
}

func (e *Entry) hashText() uint64 { return maphash.String(hashSeed, NormalizeText(e.Text)) }

// NormalizeText returns text in upper case, without the numbers that the ledger masks.
func NormalizeText(text string) string { return strings.ToUpper(money.MaskIBANsAndCards(text)) }
