package importer

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/reconcile"
	"github.com/finfence/finfence/server/internal/planning/networth"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

const kindImport = "import"

// reversal records what an import changed besides adding rows and balances.
type reversal struct {
	Accounts      []string         `json:"accounts,omitempty"`   // created
	Categories    []string         `json:"categories,omitempty"` // created, parents first
	BoundAccounts []accountState   `json:"described,omitempty"`
	Dropped       []droppedRow     `json:"dropped,omitempty"`
	Voided        []string         `json:"voided,omitempty"`
	Portfolios    []portfolioState `json:"portfolios,omitempty"`
}

// accountState is an account before it was bound to an account number.
type accountState struct {
	ID          string `json:"id"`
	Mask        string `json:"mask"`
	Institution string `json:"institution"`
}

// droppedRow is a pending or corrected row that was deleted, in the form that the ledger restores.
type droppedRow struct {
	ID    string          `json:"id"`
	State json.RawMessage `json:"state"`
	// SourceRecords contains the row's own record and then the others, in order of preference.
	SourceRecords []sourceRecord `json:"listings"`
}

// portfolioState is an account's holdings before those of ReplacedOn.
type portfolioState struct {
	AccountID  string             `json:"account_id"`
	ReplacedOn money.Date         `json:"replaced_on"`
	Holdings   []networth.Holding `json:"holdings"`
}

// Undo removes import id: its balances, and its rows except those that the user edited
// or that another import or a sync also listed. It also removes the accounts and
// categories that the import created, unless they are in use. keptRowCount is the
// number of rows that remain only because the user edited them.
func (im *Importer) Undo(ctx context.Context, userID, id string) (keptRowCount int, err error) {
	var record *Record
	err = im.ledgers.Read(ctx, ledger.Owner(userID), func(v *ledger.View) (err error) {
		record, err = getActiveRecord(v, id)
		return err
	})
	if err != nil {
		return 0, err
	}
	if keptRowCount, err = im.withdrawRows(ctx, record); err != nil {
		return 0, err
	}
	// The rows are hidden already, and SweepBatches deletes any that a failure leaves.
	// Accounts are removed afterwards, because deleting one cascades to its rows.
	ctx = context.WithoutCancel(ctx)
	err = im.purgeBatch(ctx, userID, record.BatchNum)
	if err == nil {
		err = im.ledgers.Write(ctx, ledger.Owner(userID), record.removeCreated)
	}
	if err != nil {
		slog.WarnContext(ctx, "delete an undone import's rows and accounts", "error", err)
	}
	return keptRowCount, nil
}

// Restorers returns the restorers that undo a connection's imports, and its changes to rows that imports may have listed since.
func (im *Importer) Restorers() map[string]ledger.Restorer {
	return map[string]ledger.Restorer{ledger.KindTransaction: {GetState: transactionRestorer.GetState, Restore: restoreTransaction}, kindImport: {
		GetState: func(v *ledger.View, id string) (any, error) {
			record, err := getActiveRecord(v, id)
			if api.CodeOf(err) == api.CodeNotFound {
				return nil, nil
			}
			return record.getChangeState(), err
		},
		RemoveStaged: im.Undo,
	}}
}

// getChangeState returns the import as it appears in the list of a connection's changes.
func (r *Record) getChangeState() any {
	return map[string]any{"name": r.FileName, "added": r.Report.Added}
}

// getActiveRecord returns the import with id, or NOT_FOUND if it has been undone.
func getActiveRecord(v *ledger.View, id string) (*Record, error) {
	record, err := GetRecord(v, id)
	if record.UndoneAt != nil {
		err = api.NotFound("import")
	}
	return record, err
}

// reverse restores what the import changed besides adding rows, and marks it as undone.
func (r *Record) reverse(v *ledger.View) error {
	published, err := v.Batches.ListPublished()
	if err != nil {
		return err
	}
	if err := r.Reversal.restoreRows(v, published); err != nil {
		return err
	}
	for _, step := range []func(*ledger.View) error{r.Reversal.unvoidRows, r.Reversal.restorePortfolios, r.Reversal.restoreAccounts} {
		if err := step(v); err != nil {
			return err
		}
	}
	if err := reconcile.DeleteStatement(v, r.BatchNum); err != nil {
		return err
	}
	// A wrong parse option is the usual reason for an undo.
	if err := v.DB.UserQuery().Where("import_id = ?", r.ID).Delete(&savedOptionsRecord{}).Error; err != nil {
		return err
	}
	return v.DB.Tx().Model(r).Update("undone_at", v.DB.Tx().NowFunc()).Error
}

// removeCreated deletes the unused accounts and categories that the undone import created.
// It retains excluded ones, so that the exclusion applies to the next import.
func (r *Record) removeCreated(v *ledger.View) error {
	published, err := v.Batches.ListPublished()
	if err != nil {
		return err
	}
	accountIDs, err := r.listAccountsOfUndoneImports(v)
	if err != nil {
		return err
	}
	isNeeded, err := findIDsNeededByUndo(v, published)
	if err != nil {
		return err
	}
	isNeededByUndo := func(id string) bool { return isNeeded[id] }
	created := r.Reversal
	created.Accounts = slices.DeleteFunc(append(accountIDs, created.Accounts...), isNeededByUndo)
	created.Categories = slices.DeleteFunc(slices.Clone(created.Categories), isNeededByUndo)
	if err := created.removeAccounts(v); err != nil {
		return err
	}
	return created.removeCategories(v)
}

// unvoidRows restores the amounts of the rows that the import voided.
func (r reversal) unvoidRows(v *ledger.View) error {
	found, err := v.TransactionsByID(r.Voided...)
	if err != nil {
		return err
	}
	for _, t := range found {
		t.Unvoid()
	}
	return v.Save(slices.Collect(maps.Values(found))...)
}

// listAccountsOfUndoneImports returns the ids of those of r's accounts that were created by an import that has been undone.
func (r *Record) listAccountsOfUndoneImports(v *ledger.View) (ids []string, err error) {
	var undone []Record
	err = v.DB.UserQuery().Select("report").Where("undone_at IS NOT NULL").Find(&undone).Error
	for _, other := range undone {
		for _, created := range other.Report.Accounts {
			if created.IsNew && slices.ContainsFunc(r.Report.Accounts, func(own api.ImportedAccount) bool { return own.AccountID == created.AccountID }) {
				ids = append(ids, created.AccountID)
			}
		}
	}
	return ids, err
}

// restoreRows restores each dropped row that a published batch listed, with the preferred batch's values, unless its account has
// been deleted.
func (r reversal) restoreRows(v *ledger.View, published []int64) error {
	var all []sourceRecord
	for _, row := range r.Dropped {
		records := slices.DeleteFunc(keepFirstPerBatch(row.SourceRecords), func(l sourceRecord) bool {
			_, isPublished := slices.BinarySearch(published, l.BatchNum)
			return !isPublished
		})
		if len(records) == 0 {
			continue
		}
		var state ledger.TransactionState
		if err := json.Unmarshal(row.State, &state); err != nil {
			return err
		}
		state.Origin.DeletionID = "" // the import staged the row's replacement before it deleted the row
		if err := v.WithSavepoint(func() error { return undoDelete(v, row.ID, state, records) }); err != nil && api.CodeOf(err) != api.CodeConflict {
			return err
		}
		all = append(all, records...)
	}
	return saveSourceRecords(v, all)
}

// restorePortfolios restores the previous holdings, unless they have been updated since the import.
func (r reversal) restorePortfolios(v *ledger.View) error {
	for _, state := range r.Portfolios {
		now, err := listAccountHoldings(v, state.AccountID)
		if err != nil {
			return err
		}
		account, notFound := v.Account(state.AccountID)
		if notFound != nil || slices.ContainsFunc(now, func(existing networth.Holding) bool { return existing.AsOf != state.ReplacedOn }) {
			continue
		}
		if err := networth.ReplaceHoldings(v, account, state.ReplacedOn, nil); err != nil {
			return err
		}
		for _, holding := range state.Holdings {
			holding.ID = "" // the row was deleted, so it is inserted again
			if err := networth.SaveHolding(v, holding); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r reversal) restoreAccounts(v *ledger.View) error {
	for _, state := range r.BoundAccounts {
		if current, notFound := v.Account(state.ID); notFound == nil {
			account := *current
			account.ExternalID, account.Mask, account.Institution = "", state.Mask, state.Institution
			if err := v.Metadata.UpdateAccount(account); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r reversal) removeAccounts(v *ledger.View) error {
	balances, err := v.AccountBalances.List()
	if err != nil {
		return err
	}
	for _, id := range r.Accounts {
		account, notFound := v.Account(id)
		if _, hasBalance := balances[id]; notFound != nil || hasBalance || account.BankLinkID != "" {
			continue
		}
		isExcluded, err := v.Disclosure.IsAccountExcluded(account)
		if err == nil && !isExcluded {
			err = removeUnused(v, ledger.Filter{Account: account}, func() error { return v.Metadata.DeleteAccount(id) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r reversal) removeCategories(v *ledger.View) error {
	for _, id := range slices.Backward(r.Categories) {
		category, notFound := v.Category(id)
		if notFound != nil || slices.ContainsFunc(v.Categories(), func(c *ledger.Category) bool { return c.ParentID == id }) {
			continue
		}
		isExcluded, err := v.Disclosure.IsCategoryExcluded(category)
		if err == nil && !isExcluded {
			err = removeUnused(v, ledger.Filter{Category: category}, func() error {
				_, err := v.Metadata.DeleteCategory(id, "")
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func removeUnused(v *ledger.View, uses ledger.Filter, remove func() error) error {
	if rows, err := v.ListTransactions(uses, 1); err != nil || len(rows) > 0 {
		return err
	}
	return remove()
}
