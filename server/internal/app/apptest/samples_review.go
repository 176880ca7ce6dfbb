package apptest

import (
	"crypto/rand"
	"slices"

	"github.com/finfence/finfence/shared/api"
)

func init() {
	Samples[api.ListReviewItems.Operation] = newFixedSample(Args{})
	Samples[api.SetTransfer.Operation] = func(u *User, c *Client) Args {
		return Args{"id": Call(c, api.CreateTransaction, newTransaction(u, c)).Data.ID}
	}
	Samples[api.ResolveReviewItem.Operation] = func(u *User, c *Client) Args {
		merchant := "Stall " + rand.Text()
		account := Call(c, api.ListAccounts, nil).Data[0]
		Call(c, api.CreateTransaction, Args{"account_id": account.ID, "amount": "-3", "date": u.Today(), "merchant": merchant})
		items := Call(c, api.ListReviewItems, Args{"kind": "uncategorized", "page_size": 500}).Data
		index := slices.IndexFunc(items, func(item api.ReviewItem) bool { return item.Merchant == merchant })
		return Args{"id": items[index].ID, "resolution": "dismiss"}
	}
}
