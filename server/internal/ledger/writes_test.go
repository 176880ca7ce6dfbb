package ledger_test

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

func TestUpdateTransaction_PreservesBankValues(t *testing.T) {
	u := apptest.Start(t).NewUser()
	row := &ledger.Transaction{
		Account: u.CreateAccount("Checking", ledger.Checking), Date: "2026-01-02", Amount: -1000, Merchant: "Diner", Description: "DINER 42", Source: ledger.FromBankSync,
	}
	insert(u, row)
	c := u.NewKeyClient()
	update := api.UpdateTransaction

	edited := apptest.Call(c, update, args{"id": row.ID, "expected_version": 1, "merchant": "The Diner", "date": "2025-12-31"}).Data
	assert.Equal(t, 2, edited.Version)
	assert.EqualValues(t, "2", apptest.CallExpectingError(c, update, args{"id": row.ID, "expected_version": 1, "memo": "x"}, api.CodeVersionConflict).Details["current_version"])
	apptest.CallExpectingError(c, api.DeleteTransaction, args{"id": row.ID}, api.CodeFieldImmutable)
	apptest.CallExpectingError(c, update, args{"id": row.ID, "expected_version": 2, "amount": "-1.005"}, api.CodeValidation)

	u.Write(func(v *ledger.View) error {
		synced, err := v.Transaction(row.ID)
		require.NoError(t, err)
		synced.ApplyBankValues(ledger.BankValues{Date: "2026-01-04", Amount: -1200, Merchant: "Diner Inc", Description: "DINER 42"})
		return v.Save(synced)
	})
	after := apptest.Call(c, api.GetTransaction, args{"id": row.ID}).Data
	assert.Equal(t, []string{"The Diner", "2025-12-31", "-12.00"}, []string{after.Merchant, string(after.Date), after.Amount.Amount})

	revert := args{"id": row.ID, "expected_version": 3, "revert_to_provider": []string{"merchant", "date"}}
	rejection := apptest.CallExpectingError(u.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant)), update, revert, api.CodeForbidden)
	assert.NotContains(t, rejection.Message, "merchant")
	reverted := apptest.Call(c, update, revert).Data
	assert.Equal(t, []string{"Diner Inc", "2026-01-04"}, []string{reverted.Merchant, string(reverted.Date)})
	assert.Equal(t, []string{"Diner Inc"}, merchants(apptest.Call(c, api.SearchTransactions, args{"q": "diner inc", "start_date": "2026-01-04"})))
	assert.Empty(t, apptest.Call(c, api.SearchTransactions, args{"q": "the diner"}).Data)
}

func TestCreateTransaction_SanitizesInputAndHonoursHiddenFields(t *testing.T) {
	u := apptest.Start(t).NewUser()
	c := u.NewKeyClient()
	request := args{
		"account_id": u.CreateAccount("Yen", ledger.Cash, "JPY").ID, "date": "2026-01-02", "amount": "-500",
		"description": " card 4242424242424242 ", "tags": []string{"Trip", " trip ", ""},
	}
	row := apptest.Call(c, api.CreateTransaction, request).Data
	note := args{"id": row.ID, "memo": "noted", api.KeyArgument: "k"}
	later := u.NewKeyClient()
	apptest.Call(later, api.AnnotateTransaction, note)
	later.UpdatePolicy(apptest.WithHiddenFields(api.FieldDescription))
	assert.Empty(t, apptest.Call(later, api.AnnotateTransaction, note).Data.DisplayName, "a replay must not return a hidden description as display_name")
	assert.Equal(t, api.Money{Amount: "-500", Currency: "JPY"}, row.Amount)
	assert.Equal(t, []any{"card ****4242", "manual", []string{"Trip"}}, []any{row.DisplayName, row.Source, row.Tags})
	assert.Empty(t, apptest.Call(u.NewKeyClient(apptest.WithHiddenFields(api.FieldDescription)), api.GetTransaction, args{"id": row.ID}).Data.DisplayName)

	apptest.CallExpectingError(u.NewKeyClient(apptest.WithHiddenFields(api.FieldTags)), api.CreateTransaction, request, api.CodeForbidden)
	apptest.CallExpectingError(u.NewKeyClient(apptest.WithHiddenFields(api.FieldMemo)), api.AnnotateTransaction, args{"id": row.ID, "memo": ""}, api.CodeForbidden)
	request["currency_code"] = "USD"
	apptest.CallExpectingError(c, api.CreateTransaction, request, api.CodeValidation)
}

func TestCategorizeTransactions_ReturnsStatusPerRow(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Checking", ledger.Checking)
	c := u.NewKeyClient()
	coffee := u.GetCategory("coffee").ID
	add := func() string { return u.AddTransaction(account, "2026-01-02", -1000, "Cafe", "").ID }
	split := args{"id": add(), "expected_version": 1, "slices": []args{{"amount": "-4", "category_id": coffee}, {"amount": "-5", "category_id": coffee}}}
	assert.Contains(t, apptest.CallExpectingError(c, api.SplitTransaction, split, api.CodeValidation).Message, "add up to -9.00")
	split["slices"] = []args{{"amount": "-4", "category_id": coffee}, {"amount": "-6", "category_id": u.GetCategory("pets").ID}}
	apptest.Call(c, api.SplitTransaction, split)
	split["expected_version"] = 2
	apptest.CallExpectingError(c, api.SplitTransaction, split, api.CodeConflict)
	apptest.CallExpectingError(c, api.AnnotateTransaction, args{"id": split["id"], "category_id": coffee}, api.CodeConflict)
	apptest.CallExpectingError(c, api.UpdateTransaction, args{"id": split["id"], "expected_version": 2, "amount": "-1"}, api.CodeConflict)

	result := apptest.Call(c, api.CategorizeTransactions, args{"items": []args{
		{"transaction_id": add(), "category_id": coffee},
		{"transaction_id": "unknown", "category_id": coffee},
		{"transaction_id": add(), "category_id": "unknown"},
		{"transaction_id": add(), "category_id": coffee, "expected_version": 7},
		{"transaction_id": split["id"], "category_id": coffee},
	}}).Data
	var statuses []string
	for _, row := range result.Results {
		statuses = append(statuses, row.Status)
	}
	assert.Equal(t, []string{"applied", "not_found", "invalid_category", "version_conflict", "split"}, statuses)
	assert.Equal(t, 1, result.AppliedCount)
	groups, _ := getSpending(c, nil)
	assert.Equal(t, map[string]string{"Coffee": "14.00", "Pets": "6.00", "Uncategorized": "20.00"}, groups)
}

func TestCategoryOperations_EnforceNestingAndExclusions(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Checking", ledger.Checking)
	c := u.NewKeyClient()
	create := func(request args) api.Category { return apptest.Call(c, api.CreateCategory, request).Data }
	hobbies := create(args{"name": "Hobbies"})
	boats := create(args{"name": "Boats", "parent_id": hobbies.ID})
	assert.Equal(t, "income", create(args{"name": "Royalties", "parent_id": u.GetCategory("income").ID}).TypeTag)

	apptest.CallExpectingError(c, api.CreateCategory, args{"name": "Sails", "parent_id": boats.ID}, api.CodeValidation)
	apptest.CallExpectingError(c, api.CreateCategory, args{"name": " BOATS "}, api.CodeConflict)
	apptest.CallExpectingError(c, api.UpdateCategory, args{"id": hobbies.ID, "parent_id": u.GetCategory("travel").ID}, api.CodeValidation)
	apptest.CallExpectingError(c, api.UpdateCategory, args{"id": boats.ID, "parent_id": u.GetCategory("income").ID}, api.CodeValidation)
	apptest.CallExpectingError(c, api.UpdateCategory, args{"id": u.GetCategory("travel").ID, "name": "Trips"}, api.CodeFieldImmutable)
	apptest.CallExpectingError(c, api.DeleteCategory, args{"id": u.GetCategory("pets").ID}, api.CodeFieldImmutable)
	apptest.CallExpectingError(c, api.DeleteCategory, args{"id": hobbies.ID}, api.CodeConflict)
	apptest.CallExpectingError(u.NewKeyClient(apptest.WithoutAccounts(account.ID)), api.UpdateCategory, args{"id": boats.ID, "clear_parent": true}, api.CodeForbidden)

	apptest.Call(c, api.CreateTransaction, args{"account_id": account.ID, "date": "2026-01-02", "amount": "-80", "category_id": boats.ID})
	other := u.NewKeyClient(apptest.WithoutCategories(hobbies.ID))
	apptest.CallExpectingError(c, api.UpdateCategory, args{"id": boats.ID, "clear_parent": true}, api.CodeForbidden)
	apptest.CallExpectingError(c, api.DeleteCategory, args{"id": boats.ID, "merge_into_category_id": u.GetCategory("travel").ID}, api.CodeForbidden)
	assert.Empty(t, apptest.Call(other, api.ListTransactions, nil).Data, "one connection cannot widen what another sees")

	assert.Equal(t, 1, apptest.Call(c, api.DeleteCategory, args{"id": boats.ID, "merge_into_category_id": hobbies.ID}).Data.TransactionCount)
	groups, _ := getSpending(c, nil)
	assert.Equal(t, map[string]string{"Hobbies": "80.00"}, groups)
	apptest.CallExpectingError(c, api.DeleteCategory, args{"id": hobbies.ID}, api.CodeForbidden)
	other.UpdatePolicy(apptest.WithoutCategories())
	apptest.Call(c, api.DeleteCategory, args{"id": hobbies.ID})
	groups, _ = getSpending(c, nil)
	assert.Equal(t, map[string]string{"Uncategorized": "80.00"}, groups)
}

func TestBatch_IsAtomic(t *testing.T) {
	server := apptest.Start(t)
	u := server.NewUser()
	old := u.CreateAccount("Old", ledger.Checking)
	u.SetBalance(old, "2025-12-31", 10000)
	c := u.NewKeyClient()
	ctx := t.Context()
	snapshotState := func() []any {
		_, spending := getSpending(c, args{"end_date": "2026-01-20"})
		return []any{
			apptest.Call(c, api.ListAccounts, nil).Data, apptest.Call(c, api.ListCategories, nil).Data, spending,
			apptest.Call(c, api.ListTransactions, nil).Data, apptest.Call(c, api.SearchTransactions, args{"q": "staged"}).Data,
		}
	}
	stage := func() *ledger.Batch {
		batch, err := server.Ledgers.BeginBatch(ctx, u.ID)
		require.NoError(t, err)
		require.NoError(t, batch.Write(ctx, func(v *ledger.View) error {
			account, err := v.Metadata.CreateAccount(ledger.Account{Name: "New", Type: ledger.Credit, Currency: "USD"})
			require.NoError(t, err)
			category, err := v.Metadata.CreateCategory(ledger.Category{Name: "Boats"})
			require.NoError(t, err)
			return v.Insert(
				&ledger.Transaction{Account: old, Date: "2026-01-02", Amount: -100, Merchant: "Staged"},
				&ledger.Transaction{Account: account, Date: "2026-01-03", Amount: -200, Merchant: "Staged", Category: category})
		}))
		return batch
	}
	countStoredRows := func() (rows int64) {
		require.NoError(t, server.DB.Query(ctx).Table("transactions").Count(&rows).Error)
		return rows
	}
	before := snapshotState()

	failed := stage()
	assert.Equal(t, before, snapshotState())
	require.Error(t, failed.Publish(ctx, func(*ledger.View) error { return errors.New("no") }))
	failed.Close(ctx)
	assert.Equal(t, before, snapshotState())
	assert.Zero(t, countStoredRows())

	crashed := stage()
	server.Clock.Advance(time.Minute)
	server.RunJobs()
	assert.Zero(t, countStoredRows())
	assert.Equal(t, api.CodeConflict, api.CodeOf(crashed.Publish(ctx, func(*ledger.View) error { return nil })))
	crashed.Close(ctx)

	batch := stage()
	require.NoError(t, batch.Publish(ctx, func(*ledger.View) error { return nil }))
	batch.Close(ctx)
	groups, _ := getSpending(c, nil)
	assert.Equal(t, map[string]string{"Uncategorized": "1.00", "Boats": "2.00"}, groups)
	assert.Equal(t, "99.00", apptest.Call(c, api.GetAccount, args{"id": old.ID}).Data.Balance.Amount)

	withdrawal, err := server.Ledgers.StageWithdrawal(ctx, u.ID, batch.Num)
	require.NoError(t, err)
	defer withdrawal.Close(ctx)
	require.NoError(t, withdrawal.Scan(ctx, func(_ *ledger.View, rows []*ledger.Transaction) ([]*ledger.Transaction, error) { return rows, nil }))
	doNothing := func(*ledger.View) error { return nil }
	require.NoError(t, withdrawal.Publish(ctx, doNothing, doNothing))
	require.NoError(t, server.Ledgers.PurgeBatch(ctx, u.ID, batch.Num))
	assert.Equal(t, before[2:], snapshotState()[2:])
	assert.Equal(t, "100.00", apptest.Call(c, api.GetAccount, args{"id": old.ID}).Data.Balance.Amount)
}

func TestAccountMerge_PreservesTransferPairs(t *testing.T) {
	u := apptest.Start(t).NewUser()
	a := u.CreateAccount("A", ledger.Checking)
	b := u.CreateAccount("B", ledger.Savings)
	c := u.CreateAccount("C", ledger.Checking)
	out := u.AddTransaction(a, "2026-01-05", -500, "", "")
	in := u.AddTransaction(b, "2026-01-05", 500, "", "")
	u.Write(func(v *ledger.View) error {
		out.PairWith(in, v.SystemCategory("transfer"))
		return v.Save(out, in)
	})
	u.MergeAccounts(a, b)
	u.MergeAccounts(b, c)
	client := u.NewKeyClient()
	assert.Equal(t, in.ID, apptest.Call(client, api.GetTransaction, args{"id": out.ID}).Data.TransferPairID)
	assert.Equal(t, out.ID, apptest.Call(client, api.GetTransaction, args{"id": in.ID}).Data.TransferPairID)
}

func TestSaveAndDelete_RejectStaleRows(t *testing.T) {
	server := apptest.Start(t)
	u := server.NewUser()
	row := u.AddTransaction(u.CreateAccount("A", ledger.Checking), "2026-01-05", -500, "Grocer", "groceries")
	assertVersionConflict := func(write func(v *ledger.View, one, other *ledger.Transaction) error) {
		t.Helper()
		one, other := *row, *row
		one.Amount, other.Amount = -600, -700
		err := server.Ledgers.Write(t.Context(), ledger.Owner(u.ID), func(v *ledger.View) error { return write(v, &one, &other) })
		assert.Equal(t, api.CodeVersionConflict, api.CodeOf(err))
	}
	type change = *ledger.Transaction
	assertVersionConflict(func(v *ledger.View, one, other change) error { return v.Save(one, other) })
	assertVersionConflict(func(v *ledger.View, one, other change) error { return v.Delete(one, other) })
	assertVersionConflict(func(v *ledger.View, one, other change) error { return cmp.Or(v.Save(one), v.Delete(other)) })
	assertVersionConflict(func(v *ledger.View, one, other change) error { return cmp.Or(v.Delete(one), v.Save(other)) })
}

func TestAccountMerge_RemovesDuplicateRows(t *testing.T) {
	u := apptest.Start(t).NewUser()
	kept, copied := u.CreateAccount("Kept", ledger.Checking), u.CreateAccount("Copy", ledger.Checking)
	u.AddTransaction(kept, "2026-01-02", -275, "Fare", "transit")
	u.AddTransaction(copied, "2026-01-02", -275, "Fare", "transit")
	u.AddTransaction(copied, "2026-01-02", -275, "Fare", "transit")
	u.SetBalance(copied, "2026-01-01", 1000)
	merged := u.MergeAccounts(copied, kept)
	assert.Equal(t, []int{1, 1}, []int{merged.MovedCount, merged.DuplicateCount})
	accounts := apptest.Call(u.NewKeyClient(), api.ListAccounts, nil).Data
	require.Len(t, accounts, 1)
	assert.Equal(t, "4.50", accounts[0].Balance.Amount)
}
