package ledger_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/finfence/finfence/server/internal/access/connection"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/exchangerate"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

type args = apptest.Args

func insert(u *apptest.User, rows ...*ledger.Transaction) {
	u.Write(func(v *ledger.View) error { return v.Insert(rows...) })
}

func merchants(page api.TransactionPage) []string {
	names := []string{}
	for _, row := range page.Data {
		names = append(names, row.Merchant)
	}
	return names
}

func getSpending(c *apptest.Client, more args) (map[string]string, api.Spending) {
	request := args{"start_date": "2026-01-01", "end_date": "2026-01-31"}
	for name, value := range more {
		request[name] = value
	}
	result := apptest.Call(c, api.GetSpendingByCategory, request)
	groups := map[string]string{}
	for _, row := range result.Data {
		groups[row.CategoryName+row.Merchant+row.Tag] = row.Amount
	}
	return groups, result
}

func TestSpending_CountsEachLineOnce(t *testing.T) {
	u := apptest.Start(t).NewUser()
	checking, card := u.CreateAccount("Checking", ledger.Checking), u.CreateAccount("Card", ledger.Credit)
	u.AddTransaction(checking, "2026-01-01", 300000, "Employer", "paycheck")
	u.AddTransaction(checking, "2026-01-02", 5000, "A friend", "")
	u.AddTransaction(checking, "2026-01-03", -30000, "Card payment", "card_payment")
	u.AddTransaction(card, "2026-01-03", 30000, "Thank you", "card_payment")
	u.AddTransaction(card, "2026-01-04", -2000, "Shoes", "clothing")
	u.AddTransaction(card, "2026-01-05", 4500, "Shoes", "clothing")
	u.AddTransaction(card, "2026-01-06", 700, "Unknown credit", "")
	u.AddTransaction(card, "2026-01-31", -1000, "Unknown charge", "")
	u.AddTransaction(card, "2026-02-01", -9999, "Next month", "coffee")
	insert(u,
		&ledger.Transaction{Account: checking, Date: "2026-01-10", Amount: -434660, Merchant: "Landlord", Tags: []string{"home", "fixed"}, Splits: []ledger.SplitLine{
			{Amount: -400000, Category: u.GetCategory("rent")}, {Amount: -34660, Category: u.GetCategory("water")},
		}},
		&ledger.Transaction{Account: card, Date: "2026-01-11", Amount: -450, Merchant: "Cafe", Category: u.GetCategory("coffee"), Pending: true},
		&ledger.Transaction{Account: card, Date: "2026-01-12", Amount: -16499, Merchant: "Test shop", Source: ledger.FromPurchase},
	)
	c := u.NewKeyClient()

	groups, result := getSpending(c, nil)
	assert.Equal(t, map[string]string{"Rent": "4000.00", "Water": "346.60", "Coffee": "4.50", "Uncategorized": "3.00", "Clothing": "-25.00"}, groups)
	assert.Equal(t, api.Money{Amount: "4329.10", Currency: "USD"}, result.Total)
	assert.Equal(t, []string{"Rent", "Housing", "92.4"}, []string{result.Data[0].CategoryName, result.Data[0].ParentName, result.Data[0].Percentage})

	groups, result = getSpending(c, args{"group_by": "tag"})
	assert.Equal(t, map[string]string{"home": "4346.60", "fixed": "4346.60", "(no tag)": "-17.50"}, groups)
	assert.Equal(t, "4329.10", result.Total.Amount)
	groups, _ = getSpending(c, args{"group_by": "merchant", "account_id": card.ID, "end_date": "2026-01-05"})
	assert.Equal(t, map[string]string{"Shoes": "-25.00"}, groups)

	assert.Equal(t, []string{"Unknown charge", "Unknown credit", "A friend"}, merchants(apptest.Call(c, api.ListTransactions, args{"uncategorized": true})),
		"neither splits nor transfers wait for a category")
	water := apptest.Call(c, api.ListTransactions, args{"category_id": u.GetCategory("utilities").ID, "include_totals": true})
	assert.Equal(t, &api.Totals{Count: 1, Sum: api.Money{Amount: "-346.60", Currency: "USD"}}, water.Totals)
	tests := apptest.Call(c, api.ListTransactions, args{"source": "purchase"})
	require.Len(t, tests.Data, 1)
	assert.True(t, tests.Data[0].IsTest)
}

func TestTotals_ConvertAtMonthlyRateAndReportUnconverted(t *testing.T) {
	u := apptest.Start(t).NewUser()
	euros, yen := u.CreateAccount("Euros", ledger.Checking, "EUR"), u.CreateAccount("Yen", ledger.Cash, "JPY")
	u.AddTransaction(euros, "2025-12-05", -1000, "Before any rate", "coffee")
	u.AddTransaction(euros, "2026-01-05", -1000, "At 1.20", "coffee")
	u.AddTransaction(euros, "2026-02-05", -1000, "At 1.25", "coffee")
	u.AddTransaction(yen, "2026-01-05", -500, "No rate", "coffee")
	u.Write(func(v *ledger.View) error {
		require.NoError(t, v.Rates.Set(exchangerate.ExchangeRate{Currency: "EUR", Base: "USD", Date: "2026-01-01", Rate: "1.10"}))
		require.NoError(t, v.Rates.Set(exchangerate.ExchangeRate{Currency: "EUR", Base: "USD", Date: "2026-01-31", Rate: "1.20"}))
		return v.Rates.Set(exchangerate.ExchangeRate{Currency: "USD", Base: "EUR", Date: "2026-02-01", Rate: "0.8"})
	})
	_, result := getSpending(u.NewKeyClient(), args{"start_date": "2025-12-01", "end_date": "2026-02-28"})
	assert.Equal(t, api.Money{Amount: "24.50", Currency: "USD"}, result.Total)
	assert.Equal(t, []api.Money{{Amount: "10.00", Currency: "EUR"}, {Amount: "500", Currency: "JPY"}}, result.Unconverted)

	totals := func(request args) *api.Totals {
		request["include_totals"] = true
		return apptest.Call(u.NewKeyClient(), api.ListTransactions, request).Totals
	}
	assert.Equal(t, &api.Totals{
		Count: 4, Sum: api.Money{Amount: "-24.50", Currency: "USD"},
		Unconverted: []api.Money{{Amount: "-10.00", Currency: "EUR"}, {Amount: "-500", Currency: "JPY"}},
	}, totals(args{}))
	assert.Equal(t, &api.Totals{Count: 1, Sum: api.Money{Amount: "-500", Currency: "JPY"}}, totals(args{"max_amount": "-10.001"}))

	_, result = getSpending(u.NewKeyClient(apptest.WithoutAccounts(euros.ID)), nil)
	assert.Equal(t, api.Money{Amount: "500", Currency: "JPY"}, result.Total, "a ledger in one currency is totalled in it")
}

func TestBalance_IsLatestSnapshotPlusLaterPostedRows(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Checking", ledger.Checking)
	c := u.NewKeyClient()
	balances := func() api.AccountBalances {
		return apptest.Call(c, api.GetAccountBalances, args{"id": account.ID}).Data
	}
	u.AddTransaction(account, "2026-01-15", -100, "On the day", "")
	assert.Equal(t, api.AccountBalances{AccountID: account.ID, AccountName: "Checking", Currency: "USD", Incomplete: true, DataThrough: "2026-01-15"}, balances())

	u.Write(func(v *ledger.View) error {
		return v.AccountBalances.SetSnapshot(account, ledger.BalanceSnapshot{Date: "2026-01-15", Amount: 10000, Available: new(int64(9000))})
	})
	u.AddTransaction(account, "2020-01-01", -7777, "Older history", "")
	u.SetBalance(account, "2025-06-30", 1)
	insert(u, &ledger.Transaction{Account: account, Date: "2026-01-20", Amount: -300, Pending: true})
	assert.Equal(t, []string{"100.00", "90.00"}, []string{balances().Balance.Amount, balances().AvailableBalance.Amount})

	u.AddTransaction(account, "2026-01-16", -250, "Next day", "")
	u.AddTransaction(account, "2026-03-01", -1000, "Later", "health")
	assert.Equal(t, []string{"87.50", ""}, []string{balances().Balance.Amount, balances().AvailableBalance.Amount})

	c.UpdatePolicy(apptest.WithoutCategories(u.GetCategory("health").ID))
	apptest.CallExpectingError(c, api.GetAccountBalances, args{"id": account.ID}, api.CodeDataExcluded)
	assert.Equal(t, []api.Field{api.FieldBalance}, apptest.Call(c, api.ListAccounts, nil).RedactedFields)
	c.UpdatePolicy(func(f *connection.Policy) { f.Privacy.ShowBalances = true })
	assert.Equal(t, "87.50", balances().Balance.Amount, "a balance that is shown is the true one")
}

func TestSearch_MatchesFoldedVisibleText(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Checking", ledger.Checking)
	for i, row := range []*ledger.Transaction{
		{Merchant: "Trader Joe's", Description: "TRADER JOES #552"},
		{Merchant: "Café Zoë", Memo: "with the team"},
		{Merchant: "Starbucks", Tags: []string{"Work Trip", "☕"}},
		{Merchant: "BP"},
		{Merchant: "Court", Description: "SUBPOENA FEE 100%"},
		{Merchant: "東京ガス料金"},
		{Merchant: "Пятёрочка"},
		{Merchant: "abcxdef"},
	} {
		row.Account, row.Date = account, money.Date("2026-01-01").AddDays(i)
		insert(u, row)
	}
	c := u.NewKeyClient()
	search := func(q string) []string { return merchants(apptest.Call(c, api.SearchTransactions, args{"q": q})) }
	for q, expected := range map[string][]string{
		"joe's": {"Trader Joe's"}, "552 trader": {"Trader Joe's"}, "CAFE zoe": {"Café Zoë"}, "team": {"Café Zoë"},
		"bucks": {"Starbucks"}, "trip": {"Starbucks"}, "bp": {"BP"}, "東京": {"東京ガス料金"}, "ガス料金": {"東京ガス料金"},
		"ПЯТЕРОЧКА": {"Пятёрочка"}, "t": {"Starbucks", "Café Zoë", "Trader Joe's"}, "100%": {"Court"},
		"defabc": {}, "trader bucks": {}, `" OR fee*`: {}, "'; DROP TABLE users; --": {}, "f_e": {},
	} {
		assert.Equal(t, expected, search(q), q)
	}
	for _, tag := range []string{"work trip", "☕"} {
		assert.Equal(t, []string{"Starbucks"}, merchants(apptest.Call(c, api.ListTransactions, args{"tag": tag})))
	}
	assert.Empty(t, merchants(apptest.Call(c, api.ListTransactions, args{"merchant": "subpoena"})))

	c.UpdatePolicy(apptest.WithHiddenFields(api.FieldMerchant, api.FieldTags))
	assert.Empty(t, append(append(search("trader"), search("552")...), search("trip")...))
	assert.Len(t, search("team"), 1)
	apptest.CallExpectingError(c, api.ListTransactions, args{"merchant": "trader"}, api.CodeForbidden)
	apptest.CallExpectingError(c, api.GetSpendingByCategory, args{"start_date": "2026-01-01", "end_date": "2026-01-31", "group_by": "tag"}, api.CodeForbidden)
	c.UpdatePolicy(apptest.WithHiddenFields(api.FieldMerchant, api.FieldTags, api.FieldMemo))
	apptest.CallExpectingError(c, api.SearchTransactions, args{"q": "team"}, api.CodeDataExcluded)
}

func TestSearch_MatchesEverySubstring(t *testing.T) {
	u, random := apptest.Start(t).NewUser(), rand.New(rand.NewPCG(4, 4))
	account, letters := u.CreateAccount("Checking", ledger.Checking), []rune("ab1ж東")
	word := func(shortest, longest int) (text string) {
		for range shortest + random.IntN(longest-shortest+1) {
			text += string(pick(random, letters))
		}
		return text
	}
	rows := make([]*ledger.Transaction, 200)
	for i := range rows {
		rows[i] = &ledger.Transaction{Account: account, Date: "2026-01-05", Description: word(1, 7) + "-" + word(1, 7), Memo: word(0, 5)}
	}
	insert(u, rows...)
	c := u.NewKeyClient()
	for range 120 {
		q, expected := word(1, 5), 0
		substring := q
		if len([]rune(q)) < 3 && !strings.Contains(q, "東") {
			substring = " " + q
		}
		for _, row := range rows {
			if strings.Contains(" "+strings.ReplaceAll(row.Description, "-", " ")+" "+row.Memo, substring) {
				expected++
			}
		}
		assert.Equal(t, expected, apptest.Call(c, api.SearchTransactions, args{"q": q, "include_totals": true}).Totals.Count, q)
	}
}

func TestSearch_IndexIsUpdatedOnEditAndRebuiltWhenStale(t *testing.T) {
	server := apptest.Start(t)
	u := server.NewUser()
	row := u.AddTransaction(u.CreateAccount("Checking", ledger.Checking), "2026-01-05", -100, "Grocer", "groceries")
	keys := []*apptest.Client{u.NewKeyClient(), u.NewKeyClient(apptest.WithHiddenFields(api.FieldMerchant))}
	assertMatchCount := func(q string, count int) {
		t.Helper()
		for _, c := range keys {
			assert.Len(t, apptest.Call(c, api.SearchTransactions, args{"q": q}).Data, count, q)
		}
	}
	apptest.Call(keys[0], api.AnnotateTransaction, args{"id": row.ID, "memo": "picnic"})
	assertMatchCount("picnic", 1)
	apptest.Call(keys[0], api.UpdateTransaction, args{"id": row.ID, "expected_version": 2, "date": "2026-02-01", "memo": "Fête"})
	assertMatchCount("picnic", 0)
	assertMatchCount("fete", 1)

	require.NoError(t, server.DB.Write(t.Context(), func(tx *gorm.DB) error {
		return errors.Join(tx.Exec("DELETE FROM transaction_search_notes").Error, tx.Exec("INSERT INTO server_settings VALUES ('search_is_stale', '')").Error)
	}))
	require.Empty(t, apptest.Call(keys[1], api.SearchTransactions, args{"q": "fete"}).Data)
	server.StartReplica()
	assertMatchCount("fete", 1)
}

func TestListTransactions_PagesAreUnder60KBAndComplete(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account := u.CreateAccount("Checking", ledger.Checking)
	var rows []*ledger.Transaction
	var expected []string
	for i := range 400 {
		rows = append(rows, &ledger.Transaction{Account: account, Date: money.Date("2026-01-01").AddDays(i / 7), Merchant: fmt.Sprint(i), Memo: strings.Repeat("é", i%5*200)})
		expected = append([]string{fmt.Sprint(i)}, expected...)
	}
	insert(u, rows...)
	c := u.NewKeyClient()

	var actual []string
	for request := (args{"page_size": 500, "include_totals": true}); ; {
		assert.LessOrEqual(t, len(c.Send(api.ListTransactions.Operation, request).Body), 60_000)
		page := apptest.Call(c, api.ListTransactions, request)
		assert.Equal(t, 400, page.Totals.Count)
		if actual = append(actual, merchants(page)...); !page.Pagination.HasMore {
			break
		}
		request["cursor"] = page.Pagination.NextCursor
	}
	assert.Equal(t, expected, actual)

	first := apptest.Call(c, api.ListTransactions, args{"fields": "date"})
	assert.Len(t, first.Data, 50)
	apptest.CallExpectingError(u.Server.NewUser().NewKeyClient(), api.ListTransactions, args{"cursor": first.Pagination.NextCursor}, api.CodeValidation)
}

func TestExclusions_FailClosed(t *testing.T) {
	u := apptest.Start(t).NewUser()
	checking, secret := u.CreateAccount("Checking", ledger.Checking), u.CreateAccount("Secret", ledger.Savings)
	out, in := u.AddTransaction(checking, "2026-01-01", -5000, "Out", ""), u.AddTransaction(secret, "2026-01-01", 5000, "In", "")
	out.PairWith(in, u.GetCategory("transfer"))
	u.Write(func(v *ledger.View) error { return v.Save(out, in) })
	pills := u.AddTransaction(checking, "2026-01-02", -900, "Pills", "pharmacy")
	u.AddTransaction(checking, "2026-01-03", -100, "Not yet categorized", "")
	mixed := &ledger.Transaction{Account: checking, Date: "2026-01-04", Amount: -3000, Merchant: "Superstore", Splits: []ledger.SplitLine{
		{Amount: -1000, Category: u.GetCategory("groceries")}, {Amount: -2000, Category: u.GetCategory("pharmacy")},
	}}
	insert(u, mixed)
	c := u.NewKeyClient(apptest.WithoutAccounts(secret.ID), apptest.WithoutCategories(u.GetCategory("health").ID))

	page := apptest.Call(c, api.ListTransactions, args{"min_amount": "-60", "max_amount": "-10", "include_totals": true})
	require.Equal(t, []string{"Superstore", "Out"}, merchants(page))
	assert.True(t, page.Filtered)
	assert.Equal(t, []string{"-10.00", "-60.00"}, []string{page.Data[0].Amount.Amount, page.Totals.Sum.Amount})
	assert.True(t, page.Data[1].IsTransfer)
	assert.Empty(t, page.Data[1].TransferPairID)
	assert.Equal(t, in.ID, apptest.Call(u.NewKeyClient(), api.GetTransaction, args{"id": out.ID}).Data.TransferPairID)
	assert.Empty(t, apptest.Call(c, api.ListTransactions, args{"min_amount": "-35", "max_amount": "-25"}).Data, "the unfiltered amount cannot be probed for")
	groups, _ := getSpending(c, nil)
	assert.Equal(t, map[string]string{"Groceries": "10.00"}, groups)

	unknown := apptest.CallExpectingError(c, api.GetTransaction, args{"id": "00000000-0000-4000-8000-000000000000"}, api.CodeNotFound)
	for _, id := range []string{in.ID, pills.ID} {
		assert.Equal(t, unknown, apptest.CallExpectingError(c, api.GetTransaction, args{"id": id}, api.CodeNotFound))
		assert.Equal(t, unknown, apptest.CallExpectingError(c, api.DeleteTransaction, args{"id": id}, api.CodeNotFound))
	}
	apptest.CallExpectingError(c, api.AnnotateTransaction, args{"id": out.ID, "category_id": u.GetCategory("pharmacy").ID}, api.CodeNotFound)
	apptest.CallExpectingError(c, api.AnnotateTransaction, args{"id": out.ID, "category_id": ""}, api.CodeForbidden)
	apptest.CallExpectingError(c, api.DeleteTransaction, args{"id": mixed.ID}, api.CodeForbidden)
	apptest.CallExpectingError(c, api.UpdateTransaction, args{"id": mixed.ID, "expected_version": 1, "date": "2026-02-01"}, api.CodeForbidden)
	apptest.Call(c, api.CreateCategory, args{"name": "Pharmacy"})

	apptest.Call(c, api.AnnotateTransaction, args{"id": mixed.ID, "memo": "weekly shop"})
	unfiltered := apptest.Call(u.NewKeyClient(), api.GetTransaction, args{"id": mixed.ID}).Data
	assert.Equal(t, []any{"-30.00", 2, "weekly shop"}, []any{unfiltered.Amount.Amount, len(unfiltered.Splits), unfiltered.Memo})

	c.UpdatePolicy(func(f *connection.Policy) { f.Privacy.ShowUncategorized = true })
	assert.Equal(t, []string{"Superstore", "Not yet categorized", "Out"}, merchants(apptest.Call(c, api.ListTransactions, nil)))
}

func TestListTransactions_RowSizeIsBounded(t *testing.T) {
	c := apptest.Start(t).NewDemoUser().NewKeyClient()
	for maxBytes, request := range map[int]args{480: {"page_size": 100}, 115: {"page_size": 100, "fields": "date,amount,merchant"}} {
		size := len(c.Send(api.ListTransactions.Operation, request).Body) / len(apptest.Call(c, api.ListTransactions, request).Data)
		t.Logf("%d bytes a row with %v", size, request)
		assert.LessOrEqual(t, size, maxBytes)
	}
}
