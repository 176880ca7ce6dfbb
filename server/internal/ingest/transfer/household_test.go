package transfer_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ingest/householdtest"
	"github.com/finfence/finfence/server/internal/ingest/importer"
	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// TestHouseholds_TotalsAreRightOrUnderReview imports FF_TEST_HOUSEHOLDS households, whose seeds start at FF_TEST_SEED.
func TestHouseholds_TotalsAreRightOrUnderReview(t *testing.T) {
	householdCount, err := strconv.ParseUint(cmp.Or(os.Getenv("FF_TEST_HOUSEHOLDS"), "5"), 10, 64)
	require.NoError(t, err)
	firstSeed, err := strconv.ParseUint(cmp.Or(os.Getenv("FF_TEST_SEED"), "0"), 10, 64)
	require.NoError(t, err)
	var total matchCounts
	for seed := firstSeed; seed < firstSeed+householdCount; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			household := householdtest.Generate(seed)
			counts := checkHousehold(t, importHousehold(t, household), household)
			total.transfers += counts.transfers
			total.found += counts.found
		})
	}
	t.Logf("found %d of %d transfers", total.found, total.transfers)
	assert.GreaterOrEqual(t, 100*total.found, 99*total.transfers)
}

type matchCounts struct{ transfers, found int }

func importHousehold(t *testing.T, household *householdtest.Household) *apptest.User {
	s := apptest.Start(t)
	u := s.NewUser()
	require.NoError(t, s.Users.SetRegion(t.Context(), u.ID, "UTC", household.Currency))
	for _, file := range household.Files {
		account := file.Account
		request := importer.Request{
			Viewer: ledger.Owner(u.ID), FileName: file.Name, Data: file.Data,
			Options: importer.Options{Account: account.Name, Type: ledger.AccountType(account.Type), Currency: string(account.Currency)},
		}
		_, err := s.Importer.Import(t.Context(), request)
		// A file that has only inflows may need this question.
		if question, isQuestion := errors.AsType[*statement.AmbiguityError](err); isQuestion && question.Option == statement.OptionSign {
			request.Sign = statement.Keep
			_, err = s.Importer.Import(t.Context(), request)
		}
		require.NoError(t, err, file.Name)
	}
	return u
}

type rowKey struct {
	accountName string
	date        money.Date
	amount      int64
}

func getEntryKey(e *householdtest.Entry) rowKey { return rowKey{e.Account.Name, e.Date, e.Amount} }

// checkHousehold compares each row of u's ledger with its entry, and returns how many of the transfers are paired.
func checkHousehold(t *testing.T, u *apptest.User, household *householdtest.Household) (counts matchCounts) {
	var rows []*ledger.Transaction
	var items []review.Item
	u.Read(func(v *ledger.View) (err error) {
		rows, err = v.ListTransactions(ledger.Filter{}, 0)
		require.NoError(t, err)
		items, err = u.Server.Reviews.ListItems(v, api.AllScopes, "")
		return err
	})
	isUnderReview := map[string]bool{}
	questionCount := 0
	for _, item := range items {
		for _, id := range item.TransactionIDs {
			isUnderReview[id] = true
		}
		if item.Kind != review.Uncategorized {
			questionCount++
		}
	}
	assert.LessOrEqual(t, questionCount, 20, "review items other than uncategorized merchants")

	rowsByKey := map[rowKey]*ledger.Transaction{}
	for _, row := range rows {
		if key := (rowKey{row.Account.Name, row.Date, row.Amount}); rowsByKey[key] == nil && !row.Pending {
			rowsByKey[key] = row
		} else {
			assert.True(t, row.Amount == 0 || isUnderReview[row.ID], "extra row %v %q, pending %t", key, row.Description, row.Pending)
		}
	}
	entryCount := 0
	for _, account := range household.Accounts {
		entryCount += len(account.Entries)
		for _, entry := range account.Entries {
			label := fmt.Sprintf("%v %q", getEntryKey(entry), entry.Description)
			row := rowsByKey[getEntryKey(entry)]
			if !assert.NotNil(t, row, "missing row %s", label) {
				continue
			}
			isRight := computeTotals(row) == newTotals(entry.ComputeIncomeAndExpense())
			assert.True(t, isRight || isUnderReview[row.ID], "wrong total in %q with no review item: %s", row.Category.GetName(), label)
			assert.False(t, entry.Role != householdtest.Transfer && row.GetPrincipalCategory().IsTransfer(), "false transfer: %s", label)
			if other := entry.Counterpart; other != nil && entry.Amount < 0 {
				counts.transfers++
				if otherRow := rowsByKey[getEntryKey(other)]; isRight && row.Pair.ID != "" && otherRow != nil && row.Pair.AccountID == otherRow.Account.ID {
					counts.found++
				} else {
					t.Logf("missed transfer: %s to %v %q", label, getEntryKey(other), other.Description)
				}
			}
		}
	}
	assert.Len(t, rowsByKey, entryCount, "posted rows")
	t.Logf("%d rows, %d review items other than uncategorized merchants", len(rows), questionCount)
	return counts
}

type totals struct{ income, expense int64 }

func newTotals(income, expense int64) totals { return totals{income, expense} }

func computeTotals(row *ledger.Transaction) (sum totals) {
	for line := range row.Lines() {
		income, expense := line.ComputeIncomeAndExpense(row.Account)
		sum.income += income
		sum.expense += expense
	}
	return sum
}
