package ledger_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// The random filters cover each index and each privacy policy.
func TestListTransactions_EveryIndexMatchesFullScan(t *testing.T) {
	u, random := apptest.Start(t).NewUser(), rand.New(rand.NewPCG(5, 5))
	accounts := []*ledger.Account{u.CreateAccount("A", ledger.Checking), u.CreateAccount("B", ledger.Credit, "EUR"), u.CreateAccount("C", ledger.Cash, "JPY")}
	small := u.CreateAccount("D", ledger.Cash, "KWD")
	categories := []*ledger.Category{u.GetCategory("groceries"), u.GetCategory("coffee"), u.GetCategory("pets"), nil}
	many := append([]*ledger.Category{u.GetCategory("taxes"), u.GetCategory("health"), u.GetCategory("travel"), u.GetCategory("shopping")}, categories...)
	split := func(row *ledger.Transaction) {
		row.Category = nil
		row.Splits = []ledger.SplitLine{{Amount: row.Amount, Category: pick(random, categories)}}
		for range pick(random, []int{1, 1, 2, 4, 11}) {
			part := ledger.SplitLine{Amount: pick(random, []int64{-1, -1, 1}) * (1 + random.Int64N(5000)), Category: pick(random, many)}
			row.Splits[0].Amount -= part.Amount
			row.Splits = append(row.Splits, part)
		}
	}
	rows := make([]*ledger.Transaction, 4000)
	for i := range rows {
		row := &ledger.Transaction{
			Account: pick(random, accounts), Date: money.Date("2020-01-01").AddDays(i / 3), Merchant: pick(random, []string{"Grocer", "Kiosk"}),
			Amount: -random.Int64N(30000), Category: pick(random, categories), Pending: random.IntN(20) == 0,
		}
		if random.IntN(80) == 0 {
			row.Account = small
		}
		if random.IntN(50) == 0 {
			row.Merchant = "Tailor"
		}
		if random.IntN(4) == 0 {
			split(row)
		}
		rows[i] = row
	}
	u.Write(func(v *ledger.View) error { return v.Insert(rows...) })
	for _, row := range rows[3000:3400] {
		split(row)
	}
	u.Write(func(v *ledger.View) error { return v.Save(rows[3000:3400]...) })
	slices.Reverse(rows)
	food, pets := u.GetCategory("food"), categories[2]
	keys := []*apptest.Client{
		u.NewKeyClient(), u.NewKeyClient(apptest.WithoutCategories(pets.ID)),
		u.NewKeyClient(apptest.WithoutCategories(pets.ID), apptest.WithoutAccounts(accounts[0].ID, accounts[1].ID, accounts[2].ID)),
	}

	var listedCount int
	for range 80 {
		policyIndex, category := pick(random, []int{0, 0, 1, 1, 2}), pick(random, []*ledger.Category{nil, nil, food, categories[1]})
		account, merchant := pick(random, append([]*ledger.Account{nil, nil, nil}, accounts...)), pick(random, []string{"", "", "", "Kiosk", "Tailor"})
		if policyIndex == 2 {
			account = small
		}
		low := -random.Int64N(300)
		high := low + pick(random, []int64{1, 4, 60})
		in := map[string]any{"min_amount": strconv.FormatInt(low, 10), "max_amount": strconv.FormatInt(high, 10), "page_size": 30, "include_totals": true}
		if (category != nil || policyIndex == 2 || merchant == "Tailor") && random.IntN(3) == 0 {
			low, high = -1e6, 1e6
			delete(in, "min_amount")
			delete(in, "max_amount")
		}
		pending := random.IntN(6) == 0
		if pending {
			in["pending"] = true
		}
		if merchant != "" {
			in["merchant"] = merchant
		}
		if category != nil {
			in["category_id"] = category.ID
		}
		if account != nil && policyIndex != 2 {
			in["account_id"] = account.ID
		}

		var expected, actual []string
		for _, row := range rows {
			var visible int64
			var inCategory bool
			for part := range row.Lines() {
				if c := part.Category; policyIndex == 0 || c != nil && c.ID != pets.ID {
					visible += part.Amount
					inCategory = inCategory || category == nil || c != nil && (c.ID == category.ID || c.ParentID == category.ID)
				}
			}
			unit := map[money.Currency]int64{"USD": 100, "EUR": 100, "JPY": 1, "KWD": 1000}[row.Account.Currency]
			if inCategory && (row.Pending || !pending) && low*unit <= visible && visible <= high*unit &&
				cmp.Or(account, row.Account).ID == row.Account.ID && cmp.Or(merchant, row.Merchant) == row.Merchant {
				expected = append(expected, row.ID)
			}
		}
		for more := true; more; {
			page := apptest.Call(keys[policyIndex], api.ListTransactions, in)
			if in["cursor"] == nil {
				require.Equal(t, len(expected), page.Totals.Count, "%v", in)
			}
			for _, row := range page.Data {
				actual = append(actual, row.ID)
			}
			in["include_totals"] = false
			in["cursor"] = page.Pagination.NextCursor
			more = page.Pagination.HasMore
		}
		require.Equal(t, expected, actual, "%v", in)
		listedCount += len(actual)
	}
	require.Greater(t, listedCount, 500)
}

func TestListTransactions_CategoryWithManyChildren(t *testing.T) {
	u := apptest.Start(t).NewUser()
	account, food, c := u.CreateAccount("A", ledger.Checking), u.GetCategory("food"), u.NewKeyClient()
	var children []*ledger.Category
	for i := range 30 {
		child := apptest.Call(c, api.CreateCategory, args{"name": fmt.Sprint("Kind ", i), "parent_id": food.ID}).Data
		u.Write(func(v *ledger.View) error {
			category, err := v.Category(child.ID)
			children = append(children, category)
			return err
		})
	}
	insert(u,
		&ledger.Transaction{Account: account, Date: "2026-01-01", Merchant: "Whole", Amount: -100, Category: children[29]},
		&ledger.Transaction{Account: account, Date: "2026-01-02", Merchant: "Other", Amount: -100, Category: u.GetCategory("pets")},
		&ledger.Transaction{Account: account, Date: "2026-01-03", Merchant: "Split", Amount: -500, Splits: []ledger.SplitLine{
			{Amount: -200, Category: children[0]}, {Amount: -300, Category: children[1]},
		}})

	page := apptest.Call(c, api.ListTransactions, args{"category_id": food.ID, "include_totals": true})
	require.Equal(t, []string{"Split", "Whole"}, merchants(page))
	require.Equal(t, 2, page.Totals.Count)
	require.Equal(t, "-6.00", page.Totals.Sum.Amount)
}
