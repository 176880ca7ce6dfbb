package bookkeeping

import (
	"strconv"

	"github.com/finfence/finfence/server/internal/ledger"
	"github.com/finfence/finfence/server/internal/ledger/operations"
	"github.com/finfence/finfence/server/internal/transport/web/page"
	"github.com/finfence/finfence/shared/api"
)

// The split form has emptySplitLines lines after those in use, up to the API's limit of maxSplitLines.
const (
	emptySplitLines = 3
	maxSplitLines   = 50
)

// splitRow is one line of the split form. Amount is positive if it has the sign of the transaction.
type splitRow struct{ Number, Amount, CategoryID, Memo string }

func getSign(t *ledger.Transaction) int64 {
	if t.Amount > 0 {
		return 1
	}
	return -1
}

func buildSplitRows(t *ledger.Transaction) []splitRow {
	rows := make([]splitRow, min(len(t.Splits)+emptySplitLines, maxSplitLines))
	for i := range rows {
		rows[i].Number = strconv.Itoa(i + 1)
	}
	for i, line := range t.Splits {
		rows[i].Amount, rows[i].Memo = t.Account.Currency.Format(line.Amount*getSign(t)), line.Memo
		if line.Category != nil {
			rows[i].CategoryID = line.Category.ID
		}
	}
	return rows
}

// readSplitLines parses the split form for t. The first line with a category and no amount receives the remainder.
func readSplitLines(r *page.Request, t *ledger.Transaction) (lines []api.SplitLineInput) {
	currency := t.Account.Currency
	remainder := t.Amount * getSign(t)
	remainderIndex := -1
	for _, row := range buildSplitRows(t) {
		amountField, categoryField := "amount_"+row.Number, "category_"+row.Number
		if !r.Has(amountField) && !r.Has(categoryField) {
			continue
		}
		line := api.SplitLineInput{CategoryID: r.Required(categoryField), Memo: r.Text("memo_" + row.Number)}
		if remainderIndex < 0 && !r.Has(amountField) {
			remainderIndex = len(lines)
		} else {
			amount := r.Amount(amountField, currency)
			line.Amount = currency.Format(amount * getSign(t))
			remainder -= amount
		}
		lines = append(lines, line)
	}
	switch total := t.Amount * getSign(t); {
	case r.Err() != nil:
	case len(lines) < 2:
		r.AddFieldError("", "A split needs at least two parts.")
	case remainderIndex >= 0 && remainder >= 0 && remainder <= total:
		lines[remainderIndex].Amount = currency.Format(remainder * getSign(t))
	case remainder != 0:
		r.AddFieldError("", "The parts add up to "+page.Money(total-remainder, currency)+", and the transaction is "+page.Money(total, currency)+".")
	}
	return lines
}

func (p pages) splitTransaction(r *page.Request) error {
	return p.editTransaction(r, func(v *ledger.View, t *ledger.Transaction) (string, error) {
		lines := readSplitLines(r, t)
		if err := r.Err(); err != nil {
			return "", err
		}
		_, err := operations.SplitTransaction(v, api.SplitTransactionInput{ByID: api.ByID{ID: t.ID}, Slices: lines})
		return "Split in " + strconv.Itoa(len(lines)) + ".", err
	})
}

func (p pages) unsplitTransaction(r *page.Request) error {
	return p.editTransaction(r, func(v *ledger.View, t *ledger.Transaction) (string, error) {
		t.Splits = nil
		return "It is whole again. Choose its category.", v.SaveEdited(t)
	})
}
