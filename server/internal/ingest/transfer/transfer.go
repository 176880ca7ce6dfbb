// Package transfer finds the rows that offset each other: the two sides of a transfer between a user's accounts, and a refund
// and its purchase.
//
// Every two rows with opposite amounts a few days apart form a link, which is scored by what their sources state, by their text
// and by how often such rows match. An import pairs the links with a high score, and the rest become review items.
package transfer

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// contextDays is how far beyond an import's dates the rows are read, to measure how often a series matches.
const contextDays = 730

// PairRows links the transfers and nets the refunds for an import dated from first to last, and returns the number of new pairs.
// It revises the pairs of earlier imports, so the result does not depend on the order of the files. It never replaces a category
// that the user chose, nor one that a connection excludes.
func PairRows(ctx context.Context, store *ledger.Store, userID string, first, last money.Date) (pairCount int, err error) {
	if first == "" {
		return 0, nil
	}
	p := &planner{importDays: dayRange{toDay(first) - maxDaysApart, toDay(last) + maxDaysApart}}
	err = store.Read(ctx, ledger.Owner(userID), func(v *ledger.View) error {
		return p.planEdits(v, max(first.AddDays(-contextDays), money.MinDate), min(last.AddDays(contextDays), money.MaxDate))
	})
	if err != nil {
		return 0, err
	}
	_, err = store.ApplyEdits(ctx, userID, p.edits)
	return p.pairCount, err
}

// planner computes the edits of PairRows from one snapshot. A row is in at most one edit.
type planner struct {
	view       *ledger.View
	classifier *categorize.Classifier
	importDays dayRange
	// isTransfer contains the rows that are transfers after the edits, and isEdited those that an edit changes.
	isTransfer, isEdited map[*row]bool

	edits     []ledger.VersionedEdit
	pairCount int
}

func (p *planner) planEdits(v *ledger.View, start, end money.Date) error {
	if len(v.Accounts()) == 1 { // with no inflow either, there is nothing to match
		inflows, err := v.ListTransactions(ledger.Filter{Start: start, End: end, MinAmount: new(big.Rat)}, 1)
		if err != nil || len(inflows) == 0 {
			return err
		}
	}
	rows, err := loadRows(v, ledger.Filter{Start: start, End: end})
	if err != nil {
		return err
	}
	if p.classifier, err = categorize.Load(v); err != nil {
		return err
	}
	p.view = v
	p.isTransfer = map[*row]bool{}
	p.isEdited = map[*row]bool{}
	if err := p.planPairs(rows, dayRange{toDay(start) + 2*maxDaysApart, toDay(end) - 2*maxDaysApart}); err != nil {
		return err
	}
	if err := p.planOwnCounterparties(rows); err != nil {
		return err
	}
	return p.planRefunds(slices.DeleteFunc(rows, func(r *row) bool { return p.isTransfer[r] || p.isEdited[r] }))
}

// findLinks returns the links among rows that satisfy isRelevant, and the other links of their series, all with a score.
func findLinks(v *ledger.View, rows []*row, isRelevant func(*link) bool) ([]*link, error) {
	converter, err := v.Rates.Converter()
	if err != nil {
		return nil, err
	}
	links := listLinks(rows, converter)
	isAffected := map[series]bool{}
	for _, l := range links {
		if isRelevant(l) {
			isAffected[l.out.series] = true
			isAffected[l.in.series] = true
		}
	}
	links = slices.DeleteFunc(links, func(l *link) bool { return !isAffected[l.out.series] && !isAffected[l.in.series] })
	if len(links) == 0 {
		return nil, nil
	}
	return links, scoreLinks(v, rows, links)
}

// planPairs plans the new pairs, and the removal of automatic pairs that the evidence no longer supports. Only the rows within
// completeDays have all of their possible partners in rows.
func (p *planner) planPairs(rows []*row, completeDays dayRange) error {
	links, err := findLinks(p.view, rows, func(l *link) bool { return p.importDays.contains(l.out.day) })
	if err != nil {
		return err
	}
	isRevisable := map[*row]bool{}
	for _, l := range links {
		if l.out.pair.ID == l.in.id && l.out.pair.IsAutomatic && l.in.pair.IsAutomatic && completeDays.contains(l.out.day) {
			canUnlink, err := p.canUnlink(l)
			if err != nil {
				return err
			}
			isRevisable[l.out] = canUnlink
			isRevisable[l.in] = canUnlink
		}
	}
	var eligible []*link
	for _, l := range links {
		isFree := (l.out.pair.ID == "" || isRevisable[l.out]) && (l.in.pair.ID == "" || isRevisable[l.in])
		if !isFree || l.score < minPairScore {
			continue
		}
		canLink, err := p.canLink(l)
		if err != nil {
			return err
		}
		if canLink {
			eligible = append(eligible, l)
		}
	}
	chosen, _ := chooseLinks(eligible, minPairScore)
	partners := map[*row]*row{}
	for _, l := range chosen {
		partners[l.out] = l.in
		partners[l.in] = l.out
		if l.out.pair.ID != l.in.id {
			p.pairCount++
			p.addEdit(linkAutomatically, l.out, l.in)
		}
	}
	for _, r := range rows {
		isPaired := partners[r] != nil || r.pair.ID != "" && !isRevisable[r]
		p.isTransfer[r] = isPaired && !r.evidence.IsExternallyFunded
		if isRevisable[r] && !isPaired {
			p.addEdit(func(v *ledger.View, rows []*ledger.Transaction) { Unlink(v, rows[0]) }, r)
		}
	}
	return nil
}

func linkAutomatically(v *ledger.View, rows []*ledger.Transaction) {
	linkRows(v, rows[0], rows[1])
	rows[0].Pair.IsAutomatic = true
	rows[1].Pair.IsAutomatic = true
}

func linkRows(v *ledger.View, out, in *ledger.Transaction) {
	category := choosePairCategory(v, in.Account)
	linkRow(v, out, in, category)
	linkRow(v, in, out, category)
}

func (p *planner) addEdit(apply func(*ledger.View, []*ledger.Transaction), rows ...*row) {
	edit := ledger.VersionedEdit{Apply: apply}
	for _, r := range rows {
		p.isEdited[r] = true
		edit.Rows = append(edit.Rows, r.full.GetRowVersion())
	}
	p.edits = append(p.edits, edit)
}

// canLink reports whether both rows of l may take the categories of a pair.
func (p *planner) canLink(l *link) (bool, error) {
	for _, r := range []*row{l.out, l.in} {
		if r.category.IsTransfer() || r.evidence.IsExternallyFunded {
			continue
		}
		if canAssign, err := p.canAssign(r, choosePairCategory(p.view, l.in.account)); !canAssign || err != nil {
			return false, err
		}
	}
	return true, nil
}

// canUnlink reports whether both rows of the pair l may leave their current categories.
func (p *planner) canUnlink(l *link) (bool, error) {
	for _, r := range []*row{l.out, l.in} {
		for line := range r.full.Lines() {
			isExcluded, err := p.view.Disclosure.IsCategoryExcluded(line.Category)
			if isExcluded && r.pair.IsCategoryInferred || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

// canAssign reports whether r may be moved to category without the user's consent.
func (p *planner) canAssign(r *row, category *ledger.Category) (bool, error) {
	if r.isChosen(p.classifier) {
		return false, nil
	}
	isDisclosure, err := p.view.Disclosure.IsCategoryMoveDisclosure(r.full.GetPrincipalCategory(), category)
	return !isDisclosure, err
}

// isChosen reports whether the category of r came from the user, a rule, a connection or another app.
func (r *row) isChosen(classifier *categorize.Classifier) bool {
	switch {
	case r.full.EditLevel == ledger.CategoryEdited:
		return true
	case r.category == nil || r.pair.IsCategoryInferred:
		return false
	case r.evidence.CategoryKey != "":
		return r.evidence.CategoryKey != r.category.SystemKey
	}
	return !r.full.IsFromBank() || classifier.IsChosen(r.full)
}

// planOwnCounterparties plans a transfer category for each unpaired row that states the number of another of the user's accounts.
func (p *planner) planOwnCounterparties(rows []*row) error {
	accounts := p.view.Accounts()
	for _, r := range rows {
		if r.evidence.CounterpartyID == "" || p.isTransfer[r] || p.isEdited[r] || r.category.IsTransfer() {
			continue
		}
		// A loan payment is spending.
		if !slices.ContainsFunc(accounts, func(a *ledger.Account) bool { return a != r.account && a.Type != ledger.Loan && r.hasCounterparty(a) }) {
			continue
		}
		if err := p.planCategory(r, p.view.SystemCategory(categorize.KeyTransfer), false); err != nil {
			return err
		}
	}
	return nil
}

// planRefunds plans the category of its purchase for each refund among rows that the import affects.
func (p *planner) planRefunds(rows []*row) error {
	refunds, err := findRefunds(p.view, rows)
	if err != nil {
		return err
	}
	fallback := p.view.SystemCategory(keyRefundFallback)
	for _, r := range refunds {
		credit := r.credit
		purchase := cmp.Or(r.purchase, credit)
		switch {
		case !p.importDays.contains(credit.day) && !p.importDays.contains(purchase.day):
		case purchase.category != nil && (credit.category == nil || credit.amount == -purchase.amount):
			err = p.planCategory(credit, purchase.category, false)
		case credit.category == nil && credit.account.Type != ledger.Credit: // it would count as income
			err = cmp.Or(p.planCategory(credit, fallback, true), p.planCategory(purchase, fallback, true))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// planCategory plans to move r to category, if canAssign allows it.
func (p *planner) planCategory(r *row, category *ledger.Category, isGuess bool) error {
	if err := loadFullRows(p.view, []*row{r}); err != nil || p.isEdited[r] || r.full.Category == category {
		return err
	}
	if canAssign, err := p.canAssign(r, category); !canAssign || err != nil {
		return err
	}
	p.addEdit(func(v *ledger.View, rows []*ledger.Transaction) {
		t := rows[0]
		t.Category = category
		t.Evidence.CategoryKey = category.SystemKey
		t.Evidence.IsCategoryGuessed = isGuess
		if category.IsTransfer() {
			setTransferCategory(t, category, v.SystemCategory(keyFees))
		}
	}, r)
	return nil
}
