package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// tombstone is a source record of a deleted transaction, with keyed hashes instead of text.
type tombstone struct {
	ID, UserID, TransactionID string
	// AccountID can be that of a merged account, so that undoing the merge separates the tombstones too.
	AccountID string

	BatchNum  int64
	Source    ledger.Source
	Date      money.Date
	Amount    int64
	IsPending bool

	BankIDHash, TextHash, NameHash string
	CreatedAt                      time.Time

	// ExcludedCategoryID and IsEdited are set only for a pending row in a category that a connection excluded.
	ExcludedCategoryID string
	IsEdited           bool
}

func (tombstone) TableName() string { return "import_tombstones" }

// tombstoneOrder puts the best tombstone of each transaction first.
const tombstoneOrder = "transaction_id, is_pending, id"

func hashTombstoneText(v *ledger.View, text string) string {
	if text == "" {
		return ""
	}
	return v.HashText("import tombstones", text)
}

// saveTombstones stores records as tombstones in account accountID. It skips those of rows entered by hand.
func saveTombstones(v *ledger.View, accountID string, records []sourceRecord) error {
	var tombstones []tombstone
	names := newNameParser()
	for _, l := range records {
		if l.Source == ledger.FromManual {
			continue
		}
		tombstones = append(tombstones, tombstone{
			ID: database.NewID(), UserID: v.UserID, AccountID: accountID, TransactionID: l.TransactionID,
			BatchNum: l.BatchNum, Source: l.Source, Date: l.Date, Amount: l.Amount, IsPending: l.Pending,
			BankIDHash: hashTombstoneText(v, l.BankID), TextHash: hashTombstoneText(v, dedupe.NormalizeText(l.Description)),
			NameHash: hashTombstoneText(v, names.Parse(l.Description).Prefix),
		})
	}
	return v.DB.Tx().CreateInBatches(tombstones, idsPerQuery).Error
}

// DeleteTransaction deletes a transaction, and prevents later imports and syncs from adding it again.
func DeleteTransaction(v *ledger.View, in api.DeleteInput) (out api.Result[api.Deleted], err error) {
	t, err := v.Transaction(in.ID)
	if err != nil {
		return out, err
	}
	records, err := loadSourceRecords(v, []string{t.ID})
	if err != nil {
		return out, err
	}
	if out, err = operations.DeleteTransaction(v, in); err != nil {
		return out, err
	}
	if err := saveTombstones(v, v.Merges.GetOriginalAccountID(t), keepFirstPerBatch(append([]sourceRecord{getOwnRecord(t)}, records[t.ID]...))); err != nil {
		return out, err
	}
	return out, saveHoldExclusion(v, t)
}

// saveHoldExclusion stores the category of t in its tombstones, if t is pending and a connection excludes that category.
func saveHoldExclusion(v *ledger.View, t *ledger.Transaction) error {
	if !t.Pending {
		return nil
	}
	for line := range t.Lines() {
		isExcluded, err := v.Disclosure.IsCategoryExcluded(line.Category)
		if err != nil {
			return err
		}
		if isExcluded {
			exclusion := tombstone{ExcludedCategoryID: line.Category.ID, IsEdited: hasEdits(t) || t.Version > 1}
			return v.DB.UserQuery().Where("transaction_id = ?", t.ID).Updates(&exclusion).Error
		}
	}
	return nil
}

// restoreExclusion sets the fields of row, which represents t, that make it an editedHold. If t's category has been deleted, the
// rows that may be its posting are left uncategorized.
func (t tombstone) restoreExclusion(v *ledger.View, row *ledger.Transaction) {
	if t.ExcludedCategoryID == "" {
		return
	}
	category, notFound := v.Category(t.ExcludedCategoryID)
	row.Category = category
	if t.IsEdited || notFound != nil {
		row.EditLevel = ledger.CategoryEdited
	}
}

// DeletedRow is a deleted transaction that imports skip.
type DeletedRow struct {
	TransactionID string
	Account       *ledger.Account
	Date          money.Date
	Amount        api.Money
	DeletedAt     time.Time
}

// ListDeletedRows returns the deleted transactions that imports skip, latest deletion first.
func ListDeletedRows(v *ledger.View) (rows []DeletedRow, err error) {
	var tombstones []tombstone
	err = v.DB.UserQuery().Order("transaction_id, id").Find(&tombstones).Error
	for _, first := range slices.CompactFunc(tombstones, func(a, b tombstone) bool { return a.TransactionID == b.TransactionID }) {
		if account, notFound := v.ResolveAccount(first.AccountID); notFound == nil {
			rows = append(rows, DeletedRow{first.TransactionID, account, first.Date, api.NewMoney(first.Amount, account.Currency), first.CreatedAt})
		}
	}
	slices.SortStableFunc(rows, func(a, b DeletedRow) int { return b.DeletedAt.Compare(a.DeletedAt) })
	return rows, err
}

// AllowDeletedRow lets imports and syncs add the deleted transaction transactionID again.
func AllowDeletedRow(v *ledger.View, transactionID string) error {
	var accountIDs []string
	if err := v.DB.UserQuery().Model(&tombstone{}).Where("transaction_id = ?", transactionID).Distinct().Pluck("account_id", &accountIDs).Error; err != nil {
		return err
	}
	for _, id := range accountIDs {
		account, err := v.ResolveAccount(id)
		if err != nil {
			return err
		}
		if err := v.Disclosure.AuthorizeReimport(account); err != nil {
			return err
		}
	}
	return deleteTombstones(v, transactionID)
}

func deleteTombstones(v *ledger.View, transactionID string) error {
	return v.DB.UserQuery().Delete(&tombstone{}, "transaction_id = ?", transactionID).Error
}

// addTombstones adds the deleted transactions of accountPlan's account to existing, so that each can match one of incoming.
func (r *candidateLoader) addTombstones(existing *existingRows, accountPlan *accountPlan, incoming []dedupe.Entry) error {
	if accountPlan.account.ID == "" || r.first == "" {
		return nil
	}
	first, last := r.widenRange(dedupe.MaxRunDays)
	var tombstones []tombstone
	err := r.DB.UserQuery().Where("account_id IN ? AND date BETWEEN ? AND ?", r.Merges.ListAliasIDs(accountPlan.account), first, last).Order(tombstoneOrder).Find(&tombstones).Error
	if err != nil || len(tombstones) == 0 {
		return err
	}
	preimages := r.indexPreimages(accountPlan, incoming, tombstones)
	recordsByID := map[string][]sourceRecord{}
	for _, t := range tombstones {
		// A value that no incoming row shares is replaced by one that matches nothing.
		text := cmp.Or(preimages[t.TextHash], preimages[t.NameHash])
		if text == "" && t.TextHash != "" {
			text = unknownText
		}
		bankID := cmp.Or(preimages[t.BankIDHash], t.BankIDHash)
		recordsByID[t.TransactionID] = append(recordsByID[t.TransactionID], sourceRecord{t.TransactionID, t.BatchNum, t.Source, t.Date, t.Amount, text, bankID, t.IsPending})
	}
	live := existing.Entries
	existing.Entries = nil
	for _, t := range slices.CompactFunc(tombstones, func(a, b tombstone) bool { return a.TransactionID == b.TransactionID }) {
		records := recordsByID[t.TransactionID]
		row := &ledger.Transaction{
			ID: t.TransactionID, Account: accountPlan.account, Date: t.Date, Amount: t.Amount, Description: records[0].Description,
			ExternalID: records[0].BankID, Pending: t.IsPending, Source: t.Source, BatchNum: t.BatchNum,
		}
		t.restoreExclusion(r.View, row)
		if err := r.addCandidate(existing, row, records[1:]); err != nil {
			return err
		}
		existing.Entries[len(existing.Entries)-1].IsDeleted = true
	}
	// The matcher tries later entries first, so a live row is preferred to its deleted duplicate.
	existing.Entries = append(existing.Entries, live...)
	return nil
}

// unknownText is a description that is similar to no real one.
const unknownText = "ꙮꙮꙮꙮꙮ"

// indexPreimages maps keyed hashes to the incoming values that produce them: bank
// ids and, for rows that could match one of tombstones, descriptions and each run
// of letters in them that could be the start of a merchant's name.
func (r *candidateLoader) indexPreimages(accountPlan *accountPlan, incoming []dedupe.Entry, tombstones []tombstone) map[string]string {
	amounts := map[int64]bool{}
	pendingWindow := map[int32]bool{}
	for _, t := range tombstones {
		amounts[t.Amount] = true
		for offset := int32(-dedupe.MaxPendingDays); t.IsPending && offset <= dedupe.MaxHoldDays; offset++ {
			pendingWindow[r.calendar.GetDay(t.Date)+offset] = true
		}
	}
	preimages := map[string]string{}
	isIndexed := map[string]bool{"": true}
	index := func(value string) {
		if !isIndexed[value] {
			isIndexed[value] = true
			preimages[hashTombstoneText(r.View, value)] = value
		}
	}
	names := newNameParser()
	for i := range incoming {
		row := &incoming[i]
		index(accountPlan.Rows[i].BankID)
		index(accountPlan.Rows[i].Details().Replaces)
		if !amounts[row.Amount] && !row.IsPending && !pendingWindow[row.Day] {
			continue
		}
		index(dedupe.NormalizeText(row.Text))
		name := names.Parse(row.Text)
		index(name.Prefix)
		letters := strings.Split(name.Letters, "")
		for start := range letters {
			for end := start + dedupe.MinPrefixLength; end <= min(start+dedupe.MaxPrefixLength, len(letters)); end++ {
				index(strings.Join(letters[start:end], ""))
			}
		}
	}
	return preimages
}
