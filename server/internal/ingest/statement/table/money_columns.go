package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// moneyColumns contains either amount, or debit and credit.
type moneyColumns struct {
	amount            int
	received          int // replaces amount in rows flagged as inflows
	debit, credit     int
	debitCreditNamed  bool // the header identifies the debit and credit columns
	balance, fee      int
	amountExcludesFee bool  // according to the header
	otherAmounts      []int // such as the price in a foreign currency
}

func (l *layout) assignMoneyColumns() error {
	l.moneyColumns = moneyColumns{amount: noColumn, received: noColumn, debit: noColumn, credit: noColumn, balance: noColumn, fee: noColumn}
	numeric := slices.DeleteFunc(slices.Clone(l.unassigned), func(c *column) bool {
		// A named column is retained despite a few invalid values, so that their rows are rejected and not lost.
		return c.filledCount > 0 && !c.isMajority(c.numberCount) &&
			(!isMoneyName(c.name) || (c.numberCount == 0 && (c.filledCount > 1 || !l.isOnlyAmountInRow(c))))
	})
	if l.hasTrades { // the price per share is not the trade's amount
		numeric = slices.DeleteFunc(numeric, func(c *column) bool { return priceWords.Match(c.name) && !strings.Contains(c.name, "total") })
	}
	switch {
	case l.inferMoneyFromHeader(numeric):
	case !l.inferMoneyFromValues(numeric):
		return statement.NewParseError(l.header.Line, "no column holds amounts")
	case l.hasTrades && len(l.header.Cells) > 0 && l.balance == noColumn:
		return statement.NewParseError(l.header.Line, "the table lists trades, but no column is named as the cash that they moved, such as \"Amount\"")
	}
	if amount := findColumn(numeric, l.amount); amount != nil {
		l.unsignedTrades = l.hasUnsignedTrades(amount)
		if err := l.checkConversions(amount, numeric); err != nil {
			return err
		}
	}
	if title := l.header.GetCell(max(l.amount, l.debit)); centWords.Match(keyword.Fold(title)) {
		return statement.NewParseError(l.header.Line, "column %.40q counts cents; export amounts in whole units, such as 12.50", title)
	}
	for _, c := range numeric {
		switch {
		case slices.Contains([]int{l.amount, l.debit, l.credit, l.balance, l.fee}, c.index):
			l.assignColumn(c)
		case amountWords.Match(c.name):
			l.otherAmounts = append(l.otherAmounts, c.index)
		}
	}
	return nil
}

// isOnlyAmountInRow reports whether the first value of c is in a row that has no other amount except a balance.
func (l *layout) isOnlyAmountInRow(c *column) bool {
	row := slices.IndexFunc(c.values, func(value string) bool { return value != "" })
	return !slices.ContainsFunc(l.unassigned, func(other *column) bool {
		_, isNumber := other.getAmount(row)
		return isNumber && isMoneyName(other.name) && !balanceWords.Match(other.name)
	})
}

// inferMoneyFromHeader chooses the money columns among numeric by their names, and reports whether it succeeded.
func (l *layout) inferMoneyFromHeader(numeric []*column) bool {
	var amount, balance, fee *column
	var amounts, debits, credits []*column
	for _, c := range numeric {
		// "Amount in EUR" is not an inflow column, and "Payment amount" is not an outflow column.
		name := c.name
		if amountWords.Match(name) || debitWords.Match(name) {
			name = strings.NewReplacer(" in out", " in out", " in ", " ", "payment amount", "amount").Replace(name)
		}
		out, in := debitWords.Match(name), creditWords.Match(name) && !strings.Contains(name, "credit card")
		switch {
		case balanceWords.Match(name):
			balance = choosePreferred(balance, c)
		case feeWords.Match(name) && !netOfFeeWords.Match(name):
			fee = choosePreferred(fee, c)
		case auxiliaryNumberWords.Match(name) && !billedAmountWords.Match(name) && (out || in || !amountWords.Match(name)):
		case out && !in:
			debits = append(debits, c)
		case in && !out:
			credits = append(credits, c)
		case isMoneyName(name):
			amounts = append(amounts, c)
		}
	}
	if len(amounts) > 0 {
		amount = slices.MaxFunc(amounts, func(a, b *column) int {
			return cmp.Or(scoreAgainstBalance(a, balance)-scoreAgainstBalance(b, balance), rankAmountColumn(a)-rankAmountColumn(b), len(b.name)-len(a.name),
				l.rankForeignCurrency(b)-l.rankForeignCurrency(a))
		})
		l.amountExcludesFee = netOfFeeWords.Match(amount.name)
	}
	l.balance, l.fee = getColumnIndex(balance), getColumnIndex(fee)
	debit, credit := chooseDebitAndCredit(debits, credits)
	if amount != nil && areOverlapping(debit, credit) { // such as "Debit account" and "Credit account"
		debit, credit = nil, nil
	}
	if (debit == nil) != (credit == nil) && (amount == nil || amount.nonzeroCount < len(l.sampleRows)) {
		// Only one of debit and credit has a known name; the other is its complementary column.
		for _, c := range numeric {
			switch {
			case c == balance || c.moneyCount == 0 || auxiliaryNumberWords.Match(c.name):
			case debit == nil && areComplementary(credit, c):
				debit = c
			case credit == nil && areComplementary(debit, c):
				credit = c
			}
		}
	}
	other := slices.IndexFunc(amounts, func(c *column) bool {
		return areComplementary(amount, c) && !auxiliaryNumberWords.Match(c.name) && amountWords.Match(c.name)
	})
	switch { // an amount that never shares a row with a debit or credit is an item of one
	case debit != nil && credit != nil && (amount == nil || debit.nonzeroCount+credit.nonzeroCount > amount.nonzeroCount ||
		((amount.negativeCount == 0 || amount.countSharedRows(debit)+amount.countSharedRows(credit) == 0) && debit.filledCount+credit.filledCount > 0)):
		l.debit = debit.index
		l.credit = credit.index
		l.debitCreditNamed = true
	case other >= 0: // two complementary amount columns are debit and credit with unknown names
		l.debit, l.credit = min(amount.index, amounts[other].index), max(amount.index, amounts[other].index)
	case amount != nil && (amount.filledCount > 0 || !l.hasRows):
		l.amount = amount.index
	case debit != nil && debit.negativeCount == 0:
		l.debit = debit.index
		l.debitCreditNamed = true
	default:
		return false
	}
	return true
}

// chooseDebitAndCredit chooses one column from each of debits and credits. Either result may be nil.
func chooseDebitAndCredit(debits, credits []*column) (debit, credit *column) {
	// Payments are outflows of a bank account, but inflows if the table also has a card's charges.
	if position := slices.IndexFunc(debits, func(c *column) bool { return c.name == "payments" }); position >= 0 &&
		len(debits) > 1 && len(credits) == 0 {
		credits = []*column{debits[position]}
		debits = slices.Delete(debits, position, position+1)
	}
	pick := func(named, others []*column) (best *column) {
		disjoint := slices.DeleteFunc(slices.Clone(named), func(c *column) bool {
			return len(others) > 0 && !slices.ContainsFunc(others, func(other *column) bool { return !areOverlapping(c, other) })
		})
		if len(disjoint) > 0 {
			named = disjoint
		}
		for _, c := range named {
			best = choosePreferred(best, c)
		}
		return best
	}
	return pick(debits, credits), pick(credits, debits)
}

// areOverlapping reports whether a and b are both nonzero in most rows of the sparser one, which debit and credit
// columns never are.
func areOverlapping(a, b *column) bool {
	return a != nil && b != nil && 2*a.countSharedRows(b) > min(a.nonzeroCount, b.nonzeroCount)
}

// choosePreferred chooses between two columns for one role. It returns best, unless best is nil or empty or only c is in
// the account's currency.
func choosePreferred(best, c *column) *column {
	if best == nil || (best.filledCount == 0 && c.filledCount > 0) ||
		(c.filledCount > 0 && billedAmountWords.Match(c.name) && !billedAmountWords.Match(best.name)) {
		return c
	}
	return best
}

// scoreAgainstBalance scores how well c agrees with the balance column's values and with the currency in its name.
func scoreAgainstBalance(c, balance *column) int {
	support := 2 * amountCandidate{first: c}.countBalanceMatches(balance)
	if currency := field.ParseTitleCurrency(c.title); balance != nil && currency != "" && field.ParseTitleCurrency(balance.title) != "" {
		if currency != field.ParseTitleCurrency(balance.title) {
			return support - 1
		}
		support++
	}
	return support
}

func rankAmountColumn(c *column) int {
	switch {
	case c.nonzeroCount == 0:
		return min(c.filledCount, 1) - 1
	case billedAmountWords.Match(c.name) && 2*c.nonzeroCount > len(c.values):
		return 6
	case auxiliaryNumberWords.Match(c.name) && !strings.Contains(c.name, "local"):
		return 1
	case !amountWords.Match(c.name):
		return 2
	case c.filledCount < len(c.values) || 2*c.nonzeroCount <= len(c.values):
		return 3
	case field.ParseTitleCurrency(c.title) == "": // next to a column that names a currency, this is the price in another
		return 4
	}
	return 5
}

// findColumn returns the element of columns that has the given column index, or nil.
func findColumn(columns []*column, index int) *column {
	if i := slices.IndexFunc(columns, func(c *column) bool { return c.index == index }); i >= 0 {
		return columns[i]
	}
	return nil
}

func getColumnIndex(c *column) int {
	if c == nil {
		return noColumn
	}
	return c.index
}

// areComplementary reports whether a and b are never both nonzero and together fill most rows, as debit and credit
// columns do.
func areComplementary(a, b *column) bool {
	return a.nonzeroCount > 0 && b.nonzeroCount > 0 && 10*(a.nonzeroCount+b.nonzeroCount) >= 8*len(a.values) && a.countSharedRows(b) == 0
}
