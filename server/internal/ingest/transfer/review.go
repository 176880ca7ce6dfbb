package transfer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/planning/review"
	"github.com/finfence/finfence/shared/api"
)

// maxRowsPerItem limits the rows of one review item, so that its resolution is a short transaction. It must be even.
const maxRowsPerItem = 1000

const (
	resolutionTransfer    = "transfer"
	resolutionNotTransfer = "not_transfer"
)

// matchedFields are the fields that a link's score depends on.
var matchedFields = []api.Field{api.FieldAmount, api.FieldMerchant, api.FieldDescription, api.FieldMask, api.FieldInstitution}

// NewReviewSource returns the source of possible_transfer items. An item contains either the unpaired links of one route, and lists
// each outflow followed by its other side, or the unpaired rows of one counterparty that only their text identifies as transfers.
func NewReviewSource() review.Source {
	return review.Source{
		Kind: review.PossibleTransfer, RequiredFields: matchedFields, Compute: listPossibleTransfers, Resolve: resolveItem,
		Resolutions: []review.Resolution{{Name: resolutionTransfer, Label: "Mark as a transfer"}, {Name: resolutionNotTransfer, Label: "Not a transfer"}},
	}
}

func listPossibleTransfers(v *ledger.View) ([]review.Item, error) {
	linkItems, err := listLinkItems(v)
	if err != nil {
		return nil, err
	}
	unpairedItems, err := listUnpairedItems(v)
	return append(linkItems, unpairedItems...), err
}

// listLinkItems returns one item per route for the links that may be transfers and are not paired.
func listLinkItems(v *ledger.View) (items []review.Item, err error) {
	if len(v.Accounts()) < 2 {
		return nil, nil
	}
	rows, err := loadRows(v, ledger.Filter{})
	if err != nil {
		return nil, err
	}
	isOpen := func(l *link) bool {
		changesNoTotal := l.out.category.IsTransfer() && (l.in.category.IsTransfer() || l.in.evidence.IsExternallyFunded)
		return !changesNoTotal && l.out.pair.ID == "" && l.in.pair.ID == ""
	}
	links, err := findLinks(v, rows, isOpen)
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(l *link) bool { return !isOpen(l) || l.out.isAnswered() || l.in.isAnswered() })
	links = slices.Concat(chooseLinks(links, minReviewScore))
	slices.SortStableFunc(links, func(a, b *link) int { return cmp.Compare(a.out.day, b.out.day) })
	indexByRoute := map[route]int{}
	for _, l := range links {
		key := l.getRoute()
		index, exists := indexByRoute[key]
		if !exists || len(items[index].TransactionIDs) == maxRowsPerItem {
			index = len(items)
			indexByRoute[key] = index
			// The oldest link is the key, so that a dismissal also covers the route's later rows.
			items = append(items, review.Item{
				Key: l.out.id + " " + l.in.id, Currency: l.out.account.Currency, Merchant: l.out.merchant, AccountIDs: []string{l.out.account.ID, l.in.account.ID},
				Reason: "Money left one account and a matching amount appears in another within days. If it is one transfer, it is counted as income or spending by mistake.",
			})
		}
		item := &items[index]
		item.Date = l.out.full.Date
		item.Amount -= l.out.amount
		item.TransactionIDs = append(item.TransactionIDs, l.out.id, l.in.id)
	}
	return items, nil
}

// isAnswered reports whether the user has decided that r is not a transfer.
func (r *row) isAnswered() bool {
	return r.full.EditLevel == ledger.CategoryEdited && !r.category.IsTransfer() && !r.evidence.IsExternallyFunded
}

// resolveItem pairs confirmed links, and removes the transfer category from rejected unpaired rows. The other two answers agree
// with the ledger, so they change no row.
func resolveItem(v *ledger.View, item review.Item, rows []*ledger.Transaction, resolution string) error {
	isUnpaired := strings.HasPrefix(item.Key, unpairedKeyPrefix)
	switch {
	case isUnpaired && resolution == resolutionNotTransfer:
		for _, t := range rows {
			t.Category = nil
			t.Splits = nil
		}
		return v.SaveEdited(rows...)
	case !isUnpaired && resolution == resolutionTransfer:
		for pair := range slices.Chunk(rows, 2) {
			if err := linkByHand(v, pair[0], pair[1]); err != nil {
				return err
			}
		}
	}
	return nil
}
