package transfer

import (
	"cmp"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/shared/api"
	"github.com/finfence/finfence/shared/money"
)

// maxCandidates limits the rows that are offered as the other side of a transfer.
const maxCandidates = 5

// SetTransfer implements set_transfer.
func SetTransfer(v *ledger.View, in api.SetTransferInput) (out api.Result[api.MarkedTransfer], err error) {
	t, err := v.Transaction(in.ID)
	if err != nil {
		return out, err
	}
	var candidates []*ledger.Transaction
	switch {
	case in.Clear && in.CounterpartID != "":
		err = api.Invalid("counterpart_id", "Give counterpart_id or clear, not both.")
	case t.IsSplit() && t.GetPrincipalCategory() == nil:
		err = ledger.NewSplitConflictError()
	case in.Clear:
		err = clearTransfer(v, t)
	case in.CounterpartID != "":
		err = linkCounterpart(v, t, in.CounterpartID)
	default:
		candidates, err = markTransfer(v, t)
	}
	if err != nil {
		return out, err
	}
	out.Data.Transaction = operations.PresentTransaction(v, t)
	for _, candidate := range candidates {
		out.Data.Candidates = append(out.Data.Candidates, operations.PresentTransaction(v, candidate))
	}
	return out, nil
}

// FilterReplayedResult applies the current privacy settings to result, the stored response of an earlier set_transfer.
func FilterReplayedResult(v *ledger.View, result *api.Result[api.MarkedTransfer]) error {
	marked := api.Result[api.Transaction]{Data: result.Data.Transaction}
	if err := operations.FilterReplayedResult(v, &marked); err != nil {
		return err
	}
	result.Data.Transaction = marked.Data
	stored := result.Data.Candidates
	result.Data.Candidates = nil
	for _, candidate := range stored {
		filtered := api.Result[api.Transaction]{Data: candidate}
		if operations.FilterReplayedResult(v, &filtered) == nil && !v.Privacy.HidesAny(matchedFields...) {
			result.Data.Candidates = append(result.Data.Candidates, filtered.Data)
		}
	}
	return nil
}

// markTransfer gives t a transfer category and pairs it with its one clear other side. With none, it returns the candidates.
func markTransfer(v *ledger.View, t *ledger.Transaction) ([]*ledger.Transaction, error) {
	if !t.GetPrincipalCategory().IsTransfer() {
		category := v.SystemCategory(categorize.KeyTransfer)
		if category == nil {
			return nil, api.HiddenDataError()
		}
		setTransferCategory(t, category, v.SystemCategory(keyFees))
		if err := v.SaveEdited(t); err != nil {
			return nil, err
		}
	}
	links, err := listLinksOf(v, t)
	if err != nil || len(links) == 0 {
		return nil, err
	}
	best := links[0]
	other := best.getOtherRow(t.ID)
	isClear := best.score >= minMarkedScore && (len(links) == 1 || links[1].score < best.score)
	if isClear && (other.isOpen() && other.full.EditLevel != ledger.CategoryEdited || other.category.IsTransfer()) {
		// A move out of an exclusion is left for the user to choose and confirm.
		isDisclosure, err := v.Disclosure.IsCategoryMoveDisclosure(other.full.Category, choosePairCategory(v, best.in.account))
		if err != nil {
			return nil, err
		}
		if !isDisclosure || other.category.IsTransfer() {
			return nil, linkCounterpart(v, t, other.id)
		}
	}
	return listOtherRows(links, t), nil
}

// minMarkedScore is the lowest score that pairs a row that the user has marked: nothing about the other row may contradict it.
const minMarkedScore = weightTransfer

// ListCandidates returns the rows that may be the other side of the unpaired transfer t, most likely first.
func ListCandidates(v *ledger.View, t *ledger.Transaction) ([]*ledger.Transaction, error) {
	links, err := listLinksOf(v, t)
	return listOtherRows(links, t), err
}

func listOtherRows(links []*link, t *ledger.Transaction) (rows []*ledger.Transaction) {
	for _, l := range links[:min(len(links), maxCandidates)] {
		rows = append(rows, l.getOtherRow(t.ID).full)
	}
	return rows
}

func (l *link) getOtherRow(id string) *row {
	if l.out.id == id {
		return l.in
	}
	return l.out
}

// listLinksOf returns the links of t to unpaired rows, best first. It returns none if t is paired or v hides a matched field.
func listLinksOf(v *ledger.View, t *ledger.Transaction) ([]*link, error) {
	if t.Pair.ID != "" || v.Privacy.HidesAny(matchedFields...) {
		return nil, nil
	}
	rows, err := loadRows(v, ledger.Filter{Start: max(t.Date.AddDays(-maxDaysApart), money.MinDate), End: min(t.Date.AddDays(maxDaysApart), money.MaxDate)})
	if err != nil {
		return nil, err
	}
	hasRow := func(l *link) bool { return l.out.id == t.ID || l.in.id == t.ID }
	links, err := findLinks(v, rows, hasRow)
	links = slices.DeleteFunc(links, func(l *link) bool { return !hasRow(l) || l.getOtherRow(t.ID).pair.ID != "" })
	slices.SortStableFunc(links, func(a, b *link) int { return cmp.Or(b.score-a.score, a.getDistance()-b.getDistance()) })
	return links, err
}

// linkCounterpart pairs t with the transaction counterpartID.
func linkCounterpart(v *ledger.View, t *ledger.Transaction, counterpartID string) error {
	other, err := v.Transaction(counterpartID)
	if err != nil {
		return err
	}
	out := t
	in := other
	if t.Amount > 0 || t.Evidence.IsExternallyFunded {
		out, in = in, out
	}
	// A pair with a row that v cannot see is replaced, so that no error reveals it.
	partners, err := v.TransactionsByID(t.Pair.ID, other.Pair.ID)
	switch {
	case err != nil || t.Pair.ID == other.ID:
		return err
	case other.IsSplit() && other.GetPrincipalCategory() == nil:
		return ledger.NewSplitConflictError()
	case v.Privacy.Hides(api.FieldAmount):
		return api.HiddenDataError()
	case out.Account == in.Account || out.Amount >= 0 || in.Amount <= 0 && !in.Evidence.IsExternallyFunded:
		return api.Invalid("counterpart_id", "A transfer needs money out of one account and money into another.")
	case len(partners) > 0:
		return api.Errorf(api.CodeConflict, "One of the two is already paired with another transaction. Clear that transfer first.")
	}
	return linkByHand(v, out, in)
}

// linkByHand pairs out with in as the viewer's own edit.
func linkByHand(v *ledger.View, out, in *ledger.Transaction) error {
	category := cmp.Or(choosePairCategory(v, in.Account), v.SystemCategory(categorize.KeyTransfer))
	if category == nil {
		return api.HiddenDataError()
	}
	linkRow(v, out, in, category)
	linkRow(v, in, out, category)
	return v.SaveEdited(out, in)
}

// clearTransfer removes the transfer category from t and from its other side, which would otherwise be missing from every total.
func clearTransfer(v *ledger.View, t *ledger.Transaction) error {
	rows := []*ledger.Transaction{t}
	partners, err := v.TransactionsByID(t.Pair.ID)
	if err != nil {
		return err
	}
	if partner := partners[t.Pair.ID]; partner != nil && partner.Pair.ID == t.ID {
		rows = append(rows, partner)
	}
	for _, side := range rows {
		Unlink(v, side)
		if side.GetPrincipalCategory().IsTransfer() {
			side.Category = nil
			side.Splits = nil
		}
	}
	return v.SaveEdited(rows...)
}
