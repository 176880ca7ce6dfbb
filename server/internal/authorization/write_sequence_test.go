package authorization_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/planningtest"
	"github.com/finfence/finfence/shared/api"
)

// TestWriteSequences_PreserveInvariants runs seeded random sequences of writes by the user and by agents, and checks the invariants in this file
// after each write. FF_TEST_SEQUENCES sets the number of seeds, and FF_TEST_SEED the first one.
func TestWriteSequences_PreserveInvariants(t *testing.T) {
	const stepCount = 50
	firstSeed, _ := strconv.Atoi(os.Getenv("FF_TEST_SEED"))
	seedCount, _ := strconv.Atoi(os.Getenv("FF_TEST_SEQUENCES"))
	successCounts := map[string]int{}
	for seed := firstSeed; seed < firstSeed+cmp.Or(seedCount, 10); seed++ {
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSequence(t, rand.New(rand.NewPCG(uint64(seed), 13)))
			for range stepCount {
				write := pick(s.random, writes)
				s.step = stepOutcome{}
				s.log = append(s.log, write.name)
				if write.run(s) {
					successCounts[write.name]++
				}
				s.checkInvariants()
			}
		})
		if !passed {
			return
		}
	}
	t.Log(successCounts)
	// The writes that undo a merge rarely succeed in the default number of seeds.
	require.True(t, seedCount > 0 || len(successCounts) >= len(writes)-3, "too few kinds of write succeeded")
}

// referencePattern matches the unique reference in the description of each generated purchase. It identifies the purchase
// in every row that lists it: a hold, its posted row, a copy in a duplicate account, or a row imported again.
var referencePattern = regexp.MustCompile(`REF[A-Z]{3}`)

// rowsByReference groups rows by the reference in their description.
type rowsByReference map[string][]api.Transaction

// stepOutcome records what the current write was entitled to do.
type stepOutcome struct {
	// isReauthenticated is set if the user confirmed a disclosure with the password.
	isReauthenticated bool
	// isUndo is set if the write was an undo, which may restore a deleted row.
	isUndo bool
	// isAccountMerge is set if the write was an account merge that combines duplicates.
	isAccountMerge bool
}

// userEdit contains the values that the user gave a purchase and that nobody has explicitly overwritten since.
type userEdit struct {
	memo       string
	tag        string
	categoryID string
	isSplit    bool
}

// observer is a connection with exclusions, and the references that those exclusions have hidden from it.
type observer struct {
	client *apptest.Client
	hidden map[string]bool
}

func (s *sequence) listRows(client *apptest.Client) rowsByReference {
	rows := rowsByReference{}
	page := apptest.Call(client, api.ListTransactions, apptest.Args{"page_size": 200})
	require.False(s.t, page.Pagination.HasMore)
	for _, row := range page.Data {
		reference := referencePattern.FindString(row.Description)
		rows[reference] = append(rows[reference], row)
	}
	return rows
}

func (s *sequence) failIf(condition bool, format string, args ...any) {
	if condition {
		s.t.Fatalf("invariant violated: %s\nwrites:\n%s", fmt.Sprintf(format, args...), strings.Join(s.log, "\n"))
	}
}

func (s *sequence) checkInvariants() {
	previous := s.rows
	s.rows = s.listRows(s.auditor)
	s.checkNoDisclosure(previous)
	s.followCombinedHolds(previous)
	s.checkUserEdits()
	s.checkDeletions()
	s.checkNoDoubleCounting()
	s.checkTotals()
}

// checkNoDisclosure asserts that no purchase that an exclusion hid, now or before it was removed, became visible unconfirmed.
func (s *sequence) checkNoDisclosure(previous rowsByReference) {
	for index, observer := range s.observers {
		visible := s.listRows(observer.client)
		excludesAccounts := len(observer.client.Connection.Policy.Privacy.ExcludedAccounts) > 0
		for reference := range visible {
			isNewCopy := s.isNewCopy(visible[reference][0], previous, excludesAccounts)
			s.failIf(observer.hidden[reference] && !s.step.isReauthenticated && !isNewCopy,
				"hidden row %s became visible to observer %d: %+v", reference, index, visible[reference])
		}
		if s.step.isReauthenticated {
			clear(observer.hidden)
		}
		// A row entered by hand leaves no record when it is removed, so the bank's row for it is a new row.
		for reference, rows := range previous {
			if s.rows[reference] == nil && rows[0].Source == string(ledger.FromManual) {
				delete(observer.hidden, reference)
			}
		}
		for reference, rows := range s.rows {
			// A row that is hidden only because it is uncategorized may become visible when it gets a category.
			isUncategorized := func(row api.Transaction) bool { return row.CategoryID == "" && len(row.Splits) == 0 }
			observer.hidden[reference] = visible[reference] == nil && (observer.hidden[reference] || excludesAccounts || !slices.ContainsFunc(rows, isUncategorized))
		}
	}
}

// isNewCopy reports whether the last write added row as a second account's record of a purchase. Such a row has its own
// account and category, and so its own visibility, except that a new account must start excluded if excludesAccounts is set.
func (s *sequence) isNewCopy(row api.Transaction, previous rowsByReference, excludesAccounts bool) bool {
	reference := referencePattern.FindString(row.Description)
	if len(s.rows[reference]) <= len(previous[reference]) {
		// A copy that was hidden only because it was uncategorized appears when it gets its first category.
		return !excludesAccounts && len(previous[reference]) > 1 && slices.ContainsFunc(previous[reference], func(old api.Transaction) bool {
			return old.ID == row.ID && old.CategoryID == "" && len(old.Splits) == 0
		})
	}
	if s.hasDuplicateAccount && strings.HasPrefix(reference, "REFM") {
		return true
	}
	isOldAccount := slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(previous))...), func(old api.Transaction) bool { return old.AccountID == row.AccountID })
	return len(previous[reference]) > 0 && (isOldAccount || !excludesAccounts)
}

// followCombinedHolds handles an edited hold that a merge combined with the next purchase at its merchant, which no matcher can
// distinguish from the hold's posting with a tip. It asserts that the surviving row has the hold's memo and tag.
func (s *sequence) followCombinedHolds(previous rowsByReference) {
	for reference, edit := range s.edits {
		if !s.step.isAccountMerge || s.rows[reference] != nil || len(previous[reference]) != 1 || !previous[reference][0].IsPending {
			continue
		}
		hold := previous[reference][0]
		isSurvivor := func(row api.Transaction) bool {
			holdMinor, postedMinor := planningtest.ParseCents(s.t, hold.Amount.Amount), planningtest.ParseCents(s.t, row.Amount.Amount)
			return !row.IsPending && row.Description[:3] == hold.Description[:3] && postedMinor < holdMinor && 100*postedMinor >= 135*holdMinor &&
				strings.Contains(row.Memo, edit.memo) && (edit.tag == "" || slices.Contains(row.Tags, edit.tag))
		}
		if slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(s.rows))...), isSurvivor) {
			delete(s.edits, reference)
		}
	}
}

func (s *sequence) checkUserEdits() {
	for reference, edit := range s.edits {
		rows := s.rows[reference]
		check := func(field string, isEdited bool, hasValue func(api.Transaction) bool) {
			s.failIf(isEdited && !slices.ContainsFunc(rows, hasValue), "the user's %s of %s vanished: expected %+v, have %+v", field, reference, edit, rows)
		}
		check("memo", edit.memo != "", func(row api.Transaction) bool { return strings.Contains(row.Memo, edit.memo) })
		check("tag", edit.tag != "", func(row api.Transaction) bool { return slices.Contains(row.Tags, edit.tag) })
		check("category", edit.categoryID != "", func(row api.Transaction) bool { return row.CategoryID == edit.categoryID })
		check("split", edit.isSplit, func(row api.Transaction) bool { return len(row.Splits) > 0 })
	}
}

func (s *sequence) checkDeletions() {
	for reference, deleted := range s.deletedRows {
		hasReturned := slices.ContainsFunc(s.rows[reference], func(row api.Transaction) bool { return row.AccountID == deleted.AccountID })
		s.failIf(hasReturned && !s.step.isUndo, "deleted row %s returned", reference)
		if len(s.rows[reference]) > 0 {
			delete(s.deletedRows, reference)
		}
	}
}

// checkNoDoubleCounting asserts that no account has two rows of one purchase. A voided row has no amount.
func (s *sequence) checkNoDoubleCounting() {
	for reference, rows := range s.rows {
		rowCounts := map[string]int{}
		for _, row := range rows {
			if planningtest.ParseCents(s.t, row.Amount.Amount) != 0 {
				rowCounts[row.AccountID]++
			}
			s.failIf(rowCounts[row.AccountID] > 1, "%s is counted twice in %s: %+v", reference, row.AccountName, rows)
		}
	}
}

// checkTotals compares the spending report with a sum of the listed rows, and the stored totals with the stored rows.
func (s *sequence) checkTotals() {
	differences := map[string]int64{}
	for _, row := range slices.Concat(slices.Collect(maps.Values(s.rows))...) {
		isIncome := row.CategoryID == "" && !strings.HasPrefix(row.Amount.Amount, "-")
		if len(row.Splits) == 0 && !row.IsTransfer && !isIncome {
			differences[row.CategoryID] += planningtest.ParseCents(s.t, row.Amount.Amount)
		}
		for _, line := range row.Splits {
			differences[line.CategoryID] += planningtest.ParseCents(s.t, line.Amount.Amount)
		}
	}
	for _, row := range apptest.Call(s.auditor, api.GetSpendingByCategory, apptest.Args{"start_date": "2026-01-01", "end_date": "2026-12-31"}).Data {
		differences[row.CategoryID] += planningtest.ParseCents(s.t, row.Amount)
	}
	for categoryID, difference := range differences {
		s.failIf(difference != 0, "the total of category %q differs from its rows by %d", categoryID, difference)
	}
	s.user.Read(func(v *ledger.View) error {
		mismatches, err := v.Totals.Compare()
		s.failIf(len(mismatches) > 0, "the stored totals differ from the rows: %v", mismatches)
		return err
	})
}
