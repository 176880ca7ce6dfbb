package ledger

import (
	"slices"
	"time"

	"github.com/finfence/finfence/server/internal/platform/database"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// AccountMerge records the merge of one account into another, for undo. The caller must
// hold a Batch from Merges.Begin to Merges.Publish, and throughout an undo.
type AccountMerge struct {
	ID, UserID         string
	FromID, IntoID     string
	FromName, IntoName string
	// IsPublished is false while the merge or its undo is running, and after either was interrupted.
	IsPublished bool
	CreatedAt   time.Time
	Reversal    accountMergeReversal `gorm:"serializer:json"`
}

// DuplicatePair names two rows that are one transaction, of which a merge keeps the survivor.
type DuplicatePair struct{ DuplicateID, SurvivorID string }

// FindAccounts returns the accounts with fromID and intoID, or an error if they cannot be merged.
func (s MergeService) FindAccounts(fromID, intoID string) (from, into *Account, err error) {
	if from, err = s.view.Account(fromID); err != nil {
		return nil, nil, err
	}
	if into, err = s.view.Account(intoID); err != nil {
		return nil, nil, api.Invalid("into", "Choose the account to keep.")
	}
	if from == into || from.Currency != into.Currency {
		return nil, nil, api.Invalid("into", "Choose another account in the same currency, %s.", from.Currency)
	}
	if s.view.Privacy.HasExclusions() {
		return nil, nil, api.HiddenDataError()
	}
	return from, into, s.view.requireTotals()
}

// Begin stores an unpublished merge with id.
func (s MergeService) Begin(id, fromID, intoID string) (*AccountMerge, error) {
	from, into, err := s.FindAccounts(fromID, intoID)
	if err != nil {
		return nil, err
	}
	if err := s.view.Disclosure.authorizeAccountMove(from, into); err != nil {
		return nil, err
	}
	merge := &AccountMerge{ID: id, UserID: s.view.UserID, FromID: from.ID, IntoID: into.ID, FromName: from.Name, IntoName: into.Name}
	return merge, s.view.tx.Create(merge).Error
}

// List returns the merges created after since that have not been undone, newest first.
func (s MergeService) List(since time.Time) (merges []*AccountMerge, err error) {
	err = s.view.DB.UserQuery().Where("created_at > ?", since).Order("created_at DESC, id DESC").Find(&merges).Error
	return merges, err
}

// MarkDuplicates marks the rows of duplicates, keyed by survivor id, to be hidden when merge is published.
// Until then no view can observe a change.
func (s MergeService) MarkDuplicates(merge *AccountMerge, duplicates map[string]*Transaction) error {
	positionsByAccount := map[int64][]int64{}
	var values []any
	for survivorID, t := range duplicates {
		positionsByAccount[t.stored.accountNum] = append(positionsByAccount[t.stored.accountNum], t.stored.position)
		values = append(values, merge.ID, t.ID, survivorID)
	}
	for accountNum, positions := range positionsByAccount {
		aliasNum, err := s.ensureDuplicatesAlias(merge, accountNum)
		if err != nil {
			return err
		}
		if err := s.view.tx.Exec("UPDATE transactions SET account_num = ? WHERE position IN ?", aliasNum, positions).Error; err != nil {
			return err
		}
	}
	return database.InsertRows(s.view.tx, "account_merge_duplicates (merge_id, duplicate_id, survivor_id)", values, "")
}

// ensureDuplicatesAlias returns the number of merge's internal alias of accountNum, and creates it if needed.
func (s MergeService) ensureDuplicatesAlias(merge *AccountMerge, accountNum int64) (int64, error) {
	for _, record := range s.view.snapshot.accountRecords {
		if record.DuplicatesMergeID == merge.ID && *record.MergedIntoNum == accountNum {
			return record.Num, nil
		}
	}
	account := s.view.snapshot.accountByNum[accountNum]
	alias := Account{ID: database.NewID(), UserID: s.view.UserID, Name: account.Name, Type: account.Type, Currency: account.Currency}
	if err := s.view.tx.Create(&alias).Error; err != nil {
		return 0, err
	}
	if err := s.view.tx.Exec("UPDATE accounts SET merged_into_num = ?, duplicates_merge_id = ? WHERE num = ?", accountNum, merge.ID, alias.Num).Error; err != nil {
		return 0, err
	}
	return alias.Num, s.view.invalidateMetadata()
}

func (s MergeService) listDuplicatesAliasNums(merge *AccountMerge) (nums []int64) {
	for _, record := range s.view.snapshot.accountRecords {
		if record.DuplicatesMergeID == merge.ID {
			nums = append(nums, record.Num)
		}
	}
	return nums
}

// SumDuplicateVersions adds up the versions of merge's marked rows. An edit or a deletion changes the sum.
func (s MergeService) SumDuplicateVersions(merge *AccountMerge) (sum int, err error) {
	err = s.view.tx.Raw("SELECT CAST(COALESCE(SUM(version), 0) AS BIGINT) FROM transactions WHERE account_num" + buildInClause(s.listDuplicatesAliasNums(merge))).Row().Scan(&sum)
	return sum, err
}

// ListUnmatchedRows returns the rows from start to end that a merge brought into one account with t
// while t was deleted, and that replace no duplicate. deletionID is the DeletionID of t's Origin.
func (s MergeService) ListUnmatchedRows(t *Transaction, deletionID string, start, end money.Date) ([]*Transaction, error) {
	var mergeIDs []string
	err := s.view.DB.UserQuery().Model(&AccountMerge{}).Where("is_published AND into_id IN ?", s.ListAliasIDs(t.Account)).Pluck("id", &mergeIDs).Error
	if err != nil || !slices.ContainsFunc(mergeIDs, func(id string) bool { return id > deletionID }) {
		return nil, err
	}
	rows, err := s.view.ListTransactions(Filter{Account: t.Account, Start: start, End: end}, 0)
	if err != nil {
		return nil, err
	}
	var survivorIDs []string
	low, high := s.view.getPositionRange(start, end)
	err = s.view.tx.Raw(`SELECT survivor_id FROM account_merge_duplicates WHERE merge_id IN (SELECT id FROM account_merges WHERE user_id = ?)
		AND survivor_id IN (SELECT id FROM transactions WHERE position BETWEEN ? AND ?)`, s.view.UserID, low, high).Scan(&survivorIDs).Error
	return slices.DeleteFunc(rows, func(row *Transaction) bool {
		return s.GetOriginalAccountID(row) == s.GetOriginalAccountID(t) || slices.Contains(survivorIDs, row.ID)
	}), err
}

// TakeDuplicatePairs deletes and returns up to limit of the pairs of merge, which must
// be unpublished. When none is left, it deletes merge.
func (s MergeService) TakeDuplicatePairs(merge *AccountMerge, limit int) (pairs []DuplicatePair, err error) {
	err = s.view.tx.Table("account_merge_duplicates").Where("merge_id = ?", merge.ID).Order("duplicate_id").Limit(limit).Find(&pairs).Error
	if err != nil {
		return nil, err
	}
	if len(pairs) == 0 {
		return nil, s.view.tx.Delete(merge).Error
	}
	return pairs, s.view.tx.Exec("DELETE FROM account_merge_duplicates WHERE merge_id = ? AND duplicate_id <= ?", merge.ID, pairs[len(pairs)-1].DuplicateID).Error
}
