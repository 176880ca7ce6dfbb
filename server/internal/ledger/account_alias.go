package ledger

import (
	"slices"
	"strings"
)

// A merged account is an alias of its merge target: its rows keep their stored
// account_num, which the snapshot resolves. The duplicates that a merge finds move to an
// internal alias of their own account, which the merge hides and its undo shows again.
// Publishing either is therefore an update of a few account records.

// indexAccounts fills the snapshot's account fields from records, every account record of the ledger.
func (c *metadataSnapshot) indexAccounts(records []Account) {
	c.accountRecords = records
	c.accounts = nil
	c.hiddenAccountNums = nil
	c.accountByNum = map[int64]*Account{}
	c.accountByID = map[string]*Account{}
	targetNums := map[int64]int64{}
	for _, account := range records {
		if account.MergedIntoNum != nil {
			targetNums[account.Num] = *account.MergedIntoNum
			continue
		}
		c.accounts = append(c.accounts, &account)
		c.accountByNum[account.Num] = &account
		c.accountByID[account.ID] = &account
	}
	slices.SortStableFunc(c.accounts, func(a, b *Account) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })

	for _, alias := range records {
		if alias.MergedIntoNum == nil {
			continue
		}
		num := alias.Num
		for targetNums[num] != 0 {
			num = targetNums[num]
		}
		target := c.accountByNum[num]
		if alias.IsHidden {
			c.hiddenAccountNums = append(c.hiddenAccountNums, alias.Num)
			target.hiddenNums = append(target.hiddenNums, alias.Num)
		} else {
			c.accountByNum[alias.Num] = target
			target.aliasNums = append(target.aliasNums, alias.Num)
		}
	}
}

// findAccountRecord returns the record with id, whether in use or merged, or nil.
func (c *metadataSnapshot) findAccountRecord(id string) *Account {
	if index := slices.IndexFunc(c.accountRecords, func(record Account) bool { return record.ID == id }); index >= 0 {
		return &c.accountRecords[index]
	}
	return nil
}

// resolveAccount returns the account with id or, if that was merged, its target. It returns nil if there is none.
func (c *metadataSnapshot) resolveAccount(id string) *Account {
	if account := c.accountByID[id]; account != nil || id == "" {
		return account
	}
	if record := c.findAccountRecord(id); record != nil {
		return c.accountByNum[record.Num]
	}
	return nil
}

// ResolveAccount is Account, but follows merges from an id that is no longer in use.
func (v *View) ResolveAccount(id string) (*Account, error) {
	if account := v.snapshot.resolveAccount(id); account != nil {
		id = account.ID
	}
	return v.Account(id)
}

// getStoredAccountNum returns the account_num to store for t. A row stays under an
// alias of its account, so that undoing the merge returns it to its earlier account.
func (c *metadataSnapshot) getStoredAccountNum(t *Transaction) int64 {
	if account := c.accountByNum[t.stored.accountNum]; account != nil && account.Num == t.Account.Num {
		return t.stored.accountNum
	}
	return t.Account.Num
}

// GetOriginalAccountID returns the id of the account that t, a stored row, would be in if every merge were undone.
func (s MergeService) GetOriginalAccountID(t *Transaction) string {
	records := s.view.snapshot.accountRecords
	for num := t.stored.accountNum; ; {
		record := records[slices.IndexFunc(records, func(record Account) bool { return record.Num == num })]
		if record.DuplicatesMergeID == "" {
			return record.ID
		}
		num = *record.MergedIntoNum
	}
}

// ListAliasIDs returns the id of account and of each account that is merged into it.
func (s MergeService) ListAliasIDs(account *Account) []string {
	ids := []string{account.ID}
	for _, record := range s.view.snapshot.accountRecords {
		if slices.Contains(account.aliasNums, record.Num) {
			ids = append(ids, record.ID)
		}
	}
	return ids
}

// FindTarget returns the visible account that contains the latest created merged account for which predicate reports true, or nil.
func (s MergeService) FindTarget(predicate func(merged *Account) bool) *Account {
	for _, record := range slices.Backward(s.view.snapshot.accountRecords) {
		if record.MergedIntoNum == nil || record.DuplicatesMergeID != "" || !s.view.isAccountVisible(&record) || !predicate(&record) {
			continue
		}
		if target := s.view.snapshot.accountByNum[record.Num]; s.view.isAccountVisible(target) {
			return target
		}
	}
	return nil
}

// ResolveAccountName is FindAccountByName, but also follows merges from a name that is no longer in use.
func (v *View) ResolveAccountName(name string) *Account {
	if account := v.FindAccountByName(name); account != nil {
		return account
	}
	return v.Merges.FindTarget(func(merged *Account) bool { return strings.EqualFold(merged.Name, cleanName(name)) })
}
