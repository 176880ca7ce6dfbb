package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/shared/api"
)

// maxMismatchItems limits the items of one account. Older mismatches are combined into one.
const maxMismatchItems = 5

var (
	sameTransaction = review.Resolution{Name: "same_transaction", Label: "Same transaction"}
	bothReal        = review.Resolution{Name: "both_real", Label: "Both are real"}
	holdReleased    = review.Resolution{Name: "released", Label: "Stop counting it"}
	stillPending    = review.Resolution{Name: "still_pending", Label: "Keep counting it"}
)

// hasAllCategories reports whether v excludes no category. An item that compares rows discloses the rows that it was compared with.
func hasAllCategories(v *ledger.View) bool { return len(v.Privacy.ExcludedCategories) == 0 }

// NewPossibleDuplicateSource returns the source of the pairs of rows that an import or a sync could not decide.
func NewPossibleDuplicateSource() review.Source {
	return review.Source{
		Kind: review.PossibleDuplicate, Resolutions: []review.Resolution{sameTransaction, bothReal}, IsVisible: hasAllCategories,
		RequiredFields: []api.Field{api.FieldAmount, api.FieldMerchant}, Compute: listPossibleDuplicates, Resolve: resolvePossibleDuplicates,
	}
}

// listPossibleDuplicates returns an item for each group that still has a pair. Its TransactionIDs alternate existing and added rows.
func listPossibleDuplicates(v *ledger.View) (items []review.Item, err error) {
	var groups []duplicateGroup
	if err := v.DB.UserQuery().Find(&groups).Error; err != nil {
		return nil, err
	}
	for _, group := range groups {
		rows, err := v.TransactionsByID(slices.Concat(group.ExistingIDs, group.AddedIDs)...)
		if err != nil {
			return nil, err
		}
		item := review.Item{Key: group.ID, Reason: "Two sources list these rows with equal amounts and close dates, and both rows of each pair count. Is each pair one transaction?"}
		for i, id := range group.ExistingIDs {
			existing := rows[id]
			var added *ledger.Transaction
			if len(group.AddedIDs) > 0 {
				added = rows[group.AddedIDs[i]]
			} else if added, err = findSyncedCopy(v, existing, item.TransactionIDs); err != nil {
				return nil, err
			}
			if existing == nil || added == nil || existing.Account != added.Account || existing.IsVoided() || added.IsVoided() {
				continue
			}
			item.AccountIDs = []string{added.Account.ID}
			item.Currency = added.Account.Currency
			item.Date = max(item.Date, added.Date)
			item.Amount += added.Amount
			item.TransactionIDs = append(item.TransactionIDs, existing.ID, added.ID)
		}
		if len(item.TransactionIDs) > 0 {
			items = append(items, item)
		}
	}
	return items, nil
}

// findSyncedCopy returns a feed's row near t that has t's amount and is not among usedIDs, or nil.
func findSyncedCopy(v *ledger.View, t *ledger.Transaction, usedIDs []string) (*ledger.Transaction, error) {
	if t == nil {
		return nil, nil
	}
	bank := t.GetBankValues()
	rows, err := v.ListTransactions(ledger.Filter{
		Account: t.Account, Source: ledger.FromBankSync, Start: bank.Date.AddDays(-dedupe.MaxShiftDays), End: bank.Date.AddDays(dedupe.MaxShiftDays),
	}, 0)
	for _, row := range slices.Backward(rows) {
		if row.ID != t.ID && row.GetBankValues().Amount == bank.Amount && !slices.Contains(usedIDs, row.ID) {
			return row, err
		}
	}
	return nil, err
}

// resolvePossibleDuplicates merges each added row into its existing row, which inherits its edits and source records.
func resolvePossibleDuplicates(v *ledger.View, _ review.Item, rows []*ledger.Transaction, resolution string) (err error) {
	if resolution != sameTransaction.Name {
		return nil
	}
	p := &mergePlan{MergePreview: MergePreview{Into: rows[0].Account}, versions: map[string]int{}}
	if p.classifier, err = categorize.Load(v); err != nil {
		return err
	}
	duplicates := map[string]*ledger.Transaction{}
	var duplicateIDs []string
	for both := range slices.Chunk(rows, 2) {
		survivor, duplicate := both[0], both[1]
		if survivor.Source == ledger.FromBankSync && duplicate.Source == ledger.FromBankSync {
			survivor, duplicate = duplicate, survivor // the feed now lists only the added row, and would add it again
		}
		p.planInheritance(ledger.DuplicatePair{SurvivorID: survivor.ID, DuplicateID: duplicate.ID}, survivor, duplicate)
		duplicates[survivor.ID] = duplicate
		duplicateIDs = append(duplicateIDs, duplicate.ID)
		shift := reconcile.DateShift{
			TransactionID: survivor.ID, Amount: duplicate.GetBankValues().Amount,
			LedgerDate: survivor.GetBankValues().Date, SourceDate: duplicate.GetBankValues().Date,
		}
		if err := reconcile.SaveDateShifts(v, survivor.Account, duplicate.BatchNum, []reconcile.DateShift{shift}); err != nil {
			return err
		}
	}
	if err := p.authorize(v); err != nil {
		return err
	}
	if err := copySourceRecords(v, duplicates); err != nil {
		return err
	}
	inheritingRows, err := loadPairs(v, p.inheritingPairs)
	if err != nil {
		return err
	}
	if err := p.saveSurvivors(v, p.inheritingPairs, inheritingRows); err != nil {
		return err
	}
	return deleteRows(v, duplicateIDs)
}

func deleteRows(v *ledger.View, ids []string) error {
	rowsByID, err := v.TransactionsByID(ids...)
	if err != nil {
		return err
	}
	return v.Delete(slices.Collect(maps.Values(rowsByID))...)
}

// CountPossibleDuplicates returns the number of pairs in the open items that v can see, by account id.
func CountPossibleDuplicates(v *ledger.View) (map[string]int, error) {
	items, err := review.NewService(NewPossibleDuplicateSource()).ListItems(v, nil, review.PossibleDuplicate)
	counts := map[string]int{}
	for _, item := range items {
		counts[item.AccountIDs[0]] += len(item.TransactionIDs) / 2
	}
	return counts, err
}

// NewBalanceMismatchSource returns the source of the differences between stated balances and rows. An item closes when the rows
// are corrected.
func NewBalanceMismatchSource() review.Source {
	return review.Source{Kind: review.BalanceMismatch, Scope: api.AccountsRead, IsVisible: reconcile.IsVisible, Compute: listBalanceMismatches}
}

func listBalanceMismatches(v *ledger.View) (items []review.Item, err error) {
	results, err := reconcile.CheckAccounts(v)
	for _, account := range v.Accounts() {
		mismatches := slices.Clone(results[account.ID].Mismatches)
		for ; len(mismatches) > maxMismatchItems; mismatches = mismatches[1:] {
			mismatches[1].From = mismatches[0].From
			mismatches[1].Amount += mismatches[0].Amount
		}
		for _, mismatch := range mismatches {
			items = append(items, review.Item{
				Key: fmt.Sprint(account.ID, " ", mismatch.To, " ", mismatch.Amount), Date: mismatch.To,
				Amount: mismatch.Amount, Currency: account.Currency, AccountIDs: []string{account.ID},
				Reason: fmt.Sprintf("The rows do not lead from the bank's balance on %s to its balance on %s. "+
					"Import a statement for those dates, or look for a missing or repeated row.", mismatch.From, mismatch.To),
			})
		}
	}
	return items, err
}

// NewStalePendingSource returns the source of the imported pending rows that later data has passed without ending them.
func NewStalePendingSource() review.Source {
	return review.Source{
		Kind: review.StalePending, Resolutions: []review.Resolution{holdReleased, stillPending}, IsVisible: hasAllCategories,
		RequiredFields: []api.Field{api.FieldMerchant}, Compute: listStalePendingRows, Resolve: resolveStalePendingRow,
	}
}

func listStalePendingRows(v *ledger.View) (items []review.Item, err error) {
	holds, err := v.ListTransactions(ledger.Filter{Pending: new(true)}, 0)
	if err != nil {
		return nil, err
	}
	for _, hold := range holds {
		// A linked feed reports the end of its own holds.
		if hold.IsVoided() || hold.Source != ledger.FromImport && (hold.Source != ledger.FromBankSync || hold.Account.BankLinkID != "") {
			continue
		}
		isPassed, err := isPassedByLaterRows(v, hold)
		if err != nil {
			return nil, err
		}
		if isPassed {
			items = append(items, review.Item{
				Key: hold.ID, Date: hold.Date, Amount: hold.Amount, Currency: hold.Account.Currency, Merchant: hold.Merchant,
				AccountIDs: []string{hold.Account.ID}, TransactionIDs: []string{hold.ID},
				Reason: "This pending row still counts, but later rows suggest that it has posted or was released.",
			})
		}
	}
	return items, nil
}

// isPassedByLaterRows reports whether hold's account has a posted row dated more than dedupe.MaxPendingDays after it, or a later
// import has brought a posted row of its merchant.
func isPassedByLaterRows(v *ledger.View, hold *ledger.Transaction) (bool, error) {
	date := hold.GetBankValues().Date
	for t, err := range v.Transactions(ledger.Filter{Account: hold.Account, Pending: new(false), Start: date}) {
		if err != nil {
			return false, err
		}
		isSameMerchant := ledger.MerchantKey(t.Merchant) == ledger.MerchantKey(hold.Merchant)
		if t.Source != ledger.FromManual && (t.Date > date.AddDays(dedupe.MaxPendingDays) || isSameMerchant && t.BatchNum > hold.BatchNum) {
			return true, nil
		}
	}
	return false, nil
}

// resolveStalePendingRow voids a released hold, which preserves its edits for a posting that may still arrive.
func resolveStalePendingRow(v *ledger.View, _ review.Item, rows []*ledger.Transaction, resolution string) error {
	if resolution != holdReleased.Name {
		return nil
	}
	rows[0].Void()
	return v.Save(rows[0])
}
