package ledger

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finfence/finfence/shared/api"
)

// EditLevel records what the user changed by hand in a transaction. Imports,
// rules, transfer detection and connections never raise it.
type EditLevel int

// The edit levels. Each implies the ones before it.
const (
	Unedited EditLevel = iota
	FieldsEdited
	// CategoryEdited indicates that the user changed the category or the split lines.
	CategoryEdited
)

// SaveEdited is Save for a change that the viewer made by hand. It raises the
// EditLevel of each changed row if the viewer is the user.
func (v *View) SaveEdited(rows ...*Transaction) error {
	for _, t := range rows {
		before, err := v.decodeVisible(t.stored)
		if err != nil {
			return err
		}
		if before == nil {
			return api.NotFound("transaction")
		}
		isRecategorized := !slices.EqualFunc(slices.Collect(before.Lines()), slices.Collect(t.Lines()), func(a, b SplitLine) bool {
			return getCategoryNum(a.Category) == getCategoryNum(b.Category) && (!t.IsSplit() || areLinesEqual(a, b))
		})
		if isRecategorized {
			t.Pair.IsCategoryInferred = false
			t.Pair.IsAutomatic = false
		}
		if t.Amount != before.Amount || len(t.Splits) != len(before.Splits) {
			t.voidedAmounts = nil
		}
		switch {
		case v.ConnectionID != "":
		case isRecategorized:
			t.EditLevel = CategoryEdited
		case t.getCurrentValues() != before.getCurrentValues() || t.Memo != before.Memo || t.Location != before.Location || !slices.Equal(t.Tags, before.Tags):
			t.EditLevel = max(t.EditLevel, FieldsEdited)
		}
	}
	return v.Save(rows...)
}

// InheritEdits copies the edits of replaced, another record of the same real
// transaction, to t: category or split lines, transfer pair, memo, tags, location,
// and the merchant, description, date and amount where they differ from the bank's.
// Memos and tags are combined. For any other field that both rows have edited, t
// retains its own value and hasConflict is true.
//
// The caller saves t. If t.Pair changed, the caller also points the partner's Pair at t.
func (t *Transaction) InheritEdits(replaced *Transaction) (hasConflict bool) {
	own := t.GetBankValues()
	original := replaced.GetBankValues()
	amount := t.Amount
	hasConflict = inheritField(&t.Merchant, own.Merchant, replaced.Merchant, original.Merchant)
	hasConflict = inheritField(&t.Description, own.Description, replaced.Description, original.Description) || hasConflict
	hasConflict = inheritField(&t.Date, own.Date, replaced.Date, original.Date) || hasConflict
	hasConflict = inheritField(&t.Location, api.Location{}, replaced.Location, api.Location{}) || hasConflict
	if !replaced.IsVoided() {
		hasConflict = inheritField(&t.Amount, own.Amount, replaced.Amount, original.Amount) || hasConflict
	}
	if t.Amount != amount {
		t.Splits = scaleSplits(t.Splits, t.Amount)
	}
	if t.getCurrentValues() != own {
		t.Bank = &own
	}

	if !strings.Contains(t.Memo, replaced.Memo) {
		memo := strings.TrimSpace(t.Memo + "\n" + replaced.Memo)
		if utf8.RuneCountInString(memo) <= MaxTextLength {
			t.Memo = memo
		} else {
			hasConflict = true
		}
	}
	if tags, err := validateTags(slices.Concat(t.Tags, replaced.Tags)); err == nil {
		t.Tags = tags
	} else {
		hasConflict = true
	}
	t.CheckNumber = cmp.Or(t.CheckNumber, replaced.CheckNumber)
	t.Evidence = cmp.Or(t.Evidence, replaced.Evidence)

	switch ownRank, rank := t.rankCategory(), replaced.rankCategory(); {
	case rank > ownRank:
		t.InheritCategory(replaced)
		t.Pair = cmp.Or(replaced.Pair, t.Pair)
	case t.EditLevel == CategoryEdited && replaced.EditLevel == CategoryEdited && (t.Category != replaced.Category || !slices.EqualFunc(t.Splits, replaced.Splits, areLinesEqual)):
		hasConflict = true
	case t.IsTransfer():
		t.Pair = cmp.Or(t.Pair, replaced.Pair)
	}
	t.EditLevel = max(t.EditLevel, replaced.EditLevel)
	return hasConflict
}

// InheritCategory copies the category of replaced to t, or its split lines in proportion to t's amount.
func (t *Transaction) InheritCategory(replaced *Transaction) {
	source := *replaced
	source.Splits = slices.Clone(replaced.Splits)
	source.Unvoid()
	t.Category, t.mergedCategory = source.Category, source.mergedCategory
	t.Splits = scaleSplits(source.Splits, t.Amount)
}

// rankCategory returns how strong the evidence for t's category is. Higher is stronger.
func (t *Transaction) rankCategory() int {
	switch {
	case t.EditLevel == CategoryEdited:
		return 4
	case t.IsSplit():
		return 3
	case t.Pair.ID != "":
		return 2
	case t.Category != nil:
		return 1
	}
	return 0
}

// inheritField sets field to inherited if inherited is an edit and field is not.
// The two unedited arguments are the values that indicate no edit.
func inheritField[T comparable](field *T, unedited, inherited, inheritedUnedited T) (hasConflict bool) {
	if inherited == inheritedUnedited {
		return false
	}
	if *field == unedited {
		*field = inherited
	}
	return *field != inherited
}

// scaleSplits returns a copy of lines that adds up to total. The last line takes the rounding difference.
func scaleSplits(lines []SplitLine, total int64) []SplitLine {
	var sum int64
	for _, line := range lines {
		sum += line.Amount
	}
	scaled := slices.Clone(lines)
	remainder := total
	for i := range scaled {
		line := &scaled[i]
		if i == len(scaled)-1 {
			line.Amount = remainder
		} else if sum != 0 {
			product := new(big.Int).Mul(big.NewInt(line.Amount), big.NewInt(total))
			line.Amount = product.Quo(product, big.NewInt(sum)).Int64()
		}
		remainder -= line.Amount
	}
	return scaled
}

// IsVoided reports whether Void has set t's amount to zero.
func (t *Transaction) IsVoided() bool { return len(t.voidedAmounts) > 0 }

// Void sets the amounts of t to zero, for a row that its bank has cancelled.
// Unlike a deletion, it preserves the row's edits.
func (t *Transaction) Void() {
	t.Unvoid()
	t.Bank = new(t.GetBankValues())
	for line := range t.Lines() {
		t.voidedAmounts = append(t.voidedAmounts, line.Amount)
	}
	t.Amount = 0
	for i := range t.Splits {
		t.Splits[i].Amount = 0
	}
}

// Unvoid restores the amounts that Void removed. It does nothing to a row that is not voided.
func (t *Transaction) Unvoid() {
	for i, amount := range t.voidedAmounts {
		t.Amount += amount
		if i < len(t.Splits) {
			t.Splits[i].Amount = amount
		}
	}
	t.voidedAmounts = nil
}
