package apptest

import (
	"crypto/rand"
	"maps"

	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

func init() {
	account := func(_ *User, c *Client) Args { return Args{"id": findCheckingAccountID(c)} }
	row := func(overrides func(u *User) Args) Sample {
		return func(u *User, c *Client) Args {
			args := overrides(u)
			args["id"] = Call(c, api.CreateTransaction, newTransaction(u, c)).Data.ID
			return args
		}
	}
	category := func(_ *User, c *Client) Args {
		return Args{"id": Call(c, api.CreateCategory, Args{"name": rand.Text()}).Data.ID}
	}
	maps.Copy(Samples, map[*api.Operation]Sample{
		api.ListAccounts.Operation:       newFixedSample(Args{"page_size": 3}),
		api.GetAccount.Operation:         account,
		api.GetAccountBalances.Operation: account,
		api.ListTransactions.Operation:   newFixedSample(Args{"page_size": 20, "max_amount": "-1", "pending": false, "include_totals": true}),
		api.SearchTransactions.Operation: newFixedSample(Args{"q": "market", "fields": []string{"date", "amount", "merchant"}}),
		api.GetTransaction.Operation:     row(func(*User) Args { return Args{} }),
		api.GetSpendingByCategory.Operation: func(u *User, _ *Client) Args {
			return Args{"start_date": u.Today().AddDays(-100), "end_date": u.Today()}
		},

		api.CreateTransaction.Operation: newTransaction,
		api.AnnotateTransaction.Operation: row(func(u *User) Args {
			return Args{"category_id": u.GetCategory("coffee").ID, "tags": []string{"work"}, "memo": "A & B", "location": Args{"city": "Zürich"}}
		}),
		api.UpdateTransaction.Operation: row(func(*User) Args { return Args{"expected_version": 1, "amount": "-13.00"} }),
		api.DeleteTransaction.Operation: row(func(*User) Args { return Args{} }),
		api.SplitTransaction.Operation: row(func(u *User) Args {
			return Args{"expected_version": 1, "slices": []Args{
				{"amount": "-10", "category_id": u.GetCategory("groceries").ID}, {"amount": "-2.50", "category_id": u.GetCategory("pets").ID},
			}}
		}),
		api.CategorizeTransactions.Operation: func(u *User, c *Client) Args {
			id := Call(c, api.CreateTransaction, newTransaction(u, c)).Data.ID
			return Args{"items": []Args{{"transaction_id": id, "category_id": u.GetCategory("coffee").ID}}}
		},

		api.ListCategories.Operation: newFixedSample(nil),
		api.CreateCategory.Operation: func(u *User, _ *Client) Args { return Args{"name": rand.Text(), "parent_id": u.GetCategory("food").ID} },
		api.UpdateCategory.Operation: func(u *User, c *Client) Args { return Args{"id": category(u, c)["id"], "icon": "star"} },
		api.DeleteCategory.Operation: category,
	})
}

// Today returns the date on the server's clock, in the user's time zone.
func (u *User) Today() money.Date { return money.DateOf(u.Server.Clock.Now().In(u.Location())) }

func findCheckingAccountID(c *Client) string {
	for _, account := range Call(c, api.ListAccounts, nil).Data {
		if account.Currency == "USD" && account.Type == "checking" {
			return account.ID
		}
	}
	c.Server.T.Fatal("the household has no checking account in dollars")
	return ""
}

func newTransaction(u *User, c *Client) Args {
	return Args{"account_id": findCheckingAccountID(c), "amount": "-12.50", "date": u.Today(), "merchant": "Corner Market", "category_id": u.GetCategory("groceries").ID}
}
