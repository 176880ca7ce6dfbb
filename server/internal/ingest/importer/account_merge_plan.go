package importer

import (
	"reflect"
	"slices"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ingest/dedupe"
	"github.com/finfence/finfence/server/internal/ledger"
)

const maxPreviewRows = 50

// MergeRequest names the account to remove and the account to keep.
type MergeRequest struct {
	FromID, IntoID string
	// KeepDuplicates skips matching, for two accounts that are not the same real account.
	KeepDuplicates bool
}

// MergePreview describes what a merge does. Each list has at most maxPreviewRows elements.
type MergePreview struct {
	From, Into                 *ledger.Account
	MovedCount, DuplicateCount int
	ConflictCount              int
	Conflicts                  []MergeConflict
	// PossibleDuplicates are pairs of rows that may be one transaction. The merge keeps both.
	PossibleDuplicateCount int
	PossibleDuplicates     [][2]*ledger.Transaction
}

// MergeConflict is a transaction whose two copies disagree in a field that has only one value.
type MergeConflict struct{ Survivor, Duplicate, Result *ledger.Transaction }

type mergePlan struct {
	MergePreview
	classifier *categorize.Classifier
	pairs      []ledger.DuplicatePair
	// inheritingPairs are the pairs whose survivor or transfer partner changes.
	inheritingPairs []ledger.DuplicatePair
	// recategorized has each row before and after the merge, where its categories differ.
	recategorized [][2]*ledger.Transaction
	// versions has the version of each duplicate, by id.
	versions map[string]int
}

func planMerge(v *ledger.View, request MergeRequest) (p *mergePlan, err error) {
	p = &mergePlan{versions: map[string]int{}}
	if p.From, p.Into, err = v.Merges.FindAccounts(request.FromID, request.IntoID); err != nil {
		return nil, err
	}
	if p.classifier, err = categorize.Load(v); err != nil {
		return nil, err
	}
	incoming, err := loadMergeEntries(v, p.From)
	if err != nil {
		return nil, err
	}
	if !request.KeepDuplicates {
		if err := p.matchRows(v, incoming); err != nil {
			return nil, err
		}
	}
	p.DuplicateCount = len(p.pairs)
	p.MovedCount = len(incoming) - len(p.pairs)
	for pairs := range slices.Chunk(p.pairs, idsPerQuery) {
		rows, err := loadPairs(v, pairs)
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			p.planInheritance(pair, rows[pair.SurvivorID], rows[pair.DuplicateID])
		}
	}
	return p, nil
}

// loadMergeEntries returns account's rows as their sources stated them, oldest first, as the entries of one source.
func loadMergeEntries(v *ledger.View, account *ledger.Account) ([]dedupe.Entry, error) {
	reader := &candidateLoader{View: v, calendar: dedupe.Calendar{}}
	source := &dedupe.Source{}
	var entries []dedupe.Entry
	for t, err := range v.Transactions(ledger.Filter{Account: account}) {
		if err != nil {
			return nil, err
		}
		e := reader.newEntry(getMatchedRecord(t))
		e.Source = source
		if t.Source == ledger.FromManual {
			e.Source = manualSource
		}
		if err := e.ID.UnmarshalText([]byte(t.ID)); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	source.Period = dedupe.ComputeRange(entries)
	slices.Reverse(entries)
	return entries, nil
}

// matchRows matches incoming against the rows of p.Into as if it were a file from another source.
// The user has stated that the accounts are one, which decides two cases that an import leaves
// open: rows with equal dates and amounts, and a one-off amount where the two periods meet.
func (p *mergePlan) matchRows(v *ledger.View, incoming []dedupe.Entry) error {
	existing, err := loadMergeEntries(v, p.Into)
	if err != nil || len(existing) == 0 || len(incoming) == 0 {
		return err
	}
	m := dedupe.Match(&dedupe.Candidates{Entries: existing}, incoming, nil, newNameParser())
	m.MatchSameDayAmounts()
	for _, d := range m.FindPossibleDuplicates() {
		row := &incoming[d.Index]
		if m.IsOneOff(d) {
			p.addPair(d.Existing, row)
			continue
		}
		p.PossibleDuplicateCount++
		if len(p.PossibleDuplicates) < maxPreviewRows {
			rows, err := v.TransactionsByID(d.Existing.ID.String(), row.ID.String())
			if err != nil {
				return err
			}
			p.PossibleDuplicates = append(p.PossibleDuplicates, [2]*ledger.Transaction{rows[d.Existing.ID.String()], rows[row.ID.String()]})
		}
	}
	for i := range incoming {
		if partner := m.GetMatch(i); partner != nil {
			p.addPair(partner, &incoming[i])
		}
	}
	return nil
}

// addPair makes existing the survivor, unless it is pending and incoming has posted.
func (p *mergePlan) addPair(existing, incoming *dedupe.Entry) {
	survivor, duplicate := existing, incoming
	if existing.IsPending && !incoming.IsPending {
		survivor, duplicate = incoming, existing
	}
	p.pairs = append(p.pairs, ledger.DuplicatePair{DuplicateID: duplicate.ID.String(), SurvivorID: survivor.ID.String()})
}

func loadPairs(v *ledger.View, pairs []ledger.DuplicatePair) (map[string]*ledger.Transaction, error) {
	ids := make([]string, 0, 2*len(pairs))
	for _, pair := range pairs {
		ids = append(ids, pair.DuplicateID, pair.SurvivorID)
	}
	return v.TransactionsByID(ids...)
}

func (p *mergePlan) planInheritance(pair ledger.DuplicatePair, survivor, duplicate *ledger.Transaction) {
	p.versions[duplicate.ID] = duplicate.Version
	result := new(*survivor)
	if p.inheritEdits(result, duplicate) {
		p.ConflictCount++
		if len(p.Conflicts) < maxPreviewRows {
			p.Conflicts = append(p.Conflicts, MergeConflict{Survivor: survivor, Duplicate: duplicate, Result: result})
		}
	}
	if duplicate.Pair.ID != "" || !reflect.DeepEqual(result, survivor) {
		p.inheritingPairs = append(p.inheritingPairs, pair)
	}
	for _, before := range []*ledger.Transaction{survivor, duplicate} {
		if !hasSameCategories(before, result) {
			p.recategorized = append(p.recategorized, [2]*ledger.Transaction{before, result})
		}
	}
}

// inheritEdits applies Transaction.InheritEdits, and also prefers a category that a rule or a
// connection chose to one that was guessed. It reports whether a value of duplicate was not retained.
func (p *mergePlan) inheritEdits(survivor, duplicate *ledger.Transaction) (hasConflict bool) {
	tags := survivor.Tags
	hasConflict = survivor.InheritEdits(duplicate)
	if slices.Equal(tags, survivor.Tags) {
		survivor.Tags = tags
	}
	if hasSameCategories(survivor, duplicate) || !p.classifier.IsChosen(duplicate) {
		return hasConflict
	}
	if survivor.EditLevel == ledger.CategoryEdited || p.classifier.IsChosen(survivor) {
		return true
	}
	survivor.InheritCategory(duplicate)
	return hasConflict
}

func hasSameCategories(a, b *ledger.Transaction) bool {
	getID := func(line ledger.SplitLine) string {
		if line.Category == nil {
			return ""
		}
		return line.Category.ID
	}
	return slices.EqualFunc(slices.Collect(a.Lines()), slices.Collect(b.Lines()), func(x, y ledger.SplitLine) bool { return getID(x) == getID(y) })
}

// authorize checks the categories that the merge changes. BeginAccountMerge checks the accounts.
func (p *mergePlan) authorize(v *ledger.View) error {
	for _, rows := range p.recategorized {
		result := *rows[1]
		result.Account = p.Into
		if err := v.Disclosure.AuthorizeReplacement(rows[0], &result); err != nil {
			return err
		}
	}
	return nil
}
