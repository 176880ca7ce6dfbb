package transfer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/finfence/finfence/server/internal/ingest/categorize"
	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/shared/money"
)

// row is the part of a transaction that matching reads. A ledger can have a million, so it omits the description.
type row struct {
	id       string
	account  *ledger.Account
	day      int
	amount   int64
	merchant string
	series   series
	// category is the one that the row has without any pairing or refund matching. It is nil for none.
	category *ledger.Category
	evidence *ledger.Evidence // never nil
	pair     *ledger.Pair     // never nil

	// The remaining fields are set by loadFullRows.
	full *ledger.Transaction
	text *text
	// isCategoryWeak indicates that category is the categorizer's guess from an ambiguous word.
	isCategoryWeak bool
}

// dayRange is an inclusive range of day numbers.
type dayRange struct{ first, last int }

func (r dayRange) contains(day int) bool { return r.first <= day && day <= r.last }

func toDay(date money.Date) int { return date.DaysSince(money.MinDate) }

// getPrincipal returns the amount of r without its fee.
func (r *row) getPrincipal() int64 { return r.amount + r.evidence.Fee }

// loadRows returns the rows that match filter and are not split by category, oldest first.
func loadRows(v *ledger.View, filter ledger.Filter) (rows []*row, err error) {
	filter.SummaryColumnsOnly = true
	noEvidence := &ledger.Evidence{}
	noPair := &ledger.Pair{}
	names := seriesNames{}
	var date money.Date
	var day int
	for t, err := range v.Transactions(filter) {
		if err != nil {
			return nil, err
		}
		if t.Amount == 0 || t.IsSplit() && t.GetPrincipalCategory() == nil {
			continue
		}
		if t.Date != date {
			date = t.Date
			day = toDay(date)
		}
		r := &row{id: t.ID, account: t.Account, day: day, amount: t.Amount, merchant: t.Merchant, category: getBaseCategory(v, t), evidence: noEvidence, pair: noPair}
		if t.Evidence != *noEvidence {
			r.evidence = new(t.Evidence)
		}
		if t.Pair != *noPair {
			r.pair = new(t.Pair)
		}
		r.series = series{r.account, r.amount > 0, names.getName(r)}
		rows = append(rows, r)
	}
	slices.Reverse(rows)
	return rows, nil
}

// getBaseCategory returns the category that t had before a pairing or a guess for a refund replaced it.
func getBaseCategory(v *ledger.View, t *ledger.Transaction) *ledger.Category {
	category := t.GetPrincipalCategory()
	if t.Pair.IsCategoryInferred {
		category, _ = v.OptionalCategory(t.Pair.PreviousCategoryID) // nil if it has been deleted
	}
	if category != nil && t.Evidence.IsCategoryGuessed && category.SystemKey == t.Evidence.CategoryKey {
		return nil
	}
	return category
}

// loadFullRows sets the full and text fields of each of rows that lacks them.
func loadFullRows(v *ledger.View, rows []*row) error {
	rowsByID := map[string]*row{}
	var ids []string
	for _, r := range rows {
		if r.full == nil && rowsByID[r.id] == nil {
			rowsByID[r.id] = r
			ids = append(ids, r.id)
		}
	}
	found, err := v.TransactionsByID(ids...)
	if err != nil {
		return err
	}
	texts := map[string]*text{}
	for id, t := range found {
		bank := t.GetBankValues()
		raw := bank.Description
		if !strings.Contains(strings.ToUpper(raw), strings.ToUpper(bank.Merchant)) {
			raw = strings.TrimSpace(raw + " " + bank.Merchant)
		}
		if texts[raw] == nil {
			texts[raw] = parseText(raw)
		}
		r := rowsByID[id]
		r.full = t
		r.text = texts[raw]
		if r.category != nil && !r.category.IsTransfer() && t.Evidence.CategoryKey == "" {
			guess := categorize.Describe(categorize.Row{Description: bank.Description, Amount: t.Amount, Account: t.Account.Type, Currency: t.Account.Currency})
			r.isCategoryWeak = guess.Confidence == categorize.Weak && guess.Category == r.category.SystemKey
		}
	}
	return nil
}

// text is a row's description, prepared for comparison.
type text struct {
	// words are the folded runs of letters, and numbers the runs of at least four digits.
	words, numbers []string
	// amounts are the numbers that have a decimal mark, without their separators.
	amounts []string
	cues    categorize.Cues
	// isAnonymous indicates that the text names nobody, as in "MOBILE DEPOSIT".
	isAnonymous bool
}

func parseText(raw string) *text {
	parsed := &text{words: splitWords(raw), cues: categorize.FindCues(raw), isAnonymous: categorize.IsAnonymous(raw)}
	for token := range strings.FieldsFuncSeq(raw, func(r rune) bool { return !unicode.IsDigit(r) && r != '.' && r != ',' }) {
		groups := strings.FieldsFunc(token, func(r rune) bool { return !unicode.IsDigit(r) })
		if len(groups) > 1 && len(groups[len(groups)-1]) == 2 {
			parsed.amounts = append(parsed.amounts, strings.Join(groups, ""))
			continue
		}
		parsed.numbers = append(parsed.numbers, slices.DeleteFunc(groups, func(digits string) bool { return len(digits) < maskLength })...)
	}
	return parsed
}

// splitWords returns the runs of letters in raw, without case or accents.
func splitWords(raw string) []string {
	return strings.FieldsFunc(categorize.Fold(raw), func(r rune) bool { return !unicode.IsLetter(r) })
}
