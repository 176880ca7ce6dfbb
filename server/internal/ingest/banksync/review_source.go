package banksync

import (
	"fmt"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// syncErrorReasons maps each failing status to an item's reason. The server's message is omitted, because it can name hidden data.
var syncErrorReasons = map[string]string{
	Failing:     "The last bank sync failed. The Bank links page has the details.",
	NeedsReauth: "The bank link needs a new sign-in or token. The Bank links page has the details.",
	Suspended:   "The bank link is suspended until it is resumed on the Bank links page.",
}

// NewSyncErrorSource returns the source of one review item per failing bank link. A dismissed item recurs if the link fails again
// after a successful sync.
func NewSyncErrorSource() review.Source {
	return review.Source{Kind: review.SyncError, Scope: api.AccountsRead, Compute: listSyncErrors}
}

func listSyncErrors(v *ledger.View) (items []review.Item, err error) {
	links, err := listVisibleLinks(v)
	for _, link := range links {
		status := link.GetStatus(v)
		reason, isFailing := syncErrorReasons[status.Status]
		if !isFailing {
			continue
		}
		item := review.Item{Key: fmt.Sprint(link.ID, " ", status.Status, " ", status.LastSyncedAt.Unix()), Date: v.Today(), Reason: reason}
		if !status.LastSyncedAt.IsZero() {
			item.Date = money.DateOf(status.LastSyncedAt.In(v.Now().Location()))
		}
		for _, account := range status.Accounts {
			if syncErrorReasons[account.Status] != "" {
				item.AccountIDs = append(item.AccountIDs, account.AccountID)
			}
		}
		items = append(items, item)
	}
	return items, err
}
