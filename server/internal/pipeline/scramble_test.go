package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/access/privacy"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// marker is part of every scrambled text, so that probes can search for it.
const marker = "zebra"

// scrambler changes the data that Settings hide. It derives that from the documented rules, not from the code under test.
type scrambler struct {
	*testing.T
	privacy.Settings
	v      *ledger.View
	random *rand.Rand
}

// scrambleHiddenData changes userID's hidden data, and returns the ids of some excluded records.
func scrambleHiddenData(t *testing.T, server *apptest.Server, userID string, settings privacy.Settings, random *rand.Rand) (excludedIDs []string) {
	require.NoError(t, server.Ledgers.Write(t.Context(), ledger.Owner(userID), func(v *ledger.View) error {
		s := scrambler{T: t, Settings: settings, v: v, random: random}
		excludedIDs = s.scrambleTransactions()
		s.insertExcludedRows()
		s.scrambleAccounts()
		s.scrambleOtherTables()
		for _, id := range s.ExcludedCategories {
			// Only a top-level category can take a child.
			if child, err := v.Metadata.CreateCategory(ledger.Category{Name: marker, ParentID: id}); err == nil {
				excludedIDs = append(excludedIDs, child.ID)
			}
		}
		// Reset the versions, so that expected_version matches on both servers.
		return v.DB.Tx().Exec("UPDATE transactions SET version = 1 WHERE version > 1").Error
	}))
	return slices.Concat(excludedIDs, settings.ExcludedAccounts[:min(1, len(settings.ExcludedAccounts))])
}

func (s scrambler) isHidden(field api.Field) bool { return slices.Contains(s.Hidden, field) }

func (s scrambler) generateText() string {
	return fmt.Sprint(marker, " ", strings.Repeat("x", s.random.IntN(30)), s.random.IntN(5))
}

func (s scrambler) generateAmount() int64 { return s.random.Int64N(40000) - 30000 }

func (s scrambler) isExcluded(c *ledger.Category) bool {
	if c == nil {
		return len(s.ExcludedCategories) > 0 && !s.ShowUncategorized
	}
	return slices.Contains(s.ExcludedCategories, c.ID) || slices.Contains(s.ExcludedCategories, c.ParentID)
}

// areBalancesVisible reports whether balances are visible, in which case scrambling must not change them.
func (s scrambler) areBalancesVisible() bool {
	return !s.isHidden(api.FieldBalance) && (s.ShowBalances || len(s.ExcludedCategories) == 0 && !s.isHidden(api.FieldAmount))
}

func (s scrambler) scrambleTransactions() (excludedIDs []string) {
	rows, err := s.v.ListTransactions(ledger.Filter{Start: s.v.Today().AddMonths(-7)}, 0)
	require.NoError(s, err)
	var kept, dropped []*ledger.Transaction
	for _, t := range rows {
		inExcludedAccount := slices.Contains(s.ExcludedAccounts, t.Account.ID)
		isExcluded := inExcludedAccount || !t.IsSplit() && s.isExcluded(t.Category)
		canChangeAmount := inExcludedAccount || !s.areBalancesVisible()
		s.scrambleText(t, isExcluded)
		if canChangeAmount {
			s.scrambleAmounts(t, isExcluded || s.isHidden(api.FieldAmount))
		}
		// A visible row's transfer link is visible, so paired rows are not deleted.
		if isExcluded && canChangeAmount && t.Pair.ID == "" && s.random.IntN(3) == 0 {
			dropped = append(dropped, t)
		} else {
			kept = append(kept, t)
		}
	}
	require.NoError(s, s.v.Save(kept...))
	require.NoError(s, s.v.Delete(dropped...))
	if len(dropped) > 0 {
		excludedIDs = append(excludedIDs, dropped[0].ID)
	}
	return excludedIDs
}

func (s scrambler) scrambleText(t *ledger.Transaction, isExcluded bool) {
	if isExcluded || s.isHidden(api.FieldMerchant) {
		t.Merchant, t.Description = s.generateText(), s.generateText()
	}
	if s.isHidden(api.FieldDescription) {
		t.Description = s.generateText()
	}
	if isExcluded || s.isHidden(api.FieldMemo) {
		t.Memo = s.generateText()
	}
	if isExcluded || s.isHidden(api.FieldTags) {
		t.Tags = []string{marker, s.generateText()}
	}
	if isExcluded || s.isHidden(api.FieldLocation) {
		t.Location.City = s.generateText()
	}
	for i, line := range t.Splits {
		if s.isHidden(api.FieldMemo) || s.isExcluded(line.Category) {
			t.Splits[i].Memo = s.generateText()
		}
	}
}

func (s scrambler) scrambleAmounts(t *ledger.Transaction, all bool) {
	if all && !t.IsSplit() {
		t.Amount = s.generateAmount()
	}
	for i, line := range t.Splits {
		if all || s.isExcluded(line.Category) {
			t.Splits[i].Amount = s.generateAmount()
			t.Amount += t.Splits[i].Amount - line.Amount
		}
	}
}

// insertExcludedRows inserts excluded pairs that sum to zero within a month, so no month-end balance changes.
func (s scrambler) insertExcludedRows() {
	var snapshotDates []money.Date
	require.NoError(s, s.v.DB.Tx().Table("balance_anchors").Pluck("date", &snapshotDates).Error)
	snapshotDates = append(snapshotDates, s.v.Today()) // the current balance omits later rows
	for _, account := range s.v.Accounts() {
		category := s.v.SystemCategory("groceries")
		if !slices.Contains(s.ExcludedAccounts, account.ID) {
			if len(s.ExcludedCategories) == 0 {
				continue
			}
			var err error
			category, err = s.v.Category(s.ExcludedCategories[0])
			require.NoError(s, err)
		}
		for _, monthsAgo := range []int{0, 1, 2, 3, 40} {
			month := s.v.Today().Month().Add(-monthsAgo)
			first := month.First().AddDays(1)
			second := month.First().AddDays(9)
			amount := s.generateAmount()
			if slices.ContainsFunc(snapshotDates, func(date money.Date) bool { return first <= date && date < second }) {
				continue
			}
			require.NoError(s, s.v.Insert(
				&ledger.Transaction{Account: account, Date: first, Amount: amount, Category: category, Merchant: marker},
				&ledger.Transaction{Account: account, Date: second, Amount: -amount, Category: category, Merchant: s.generateText()}))
		}
	}
}

func (s scrambler) scrambleAccounts() {
	balances, err := s.v.AccountBalances.List()
	require.NoError(s, err)
	for _, shared := range s.v.Accounts() {
		account := *shared
		isExcluded := slices.Contains(s.ExcludedAccounts, shared.ID)
		if isExcluded {
			account.Name = marker + account.ID
		}
		if isExcluded || s.isHidden(api.FieldMask) {
			account.Mask = "0000"
		}
		if isExcluded || s.isHidden(api.FieldInstitution) {
			account.Institution = s.generateText()
		}
		require.NoError(s, s.v.Metadata.UpdateAccount(account))
		if _, known := balances[account.ID]; isExcluded || known && !s.areBalancesVisible() {
			require.NoError(s, s.v.AccountBalances.SetSnapshot(shared, ledger.BalanceSnapshot{Date: s.v.Today().AddDays(-1), Amount: 100 * s.generateAmount()}))
		}
	}
}

func (s scrambler) scrambleOtherTables() {
	// The text differs per row, so that a sort by it is detected.
	const text = "'" + marker + "' || SUBSTR(id, 30)"
	for _, change := range []struct {
		when      bool
		statement string
		args      []any
	}{
		{s.isHidden(api.FieldGoalName), "UPDATE goals SET name = " + text, nil},
		{s.isHidden(api.FieldHoldingIdentity), "UPDATE holdings SET name = " + text + ", ticker = " + text, nil},
		{s.isHidden(api.FieldHoldingValue), "UPDATE holdings SET value = 900000000 - value, cost_basis = 7, price = '3'", nil},
		{s.isHidden(api.FieldInstitution), "UPDATE bank_feeds SET institution = " + text + ", error_message = error_message || ' '", nil},
		{len(s.ExcludedAccounts) > 0, "UPDATE bank_feeds SET name = " + text + ", error_code = 'act.failed' WHERE account_id IN ?", []any{s.ExcludedAccounts}},
		{len(s.ExcludedAccounts) > 0, "UPDATE cards SET nickname = 'Renamed' WHERE account_id IN ?", []any{s.ExcludedAccounts}},
		{s.isHidden(api.FieldMerchant), "UPDATE recurring_rules SET merchant = " + text, nil},
		{len(s.ExcludedAccounts) > 0, "UPDATE goals SET name = " + text + ", target = target + 1 WHERE account_id IN ?", []any{s.ExcludedAccounts}},
		{len(s.ExcludedAccounts) > 0, "UPDATE holdings SET name = " + text + ", value = 5 WHERE account_id IN ?", []any{s.ExcludedAccounts}},
		{len(s.ExcludedAccounts) > 0, "UPDATE debt_terms SET monthly_payment = 5, rate = 99000 WHERE account_id IN ?", []any{s.ExcludedAccounts}},
	} {
		if change.when {
			require.NoError(s, s.v.DB.Tx().Exec(change.statement, change.args...).Error)
		}
	}
}
