package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finfence/finfence/server/internal/ingest/statement"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/field"
	"github.com/finfence/finfence/server/internal/ingest/statement/internal/keyword"
)

// maxCachedDetails limits the cache through which rows share a Detail.
const maxCachedDetails = 50_000

// detailColumns are read into a row's Detail. They stay unassigned, because they may also be part of its description.
type detailColumns struct {
	wallet      wallet
	walletTypes []int

	payer, payee         int   // both are set if the table names the two parties of each row
	counterparties       []int // the first non-empty cell is used
	counterpartyAccounts []int
	fundingSource        int
	tax                  int
	originalAmount       int
	originalCurrency     int
}

// findColumns returns the indexes of the columns, assigned or not, that satisfy match.
func (l *layout) findColumns(match func(*column) bool) (indexes []int) {
	for _, c := range l.columns {
		if match(c) {
			indexes = append(indexes, c.index)
		}
	}
	return indexes
}

func (l *layout) detectWallet() {
	l.wallet = findWallet(l.columns)
	for _, name := range l.wallet.typeColumns {
		l.walletTypes = append(l.walletTypes, l.findColumns(func(c *column) bool { return c.name == name })...)
	}
	l.fundingSource = slices.IndexFunc(l.columns, func(c *column) bool {
		return fundingSourceWords.Match(c.name) || (c.name != "" && c.name == l.wallet.fundingColumn)
	})
}

// findDetailColumns must run after the other columns are assigned.
func (l *layout) findDetailColumns() {
	isConstant := func(c *column) bool {
		return c.distinctCount == 1 && c.filledCount == len(l.sampleRows) && c.filledCount > 2
	}
	hasAccountNumbers := func(c *column) bool { return c.isMajority(c.countMatches(isCode)) }
	isName := func(c *column) bool { return !counterpartyDetailWords.Match(c.name) && !hasAccountNumbers(c) }
	l.payer = slices.IndexFunc(l.columns, func(c *column) bool { return payerWords.Match(c.name) && isName(c) })
	l.payee = slices.IndexFunc(l.columns, func(c *column) bool { return c.index != l.payer && recipientWords.Match(c.name) && isName(c) })
	l.counterparties = l.findColumns(func(c *column) bool { // a constant name is the holder's
		return (payeeWords.Match(c.name) || recipientWords.Match(c.name)) && c.textCount > 0 && isName(c) && !isConstant(c)
	})
	if l.merchant != noColumn {
		l.counterparties = []int{l.merchant}
	}
	l.counterpartyAccounts = l.findColumns(func(c *column) bool {
		named := counterpartyAccountWords.Match(c.name) || accountWords.Match(c.name) ||
			(payeeWords.Match(c.name) && (accountTitles.Match(c.name) || !counterpartyDetailWords.Match(c.name)))
		return (named && hasAccountNumbers(c) && c.index != l.account && !isConstant(c)) || (c.name == "destination" && l.wallet.name != "")
	})
	l.tax = slices.IndexFunc(l.columns, func(c *column) bool { return taxWords.Match(c.name) && c.numberCount > 0 })
	l.originalAmount = slices.IndexFunc(l.columns, func(c *column) bool {
		return originalAmountWords.Match(c.name) && amountWords.Match(c.name) && c.numberCount > 0 && c.index != l.amount
	})
	l.originalCurrency = slices.IndexFunc(l.columns, func(c *column) bool {
		return originalAmountWords.Match(c.name) && isCurrencyColumn(c) && c.index != l.currency
	})
}

// getCounterparty returns the name of the other party of rec.
func (l *layout) getCounterparty(rec Record, isInflow bool) string {
	if l.payer == noColumn || l.payee == noColumn {
		return rec.getFirstCell(l.counterparties)
	}
	isRequest := strings.EqualFold(rec.GetCell(l.transactionType), "charge") // it is sent from the payee to the payer
	if isInflow != isRequest {
		return rec.GetCell(l.payer)
	}
	return rec.GetCell(l.payee)
}

// detailKey contains the values from which a Detail is built.
type detailKey struct {
	counterparty, account, fundingSource, originalAmount, originalCurrency string
	mcc, check, group, category, notes, tags                               string
	fee, tax                                                               statement.Amount
}

// parseDetail returns the Detail of rec, which rows with equal cells share, and the number of tags that it allocated.
func (r *reader) parseDetail(rec Record, row *statement.Row, meta *rowMetadata) (detail *statement.Detail, newTagCount int) {
	key := detailKey{
		counterparty:     r.getCounterparty(rec, meta.direction > 0 || (meta.direction == 0 && row.Amount > 0)),
		account:          rec.getFirstCell(r.counterpartyAccounts),
		fundingSource:    rec.GetCell(r.fundingSource),
		originalAmount:   rec.GetCell(r.originalAmount),
		originalCurrency: rec.GetCell(r.originalCurrency),
		mcc:              rec.GetCell(r.mcc), check: rec.GetCell(r.check), group: rec.GetCell(r.group), category: rec.GetCell(r.category),
		notes: rec.GetCell(r.notes), tags: rec.GetCell(r.tags),
		fee: r.parseCharge(rec, r.fee), tax: r.parseCharge(rec, r.tax),
	}
	if row.Type.IsInternal() && key.account == "" && r.wallet.name != "" { // the wallet's balance changes, and the source is the other side
		key.account, key.fundingSource = key.fundingSource, ""
	}
	if key == (detailKey{}) {
		return nil, 0
	}
	if shared := r.details[key]; shared != nil {
		return shared, 0
	}
	clean := func(cell string) string { return strings.Clone(statement.CleanText(cell)) }
	external := func(cell string) string {
		if isPlaceholder(cell) || walletBalanceNames.Match(keyword.Fold(cell)) {
			return ""
		}
		return clean(cell)
	}
	d := &statement.Detail{
		Merchant:            clean(key.counterparty),
		CounterpartyAccount: external(key.account),
		FundingSource:       external(key.fundingSource),
		Fee:                 key.fee,
		Tax:                 key.tax,
		MCC:                 field.ParseMCC(clean(key.mcc)),
		CheckNumber:         field.ParseCheckNumber(clean(key.check)),
		Category:            field.ParseCategory(clean(key.group), clean(key.category)),
		Notes:               clean(key.notes),
		Tags:                field.ParseTags(clean(key.tags)),
	}
	if n, ok := field.ParseNumber(key.originalAmount); ok {
		amount, _ := field.ParseWithMarks(key.originalAmount, r.mark, statement.Comma)
		if currency := cmp.Or(field.ParseCurrencyCell(clean(key.originalCurrency)), n.Currency); currency != "" && currency != meta.account.Currency {
			d.OriginalAmount = amount.Abs()
			d.OriginalCurrency = currency
		}
	}
	// An opening balance, like a transfer, is not income.
	if r.fromApp && (strings.HasPrefix(d.Merchant, "Transfer : ") || strings.EqualFold(d.Merchant, "Starting Balance")) {
		d.Category = statement.Category{Transfer: true}
	}
	if len(r.details) < maxCachedDetails {
		r.details[key] = d
	}
	return d, len(d.Tags)
}

// parseCharge returns the fee or the tax in column of rec, which is positive if it was charged.
func (r *reader) parseCharge(rec Record, column int) statement.Amount {
	if column == noColumn {
		return 0
	}
	amount, _ := field.ParseWithMarks(rec.GetCell(column), r.mark, statement.Comma)
	if r.feesSigned {
		return -amount
	}
	return amount
}
