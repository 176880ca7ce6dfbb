package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
	"github.com/finfence/finfence/shared/money"
)

// noColumn is the index of a column that the table does not have.
const noColumn = -1

// layout maps each field of a transaction to a column index.
type layout struct {
	sampleParts
	hasRows bool
	fromApp bool
	tradeColumns
	detailColumns

	dates            []int // the posting date, then the fallback dates
	pendingIfUndated bool  // a row with no posting date is still pending
	moneyColumns

	description     []int
	merchant        int
	flag            int // the debit/credit indicator of the amount
	balanceFlag     int // the debit/credit indicator of the balance
	transactionType int // a type such as Sale or Deposit
	status          int
	balanceImpact   int // indicates whether the row changed the balance

	account, currency, bankID, check, mcc int
	category, group, notes, tags          int
	receivedCurrency                      int // replaces currency for an inflow

	headerCurrencies [3]money.Currency // from the names of the amount, debit and credit columns
	columns          []*column         // by index
	unassigned       []*column
}

func inferLayout(t normalizedSource) (*layout, error) {
	l := &layout{sampleParts: splitSample(t.readSample())}
	if err := statement.CheckColumnCount(l.width); err != nil {
		return nil, err
	}
	l.hasRows = len(l.sampleRows) > 0
	if !l.hasRows && len(l.header.Cells) == 0 {
		return nil, statement.NewParseError(0, "no row has both a date with its year and an amount; the file should be CSV, TSV, Excel, HTML, OFX, QIF, CAMT.053 or MT940")
	}
	l.columns = l.buildColumns()
	l.unassigned = slices.Clone(l.columns)
	l.detectWallet()
	l.detectTrades()
	l.assignDateColumns()
	if len(l.dates) == 0 {
		return nil, statement.NewParseError(l.header.Line, "no column holds dates")
	}
	l.assignFlagColumns()
	if err := l.assignMoneyColumns(); err != nil {
		return nil, err
	}
	l.assignCurrencyColumns()
	l.assignMetadataColumns()
	l.assignDescriptionColumns()
	l.findDetailColumns()
	return l, nil
}

// listAmountColumns returns the indexes of the amount, debit and credit columns, any of which may be noColumn.
func (l *layout) listAmountColumns() []int { return []int{l.amount, l.debit, l.credit} }

// foldColumnName returns the folded header cell of the column at index.
func (l *layout) foldColumnName(index int) string { return keyword.Fold(l.header.GetCell(index)) }

// assignFirst removes the first column that satisfies match from l.unassigned, and returns its index or noColumn.
func (l *layout) assignFirst(match func(*column) bool) int {
	position := slices.IndexFunc(l.unassigned, match)
	if position < 0 {
		return noColumn
	}
	index := l.unassigned[position].index
	l.unassigned = slices.Delete(l.unassigned, position, position+1)
	return index
}

func (l *layout) assignColumn(c *column) int {
	return l.assignFirst(func(other *column) bool { return other == c })
}

func (l *layout) assignByName(words keyword.List) int {
	return l.assignFirst(func(c *column) bool { return words.Match(c.name) })
}

func (l *layout) assignFlagColumns() {
	flags := slices.DeleteFunc(slices.Clone(l.unassigned), func(c *column) bool {
		isFlag := func(cell string) bool {
			return parseFlagDirection(cell) != 0 || (directionWords.Match(c.name) && isNeutralFlag(cell))
		}
		return notDirectionWords.Match(c.name) || !c.allMatch(isFlag)
	})
	// A balance can have its own flag column, which follows it and usually changes less often than the amount's.
	ofBalance := slices.IndexFunc(flags, func(c *column) bool { return balanceWords.Match(l.foldColumnName(c.index - 1)) })
	l.balanceFlag = noColumn
	if ofBalance >= 0 && len(flags) > 1 {
		l.balanceFlag = l.assignColumn(flags[ofBalance])
		flags = slices.Delete(flags, ofBalance, ofBalance+1)
	}
	slices.SortStableFunc(flags, func(a, b *column) int { return b.countRuns() - a.countRuns() })
	position := slices.IndexFunc(flags, func(c *column) bool {
		return typeWords.Match(c.name) || (debitWords.Match(c.name) && creditWords.Match(c.name))
	})
	if position < 0 { // a single letter that is equal in every row could be any code: C also means "cleared"
		position = slices.IndexFunc(flags, func(c *column) bool {
			besideAmount := amountWords.Match(l.foldColumnName(c.index - 1)) // there, only debits or only credits may be flagged
			words := c.allMatch(func(cell string) bool { return len(cell) > 1 })
			full := c.filledCount == len(l.sampleRows)
			return !statusWords.Match(c.name) && !categoryWords.Match(c.name) &&
				((words && besideAmount) || (full && (words || c.distinctCount > 1 || c.values[0] == "D")))
		})
	}
	l.flag = noColumn
	if position >= 0 {
		l.flag = l.assignColumn(flags[position])
	}
}

func (l *layout) assignMetadataColumns() {
	l.category, l.group = l.assignByName(categoryWords), l.assignByName(groupWords)
	isAppLayout := l.balance == noColumn || l.group != noColumn // YNAB 4 is the only app with a running balance, and banks have no category groups
	if sub := l.assignByName(subcategoryWords); sub != noColumn {
		if l.group == noColumn {
			l.group = l.category
		}
		l.category = sub
	}
	l.account = l.assignFirst(l.isOwnAccount)
	l.fromApp = l.category != noColumn && l.account != noColumn && isAppLayout && !isAccountNumber(l.sampleRows[0].GetCell(l.account))
	l.tags, l.notes = l.assignByName(tagWords), l.assignByName(noteWords)
	if l.fromApp && l.notes == noColumn {
		l.notes = l.assignFirst(func(c *column) bool { return c.name == "memo" })
	}
	l.bankID, l.mcc = l.assignByName(idWords), l.assignByName(mccWords)
	l.check = l.assignFirst(func(c *column) bool { return checkWords.Match(c.name) && c.textCount == 0 })
	l.status = l.assignFirst(func(c *column) bool {
		return statusWords.Match(c.name) && !payeeWords.Match(c.name) && !strings.Contains(c.name, "city") &&
			(c.distinctCount <= 8 || strings.Contains(c.name, "status")) && // "State" may be part of an address
			(c.name != "info" || strings.Contains(strings.Join(c.values, ""), "Umsatz"))
	})
	l.balanceImpact = l.assignFirst(func(c *column) bool { return balanceImpactWords.Match(c.name) && c.numberCount == 0 })
	l.transactionType = l.assignFirst(func(c *column) bool {
		if len(l.header.Cells) == 0 {
			return c.distinctCount < c.filledCount && c.allMatch(func(cell string) bool { return len(cell) < 16 && parseTypeDirection(cell) != 0 })
		}
		return typeWords.Match(c.name) && c.textCount > 0 && !notDirectionWords.Match(c.name) &&
			!counterpartyDetailWords.Match(strings.ReplaceAll(c.name, "type", ""))
	})
}

// isOwnAccount distinguishes the holder's account from the counterparty's, which banks give the same column name. The
// holder's is on every row, and either changes rarely or follows an account type column.
func (l *layout) isOwnAccount(c *column) bool {
	// Each card member has a separate number on the same account.
	if !accountWords.Match(c.name) || l.wallet.name != "" || c.filledCount == 0 || c.filledCount < len(l.sampleRows) || strings.Contains(l.getSignature(), "card member") {
		return false
	}
	if !isAccountNumber(c.values[0]) {
		return c.distinctCount == 1 || l.category != noColumn || 2*c.distinctCount <= c.filledCount
	}
	return c.distinctCount == 1 || strings.Contains(l.getSignature(), "account type account n") ||
		(c.countRuns() == c.distinctCount && 3*c.distinctCount <= c.filledCount)
}

// maxAccountNumberLength is the length of the longest IBAN, with spaces.
const maxAccountNumberLength = 42

// isAccountNumber reports whether text is like "NL12 BANK 0123 4567 89" and not like "Visa 1234".
func isAccountNumber(text string) bool {
	digits := 0
	for i := range len(text) {
		if field.IsDigit(text[i]) || text[i] == '*' || text[i] == 'X' {
			digits++
		}
	}
	return digits >= 4 && 2*digits > len(text) && len(text) <= maxAccountNumberLength
}

// isCode distinguishes an account number from a merchant name with a long reference.
func isCode(text string) bool { return isAccountNumber(text) && !strings.ContainsAny(text, "aeiou") }

func (l *layout) assignDescriptionColumns() {
	l.merchant = noColumn
	if original := l.assignByName(originalWords); original != noColumn {
		// Mint and Monarch export the bank's text as well as their own merchant name.
		l.description = []int{original}
		l.merchant = l.assignFirst(func(c *column) bool { return payeeWords.Match(c.name) || descriptionWords.Match(c.name) })
		return
	}
	rank := func(c *column) int {
		switch {
		case l.hasRows && c.filledCount > 0 && c.textCount == 0 &&
			(!descriptionWords.Match(c.name) || amountWords.Match(c.name) || strings.Contains(c.title, "#")):
			return 0
		case c.allMatch(func(cell string) bool {
			return len(cell) <= len("credit") && (parseFlagDirection(cell) != 0 || paperFlags.Match(keyword.Fold(cell)))
		}):
			return 0 // it is the flag column in a month without checks, and a description must not depend on the month
		case payeeWords.Match(c.name) && !counterpartyDetailWords.Match(c.name):
			return 3
		case descriptionWords.Match(c.name) && !accountWords.Match(c.name):
			return 2
		case referenceWords.Match(c.name) && !counterpartyDetailWords.Match(c.name) && !strings.Contains(c.name, "manda"):
			return 1
		}
		return 0
	}
	found := slices.DeleteFunc(slices.Clone(l.unassigned), func(c *column) bool { return rank(c) == 0 })
	// Sorted by name, so that reordering the columns does not change descriptions.
	slices.SortStableFunc(found, func(a, b *column) int {
		return cmp.Or(rank(b)-rank(a), len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	if !slices.ContainsFunc(found, func(c *column) bool { return rank(c) > 1 && (c.filledCount > 0 || !l.hasRows) }) {
		found = append(l.findLongestTextColumns(found), found...)
	}
	for _, c := range found {
		l.description = append(l.description, c.index)
	}
	if l.fromApp && len(found) > 0 && rank(found[0]) == 3 {
		l.merchant = found[0].index
	}
}

// findLongestTextColumns returns up to three text columns that are not in excluded, for a table with no named
// description column.
func (l *layout) findLongestTextColumns(excluded []*column) []*column {
	texts := slices.DeleteFunc(slices.Clone(l.unassigned), func(c *column) bool {
		return !c.isMajority(c.textCount) || c.allMatch(isCode) || (c.index == l.fundingSource && l.wallet.name != "") || slices.Contains(excluded, c)
	})
	constant := func(c *column) bool { return c.distinctCount == 1 && c.filledCount > 1 }
	if slices.ContainsFunc(texts, func(c *column) bool { return !constant(c) }) {
		texts = slices.DeleteFunc(texts, constant)
	}
	slices.SortStableFunc(texts, func(a, b *column) int { return len(strings.Join(b.values, "")) - len(strings.Join(a.values, "")) })
	return texts[:min(len(texts), 3)]
}

// getSignature returns a string that identifies the layout, so that saved parse options apply only to files with the
// same one.
func (l *layout) getSignature() string {
	if len(l.header.Cells) == 0 {
		return fmt.Sprint(l.dates, l.amount, l.debit, l.credit)
	}
	return keyword.Fold(strings.Join(l.header.Cells, " "))
}

// parseHeaderDateOrder returns the date order in a column name such as "Date (DD/MM/YYYY)", or "".
func (l *layout) parseHeaderDateOrder() statement.DateOrder {
	switch name := l.foldColumnName(l.dates[0]); {
	case strings.Contains(name, "dd mm y"):
		return statement.DMY
	case strings.Contains(name, "mm dd y"):
		return statement.MDY
	}
	return ""
}
