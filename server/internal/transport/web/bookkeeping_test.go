package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/finfence/finfence/scripts/harness/pagetest"
	"github.com/finfence/finfence/server/internal/app/apptest"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/api"
)

// household is a signed-in user with one account and a full-access key.
type household struct {
	*apptest.User
	checking *ledger.Account
	visitor  *pagetest.Visitor
	agent    *apptest.Client
}

func newHousehold(t *testing.T) household {
	user := apptest.Start(t).NewUser()
	return household{user, user.CreateAccount("Checking", ledger.Checking), user.SignIn(), user.NewKeyClient()}
}

func (h household) getTransaction(t *ledger.Transaction) api.Transaction {
	return apptest.Call(h.agent, api.GetTransaction, apptest.Args{"id": t.ID}).Data
}

func (h household) openTransactionPage(t *ledger.Transaction) *pagetest.Page {
	return h.visitor.Get("/transactions/" + t.ID).OK()
}

func listVisibleRows(agent *apptest.Client) []api.Transaction {
	return apptest.Call(agent, api.ListTransactions, nil).Data
}

func TestTransaction_CreateAndDelete(t *testing.T) {
	h := newHousehold(t)
	form := h.visitor.Get("/transactions").Follow("Add one")
	assert.Contains(t, form.Press("Add transaction", fields{"amount": "-5", "direction": "Money in"}).Problems(), "cannot be negative")
	list := form.Press("Add transaction", fields{"amount": "$1,200.5", "date": "4 March 2026", "merchant": "Bakery", "tags": "trip, ,food"}).OK()

	added := listVisibleRows(h.agent)[0]
	assert.Equal(t, []any{"-1200.50", "2026-03-04"}, []any{added.Amount.Amount, string(added.Date)})
	assert.ElementsMatch(t, []string{"trip", "food"}, added.Tags)
	list.Follow("Bakery").Press("Delete this transaction").OK()
	assert.Empty(t, listVisibleRows(h.agent))
}

func TestTransaction_EditRetainsBankValuesAndCreatesRule(t *testing.T) {
	h := newHousehold(t)
	row := h.AddTransaction(h.checking, "2026-03-04", 12_00, "Blue Door", "")
	later := h.AddTransaction(h.checking, "2026-03-05", -7_00, "Blue Door", "")
	apptest.Call(h.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "tags": []string{"a, b"}, "memo": "one\ntwo"})
	h.openTransactionPage(row).Press("Save").OK()
	assert.Equal(t, 2, h.getTransaction(row).Version, "an untouched form changes nothing")

	stale := h.openTransactionPage(row)
	apptest.Call(h.agent, api.AnnotateTransaction, apptest.Args{"id": row.ID, "memo": "by the agent"})
	rejected := stale.Press("Save", fields{"amount": "13", "category_id": "Coffee", "teach": "on"})
	assert.Contains(t, rejected.Problems(), "changed after you opened it")
	assert.Equal(t, "by the agent", h.getTransaction(row).Memo)

	saved := rejected.Press("Save").OK()
	assert.Equal(t, "13.00", h.getTransaction(row).Amount.Amount)
	saved.Press("Use the bank's values").OK()
	assert.Equal(t, "12.00", h.getTransaction(row).Amount.Amount)

	rules := h.visitor.Get("/rules").Press("Apply to uncategorized rows").OK()
	assert.Equal(t, "Coffee", h.getTransaction(later).CategoryName)
	rules = rules.Follow("Blue Door").Press("Save", fields{"category_id": "Restaurants"}).OK()
	rules = rules.Follow("Blue Door").Press("Apply it to them all").OK()
	assert.Equal(t, "Restaurants", h.getTransaction(later).CategoryName)
	assert.Contains(t, rules.Press("Remove").Text(), "No rules of your own yet")
}

func TestTransaction_SplitAndUnsplit(t *testing.T) {
	h := newHousehold(t)
	row := h.AddTransaction(h.checking, "2026-03-04", -100_00, "Superstore", "shopping")
	parts := fields{"category_1": "Groceries", "amount_1": "60", "category_2": "Pets", "amount_2": "30"}
	assert.Equal(t, "The parts add up to $90.00, and the transaction is $100.00.", h.openTransactionPage(row).Press("Save the split", parts).Problems())

	h.openTransactionPage(row).Press("Save the split", parts, fields{"category_3": "Kids"}).OK().
		Press("Save the split", fields{"amount_1": "55", "amount_3": ""}).OK().
		Press("Save", fields{"memo": "weekly shop"}).OK()
	var amounts []string
	for _, line := range h.getTransaction(row).Splits {
		amounts = append(amounts, line.CategoryName+" "+line.Amount.Amount)
	}
	assert.Equal(t, []string{"Groceries -55.00", "Pets -30.00", "Kids -15.00"}, amounts)

	h.openTransactionPage(row).Press("Make it whole again").OK()
	assert.Empty(t, h.getTransaction(row).Splits)
}

func TestTransaction_MarkAndUnmarkTransfer(t *testing.T) {
	h := newHousehold(t)
	out := h.AddTransaction(h.checking, "2026-03-04", -500_00, "To savings", "")
	in := h.AddTransaction(h.CreateAccount("Savings", ledger.Savings), "2026-03-05", 500_00, "From checking", "transfer")
	marked := h.openTransactionPage(out).Press("Mark as a transfer").OK()
	assert.Equal(t, in.ID, h.getTransaction(out).TransferPairID)
	marked.Press("Not a transfer").OK()
	assert.False(t, h.getTransaction(out).IsTransfer || h.getTransaction(in).IsTransfer)
}

func TestTransactions_FilterPaginateAndBulkCategorize(t *testing.T) {
	h := newHousehold(t)
	h.AddTransaction(h.checking, "2026-03-01", -900_00, "Landlord", "rent")
	h.Write(func(v *ledger.View) error {
		rows := make([]*ledger.Transaction, 60)
		for i := range rows {
			rows[i] = &ledger.Transaction{Account: h.checking, Date: "2026-03-04", Amount: -2_50, Merchant: "Kiosk & Co"}
		}
		return v.Insert(rows...)
	})
	found := h.visitor.Get("/transactions").Press("Search", fields{"q": "kiosk &", "category_id": "Uncategorized", "start_date": "Mar 1 2026"}).OK()
	assert.Equal(t, 50, found.Find("tbody tr").Length())
	assert.Contains(t, found.Follow("Add up all matches").Text(), "60 transactions, adding up to −$150.00")
	assert.Contains(t, found.Press("Search", fields{"end_date": "soon"}).Problems(), "Enter a date")

	older := found.Follow("Older").OK()
	require.Equal(t, 10, older.Find("tbody tr").Length())
	form := older.Form("Categorize")
	for _, box := range older.Find("tbody input").EachIter() {
		form.Values.Add("id", box.AttrOr("value", ""))
	}
	rejected := form.Send()
	assert.Equal(t, "Choose a category.", rejected.Problems())
	assert.Contains(t, rejected.Press("Categorize", fields{"assign": "Coffee"}).OK().Text(), "Categorized 10 transactions.")
	assert.Len(t, apptest.Call(h.agent, api.ListTransactions, apptest.Args{"category_id": h.GetCategory("coffee").ID}).Data, 10)
}

func TestAccount_DebtBalanceIgnoresTypedSign(t *testing.T) {
	h := newHousehold(t)
	card := h.visitor.Get("/accounts").Press("Add account", fields{"name": "Visa", "type": "Credit", "balance": "250"}).OK().Follow("Visa")
	balance := func(page *pagetest.Page) string { return page.OK().Find("dd").Text() }
	assert.Equal(t, "−$250.00", balance(card))
	assert.Equal(t, "−$300.00", balance(card.Press("Set the balance", fields{"balance": "-300"})))
	assert.Equal(t, "$20.00", balance(card.Press("Set the balance", fields{"balance": "20", "in_credit": "on"})))
	card = card.Press("Save", fields{"type": "Checking"}).OK()
	assert.Equal(t, "−$5.00", balance(card.Press("Set the balance", fields{"balance": "(5)"})))

	assert.Equal(t, http.StatusForbidden, card.Press("Delete this account").Status)
	assert.Equal(t, 1, card.Press("Delete this account", fields{"password": h.Password}).OK().Find("tbody tr").Length())
}

func TestDisclosure_NamesConnectionsAndRequiresReauthentication(t *testing.T) {
	for name, c := range map[string]struct {
		list, link, button string
		change             fields
	}{
		"moving a category":  {"/categories", "Therapy", "Save", fields{"parent_id": "Personal Care"}},
		"merging a category": {"/categories", "Therapy", "Delete this category", fields{"merge_into_category_id": "Kids"}},
		"merging an account": {"/accounts", "Private", "Merge", nil},
		"editing a row":      {"/transactions", "Clinic", "Save", fields{"category_id": "Kids"}},
		"splitting a row":    {"/transactions", "Clinic", "Save the split", fields{"category_1": "Health", "amount_1": "1", "category_2": "Kids"}},
		"marking a transfer": {"/transactions", "Clinic", "Mark as a transfer", nil},
		"ticking rows":       {"/transactions", "Transactions", "Categorize", fields{"assign": "Kids"}},
		"applying a rule":    {"/rules", "Clinic", "Apply it to them all", nil},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHousehold(t)
			private := h.CreateAccount("Private", ledger.Checking)
			row := h.AddTransaction(private, "2026-03-04", -80_00, "Clinic", "")
			restricted := h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("health").ID))
			if c.list == "/accounts" {
				restricted.UpdatePolicy(apptest.WithoutCategories(), apptest.WithoutAccounts(private.ID))
			}
			h.visitor.Get("/categories").Press("Add category", fields{"name": "Therapy", "parent_id": "Health"}).OK()
			h.visitor.Get("/rules").Press("Add rule", fields{"pattern": "Clinic", "category_id": "Kids"}).OK()
			h.openTransactionPage(row).Press("Save", fields{"category_id": "Therapy"}).OK()

			opened := h.visitor.Get(c.list).Follow(c.link)
			if c.list == "/accounts" {
				opened = opened.Follow("Merge into another account").Press("Preview", fields{"into": "Checking"})
			}
			form := opened.Form(c.button).Fill(c.change)
			form.Values.Set("id", row.ID)
			warned := form.Send()
			assert.Equal(t, "/agents/"+restricted.Connection.ID, warned.Within(".note", "now kept from").Find("a").AttrOr("href", ""))
			rejected := warned.Press("Go ahead")
			assert.Equal(t, http.StatusForbidden, rejected.Status)
			assert.Empty(t, listVisibleRows(restricted))

			rejected.Press("Go ahead", fields{"password": h.Password}).OK()
			assert.Len(t, listVisibleRows(restricted), 1)
		})
	}
}

func TestDisclosure_SafeChangeNeedsNoReauthentication(t *testing.T) {
	h := newHousehold(t)
	h.NewKeyClient(apptest.WithoutCategories(h.GetCategory("health").ID))
	h.visitor.Get("/categories").Press("Add category", fields{"name": "Therapy", "parent_id": "Health"}).
		Follow("Therapy").Press("Save", fields{"name": "Counselling"}).OK().
		Follow("Counselling").Press("Delete this category").OK()
	h.openTransactionPage(h.AddTransaction(h.checking, "2026-03-04", -5_00, "Chemist", "pharmacy")).Press("Save", fields{"amount": "6", "category_id": "Fitness"}).OK()
	h.openTransactionPage(h.AddTransaction(h.checking, "2026-03-04", -5_00, "Kiosk", "")).Press("Save", fields{"category_id": "Coffee"}).OK()
}

func TestPages_OtherUsersRecordsAreNotFound(t *testing.T) {
	h := newHousehold(t)
	row := h.AddTransaction(h.checking, "2026-03-04", -5_00, "Kiosk", "")
	other := h.Server.NewUser()
	visitor := other.SignIn()
	for _, path := range []string{"/transactions/" + row.ID, "/accounts/" + h.checking.ID, "/categories/" + h.GetCategory("pets").ID} {
		assert.Equal(t, http.StatusNotFound, visitor.Get(path).Status, path)
		assert.Equal(t, http.StatusNotFound, visitor.Post(path+"/delete", url.Values{"password": {other.Password}}).Status, path)
	}
	assert.Len(t, listVisibleRows(h.agent), 1)
}
